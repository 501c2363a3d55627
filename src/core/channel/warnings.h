/* What the recorder refused, altered or left unrecorded. Each becomes a gap in the trace, with the name and
 * the text that host/record/supervisor/warnings.c gives it. The numbers are not in the trace. */
#pragma once

#include <stdint.h>

enum warning {
    WARNING_SET_ID,
    WARNING_UNTRACEABLE,
    WARNING_UNKNOWN_SYSCALL,
    WARNING_UNKNOWN_IOCTL,
    WARNING_REFUSED_SYSCALL,
    WARNING_ABSENT_SYSCALL, /* the same, for one that programs try as a matter of course */
    WARNING_LEGACY_SYSCALL,
    WARNING_VSYSCALL,
    WARNING_NO_NEW_PRIVILEGES,
    WARNING_UNPATCHED,
    WARNING_REFUSED_DEVICE,
    WARNING_REFUSED_SHARING,
    WARNING_DEVICE_MAPPING,
    WARNING_RESERVED_RANGE,
    WARNING_TOO_MANY_THREADS,
    WARNING_TOO_MANY_PAGES,
    WARNING_ONE_CORE,
    WARNING_LOST_OUTPUT,
    WARNING_UNFINISHED_OUTPUT,
    WARNING_RING_OPERATION,
    WARNING_SHARED_RING,
    WARNING_LATE_MAPPED_WRITE,
    /* The supervisor finds these for itself. */
    WARNING_TOO_MANY_PROCESSES,
    WARNING_TOO_MANY_OBJECTS,
    WARNING_TOO_MANY_FILES,
    WARNING_TOO_MANY_NAMES,
    WARNING_NOT_ISOLATED,
    WARNING_UNRECORDED_PROGRAM,
    WARNING_OUTSIDER,
    WARNING_OUTGROWN,
    WARNING_KILLED,
    WARNING_OUTLIVES,
    WARNING_COUNT
};

#define LAST_WORDS_BYTES 120

/* Why the runtime is ending a process. It may be in no state to send a message. */
struct last_words {
    _Atomic uint32_t is_taken;
    _Atomic uint32_t pid; /* set once the reason is there */
    char reason[LAST_WORDS_BYTES];
};
