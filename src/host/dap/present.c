#include "host/dap/present.h"

#include <stdlib.h>

#include "host/base/report.h"

void present_forget(struct adapter *adapter) {
    while (adapter->handles.count > 0) {
        const struct handle *handle = &adapter->handles.items[--adapter->handles.count];
        if (handle->release != NULL) {
            handle->release(handle->object);
        }
    }
    VECTOR_EACH(stack, &adapter->stacks) {
        free((*stack)->native.items);
        free((*stack)->shown.items);
        free(*stack);
    }
    adapter->stacks.count = 0;
    adapter->frame_ids = 0;
}

struct stack *present_stack(struct adapter *adapter, uint32_t tid) {
    VECTOR_EACH(known, &adapter->stacks) {
        if ((*known)->thread.tid == tid) {
            return *known;
        }
    }
    struct stack *stack = heap_allocate(sizeof *stack);
    if (!session_find_thread(adapter->session, tid, &stack->thread)) {
        failure_note("there is no thread %u at this moment", tid);
        free(stack);
        return NULL;
    }
    frames_unwind(adapter->modules, session_program(adapter->session), &stack->thread.registers,
                  &stack->thread.xstate, MOST_FRAMES, &stack->native);
    size_t count = 0;
    while (adapter->languages[count] != NULL) {
        count++;
    }
    while (count-- > 0) {
        adapter->languages[count]->show_frames(adapter, stack);
    }
    VECTOR_PUSH(&adapter->stacks, stack);
    return stack;
}

const struct shown_frame *present_own_frame(const struct stack *stack) {
    VECTOR_EACH(frame, &stack->shown) {
        if (!frame->is_foreign) {
            return frame;
        }
    }
    return stack->shown.items;
}

const struct shown_frame *present_frame(struct adapter *adapter, const json_t *arguments) {
    const size_t id = (size_t)field_number(arguments, "frameId", 0);
    if (id == 0) {
        const struct stack *stack = present_stack(adapter, adapter->stop.tid);
        return stack == NULL ? NULL : present_own_frame(stack);
    }
    VECTOR_EACH(stack, &adapter->stacks) {
        if ((*stack)->first_id != 0 && id - (*stack)->first_id < (*stack)->shown.count) {
            return &(*stack)->shown.items[id - (*stack)->first_id];
        }
    }
    failure_note("there is no frame %zd at this moment; ask for `stackTrace` again", id);
    return NULL;
}

json_int_t present_keep(struct adapter *adapter, struct handle handle) {
    VECTOR_PUSH(&adapter->handles, handle);
    return (json_int_t)adapter->handles.count;
}

bool present_handle(const struct adapter *adapter, const json_t *arguments, struct handle *handle) {
    const size_t index = (size_t)field_number(arguments, "variablesReference", 0) - 1;
    if (index >= adapter->handles.count || adapter->handles.items[index].list == NULL) {
        return failure("there is no such `variablesReference` at this moment; ask for `scopes` again");
    }
    *handle = adapter->handles.items[index];
    return true;
}
