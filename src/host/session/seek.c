#include "host/session/seek.h"

#include "host/session/bookmarks.h"
#include "host/session/diversion.h"
#include "host/session/history.h"
#include "host/session/inspect.h"
#include "host/session/leaps.h"
#include "host/session/movement.h"
#include "host/session/opening.h"
#include "host/session/state.h"

/* The usual vm.mmap_min_addr. */
#define LOWEST_MAPPING (64 * KIB)

static bool prepare(struct session *session) {
    session_forget_deferred_stop(session);
    return session_end_diversion(session);
}

static struct run_result seek_time(struct session *session, uint64_t time, uint32_t tid) {
    struct run_result result =
        leaps_to_time(session, time, (struct run_result){.reason = STOPPED_AT_GOAL, .tid = tid});
    if (result.reason == STOPPED_AT_END) {
        failure_note("this process ends before step %lu", time);
    }
    return result;
}

static struct run_result seek_event(struct session *session, uint64_t event) {
    struct run_result result = leaps_to_event(session, event);
    if (result.reason == STOPPED_AT_END) {
        failure_note("there is no event %lu to go to: this process ends after event %lu", event,
                     session_moment(session).event);
    }
    return result;
}

/* Ticks count from the start of the present program, to which this goes unless the timeline has it. */
static bool prepare_ticks(struct session *session) {
    if (leaps_has_hidden_past(session)) {
        const uint64_t event = leaps_first_event_of(session, session->first_snapshot);
        if (!session_open_before(session, event - 1)) {
            return false;
        }
        session->counts_ticks = true;
        leaps_return(session, (struct moment_name){session_moment(session).pid, event, 0});
    }
    session->counts_ticks = true;
    return true;
}

static struct run_result seek_ticks(struct session *session, uint32_t tid, uint64_t ticks) {
    if (!prepare_ticks(session)) {
        return (struct run_result){.reason = STOPPED_BY_FAILURE, .tid = tid};
    }
    struct run_result result = timeline_seek_ticks(session->timeline, tid, ticks);
    if (result.reason == STOPPED_AT_END) {
        failure_note("thread %u ends before tick %lu", tid, ticks);
    }
    result.tid = tid;
    return result;
}

static struct run_result seek_moment(struct session *session, struct moment_name name, uint32_t tid) {
    if (!session_holds(session, name) && !session_open_again(session, name)) {
        return (struct run_result){.reason = STOPPED_AT_END};
    }
    if (!leaps_approach(session, name.event)) {
        return (struct run_result){.reason = STOPPED_BY_FAILURE, .tid = tid};
    }
    struct run_result result = timeline_seek_name(session->timeline, name);
    result.tid = tid != 0 ? tid : result.tid;
    return result;
}

static struct run_result seek_bookmark(struct session *session, uint64_t id) {
    const struct bookmark *bookmark = session_find_bookmark(session, id);
    if (bookmark == NULL) {
        return (struct run_result){.reason = STOPPED_AT_END};
    }
    return bookmark->time == TIME_NEVER
               ? seek_moment(session, bookmark->name, bookmark->tid)
               : timeline_revisit(session->timeline, bookmark->time,
                                  (struct run_result){.reason = STOPPED_AT_GOAL, .tid = bookmark->tid});
}

struct run_result session_seek(struct session *session, struct goal goal) {
    if (!prepare(session)) {
        return (struct run_result){.reason = STOPPED_BY_FAILURE, .tid = goal.tid};
    }
    switch (goal.kind) {
    case GOAL_TIME:
        return seek_time(session, goal.number, goal.tid);
    case GOAL_EVENT:
        return seek_event(session, goal.number);
    case GOAL_TICKS:
        return seek_ticks(session, goal.tid, goal.number);
    case GOAL_BOOKMARK:
        return seek_bookmark(session, goal.number);
    case GOAL_MOMENT:
        return seek_moment(session, goal.moment, goal.tid);
    default:
        return leaps_approach(session, 0) ? timeline_seek(session->timeline, 0)
                                          : (struct run_result){.reason = STOPPED_BY_FAILURE};
    }
}

struct run_result session_count_ticks(struct session *session) {
    struct run_result result = {.reason = STOPPED_AT_GOAL};
    if (leaps_has_hidden_past(session)) {
        result = session_end_diversion(session) ? leaps_reach_program(session)
                                                : (struct run_result){.reason = STOPPED_BY_FAILURE};
    }
    session->counts_ticks = result.reason == STOPPED_AT_GOAL;
    return result;
}

bool session_check_value(struct session *session, struct watched_value value) {
    return (value.size > 0 && value.size <= UINT64_MAX - value.address &&
            ((value.address >= LOWEST_MAPPING && value.address < USER_ADDRESS_END) ||
             session_read(session, value.address, &(uint8_t){0}, 1) == 1)) ||
           failure("cannot watch %lu bytes at 0x%lx: no memory is there", value.size, value.address);
}

static uint64_t read_bits(struct session *session, struct watched_value value) {
    uint64_t bits = 0;
    session_read(session, value.address, &bits, min_u64(value.size, sizeof bits));
    return bits & value.mask;
}

/* Changes to the neighbours of a bit-field do not count. */
struct run_result session_go_to_last_change(struct session *session, struct watched_value value) {
    if (!prepare(session)) {
        return (struct run_result){.reason = STOPPED_BY_FAILURE};
    }
    const struct moment start = session_moment(session);
    const bool has_reported = timeline_has_reported(session->timeline);
    const uint64_t bits = read_bits(session, value);
    struct run_result result;
    do {
        result = history_last_change(session, value.address, value.size);
    } while (result.reason == STOPPED_BY_WATCHPOINT && value.mask != 0 && read_bits(session, value) == bits);
    bool has_strayed = result.reason == STOPPED_AT_END && session_moment(session).time != start.time;
    if (has_strayed) {
        result.tid = start.tid;
        result = leaps_to_time(session, start.time, result);
        timeline_set_reported(session->timeline, has_reported && result.reason == STOPPED_AT_END);
    }
    return result;
}
