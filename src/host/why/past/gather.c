/* The walk that gathers the past. */
#include "host/ask/engine/allocations.h"
#include "host/ask/engine/pieces.h"
#include "host/why/past/activations.h"
#include "host/why/past/forgetting.h"
#include "host/why/past/heap_calls.h"
#include "host/why/past/probe.h"
#include "host/why/past/store.h"

#include <unistd.h>

#define STRETCH_ENTRIES 8192
/* The latest entries are kept, and so are those round code that runs for the first time. */
#define MOST_RECENT_BYTES GIB
#define RECENT_SHARE_OF_MEMORY 8
#define MOST_WANTED_RANGES 64

struct gathered_thread {
    uint64_t key;
    bool is_in_allocator;
    const struct activation *stack;
    instant entered_allocator;
    struct heap_call *release; /* made by the call that is under way */
};

/* A plain syscall is shown when its batch is made, well before it happens. */
struct coming_event {
    struct past_event event;
    size_t first_span;
    size_t end_span;
};

struct gathering {
    struct past *past;
    union entry *entries; /* of the open stretch */
    size_t count;
    size_t capacity;
    size_t block; /* the entry of the last */
    uint64_t block_steps;
    struct moment_name next; /* when the next block should begin, if nothing comes between */
    const struct observed_thread *observed;
    struct gathered_thread *thread;
    uint64_t clock;
    instant hit; /* that is being shown; NEVER if it is past the end */
    bool is_done;
    bool has_new_code;
    size_t oldest_recent;
    uint64_t budget; /* for the recent entries; half as much again may be pinned */
    uint64_t recent_bytes;
    uint64_t pinned_bytes;
    VECTOR(struct coming_event) coming;
    size_t coming_passed;

    struct allocation_calls allocation_calls;
};

static struct gathering *gathering_of(void *walk) {
    return ((struct walk *)walk)->context;
}

static uint64_t thread_key(uint32_t stream, uint32_t tid) {
    return (uint64_t)stream << 32 | tid;
}

static size_t open_number(const struct gathering *gathering) {
    return gathering->past->has.stretches.count - 1;
}

static void fill_filter(const struct past *past, struct stretch *stretch) {
    for (const union entry *entry = stretch->entries; entry < stretch->entries + stretch->count; entry++) {
        if (!entry_is_access(*entry) || !entry->access.writes) {
            continue;
        }
        const struct spot bytes = entry_bytes(past, *entry);
        if (bytes.size > FILTER_BITS * FILTER_LINE_BYTES) {
            memset(stretch->filter, 0xff, sizeof stretch->filter);
            return;
        }
        for (uint64_t line = bytes.address / FILTER_LINE_BYTES;
             line * FILTER_LINE_BYTES < bytes.address + bytes.size; line++) {
            stretch->filter[filter_bit(line) / 64] |= 1UL << filter_bit(line) % 64;
        }
    }
}

static bool is_wanted(const struct past *past, const struct stretch *stretch) {
    VECTOR_EACH(range, &past->wanted) {
        if (stretch->clock < range->end && stretch[1].clock > range->start) {
            return true;
        }
    }
    return false;
}

static void forget_oldest(struct gathering *gathering) {
    struct past *past = gathering->past;
    while (gathering->recent_bytes > gathering->budget &&
           gathering->oldest_recent + 2 < open_number(gathering)) {
        const size_t number = ++gathering->oldest_recent;
        const struct stretch *stretch = &past->has.stretches.items[number];
        const uint64_t bytes = stretch->count * sizeof(union entry);
        gathering->recent_bytes -= bytes;
        if ((stretch->is_pinned || stretch[1].is_pinned) && gathering->pinned_bytes < gathering->budget / 2) {
            gathering->pinned_bytes += bytes;
        } else if (!is_wanted(past, stretch)) {
            free(forget_stretch(past, number));
        }
    }
}

static void close_stretch(struct gathering *gathering) {
    if (gathering->observed == NULL) {
        return;
    }
    struct past *past = gathering->past;
    struct stretch *stretch = &past->has.stretches.items[open_number(gathering)];
    stretch->entries = heap_copy(gathering->entries, gathering->count * sizeof(union entry));
    stretch->count = (uint32_t)gathering->count;
    stretch->is_pinned = gathering->has_new_code;
    fill_filter(past, stretch);
    gathering->thread->stack = activation_after(past, open_number(gathering));
    gathering->recent_bytes += gathering->count * sizeof(union entry);
    gathering->count = 0;
    gathering->has_new_code = false;
    gathering->observed = NULL;
    forget_oldest(gathering);
}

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

static void open_stretch(struct walk *walk) {
    struct gathering *gathering = walk->context;
    struct past *past = gathering->past;
    const struct position *position = walk_position(walk);
    struct observed_thread *observed = position->thread;
    struct past_space *space = past_space(past, observed->stream);
    close_stretch(gathering);
    const uint64_t key = thread_key(observed->stream, observed->tid);
    struct gathered_thread *known = table_find_number(&past->has.threads, key);
    if (known == NULL) {
        known = pool_allocate(&past->has.pool, sizeof *known);
        *known = (struct gathered_thread){key, .stack = space->stack};
        space->stack = NULL;
        table_put_numbered(&past->has.threads, known);
    }
    gathering->observed = observed;
    gathering->thread = known;
    VECTOR_PUSH(&past->has.stretches, (struct stretch){.tid = observed->tid,
                                                       .stream = observed->stream,
                                                       .start = position->moment,
                                                       .next_event = position->next_event,
                                                       .clock = gathering->clock,
                                                       .stack = known->stack});
}

static inline void append(struct gathering *gathering, union entry entry) {
    if (gathering->count == gathering->capacity) {
        gathering->entries =
            heap_grow(gathering->entries, &gathering->capacity, gathering->count + 1, sizeof entry);
    }
    gathering->entries[gathering->count++] = entry;
}

/* Makes ready for a block or an event. Returns how many more steps belong to the past. */
static inline uint64_t begin_entry(struct walk *walk) {
    struct gathering *gathering = walk->context;
    const struct position *position = walk_position(walk);
    const struct moment_name now = position->moment;
    const struct moment_name until = gathering->past->until;
    if (gathering->is_done || (now.pid == until.pid && !moment_name_is_before(now, until))) {
        gathering->is_done = walk->tour.is_over = true;
        return 0;
    }
    if (position->thread != gathering->observed || gathering->count >= STRETCH_ENTRIES ||
        now.steps != gathering->next.steps || now.event != gathering->next.event) {
        open_stretch(walk);
    }
    gathering->block = gathering->count;
    gathering->block_steps = now.steps;
    gathering->next = now;
    return now.pid == until.pid && now.event == until.event ? until.steps - now.steps : UINT64_MAX;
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
        close_stretch(gathering);
        child->parent = position->thread->stream;
        child->forked_at = past->has.events.items[past->has.events.count - 1].at;
        child->stack = gathering->thread->stack;
    }
}

static void end_thread(void *context, struct observed_thread *thread) {
    if (gathering_of(context)->observed == thread) {
        close_stretch(gathering_of(context));
    }
    call_tracker_end_thread(context, thread);
}

/* A hit may be shown before the block that it begins, or after. */
static bool is_block_under_way(struct walk *walk) {
    const struct gathering *gathering = walk->context;
    const struct position *position = walk_position(walk);
    return position->thread == gathering->observed && gathering->count > 0 &&
           position->moment.event == gathering->next.event && position->moment.steps < gathering->next.steps;
}

static instant instant_of_hit(struct walk *walk) {
    struct gathering *gathering = walk->context;
    if (is_block_under_way(walk)) {
        return instant_at(open_number(gathering), gathering->block,
                          (unsigned)(walk_position(walk)->moment.steps - gathering->block_steps));
    }
    return begin_entry(walk) == 0 ? NEVER : instant_at(open_number(gathering), gathering->count, 0);
}

static void see_hit(void *context, const struct hit *hit) {
    struct gathering *gathering = gathering_of(context);
    const instant now = gathering->is_done ? NEVER : instant_of_hit(context);
    gathering->hit = now;
    points_hit(context, hit);
    const bool is_in_allocator = allocations_are_under_way(context);
    if (now == NEVER || is_in_allocator == gathering->thread->is_in_allocator) {
        return;
    }
    gathering->thread->is_in_allocator = is_in_allocator;
    gathering->thread->entered_allocator = now;
    gathering->thread->release = is_in_allocator ? gathering->thread->release : NULL;
    if (is_block_under_way(context)) {
        gathering->entries[gathering->block].block.is_in_allocator = is_in_allocator;
    }
}

static void allocate(struct walk *walk, uint64_t address, uint64_t size, const struct allocator_call *call) {
    struct gathering *gathering = walk->context;
    if (gathering->hit != NEVER) {
        const struct heap_call *release = gathering->thread->release;
        const struct heap_call *old = release != NULL ? heap_previous_call(gathering->past, release) : NULL;
        heap_calls_add(gathering->past,
                       (struct heap_call){address, size, gathering->thread->entered_allocator, gathering->hit,
                                          .function = call->function,
                                          .resized = old != NULL && !old->is_release ? old : NULL});
    }
}

static void release(struct walk *walk, uint64_t address, const struct allocator_call *call) {
    struct gathering *gathering = walk->context;
    if (gathering->hit != NEVER) {
        struct heap_call *added =
            heap_calls_add(gathering->past, (struct heap_call){address, 0, gathering->hit, gathering->hit,
                                                               true, .function = call->function});
        const struct heap_call *previous = heap_previous_call(gathering->past, added);
        added->is_void = call->is_from_own_module && previous != NULL && previous->is_release;
        gathering->thread->release = added;
    }
}

static void restore(struct walk *walk, uint64_t address) {
    (void)address;
    const struct gathering *gathering = walk->context;
    if (gathering->hit != NEVER && gathering->thread->release != NULL) {
        gathering->thread->release->is_void = true;
    }
}

static void meet_code(void *context, struct code_group *group) {
    struct gathering *gathering = gathering_of(context);
    VECTOR_PUSH(&gathering->past->has.modules, walk_code_of(group));
    call_tracker_meet_code(context, group);
    allocations_meet_code(context, group, &gathering->allocation_calls);
}

static void finish(struct walk *walk) {
    close_stretch(walk->context);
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
    struct gathering gathering = {.past = past, .allocation_calls = {NULL, allocate, release, restore}};
    gathering.budget =
        min_u64((uint64_t)sysconf(_SC_PHYS_PAGES) * PAGE_BYTES / RECENT_SHARE_OF_MEMORY, MOST_RECENT_BYTES);
    VECTOR_PUSH(&past->has.stretches, (struct stretch){0});
    past->wanted_before = past->wanted.count;
    visit_leave(past->visit);
    pieces_walk(past->visit->inquiry, &(struct walk_plan){.trail = TRAIL_ACCESSES,
                                                          .calls = {.meet_code = meet_code,
                                                                    .hit = see_hit,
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
