/* The row of one syscall. Its inputs are spelled as it begins, and its outputs once it has returned. */
#pragma once

#include "host/ask/engine/walk.h"
#include "host/ask/syscalls/file_calls.h"

/* All zeros is ready to begin, and so is one that has been ended or dropped. */
struct syscall_row {
    struct byte_buffer text;
    struct byte_buffer spelled;
    struct {
        size_t start;
        size_t end;
    } arguments[MOST_ARGUMENTS]; /* in that */
    bool has_ticket;
    uint64_t ticket;
};

void row_begin(struct syscall_row *row, const struct walk *walk, const struct call *call,
               const struct call_files *files);

/* Keeps its place, as other rows may begin before it ends. */
void row_wait(struct syscall_row *row, struct walk *walk, const struct call *call);

/* `is_restarted`: a signal has interrupted the call, which is made again after the handler. */
void row_end(struct syscall_row *row, struct walk *walk, const struct call *call, const struct file *file,
             bool is_restarted);
void row_drop(struct syscall_row *row, struct walk *walk);
void row_free(struct syscall_row *row);
