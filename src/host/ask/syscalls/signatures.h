/* What the arguments of each syscall are. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MOST_ARGUMENTS 6

enum argument_kind {
    NO_ARGUMENT,

    INT,
    UNSIGNED,
    LONG,
    SIZE,
    HEX,
    ADDRESS,
    MODE,
    SIGNAL,
    FD,
    DIRECTORY, /* a descriptor, or AT_FDCWD, against which a PATH after it is resolved */

    /* These point to what the kernel reads. */
    PATH,
    NAME, /* a string that is shown whole, as a path is */
    TEXT,
    BYTES, /* the next argument counts them, as it does the parts of a vector */
    IOVECS,
    MESSAGE,
    STRINGS,
    ENVIRONMENT,
    SOCKADDR,
    TIMESPEC,
    SIGSET,
    SIGACTION,
    RLIMIT,
    EPOLL_EVENT,
    CLONE_ARGS,
    OPEN_HOW,

    /* It reads and writes these. */
    POLLFDS,
    LENGTH,

    /* And it only writes these. */
    OUT_BYTES,
    OUT_PATH,
    OUT_IOVECS,
    OUT_MESSAGE,
    OUT_SOCKADDR,
    OUT_FDS,
    OUT_STAT,
    OUT_STATX,
    OUT_STATUS,
    OUT_TIMESPEC,
    OUT_TIMEVAL,
    OUT_SIGSET,
    OUT_SIGACTION,
    OUT_RLIMIT,
    OUT_EPOLL_EVENTS,

    /* Numbers that have names. */
    ACCESS_MODE,
    ADVICE,
    ARCH_OPTION,
    LOOKUP_FLAGS,
    CLOCK,
    CLONE_FLAGS,
    CLOSE_FLAGS,
    EPOLL_EVENTS,
    EPOLL_FLAGS,
    EPOLL_OPERATION,
    EVENTFD_FLAGS,
    FAMILY,
    FCNTL_COMMAND,
    FD_FLAGS,
    FILE_FLAGS,
    FILE_TYPE,
    FLOCK_OPERATION,
    FUTEX_OPERATION,
    IOCTL_REQUEST,
    MAP_FLAGS,
    MASK_CHANGE,
    MEMFD_FLAGS,
    MESSAGE_FLAGS,
    OPEN_FLAGS,
    POLL_EVENTS,
    PRCTL_OPTION,
    PROTECTION,
    PROTOCOL,
    RANDOM_FLAGS,
    REMAP_FLAGS,
    RESOURCE,
    SHUTDOWN_MODE,
    SIGACTION_FLAGS,
    SOCKET_FLAGS,
    SOCKET_LEVEL,
    SOCKET_OPTION,
    SOCKET_TYPE,
    TIMER_FLAGS,
    UNLINK_FLAGS,
    WAIT_OPTIONS,
    WHENCE,

    ARGUMENT_KINDS,
    FIRST_UPDATED = POLLFDS,
    FIRST_OUTPUT = OUT_BYTES,
    FIRST_NAMED = ACCESS_MODE,
};

struct signature {
    uint8_t kinds[MOST_ARGUMENTS];
};

/* The most that a syscall can take. One that is not known takes six numbers. */
struct signature signature_of(uint32_t number);

/* For a call whose arguments depend on one another, as those of fcntl do. */
struct signature signature_of_call(uint32_t number, const uint64_t arguments[MOST_ARGUMENTS]);

bool signature_returns_address(uint32_t number);
