/* Access to the program's memory through pointers that may be bad. */
#pragma once

#include "guest/recorder/base/entry.h"
#include "guest/recorder/base/runtime.h"

static inline bool user_read(void *to, uint64_t address, size_t size) {
    return guarded_copy(to, as_pointer(address), size);
}

/* The caller records the change. */
static inline bool user_write(uint64_t address, const void *from, size_t size) {
    return !runtime_reserves(address, address + size) && guarded_copy(as_pointer(address), from, size);
}

/* How many of the bytes can be read before the first that cannot. */
static inline uint64_t user_readable(uint64_t address, uint64_t size) {
    uint64_t done = 0;
    while (done < size && entry_probe(address + done)) {
        done = page_down(address + done) + PAGE_BYTES - address;
    }
    return min_u64(done, size);
}
