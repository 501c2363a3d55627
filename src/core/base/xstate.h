/* The x87, vector and protection-key registers, in the standard layout of the xsave instruction. */
#pragma once

#include "core/base/bytes.h"

#define XSTATE_X87 0x1UL
#define XSTATE_SSE 0x2UL
#define XSTATE_AVX 0x4UL
#define XSTATE_PKRU 0x200UL
#define XSTATE_COMPONENTS 10
#define XSTATE_SUPPORTED 0x2ffUL

/* Offsets within the area. */
#define XSTATE_STATUS 2
#define XSTATE_LAST_OPCODE 6
#define XSTATE_LAST_INSTRUCTION 8
#define XSTATE_MXCSR 24
#define XSTATE_MXCSR_MASK 28
#define XSTATE_X87_REGISTERS 32
#define XSTATE_XMM_REGISTERS 160
#define XSTATE_XMM_END 416
#define XSTATE_SOFTWARE_BYTES 464
#define XSTATE_HEADER 512
#define XSTATE_HEADER_END 576
#define XSTATE_MAX_BYTES 3072

#define X87_REGISTER_BYTES 10
#define X87_REGISTER_STRIDE 16
#define X87_EXCEPTION_PENDING 0x80 /* in the status word */

/* What fnstenv stores, and fnsave begins with. */
#define X87_ENVIRONMENT_LAST_INSTRUCTION 12
#define X87_ENVIRONMENT_LAST_OPCODE 18
#define X87_ENVIRONMENT_BYTES 28

struct xstate {
    _Alignas(64) uint8_t bytes[XSTATE_MAX_BYTES];
};

struct xstate_layout {
    uint64_t mask; /* XCR0, cut down to XSTATE_SUPPORTED */
    uint32_t size;
    uint32_t enabled; /* XCR0 as xgetbv gives it; 0 if that is not known */
    uint32_t offset[XSTATE_COMPONENTS];
    uint32_t length[XSTATE_COMPONENTS];
};

void xstate_layout_of_this_cpu(struct xstate_layout *layout);

/* The state that a program, or a signal handler, starts with. */
void xstate_initialise(struct xstate *state);

/* The x87 pointers are the address, opcode and operand of the last x87 instruction. Whether they are stored,
 * and survive a switch of tasks, depends on the processor. These clear them from what xsave or fxsave has
 * stored, and from what fnstenv or fnsave has, whose 16-bit forms are short. */
void xstate_clear_pointers(uint8_t *area);
void xstate_clear_environment_pointers(uint8_t *environment, bool is_short);

/* Rewrites what xsave has just stored for `mask` so that it depends on register contents alone: the
 * processor's hidden in-use bits differ between runs. */
void xstate_normalise(const struct xstate_layout *layout, uint8_t *area, uint64_t mask);

/* The same for xsavec, which packs the components together and skips those that it knows to be unused. */
void xstate_normalise_compact(const struct xstate_layout *layout, uint8_t *area, uint64_t mask);

/* The same for what fxsave stores. */
void xstate_normalise_legacy(uint8_t *area);

/* Clears whatever would make xrstor fault. */
void xstate_sanitise(const struct xstate_layout *layout, struct xstate *state);

/* Compares register contents only. */
bool xstate_equal(const struct xstate_layout *layout, const struct xstate *a, const struct xstate *b);

static inline void xstate_save(struct xstate *state, uint64_t mask) {
    __asm__ volatile("xsave64 %0" : "+m"(*state) : "a"((uint32_t)mask), "d"(0));
}

static inline void xstate_restore(const struct xstate *state, uint64_t mask) {
    __asm__ volatile("xrstor64 %0" : : "m"(*state), "a"((uint32_t)mask), "d"(0));
}
