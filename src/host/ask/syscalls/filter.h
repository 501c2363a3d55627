/* Which syscalls a question asks for, by --name, --path and --if. */
#pragma once

#include "host/ask/engine/walk.h"
#include "host/ask/syscalls/file_calls.h"

struct filter {
    bool has_names;
    bool is_named[CAPTURED_SYSCALLS];
    bool is_named_legacy[CAPTURED_SYSCALLS];
    char *path; /* or NULL */
    struct expression *condition;
    struct binding *on_registers;           /* the condition, if it reads nothing else */
    VECTOR(struct placed_condition) placed; /* otherwise */
    char *binding_error;
    bool was_bound;
};

/* Fails the inquiry for a bad question. The caller closes the filter even so. */
bool filter_open(struct filter *filter, struct inquiry *inquiry);

/* After the walk: says if the condition could not be tested. */
void filter_close(struct filter *filter, struct inquiry *inquiry);

/* Whether any call of that syscall can pass. */
bool filter_admits(const struct filter *filter, uint32_t number);
bool filter_matches_files(const struct filter *filter, const struct call *call,
                          const struct call_files *files);

static inline bool filter_needs_live_process(const struct filter *filter) {
    return filter->condition != NULL && filter->on_registers == NULL;
}

/* For a thread that stands at a syscall instruction. */
bool filter_holds(struct filter *filter, struct walk *walk, const struct registers *registers);
