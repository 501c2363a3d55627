#include "host/ask/profile/shadow_stack.h"

#include <stdlib.h>

/* A stack pointer that moves further than this at a jump, or at a return, has gone to another stack. */
#define LARGEST_LEAP (8 * (int32_t)MIB)
#define LARGEST_SLIP ((int32_t)PAGE_BYTES)

#define MOST_PARKED 1024

struct shadow_stack *shadow_stack_open(struct context *root) {
    return heap_copy(&(struct shadow_stack){root, root, SITE_BLOCK, .root = root},
                     sizeof(struct shadow_stack));
}

void shadow_stack_close(struct shadow_stack *stack) {
    VECTOR_EACH(parked, &stack->parked) {
        free(parked->items);
    }
    free(stack->parked.items);
    free(stack->activations.items);
    free(stack);
}

/* How far a stack pointer is above the innermost return address. */
static int32_t height_above(const struct activations *calls, uint32_t stack_pointer) {
    return calls->count == 0 ? INT32_MAX : (int32_t)(stack_pointer - calls->items[calls->count - 1].slot);
}

static void end_activation(struct shadow_stack *stack) {
    stack->caller = stack->activations.items[--stack->activations.count].caller;
}

/* A coroutine is left within a call, and comes back by returning from it. */
static void switch_stacks(struct shadow_stack *stack, uint32_t stack_pointer) {
    const struct activations left = stack->activations;
    stack->activations = (struct activations){0};
    stack->caller = stack->root;
    for (size_t index = stack->parked.count; index-- > 0;) {
        if (height_above(&stack->parked.items[index], stack_pointer) == sizeof(uint64_t)) {
            stack->activations = stack->parked.items[index];
            VECTOR_REMOVE(&stack->parked, index);
            end_activation(stack);
            break;
        }
    }
    if (left.count > 0 && stack->parked.count < MOST_PARKED) {
        VECTOR_PUSH(&stack->parked, left);
    } else {
        free(left.items);
    }
}

void shadow_stack_follow_rarely(struct shadow_stack *stack, uint32_t stack_pointer) {
    struct activations *calls = &stack->activations;
    int32_t height = height_above(calls, stack_pointer);
    if (stack->last_kind == SITE_CALLING_BLOCK) {
        VECTOR_PUSH(calls, (struct activation){stack->caller, stack_pointer, false});
        stack->caller = stack->last;
    } else if (stack->last_kind == SITE_JUMPING_BLOCK || (height > -LARGEST_SLIP && height < LARGEST_SLIP)) {
        /* An exception or a longjmp leaves many calls at once. */
        for (; height > 0 && height < LARGEST_LEAP; height = height_above(calls, stack_pointer)) {
            end_activation(stack);
        }
    } else if (calls->count == 0 || !calls->items[calls->count - 1].is_signal) {
        switch_stacks(stack, stack_pointer);
    }
}

void shadow_stack_enter_handler(struct shadow_stack *stack, uint32_t stack_pointer) {
    VECTOR_PUSH(&stack->activations,
                (struct activation){stack->caller, stack_pointer - (uint32_t)sizeof(uint64_t), true});
    stack->caller = stack->last;
}

void shadow_stack_leave_handler(struct shadow_stack *stack) {
    for (size_t index = stack->activations.count; index-- > 0;) {
        if (stack->activations.items[index].is_signal) {
            stack->activations.count = index + 1;
            end_activation(stack);
            return;
        }
    }
}
