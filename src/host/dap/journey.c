#include "host/dap/journey.h"

#include "host/dap/hits.h"
#include "host/dap/placements.h"
#include "host/dap/present.h"
#include "host/session/movement.h"
#include "host/session/seek.h"

/* The user's breakpoints are tagged with their ids. */
#define WAYMARK_TAG UINT32_MAX

bool journey_should_stop(void *context, uint64_t event) {
    struct adapter *adapter = context;
    (void)event;
    if (adapter->is_on_detour) {
        return false;
    }
    output_flush(&adapter->output);
    wire_receive(&adapter->wire, false);
    return wire_wants_halt(&adapter->wire) ||
           (adapter->is_travelling && adapter->has_light_requests(adapter));
}

static struct stop stop_of(struct run_result result, bool is_reverse) {
    static const enum stop_kind kinds[] = {[STOPPED_BY_FAILURE] = STOP_FAILED,
                                           [STOPPED_AFTER_EXEC] = STOP_AFTER_EXEC,
                                           [STOPPED_BEFORE_SIGNAL] = STOP_SIGNAL,
                                           [STOPPED_AT_END] = STOP_AT_END,
                                           [STOPPED_BY_REQUEST] = STOP_PAUSED};
    const bool is_at_start = is_reverse && result.reason == STOPPED_AT_END;
    return (struct stop){.kind = is_at_start ? STOP_AT_START : kinds[result.reason], .tid = result.tid};
}

/* Returns false if the thread has not moved since breakpoints were last looked at. */
static bool note_position(struct adapter *adapter, const struct thread_view *thread) {
    const bool is_new = adapter->judged.tid != thread->tid ||
                        adapter->judged.previous_instruction != thread->previous_instruction;
    adapter->judged.tid = thread->tid;
    adapter->judged.previous_instruction = thread->previous_instruction;
    return is_new;
}

struct stop journey_conclude(struct adapter *adapter, struct run_result result, bool is_reverse) {
    struct thread_view thread = {0};
    present_forget(adapter);
    session_find_thread(adapter->session, result.tid, &thread);
    note_position(adapter, &thread);
    return stop_of(result, is_reverse);
}

/* An interpreter's traps change with every stop, so they are only lent to the adapter's for one run. */
static struct run_result move_with(struct adapter *adapter, struct movement how,
                                   const struct trap_set *lent) {
    struct trap_set *traps = &adapter->traps;
    const size_t breakpoints = traps->breakpoints.count;
    const size_t watchpoints = traps->watchpoints.count;
    VECTOR_EACH(breakpoint, &lent->breakpoints) {
        VECTOR_PUSH(&traps->breakpoints, *breakpoint);
        VECTOR_PUSH(&traps->tags, WAYMARK_TAG);
    }
    VECTOR_EACH(watchpoint, &lent->watchpoints) {
        VECTOR_PUSH(&traps->watchpoints, *watchpoint);
    }
    adapter->is_travelling = true;
    const struct run_result result = session_move(adapter->session, traps, how);
    adapter->is_travelling = false;
    traps->breakpoints.count = traps->tags.count = breakpoints;
    traps->watchpoints.count = watchpoints;
    return result;
}

static struct run_result move(struct adapter *adapter, struct movement how, struct waymarks waymarks) {
    present_forget(adapter);
    placements_update(adapter);
    hits_note_bits(adapter);
    for (size_t index = 0; index < waymarks.count; index++) {
        trap_set_add_breakpoint(&adapter->traps, waymarks.items[index], WAYMARK_TAG);
    }
    const struct trap_set *lent = adapter->interpreted->lay_traps(adapter, how.is_reverse);
    const struct run_result result = move_with(adapter, how, lent != NULL ? lent : &(struct trap_set){0});
    for (size_t index = 0; index < waymarks.count; index++) {
        trap_set_remove_breakpoint(&adapter->traps, waymarks.items[index].address, WAYMARK_TAG);
    }
    return result;
}

static bool is_waymark(struct waymarks waymarks, uint64_t pc) {
    for (size_t index = 0; index < waymarks.count; index++) {
        if (waymarks.items[index].address == pc) {
            return true;
        }
    }
    return false;
}

/* Whether a movement is over, given why the session has stopped. */
static bool is_over(struct adapter *adapter, struct movement how, struct waymarks waymarks,
                    const struct run_result *result, struct stop *stop) {
    struct thread_view thread = {0};
    const bool has_thread = session_find_thread(adapter->session, result->tid, &thread);
    const uint64_t pc = thread.registers.value[RIP];
    switch (result->reason) {
    case STOPPED_BY_REQUEST:
        return false;
    case STOPPED_AFTER_EXEC:
        adapter->are_placed = false;
        return how.is_step || waymarks.count > 0;
    case STOPPED_BEFORE_SIGNAL:
        if (!note_position(adapter, &thread) && adapter->stop.kind == STOP_AT_END && !how.is_reverse) {
            return false; /* it is the signal that the process was shown to die of */
        }
        return (adapter->traps.passed_signals & SIGNAL_BIT(result->signal.si_signo)) == 0;
    case STOPPED_BY_WATCHPOINT:
        if (result->writer.pid != 0) {
            wire_say(&adapter->wire, "Process %u wrote to the watched memory, before its event %lu.",
                     result->writer.pid, result->writer.event);
        }
        return hits_at_data(adapter, result->watch_address, stop) || (how.is_step && result->tid == how.tid);
    case STOPPED_AT_GOAL:
    case STOPPED_AT_BREAKPOINT:
        break;
    default:
        return true;
    }
    const bool has_stepped = result->reason == STOPPED_AT_GOAL;
    if (has_thread && note_position(adapter, &thread) && !(has_stepped && how.is_reverse)) {
        hits_at_code(adapter, pc, stop);
    }
    adapter->are_placed &= !placements_is_loader_hook(adapter, pc);
    return stop->breakpoint != NULL || has_stepped || (result->tid == how.tid && is_waymark(waymarks, pc));
}

static struct stop travel(struct adapter *adapter, struct movement how, struct waymarks waymarks) {
    adapter->interpreted->set_out(adapter, how.is_reverse);
    for (;;) {
        journey_should_stop(adapter, 0);
        adapter->serve_light_requests(adapter);
        if (wire_wants_halt(&adapter->wire)) {
            return (struct stop){.kind = STOP_PAUSED, .tid = how.tid};
        }
        session_forget_interrupt(adapter->session);
        const struct run_result result = move(adapter, how, waymarks);
        struct stop stop = stop_of(result, how.is_reverse);
        const bool is_over_natively = is_over(adapter, how, waymarks, &result, &stop);
        if (adapter->interpreted->notice(adapter, how.is_reverse, &result, &stop) || is_over_natively) {
            return stop;
        }
    }
}

struct stop journey_run(struct adapter *adapter, uint32_t tid, bool is_reverse, struct waymarks waymarks) {
    return travel(adapter, (struct movement){.is_reverse = is_reverse, .tid = tid}, waymarks);
}

struct stop journey_instruction(struct adapter *adapter, uint32_t tid, bool is_reverse) {
    return travel(adapter, (struct movement){.is_reverse = is_reverse, .is_step = true, .tid = tid},
                  (struct waymarks){0});
}

struct stop journey_to_time(struct adapter *adapter, uint32_t tid, uint64_t time) {
    const struct goal goal = {.kind = GOAL_TIME, .tid = tid, .number = time};
    return journey_conclude(adapter, session_seek(adapter->session, goal), false);
}
