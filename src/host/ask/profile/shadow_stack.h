/* The calls that a thread has under way, as the trail of its blocks shows them. Stack pointers are their low
 * halves. */
#pragma once

#include "host/ask/profile/call_tree.h"
#include "host/translate/program_code.h"

struct activation {
    struct context *caller; /* that comes back when it ends */
    uint32_t slot; /* where its return address is; for a signal, just below the stack that it interrupted */
    bool is_signal;
};

struct activations {
    struct activation *items;
    size_t count;
    size_t capacity;
};

/* Its user keeps `last` and `last_kind` up to date. */
struct shadow_stack {
    struct context *caller; /* of the function that runs */
    struct context *last;   /* of the last instruction */
    uint8_t last_kind;      /* of the last block */
    struct activations activations;
    struct context *root;
    VECTOR(struct activations) parked; /* those of the coroutines that it has left */
};

struct shadow_stack *shadow_stack_open(struct context *root);
void shadow_stack_close(struct shadow_stack *stack);

void shadow_stack_follow_rarely(struct shadow_stack *stack, uint32_t stack_pointer);

/* The last block's branch has been taken, and has left this stack pointer. */
static inline void shadow_stack_follow(struct shadow_stack *stack, uint32_t stack_pointer) {
    struct activations *calls = &stack->activations;
    if (stack->last_kind == SITE_BLOCK) {
        return;
    }
    if (stack->last_kind == SITE_CALLING_BLOCK && calls->count < calls->capacity) {
        calls->items[calls->count++] = (struct activation){stack->caller, stack_pointer, false};
        stack->caller = stack->last;
    } else if (stack->last_kind == SITE_RETURNING_BLOCK && calls->count > 0 &&
               calls->items[calls->count - 1].slot == stack_pointer - sizeof(uint64_t)) {
        stack->caller = calls->items[--calls->count].caller;
    } else {
        shadow_stack_follow_rarely(stack, stack_pointer);
    }
}

void shadow_stack_enter_handler(struct shadow_stack *stack, uint32_t stack_pointer);
void shadow_stack_leave_handler(struct shadow_stack *stack);
