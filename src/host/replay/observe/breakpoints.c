#include "host/replay/observe/breakpoints.h"

#include "core/base/agent_expression.h"
#include "host/replay/engine/memory.h"

bool breakpoints_place(struct breakpoints *breakpoints, struct replay_channel *channel) {
    if (breakpoints->count > MAX_BREAKPOINTS) {
        return failure("there are breakpoints at %zu addresses, and the limit is %d; delete some",
                       breakpoints->count, MAX_BREAKPOINTS);
    }
    size_t used = 0;
    for (size_t index = 0; index < breakpoints->count; index++) {
        const struct breakpoint *breakpoint = &breakpoints->items[index];
        if (breakpoint->conditions_size > CONDITION_BYTES - used) {
            return failure(
                "the conditions of the breakpoints take more than the limit of %lu MiB; delete some",
                CONDITION_BYTES / MIB);
        }
        if (breakpoint->conditions_size > 0) {
            memcpy(channel->conditions + used, breakpoint->conditions, breakpoint->conditions_size);
        }
        channel->breakpoints[index] = (struct channel_breakpoint){breakpoint->address, (uint32_t)used,
                                                                  (uint32_t)breakpoint->conditions_size};
        used += breakpoint->conditions_size;
        VECTOR_PUSH(&breakpoints->probes, (struct probe){breakpoint->address, EXIT_BREAKPOINT});
    }
    return true;
}

void breakpoints_free(struct breakpoints *breakpoints) {
    free(breakpoints->probes.items);
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size) {
    return memory_read(context, address, bytes, size) == size;
}

bool breakpoints_are_hit(const struct breakpoints *breakpoints, struct replica *replica,
                         const struct task *task) {
    const struct agent_target target = {&task->state.registers, read_memory, replica};
    for (size_t index = 0; index < breakpoints->count; index++) {
        const struct breakpoint *breakpoint = &breakpoints->items[index];
        if (breakpoint->address == task->state.registers.value[RIP] &&
            agent_conditions_hold(breakpoint->conditions, breakpoint->conditions_size, &target)) {
            return true;
        }
    }
    return false;
}
