#include "guest/recorder/code/state_stores.h"

#include "guest/recorder/base/entry.h"
#include "guest/recorder/base/runtime.h"

static uint64_t value_of(const struct registers *registers, uint8_t index) {
    return index == SITE_NO_REGISTER ? 0 : registers->value[index];
}

static uint64_t operand_address(struct registers *registers, const struct site *site) {
    const struct site_memory *memory = &site->memory;
    uint64_t offset = value_of(registers, memory->base) + (memory->base == RIP ? site->length : 0) +
                      value_of(registers, memory->index) * memory->scale +
                      (uint64_t)(int64_t)memory->displacement;
    registers_read_bases(registers);
    return value_of(registers, memory->segment) + (memory->is_32_bit ? (uint32_t)offset : offset);
}

static bool store_components(uint64_t address, uint64_t mask, bool is_compact) {
    if (!(is_compact ? entry_xsavec : entry_xsave)(address, mask)) {
        return false;
    }
    if (mask & XSTATE_X87) {
        xstate_clear_pointers(as_pointer(address));
    }
    (is_compact ? xstate_normalise_compact : xstate_normalise)(&TABLES->xstate, as_pointer(address), mask);
    return true;
}

static bool store_legacy_area(uint64_t address) {
    if (!entry_fxsave(address)) {
        return false;
    }
    xstate_clear_pointers(as_pointer(address));
    xstate_normalise_legacy(as_pointer(address));
    return true;
}

static bool store_environment(uint64_t address, bool with_registers, bool is_short) {
    bool is_stored = with_registers ? (is_short ? entry_fnsave_short : entry_fnsave)(address)
                                    : (is_short ? entry_fnstenv_short : entry_fnstenv)(address);
    if (is_stored) {
        xstate_clear_environment_pointers(as_pointer(address), is_short);
    }
    return is_stored;
}

bool state_stores_run(struct registers *registers, const struct site *site) {
    uint64_t address = operand_address(registers, site);
    switch (site->kind) {
    case SITE_XSAVE:
    case SITE_XSAVEC:
        return store_components(address, registers->value[RAX] & TABLES->xsave_mask,
                                site->kind == SITE_XSAVEC);
    case SITE_FXSAVE:
        return store_legacy_area(address);
    default:
        return store_environment(address, site->kind == SITE_FNSAVE, site->operand_bytes == sizeof(uint16_t));
    }
}
