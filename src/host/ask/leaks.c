#include "host/ask/leaks.h"

#include "host/ask/engine/allocations.h"
#include "host/ask/engine/pieces.h"
#include "host/ask/engine/rows.h"
#include "host/ask/reachability.h"
#include "host/session/start.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

#define RED_ZONE_BYTES 128
#define DEEPEST_STACK (64 * MIB)

/* The heap of one address space. */
struct space {
    uint64_t stream;
    struct pool pool;
    struct table blocks; /* by address; one that has been freed stays, for the next there */
    VECTOR(struct address_range) arenas;
    VECTOR(uint64_t) ended_stacks; /* the stack pointers of threads as they ended */
    uint32_t allocator_file;
    uint32_t exiting_tid; /* that has called `exit`, and then had these registers */
    struct registers at_exit;
};

struct leaks {
    struct allocation_calls calls;
    struct stack_store stacks;
    struct table spaces;
    struct space *last;
    bool has_allocator;
    uint32_t pid; /* whose leaks are wanted, or 0 for all */
};

struct group {
    const struct stored_stack *stack;
    struct moment_name first;
    uint64_t bytes;
    uint64_t blocks;
};

static struct space *space_of(struct leaks *leaks, uint32_t stream) {
    if (leaks->last == NULL || leaks->last->stream != stream) {
        leaks->last = table_find_number(&leaks->spaces, stream);
    }
    if (leaks->last == NULL) {
        leaks->last = pool_allocate(&leaks->stacks.pool, sizeof *leaks->last);
        leaks->last->stream = stream;
        table_put_numbered(&leaks->spaces, leaks->last);
    }
    return leaks->last;
}

static struct space *present_space(const struct walk *walk) {
    return space_of(walk->context, walk_position(walk)->thread->stream);
}

static void put_block(struct space *space, const struct heap_block *added) {
    struct heap_block *block = table_find_number(&space->blocks, added->address);
    if (block == NULL) {
        block = pool_allocate(&space->pool, sizeof *block);
        block->address = added->address;
        table_put_numbered(&space->blocks, block);
    }
    *block = *added;
}

static void allocate(struct walk *walk, uint64_t address, uint64_t size, const struct allocator_call *call) {
    put_block(present_space(walk),
              &(struct heap_block){address, size, call->stack, call->moment, .is_in_use = true});
}

static void set_use(struct walk *walk, uint64_t address, bool is_in_use) {
    struct heap_block *block = table_find_number(&present_space(walk)->blocks, address);
    if (block != NULL) {
        block->is_in_use = is_in_use;
    }
}

static void release(struct walk *walk, uint64_t address, const struct allocator_call *call) {
    (void)call;
    set_use(walk, address, false);
}

static void restore(struct walk *walk, uint64_t address) {
    set_use(walk, address, true);
}

/* The frames of exit handlers lie over what earlier calls left on the stack, which would pass for pointers.
 */
static bool enter_exit(struct walk *walk, struct tracked_call *call, const struct sighting *sighting) {
    (void)call;
    present_space(walk)->exiting_tid = walk_position(walk)->thread->tid;
    present_space(walk)->at_exit = sighting->frame.registers;
    return false;
}

static void meet_code(void *context, struct code_group *group) {
    static const struct call_kind exit_kind = {.is_seen_at_entry = true, .enter = enter_exit};
    struct leaks *leaks = ((struct walk *)context)->context;
    call_tracker_meet_code(context, group);
    call_tracker_add_symbol(context, group, "exit", &exit_kind, NULL);
    leaks->has_allocator |= allocations_meet_code(context, group, &leaks->calls);
}

static void copy_block(void *space, void *item) {
    if (((const struct heap_block *)item)->is_in_use) {
        put_block(space, item);
    }
}

static void forget_arenas(struct space *space, uint64_t start, uint64_t end) {
    for (size_t index = space->arenas.count; index-- > 0;) {
        const struct address_range old = space->arenas.items[index];
        if (old.start < end && old.end > start) {
            VECTOR_REMOVE(&space->arenas, index);
        }
        if (old.start < start && old.end > start) {
            VECTOR_PUSH(&space->arenas, (struct address_range){old.start, start});
        }
        if (old.start < end && old.end > end) {
            VECTOR_PUSH(&space->arenas, (struct address_range){end, old.end});
        }
    }
}

/* What the allocator maps is its own, and the free memory there is full of old pointers. */
static void follow_mappings(struct walk *walk, const struct event_record *event) {
    struct space *space = present_space(walk);
    FOR_EACH_RECORD(record, event) {
        const struct range_record *range = (const void *)record;
        if (record->type == RECORD_MAP || record->type == RECORD_UNMAP || record->type == RECORD_MOVE) {
            forget_arenas(space, range->start, range->end);
        }
        if (record->type == RECORD_MAP && allocations_are_under_way(walk)) {
            const struct mapping *code = address_map_find(&walk_position(walk)->replica->map, event->pc);
            space->allocator_file = code != NULL ? code->id : 0;
            VECTOR_PUSH(&space->arenas, (struct address_range){range->start, range->end});
        }
        if (record->type == RECORD_FORK) {
            struct space *child =
                space_of(walk->context, (uint32_t)((const struct value_record *)record)->value);
            table_each(&space->blocks, copy_block, child);
            child->arenas = space->arenas;
            child->allocator_file = space->allocator_file;
            VECTOR_UNSHARE(&child->arenas);
        }
    }
}

/* A stack that is part of some larger mapping cannot be told from what lies below it. */
static void ignore_dead_stack(struct heap_census *census, const struct replica *replica,
                              uint64_t stack_pointer) {
    const struct program program = {.auxiliary_vector = &replica->auxiliary_vector};
    const struct mapping *stack = address_map_find(&replica->map, stack_pointer);
    const struct mapping *below = stack == NULL ? NULL : address_map_find(&replica->map, stack->start - 1);
    if (stack != NULL &&
        ((below != NULL && below->protection == PROT_NONE) ||
         stack == address_map_find(&replica->map, program_auxiliary_value(&program, AT_RANDOM)))) {
        VECTOR_PUSH(&census->ignored,
                    (struct address_range){
                        stack_pointer - min_u64(stack_pointer - stack->start, DEEPEST_STACK), stack_pointer});
    }
}

static void add_threads(struct heap_census *census, const struct space *space,
                        const struct replica *replica) {
    VECTOR_EACH(task, &replica->tasks) {
        const bool has_called_exit = (*task)->tid == space->exiting_tid;
        const struct registers *registers = has_called_exit ? &space->at_exit : &(*task)->state.registers;
        for (unsigned index = 0; index < REGISTER_COUNT; index++) {
            if (!has_called_exit || index == RBX || index == RBP || index >= R12) {
                VECTOR_PUSH(&census->roots, registers->value[index]);
            }
        }
        ignore_dead_stack(census, replica, registers->value[RSP] - (has_called_exit ? 0 : RED_ZONE_BYTES));
    }
    VECTOR_EACH(ended, &space->ended_stacks) {
        bool is_used_again = false;
        VECTOR_EACH(task, &replica->tasks) {
            is_used_again |= address_map_find(&replica->map, (*task)->state.registers.value[RSP]) ==
                             address_map_find(&replica->map, *ended);
        }
        if (!is_used_again) {
            ignore_dead_stack(census, replica, *ended);
        }
    }
}

static void list_block(void *census, void *item) {
    if (((const struct heap_block *)item)->is_in_use) {
        VECTOR_PUSH(&((struct heap_census *)census)->blocks, item);
    }
}

static int compare_by_stack(const void *left, const void *right) {
    const struct heap_block *a = *(struct heap_block *const *)left;
    const struct heap_block *b = *(struct heap_block *const *)right;
    return a->stack != b->stack
               ? compare_numbers(as_address(a->stack), as_address(b->stack))
               : moment_name_is_before(b->moment, a->moment) - moment_name_is_before(a->moment, b->moment);
}

static int compare_groups(const void *left, const void *right) {
    const struct group *a = left;
    const struct group *b = right;
    return a->bytes != b->bytes
               ? compare_numbers(b->bytes, a->bytes)
               : moment_name_is_before(b->first, a->first) - moment_name_is_before(a->first, b->first);
}

static void add_row(struct walk *walk, const struct group *group) {
    struct inquiry *inquiry = walk->inquiry;
    const struct position *position = walk_position(walk);
    if (inquiry_is_json(inquiry)) {
        inquiry_add_json_row(
            inquiry, position->next_event,
            json_pack("{sI sI so sI so}", "bytes", (json_int_t)group->bytes, "blocks",
                      (json_int_t)group->blocks, "stack", rows_json_stack(&group->stack->frames), "pid",
                      (json_int_t)position->thread->pid, "moment", rows_json_moment(group->first)));
        return;
    }
    struct byte_buffer row = {0};
    char moment[MOMENT_NAME_BYTES];
    moment_name_format(group->first, moment);
    byte_buffer_format(&row, "%10lu bytes in %5lu %-6s  first at %-20s  ", group->bytes, group->blocks,
                       group->blocks == 1 ? "block" : "blocks", moment);
    rows_add_stack(inquiry, &row, &group->stack->frames);
    inquiry_add(inquiry, ITEM_ROW, position->next_event, row.items, row.count);
    free(row.items);
}

static void report_leaks(struct walk *walk) {
    const struct space *space = present_space(walk);
    const struct replica *replica = walk_position(walk)->replica;
    struct heap_census census = {.allocator_file = space->allocator_file};
    VECTOR(struct group) groups = {0};
    table_each(&space->blocks, list_block, &census);
    VECTOR_EACH(arena, &space->arenas) {
        VECTOR_PUSH(&census.ignored, *arena);
    }
    add_threads(&census, space, replica);
    if (census.blocks.count > 0) {
        reachability_mark(&census, replica);
    }
    VECTOR_SORT(&census.blocks, compare_by_stack);
    VECTOR_EACH(block, &census.blocks) {
        if ((*block)->is_reached) {
            continue;
        }
        if (groups.count == 0 || groups.items[groups.count - 1].stack != (*block)->stack) {
            VECTOR_PUSH(&groups, (struct group){(*block)->stack, .first = (*block)->moment});
        }
        groups.items[groups.count - 1].bytes += (*block)->size;
        groups.items[groups.count - 1].blocks++;
    }
    VECTOR_SORT(&groups, compare_groups);
    VECTOR_EACH(group, &groups) {
        add_row(walk, group);
    }
    free(groups.items);
    free(census.blocks.items);
    free(census.ignored.items);
    free(census.roots.items);
}

/* A child of vfork ends in its parent's memory. */
static void before_event(void *context, const struct event_record *event) {
    struct walk *walk = context;
    const struct leaks *leaks = walk->context;
    const struct replica *replica = walk_position(walk)->replica;
    const struct thread_state *state = event->stop == STOP_START ? NULL : walk_thread_state(walk);
    follow_mappings(walk, event);
    if (state != NULL && event_find(event, RECORD_THREAD_EXIT) != NULL) {
        VECTOR_PUSH(&present_space(walk)->ended_stacks, state->registers.value[RSP]);
    }
    bool ends_space =
        event_find(event, RECORD_PROCESS_EXIT) != NULL && (leaks->pid == 0 || leaks->pid == event->pid);
    VECTOR_EACH(task, &replica->tasks) {
        ends_space = ends_space && ((*task)->pid == event->pid || task != replica->tasks.items);
    }
    if (ends_space) {
        report_leaks(walk);
    }
}

static void empty_space(void *context, void *item) {
    (void)context;
    struct space *space = item;
    table_free(&space->blocks);
    pool_free(&space->pool);
    free(space->arenas.items);
    free(space->ended_stacks.items);
    *space = (struct space){.stream = space->stream};
}

static void end_space(void *context, struct replica *replica) {
    empty_space(NULL, space_of(((struct walk *)context)->context, replica->reader.stream->id));
}

static void finish(struct walk *walk) {
    const struct leaks *leaks = walk->context;
    if (!walk->inquiry->is_over && walk->tour.hooks.groups.count > 0) {
        leaks_note_limits(walk->inquiry, leaks->has_allocator);
    }
    allocations_close(walk);
    call_tracker_close(walk);
}

void leaks_note_limits(struct inquiry *inquiry, bool has_allocator) {
    if (!has_allocator) {
        inquiry_note(
            inquiry,
            "no symbol called malloc was found, so the heap is unknown; record a build that is not stripped");
    }
    VECTOR_EACH(stream, &inquiry->trace->streams) {
        if (stream->snapshot.segment != 0) {
            inquiry_note(inquiry, "the trace begins in the middle of a run, so blocks that were allocated "
                                  "before it are unknown");
            return;
        }
    }
}

/* A process's heap begins as its parent's, so with -p its forebears are followed too. */
void leaks_answer(struct inquiry *inquiry) {
    struct leaks leaks = {.calls = {&leaks.stacks, allocate, release, restore}};
    struct start start;
    inquiry->has_rows = true;
    if (inquiry->question->process != NULL) {
        if (start_find(inquiry->trace, &(struct start_request){.process = inquiry->question->process},
                       &start) != START_FOUND) {
            inquiry_fail(inquiry, INQUIRY_BAD_QUESTION);
            return;
        }
        leaks.pid = start.debuggee.process->pid;
    }
    VECTOR_EACH(process, &inquiry->trace->processes) {
        if ((leaks.pid == 0 || leaks.pid == process->pid) &&
            (!process->has_status || process->status == -SIGKILL)) {
            inquiry_note(inquiry, "the trace lacks the end of process %u, so its leaks are left out",
                         process->pid);
        }
    }
    pieces_walk(inquiry, &(struct walk_plan){.calls = {.meet_code = meet_code,
                                                       .hit = points_hit,
                                                       .before_event = before_event,
                                                       .end_thread = call_tracker_end_thread,
                                                       .end_space = end_space},
                                             .splits = SPLITS_BY_FAMILY,
                                             .pid = leaks.pid,
                                             .finish = finish,
                                             .context = &leaks});
    table_each(&leaks.spaces, empty_space, NULL);
    table_free(&leaks.spaces);
    stack_store_free(&leaks.stacks);
}
