#include "host/dap/placements.h"

#include <sys/mman.h>

#define LOADER_HOOK "_dl_debug_state"

bool placements_next_module(struct adapter *adapter, size_t *index, struct placed_module *code) {
    const struct address_map *mappings = session_program(adapter->session)->mappings;
    while (*index < mappings->count) {
        const struct mapping *mapping = &mappings->entries[(*index)++];
        if (mapping->protection & PROT_EXEC) {
            *code = modules_place(adapter->modules, mapping);
            if (code->module != NULL) {
                return true;
            }
        }
    }
    return false;
}

void placements_add(struct adapter *adapter, struct placement placement,
                    const struct byte_buffer *conditions) {
    VECTOR_EACH(known, &adapter->placements) {
        if (known->address == placement.address && known->breakpoint == placement.breakpoint) {
            return;
        }
    }
    VECTOR_PUSH(&adapter->placements, placement);
    trap_set_add_breakpoint(&adapter->traps,
                            (struct breakpoint){placement.address, conditions->items, conditions->count},
                            placement.breakpoint->id);
}

static void hook_loader(struct adapter *adapter) {
    struct placed_module code;
    struct symbol hook;
    for (size_t index = 0; placements_next_module(adapter, &index, &code);) {
        if (places_find_symbol(code.module, LOADER_HOOK, &hook)) {
            VECTOR_PUSH(&adapter->loader_hooks, code.bias + hook.offset);
            trap_set_add_breakpoint(&adapter->traps, (struct breakpoint){.address = code.bias + hook.offset},
                                    0);
        }
    }
}

void placements_update(struct adapter *adapter) {
    if (adapter->are_placed) {
        return;
    }
    adapter->are_placed = true;
    adapter->placements.count = adapter->loader_hooks.count = 0;
    trap_set_clear(&adapter->traps);
    bool has_code = false;
    VECTOR_EACH(each, &adapter->breakpoints) {
        struct user_breakpoint *breakpoint = *each;
        if (breakpoint->problem != NULL) {
            continue;
        }
        if (breakpoint->kind == BREAK_ON_DATA) {
            trap_set_add_watchpoint(&adapter->traps, breakpoint->watch);
        } else if (breakpoint->kind == BREAK_AT_ADDRESS) {
            placements_add(adapter, (struct placement){breakpoint->watch.address, breakpoint, 0},
                           &(struct byte_buffer){0});
        } else {
            breakpoint->language->place(adapter, breakpoint);
            has_code = true;
        }
    }
    if (has_code) {
        hook_loader(adapter);
    }
}

bool placements_is_loader_hook(const struct adapter *adapter, uint64_t address) {
    VECTOR_EACH(hook, &adapter->loader_hooks) {
        if (*hook == address) {
            return true;
        }
    }
    return false;
}
