#include "host/why/past/store.h"

/* What is wanted of one stretch nearly always comes from those just before it. */
#define STRETCHES_WANTED_BEFORE 32

instant past_end(const struct past *past) {
    return past->has.end;
}

struct modules *past_modules(const struct past *past) {
    return past->modules;
}

const struct address_map *past_mappings(const struct past *past) {
    return &past->mappings;
}

bool past_global_at(const struct past *past, uint64_t address, struct symbol *symbol) {
    VECTOR_EACH(code, &past->has.modules) {
        if (code->module != NULL && address - code->bias < UINT32_MAX && !module_is_of_system(code->module) &&
            places_symbol_at(code->module, address - code->bias, symbol) && !symbol->is_function &&
            !symbol->is_thread_local && address - code->bias - symbol->offset < symbol->size) {
            symbol->offset += code->bias;
            return true;
        }
    }
    return false;
}

uint32_t past_thread_of(const struct past *past, instant at) {
    return stretch_of(past, at)->tid;
}

uint32_t past_process_of(const struct past *past, instant at) {
    return stretch_of(past, at)->start.pid;
}

instant past_start_of_turn(instant at) {
    return instant_at(instant_stretch(at), 0, 0);
}

void *past_note(struct past *past, uint64_t key, size_t size, bool *is_new) {
    uint64_t *note = table_find_number(&past->has.notes, key);
    *is_new = note == NULL;
    if (note == NULL) {
        note = pool_allocate(&past->has.pool, size);
        *note = key;
        table_put_numbered(&past->has.notes, note);
    }
    return note;
}

bool past_spend(struct past *past, uint64_t work) {
    past->allowance -= min_u64(work, past->allowance);
    return past->allowance > 0 && !past->visit->inquiry->is_over;
}

void past_renew_allowance(struct past *past, enum allowance allowance) {
    past->allowance = allowance;
}

uint64_t past_allowance(const struct past *past) {
    return past->allowance;
}

size_t past_misses(const struct past *past) {
    return past->misses;
}

void past_want(struct past *past, size_t stretch) {
    const struct stretch *all = past->has.stretches.items;
    const struct clock_range range = {all[stretch - min_u64(stretch, STRETCHES_WANTED_BEFORE)].clock,
                                      all[stretch + 1].clock};
    past->misses++;
    VECTOR_EACH(known, &past->wanted) {
        if (known->start <= all[stretch].clock && known->end >= range.end) {
            return;
        }
    }
    VECTOR_PUSH(&past->wanted, range);
}

bool past_holds(struct past *past, instant at) {
    if (instant_is_known(at) && stretch_of(past, at)->entries == NULL) {
        past_want(past, instant_stretch(at));
        return false;
    }
    return instant_is_known(at);
}

struct past_time past_time_of(const struct past *past, instant at) {
    const struct stretch *stretch = stretch_of(past, at);
    struct past_time time = {stretch->start, stretch->next_event, stretch->tid};
    for (size_t index = 0; stretch->entries != NULL && index < instant_entry(at); index++) {
        const union entry entry = stretch->entries[index];
        if (entry.block.kind == ENTRY_BLOCK) {
            time.moment.steps += entry.block.count;
        } else if (entry.block.kind == ENTRY_EVENT) {
            time.moment.event = past->has.events.items[entry.block.stack_pointer].number;
            time.moment.steps = 0;
        }
    }
    time.moment.steps += instant_instruction(at);
    const struct past_event *end = past->has.events.items + past->has.events.count;
    const struct past_event *next = past->has.events.items + SORTED_COUNT_UP_TO(&past->has.events, at - 1);
    while (next < end && past_process_of(past, next->at) != time.moment.pid) {
        next++;
    }
    time.next_event = next < end ? next->number : time.next_event;
    return time;
}

struct past_space *past_space(struct past *past, uint32_t stream) {
    struct past_space *space = table_find_number(&past->has.spaces_by_stream, stream);
    if (space == NULL) {
        space = VECTOR_PUSH(&past->has.spaces, pool_allocate(&past->has.pool, sizeof *space));
        space->stream = stream;
        table_put_numbered(&past->has.spaces_by_stream, space);
    }
    return space;
}

bool past_descends(const struct past *past, instant later, instant earlier) {
    uint32_t stream = stretch_of(past, later)->stream;
    while (stream != stretch_of(past, earlier)->stream) {
        const struct past_space *space = table_find_number(&past->has.spaces_by_stream, stream);
        if (space == NULL || space->parent == 0 || space->forked_at >= later) {
            return false;
        }
        stream = space->parent;
        later = space->forked_at;
    }
    return earlier <= later;
}

const struct past_block *past_decoded_block(struct past *past, size_t id) {
    struct past_block *block = &past->has.blocks.items[id];
    if (block->operations == NULL) {
        block->operations = pool_allocate(&past->has.pool, block->count * sizeof *block->operations);
        size_t done = 0;
        for (struct machine_operation *next = block->operations; next < block->operations + block->count;
             next++) {
            operation_decode(block->pc + done, block->bytes + done, block->size - done, next);
            done += next->length;
            block->written |= next->written;
        }
    }
    return block;
}

const struct machine_operation *past_operation(struct past *past, instant at) {
    const union entry entry = entry_of(past, at);
    return entry.block.kind == ENTRY_BLOCK
               ? &past_decoded_block(past, entry.block.id)->operations[instant_instruction(at)]
               : NULL;
}

const struct past_event *past_event(const struct past *past, instant at) {
    const union entry entry = entry_of(past, at);
    return entry.block.kind == ENTRY_EVENT ? &past->has.events.items[entry.block.stack_pointer] : NULL;
}

struct placed_module past_code(const struct past *past, instant at) {
    const union entry entry = entry_of(past, at);
    return entry.block.kind == ENTRY_BLOCK ? past->has.blocks.items[entry.block.id].code
                                           : (struct placed_module){0};
}

bool past_is_in_system(const struct past *past, instant at) {
    const struct module *module = past_code(past, at).module;
    return module != NULL && module_is_of_system(module);
}

bool past_is_in_allocator(const struct past *past, instant at) {
    return entry_of(past, at).block.is_in_allocator;
}

struct spot past_access(const struct past *past, instant at, bool is_write) {
    const struct stretch *stretch = stretch_of(past, at);
    for (size_t index = instant_entry(at) + 1;
         index < stretch->count && entry_is_access(stretch->entries[index]); index++) {
        const union entry entry = stretch->entries[index];
        if (entry.access.instruction == instant_instruction(at) &&
            (is_write ? entry.access.writes : entry.access.reads)) {
            return entry_bytes(past, entry);
        }
    }
    return spot_in_memory(0, 0);
}
