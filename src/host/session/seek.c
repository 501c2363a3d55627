#include "host/session/seek.h"

#include "host/session/bookmarks.h"
#include "host/session/diversion.h"
#include "host/session/inspect.h"
#include "host/session/movement.h"
#include "host/session/opening.h"
#include "host/session/state.h"

static bool prepare(struct session *session) {
    session_forget_deferred_stop(session);
    return session_end_diversion(session);
}

static struct run_result seek_time(struct session *session, uint64_t time, uint32_t tid) {
    struct run_result result =
        timeline_revisit(session->timeline, time, (struct run_result){.reason = STOPPED_AT_GOAL, .tid = tid});
    if (result.reason == STOPPED_AT_END) {
        failure_note("this process ends before step %lu", time);
    }
    return result;
}

static struct run_result seek_event(struct session *session, uint64_t event) {
    struct run_result result = timeline_seek_event(session->timeline, event);
    if (result.reason == STOPPED_AT_END) {
        failure_note("there is no event %lu to go to: this process ends after event %lu", event,
                     session_moment(session).event);
    }
    return result;
}

static struct run_result seek_ticks(struct session *session, uint32_t tid, uint64_t ticks) {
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
    struct run_result result = timeline_seek_name(session->timeline, name);
    result.tid = tid != 0 ? tid : result.tid;
    return result;
}

static struct run_result seek_bookmark(struct session *session, uint64_t id) {
    const struct bookmark *bookmark = session_find_bookmark(session, id);
    if (bookmark == NULL) {
        return (struct run_result){.reason = STOPPED_AT_END};
    }
    return bookmark->time == TIME_NEVER ? seek_moment(session, bookmark->name, bookmark->tid)
                                        : seek_time(session, bookmark->time, bookmark->tid);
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
        return timeline_seek(session->timeline, 0);
    }
}

bool session_check_value(struct session *session, struct watched_value value) {
    uint8_t byte;
    return (value.size > 0 && value.size <= UINT64_MAX - value.address &&
            session_read(session, value.address, &byte, 1) == 1) ||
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
    const uint64_t origin = session_moment(session).time;
    const uint64_t bits = read_bits(session, value);
    struct run_result result;
    do {
        result = timeline_last_change(session->timeline, value.address, value.size);
    } while (result.reason == STOPPED_BY_WATCHPOINT && value.mask != 0 && read_bits(session, value) == bits);
    bool has_strayed = result.reason == STOPPED_AT_END && session_moment(session).time != origin;
    return has_strayed ? timeline_revisit(session->timeline, origin, result) : result;
}
