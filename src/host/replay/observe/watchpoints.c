#include "host/replay/observe/watchpoints.h"

#include "host/replay/engine/memory.h"

#define MAX_WATCHED_BYTES (256 * MIB)
#define NO_WATCHPOINT UINT32_MAX

static size_t count_pages(const struct watchpoint *watchpoint) {
    return align_up(watchpoint->address % PAGE_BYTES + watchpoint->size, PAGE_BYTES) / PAGE_BYTES;
}

/* Returns the address of the first byte that has changed or been unmapped, or 0. What is unmapped counts as
 * zeros from then on. Other bytes that cannot be read keep their last values. */
static uint64_t update_value(const struct replica *replica, const struct watchpoint *watchpoint,
                             uint8_t *value, uint8_t *mapped) {
    uint8_t present[PAGE_BYTES];
    uint64_t changed = 0;
    for (uint64_t done = 0, size; done < watchpoint->size; done += size, mapped++) {
        uint64_t address = watchpoint->address + done;
        size = min_u64(watchpoint->size - done, PAGE_BYTES - address % PAGE_BYTES);
        const bool was_mapped = *mapped;
        *mapped = address_map_find(&replica->map, address) != NULL;
        if (was_mapped && !*mapped) {
            changed = changed != 0 ? changed : address;
            memset(value + done, 0, size);
        }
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

bool watchpoints_are_hit(struct watchpoints *watchpoints, const struct replica *replica, uint64_t *address,
                         enum watch_kind *kind) {
    struct replay_channel *channel = replica->common->engine.channel;
    uint32_t touched = channel->run.watchpoint_hit;
    channel->run.watchpoint_hit = NO_WATCHPOINT;
    uint8_t *value = watchpoints->values.items;
    uint8_t *mapped = watchpoints->mapped.items;
    bool is_hit = false;
    for (size_t index = 0; index < watchpoints->count; index++) {
        const struct watchpoint *watchpoint = &watchpoints->items[index];
        uint64_t changed =
            watchpoint->kind == WATCH_READ ? 0 : update_value(replica, watchpoint, value, mapped);
        if (!is_hit && (changed != 0 || index == touched)) {
            is_hit = true;
            *address = changed != 0 ? changed : watchpoint->address;
            *kind = watchpoint->kind;
        }
        value += watchpoint->size;
        mapped += count_pages(watchpoint);
    }
    return is_hit;
}

static void mark_watch_tables(struct replay_channel *channel, const struct watchpoint *watchpoint) {
    for (size_t class = 0; class < WATCH_CLASS_COUNT; class ++) {
        uint64_t before = watch_class_sizes[class] - 1U;
        for (uint64_t offset = 0; offset < min_u64(before + watchpoint->size, WATCH_TABLE_BYTES); offset++) {
            channel_watch_table(channel, class)[(uint16_t)(watchpoint->address - before + offset)] = true;
        }
    }
}

static bool is_announced(const struct replay_channel *channel, const struct watchpoint *items, size_t count) {
    bool is_same = count == channel->run.watchpoint_count;
    for (size_t index = 0; is_same && index < count; index++) {
        is_same = channel->watchpoints[index].start == items[index].address &&
                  channel->watchpoints[index].end == items[index].address + items[index].size;
    }
    return is_same;
}

void watchpoints_announce(struct replay_channel *channel, const struct watchpoint *items, size_t count) {
    static const uint32_t accesses[] = {[WATCH_CHANGE] = ACCESS_WRITES,
                                        [WATCH_READ] = ACCESS_READS,
                                        [WATCH_ACCESS] = ACCESS_READS | ACCESS_WRITES,
                                        [WATCH_WRITE] = ACCESS_WRITES};
    if (count == 0 || is_announced(channel, items, count)) {
        return;
    }
    memset(channel_watch_table(channel, 0), 0, WATCH_CLASS_COUNT * WATCH_TABLE_BYTES);
    for (size_t index = 0; index < count; index++) {
        const struct watchpoint *item = &items[index];
        channel->watchpoints[index] = (struct channel_watchpoint){
            item->address, item->address + item->size, accesses[item->kind], item->kind != WATCH_CHANGE};
        mark_watch_tables(channel, item);
    }
}

bool watchpoints_place(struct watchpoints *watchpoints, struct replay_channel *channel,
                       const struct replica *replica) {
    if (watchpoints->count > MAX_WATCHPOINTS) {
        return failure("there are %zu watchpoints, and the limit is %d; delete some", watchpoints->count,
                       MAX_WATCHPOINTS);
    }
    channel->run.watchpoint_hit = NO_WATCHPOINT;
    watchpoints_announce(channel, watchpoints->items, watchpoints->count);
    for (size_t index = 0; index < watchpoints->count; index++) {
        const struct watchpoint *watchpoint = &watchpoints->items[index];
        if (watchpoint->size > MAX_WATCHED_BYTES - watchpoints->values.count) {
            return failure("the watchpoints cover more than the limit of %lu MiB; watch less",
                           MAX_WATCHED_BYTES / MIB);
        }
        bool sees_reads = watchpoint->kind == WATCH_READ || watchpoint->kind == WATCH_ACCESS;
        watchpoints->mode =
            sees_reads || watchpoints->mode == WATCH_EVERYTHING ? WATCH_EVERYTHING : WATCH_WRITES;
        VECTOR_RESERVE(&watchpoints->values, watchpoints->values.count + watchpoint->size);
        memset(watchpoints->values.items + watchpoints->values.count, 0, watchpoint->size);
        VECTOR_RESERVE(&watchpoints->mapped, watchpoints->mapped.count + count_pages(watchpoint));
        memset(watchpoints->mapped.items + watchpoints->mapped.count, 0, count_pages(watchpoint));
        if (watchpoint->kind != WATCH_READ) {
            update_value(replica, watchpoint, watchpoints->values.items + watchpoints->values.count,
                         watchpoints->mapped.items + watchpoints->mapped.count);
        }
        watchpoints->mapped.count += count_pages(watchpoint);
        watchpoints->values.count += watchpoint->size;
    }
    return true;
}

void watchpoints_free(struct watchpoints *watchpoints) {
    free(watchpoints->values.items);
    free(watchpoints->mapped.items);
}
