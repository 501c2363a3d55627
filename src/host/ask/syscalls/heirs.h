/* Passes descriptors and working directories on to new threads, processes and programs. A child may run
 * before its parent's call returns, so what it gets is set aside as that call begins. */
#pragma once

#include "host/ask/syscalls/call.h"
#include "host/ask/syscalls/files.h"
#include "host/trace/contents.h"

/* Begin with only `trace` set. */
struct heirs {
    const struct trace *trace;
    VECTOR(struct inheritance_of_files) waiting;
    bool has_given_first;
};

bool heirs_is_clone(uint32_t number);
bool heirs_is_exec(uint32_t number);

/* For a clone by a thread of process `pid` in `stream`: as it begins; at each of its events; and if it comes
 * to nothing. */
void heirs_expect_child(struct heirs *heirs, const struct call *call, const struct files *files, uint32_t pid,
                        uint32_t stream);
void heirs_note_event(struct heirs *heirs, const struct call *call, const struct event_record *event);
void heirs_cancel(struct heirs *heirs, const struct call *call);

/* For an exec in `stream` that never returned. Returns whether it began a program that is in the trace. */
bool heirs_expect_program(struct heirs *heirs, const struct call *call, const struct files *files,
                          uint32_t pid, uint32_t stream);

/* For a thread that is starting. Returns false if nothing was set aside for it. */
bool heirs_claim(struct heirs *heirs, uint32_t pid, uint32_t tid, uint32_t stream, struct files *files);
void heirs_close(struct heirs *heirs);
