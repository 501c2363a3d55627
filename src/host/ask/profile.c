/* `ask profile`: how many instructions ran in each calling context.
 *
 * Each thread's calls are followed along the trail of its blocks. A block counts for its own function within
 * the context of the last call, so a tail call takes its caller's place, as it does on the stack. */
#include "host/ask/engine/pieces.h"
#include "host/ask/engine/verb.h"
#include "host/ask/profile/chains.h"
#include "host/ask/profile/forms.h"
#include "host/ask/profile/shadow_stack.h"
#include "host/ask/python/questions.h"
#include "host/symbols/frames.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

/* What a block's instructions count for. */
struct block_costs {
    struct context *caller; /* when it last ran, and then the contexts below were these */
    unsigned count;
    struct share {
        struct context *context;
        const struct chain *chain;
        unsigned instructions;
    } shares[];
};

struct profile {
    struct call_tree tree;
    struct call_tree sum;
    struct chains chains;
    bool has_range;
};

/* Many blocks are translated and never run, so this waits until one does. */
static struct block_costs *describe_block(struct walk *walk, struct site *site) {
    struct chains *chains = &((struct profile *)walk->context)->chains;
    const struct placed_module code = walk_code_of(site->group);
    const bool has_inlining = chains_have_inlining(chains, code.module);
    struct share shares[BLOCK_MAX_INSTRUCTIONS] = {
        {NULL, chains_at(chains, code, site->code.pc), has_inlining ? 1 : site->code.instructions}};
    unsigned count = 1;
    uint64_t addresses[BLOCK_MAX_INSTRUCTIONS + 1];
    if (has_inlining) {
        walk_instructions_of(walk, site, addresses);
    }
    for (unsigned index = 1; has_inlining && index < site->code.instructions; index++) {
        const struct chain *chain = chains_at(chains, code, addresses[index]);
        count += chain != shares[count - 1].chain;
        shares[count - 1].chain = chain;
        shares[count - 1].instructions++;
    }
    struct block_costs *costs = pool_allocate(&chains->tree->pool, sizeof *costs + count * sizeof *shares);
    costs->count = count;
    memcpy(costs->shares, shares, count * sizeof *shares);
    if (!((struct profile *)walk->context)->has_range) {
        site->entry_area = count == 1 && site->code.kind == SITE_BLOCK ? shares->chain : NULL;
        site->exit_area = site->code.kind == SITE_BLOCK ? shares[count - 1].chain : NULL;
    }
    return costs;
}

static struct shadow_stack *stack_of(const struct walk *walk) {
    struct observed_thread *thread = walk_position(walk)->thread;
    if (thread->data == NULL) {
        thread->data = shadow_stack_open(*((struct profile *)walk->context)->tree.contexts.items);
    }
    return thread->data;
}

/* Adds `count` for each of a block's instructions that is in the question's range, from one of them on. */
static void count_part(struct walk *walk, const struct site *site, unsigned skipped, int64_t count) {
    const struct block_costs *costs = site->data;
    unsigned first;
    unsigned end;
    walk_clip_to_range(walk, site->code.instructions, &first, &end);
    uint64_t start = 0;
    for (const struct share *share = costs->shares; share < costs->shares + costs->count;
         start += share++->instructions) {
        const uint64_t from = max_u64(start, max_u64(first, skipped));
        share->context->instructions +=
            (uint64_t)count * (max_u64(min_u64(start + share->instructions, end), from) - from);
    }
}

static void count_block(void *context, struct site *site, uint32_t stack_pointer) {
    struct walk *walk = context;
    struct profile *profile = walk->context;
    struct shadow_stack *stack = walk_position(walk)->thread->data;
    struct block_costs *costs = site->data != NULL ? site->data : (site->data = describe_block(walk, site));
    const bool is_called = stack->last_kind == SITE_CALLING_BLOCK;
    shadow_stack_follow(stack, stack_pointer);
    struct share *share = costs->shares;
    const struct share *end = share + costs->count;
    const bool is_same = costs->caller == stack->caller;
    costs->caller = stack->caller;
    do {
        if (!is_same) {
            share->context = chains_context(&profile->chains, stack->caller, share->chain);
        }
        share->context->instructions += profile->has_range ? 0 : share->instructions;
    } while (++share < end);
    if (profile->has_range) {
        count_part(walk, site, 0, 1);
    }
    if (is_called && (!profile->has_range || walk_is_in_range(walk))) {
        costs->shares->context->calls++;
    }
    stack->last = end[-1].context;
    stack->last_kind = site->code.kind;
    walk->tour.position.tally = &stack->last->instructions;
}

static void cut(void *context, struct site *site, unsigned instructions) {
    struct shadow_stack *stack = stack_of(context);
    struct block_costs *costs = site->data;
    stack->last_kind = SITE_BLOCK;
    costs->caller = NULL;
    costs->shares[costs->count - 1].context = stack->last; /* it may not have been shown */
    count_part(context, site, instructions, -1);
}

static void count_lone(void *context, uint64_t pc) {
    struct walk *walk = context;
    struct chains *chains = &((struct profile *)walk->context)->chains;
    const struct shadow_stack *stack = stack_of(walk);
    const struct chain *chain =
        chains_at(chains, walk_code_of(hooks_group_at(&walk->tour.hooks, VOLATILE_REGION, pc)), pc);
    unsigned first;
    unsigned end;
    walk_clip_to_range(walk, 1, &first, &end);
    chains_context(chains, stack->last_kind == SITE_CALLING_BLOCK ? stack->last : stack->caller, chain)
        ->instructions += end - first;
}

static void adopt_frames(struct chains *chains, struct shadow_stack *stack, const struct frames *frames) {
    for (const struct frame *frame = frames->items + frames->count;
         frames->items != NULL && frame-- > frames->items;) {
        if (frame->place->outer == NULL && !frame->is_tail_caller) {
            stack->last_kind = SITE_CALLING_BLOCK;
            shadow_stack_follow(stack, (uint32_t)(frame->cfa - sizeof(uint64_t)));
            stack->last = chains_context(chains, stack->caller,
                                         chains_at(chains, frame->code, frame->offset + frame->code.bias));
        }
    }
    stack->last_kind = SITE_BLOCK;
}

/* A thread may begin in the middle of its calls: after a fork, or at a snapshot. Unwinding ends at `main`,
 * and the thread will return from that. */
static void adopt_stack(struct walk *walk, struct shadow_stack *stack, const struct thread_state *state) {
    struct chains *chains = &((struct profile *)walk->context)->chains;
    const struct program program = walk_program(walk);
    struct frames inner = {0};
    struct frames outer = {0};
    frames_unwind(walk->inquiry->modules, &program, &state->registers, NULL, DEEPEST_CONTEXT, &inner);
    const struct frame *last = inner.count == 0 ? NULL : &inner.items[inner.count - 1];
    if (last != NULL && last->place->function != NULL && strcmp(last->place->function, "main") == 0) {
        struct registers registers = {.value[RSP] = last->cfa,
                                      .value[RIP] = program_word(&program, last->cfa - sizeof(uint64_t))};
        frames_unwind(walk->inquiry->modules, &program, &registers, NULL, DEEPEST_CONTEXT, &outer);
    }
    adopt_frames(chains, stack, &outer);
    adopt_frames(chains, stack, &inner);
    free(outer.items);
    free(inner.items);
}

static bool observes(void *context, const struct turn *turn) {
    const struct thread_state *state = turn->event->stop == STOP_START ? NULL : walk_thread_state(context);
    if (state != NULL && walk_position(context)->thread->data == NULL) {
        adopt_stack(context, stack_of(context), state);
    }
    return true;
}

static bool wants_event(void *context, const struct event_record *event) {
    (void)context;
    return event->syscall == SYS_rt_sigreturn;
}

static void before_event(void *context, const struct event_record *event) {
    const struct thread_state *state = event->stop == STOP_START ? NULL : walk_thread_state(context);
    if (state == NULL) {
        return;
    }
    struct shadow_stack *stack = stack_of(context);
    const uint32_t stack_pointer = (uint32_t)state->registers.value[RSP];
    shadow_stack_follow(stack, stack_pointer);
    stack->last_kind = SITE_BLOCK;
    if (event->stop == STOP_SYSCALL && event->syscall == SYS_rt_sigreturn) {
        shadow_stack_leave_handler(stack);
    }
    if (event_find(event, RECORD_SIGNAL) != NULL && event_find(event, RECORD_WRITE) != NULL) {
        shadow_stack_enter_handler(stack, stack_pointer);
    }
}

static void end_thread(void *context, struct observed_thread *thread) {
    (void)context;
    if (thread->data != NULL) {
        shadow_stack_close(thread->data);
    }
}

static void send_tree(struct walk *walk) {
    struct byte_buffer packed = {0};
    call_tree_pack(&((struct profile *)walk->context)->tree, &packed);
    inquiry_add(walk->inquiry, ITEM_PART, 0, packed.items, packed.count);
    free(packed.items);
}

static void take_tree(void *sum, const void *bytes, size_t size) {
    (void)size;
    call_tree_merge(sum, bytes);
}

static void answer(struct inquiry *inquiry) {
    if (python_answer_profile(inquiry)) {
        return;
    }
    struct profile *profile = heap_allocate(sizeof *profile);
    call_tree_open(&profile->tree);
    call_tree_open(&profile->sum);
    profile->chains.tree = &profile->tree;
    profile->chains.wants_system = inquiry->question->wants_system;
    profile->has_range = inquiry->question->from.pid != 0 || inquiry->question->to.pid != 0;
    inquiry->has_rows = true;
    inquiry->take_part = take_tree;
    inquiry->part_context = &profile->sum;
    pieces_walk(inquiry, &(struct walk_plan){.trail = TRAIL_BLOCKS,
                                             .calls = {.observes = observes,
                                                       .block = count_block,
                                                       .cut = cut,
                                                       .lone_instruction = count_lone,
                                                       .wants_event = wants_event,
                                                       .before_event = before_event,
                                                       .end_thread = end_thread},
                                             .splits = SPLITS_BY_FAMILY | SPLITS_BY_TIME,
                                             .ignores_order = true,
                                             .finish = send_tree,
                                             .context = profile});
    if (!inquiry->is_over) {
        profile_forms_print(inquiry, &profile->sum);
    }
    chains_close(&profile->chains);
    call_tree_close(&profile->tree);
    call_tree_close(&profile->sum);
    free(profile);
}

const struct verb profile_verb = {"profile", NULL, TAKES_ROWS | TAKES_VIEWERS | TAKES_NATIVE | TAKES_SYSTEM,
                                  answer};
