#include "host/dap/native_steps.h"

#include <stdlib.h>
#include <string.h>

#include "host/dap/journey.h"
#include "host/dap/present.h"
#include "host/dap/strides.h"

/* Enough for nearly every look during a step, and quick in a deep recursion. */
#define FEW_FRAMES 32
/* Going back over a line, this many single steps suggest a loop. */
#define STEPS_BEFORE_SKIPPING 24

/* A line of one activation of a function. */
struct spot {
    uint64_t cfa;
    const struct place *place;
};

struct stepper {
    struct adapter *adapter;
    struct step_request step;
    struct spot origin;
    struct thread_view thread;
    struct frames frames;
    const struct frame *top;
    const struct frame *home; /* the origin's frame, or NULL if that has left the stack */
};

static struct spot spot_of(const struct frame *frame) {
    return (struct spot){frame->cfa, frame->place};
}

static bool is_same_line(const struct place *one, const struct place *other) {
    return one->line == other->line &&
           (one->file == other->file ||
            (one->file != NULL && other->file != NULL && strcmp(one->file, other->file) == 0));
}

static void unwind(struct stepper *stepper, size_t most) {
    frames_unwind(stepper->adapter->modules, session_program(stepper->adapter->session),
                  &stepper->thread.registers, &stepper->thread.xstate, most, &stepper->frames);
    stepper->top = stepper->frames.items;
    stepper->home = NULL;
    VECTOR_EACH(frame, &stepper->frames) {
        if (stepper->home == NULL && !frame->is_tail_caller && frame->cfa == stepper->origin.cfa &&
            frame->place->instance == stepper->origin.place->instance) {
            stepper->home = frame;
        }
    }
}

/* Returns false if the step is over: something else has stopped it, or the thread is gone. */
static bool look(struct stepper *stepper, struct stop stop) {
    if (stop.kind != STOP_ARRIVED ||
        !session_find_thread(stepper->adapter->session, stepper->step.tid, &stepper->thread)) {
        return false;
    }
    unwind(stepper, FEW_FRAMES);
    if (stepper->home == NULL && stepper->frames.is_cut && stepper->top->cfa < stepper->origin.cfa) {
        unwind(stepper, SIZE_MAX);
    }
    return true;
}

/* Whether it is the innermost function, or one that that was inlined into. */
static bool is_running(const struct stepper *stepper, const struct frame *frame) {
    const struct frame *inner = stepper->top;
    while (inner < frame && inner->place->outer != NULL) {
        inner++;
    }
    return inner == frame;
}

static struct stop go_to_frame(struct stepper *stepper, const struct frame *frame) {
    while (frame[-1].place->outer != NULL) {
        frame--;
    }
    return strides_to_frame(stepper->adapter, stepper->step.tid, frame, stepper->step.is_reverse,
                            frame[-1].is_signal);
}

/* The first frame from `frame` on that is the user's and still on the stack, or NULL. */
static const struct frame *users_frame(const struct stepper *stepper, const struct frame *frame) {
    while (frame != NULL && (frame->is_tail_caller || !strides_is_users(stepper->adapter, frame))) {
        frame = frame->caller;
    }
    return frame;
}

static struct stop arrive_in(const struct stepper *stepper, const struct frame *frame) {
    return (struct stop){.tid = stepper->step.tid, .instance = frame->place->instance};
}

/* None of the user's native frames is left, but an interpreter's may be. */
static struct stop run_on(const struct stepper *stepper) {
    struct adapter *adapter = stepper->adapter;
    struct step_request step = stepper->step;
    step.has_left_line = true;
    return adapter->interpreted->is_present(adapter)
               ? adapter->interpreted->language->step(adapter, step)
               : journey_run(adapter, step.tid, step.is_reverse, (struct waymarks){0});
}

/* After a return, the step goes on through what is left of the line that made the call. */
static struct spot spot_of_call(const struct stepper *stepper, const struct frame *frame) {
    const struct place *before = is_running(stepper, frame) && frame->code.module != NULL
                                     ? places_at(frame->code.module, frame->offset - 1)
                                     : frame->place;
    while (before != NULL && before->instance != frame->place->instance) {
        before = before->outer;
    }
    return (struct spot){frame->cfa, before != NULL ? before : frame->place};
}

static bool has_jumped_to_function(const struct stepper *stepper) {
    const struct place *left = stepper->origin.place;
    const struct place *entered = stepper->top->place;
    for (; left->outer != NULL; left = left->outer) {
    }
    for (; entered->outer != NULL; entered = entered->outer) {
    }
    return stepper->top->cfa == stepper->origin.cfa && left->instance != entered->instance;
}

/* The origin's frame has gone, so the step becomes one of the frame that is to go on. */
static bool move_origin_out(struct stepper *stepper) {
    const struct frame *frame = stepper->top;
    while (frame != NULL && frame->cfa == stepper->origin.cfa && has_jumped_to_function(stepper)) {
        frame = frame->caller;
    }
    stepper->home = users_frame(stepper, frame);
    if (stepper->home != NULL) {
        stepper->origin = spot_of_call(stepper, stepper->home);
    }
    return stepper->home != NULL;
}

static struct stop step_forwards(struct stepper *stepper) {
    struct adapter *adapter = stepper->adapter;
    const uint32_t tid = stepper->step.tid;
    const bool enters = stepper->step.kind == STEP_IN;
    struct stop stop = {.tid = tid};
    for (bool has_moved = false; look(stepper, stop); has_moved = true) {
        const bool is_in_callee =
            stepper->home != NULL ? !is_running(stepper, stepper->home) : has_jumped_to_function(stepper);
        if (enters && has_moved && is_in_callee && strides_into_function(adapter, tid, stepper->top, &stop)) {
            return stop;
        }
        if (stepper->home == NULL && !move_origin_out(stepper)) {
            return run_on(stepper);
        }
        const struct frame *home = stepper->home;
        if (!is_running(stepper, home)) {
            stop = go_to_frame(stepper, home);
        } else if (home->place->line != 0 && !is_same_line(home->place, stepper->origin.place)) {
            return arrive_in(stepper, home);
        } else if (enters && home != stepper->top && strides_is_users(stepper->adapter, home - 1)) {
            return arrive_in(stepper, home - 1);
        } else {
            stop = strides_over_line(adapter, tid, stepper->top, enters);
        }
    }
    return stop;
}

static struct stop step_out(struct stepper *stepper) {
    const struct frame *caller = stepper->home->caller;
    while (caller != NULL && caller->is_tail_caller) {
        caller = caller->caller;
    }
    if (caller == NULL) {
        return run_on(stepper);
    }
    const uint32_t tid = stepper->step.tid;
    struct stop stop = {.tid = tid};
    if (!is_running(stepper, caller) && stepper->home->place->outer == NULL) {
        stop = go_to_frame(stepper, caller);
        stop.instance = stop.kind == STOP_ARRIVED ? caller->place->instance : stop.instance;
        return stop;
    }
    while (look(stepper, stop) && stepper->home != NULL) {
        if (!is_running(stepper, stepper->home)) {
            stop = go_to_frame(stepper, stepper->home);
        } else {
            stop = stepper->step.is_reverse ? journey_instruction(stepper->adapter, tid, true)
                                            : strides_over_line(stepper->adapter, tid, stepper->top, false);
        }
    }
    return stop;
}

static bool is_in_origin_line(const struct stepper *stepper) {
    return stepper->home != NULL &&
           (stepper->home->place->line == 0 || is_same_line(stepper->home->place, stepper->origin.place));
}

/* Whether going back has come to the end of a function that the step is to go into. */
static bool is_entering(const struct stepper *stepper) {
    return stepper->step.kind == STEP_IN && stepper->home != stepper->top &&
           strides_is_users(stepper->adapter, stepper->top);
}

/* Back to the first instruction that is not of the origin's line. *start is the time just after that. */
static struct stop leave_line_backwards(struct stepper *stepper, uint64_t *start) {
    struct adapter *adapter = stepper->adapter;
    const uint32_t tid = stepper->step.tid;
    struct stop stop = {.tid = tid};
    for (unsigned count = 1; look(stepper, stop) && is_in_origin_line(stepper); count++) {
        if (count > 1 && is_entering(stepper)) {
            break;
        }
        if (!is_running(stepper, stepper->home)) {
            stop = go_to_frame(stepper, stepper->home);
        } else if (count % STEPS_BEFORE_SKIPPING == 0) {
            stop = strides_back_in_line(adapter, tid, stepper->top);
        } else {
            *start = session_moment(adapter->session).time;
            stop = journey_instruction(adapter, tid, true);
            if (look(stepper, stop) && !strides_is_users(stepper->adapter, stepper->top) &&
                stepper->top->cfa != stepper->origin.cfa &&
                stepper->top->registers.value[RSP] < stepper->origin.cfa - sizeof(uint64_t)) {
                strides_back_from_jump(adapter, tid, stepper->top, &stop);
            }
        }
    }
    return stop;
}

/* It ends at the start of the line that ran before this one, and knows that by going one instruction too far.
 */
static struct stop step_backwards(struct stepper *stepper) {
    struct adapter *adapter = stepper->adapter;
    const uint32_t tid = stepper->step.tid;
    uint64_t start = TIME_NEVER;
    struct stop stop = leave_line_backwards(stepper, &start);
    if (!look(stepper, stop)) {
        return stop;
    }
    const bool stays = stepper->home != NULL && !is_entering(stepper);
    const struct frame *frame = stays ? stepper->home : users_frame(stepper, stepper->top);
    if (frame == NULL) {
        return run_on(stepper);
    }
    stepper->origin = spot_of(frame);
    stepper->step.kind = stays ? stepper->step.kind : STEP_OVER;
    stop = leave_line_backwards(stepper, &start);
    if (look(stepper, stop) && is_in_origin_line(stepper)) { /* it has come to the end of that line's call */
        stepper->origin = spot_of(stepper->top);
        stepper->step.kind = STEP_OVER;
        stop = leave_line_backwards(stepper, &start);
    }
    const bool is_by_watch = stop.kind == STOP_BREAKPOINT && stop.breakpoint->kind == BREAK_ON_DATA &&
                             stop.tid == tid && look(stepper, (struct stop){0}) &&
                             !is_in_origin_line(stepper);
    if (stop.kind == STOP_ARRIVED || is_by_watch) {
        stop = journey_to_time(adapter, tid, start);
        stop.instance = stepper->origin.place->instance;
    }
    return stop;
}

/* With none of the user's frames on the stack, as in the exit after `main`, it looks just before each call
 * that is there for the return of one. */
static struct stop return_to_users_code(struct stepper *stepper) {
    struct stop stop = {.tid = stepper->step.tid};
    for (unsigned count = 0; look(stepper, stop) && !strides_is_users(stepper->adapter, stepper->top);
         count++) {
        if (count % STEPS_BEFORE_SKIPPING != 0) {
            stop = journey_instruction(stepper->adapter, stop.tid, true);
            continue;
        }
        const struct frame *caller = stepper->home != NULL ? stepper->home : stepper->top;
        while (caller != NULL && (caller->is_tail_caller || caller->cfa <= stepper->origin.cfa)) {
            caller = caller->caller;
        }
        if (caller == NULL || is_running(stepper, caller)) {
            return journey_instruction(stepper->adapter, stop.tid, true);
        }
        stepper->origin = spot_of(caller);
        stop = go_to_frame(stepper, caller);
    }
    return stop;
}

static bool is_after_users_code(struct adapter *adapter, const struct frame *first) {
    struct module *executable = modules_get(adapter->modules, session_image(adapter->session)->executable);
    return !strides_is_users(adapter, first) && first->code.module != executable && executable != NULL &&
           !module_is_of_system(executable) && module_has_debug_information(executable);
}

/* A step begins in the frame that the editor shows as the user's, even if that is deep in a library's call.
 */
struct stop native_step(struct adapter *adapter, struct step_request step) {
    const struct stack *stack = present_stack(adapter, step.tid);
    if (stack == NULL) {
        return (struct stop){.kind = STOP_FAILED, .tid = step.tid};
    }
    const struct frame *first =
        step.kind == STEP_OUT ? stack->shown.items->native : present_own_frame(stack)->native;
    struct stepper stepper = {.adapter = adapter, .step = step, .origin = spot_of(first)};
    struct stop stop;
    if (step.is_reverse && step.kind != STEP_OUT && is_after_users_code(adapter, first)) {
        stop = return_to_users_code(&stepper);
    } else if (!look(&stepper, (struct stop){0}) || stepper.home == NULL ||
               (step.kind != STEP_OUT && (first->place->line == 0 || first->cfa == 0))) {
        stop = journey_instruction(adapter, step.tid, step.is_reverse);
    } else if (step.kind == STEP_OUT) {
        stop = step_out(&stepper);
    } else {
        stop = step.is_reverse ? step_backwards(&stepper) : step_forwards(&stepper);
    }
    free(stepper.frames.items);
    return stop;
}
