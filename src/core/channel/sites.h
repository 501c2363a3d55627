/* The places in an executable file where the recorder must step in, as the supervisor's scan found them. */
#pragma once

#include <stdint.h>

enum site_kind {
    /* The kernel traps these; a patch only makes them faster. */
    SITE_SYSCALL,
    SITE_LEGACY_SYSCALL, /* int 0x80; this and the next are never scanned for */
    SITE_VSYSCALL,
    /* These are made to trap as soon as their file is mapped. */
    SITE_RDTSC,
    SITE_RDTSCP,
    SITE_CPUID,
    SITE_RANDOM, /* rdrand or rdseed */
    SITE_RDPID,
    /* These store state that differs from run to run, and are normalised. */
    SITE_XSAVE, /* or xsaveopt, which may always store as much */
    SITE_FXSAVE,
    SITE_FNSTENV,
    SITE_FNSAVE,
    SITE_XSAVEC, /* hidden, but a program that is attached to has been told of it */
};

#define SITE_FIRST_UNTRAPPED SITE_RDTSC

/* Where a five-byte jump can go. Only whole instructions are replaced, so any other jump into the code
 * still lands on an instruction. */
enum site_detour {
    DETOUR_NONE,
    /* Over the instruction `distance` bytes back. Those bytes use only registers, and are run in the jump
     * page. */
    DETOUR_LEAD,
    /* In dead padding `distance` bytes on, which a two-byte jump at the site reaches. */
    DETOUR_HOP,
};

#define JUMP_BYTES 5
#define SHORT_JUMP_BYTES 2
#define SITE_MAX_LEAD 24

/* Each register is an index into struct registers, or SITE_NO_REGISTER. The base can be RIP, and the segment
 * is FS_BASE or GS_BASE. */
#define SITE_NO_REGISTER UINT8_MAX

struct site_memory {
    int32_t displacement;
    uint8_t base;
    uint8_t index;
    uint8_t segment;
    uint8_t scale : 4;
    uint8_t is_32_bit : 1;
};

struct site {
    uint32_t offset; /* in the file */
    struct site_memory memory;
    int16_t distance;
    uint8_t kind;
    uint8_t length;
    uint8_t detour;
    uint8_t operand;       /* the register written */
    uint8_t operand_bytes; /* its size; or 2 for the short form of fnstenv or fnsave */
    uint8_t first_byte;
};
