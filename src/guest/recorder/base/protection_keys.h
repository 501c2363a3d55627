/* The program's protection keys bind the runtime too, until it sets them aside. */
#pragma once

#include "guest/recorder/base/runtime.h"

static inline uint32_t keys_read(void) {
    uint32_t rights = 0;
    if (TABLES->xstate.mask & XSTATE_PKRU) {
        __asm__ volatile("rdpkru" : "=a"(rights) : "c"(0) : "rdx");
    }
    return rights;
}

/* Returns the rights that were in force. 0 allows everything. */
static inline uint32_t keys_exchange(uint32_t rights) {
    uint32_t old = keys_read();
    if (old != rights) {
        __asm__ volatile("wrpkru" : : "a"(rights), "c"(0), "d"(0) : "memory");
    }
    return old;
}
