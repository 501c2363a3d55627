#include "host/ask/python/rewind.h"

#include "host/session/movement.h"
#include "host/session/seek.h"

#include <stdlib.h>

/* An instruction may store the pointer again, as it calls or is prefixed. */
#define MOST_STORES 6
#define MOST_TAIL_OPERATIONS 2
#define MOST_FRAME_CHANGES 6

struct rewind rewind_open(struct visit *visit, unsigned moves) {
    return (struct rewind){visit, interpreter_python(visit->interpreter), .moves_left = moves};
}

void rewind_close(struct rewind *rewind) {
    VECTOR_EACH(listing, &rewind->listings) {
        python_listing_free(*listing);
        free(*listing);
    }
    free(rewind->listings.items);
}

static bool take_result(struct rewind *rewind, enum stop_reason reason) {
    rewind->python->program = session_program(rewind->visit->session);
    return reason != STOPPED_BY_FAILURE || inquiry_fail(rewind->visit->inquiry, INQUIRY_BAD_TRACE);
}

bool rewind_run(struct rewind *rewind, struct trap_set *traps, bool is_reverse, struct run_result *result) {
    *result = (struct run_result){.reason = STOPPED_BY_REQUEST};
    if (rewind->moves_left > 0 && !rewind->visit->inquiry->is_over) {
        rewind->moves_left--;
        traps->passed_signals = UINT64_MAX;
        *result = session_move(rewind->visit->session, traps, (struct movement){.is_reverse = is_reverse});
    }
    trap_set_clear(traps);
    return take_result(rewind, result->reason) &&
           (result->reason == STOPPED_BY_WATCHPOINT || result->reason == STOPPED_AT_BREAKPOINT);
}

static uint64_t present_time(const struct rewind *rewind) {
    return session_moment(rewind->visit->session).time;
}

bool rewind_go_to(struct rewind *rewind, uint64_t time) {
    if (time == present_time(rewind)) {
        return true;
    }
    const enum stop_reason reason =
        session_seek(rewind->visit->session, (struct goal){.kind = GOAL_TIME, .number = time}).reason;
    return take_result(rewind, reason) && reason == STOPPED_AT_GOAL;
}

static uint64_t state_of(const struct rewind *rewind, uint32_t tid) {
    struct thread_view view;
    return session_find_thread(rewind->visit->session, tid, &view)
               ? python_thread(rewind->python, view.registers.value[FS_BASE])
               : 0;
}

uint64_t rewind_frame_of(const struct rewind *rewind, uint32_t tid) {
    const uint64_t state = state_of(rewind, tid);
    return state != 0 ? python_thread_frame(rewind->python, state) : 0;
}

void rewind_watch(struct trap_set *traps, uint64_t address, uint64_t size, enum watch_kind kind) {
    if (address >= PAGE_BYTES && address < USER_ADDRESS_END) {
        trap_set_add_watchpoint(traps, (struct watchpoint){address, size, kind});
    }
}

void rewind_watch_frames(const struct rewind *rewind, uint32_t tid, struct trap_set *traps) {
    const struct python_layout *layout = rewind->python->layout;
    const uint64_t state = state_of(rewind, tid);
    const uint64_t holder =
        state + (layout->thread_frame != 0 ? layout->thread_frame : layout->thread_cframe);
    rewind_watch(traps, holder, sizeof holder, WATCH_CHANGE);
    if (layout->thread_frame == 0) {
        rewind_watch(traps, python_word(rewind->python, holder) + layout->cframe_frame, sizeof holder,
                     WATCH_CHANGE);
    }
}

static void watch_pointer(const struct rewind *rewind, uint64_t frame, struct trap_set *traps) {
    size_t size;
    const uint64_t address = python_frame_pointer(rewind->python, frame, &size);
    rewind_watch(traps, address, size, WATCH_CHANGE);
}

/* Past the code's end if the frame has yet to begin. */
static uint64_t stored_unit(const struct rewind *rewind, const struct python_point *point) {
    size_t size;
    const uint64_t address = python_frame_pointer(rewind->python, point->frame, &size);
    const uint64_t value = python_number(rewind->python, address, size);
    return rewind->python->layout->minor == 10 ? value
                                               : (value - point->listing->code.units) / PYTHON_UNIT_BYTES;
}

/* Goes back to the start of the instruction whose pointer is stored at present. */
static bool go_to_start(struct rewind *rewind, struct python_point *point) {
    const struct python_listing *listing = point->listing;
    uint64_t unit = stored_unit(rewind, point);
    const uint32_t index = python_listing_index(listing, (uint32_t)unit);
    bool is_within = unit < listing->code.unit_count;
    for (unsigned count = 0; is_within && count < MOST_STORES; count++) {
        struct trap_set traps = {0};
        struct run_result result;
        watch_pointer(rewind, point->frame, &traps);
        if (!rewind_run(rewind, &traps, true, &result)) {
            return false;
        }
        if (unit == listing->operations.items[index].start ||
            python_listing_index(listing, (uint32_t)(unit = stored_unit(rewind, point))) != index) {
            const struct moment now = session_moment(rewind->visit->session);
            *point = (struct python_point){
                now.time, moment_name_of(now), result.tid, point->frame, listing, index, index};
            point->moment.steps++;
            return true;
        }
        is_within = unit < listing->code.unit_count;
    }
    return false;
}

/* The operations that set a frame up have not all stored their pointer. Their operands do not matter. */
static bool stay_in_prologue(const struct rewind *rewind, struct python_point *point) {
    const uint64_t unit = stored_unit(rewind, point);
    const struct moment now = session_moment(rewind->visit->session);
    point->index = point->dispatched = python_listing_index(point->listing, (uint32_t)unit);
    point->time = now.time;
    point->moment = moment_name_of(now);
    return unit < point->listing->code.unit_count && point->index < point->listing->entry;
}

bool rewind_to_point(struct rewind *rewind, uint32_t tid, uint64_t frame, struct python_point *point) {
    if (frame == 0) {
        return false;
    }
    struct python_listing *listing = VECTOR_PUSH(&rewind->listings, heap_allocate(sizeof *listing));
    *point = (struct python_point){.tid = tid, .frame = frame, .listing = listing};
    if (!python_listing_read(rewind->python, python_frame_code(rewind->python, frame), listing)) {
        if (listing->operations.count > 0) {
            inquiry_note(rewind->visit->inquiry, "a value was not followed through code that Python's JIT "
                                                 "had compiled; record without PYTHON_JIT=1");
        }
        return false;
    }
    if (!stay_in_prologue(rewind, point) && !go_to_start(rewind, point)) {
        return false;
    }
    /* 3.11 may make a whole call in the instruction that prepares it. */
    point->index +=
        point_operation(point)->action == ACTION_PREPARE_CALL && point->index + 1 < listing->operations.count;
    return true;
}

/* A specialised instruction may run the next ones too, as the test after a comparison. */
static uint32_t last_of_tail(const struct python_listing *listing, uint32_t first, uint32_t successor) {
    const struct python_operation *operations = listing->operations.items;
    for (uint32_t index = first; !operations[successor].is_handler && index <= first + MOST_TAIL_OPERATIONS &&
                                 index < listing->operations.count;
         index++) {
        if (index + 1 == successor || operations[index].target != PYTHON_NO_OPERATION) {
            return index;
        }
    }
    return first;
}

bool rewind_to_previous(struct rewind *rewind, struct python_point *point) {
    const uint32_t successor = point->index;
    if (!rewind_go_to(rewind, point->time)) {
        return false;
    }
    if (point->index > point->dispatched) {
        point->index--;
        return true;
    }
    if ((rewind->python->layout->minor > 10 && point->index <= point->listing->entry) ||
        !go_to_start(rewind, point)) {
        return false;
    }
    point->index = last_of_tail(point->listing, point->index, successor);
    return true;
}

bool rewind_to_hit(struct rewind *rewind, struct watchpoint watchpoint, struct python_point *point) {
    struct trap_set traps = {0};
    struct run_result result;
    if (watchpoint.address < PAGE_BYTES || watchpoint.address >= USER_ADDRESS_END) {
        return false;
    }
    trap_set_add_watchpoint(&traps, watchpoint);
    return rewind_run(rewind, &traps, true, &result) &&
           rewind_to_point(rewind, result.tid, rewind_frame_of(rewind, result.tid), point);
}

bool rewind_to_writer(struct rewind *rewind, uint64_t slot, struct python_point *point) {
    return rewind_to_hit(rewind, (struct watchpoint){slot, sizeof slot, WATCH_WRITE}, point);
}

/* From 3.13 a yield stores the pointer at which it will resume, and may or may not have stored its own. */
static bool go_to_yield(struct rewind *rewind, struct python_point *point) {
    if (point->index == 0 || point_operation(point)[-1].action != ACTION_YIELD ||
        point_operation(point)->action != ACTION_OTHER) {
        return true;
    }
    point->index = --point->dispatched;
    return python_listing_index(point->listing, (uint32_t)stored_unit(rewind, point)) != point->index ||
           go_to_start(rewind, point);
}

bool rewind_to_callee(struct rewind *rewind, const struct python_point *call,
                      const struct python_point *after, struct python_point *point) {
    bool is_under_way = after->time > call->time && rewind_go_to(rewind, after->time);
    for (unsigned count = 0; is_under_way && count < MOST_FRAME_CHANGES; count++) {
        struct trap_set traps = {0};
        struct run_result result;
        rewind_watch_frames(rewind, call->tid, &traps);
        watch_pointer(rewind, call->frame, &traps);
        is_under_way = rewind_run(rewind, &traps, true, &result) && present_time(rewind) > call->time;
        const uint64_t frame = is_under_way ? rewind_frame_of(rewind, call->tid) : 0;
        if (frame != 0 && frame != call->frame) {
            return rewind_to_point(rewind, call->tid, frame, point) && go_to_yield(rewind, point);
        }
    }
    return false;
}

uint64_t rewind_level(const struct rewind *rewind, const struct python_point *point, int level) {
    const struct python_operation *operations = point->listing->operations.items;
    for (uint32_t index = point->index; index > point->dispatched; index--) {
        if (python_operation_makes(&operations[index - 1], operations[index].depth, &level)) {
            return 0;
        }
    }
    const uint64_t slot = point->listing->slot_count + (uint64_t)level;
    return level >= 0 && level < operations[point->dispatched].depth
               ? python_referent(rewind->python,
                                 point->frame + rewind->python->layout->frame_slots + slot * sizeof slot)
               : 0;
}

uint64_t rewind_operand(const struct rewind *rewind, const struct python_point *point, int operand) {
    return rewind_level(rewind, point, point_operation(point)->depth - 1 - operand);
}
