#include "core/base/agent_expression.h"
#include "host/replay/debuggee_state.h"
#include "host/replay/memory.h"

#define MAX_WATCHED_BYTES (256 * MIB)
#define NO_WATCHPOINT UINT32_MAX

static bool place_breakpoints(struct lookout *lookout) {
    const struct run_request *request = lookout->request;
    size_t used = 0;
    for (size_t index = 0; index < request->breakpoint_count; index++) {
        const struct breakpoint *breakpoint = &request->breakpoints[index];
        if (index == MAX_BREAKPOINTS || breakpoint->conditions_size > CONDITION_BYTES - used) {
            return failure("there are too many breakpoints or conditions; delete some");
        }
        if (breakpoint->conditions_size > 0) {
            memcpy(lookout->channel->conditions + used, breakpoint->conditions, breakpoint->conditions_size);
        }
        lookout->channel->breakpoints[index] = (struct channel_breakpoint){
            breakpoint->address, (uint32_t)used, (uint32_t)breakpoint->conditions_size};
        used += breakpoint->conditions_size;
        VECTOR_PUSH(&lookout->probes, (struct probe){breakpoint->address, EXIT_BREAKPOINT});
    }
    return true;
}

static void mark_watch_tables(struct replay_channel *channel, const struct watchpoint *watchpoint) {
    for (size_t class = 0; class < WATCH_CLASS_COUNT; class ++) {
        uint64_t before = watch_class_sizes[class] - 1U;
        for (uint64_t offset = 0; offset < min_u64(before + watchpoint->size, WATCH_TABLE_BYTES); offset++) {
            channel->watch_tables[class][(uint16_t)(watchpoint->address - before + offset)] = true;
        }
    }
}

static bool place_watchpoints(struct lookout *lookout) {
    static const uint32_t accesses[] = {[WATCH_CHANGE] = ACCESS_WRITES,
                                        [WATCH_READ] = ACCESS_READS,
                                        [WATCH_ACCESS] = ACCESS_READS | ACCESS_WRITES};
    const struct run_request *request = lookout->request;
    if (request->watchpoint_count > 0) {
        memset(lookout->channel->watch_tables, 0, sizeof lookout->channel->watch_tables);
    }
    for (size_t index = 0; index < request->watchpoint_count; index++) {
        const struct watchpoint *watchpoint = &request->watchpoints[index];
        if (index == MAX_WATCHPOINTS || watchpoint->size > MAX_WATCHED_BYTES - lookout->values.count) {
            return failure("the watchpoints are too many or too large; delete some");
        }
        bool is_touch = watchpoint->kind != WATCH_CHANGE;
        lookout->channel->watchpoints[index] =
            (struct channel_watchpoint){watchpoint->address, watchpoint->address + watchpoint->size,
                                        accesses[watchpoint->kind], is_touch};
        lookout->mode = is_touch || lookout->mode == WATCH_EVERYTHING ? WATCH_EVERYTHING : WATCH_WRITES;
        mark_watch_tables(lookout->channel, watchpoint);
        VECTOR_RESERVE(&lookout->values, lookout->values.count + watchpoint->size);
        memset(lookout->values.items + lookout->values.count, 0, watchpoint->size);
        lookout->values.count += watchpoint->size;
    }
    return true;
}

bool lookout_open(struct lookout *lookout, const struct debuggee *debuggee,
                  const struct run_request *request) {
    *lookout = (struct lookout){.request = request, .channel = debuggee->replay.engine.channel};
    lookout->channel->run.watchpoint_hit = NO_WATCHPOINT;
    if (!place_breakpoints(lookout) || !place_watchpoints(lookout)) {
        return false;
    }
    struct run_result ignored;
    lookout_check_watches(lookout, debuggee->replay.kept, &ignored);
    return true;
}

void lookout_close(struct lookout *lookout) {
    lookout->channel->run.breakpoint_count = lookout->channel->run.watchpoint_count = 0;
    free(lookout->probes.items);
    free(lookout->values.items);
}

/* The probes stay in place for other processes, whose stub passes them by. */
void lookout_post(const struct lookout *lookout, bool is_debuggee, struct stride *stride) {
    struct run_state *run = &lookout->channel->run;
    run->breakpoint_count = is_debuggee ? (uint32_t)lookout->request->breakpoint_count : 0;
    run->watchpoint_count = is_debuggee ? (uint32_t)lookout->request->watchpoint_count : 0;
    stride->breakpoints = lookout->probes.items;
    stride->breakpoint_count = lookout->probes.count;
    stride->mode = is_debuggee ? lookout->mode : WATCH_NOTHING;
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size) {
    return memory_read(context, address, bytes, size) == size;
}

bool lookout_has_breakpoint(const struct lookout *lookout, struct replica *replica, const struct task *task) {
    const struct agent_target target = {&task->state.registers, read_memory, replica};
    for (size_t index = 0; index < lookout->request->breakpoint_count; index++) {
        const struct breakpoint *breakpoint = &lookout->request->breakpoints[index];
        if (breakpoint->address == task->state.registers.value[RIP] &&
            agent_conditions_hold(breakpoint->conditions, breakpoint->conditions_size, &target)) {
            return true;
        }
    }
    return false;
}

/* Returns the address of the first byte that has changed, or 0. Bytes that cannot be read keep their last
 * values. */
static uint64_t update_value(const struct replica *replica, const struct watchpoint *watchpoint,
                             uint8_t *value) {
    uint8_t present[PAGE_BYTES];
    uint64_t changed = 0;
    for (uint64_t done = 0, size; done < watchpoint->size; done += size) {
        uint64_t address = watchpoint->address + done;
        size = min_u64(watchpoint->size - done, PAGE_BYTES - address % PAGE_BYTES);
        if (memory_read(replica, address, present, size) != size ||
            memcmp(present, value + done, size) == 0) {
            continue;
        }
        for (size_t index = 0; changed == 0; index++) {
            changed = present[index] != value[done + index] ? address + index : 0;
        }
        memcpy(value + done, present, size);
    }
    return changed;
}

bool lookout_check_watches(struct lookout *lookout, const struct replica *replica,
                           struct run_result *result) {
    uint32_t touched = lookout->channel->run.watchpoint_hit;
    lookout->channel->run.watchpoint_hit = NO_WATCHPOINT;
    uint8_t *value = lookout->values.items;
    bool is_hit = false;
    for (size_t index = 0; index < lookout->request->watchpoint_count; index++) {
        const struct watchpoint *watchpoint = &lookout->request->watchpoints[index];
        uint64_t changed = watchpoint->kind == WATCH_READ ? 0 : update_value(replica, watchpoint, value);
        if (!is_hit && (changed != 0 || index == touched)) {
            is_hit = true;
            result->watch_address = changed != 0 ? changed : watchpoint->address;
            result->watch_kind = watchpoint->kind;
        }
        value += watchpoint->size;
    }
    return is_hit;
}
