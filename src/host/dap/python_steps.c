#include "host/dap/python_steps.h"

#include "host/dap/journey.h"
#include "host/dap/placements.h"
#include "host/dap/present.h"
#include "host/dap/python_conditions.h"
#include "host/dap/python_marks.h"
#include "host/dap/strides.h"
#include "host/languages/python_dispatch.h"

#include <stdlib.h>
#include <string.h>

#define MOST_FOLLOWED 512
#define MOST_NATIVE_FUNCTIONS 2048

/* Tags, which keep these apart from a mark's breakpoint at the same address. */
enum { DOOR_TAG = 1, NATIVE_TAG };

static bool is_own(struct adapter *adapter, uint64_t frame) {
    return adapter->python->step.is_in_library || !python_side_frame_is_foreign(adapter, frame);
}

/* Stepping out passes over a library to the user's next frame, unless that is only the script that
 * started it all, as pytest's is. */
static void follow_stack(struct adapter *adapter, uint64_t frame) {
    struct python_side *side = adapter->python;
    const struct python *python = python_side_find(adapter);
    bool has_called_own = false;
    uint64_t last_caller = 0;
    for (size_t depth = 0; frame != 0 && depth < MOST_FRAMES && side->followed.count < MOST_FOLLOWED;
         depth++) {
        const bool counts = is_own(adapter, frame);
        if (counts) {
            python_side_follow(adapter, frame, FOLLOW_OWN);
        } else if (has_called_own && side->step.request.kind != STEP_OUT) {
            python_side_follow(adapter, frame, FOLLOW_LIBRARY);
        }
        last_caller = !counts && has_called_own ? frame : last_caller;
        has_called_own = counts;
        frame = python_frame_caller(python, frame);
        last_caller = counts && frame != 0 ? 0 : last_caller;
    }
    if (last_caller != 0) {
        python_side_follow(adapter, last_caller, FOLLOW_LIBRARY);
    }
}

static void add_native(struct python_line_step *step, uint64_t address) {
    if (step->natives.breakpoints.count < MOST_NATIVE_FUNCTIONS) {
        trap_set_add_breakpoint(&step->natives, (struct breakpoint){.address = address}, NATIVE_TAG);
    }
}

static void add_extensions(struct adapter *adapter, const struct python *python) {
    struct placed_module code;
    for (size_t index = 0; placements_next_module(adapter, &index, &code);) {
        struct code_points points = {0};
        if (python_side_is_extension(python, code.module) && module_has_debug_information(code.module)) {
            lookup_functions(code.module, "*", &points);
        }
        VECTOR_EACH(point, &points) {
            if (!point->is_inlined &&
                strides_is_users(adapter, &(struct frame){.code = code, .place = point->place})) {
                add_native(&adapter->python->step, code.bias + point->body);
            }
        }
        free(points.items);
    }
}

/* It begins in the user's innermost frame, unless the session has stopped at a line of a library. */
static const struct shown_frame *find_origin(struct adapter *adapter, const struct stack *stack) {
    const struct shown_frame *first = stack->shown.items;
    const bool is_at_line = first->native->activation != 0 && adapter->stop.tid == stack->thread.tid &&
                            python_side_is_now(adapter, adapter->python->shown.at);
    VECTOR_EACH(frame, &stack->shown) {
        if (frame->native->activation != 0 && (is_at_line || !frame->is_foreign)) {
            return frame;
        }
    }
    return NULL;
}

static void begin_in(struct adapter *adapter, const struct stack *stack, const struct shown_frame *origin) {
    struct python_side *side = adapter->python;
    struct python_line_step *step = &side->step;
    struct python *python = python_side_find(adapter);
    const uint64_t frame = origin->native->activation;
    step->origin = (struct followed_frame){frame, python_frame_code(python, frame), 0, FOLLOW_OWN};
    step->is_in_library = origin->is_foreign;
    step->takes_any_frame = step->request.kind == STEP_IN;
    /* The line that is shown may be a moment ahead of the pointer, as after a seek to a row of `ask log`. */
    const bool is_ahead =
        origin->native->address != python_describe_frame(python, frame, PYTHON_STORED_UNIT).address;
    step->skips_line =
        step->request.is_reverse ? !is_ahead : is_ahead && !python_side_is_now(adapter, side->shown.at);
    follow_stack(adapter, frame);
    const struct shown_frame *caller = origin;
    while (caller < stack->shown.items + stack->shown.count &&
           (caller->native->activation != 0 || caller->is_foreign)) {
        caller++;
    }
    if (caller < stack->shown.items + stack->shown.count && !step->request.is_reverse) {
        step->native_return = caller->native->address;
        step->native_floor = caller->native->registers.value[RSP];
        add_native(step, step->native_return);
    }
}

struct stop python_step(struct adapter *adapter, struct step_request request) {
    const struct stack *stack = present_stack(adapter, request.tid);
    if (stack == NULL) {
        return (struct stop){.kind = STOP_FAILED, .tid = request.tid};
    }
    const struct python *python = python_side_find(adapter);
    struct python_side *side = adapter->python;
    const struct shown_frame *origin = find_origin(adapter, stack);
    side->followed.count = 0;
    side->step = (struct python_line_step){.is_under_way = true, .request = request, .takes_any_frame = true};
    if (origin != NULL) {
        begin_in(adapter, stack, origin);
        side->step.skips_line &=
            !request.has_left_line && (origin == stack->shown.items || request.kind != STEP_IN);
    }
    if (origin != NULL && request.kind == STEP_IN && !request.is_reverse) {
        add_extensions(adapter, python);
    }
    const struct stop stop = journey_run(adapter, request.tid, request.is_reverse, (struct waymarks){0});
    trap_set_clear(&side->step.natives);
    side->step = (struct python_line_step){0};
    side->followed.count = 0;
    return stop;
}

static void add_door(struct python_side *side, uint64_t address, const struct byte_buffer *conditions) {
    trap_set_add_breakpoint(&side->traps, (struct breakpoint){address, conditions->items, conditions->count},
                            DOOR_TAG);
}

/* The *doors* are where a frame comes into view: forwards where it begins or resumes, backwards where it
 * returns or yields, and either way where an exception reaches it. */
static void add_doors(struct adapter *adapter, struct python *python, uint64_t thread) {
    static const char exits[] = {ROLE_RETURN,  ROLE_RETURN_CONSTANT, ROLE_YIELD, ROLE_YIELD_FROM,
                                 ROLE_RERAISE, ROLE_RAISE,           0};
    struct python_side *side = adapter->python;
    const bool is_reverse = side->step.request.is_reverse;
    struct byte_buffer conditions = {0};
    if (!side->step.is_in_library) {
        python_require_own_thread(adapter, thread, &conditions);
    }
    add_door(side, python_symbol(python, "PyTraceBack_Here"), &conditions);
    if (!side->has_sought_handlers && python->handlers[0] == 0 && !python_find_handlers(python)) {
        wire_say(&adapter->wire,
                 "This interpreter's loop has no table of jumps, so steps do not go into calls.");
    }
    side->has_sought_handlers = true;
    for (size_t opcode = 0; python->handlers[0] != 0 && opcode < PYTHON_OPCODES; opcode++) {
        const char role = python->layout->roles[opcode];
        if (is_reverse ? strchr(exits, role) != NULL : role == ROLE_RESUME) {
            add_door(side, python->handlers[opcode], &conditions);
        }
    }
    if (python->layout->minor == 10 && !is_reverse) {
        conditions.count = 0;
        if (!side->step.is_in_library) {
            python_require_own_frame(adapter, thread, RSI, &conditions);
        }
        add_door(side, python_symbol(python, "_PyEval_EvalFrameDefault"), &conditions);
    }
    free(conditions.items);
}

/* Before the interpreter has begun, or after it has ended, the step looks again whenever code appears. */
void python_steps_lay(struct adapter *adapter) {
    struct python_side *side = adapter->python;
    const struct python_line_step *step = &side->step;
    if (!step->is_under_way || python_side_register(adapter, step->request.tid, RSP) == 0) {
        return;
    }
    VECTOR_EACH(native, &step->natives.breakpoints) {
        VECTOR_PUSH(&side->traps.breakpoints, *native);
        VECTOR_PUSH(&side->traps.tags, NATIVE_TAG);
    }
    struct python *python = python_side_find(adapter);
    const uint64_t thread = python_side_thread(adapter, step->request.tid);
    if (thread == 0 && step->request.tid == session_moment(adapter->session).pid) {
        add_door(side, python_marks_source(python, step->request.is_reverse), &(struct byte_buffer){0});
    } else if (thread != 0 && (step->takes_any_frame || side->followed.count == 0)) {
        add_doors(adapter, python, thread);
    }
}

uint64_t python_steps_meet(struct adapter *adapter, uint32_t tid) {
    const struct python_side *side = adapter->python;
    const struct python *python = python_side_find(adapter);
    const uint64_t pc = python_side_register(adapter, tid, RIP);
    const uint32_t *tag = trap_set_tag_at(&side->traps, pc);
    if (tag == NULL || *tag != DOOR_TAG || tid != side->step.request.tid) {
        return 0;
    }
    const uint64_t frame = pc == python_symbol(python, "_PyEval_EvalFrameDefault")
                               ? python_side_register(adapter, tid, RSI)
                               : python_side_frame(adapter, tid);
    if (frame == 0 || !is_own(adapter, frame)) {
        return 0;
    }
    if (side->followed.count >= MOST_FOLLOWED) {
        VECTOR_REMOVE(&adapter->python->followed, MOST_FOLLOWED - 1);
    }
    python_side_follow(adapter, frame, FOLLOW_OWN);
    adapter->python->step.takes_any_frame = true;
    return frame;
}

bool python_steps_end_natively(struct adapter *adapter, uint32_t tid) {
    const struct python_line_step *step = &adapter->python->step;
    const uint64_t pc = python_side_register(adapter, tid, RIP);
    return tid == step->request.tid && trap_set_tag_at(&step->natives, pc) != NULL &&
           (pc != step->native_return || python_side_register(adapter, tid, RSP) >= step->native_floor);
}

/* A step over an `await` stays with its coroutine, which may have other callers when it goes on. */
static bool is_origin_awaiting(struct adapter *adapter) {
    const struct python *python = python_side_find(adapter);
    const struct python_line_step *step = &adapter->python->step;
    return step->origin.frame != 0 && python_frame_code(python, step->origin.frame) == step->origin.code &&
           python_move_is_awaiting(python, step->origin.frame);
}

bool python_steps_take_move(struct adapter *adapter, const struct followed_frame *followed,
                            const struct python_move *move) {
    struct python_line_step *step = &adapter->python->step;
    if (followed->reason <= FOLLOW_TWICE) {
        return false;
    }
    if (followed->frame == step->origin.frame) {
        if (python_move_is_coroutine(python_side_find(adapter), followed->frame)) {
            follow_stack(adapter, followed->frame);
        }
        return false;
    }
    if (is_origin_awaiting(adapter)) {
        return false;
    }
    step->takes_any_frame |= followed->reason == FOLLOW_LIBRARY;
    return step->request.kind == STEP_OUT && !step->takes_any_frame && move->is_instruction;
}

bool python_steps_take_line(struct adapter *adapter, const struct followed_frame *followed) {
    struct python_line_step *step = &adapter->python->step;
    if (followed->reason != FOLLOW_OWN) {
        return false;
    }
    const bool is_skipped = step->skips_line && followed->frame == step->origin.frame;
    step->skips_line = false;
    return !is_skipped && (step->request.kind != STEP_OUT || step->takes_any_frame);
}
