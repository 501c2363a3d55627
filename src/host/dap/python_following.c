#include "host/dap/python_following.h"

#include "host/dap/hits.h"
#include "host/dap/present.h"
#include "host/dap/python_marks.h"
#include "host/dap/python_steps.h"
#include "host/session/movement.h"
#include "host/session/seek.h"

/* The interpreter stores an instruction's place and reads its opcode within so many of the machine's. No loop
 * goes round in so few. */
#define STEPS_OF_DISPATCH 24

/* One stop of the session. */
struct visit {
    struct adapter *adapter;
    struct python_side *side;
    bool is_reverse;
    uint32_t tid;
    struct stop *stop;
    bool is_over;
};

static uint64_t now(const struct adapter *adapter) {
    return session_moment(adapter->session).time;
}

static struct watchpoint watch_of(const struct python *python, uint64_t frame) {
    size_t size;
    const uint64_t address = python_frame_pointer(python, frame, &size);
    return (struct watchpoint){address, size, WATCH_CHANGE};
}

/* Returns whether the visit can go on. */
static bool take_result(struct visit *visit, struct run_result result) {
    present_forget(visit->adapter);
    if (result.reason == STOPPED_BY_FAILURE) {
        *visit->stop = (struct stop){.kind = STOP_FAILED, .tid = visit->tid};
        visit->is_over = true;
    }
    return result.reason == STOPPED_AT_GOAL || result.reason == STOPPED_BY_WATCHPOINT;
}

/* These detours are short, and no request may cut one off. */
static bool go_to(struct visit *visit, uint64_t time) {
    const struct goal goal = {.kind = GOAL_TIME, .tid = visit->tid, .number = time};
    return time == now(visit->adapter) || take_result(visit, session_seek(visit->adapter->session, goal));
}

static bool go_to_store(struct visit *visit, uint64_t frame, bool is_reverse) {
    struct adapter *adapter = visit->adapter;
    struct trap_set traps = {.passed_signals = UINT64_MAX};
    trap_set_add_watchpoint(&traps, watch_of(python_side_find(adapter), frame));
    adapter->output.is_muted = true;
    const struct run_result result =
        session_move(adapter->session, &traps, (struct movement){.is_reverse = is_reverse});
    adapter->output.is_muted = false;
    trap_set_clear(&traps);
    return take_result(visit, result) && result.reason == STOPPED_BY_WATCHPOINT;
}

static void take_line(struct visit *visit, const struct followed_frame *followed,
                      const struct python_move *move, uint32_t unit, uint64_t time) {
    struct adapter *adapter = visit->adapter;
    struct python_side *side = visit->side;
    if (time == side->horizon && followed->frame == side->step.origin.frame) {
        side->step.skips_line = false;
    }
    if (visit->is_reverse ? time >= side->horizon : time <= side->horizon) {
        return;
    }
    side->horizon = time;
    const struct user_breakpoint *hit = NULL;
    side->shown.frame = move->frame;
    side->shown.unit = unit;
    VECTOR_EACH(each, &adapter->breakpoints) {
        if (python_marks_has_line(adapter, *each, move, unit) && go_to(visit, time)) {
            side->shown.at = session_moment(adapter->session);
            hit = hits_wants_stop(adapter, *each, visit->tid) && hit == NULL ? *each : hit;
        }
    }
    if ((python_steps_take_line(adapter, followed) || hit != NULL) && go_to(visit, time)) {
        side->shown.at = session_moment(adapter->session);
        *visit->stop = (struct stop){hit != NULL ? STOP_BREAKPOINT : STOP_ARRIVED, visit->tid, hit, 0};
        visit->is_over = true;
    }
}

static void forget(struct python_side *side, uint64_t frame) {
    for (size_t index = side->followed.count; index-- > 0;) {
        if (side->followed.items[index].frame == frame) {
            VECTOR_REMOVE(&side->followed, index);
        }
    }
}

/* The frame's pointer changes from one value to another in the step that ends at `time`. */
static void take_move(struct visit *visit, struct followed_frame followed, uint64_t from, uint64_t to,
                      uint64_t time) {
    struct adapter *adapter = visit->adapter;
    const struct python *python = python_side_find(adapter);
    struct python_move move = python_move_read(python, followed.frame, from, to);
    const bool is_gone = move.is_afresh || move.code.address != followed.code;
    if (is_gone || followed.reason != FOLLOW_OWN) {
        forget(visit->side, followed.frame);
    }
    if (!is_gone && followed.reason == FOLLOW_TWICE) {
        python_side_follow(adapter, followed.frame, FOLLOW_ONCE);
    }
    visit->side->last_moved = (struct followed_frame){.frame = followed.frame, .pointer = to};
    visit->side->last_move_time = time;
    const bool ends_step = !is_gone && python_steps_take_move(adapter, &followed, &move);
    for (size_t count = 0; !is_gone && !visit->is_over && count < COUNT_OF(move.begun); count++) {
        const size_t index = visit->is_reverse ? 1 - count : count;
        if (move.begun[index] != PYTHON_NO_UNIT) {
            take_line(visit, &followed, &move, move.begun[index], time - 1 + index);
        }
    }
    if (ends_step && !visit->is_over && go_to(visit, time - visit->is_reverse)) {
        *visit->stop = (struct stop){.tid = visit->tid};
        visit->is_over = true;
    }
    python_code_free(&move.code);
}

/* The store that goes with what is happening lies just behind the movement, so this turns round for it. It
 * is of the bytecode at `address`, unless that is 0. */
static void look_behind(struct visit *visit, uint64_t frame, uint64_t address) {
    struct adapter *adapter = visit->adapter;
    const struct python *python = python_side_find(adapter);
    struct followed_frame followed = {frame, python_frame_code(python, frame), 0, FOLLOW_ONCE};
    VECTOR_EACH(known, &visit->side->followed) {
        followed = known->frame == frame && known->code == followed.code ? *known : followed;
    }
    const uint64_t start = now(adapter);
    uint64_t here = python_move_pointer(python, frame);
    if (!go_to_store(visit, frame, !visit->is_reverse)) {
        return;
    }
    uint64_t there = python_move_pointer(python_side_find(adapter), frame);
    /* As for FOLLOW_TWICE. The second half of a pair is never stored. */
    if (address != 0 && there - address > PYTHON_UNIT_BYTES && now(adapter) - start < STEPS_OF_DISPATCH) {
        if (!go_to_store(visit, frame, false)) {
            return;
        }
        here = there;
        there = python_move_pointer(python_side_find(adapter), frame);
    }
    take_move(visit, followed, visit->is_reverse ? here : there, visit->is_reverse ? there : here,
              now(adapter) + !visit->is_reverse);
}

/* A frame reads a marked unit, either just before or just after it stores its place there. */
static void take_read(struct visit *visit, uint64_t frame, uint64_t address) {
    struct python *python = python_side_find(visit->adapter);
    const struct python_side *side = visit->side;
    const bool has_stored = python_describe_frame(python, frame, PYTHON_STORED_UNIT).address == address &&
                            python_move_pointer(python, frame) != UINT32_MAX;
    const bool is_dealt_with = side->last_moved.frame == frame &&
                               side->last_moved.pointer == python_move_pointer(python, frame) &&
                               now(visit->adapter) - side->last_move_time < STEPS_OF_DISPATCH;
    if (has_stored && visit->is_reverse) {
        python_side_follow(visit->adapter, frame, FOLLOW_ONCE);
    } else if (visit->is_reverse || (has_stored && python->layout->minor == 10 && !is_dealt_with)) {
        look_behind(visit, frame, python->layout->minor == 10 ? 0 : address);
    }
}

static void take_watch(struct visit *visit, uint64_t address) {
    struct adapter *adapter = visit->adapter;
    const struct python *python = python_side_find(adapter);
    VECTOR_EACH(followed, &visit->side->followed) {
        const struct watchpoint watch = watch_of(python, followed->frame);
        if (address - watch.address < watch.size) {
            const uint64_t pointer = python_move_pointer(python, followed->frame);
            take_move(visit, *followed, visit->is_reverse ? pointer : followed->pointer,
                      visit->is_reverse ? followed->pointer : pointer, now(adapter) + visit->is_reverse);
            return;
        }
    }
    bool is_warning;
    const uint64_t frame = python_marks_reader(adapter, visit->tid, address, &is_warning);
    if (frame != 0 && !is_warning) {
        take_read(visit, frame, address);
    }
    if (frame != 0 && !visit->is_reverse) {
        python_side_follow(adapter, frame, FOLLOW_TWICE);
    }
}

/* From 3.11 the instruction by which a frame leaves stores its place after the door. */
static void take_breakpoint(struct visit *visit) {
    struct adapter *adapter = visit->adapter;
    const struct python *python = python_side_find(adapter);
    python_marks_meet(adapter, visit->tid, visit->is_reverse);
    if (python_steps_end_natively(adapter, visit->tid)) {
        visit->is_over = true;
        return;
    }
    const uint64_t frame = python_steps_meet(adapter, visit->tid);
    const uint64_t pc = python_side_register(adapter, visit->tid, RIP);
    if (frame != 0 && visit->is_reverse && python->layout->minor > 10 &&
        pc != python_symbol(python, "PyTraceBack_Here")) {
        look_behind(visit, frame, 0);
    }
}

void python_set_out(struct adapter *adapter, bool is_reverse) {
    struct python_side *side = adapter->python;
    if (side == NULL) {
        return;
    }
    side->horizon = now(adapter);
    side->followed.count = side->step.is_under_way ? side->followed.count : 0;
    if (!is_reverse && python_side_is_now(adapter, side->shown.at)) {
        python_side_follow(adapter, side->shown.frame, FOLLOW_TWICE); /* its next unit may have been read */
    }
}

static bool has_work(const struct adapter *adapter) {
    VECTOR_EACH(each, &adapter->breakpoints) {
        if ((*each)->language == adapter->interpreted->language) {
            return true;
        }
    }
    return adapter->python != NULL && adapter->python->step.is_under_way;
}

const struct trap_set *python_lay_traps(struct adapter *adapter, bool is_reverse) {
    if (!has_work(adapter)) {
        return NULL;
    }
    const struct python *python = python_side_find(adapter);
    struct python_side *side = adapter->python;
    trap_set_clear(&side->traps);
    if (python != NULL) {
        VECTOR_EACH(followed, &side->followed) {
            followed->pointer = python_move_pointer(python, followed->frame);
            VECTOR_PUSH(&side->traps.watchpoints, watch_of(python, followed->frame));
        }
        python_steps_lay(adapter);
        python_marks_lay(adapter, is_reverse);
    }
    return &side->traps;
}

bool python_notice(struct adapter *adapter, bool is_reverse, const struct run_result *result,
                   struct stop *stop) {
    struct visit visit = {adapter, adapter->python, is_reverse, result->tid, stop, false};
    if (!has_work(adapter)) {
        return false;
    }
    const uint64_t time = now(adapter);
    if (result->reason == STOPPED_AFTER_EXEC) {
        visit.side->horizon = time;
        return visit.side->step.is_under_way;
    }
    if (python_side_find(adapter) == NULL) {
        return false;
    }
    adapter->is_on_detour = true;
    if (result->reason == STOPPED_BY_WATCHPOINT && stop->breakpoint == NULL) {
        take_watch(&visit, result->watch_address);
    } else if (result->reason == STOPPED_AT_BREAKPOINT && stop->breakpoint == NULL) {
        take_breakpoint(&visit);
    }
    if (!visit.is_over) {
        go_to(&visit, time);
    }
    adapter->is_on_detour = false;
    visit.side->marked_at = session_moment(adapter->session);
    return visit.is_over;
}
