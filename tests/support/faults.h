// Touches memory that may not be there.
#pragma once

#include "support/signals.h"

static sigjmp_buf fault_escape;

static inline void escape_from_fault(int number, siginfo_t *info, void *context) {
    CHECK(info->si_signo == number && context != NULL);
    siglongjmp(fault_escape, number);
}

static inline void catch_faults(void) {
    handle(SIGSEGV, escape_from_fault, SA_NODEFER);
    handle(SIGBUS, escape_from_fault, SA_NODEFER);
}

// Returns the byte, and then replaces it unless `written` is 0. Returns minus the signal if either faults.
static inline int try_byte(void *address, int written) {
    volatile unsigned char *byte = address;
    int number = sigsetjmp(fault_escape, 0);
    if (number != 0) {
        return -number;
    }
    int seen = *byte;
    if (written != 0) {
        *byte = (unsigned char)written;
    }
    return seen;
}
