/* A replay process, as the controller knows it. It holds one program's memory and the stub, and does as it is
 * told. */
#pragma once

#include <sys/types.h>

#include "host/base/heap.h"
#include "host/translate/program_code.h"

struct stub_process {
    pid_t pid; /* 0 if there is none */
    uint32_t bell;
    /* What its branch table may point to. */
    uint32_t generation;
    enum watch_mode mode;
    VECTOR(uint32_t) regions;
};

/* Each returns how many bytes the memory's protection allowed. */
size_t stub_process_read(const struct stub_process *process, uint64_t address, void *bytes, size_t size);
size_t stub_process_write(const struct stub_process *process, uint64_t address, const void *bytes,
                          size_t size);

/* Notes that a process has given an answer that the stub never would, and returns false. */
bool stub_process_misbehaved(void);
