/* `ask profile`, for Python: the machine's instructions, by the stack of Python functions that they ran for.
 */
#include "host/ask/profile/forms.h"
#include "host/ask/python/questions.h"
#include "host/ask/python/tracer.h"

#include <stdlib.h>

#define MOST_SHIMS 3

struct profile {
    struct call_tree tree;
    struct call_tree sum;
    uint64_t counted; /* of the instructions since the process's last event */
};

struct activation {
    uint64_t frame;
    const struct traced_code *code;
    struct context *context;
};

struct activations {
    struct activation *items;
    size_t count;
    size_t capacity;
};

static struct activations *stack_of(const struct tracer *tracer) {
    struct observed_thread *thread = walk_position(tracer->walk)->thread;
    return thread->data = thread->data != NULL ? thread->data : heap_allocate(sizeof(struct activations));
}

static void count(struct tracer *tracer, uint64_t instructions) {
    struct call_tree *tree = &((struct profile *)tracer->context)->tree;
    const struct activations *stack = stack_of(tracer);
    if (tracer_is_in_range(tracer)) {
        struct context *context = stack->count > 0
                                      ? stack->items[stack->count - 1].context
                                      : call_tree_child(tree, *tree->contexts.items,
                                                        call_tree_routine(tree, "[native]", "", "", 0));
        context->instructions += instructions;
    }
}

static void catch_up(struct tracer *tracer) {
    struct profile *profile = tracer->context;
    const uint64_t steps = walk_position(tracer->walk)->moment.steps;
    count(tracer, steps - profile->counted);
    profile->counted = steps;
}

static void meet(struct tracer *tracer, struct traced_code *code) {
    struct profile *profile = tracer->context;
    const struct routine *routine = call_tree_routine(&profile->tree, code->code.name, code->code.file,
                                                      code->code.file, code->code.first_line);
    code->data = profile->tree.routines.items[routine->id];
    tracer_mark_spots(tracer, code,
                      SPOT_ENTRY | SPOT_NEAR_ENTRY | SPOT_RESUME | SPOT_YIELD | SPOT_RETURN | SPOT_HANDLER,
                      MARK_LOGGED);
}

/* Frames that an exception has passed over are still there, so a frame's place is found by its callers. */
static size_t depth_of(const struct tracer *tracer, const struct activations *stack,
                       const struct bytecode_hit *hit) {
    const struct python *python = tracer->python;
    uint64_t callers[MOST_SHIMS];
    for (size_t index = 0; index < MOST_SHIMS; index++) {
        callers[index] = python_word(python, (index > 0 ? callers[index - 1] : hit->frame) +
                                                 python->layout->frame_previous);
    }
    for (size_t depth = stack->count; depth > 0; depth--) {
        for (size_t index = 0; index < MOST_SHIMS; index++) {
            if (stack->items[depth - 1].frame == callers[index]) {
                return depth;
            }
        }
    }
    return 0;
}

static void take_hit(struct tracer *tracer, const struct bytecode_hit *hit) {
    struct call_tree *tree = &((struct profile *)tracer->context)->tree;
    struct activations *stack = stack_of(tracer);
    const bool is_entry = (hit->spots & SPOT_ENTRY) != 0;
    catch_up(tracer);
    if (is_entry || stack->count == 0 || stack->items[stack->count - 1].frame != hit->frame ||
        stack->items[stack->count - 1].code != hit->code) {
        stack->count = depth_of(tracer, stack, hit);
        struct context *parent =
            stack->count > 0 ? stack->items[stack->count - 1].context : *tree->contexts.items;
        const struct activation added = {hit->frame, hit->code,
                                         call_tree_child(tree, parent, hit->code->data)};
        added.context->calls += is_entry && tracer_is_in_range(tracer);
        VECTOR_PUSH(stack, added);
    }
    stack->count -= (hit->spots & (SPOT_RETURN | SPOT_YIELD)) != 0;
}

static bool observes(void *walk, const struct turn *turn) {
    (void)turn;
    ((struct profile *)tracer_of(walk)->context)->counted = walk_position(walk)->moment.steps;
    return true;
}

static void after_run(void *walk) {
    catch_up(tracer_of(walk));
}

/* It is an event, so the moment's steps begin again. */
static void count_lone(void *walk, uint64_t pc) {
    struct tracer *tracer = tracer_of(walk);
    (void)pc;
    catch_up(tracer);
    count(tracer, 1);
    ((struct profile *)tracer->context)->counted = 0;
}

static void end_thread(void *walk, struct observed_thread *thread) {
    struct activations *stack = thread->data;
    (void)walk;
    if (stack != NULL) {
        free(stack->items);
        free(stack);
        thread->data = NULL;
    }
}

static void send_tree(struct tracer *tracer) {
    struct profile *profile = tracer->context;
    struct byte_buffer packed = {0};
    call_tree_pack(&profile->tree, &packed);
    tracer_send_part(tracer, packed.items, packed.count);
    call_tree_close(&profile->tree);
    call_tree_open(&profile->tree);
    free(packed.items);
}

static void take_tree(void *profile, const void *bytes, size_t size) {
    (void)size;
    call_tree_merge(&((struct profile *)profile)->sum, bytes);
}

bool python_answer_profile(struct inquiry *inquiry) {
    static const struct tracing tracing = {.needs = {.meets_all_code = true, .sees_callers = true},
                                           .meet = meet,
                                           .hit = take_hit,
                                           .finish = send_tree,
                                           .calls = {.observes = observes,
                                                     .after_run = after_run,
                                                     .lone_instruction = count_lone,
                                                     .end_thread = end_thread},
                                           .ignores_order = true};
    if (!tracer_is_wanted(inquiry)) {
        return false;
    }
    struct profile profile = {0};
    call_tree_open(&profile.tree);
    call_tree_open(&profile.sum);
    const bool is_answered =
        (tracer_run(inquiry, &tracing, &profile, take_tree) && profile.sum.routines.count > 1) ||
        inquiry->is_over;
    if (is_answered && !inquiry->is_over) {
        profile_forms_print(inquiry, &profile.sum);
        tracer_note_native(inquiry);
    }
    call_tree_close(&profile.tree);
    call_tree_close(&profile.sum);
    return is_answered;
}
