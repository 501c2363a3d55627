#include "core/base/xstate.h"

#include <cpuid.h>

#define X87_INITIAL_CONTROL 0x37f
#define MXCSR_INITIAL 0x1f80
#define PKRU_BYTES 4

void xstate_layout_of_this_cpu(struct xstate_layout *layout) {
    uint32_t low;
    uint32_t high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    *layout = (struct xstate_layout){
        .mask = low & XSTATE_SUPPORTED,
        .size = XSTATE_HEADER_END,
        .offset = {XSTATE_X87_REGISTERS, XSTATE_XMM_REGISTERS},
        .length = {XSTATE_XMM_REGISTERS - XSTATE_X87_REGISTERS, XSTATE_XMM_END - XSTATE_XMM_REGISTERS},
    };
    for (uint32_t component = 2; component < XSTATE_COMPONENTS; component++) {
        if (layout->mask >> component & 1) {
            uint32_t length;
            uint32_t offset;
            __cpuid_count(0xd, component, length, offset, low, high);
            layout->offset[component] = offset;
            layout->length[component] = 1UL << component == XSTATE_PKRU ? PKRU_BYTES : length;
            layout->size = (uint32_t)max_u64(layout->size, offset + length);
        }
    }
}

void xstate_initialise(struct xstate *state) {
    const uint16_t control = X87_INITIAL_CONTROL;
    const uint32_t mxcsr = MXCSR_INITIAL;
    memset(state, 0, sizeof *state);
    memcpy(state->bytes, &control, sizeof control);
    memcpy(state->bytes + XSTATE_MXCSR, &mxcsr, sizeof mxcsr);
}

void xstate_normalise(const struct xstate_layout *layout, uint8_t *area, uint64_t mask) {
    mask &= layout->mask;
    uint64_t in_use = load_u64(area + XSTATE_HEADER) & ~mask;
    if (mask & XSTATE_X87) {
        memset(area + XSTATE_LAST_OPCODE, 0, XSTATE_MXCSR - XSTATE_LAST_OPCODE);
        in_use |= load_u64(area) != X87_INITIAL_CONTROL;
    }
    for (uint32_t component = 0; component < XSTATE_COMPONENTS; component++) {
        if ((mask >> component & 1) &&
            !bytes_are_zero(area + layout->offset[component], layout->length[component])) {
            in_use |= 1UL << component;
        }
    }
    memcpy(area + XSTATE_HEADER, &in_use, sizeof in_use);
}

static bool words_differ(const struct xstate *a, const struct xstate *b, uint32_t offset, uint32_t length,
                         struct xstate_difference *difference) {
    for (uint32_t at = offset; at < offset + length; at += 4) {
        if (load_u32(a->bytes + at) != load_u32(b->bytes + at)) {
            difference->offset = at;
            return true;
        }
    }
    return false;
}

bool xstate_differ(const struct xstate_layout *layout, const struct xstate *a, const struct xstate *b,
                   struct xstate_difference *difference) {
    for (uint32_t component = 0; component < XSTATE_COMPONENTS; component++) {
        difference->component = component;
        if (words_differ(a, b, layout->offset[component], layout->length[component], difference)) {
            return true;
        }
    }
    difference->component = 1;
    if (words_differ(a, b, XSTATE_MXCSR, 4, difference)) {
        return true;
    }
    /* The x87 control and status words, then its tag byte. */
    difference->component = 0;
    return words_differ(a, b, 0, 4, difference) || a->bytes[4] != b->bytes[4];
}
