#include "guest/stub/state_stores.h"

#include "core/base/guarded_copy.h"
#include "guest/stub/channel.h"

#define MODRM_REG_MASK 0x38
#define MODRM_RIP_RELATIVE 0x05

static bool read_cache(void *bytes, uint32_t offset, size_t size) {
    return offset <= CODE_CACHE_BYTES - size &&
           guarded_copy(bytes, as_pointer(CODE_CACHE_START + offset), size);
}

/* Returns false if no x87 instruction was translated to that offset. */
static bool find_origin(uint32_t offset, struct x87_origin *origin) {
    uint8_t nop[sizeof x87_marker + sizeof offset];
    return read_cache(nop, offset - (uint32_t)sizeof nop, sizeof nop) &&
           memcmp(nop, x87_marker, sizeof x87_marker) == 0 &&
           read_cache(origin, load_u32(nop + sizeof x87_marker), sizeof *origin);
}

/* The stored address has 64 bits, or 32 and then a selector. Intel's processors seldom update the opcode. */
static void point_at_origin(uint8_t *address, uint8_t *opcode) {
    const uint32_t offset = load_u32(address) - (uint32_t)CODE_CACHE_START;
    struct x87_origin origin;
    if (!find_origin(offset, &origin)) {
        return;
    }
    memcpy(address, &origin.pc,
           load_u64(address) - CODE_CACHE_START == offset ? sizeof(uint64_t) : sizeof(uint32_t));
    if (origin.is_rip_relative && opcode[0] != 0) {
        opcode[0] = (opcode[0] & MODRM_REG_MASK) | MODRM_RIP_RELATIVE;
    }
}

static bool is_patched(const struct exit_note *note) {
    uint8_t present;
    return guarded_copy(&present, as_pointer(note->pc), sizeof present) &&
           present != (note->detail & STORE_FIRST_BYTE_MASK);
}

/* The short form has too little of the address to tell which instruction it was. */
static void normalise_environment(const struct exit_note *note, uint8_t *environment) {
    const bool is_short = (note->detail & STORE_IS_SHORT) != 0;
    if (is_short || is_patched(note)) {
        xstate_clear_environment_pointers(environment, is_short);
    } else {
        point_at_origin(environment + X87_ENVIRONMENT_LAST_INSTRUCTION,
                        environment + X87_ENVIRONMENT_LAST_OPCODE);
    }
}

static void normalise_pointers(const struct exit_note *note, uint8_t *area) {
    bool were_stored = CHANNEL->always_stores_x87_pointers || (area[XSTATE_STATUS] & X87_EXCEPTION_PENDING);
    if (were_stored && !is_patched(note)) {
        point_at_origin(area + XSTATE_LAST_INSTRUCTION, area + XSTATE_LAST_OPCODE);
    } else {
        xstate_clear_pointers(area);
    }
}

void state_stores_normalise(const struct exit_note *note) {
    uint8_t *area = as_pointer(channel_operand_address(note));
    if (note->kind == EXIT_FNSTENV) {
        normalise_environment(note, area);
        return;
    }
    const uint64_t mask =
        note->kind == EXIT_FXSAVE
            ? XSTATE_X87 | XSTATE_SSE
            : CONTEXT->registers.value[RAX] & CONTEXT->xsave_masks[(note->detail & STORE_IS_GENERATED) != 0];
    if (mask & XSTATE_X87) {
        normalise_pointers(note, area);
    }
    if (note->kind != EXIT_XSAVEC && (mask & (XSTATE_SSE | XSTATE_AVX)) && CHANNEL->mxcsr_mask != 0) {
        memcpy(area + XSTATE_MXCSR_MASK, &CHANNEL->mxcsr_mask, sizeof CHANNEL->mxcsr_mask);
    }
    if (note->kind == EXIT_XSAVE) {
        xstate_normalise(&CHANNEL->layout, area, mask);
    } else if (note->kind == EXIT_XSAVEC) {
        xstate_normalise_compact(&CHANNEL->layout, area, mask);
    } else {
        xstate_normalise_legacy(area);
    }
}

void state_stores_save(struct xstate *state) {
    xstate_save(state, CHANNEL->layout.mask);
    point_at_origin(state->bytes + XSTATE_LAST_INSTRUCTION, state->bytes + XSTATE_LAST_OPCODE);
}
