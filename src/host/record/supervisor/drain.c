#include "host/record/supervisor/drain.h"

#include <pthread.h>

#include "host/trace/hold.h"

#define CLOCK_INTERVAL (5 * MILLISECOND)
/* Larger chunks compress better, and older ones lose more if the recorder is killed. */
#define ENOUGH_BYTES (RING_BYTES / 8)
#define LONG_ENOUGH (200 * MILLISECOND)
#define URGENT_BYTES (RING_BYTES * 3 / 4)

struct drain {
    struct recorder *recorder;
    struct epochs *epochs;
    int hold_listener;
    pthread_t thread;
    uint64_t event_at_last_sweep;
    uint64_t progress;
    uint32_t epoch;        /* in which that was noted */
    uint64_t hold_request; /* as of the last sweep */
    _Atomic bool is_finishing;
};

static void make_room(struct slot *slot, struct ring *ring, uint64_t drained) {
    ring->drained = slot->drained = drained;
    if (atomic_exchange(&ring->writer_waiting, false)) {
        futex_wake(&ring->writer_waiting, 1);
    }
}

/* `end` is the writer's word, so it must not make us read outside the ring. */
static void take_events(struct recorder *recorder, uint32_t index, struct mailbox *mailbox, uint64_t end) {
    struct slot *slot = &recorder->slots.all[index];
    uint64_t drained = slot->drained;
    uint64_t pending = end < drained ? 0 : min_u64(end - drained, RING_BYTES);
    bool is_urgent = pending >= URGENT_BYTES;
    const struct stream_place place = {slot->drained_epoch, slot->stream, slot->first_event};
    do {
        uint64_t size = min_u64(pending, RING_BYTES - drained % RING_BYTES);
        const uint8_t *bytes = mailbox_ring_bytes(mailbox, index) + drained % RING_BYTES;
        if (size > 0 && !trace_writer_append(recorder->writer, place, bytes, size, is_urgent)) {
            recorder_abandon(recorder);
        }
        pending -= size;
        make_room(slot, &mailbox->rings[index], drained += size);
    } while (pending > 0);
}

/* It takes little at a time, so that no ring of events fills meanwhile. */
static void take_pages(struct drain *drain, uint32_t index) {
    struct slot *slot = &drain->recorder->slots.all[index];
    struct ring *ring = slots_ring(&drain->recorder->slots, index);
    uint64_t drained = slot->drained;
    for (uint64_t pages = min_u64(ring->written - drained, ENOUGH_BYTES) / PAGE_BYTES; pages > 0;
         pages--, drained += PAGE_BYTES) {
        uint64_t place = drained % RING_BYTES;
        epochs_take_page(drain->epochs, index, ring->page_addresses[place / PAGE_BYTES],
                         mailbox_ring_bytes(slot->mailbox->memory, index) + place);
    }
    if (drained != ring->written) {
        drain->recorder->segments.arena->drain_bell++;
    }
    make_room(slot, ring, drained);
}

static void visit_stream(struct drain *drain, uint32_t index, bool takes_everything) {
    struct recorder *recorder = drain->recorder;
    struct slot *slot = &recorder->slots.all[index];
    struct mailbox *mailbox = slot->mailbox->memory;
    struct ring *ring = &mailbox->rings[index];
    uint64_t written = ring->written;
    uint32_t epoch = ring->epoch;
    if (epoch != slot->drained_epoch) {
        take_events(recorder, index, mailbox, ring->epoch_start);
        ring->drained_epoch = slot->drained_epoch = epoch;
        futex_wake(&ring->drained_epoch, 1);
    } else if (!takes_everything && !ring->writer_waiting && written - slot->drained < ENOUGH_BYTES) {
        return;
    }
    take_events(recorder, index, mailbox, written);
    if (drain->epochs != NULL) {
        arena_ring_bell(&recorder->segments.arena->message_bell); /* there may be too much to keep */
    }
}

static void visit_rings(struct drain *drain, bool takes_everything) {
    for (uint32_t index = 0; index < drain->recorder->segments.tables->space_limit; index++) {
        struct slot *slot = &drain->recorder->slots.all[index];
        enum slot_use use = slot->use;
        bool is_retired = use != SLOT_FREE && slot->is_retired;
        if (use == SLOT_SPACE) {
            visit_stream(drain, index, takes_everything || is_retired);
        } else if (use == SLOT_PAGES) {
            take_pages(drain, index);
        }
        if (is_retired) {
            slot->use = SLOT_FREE;
        }
    }
}

/* An event that had its number by the last sweep has had time to be finished, and so was emptied out by this
 * one. */
static void note_progress(struct drain *drain) {
    struct recorder *recorder = drain->recorder;
    /* Each segment has its own, as the last one with news may be dropped. */
    if (drain->event_at_last_sweep > drain->progress ||
        (drain->epoch != recorder->segments.tables->epoch && drain->event_at_last_sweep != 0)) {
        drain->epoch = recorder->segments.tables->epoch;
        drain->progress = drain->event_at_last_sweep;
        struct value_record record = {.value = (int64_t)drain->progress};
        trace_writer_note(recorder->writer, RECORD_PROGRESS, &record, sizeof record, NULL, 0);
        trace_writer_flush(recorder->writer);
    }
    uint64_t latest = recorder->segments.arena->last_event;
    drain->event_at_last_sweep = recorder->segments.tables->is_closed ? 0 : latest;
}

/* A request that was there before the last sweep is covered by the progress that has been noted since. */
static void answer_hold(struct drain *drain, uint64_t request) {
    struct recorder *recorder = drain->recorder;
    if (drain->epochs != NULL) {
        epochs_hold(drain->epochs, request != 0);
    }
    if (request != 0 && request == drain->hold_request &&
        (drain->epochs == NULL || epochs_are_settled(drain->epochs))) {
        trace_writer_flush(recorder->writer);
        hold_answer(drain->hold_listener, request);
    }
    drain->hold_request = request;
}

static void *run(void *argument) {
    struct drain *drain = argument;
    struct arena *arena = drain->recorder->segments.arena;
    uint64_t last_sweep = 0;
    for (bool is_last = false; !is_last;) {
        uint32_t bell = arena->drain_bell;
        is_last = drain->is_finishing;
        uint64_t now = sys_clock(CLOCK_MONOTONIC) - drain->recorder->segments.tables->start_time;
        arena->now = now;
        bool sweeps = is_last || now - last_sweep >= LONG_ENOUGH;
        last_sweep = sweeps ? now : last_sweep;
        visit_rings(drain, sweeps);
        if (sweeps && !is_last) {
            uint64_t request = hold_request(drain->hold_listener);
            note_progress(drain);
            answer_hold(drain, request);
        }
        if (!is_last) {
            futex_wait(&arena->drain_bell, bell, CLOCK_INTERVAL);
        }
    }
    return NULL;
}

struct drain *drain_start(struct recorder *recorder, struct epochs *epochs) {
    struct drain *drain = heap_allocate(sizeof *drain);
    drain->recorder = recorder;
    drain->epochs = epochs;
    drain->hold_listener = hold_listen(recorder->directory);
    int error = pthread_create(&drain->thread, NULL, run, drain);
    if (error != 0) {
        failure_note("cannot start a thread: %s; check ulimit -u", strerror(error));
        free(drain);
        return NULL;
    }
    return drain;
}

void drain_finish(struct drain *drain) {
    drain->is_finishing = true;
    arena_ring_bell(&drain->recorder->segments.arena->drain_bell);
    pthread_join(drain->thread, NULL);
    free(drain);
}
