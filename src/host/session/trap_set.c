#include "host/session/trap_set.h"

void trap_set_add_breakpoint(struct trap_set *set, struct breakpoint breakpoint, uint32_t tag) {
    breakpoint.conditions =
        breakpoint.conditions_size > 0 ? heap_copy(breakpoint.conditions, breakpoint.conditions_size) : NULL;
    trap_set_remove_breakpoint(set, breakpoint.address, tag);
    VECTOR_PUSH(&set->breakpoints, breakpoint);
    VECTOR_PUSH(&set->tags, tag);
}

void trap_set_remove_breakpoint(struct trap_set *set, uint64_t address, uint32_t tag) {
    for (size_t index = 0; index < set->breakpoints.count; index++) {
        if (set->breakpoints.items[index].address == address && set->tags.items[index] == tag) {
            free((void *)set->breakpoints.items[index].conditions);
            VECTOR_REMOVE(&set->breakpoints, index);
            VECTOR_REMOVE(&set->tags, index);
            return;
        }
    }
}

void trap_set_add_watchpoint(struct trap_set *set, struct watchpoint watchpoint) {
    trap_set_remove_watchpoint(set, watchpoint);
    VECTOR_PUSH(&set->watchpoints, watchpoint);
}

void trap_set_remove_watchpoint(struct trap_set *set, struct watchpoint watchpoint) {
    for (size_t index = 0; index < set->watchpoints.count; index++) {
        const struct watchpoint *each = &set->watchpoints.items[index];
        if (each->address == watchpoint.address && each->size == watchpoint.size &&
            each->kind == watchpoint.kind) {
            VECTOR_REMOVE(&set->watchpoints, index);
            return;
        }
    }
}

void trap_set_clear(struct trap_set *set) {
    VECTOR_EACH(breakpoint, &set->breakpoints) {
        free((void *)breakpoint->conditions);
    }
    free(set->breakpoints.items);
    free(set->tags.items);
    free(set->watchpoints.items);
    *set = (struct trap_set){.passed_signals = set->passed_signals};
}

const uint32_t *trap_set_tag_at(const struct trap_set *set, uint64_t address) {
    for (size_t index = 0; index < set->breakpoints.count; index++) {
        if (set->breakpoints.items[index].address == address) {
            return &set->tags.items[index];
        }
    }
    return NULL;
}

bool trap_set_watches(const struct trap_set *set, uint64_t address) {
    VECTOR_EACH(watchpoint, &set->watchpoints) {
        if (address - watchpoint->address < watchpoint->size) {
            return true;
        }
    }
    return false;
}

struct traps trap_set_view(const struct trap_set *set) {
    return (struct traps){set->breakpoints.items, set->breakpoints.count, set->watchpoints.items,
                          set->watchpoints.count, ~set->passed_signals,   set->catches};
}
