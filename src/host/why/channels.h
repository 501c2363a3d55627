/* Matches a byte that was read from a pipe or a socket to its writing, in any process of the trace. */
#pragma once

#include "host/ask/engine/visit.h"

struct written_byte {
    struct moment_name moment; /* at the syscall */
    uint64_t next_event;
    uint32_t tid;
    uint64_t address;
    uint64_t size; /* that were written from there on, in that buffer */
};

/* For the byte that an event put at an address. It leaves the session, and if it succeeds has it stand at the
 * writing, where that byte has been checked. */
bool channels_find_writer(struct visit *visit, uint64_t event, uint64_t address,
                          struct written_byte *written);
