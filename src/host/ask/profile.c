/* `ask profile`: how many instructions ran in each calling context.
 *
 * Each thread's calls are followed along the trail of its blocks. A block counts for its own function within
 * the context of the last call, so a tail call takes its caller's place, as it does on the stack. */
#include "host/ask/engine/pieces.h"
#include "host/ask/engine/verb.h"
#include "host/ask/profile_forms.h"
#include "host/base/path.h"
#include "host/symbols/frames.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

/* A stack pointer that moves further than this at a branch has gone to another stack. */
#define LARGEST_LEAP (8 * (int32_t)MIB)
#define MOST_PARKED 1024
#define REMEMBERED_CONTEXTS (1U << 14)

/* A function and those that it has been inlined into. */
struct chain {
    uint64_t key;
    const struct routine *routine;
    const struct chain *outer;
};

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

struct activation {
    struct context *caller; /* the context that comes back when it ends */
    uint32_t slot;          /* the low half of the address of its return address */
    bool is_signal;         /* and then the slot is just below the stack that it interrupted */
};

struct call_stack {
    struct context *caller;
    VECTOR(struct activation) activations;
};

struct profiled_thread {
    struct call_stack stack;
    struct context *last; /* of the last instruction */
    uint8_t last_kind;    /* of block */
    bool has_started;
    uint32_t interrupted_at;          /* its stack pointer at its last event */
    VECTOR(struct call_stack) parked; /* those of coroutines that it has left */
};

struct profile {
    struct call_tree tree;
    struct call_tree sum;
    struct table chains;
    struct table chains_by_place;
    bool has_range;
    struct share recent[REMEMBERED_CONTEXTS]; /* `instructions` is the caller's id */
};

static const struct chain *chain_of(struct profile *profile, const struct routine *routine,
                                    const struct chain *outer) {
    const uint64_t key = as_address(outer) << 20 ^ routine->id * 0x9e3779b97f4a7c15UL;
    struct chain *chain = table_find_number(&profile->chains, key);
    if (chain == NULL || chain->routine != routine || chain->outer != outer) {
        chain = pool_allocate(&profile->tree.pool, sizeof *chain);
        *chain = (struct chain){key, routine, outer};
        table_put_numbered(&profile->chains, chain);
    }
    return chain;
}

static const struct chain *named_chain(struct profile *profile, struct module *module,
                                       const struct place *place, const struct chain *outer) {
    const char *path = module != NULL ? module_path(module) : "generated code";
    char *unnamed = heap_format("[%s]", path_last_component(path));
    const struct routine *routine =
        call_tree_routine(&profile->tree, place->function != NULL ? place->function : unnamed, path,
                          place->file != NULL ? place->file : "", place->line);
    free(unnamed);
    return chain_of(profile, routine, outer);
}

/* What is remembered of a place's instance, or of a symbol. */
struct known_chain {
    uint64_t key;
    const struct chain *chain;
};

/* Unpacking the distribution's debug information would cost more than a short replay, so symbols stand in for
 * it. */
static const struct chain *chain_at(struct walk *walk, struct placed_module code, uint64_t address) {
    struct profile *profile = walk->context;
    struct place plain = {0};
    const struct place *place = &plain;
    struct symbol symbol = {0};
    if (code.module != NULL && module_is_of_system(code.module) && !walk->inquiry->question->wants_system) {
        plain.function = places_symbol_at(code.module, address - code.bias, &symbol) ? symbol.name : NULL;
        plain.instance = symbol.offset;
    } else {
        place = places_at(code.module, address - code.bias);
    }
    const uint64_t key = as_address(code.module) * 0x9e3779b97f4a7c15UL + place->instance;
    struct known_chain *known = table_find_number(&profile->chains_by_place, key);
    if (known == NULL) {
        known = pool_allocate(&profile->tree.pool, sizeof *known);
        known->key = key;
        for (const struct place *done = NULL; done != place;) {
            const struct place *next = place;
            while (next->outer != done) {
                next = next->outer;
            }
            known->chain = named_chain(profile, code.module, done = next, known->chain);
        }
        table_put_numbered(&profile->chains_by_place, known);
    }
    return known->chain;
}

static struct context *context_of(struct profile *profile, struct context *caller,
                                  const struct chain *chain) {
    struct share *recent =
        &profile
             ->recent[((as_address(chain) + caller->id) * 0x9e3779b97f4a7c15UL >> 40) % REMEMBERED_CONTEXTS];
    if (recent->chain != chain || recent->instructions != caller->id) {
        struct context *context = caller;
        for (const struct chain *done = NULL; done != chain;) {
            const struct chain *next = chain;
            while (next->outer != done) {
                next = next->outer;
            }
            context = call_tree_child(&profile->tree, context, (done = next)->routine);
        }
        *recent = (struct share){context, chain, caller->id};
    }
    return recent->context;
}

/* Many blocks are translated and never run, so this waits until one does. */
static struct block_costs *describe_block(struct walk *walk, const struct site *site) {
    const struct placed_module code = walk_code_of(site->group);
    const bool has_inlining = code.module != NULL &&
                              (walk->inquiry->question->wants_system || !module_is_of_system(code.module)) &&
                              module_has_debug_information(code.module);
    struct share shares[BLOCK_MAX_INSTRUCTIONS] = {
        {NULL, chain_at(walk, code, site->code.pc), has_inlining ? 1 : site->code.instructions}};
    unsigned count = 1;
    uint64_t addresses[BLOCK_MAX_INSTRUCTIONS + 1];
    if (has_inlining) {
        walk_instructions_of(walk, site, addresses);
    }
    for (unsigned index = 1; has_inlining && index < site->code.instructions; index++) {
        const struct chain *chain = chain_at(walk, code, addresses[index]);
        count += chain != shares[count - 1].chain;
        shares[count - 1].chain = chain;
        shares[count - 1].instructions++;
    }
    struct block_costs *costs =
        pool_allocate(&((struct profile *)walk->context)->tree.pool, sizeof *costs + count * sizeof *shares);
    costs->count = count;
    memcpy(costs->shares, shares, count * sizeof *shares);
    return costs;
}

static const struct activation *innermost(const struct call_stack *stack) {
    return stack->activations.count == 0 ? NULL : &stack->activations.items[stack->activations.count - 1];
}

static void end_activation(struct call_stack *stack) {
    stack->caller = stack->activations.items[--stack->activations.count].caller;
}

static bool returns_to(const struct call_stack *stack, uint32_t stack_pointer) {
    return innermost(stack) != NULL && !innermost(stack)->is_signal &&
           innermost(stack)->slot + (uint32_t)sizeof(uint64_t) == stack_pointer;
}

/* A coroutine is left within a call, and comes back by returning from it. */
static void switch_stacks(struct profile *profile, struct profiled_thread *thread, uint32_t stack_pointer) {
    struct call_stack next = {.caller = *profile->tree.contexts.items};
    for (size_t index = thread->parked.count; index-- > 0;) {
        if (returns_to(&thread->parked.items[index], stack_pointer)) {
            next = thread->parked.items[index];
            VECTOR_REMOVE(&thread->parked, index);
            end_activation(&next);
            break;
        }
    }
    if (thread->stack.activations.count > 0 && thread->parked.count < MOST_PARKED) {
        VECTOR_PUSH(&thread->parked, thread->stack);
    } else {
        free(thread->stack.activations.items);
    }
    thread->stack = next;
}

/* An exception or a longjmp leaves many calls at once. */
static void leave_calls_below(struct call_stack *stack, uint32_t stack_pointer) {
    for (int32_t leap; innermost(stack) != NULL &&
                       (leap = (int32_t)(stack_pointer - innermost(stack)->slot)) > 0 &&
                       leap < LARGEST_LEAP;) {
        end_activation(stack);
    }
}

static void follow_branch(struct profile *profile, struct profiled_thread *thread, uint32_t stack_pointer) {
    struct call_stack *stack = &thread->stack;
    if (thread->last_kind == SITE_CALLING_BLOCK) {
        if (stack->activations.count == stack->activations.capacity) {
            VECTOR_RESERVE(&stack->activations, stack->activations.count + 1);
        }
        stack->activations.items[stack->activations.count++] =
            (struct activation){stack->caller, stack_pointer, 0};
        stack->caller = thread->last;
    } else if (thread->last_kind == SITE_JUMPING_BLOCK) {
        leave_calls_below(stack, stack_pointer);
    } else if (returns_to(stack, stack_pointer)) {
        end_activation(stack);
    } else if (innermost(stack) == NULL || !innermost(stack)->is_signal) {
        const uint32_t slip = innermost(stack) == NULL
                                  ? UINT32_MAX
                                  : innermost(stack)->slot - stack_pointer + (uint32_t)PAGE_BYTES;
        slip < 2 * PAGE_BYTES ? leave_calls_below(stack, stack_pointer)
                              : switch_stacks(profile, thread, stack_pointer);
    }
}

static struct profiled_thread *thread_of(const struct walk *walk) {
    struct observed_thread *observed = walk_position(walk)->thread;
    if (observed->data == NULL) {
        struct context *root = *((struct profile *)walk->context)->tree.contexts.items;
        observed->data =
            heap_copy(&(struct profiled_thread){.stack.caller = root, .last = root, .last_kind = SITE_BLOCK},
                      sizeof(struct profiled_thread));
    }
    return observed->data;
}

static void count_block(void *context, struct site *site, uint32_t stack_pointer) {
    struct walk *walk = context;
    struct profile *profile = walk->context;
    struct profiled_thread *thread = thread_of(walk);
    struct block_costs *costs = site->data = site->data != NULL ? site->data : describe_block(walk, site);
    const bool is_called = thread->last_kind == SITE_CALLING_BLOCK;
    if (thread->last_kind != SITE_BLOCK) {
        follow_branch(profile, thread, stack_pointer);
    }
    const bool counts = !profile->has_range || walk_is_in_range(walk);
    for (struct share *share = costs->shares; share < costs->shares + costs->count; share++) {
        if (costs->caller != thread->stack.caller) {
            share->context = context_of(profile, thread->stack.caller, share->chain);
        }
        share->context->instructions += counts ? share->instructions : 0;
    }
    costs->caller = thread->stack.caller;
    costs->shares->context->calls += is_called && counts;
    thread->last = costs->shares[costs->count - 1].context;
    thread->last_kind = site->code.kind;
}

static void cut(void *context, struct site *site, unsigned instructions) {
    struct walk *walk = context;
    struct block_costs *costs = site->data;
    unsigned missed = site->code.instructions - instructions;
    thread_of(walk)->last_kind = SITE_BLOCK;
    for (struct share *share = costs->shares + costs->count; missed > 0 && walk_is_in_range(walk);) {
        const unsigned part = (unsigned)min_u64(missed, (--share)->instructions);
        share->context->instructions -= part;
        missed -= part;
    }
}

static void count_lone(void *context, uint64_t pc) {
    struct walk *walk = context;
    struct profiled_thread *thread = thread_of(walk);
    const struct chain *chain =
        chain_at(walk, walk_code_of(hooks_group_at(&walk->tour.hooks, VOLATILE_REGION, pc)), pc);
    context_of(walk->context, thread->last_kind == SITE_CALLING_BLOCK ? thread->last : thread->stack.caller,
               chain)
        ->instructions += walk_is_in_range(walk);
}

/* A thread may begin in the middle of its calls: after a fork, or at a snapshot. */
static void adopt_stack(struct walk *walk, struct profiled_thread *thread) {
    const struct program program = walk_program(walk);
    const struct thread_state *state = walk_thread_state(walk);
    struct frames frames = {0};
    if (state != NULL) {
        frames_unwind(walk->inquiry->modules, &program, &state->registers, NULL, DEEPEST_CONTEXT, &frames);
    }
    const struct frame *caller = NULL;
    for (size_t index = frames.count; index-- > 0;) {
        const struct frame *frame = &frames.items[index];
        if (frame->place->outer != NULL || frame->is_tail_caller) {
            continue;
        }
        VECTOR_PUSH(&thread->stack.activations,
                    (struct activation){thread->stack.caller, (uint32_t)(frame->cfa - sizeof(uint64_t)), 0});
        if (caller != NULL) {
            thread->stack.caller =
                context_of(walk->context, thread->stack.caller,
                           chain_at(walk, caller->code, caller->offset + caller->code.bias));
        }
        caller = frame;
    }
    thread->last = thread->stack.caller;
    thread->has_started = true;
    free(frames.items);
}

static bool wants_event(void *context, const struct event_record *event) {
    (void)context;
    return event->syscall == SYS_rt_sigreturn;
}

static void before_event(void *context, const struct event_record *event) {
    struct profiled_thread *thread = thread_of(context);
    const struct thread_state *state = walk_thread_state(context);
    if (state != NULL && event->stop != STOP_START && thread->last_kind != SITE_BLOCK) {
        follow_branch(((struct walk *)context)->context, thread, (uint32_t)state->registers.value[RSP]);
        thread->last_kind = SITE_BLOCK;
    }
    thread->interrupted_at = state != NULL ? (uint32_t)state->registers.value[RSP] : 0;
}

static void leave_handler(struct call_stack *stack) {
    for (size_t index = stack->activations.count; index-- > 0;) {
        if (stack->activations.items[index].is_signal) {
            stack->activations.count = index + 1;
            end_activation(stack);
            return;
        }
    }
}

static void after_event(void *context, const struct event_record *event) {
    struct profiled_thread *thread = thread_of(context);
    struct call_stack *stack = &thread->stack;
    if (event->stop == STOP_SYSCALL && event->syscall == SYS_rt_sigreturn) {
        leave_handler(stack);
    }
    if (event_find(event, RECORD_SIGNAL) != NULL && event_find(event, RECORD_PROCESS_EXIT) == NULL &&
        event_find(event, RECORD_WRITE) != NULL) {
        VECTOR_PUSH(
            &stack->activations,
            (struct activation){stack->caller, thread->interrupted_at - (uint32_t)sizeof(uint64_t), true});
        stack->caller = thread->last;
    }
}

static bool observes(void *context, const struct turn *turn) {
    if (turn->event->stop != STOP_START && !thread_of(context)->has_started) {
        adopt_stack(context, thread_of(context));
    }
    return true;
}

static void end_thread(void *context, struct observed_thread *observed) {
    (void)context;
    struct profiled_thread *thread = observed->data;
    if (thread != NULL) {
        VECTOR_EACH(stack, &thread->parked) {
            free(stack->activations.items);
        }
        free(thread->parked.items);
        free(thread->stack.activations.items);
        free(thread);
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
    struct profile *profile = heap_allocate(sizeof *profile);
    call_tree_open(&profile->tree);
    call_tree_open(&profile->sum);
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
                                                       .after_event = after_event,
                                                       .end_thread = end_thread},
                                             .splits = SPLITS_BY_FAMILY | SPLITS_BY_TIME,
                                             .ignores_order = true,
                                             .finish = send_tree,
                                             .context = profile});
    if (!inquiry->is_over) {
        profile_forms_print(inquiry, &profile->sum);
    }
    table_free(&profile->chains);
    table_free(&profile->chains_by_place);
    call_tree_close(&profile->tree);
    call_tree_close(&profile->sum);
    free(profile);
}

const struct verb profile_verb = {"profile", NULL, TAKES_ROWS | TAKES_VIEWERS | TAKES_SYSTEM, answer};
