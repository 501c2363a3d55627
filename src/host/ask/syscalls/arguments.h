/* Spells the arguments of a syscall as strace does, and says what memory that takes. */
#pragma once

#include "core/channel/hook_log.h"
#include "host/ask/syscalls/call.h"

/* An output is only an address until the call has succeeded. */
void arguments_spell(struct byte_buffer *text, const struct call *call, size_t index);

static inline bool arguments_is_written(enum argument_kind kind) {
    return kind >= FIRST_UPDATED && kind < FIRST_NAMED;
}

/* Returns false if a replay process cannot collect it all by itself. */
bool arguments_plan(uint32_t number, struct syscall_capture *capture);
