#include "host/session/history.h"

#include "host/session/leaps.h"
#include "host/session/lookback.h"

/* The snapshot back to which the timeline is to search by itself, or NULL if that is to the program's start.
 * It has checkpoints near the present, and further back the workers are quicker. */
static const struct own_snapshot *find_floor(const struct session *session, uint64_t *time) {
    const struct moment now = debuggee_moment(session->debuggee);
    const struct own_snapshot *earlier =
        snapshots_find(&session->snapshots, session->trace, now.earlier_snapshot.segment);
    if (earlier != NULL && now.earlier_snapshot.time > now.image_start) {
        *time = now.earlier_snapshot.time;
        return earlier;
    }
    *time = 0;
    return leaps_has_hidden_past(session) ? session->first_snapshot : NULL;
}

/* The timeline must have something before the moment, or a search from there would get nowhere. */
static struct run_result go_to_ceiling(struct session *session, struct moment_name ceiling) {
    return leaps_approach(session, ceiling.event - (ceiling.steps == 0))
               ? timeline_seek_name(session->timeline, ceiling)
               : (struct run_result){.reason = STOPPED_BY_FAILURE};
}

/* An interrupted search stops where nothing later is hit, so that another misses nothing. */
static struct run_result give_up(struct session *session, struct moment_name cleared,
                                 enum stop_reason reason) {
    leaps_return(session, cleared);
    return (struct run_result){.reason = reason == STOPPED_BY_REQUEST ? reason : STOPPED_BY_FAILURE,
                               .tid = debuggee_moment(session->debuggee).tid};
}

/* If there is no hit, *floor is left as a snapshot of the program, unless the session is at its start. */
static struct run_result search(struct session *session, const struct traps *traps,
                                const struct own_snapshot **floor) {
    for (struct reverse_bounds bounds = {0};;) {
        *floor = find_floor(session, &bounds.floor);
        const bool has_run = timeline_after_last_instruction(session->debuggee) > bounds.floor;
        struct run_result result = timeline_reverse_continue(session->timeline, traps, bounds);
        if (result.reason != STOPPED_AT_END || *floor == NULL || traps_are_empty(traps)) {
            return result;
        }
        const struct lookback found = lookback_run(session, traps, *floor);
        if (found.outcome == LOOKBACK_NOTHING) {
            return result;
        }
        result.reason = found.outcome == LOOKBACK_NEAR ? go_to_ceiling(session, found.ceiling).reason
                                                       : STOPPED_BY_REQUEST;
        if (result.reason != STOPPED_AT_GOAL) {
            return give_up(session, found.cleared, result.reason);
        }
        bounds.has_run_since |= has_run || found.has_run_since;
    }
}

struct run_result history_reverse_continue(struct session *session, const struct traps *traps) {
    const struct own_snapshot *floor;
    struct run_result result = search(session, traps, &floor);
    if (result.reason == STOPPED_AT_END && floor != NULL) {
        result = leaps_to_event(session, leaps_first_event_of(session, floor));
        result.reason = result.reason == STOPPED_AT_GOAL ? STOPPED_AT_END : result.reason;
    }
    return result;
}

struct run_result history_reverse_step(struct session *session, const struct traps *traps, uint32_t tid) {
    struct thread_view view;
    while (timeline_find_thread(session->timeline, tid, &view) && view.began_earlier &&
           view.previous_instruction == TIME_NEVER) {
        const struct run_result result = leaps_reach_further(session);
        if (result.reason != STOPPED_AT_GOAL) {
            return result;
        }
    }
    return timeline_reverse_step(session->timeline, traps, tid);
}

struct run_result history_last_change(struct session *session, uint64_t address, uint64_t size) {
    uint64_t time;
    const struct own_snapshot *floor = find_floor(session, &time);
    const struct watchpoint watchpoint = {address, size, WATCH_CHANGE};
    return floor == NULL
               ? timeline_last_change(session->timeline, address, size)
               : search(session, &(struct traps){.watchpoints = &watchpoint, .watchpoint_count = 1}, &floor);
}
