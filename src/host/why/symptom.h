/* What is wrong at the end of the past, and so which values to follow from there. */
#pragma once

#include "host/why/explanation.h"
#include "host/why/slice.h"

#include <signal.h>

enum symptom_kind {
    SYMPTOM_BAD_ADDRESS,
    SYMPTOM_BAD_JUMP,
    SYMPTOM_BAD_DIVISION,
    SYMPTOM_FULL_STACK,
    SYMPTOM_GAVE_UP, /* it aborted, threw, trapped or called exit */
    SYMPTOM_EXIT,
    SYMPTOM_VALUE, /* the user asked about one */
};

struct symptom {
    enum symptom_kind kind;
    instant at;
    bool is_write;
    struct spot
        bytes; /* that could not be reached; for a jump, its target; or those that the user asked about */
    bool is_absolute; /* the instruction has that address in it */
};

/* `fault` is the signal that the last instruction raised, or NULL. */
struct symptom symptom_find(struct past *past, const struct explanation *explanation, const siginfo_t *fault);

void symptom_add_leads(struct slice *slice, const struct symptom *symptom);

/* The innermost call under way at the end, of a function whose symbol holds this text; or NULL. */
const struct activation *symptom_call_of(struct past *past, const char *text);
