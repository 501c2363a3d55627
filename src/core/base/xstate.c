#include "core/base/xstate.h"

#include <cpuid.h>

#define X87_INITIAL_CONTROL 0x37f
#define MXCSR_INITIAL 0x1f80
#define MXCSR_VALID 0xffff
#define PKRU_BYTES 4

void xstate_layout_of_this_cpu(struct xstate_layout *layout) {
    uint32_t low;
    uint32_t high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    *layout = (struct xstate_layout){
        .mask = low & XSTATE_SUPPORTED,
        .size = XSTATE_HEADER_END,
        .enabled = low,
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

void xstate_clear_pointers(uint8_t *area) {
    memset(area + XSTATE_LAST_OPCODE, 0, XSTATE_MXCSR - XSTATE_LAST_OPCODE);
}

void xstate_clear_environment_pointers(uint8_t *environment, bool is_short) {
    const size_t start = X87_ENVIRONMENT_LAST_INSTRUCTION >> is_short;
    memset(environment + start, 0, ((size_t)X87_ENVIRONMENT_BYTES >> is_short) - start);
}

void xstate_normalise_legacy(uint8_t *area) {
    /* The rest of each register's slot is reserved: processors clear it, and emulators may leave it alone. */
    for (size_t slot = XSTATE_X87_REGISTERS; slot < XSTATE_XMM_REGISTERS; slot += X87_REGISTER_STRIDE) {
        memset(area + slot + X87_REGISTER_BYTES, 0, X87_REGISTER_STRIDE - X87_REGISTER_BYTES);
    }
}

void xstate_sanitise(const struct xstate_layout *layout, struct xstate *state) {
    const uint64_t in_use = load_u64(state->bytes + XSTATE_HEADER) & layout->mask;
    const uint32_t mxcsr = load_u32(state->bytes + XSTATE_MXCSR) & MXCSR_VALID;
    memset(state->bytes + XSTATE_HEADER, 0, XSTATE_HEADER_END - XSTATE_HEADER);
    memcpy(state->bytes + XSTATE_HEADER, &in_use, sizeof in_use);
    memcpy(state->bytes + XSTATE_MXCSR, &mxcsr, sizeof mxcsr);
}

void xstate_normalise(const struct xstate_layout *layout, uint8_t *area, uint64_t mask) {
    mask &= layout->mask;
    uint64_t in_use = load_u64(area + XSTATE_HEADER) & ~mask;
    if (mask & XSTATE_X87) {
        xstate_normalise_legacy(area);
        in_use |= load_u64(area) != X87_INITIAL_CONTROL ||
                  !bytes_are_zero(area + XSTATE_LAST_INSTRUCTION, XSTATE_MXCSR - XSTATE_LAST_INSTRUCTION);
    }
    for (uint32_t component = 0; component < XSTATE_COMPONENTS; component++) {
        if ((mask >> component & 1) &&
            !bytes_are_zero(area + layout->offset[component], layout->length[component])) {
            in_use |= 1UL << component;
        }
    }
    memcpy(area + XSTATE_HEADER, &in_use, sizeof in_use);
}

static void fill_in_skipped(const struct xstate_layout *packed, uint8_t *area, uint64_t skipped) {
    const uint16_t control = X87_INITIAL_CONTROL;
    const uint32_t mxcsr = MXCSR_INITIAL;
    for (uint32_t component = 0; component < XSTATE_COMPONENTS; component++) {
        if (skipped >> component & 1) {
            memset(area + packed->offset[component], 0, packed->length[component]);
        }
    }
    if (skipped & XSTATE_X87) {
        memset(area, 0, XSTATE_MXCSR);
        memcpy(area, &control, sizeof control);
    }
    if (skipped & XSTATE_SSE) {
        memcpy(area + XSTATE_MXCSR, &mxcsr, sizeof mxcsr);
    }
}

void xstate_normalise_compact(const struct xstate_layout *layout, uint8_t *area, uint64_t mask) {
    struct xstate_layout packed = *layout;
    mask &= layout->mask;
    for (uint32_t component = 2, offset = XSTATE_HEADER_END; component < XSTATE_COMPONENTS; component++) {
        packed.offset[component] = offset;
        offset += mask >> component & 1 ? layout->length[component] : 0;
    }
    fill_in_skipped(&packed, area, mask & ~load_u64(area + XSTATE_HEADER));
    xstate_normalise(&packed, area, mask);
    if (mask & XSTATE_SSE) {
        /* In this form MXCSR comes back only with its component. The mask after it is stored only then too.
         */
        area[XSTATE_HEADER] |= load_u32(area + XSTATE_MXCSR) != MXCSR_INITIAL ? XSTATE_SSE : 0;
        memset(area + XSTATE_MXCSR_MASK, 0, sizeof(uint32_t));
    }
}

static bool words_equal(const struct xstate *a, const struct xstate *b, uint32_t offset, uint32_t length) {
    for (uint32_t at = offset; at < offset + length; at += 4) {
        if (load_u32(a->bytes + at) != load_u32(b->bytes + at)) {
            return false;
        }
    }
    return true;
}

bool xstate_equal(const struct xstate_layout *layout, const struct xstate *a, const struct xstate *b) {
    for (uint32_t component = 0; component < XSTATE_COMPONENTS; component++) {
        if (!words_equal(a, b, layout->offset[component], layout->length[component])) {
            return false;
        }
    }
    /* MXCSR, the x87 control and status words, and the x87 tag byte. */
    return words_equal(a, b, XSTATE_MXCSR, 4) && words_equal(a, b, 0, 4) && a->bytes[4] == b->bytes[4];
}
