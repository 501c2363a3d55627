/* Looks backwards through the past. */
#include "host/why/past/forgetting.h"
#include "host/why/past/probe.h"
#include "host/why/past/store.h"

#include <sys/syscall.h>

/* Looking at so many entries, or stretches, is a unit of work. */
#define ENTRIES_IN_A_UNIT 64
#define STRETCHES_IN_A_UNIT 8

#define MOST_NEAR_STORES 6
#define SAMPLE_BITS 20
#define SAMPLES_OF_A_BLOCK 4

/* The last instant of the block or event before that of `at`, in its thread. */
static instant previous_block(struct past *past, instant at) {
    const uint32_t tid = stretch_of(past, at)->tid;
    size_t entry = instant_entry(at);
    for (size_t number = instant_stretch(at); number > 0;) {
        const struct stretch *stretch = &past->has.stretches.items[number];
        if (stretch->tid == tid && stretch->entries == NULL) {
            past_want(past, number);
            return LOST;
        }
        while (stretch->tid == tid && entry-- > 0) {
            const union entry found = stretch->entries[entry];
            if (!entry_is_access(found) && found.block.count > 0) {
                return instant_at(number, entry, found.block.count - 1U);
            }
        }
        entry = past->has.stretches.items[--number].count;
    }
    return NEVER;
}

instant past_previous(struct past *past, instant at) {
    return instant_instruction(at) > 0 ? at - 1 : previous_block(past, at);
}

/* A new thread or process has the registers of the one that made it. */
static instant making_of(struct past *past, instant start) {
    const struct past_space *space = past_space(past, stretch_of(past, start)->stream);
    if (space->parent != 0 && past_thread_of(past, start) == past_process_of(past, start)) {
        return space->forked_at;
    }
    for (const struct past_event *event = past_event(past, start); event-- > past->has.events.items;) {
        if (past_event_is_syscall(event) && (event->syscall == SYS_clone || event->syscall == SYS_clone3) &&
            event->result == past_thread_of(past, start)) {
            return event->at;
        }
    }
    return NEVER;
}

static instant last_write_in_block(struct past *past, instant at, uint64_t bit) {
    const struct past_block *block = past_decoded_block(past, entry_of(past, at).block.id);
    for (unsigned left = instant_instruction(at) + 1; (block->written & bit) && left-- > 0;) {
        if (block->operations[left].written & bit) {
            return at - instant_instruction(at) + left;
        }
    }
    return NEVER;
}

/* A new thread or process has its maker's registers, but for the result of the call that made it. */
static instant inherited_at(struct past *past, instant start, uint8_t holder) {
    return holder == RAX ? NEVER : making_of(past, start);
}

static bool is_result(const struct past_event *event, uint8_t holder) {
    return holder == RAX && past_event_is_syscall(event);
}

/* A signal handler that has returned has changed no register. */
instant past_last_register_write(struct past *past, instant at, uint8_t holder) {
    const uint64_t bit = 1UL << holder;
    unsigned handlers = 0;
    uint64_t blocks = 0;
    for (at = past_previous(past, at); past_holds(past, at); at = previous_block(past, at)) {
        const struct past_event *event = past_event(past, at);
        if (++blocks % (ENTRIES_IN_A_UNIT / 8) == 0 && !past_spend(past, 1)) {
            return LOST;
        }
        if (event == NULL) {
            const instant write = last_write_in_block(past, at, bit);
            if (handlers == 0 && write != NEVER) {
                return write;
            }
        } else if (past_event_is_syscall(event) && event->syscall == SYS_rt_sigreturn) {
            handlers += event->handler_stack == 0;
        } else if (event->handler_stack != 0 && handlers > 0) {
            if (--handlers == 0 && is_result(event, holder)) {
                return at;
            }
        } else if (event->stop == STOP_START) {
            const instant making = inherited_at(past, at, holder);
            if (!past_holds(past, making)) {
                return at;
            }
            at = making;
        } else if (handlers == 0 && (event->written & bit)) {
            return at;
        }
    }
    return at == NEVER ? NEVER : LOST;
}

static bool may_have_written(const struct stretch *stretch, struct spot bytes) {
    const uint64_t last = (bytes.address + bytes.size - 1) / FILTER_LINE_BYTES;
    for (uint64_t line = bytes.address / FILTER_LINE_BYTES; line <= last; line++) {
        const unsigned bit = filter_bit(line);
        if (stretch->filter[bit / 64] >> bit % 64 & 1) {
            return true;
        }
    }
    return false;
}

static const struct mapping *shared_mapping_at(const struct past_space *space, uint64_t address) {
    for (size_t index = space->shared.count; index-- > 0;) {
        const struct mapping *mapping = &space->shared.items[index];
        if (address - mapping->start < mapping->end - mapping->start) {
            return mapping;
        }
    }
    return NULL;
}

/* Where another space has the same byte of a shared object, or 0. */
static uint64_t address_in(const struct past_space *space, const struct mapping *shared, uint64_t address) {
    const uint64_t offset = shared->offset + (address - shared->start);
    for (size_t index = space->shared.count; index-- > 0;) {
        const struct mapping *mapping = &space->shared.items[index];
        if (mapping->id == shared->id && offset - mapping->offset < mapping->end - mapping->start) {
            return mapping->start + (offset - mapping->offset);
        }
    }
    return 0;
}

static instant instant_of_access(const struct stretch *stretch, size_t number, size_t index) {
    const unsigned instruction = stretch->entries[index].access.instruction;
    while (entry_is_access(stretch->entries[index])) {
        index--;
    }
    return instant_at(number, index, instruction);
}

/* Just past the accesses that come before an instant. */
static size_t entries_before(const struct stretch *stretch, instant at) {
    size_t end = instant_entry(at) + 1;
    while (end < stretch->count && entry_is_access(stretch->entries[end]) &&
           stretch->entries[end].access.instruction < instant_instruction(at)) {
        end++;
    }
    return end;
}

/* A store with a mask is logged as if it wrote the whole vector. This narrows `common` to the first run of
 * bytes that it did write, or returns false if that cannot be known. */
static bool apply_mask(struct past *past, instant at, struct spot logged, struct spot *common) {
    const struct machine_operation *operation = past_operation(past, at);
    uint64_t mask;
    if (operation == NULL || !operation->is_masked) {
        return true;
    }
    if (operation->mask == 0 || operation->element_size == 0 ||
        !probe_mask(past, at, operation->mask, &mask)) {
        return false;
    }
    const uint64_t end = common->address + common->size;
    common->size = 0;
    for (uint64_t address = common->address; address < end; address++) {
        if (mask >> (address - logged.address) / operation->element_size % 64 & 1) {
            common->size++;
        } else if (common->size == 0) {
            common->address++;
        } else {
            break;
        }
    }
    return true;
}

/* A loop may make a masked store beside some bytes a million times, which is too many to ask about each. */
struct near_stores {
    unsigned count;
    bool is_change_known;
    struct moment_name changed; /* no later store has changed the bytes */
};

static bool left_alone(struct past *past, instant at, struct spot bytes, struct near_stores *near) {
    const struct machine_operation *operation = past_operation(past, at);
    const struct moment_name start = stretch_of(past, at)->start;
    if (operation == NULL || !operation->is_masked) {
        return false;
    }
    if (++near->count == MOST_NEAR_STORES) {
        near->is_change_known = probe_last_change(past, at, bytes, &near->changed);
        return false;
    }
    return near->is_change_known && (near->changed.pid == 0 ||
                                     (near->changed.pid == start.pid &&
                                      (moment_name_is_before(near->changed, start) ||
                                       moment_name_is_before(near->changed, past_time_of(past, at).moment))));
}

/* Among the entries before `end`. Memory that was moved is sought where it was before. */
static struct past_write search_stretch(struct past *past, size_t number, size_t end, struct spot *bytes,
                                        bool is_shared, struct near_stores *near) {
    const struct stretch *stretch = &past->has.stretches.items[number];
    struct past_write found = {NEVER};
    size_t index = end;
    while (found.at == NEVER && index-- > 0) {
        const union entry entry = stretch->entries[index];
        if (!entry_is_access(entry) || !entry.access.writes ||
            spot_overlap(entry_bytes(past, entry), *bytes).size == 0) {
            continue;
        }
        const instant at = instant_of_access(stretch, number, index);
        const struct past_event *event = past_event(past, at);
        struct spot common = spot_overlap(entry_bytes(past, entry), *bytes);
        if (left_alone(past, at, *bytes, near)) {
            continue;
        }
        if (!apply_mask(past, at, entry_bytes(past, entry), &common)) {
            found.at = LOST;
        } else if (event != NULL && event->moved_by != 0) {
            bytes->address -= event->moved_by;
            index = instant_entry(at);
        } else if (common.size > 0 && !(is_shared && event != NULL && event->maps)) {
            found = (struct past_write){at, common, common.address - bytes->address};
        }
    }
    past_spend(past, (end - index) / ENTRIES_IN_A_UNIT);
    return found;
}

struct past_write past_last_write(struct past *past, instant at, struct spot bytes) {
    const struct past_space *space = past_space(past, stretch_of(past, at)->stream);
    const struct mapping *shared = shared_mapping_at(space, bytes.address);
    size_t end = entries_before(stretch_of(past, at), at);
    struct near_stores near = {0};
    for (size_t number = instant_stretch(at); number > 0 && bytes.size > 0;
         end = past->has.stretches.items[--number].count) {
        const struct stretch *stretch = &past->has.stretches.items[number];
        if (space->parent != 0 && number <= instant_stretch(space->forked_at)) {
            space = past_space(past, space->parent);
        }
        struct spot there = bytes;
        if (shared != NULL) {
            there.address = address_in(past_space(past, stretch->stream), shared, bytes.address);
        }
        if (number % STRETCHES_IN_A_UNIT == 0 && !past_spend(past, 1)) {
            return (struct past_write){.at = LOST};
        }
        if ((shared != NULL ? there.address == 0 : stretch->stream != space->stream) ||
            !may_have_written(stretch, there)) {
            continue;
        }
        if (stretch->entries == NULL && forgotten_may_have_written(past, number, there)) {
            past_want(past, number);
            return (struct past_write){.at = LOST};
        }
        const struct past_write found =
            search_stretch(past, number, stretch->entries != NULL ? end : 0, &there, shared != NULL, &near);
        if (found.at != NEVER) {
            return found;
        }
        bytes = shared != NULL ? bytes : there;
    }
    return (struct past_write){.at = NEVER};
}

instant past_last_touch(struct past *past, instant thread, instant before, struct spot bytes, size_t blocks) {
    const uint32_t tid = past_thread_of(past, thread);
    size_t index = entries_before(stretch_of(past, before), before);
    for (size_t number = instant_stretch(before); number > 0;
         index = past->has.stretches.items[--number].count) {
        const struct stretch *stretch = &past->has.stretches.items[number];
        while (stretch->tid == tid && index-- > 0) {
            if (stretch->entries == NULL || (!entry_is_access(stretch->entries[index]) && blocks-- == 0)) {
                return NEVER;
            }
            if (entry_is_access(stretch->entries[index]) &&
                spot_overlap(entry_bytes(past, stretch->entries[index]), bytes).size > 0) {
                return instant_of_access(stretch, number, index);
            }
        }
    }
    return NEVER;
}

static bool sample_stretch(struct past *past, size_t number, uint8_t *samples, access_visitor *visit,
                           void *context) {
    const struct stretch *stretch = &past->has.stretches.items[number];
    size_t end = stretch->count;
    for (size_t index = end; index-- > 0;) {
        const union entry block = stretch->entries[index];
        if (entry_is_access(block)) {
            continue;
        }
        uint8_t *count = &samples[block.word * 0x9e3779b97f4a7c15UL >> (64 - SAMPLE_BITS)];
        const bool is_sampled = !block.block.is_in_allocator && *count < SAMPLES_OF_A_BLOCK;
        *count = (uint8_t)(*count + is_sampled);
        while (is_sampled && --end > index) {
            const union entry entry = stretch->entries[end];
            if (!visit(context, instant_at(number, index, entry.access.instruction), entry.access.writes,
                       entry_bytes(past, entry))) {
                return false;
            }
        }
        end = index;
    }
    return true;
}

void past_sample_accesses(struct past *past, access_visitor *visit, void *context) {
    uint8_t *samples = heap_allocate(1UL << SAMPLE_BITS);
    const size_t wanted = past->wanted.count;
    bool goes_on = true;
    for (size_t number = instant_stretch(past_end(past)); goes_on && --number > 0;) {
        if (past->has.stretches.items[number].entries != NULL &&
            past_descends(past, past_end(past), instant_at(number, 0, 0))) {
            goes_on = sample_stretch(past, number, samples, visit, context);
        }
    }
    past->wanted.count = wanted;
    free(samples);
}
