#include "host/record/supervisor/drain.h"

#include <pthread.h>

#include "host/record/supervisor/frontier.h"
#include "host/trace/hold.h"

#define CLOCK_INTERVAL (5 * MILLISECOND)
/* Larger chunks compress better, and older ones lose more if the recorder is killed. */
#define ENOUGH_BYTES (RING_BYTES / 8)
#define LONG_ENOUGH (200 * MILLISECOND)
#define URGENT_BYTES (RING_BYTES * 3 / 4)
/* The most that a failure which comes with no warning, such as a quota's, may cost: a share of what is
 * written. */
#define SHARE_AT_RISK 8
#define SHARE_OF_ROOM 16 /* for one piece */
#define SMALLEST_PIECE (16 * KIB)

struct drain {
    struct recorder *recorder;
    struct epochs *epochs;
    int hold_listener;
    pthread_t thread;
    uint64_t event_at_last_sweep;
    uint64_t progress;
    uint32_t epoch;        /* in which that was noted */
    uint64_t hold_request; /* as of the last sweep */
    uint64_t taken_bytes;
    uint64_t secured_bytes; /* as many had been taken when they were last secured */
    bool has_secured_end;
    _Atomic bool is_finishing;
    struct frontier frontiers[MAX_SPACES];
};

static void make_room(struct slot *slot, struct ring *ring, uint64_t drained) {
    ring->drained = slot->drained = drained;
    if (atomic_exchange(&ring->writer_waiting, false)) {
        futex_wake(&ring->writer_waiting, 1);
    }
}

static struct frontier *frontier_of(struct drain *drain, uint32_t index) {
    const struct slot *slot = &drain->recorder->slots.all[index];
    struct frontier *frontier = &drain->frontiers[index];
    if (frontier->stream != slot->stream) {
        *frontier = (struct frontier){.stream = slot->stream, .last_event = slot->first_event};
    }
    return frontier;
}

/* `end` is the writer's word, so it must not make us read outside the ring. */
static void take_events(struct drain *drain, uint32_t index, struct mailbox *mailbox, uint64_t end) {
    struct recorder *recorder = drain->recorder;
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
        frontier_pass(frontier_of(drain, index), bytes, size);
        drain->taken_bytes += size;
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

/* It stops at the start of a new epoch, if `most` does not reach past that. */
static void take_from_stream(struct drain *drain, uint32_t index, uint64_t most) {
    struct recorder *recorder = drain->recorder;
    struct slot *slot = &recorder->slots.all[index];
    struct mailbox *mailbox = slot->mailbox->memory;
    struct ring *ring = &mailbox->rings[index];
    uint64_t end = min_u64(ring->written, slot->drained + most);
    uint32_t epoch = ring->epoch;
    if (epoch != slot->drained_epoch && (most == RING_BYTES || end >= ring->epoch_start)) {
        take_events(drain, index, mailbox, ring->epoch_start);
        ring->drained_epoch = slot->drained_epoch = epoch;
        futex_wake(&ring->drained_epoch, 1);
    }
    take_events(drain, index, mailbox, end);
    if (recorder->drops_epochs) {
        arena_ring_bell(&recorder->segments.arena->message_bell); /* there may be too much to keep */
    }
}

static bool is_due(const struct drain *drain, uint32_t index) {
    const struct slot *slot = &drain->recorder->slots.all[index];
    const struct ring *ring = slots_ring(&drain->recorder->slots, index);
    return slot->is_retired || ring->epoch != slot->drained_epoch || ring->writer_waiting ||
           ring->written - slot->drained >= ENOUGH_BYTES;
}

static void note_progress(struct drain *drain, uint64_t event) {
    if (drain->epochs != NULL && epochs_lack_start(drain->epochs)) {
        return;
    }
    struct recorder *recorder = drain->recorder;
    /* Each segment has its own, as the last one with news may be dropped. */
    if (event > drain->progress || (drain->epoch != recorder->segments.tables->epoch && event != 0)) {
        drain->epoch = recorder->segments.tables->epoch;
        drain->progress = max_u64(drain->progress, event);
        struct value_record record = {.value = (int64_t)drain->progress};
        trace_writer_note(recorder->writer, RECORD_PROGRESS, &record, sizeof record, NULL, 0);
        trace_writer_flush(recorder->writer);
    }
}

/* Lowers `whole` to the event up to which the trace lacks nothing. Returns the ring that has the earliest
 * event to take, if that is no later than `whole` was; or NO_SLOT. */
static uint32_t find_laggard(struct drain *drain, uint64_t *whole) {
    const struct slots *slots = &drain->recorder->slots;
    uint32_t laggard = NO_SLOT;
    uint64_t earliest = *whole;
    for (uint32_t index = 0; index < slots->segments->tables->space_limit; index++) {
        const struct slot *slot = &slots->all[index];
        if (slot->use != SLOT_SPACE) {
            continue;
        }
        struct mailbox *mailbox = slot->mailbox->memory;
        uint64_t until = frontier_whole_until(frontier_of(drain, index), mailbox_ring_bytes(mailbox, index),
                                              slot->drained);
        if (until < earliest && mailbox->rings[index].written > slot->drained) {
            earliest = until;
            laggard = index;
        }
        /* The ledger has yet to say whose stream this is. */
        bool is_nameless = __atomic_load_n(&slot->owner, __ATOMIC_RELAXED) != 0;
        *whole = min_u64(*whole, is_nameless ? slot->first_event : until);
    }
    return laggard;
}

/* Takes the events up to `horizon`, the earliest first, and notes how far the trace is whole before each
 * large piece. So wherever a write fails, little that went before it is lost. */
static void secure(struct drain *drain, uint64_t horizon, uint64_t piece) {
    /* A ring that lies about its events must not keep us here. */
    uint64_t pieces_left = drain->recorder->segments.tables->space_limit * (RING_BYTES / piece + 1);
    uint64_t whole = horizon;
    for (uint32_t index; (index = find_laggard(drain, &whole)) != NO_SLOT && pieces_left-- > 0;
         whole = horizon) {
        const struct slots *slots = &drain->recorder->slots;
        if (slots_ring(slots, index)->written - slots->all[index].drained >= SMALLEST_PIECE ||
            drain->taken_bytes - drain->secured_bytes >= piece) {
            note_progress(drain, whole);
            drain->secured_bytes = drain->taken_bytes;
        }
        take_from_stream(drain, index, piece);
    }
    note_progress(drain, whole);
    drain->secured_bytes = drain->taken_bytes;
}

static uint64_t piece_for(uint64_t room) {
    return page_down(min_u64(max_u64(room / SHARE_OF_ROOM, SMALLEST_PIECE), RING_BYTES));
}

static bool is_any_due(const struct drain *drain) {
    for (uint32_t index = 0; index < drain->recorder->segments.tables->space_limit; index++) {
        if (drain->recorder->slots.all[index].use == SLOT_SPACE && is_due(drain, index)) {
            return true;
        }
    }
    return false;
}

/* It makes for smaller chunks, so it is done only as often as the risk warrants. */
static void secure_if_wise(struct drain *drain, uint64_t room, bool sweeps) {
    struct recorder *recorder = drain->recorder;
    uint64_t horizon = recorder->segments.arena->last_event;
    if (recorder->segments.tables->is_closed) {
        if (recorder->has_failed && !drain->has_secured_end) {
            drain->has_secured_end = true;
            secure(drain, recorder->last_event, piece_for(room));
        }
        return;
    }
    bool is_risky = room < TRACE_WRITER_LITTLE_ROOM ||
                    drain->taken_bytes - drain->secured_bytes >= drain->secured_bytes / SHARE_AT_RISK;
    if (is_risky && (sweeps || is_any_due(drain))) {
        secure(drain, horizon, piece_for(room));
    }
}

static void visit_rings(struct drain *drain, bool sweeps, uint64_t piece) {
    for (uint32_t index = 0; index < drain->recorder->segments.tables->space_limit; index++) {
        struct slot *slot = &drain->recorder->slots.all[index];
        enum slot_use use = slot->use;
        bool is_retired = use != SLOT_FREE && slot->is_retired;
        if (use == SLOT_SPACE && (sweeps || is_due(drain, index))) {
            take_from_stream(drain, index, is_retired ? RING_BYTES : piece);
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
static void note_sweep(struct drain *drain) {
    struct recorder *recorder = drain->recorder;
    note_progress(drain, drain->event_at_last_sweep);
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
        uint64_t room = trace_writer_review_room(drain->recorder->writer);
        secure_if_wise(drain, room, sweeps);
        /* With little room, only what has come since it was secured is left, and that can wait its turn. */
        visit_rings(drain, sweeps,
                    drain->recorder->segments.tables->is_closed ? RING_BYTES : piece_for(room));
        if (sweeps && !is_last) {
            uint64_t request = hold_request(drain->hold_listener);
            note_sweep(drain);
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
