/* The walk that gathers the past. */
#include "host/ask/engine/pieces.h"
#include "host/why/past/gathering.h"
#include "host/why/past/probe.h"

#define MOST_WANTED_RANGES 64

static void note_shared_mappings(struct past_space *space, const struct replica *replica) {
    for (size_t index = 0; replica->may_share_memory && index < replica->map.count; index++) {
        const struct mapping *mapping = &replica->map.entries[index];
        bool is_known = mapping->kind != MAPPING_OBJECT;
        for (size_t known = space->shared.count; !is_known && known-- > 0;) {
            const struct mapping *old = &space->shared.items[known];
            is_known = old->start == mapping->start && old->end == mapping->end && old->id == mapping->id;
        }
        if (!is_known) {
            VECTOR_PUSH(&space->shared, *mapping);
        }
    }
}

static void cut(void *context, struct site *site, unsigned instructions) {
    (void)site;
    struct gathering *gathering = gathering_of(context);
    union entry *block = &gathering->entries[gathering->block];
    if (gathering->is_done || gathering->observed == NULL || instructions >= block->block.count) {
        return;
    }
    gathering->clock -= block->block.count - instructions;
    gathering->next.steps = gathering->block_steps + instructions;
    block->block.count = instructions & 63U;
    block->block.ending = ENDS_PLAINLY;
    while (gathering->count > gathering->block + 1 &&
           gathering->entries[gathering->count - 1].access.instruction >= instructions) {
        gathering->count--;
    }
}

static void see_block(void *context, struct site *site, uint32_t stack_pointer) {
    struct gathering *gathering = gathering_of(context);
    const uint64_t left = begin_entry(context);
    if (left == 0) {
        return;
    }
    union entry entry = {site->word | stack_pointer};
    entry.block.is_in_allocator = gathering->thread->is_in_allocator;
    append(gathering, entry);
    gathering->has_new_code |= site->count == 1;
    gathering->next.steps += entry.block.count;
    gathering->clock += entry.block.count;
    if (left < entry.block.count) {
        cut(context, site, (unsigned)left);
    }
}

static inline void add_access(struct gathering *gathering, union entry entry, uint64_t address,
                              uint64_t size) {
    struct past *past = gathering->past;
    if (size > LARGEST_ACCESS || address >> ADDRESS_BITS != 0) {
        entry.access.kind = ENTRY_SPAN;
        VECTOR_PUSH(&past->has.spans, (struct span){address, size});
        address = past->has.spans.count - 1;
        size = 0;
    }
    append(gathering, (union entry){entry.word | address | size << ADDRESS_BITS});
}

static void see_access(void *context, struct site *site, uint64_t address, uint64_t size) {
    struct gathering *gathering = gathering_of(context);
    const union entry entry = {site->word};
    if (!gathering->is_done && gathering->count > 0 &&
        entry.access.instruction < gathering->entries[gathering->block].block.count) {
        add_access(gathering, entry, address, size);
    }
}

static union entry add_block(struct past *past, struct past_block block, const uint8_t *bytes) {
    block.bytes = memcpy(pool_allocate(&past->has.pool, block.size + 1U), bytes, block.size);
    VECTOR_PUSH(&past->has.blocks, block);
    return (union entry){.block = {.id = (past->has.blocks.count - 1) & ((1U << BLOCK_ID_BITS) - 1),
                                   .count = block.count & 63U,
                                   .kind = ENTRY_BLOCK}};
}

static bool meet_site(void *context, struct site *site) {
    struct past *past = gathering_of(context)->past;
    const struct trail_site *code = &site->code;
    union entry entry = {.access = {.instruction = code->instructions & 63U,
                                    .reads = (code->access & ACCESS_READS) != 0,
                                    .writes = (code->access & ACCESS_WRITES) != 0,
                                    .kind = ENTRY_ACCESS}};
    if (code->kind != SITE_ACCESS) {
        const struct program program = walk_program(context);
        uint8_t bytes[BLOCK_MAX_INSTRUCTIONS * LONGEST_INSTRUCTION];
        const size_t size =
            program.read(program.context, code->pc, bytes, min_u64(code->bytes, sizeof bytes));
        entry = add_block(past,
                          (struct past_block){code->pc, walk_code_of(site->group), .size = (uint16_t)size,
                                              .count = code->instructions},
                          bytes);
        entry.block.ending = code->kind == SITE_CALLING_BLOCK     ? ENDS_IN_CALL
                             : code->kind == SITE_RETURNING_BLOCK ? ENDS_IN_RETURN
                                                                  : ENDS_PLAINLY;
    }
    if (past->has.blocks.count >> BLOCK_ID_BITS != 0) {
        failure_note("the program ran more than %u different blocks of code, which is more than `why` can "
                     "follow; open it with `reprise replay`",
                     1U << BLOCK_ID_BITS);
        walk_fail(context, INQUIRY_NO_RESOURCES);
    }
    site->word = entry.word;
    return true;
}

static void note_effect(struct past *past, const struct record *record, struct past_event *event) {
    const struct range_record *range = (const void *)record;
    if (record->type == RECORD_WRITE) {
        const struct bytes_record *write = (const void *)record;
        VECTOR_PUSH(&past->has.spans, (struct span){write->address, RECORD_TAIL_BYTES(write)});
    } else if (record->type == RECORD_CLONED_WRITE) {
        const struct cloned_write_record *write = (const void *)record;
        VECTOR_PUSH(&past->has.spans, (struct span){write->address, write->size});
    } else if (record->type == RECORD_MAP || record->type == RECORD_DISCARD) {
        VECTOR_PUSH(&past->has.spans, (struct span){range->start, range->end - range->start});
        event->maps = true;
    } else if (record->type == RECORD_MOVE) {
        VECTOR_PUSH(&past->has.spans, (struct span){range->argument, range->end - range->start});
        event->moved_by = range->argument - range->start;
    } else if (record->type == RECORD_REGISTERS) {
        event->written |= ((const struct registers_record *)record)->mask & (REGISTER_BIT(RIP) - 1);
    }
}

static struct coming_event describe_event(struct past *past, const struct event_record *event) {
    struct coming_event coming = {
        {.number = event->number, .result = event->result, .syscall = event->syscall, .stop = event->stop},
        .first_span = past->has.spans.count};
    struct registers registers = {0};
    FOR_EACH_RECORD(record, event) {
        note_effect(past, record, &coming.event);
        if (record->type == RECORD_REGISTERS) {
            record_apply_registers((const void *)record, &registers);
        }
    }
    coming.event.handler_stack = event_find(event, RECORD_SIGNAL) != NULL ? registers.value[RSP] : 0;
    coming.event.written |=
        event->stop == STOP_SYSCALL ? REGISTER_BIT(RAX) | REGISTER_BIT(RCX) | REGISTER_BIT(R11) : 0;
    coming.end_span = past->has.spans.count;
    return coming;
}

static void add_event(struct walk *walk, struct coming_event coming) {
    struct gathering *gathering = walk->context;
    struct past *past = gathering->past;
    gathering->is_done |=
        walk_position(walk)->moment.pid == past->until.pid && coming.event.number > past->until.event;
    if (begin_entry(walk) == 0) {
        return;
    }
    coming.event.at = instant_at(open_number(gathering), gathering->count, 0);
    append(gathering, (union entry){.block = {.stack_pointer = (uint32_t)past->has.events.count,
                                              .count = 1,
                                              .is_in_allocator = gathering->thread->is_in_allocator,
                                              .kind = ENTRY_EVENT}});
    VECTOR_PUSH(&past->has.events, coming.event);
    for (size_t span = coming.first_span; span < coming.end_span; span++) {
        append(gathering,
               (union entry){(union entry){.access = {.writes = 1, .kind = ENTRY_SPAN}}.word | span});
    }
    gathering->next.event = coming.event.number;
    gathering->next.steps = 0;
    gathering->clock++;
}

static bool wants_event(void *context, const struct event_record *event) {
    struct gathering *gathering = gathering_of(context);
    if (event->stop == STOP_SYSCALL || event->stop == STOP_INSTRUCTION) {
        VECTOR_PUSH(&gathering->coming, describe_event(gathering->past, event));
    }
    return false;
}

static void see_lone_instruction(void *context, uint64_t pc) {
    (void)pc;
    struct gathering *gathering = gathering_of(context);
    while (gathering->coming_passed < gathering->coming.count) {
        const struct coming_event *coming = &gathering->coming.items[gathering->coming_passed++];
        if (coming->event.number > walk_position(context)->moment.event) {
            add_event(context, *coming);
            return;
        }
    }
}

static void before_event(void *context, const struct event_record *event) {
    struct gathering *gathering = gathering_of(context);
    gathering->coming.count = gathering->coming_passed = 0;
    add_event(context, describe_event(gathering->past, event));
}

/* A fork ends its stretch, so that each stretch of the parent's is wholly before it or after. */
static void after_event(void *context, const struct event_record *event) {
    struct gathering *gathering = gathering_of(context);
    struct past *past = gathering->past;
    const struct position *position = walk_position(context);
    const struct value_record *fork = event_find(event, RECORD_FORK);
    if (gathering->is_done) {
        return;
    }
    if (event->stop == STOP_START || event_find(event, RECORD_MAP) != NULL ||
        event_find(event, RECORD_MOVE) != NULL) {
        note_shared_mappings(past_space(past, position->thread->stream), position->replica);
    }
    if (fork != NULL) {
        struct past_space *child = past_space(past, (uint32_t)fork->value);
        stretches_close(gathering);
        child->parent = position->thread->stream;
        child->forked_at = past->has.events.items[past->has.events.count - 1].at;
        child->stack = gathering->thread->stack;
    }
}

static void end_thread(void *context, struct observed_thread *thread) {
    if (gathering_of(context)->observed == thread) {
        stretches_close(gathering_of(context));
    }
    call_tracker_end_thread(context, thread);
}

static void meet_code(void *context, struct code_group *group) {
    struct gathering *gathering = gathering_of(context);
    VECTOR_PUSH(&gathering->past->has.modules, walk_code_of(group));
    call_tracker_meet_code(context, group);
    allocations_meet_code(context, group, &gathering->allocation_calls);
}

static void finish(struct walk *walk) {
    stretches_close(walk->context);
    allocations_close(walk);
    call_tracker_close(walk);
}

static uint64_t address_of(const struct operand *operand, const struct registers *registers) {
    const uint64_t *value = registers->value;
    const bool pushes = operand->is_hidden && operand->base == RSP && operand->is_written;
    return (operand->base != NO_REGISTER ? value[operand->base] : 0) +
           (operand->index != NO_REGISTER ? value[operand->index] * operand->scale : 0) +
           (operand->segment != 0 ? value[operand->segment] : 0) +
           (pushes ? -(uint64_t)operand->size : operand->number);
}

/* The thread's next instruction, with the accesses that it would make, as a stretch of its own. */
static bool add_end(struct gathering *gathering) {
    struct past *past = gathering->past;
    const struct registers *registers = &past->thread.registers;
    size_t last = open_number(gathering);
    while (last > 0 && past->has.stretches.items[last].tid != past->thread.tid) {
        last--;
    }
    if (last == 0) {
        return false;
    }
    const struct gathered_thread *known = table_find_number(
        &past->has.threads, thread_key(past->has.stretches.items[last].stream, past->thread.tid));
    struct stretch stretch = {.tid = past->thread.tid,
                              .stream = past->has.stretches.items[last].stream,
                              .start = past->until,
                              .next_event =
                                  max_u64(past->until.event + 1, past->has.stretches.items[last].next_event),
                              .clock = gathering->clock,
                              .stack = known->stack};
    const uint64_t pc = registers->value[RIP];
    union entry entry = add_block(past,
                                  (struct past_block){pc, modules_at(past->modules, &past->mappings, pc),
                                                      .size = (uint16_t)past->last_code_size, .count = 1},
                                  past->last_code);
    entry.block.stack_pointer = (uint32_t)registers->value[RSP];
    entry.block.is_in_allocator = known->is_in_allocator;
    append(gathering, entry);
    const struct machine_operation *operation = past_decoded_block(past, entry.block.id)->operations;
    EACH_OPERAND(operand, operation) {
        if (operand->holder == IN_MEMORY) {
            add_access(gathering,
                       (union entry){.access = {.reads = operand->is_read,
                                                .writes = operand->is_written,
                                                .kind = ENTRY_ACCESS}},
                       address_of(operand, registers), operand->size);
        }
    }
    stretch.entries = heap_copy(gathering->entries, gathering->count * sizeof entry);
    stretch.count = (uint32_t)gathering->count;
    VECTOR_PUSH(&past->has.stretches, stretch);
    past->has.end = instant_at(open_number(gathering), 0, 0);
    return true;
}

static bool gather(struct past *past) {
    struct gathering gathering = {.past = past, .allocation_calls = heap_watch_calls};
    gathering.budget = stretches_budget();
    VECTOR_PUSH(&past->has.stretches, (struct stretch){0});
    past->wanted_before = past->wanted.count;
    visit_leave(past->visit);
    pieces_walk(past->visit->inquiry, &(struct walk_plan){.trail = TRAIL_ACCESSES,
                                                          .calls = {.meet_code = meet_code,
                                                                    .hit = heap_watch_hit,
                                                                    .meet_site = meet_site,
                                                                    .block = see_block,
                                                                    .cut = cut,
                                                                    .lone_instruction = see_lone_instruction,
                                                                    .access = see_access,
                                                                    .wants_event = wants_event,
                                                                    .before_event = before_event,
                                                                    .after_event = after_event,
                                                                    .end_thread = end_thread},
                                                          .ignores_range = true,
                                                          .pid = past->until.pid,
                                                          .finish = finish,
                                                          .context = &gathering});
    const bool is_gathered = !past->visit->inquiry->is_over && add_end(&gathering);
    free(gathering.entries);
    free(gathering.coming.items);
    return is_gathered;
}

static void empty(struct past_contents *contents) {
    VECTOR_EACH(stretch, &contents->stretches) {
        free(stretch->entries);
    }
    VECTOR_EACH(space, &contents->spaces) {
        free((*space)->shared.items);
    }
    void *arrays[] = {contents->stretches.items, contents->blocks.items,    contents->events.items,
                      contents->spans.items,     contents->modules.items,   contents->spaces.items,
                      contents->answers.items,   contents->heap_calls.items};
    for (size_t index = 0; index < COUNT_OF(arrays); index++) {
        free(arrays[index]);
    }
    table_free(&contents->threads);
    table_free(&contents->notes);
    table_free(&contents->pointers);
    table_free(&contents->spaces_by_stream);
    table_free(&contents->forgotten_pages);
    table_free(&contents->heap_calls_by_address);
    pool_free(&contents->pool);
    *contents = (struct past_contents){0};
}

struct past *past_gather(struct visit *visit) {
    struct past *past = heap_allocate(sizeof *past);
    const struct address_map *mappings = session_program(visit->session)->mappings;
    const uint64_t pc = visit->thread.registers.value[RIP];
    const struct mapping *code = address_map_find(mappings, pc);
    past->visit = visit;
    past->allowance = ALLOWANCE_FULL;
    past->modules = visit->inquiry->modules;
    past->until = moment_name_of(session_moment(visit->session));
    past->thread = visit->thread;
    past->mappings.entries = heap_copy(mappings->entries, mappings->count * sizeof *mappings->entries);
    past->mappings.count = mappings->count;
    if (code != NULL && (code->protection & PROT_EXEC)) {
        past->last_code_size = session_read(visit->session, pc, past->last_code, sizeof past->last_code);
    }
    if (!gather(past)) {
        past_free(past);
        return NULL;
    }
    return past;
}

bool past_gather_again(struct past *past) {
    if (past->wanted.count == past->wanted_before) {
        return false;
    }
    past->wanted.count = min_u64(past->wanted.count, past->wanted_before + MOST_WANTED_RANGES);
    empty(&past->has);
    return gather(past);
}

void past_free(struct past *past) {
    empty(&past->has);
    free(past->mappings.entries);
    free(past->wanted.items);
    free(past);
}
