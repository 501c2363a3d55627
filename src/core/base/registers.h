/* A thread's general registers. */
#pragma once

#include "core/base/asm.h"
#include "core/base/bytes.h"

/* The first sixteen are numbered as instructions encode them. */
enum register_index {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    RIP,
    RFLAGS,
    FS_BASE,
    GS_BASE,
    REGISTER_COUNT
};

#define GENERAL_REGISTER_COUNT 16
#define REGISTER_BIT(index) (1U << (index))
#define ALL_REGISTERS (REGISTER_BIT(REGISTER_COUNT) - 1)

struct registers {
    uint64_t value[REGISTER_COUNT];
};

_Static_assert(REGISTERS_RSP == RSP * 8 && REGISTERS_RIP == RIP * 8 && REGISTERS_RFLAGS == RFLAGS * 8,
               "asm.h describes struct registers");

#define FLAG_CARRY 0x1UL
#define FLAG_TRAP 0x100UL
#define FLAG_DIRECTION 0x400UL
#define FLAG_RESUME 0x10000UL
#define FLAG_ALIGNMENT_CHECK 0x40000UL
#define FLAGS_ARITHMETIC 0x8d5UL
#define FLAGS_ALWAYS_SET 0x202UL
#define FLAGS_OF_EVENTS (FLAGS_ARITHMETIC | FLAG_DIRECTION)
/* What a program can change: those, and the trap, nested-task, alignment-check and cpuid flags. */
#define FLAGS_WRITABLE (FLAGS_OF_EVENTS | FLAG_TRAP | 0x244000UL)

#define SYSCALL_INSTRUCTION_BYTES 2
#define CPUID_INSTRUCTION_BYTES 2
#define LONGEST_INSTRUCTION 15

/* Does what the processor does as it enters a syscall instruction at rip. */
static inline void registers_enter_syscall(struct registers *registers) {
    registers->value[RCX] = registers->value[RIP] + SYSCALL_INSTRUCTION_BYTES;
    registers->value[R11] = registers->value[RFLAGS];
}

/* And then, when the call returns. */
static inline void registers_complete_syscall(struct registers *registers, int64_t result) {
    registers->value[RIP] += SYSCALL_INSTRUCTION_BYTES;
    registers->value[RAX] = (uint64_t)result;
}

/* Where the kernel's signal context keeps each of the registers up to RFLAGS. */
static const uint8_t register_context_slot[RFLAGS + 1] = {13, 14, 12, 11, 15, 10, 9, 8,  0,
                                                          1,  2,  3,  4,  5,  6,  7, 16, 17};

static inline void registers_from_context(struct registers *registers, const long long *slots) {
    for (unsigned index = 0; index <= RFLAGS; index++) {
        registers->value[index] = (uint64_t)slots[register_context_slot[index]];
    }
    registers->value[RFLAGS] = (registers->value[RFLAGS] & FLAGS_WRITABLE) | FLAGS_ALWAYS_SET;
}

static inline void registers_to_context(const struct registers *registers, long long *slots) {
    for (unsigned index = 0; index <= RFLAGS; index++) {
        slots[register_context_slot[index]] = (long long)registers->value[index];
    }
}

static inline uint64_t registers_read_fs_base(void) {
    uint64_t base;
    __asm__ volatile("rdfsbase %0" : "=r"(base));
    return base;
}

static inline uint64_t registers_read_gs_base(void) {
    uint64_t base;
    __asm__ volatile("rdgsbase %0" : "=r"(base));
    return base;
}

/* Copy both bases from the processor, and to it. */
static inline void registers_read_bases(struct registers *registers) {
    registers->value[FS_BASE] = registers_read_fs_base();
    registers->value[GS_BASE] = registers_read_gs_base();
}

static inline void registers_write_bases(const struct registers *registers) {
    __asm__ volatile("wrfsbase %0; wrgsbase %1"
                     :
                     : "r"(registers->value[FS_BASE]), "r"(registers->value[GS_BASE]));
}
