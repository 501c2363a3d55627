/* `ask heap`: the block that an address is in, or last was. With --leaks, see leaks.h. */
#include "host/ask/engine/allocations.h"
#include "host/ask/engine/pieces.h"
#include "host/ask/engine/rows.h"
#include "host/ask/engine/verb.h"
#include "host/ask/engine/visit.h"
#include "host/ask/leaks.h"
#include "host/base/report.h"

#include <stdlib.h>

struct block {
    uint64_t address; /* 0 for none */
    uint64_t size;
    struct allocator_call allocated;
    struct allocator_call freed; /* with no function while it is in use */
};

/* What has held the address in one address space. */
struct history {
    uint64_t stream;
    struct block last;
    struct block before;
};

struct heap {
    uint64_t address;
    struct moment_name until;
    uint32_t stream; /* that the process then had */
    bool has_allocator;
    struct allocation_calls calls;
    struct stack_store stacks;
    struct table histories;
};

static struct history *history_of(struct heap *heap, uint32_t stream) {
    struct history *history = table_find_number(&heap->histories, stream);
    if (history == NULL) {
        history = pool_allocate(&heap->stacks.pool, sizeof *history);
        history->stream = stream;
        table_put_numbered(&heap->histories, history);
    }
    return history;
}

/* NULL once the question's moment has passed. */
static struct history *present_history(struct walk *walk) {
    struct heap *heap = walk->context;
    const struct position *position = walk_position(walk);
    const bool is_late =
        position->moment.pid == heap->until.pid && moment_name_is_before(heap->until, position->moment);
    walk->tour.is_over |= is_late;
    return is_late || walk->tour.is_over ? NULL : history_of(heap, position->thread->stream);
}

static void allocate(struct walk *walk, uint64_t address, uint64_t size, const struct allocator_call *call) {
    struct history *history = present_history(walk);
    if (history != NULL && ((struct heap *)walk->context)->address - address < max_u64(size, 1)) {
        history->before = history->last;
        history->last = (struct block){address, size, .allocated = *call};
    }
}

static void release(struct walk *walk, uint64_t address, const struct allocator_call *call) {
    struct history *history = present_history(walk);
    const struct moment_name until = ((struct heap *)walk->context)->until;
    const bool has_begun = call->moment.pid != until.pid || moment_name_is_before(call->moment, until);
    if (history != NULL && has_begun && history->last.address == address &&
        history->last.freed.function == NULL) {
        history->last.freed = *call;
    }
}

static void restore(struct walk *walk, uint64_t address) {
    struct history *history = present_history(walk);
    if (history != NULL && history->last.address == address) {
        history->last.freed = (struct allocator_call){0};
    }
}

static void meet_code(void *context, struct code_group *group) {
    struct heap *heap = ((struct walk *)context)->context;
    call_tracker_meet_code(context, group);
    heap->has_allocator |= allocations_meet_code(context, group, &heap->calls);
}

static void after_event(void *context, const struct event_record *event) {
    struct heap *heap = ((struct walk *)context)->context;
    const struct history *history = present_history(context);
    const struct value_record *fork = event_find(event, RECORD_FORK);
    if (history != NULL && event->pid == heap->until.pid) {
        heap->stream = (uint32_t)history->stream;
    }
    if (history != NULL && fork != NULL) {
        struct history *child = history_of(heap, (uint32_t)fork->value);
        *child = (struct history){child->stream, history->last, history->before};
    }
}

static void finish(struct walk *walk) {
    allocations_close(walk);
    call_tracker_close(walk);
}

static json_t *describe_call(const struct allocator_call *call) {
    return call->function == NULL ? json_null()
                                  : json_pack("{so sI ss so}", "moment", rows_json_moment(call->moment),
                                              "tid", (json_int_t)call->tid, "function", call->function,
                                              "stack", rows_json_stack(&call->stack->frames));
}

static json_t *describe_block(const struct block *block) {
    return json_pack("{so so so so}", "address",
                     block->address != 0 ? rows_json_address(block->address) : json_null(), "size",
                     block->address != 0 ? json_integer((json_int_t)block->size) : json_null(), "allocated",
                     describe_call(&block->allocated), "freed", describe_call(&block->freed));
}

static void print_call(struct inquiry *inquiry, const char *what, const struct allocator_call *call) {
    if (call->function == NULL) {
        return;
    }
    struct byte_buffer row = {0};
    rows_begin(inquiry, &row,
               &(struct position){.thread = &(struct observed_thread){call->moment.pid, .tid = call->tid},
                                  .moment = call->moment});
    byte_buffer_format(&row, "%-10s by %s from ", what, call->function);
    rows_add_stack(inquiry, &row, &call->stack->frames);
    fprintf(inquiry->out, "  %.*s\n", (int)row.count, row.items);
    free(row.items);
}

static void print_history(struct inquiry *inquiry, uint64_t address, const struct history *history) {
    const struct block *block = &history->last;
    if (block->address == 0) {
        fprintf(inquiry->out, "0x%lx has never been in a block of the heap\n", address);
        return;
    }
    fprintf(inquiry->out, "0x%lx is %lu bytes into a block of %lu at 0x%lx, which %s\n", address,
            address - block->address, block->size, block->address,
            block->freed.function != NULL ? "has been freed" : "is in use");
    print_call(inquiry, "allocated", &block->allocated);
    print_call(inquiry, "freed", &block->freed);
    if (history->before.address != 0) {
        fprintf(inquiry->out, "Before that it was in a block of %lu at 0x%lx\n", history->before.size,
                history->before.address);
        print_call(inquiry, "allocated", &history->before.allocated);
        print_call(inquiry, "freed", &history->before.freed);
    }
}

/* A pointer or a number is an address. Anything else is meant by where it is. */
static bool find_address(struct heap *heap, struct inquiry *inquiry) {
    struct visit visit;
    const struct frame *frame;
    struct binding *binding =
        visit_open(&visit, inquiry) ? visit_bind(&visit, inquiry->question->subject, &frame) : NULL;
    if (binding != NULL) {
        const struct program *program = session_program(visit.session);
        struct value_location location = {0};
        const bool is_in_memory =
            binding_locate(binding, program, frame, &location) && location.kind == VALUE_IN_MEMORY;
        heap->until = moment_name_of(session_moment(visit.session));
        heap->address = location.address;
        if (!(is_in_memory && !binding_is_pointer(binding) && location.size != sizeof(uint64_t)) &&
            !binding_number(binding, program, frame, &heap->address) && !is_in_memory) {
            inquiry_fail(inquiry, INQUIRY_BAD_QUESTION);
        }
        binding_free(binding);
    }
    visit_close(&visit);
    return !inquiry->is_over;
}

static void answer(struct inquiry *inquiry) {
    const struct question *question = inquiry->question;
    struct heap heap = {.calls = {&heap.stacks, allocate, release, restore}};
    if (question->wants_leaks) {
        leaks_answer(inquiry);
        return;
    }
    if (!find_address(&heap, inquiry)) {
        return;
    }
    pieces_walk(inquiry, &(struct walk_plan){.calls = {.meet_code = meet_code,
                                                       .hit = points_hit,
                                                       .after_event = after_event,
                                                       .end_thread = call_tracker_end_thread},
                                             .pid = heap.until.pid,
                                             .finish = finish,
                                             .context = &heap});
    const struct history *history = history_of(&heap, heap.stream);
    if (!inquiry->is_over) {
        leaks_note_limits(inquiry, heap.has_allocator);
    }
    if (!inquiry->is_over && inquiry_is_json(inquiry)) {
        json_t *object = describe_block(&history->last);
        json_object_set_new(object, "before",
                            history->before.address != 0 ? describe_block(&history->before) : json_null());
        inquiry_print_object(inquiry, object);
    } else if (!inquiry->is_over) {
        print_history(inquiry, heap.address, history);
    }
    table_free(&heap.histories);
    stack_store_free(&heap.stacks);
}

const struct verb heap_verb = {
    "heap", "EXPRESSION", TAKES_PROCESS | TAKES_AT | TAKES_FRAME | TAKES_LEAKS | TAKES_LIMIT | TAKES_JSON,
    answer};
