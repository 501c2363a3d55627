#include "host/record/drain.h"

#include <pthread.h>

#include "host/record/keeper.h"
#include "host/record/lifeline.h"
#include "host/trace/hold.h"

#define CLOCK_INTERVAL (5 * MILLISECOND)
/* Larger chunks compress better, and older ones lose more if the recorder is killed. */
#define ENOUGH_BYTES (RING_BYTES / 8)
#define LONG_ENOUGH (200 * MILLISECOND)
#define URGENT_BYTES (RING_BYTES * 3 / 4)

struct drain {
    struct session *session;
    pthread_t thread;
    uint64_t event_at_last_sweep;
    uint64_t progress;
    uint32_t epoch;        /* in which that was noted */
    uint64_t hold_request; /* as of the last sweep */
    _Atomic bool is_finishing;
    _Atomic bool is_retired[MAX_SPACES];
};

static void make_room(struct space *space, uint64_t drained) {
    space->drained = drained;
    if (atomic_exchange(&space->writer_waiting, false)) {
        futex_wake(&space->writer_waiting, 1);
    }
}

/* The counts are in the program's reach, so a wild store must not make us read outside the ring. */
static void take_events(struct session *session, uint32_t slot, uint64_t end) {
    struct space *space = &session->arena->spaces[slot];
    uint64_t drained = space->drained;
    uint64_t pending = min_u64(end - drained, RING_BYTES);
    bool is_urgent = pending >= URGENT_BYTES;
    const struct stream_place place = {space->drained_epoch, space->stream, space->first_event};
    while (pending > 0) {
        uint64_t size = min_u64(pending, RING_BYTES - drained % RING_BYTES);
        const uint8_t *bytes = arena_ring(session->arena, slot) + drained % RING_BYTES;
        if (!trace_writer_append(session->writer, place, bytes, size, is_urgent)) {
            session_abandon(session);
        }
        pending -= size;
        make_room(space, drained += size);
    }
}

/* It takes little at a time, so that no ring of events fills meanwhile. */
static void take_pages(struct session *session, uint32_t slot) {
    struct space *space = &session->arena->spaces[slot];
    uint64_t drained = space->drained;
    for (uint64_t pages = min_u64(space->written - drained, ENOUGH_BYTES) / PAGE_BYTES; pages > 0;
         pages--, drained += PAGE_BYTES) {
        uint64_t place = page_down(drained % RING_BYTES);
        keeper_take_page(session->keeper, slot, space->page_addresses[place / PAGE_BYTES],
                         arena_ring(session->arena, slot) + place);
    }
    if (drained != space->written) {
        session->arena->drain_bell++;
    }
    make_room(space, drained);
}

static void empty_ring(struct session *session, uint32_t slot) {
    struct space *space = &session->arena->spaces[slot];
    if (space->is_carrier && session->keeper != NULL) {
        take_pages(session, slot);
        return;
    }
    uint64_t written = space->written;
    uint32_t epoch = space->epoch;
    if (epoch != space->drained_epoch) {
        take_events(session, slot, space->epoch_start);
        space->drained_epoch = epoch;
        futex_wake(&space->drained_epoch, 1);
        written = max_u64(written, space->drained);
    }
    take_events(session, slot, written);
    if (session->keeper != NULL) {
        arena_ring_bell(&session->arena->message_bell); /* the window may be full */
    }
}

static void visit_rings(struct drain *drain, bool takes_everything) {
    struct arena *arena = drain->session->arena;
    for (uint32_t slot = 0; slot < min_u64(arena->space_limit, MAX_SPACES); slot++) {
        if (!arena->space_in_use[slot]) {
            continue;
        }
        const struct space *space = &arena->spaces[slot];
        bool is_retired = atomic_exchange(&drain->is_retired[slot], false);
        if (takes_everything || is_retired || space->is_carrier || space->epoch != space->drained_epoch ||
            space->written - space->drained >= ENOUGH_BYTES) {
            empty_ring(drain->session, slot);
        }
        if (is_retired) {
            arena->space_in_use[slot] = false;
        }
    }
}

/* An event that had its number by the last sweep has had time to be finished, and so was emptied out by this
 * one. */
static void note_progress(struct drain *drain) {
    struct session *session = drain->session;
    /* Each segment has its own, as the last one with news may be dropped. */
    if (drain->event_at_last_sweep > drain->progress ||
        (drain->epoch != session->arena->epoch && drain->event_at_last_sweep != 0)) {
        drain->epoch = session->arena->epoch;
        drain->progress = drain->event_at_last_sweep;
        struct value_record record = {.value = (int64_t)drain->progress};
        trace_writer_note(session->writer, RECORD_PROGRESS, &record, sizeof record, NULL, 0);
        trace_writer_flush(session->writer);
    }
    uint64_t latest = session->arena->last_event;
    drain->event_at_last_sweep = session->arena->closed ? 0 : latest;
}

/* A request that was there before the last sweep is covered by the progress that has been noted since. */
static void answer_hold(struct drain *drain, uint64_t request) {
    struct session *session = drain->session;
    if (session->keeper != NULL) {
        keeper_hold(session->keeper, request != 0);
    }
    if (request != 0 && request == drain->hold_request &&
        (session->keeper == NULL || keeper_is_settled(session->keeper))) {
        trace_writer_flush(session->writer);
        hold_answer(session->hold_listener, request);
    }
    drain->hold_request = request;
}

static void *run(void *argument) {
    struct drain *drain = argument;
    struct arena *arena = drain->session->arena;
    uint64_t last_sweep = 0;
    for (bool is_last = false; !is_last;) {
        uint32_t bell = arena->drain_bell;
        is_last = drain->is_finishing;
        uint64_t now = sys_clock(CLOCK_MONOTONIC) - arena->start_time;
        arena->now = now;
        bool sweeps = is_last || now - last_sweep >= LONG_ENOUGH;
        last_sweep = sweeps ? now : last_sweep;
        visit_rings(drain, sweeps);
        if (sweeps && !is_last) {
            uint64_t request = hold_request(drain->session->hold_listener);
            note_progress(drain);
            answer_hold(drain, request);
        }
        if (!is_last) {
            futex_wait(&arena->drain_bell, bell, CLOCK_INTERVAL);
        }
    }
    return NULL;
}

struct drain *drain_start(struct session *session) {
    struct drain *drain = heap_allocate(sizeof *drain);
    drain->session = session;
    session->drain = drain;
    lifeline_hold(session->arena);
    int error = pthread_create(&drain->thread, NULL, run, drain);
    if (error != 0) {
        failure_note("cannot start a thread: %s; check ulimit -u", strerror(error));
        free(drain);
        return NULL;
    }
    return drain;
}

void drain_retire(struct drain *drain, uint32_t space) {
    drain->is_retired[space] = true;
}

void drain_finish(struct drain *drain) {
    drain->is_finishing = true;
    arena_ring_bell(&drain->session->arena->drain_bell);
    pthread_join(drain->thread, NULL);
    free(drain);
}
