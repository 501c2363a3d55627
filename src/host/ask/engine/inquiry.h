/* A question that is being answered: where the answer goes, and how it has turned out. Every verb gets one.
 */
#pragma once

#include "host/ask/engine/question.h"
#include "host/base/directory.h"
#include "host/base/json.h"
#include "host/base/spool.h"
#include "host/symbols/modules.h"

#include <stdio.h>

/* These are the statuses to exit with. */
enum inquiry_status {
    INQUIRY_ANSWERED = 0,
    INQUIRY_FOUND_FAULTS = 1,
    INQUIRY_BAD_QUESTION = 2,
    INQUIRY_BAD_TRACE = 65,
    INQUIRY_NO_RESOURCES = 71,
    INQUIRY_CANNOT_WRITE = 74,
};

enum inquiry_item { ITEM_ROW, ITEM_PART, ITEM_NOTE };

struct inquiry {
    const struct question *question;
    struct trace *trace;
    struct modules *modules;
    FILE *out; /* for an answer that is not made of rows */
    bool has_colour;
    enum inquiry_status status;
    char *error;            /* if the status is that of one */
    struct name_list notes; /* on how the answer is partial */
    bool is_over;    /* no more is wanted: it has failed, has its limit of rows, or has lost its reader */
    bool is_whole;   /* all has gone out */
    bool may_change; /* it is not worth keeping, as the user may yet find more debug information */
    bool has_rows;   /* even if there are none */
    uint64_t row_count;
    struct spool copy; /* of the output, while it is small enough to keep */
    bool has_copy;
    /* In a worker, items go here instead. */
    void (*forward)(void *context, enum inquiry_item kind, uint64_t key, const void *bytes, size_t size);
    void *forward_context;
    /* Gets the parts that walks send, for a verb that sums them up. */
    void (*take_part)(void *context, const void *bytes, size_t size);
    void *part_context;
};

/* The answer goes to stdout. The inquiry must not move. */
void inquiry_open(struct inquiry *inquiry, struct trace *trace, const struct question *question);

/* Ends the answer, and prints the notes and any error. */
void inquiry_finish(struct inquiry *inquiry);
void inquiry_close(struct inquiry *inquiry);

/* Ends it with the last failure note, unless it has failed already. Returns false. */
bool inquiry_fail(struct inquiry *inquiry, enum inquiry_status status);

/* Says how the answer is partial. Each sentence is printed once. */
void inquiry_note(struct inquiry *inquiry, const char *format, ...) PRINTF_LIKE(2);

/* A row has no newline at its end. `key` is the `next_event` of its position. */
void inquiry_add(struct inquiry *inquiry, enum inquiry_item kind, uint64_t key, const void *bytes,
                 size_t size);

/* Each releases its value. */
void inquiry_add_json_row(struct inquiry *inquiry, uint64_t key, json_t *row);
void inquiry_print_object(struct inquiry *inquiry, json_t *object);

/* For long work, now and then: shows the rows so far and the progress, and notices a reader that has gone. */
void inquiry_tend(struct inquiry *inquiry, uint64_t event);

static inline bool inquiry_is_json(const struct inquiry *inquiry) {
    return inquiry->question->form == FORM_JSON;
}

static inline bool inquiry_has_failed(const struct inquiry *inquiry) {
    return inquiry->error != NULL;
}
