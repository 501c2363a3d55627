/* One syscall of a replayed thread, and the memory that its arguments point to. */
#pragma once

#include "core/base/sys.h"
#include "core/format/records.h"
#include "host/ask/syscalls/signatures.h"
#include "host/symbols/program.h"

struct call {
    uint32_t number; /* as in its events */
    uint64_t event;  /* its first */
    uint64_t arguments[MOST_ARGUMENTS];
    struct signature signature;
    bool has_returned;
    int64_t result;
    /* These two are valid only while an event is being shown. If the memory is as it was before the call, the
     * event that completes it says what the kernel wrote. */
    struct program memory;
    const struct event_record *completion;
};

struct call call_at(const struct event_record *event, const struct registers *registers);

static inline bool call_succeeded(const struct call *call) {
    return call->has_returned && !sys_failed(call->result);
}

/* The string lasts until the next call. */
const char *call_name(uint32_t number);

/* Returns false unless all the bytes are there. */
bool call_read(const struct call *call, uint64_t address, void *bytes, size_t size);

/* Reads at most `most` characters, and ends them with a NUL. Returns how many, or -1 if they are not there.
 */
ssize_t call_read_string(const struct call *call, uint64_t address, char *text, size_t most);
