#include "guest/recorder/snapshots/snapshot.h"

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/ring.h"
#include "guest/recorder/code/affinity.h"
#include "guest/recorder/code/patches.h"
#include "guest/recorder/memory/contents.h"
#include "guest/recorder/memory/growth.h"
#include "guest/recorder/memory/objects.h"
#include "guest/recorder/memory/page_digests.h"
#include "guest/recorder/memory/tracking.h"
#include "guest/recorder/snapshots/page_sender.h"
#include "guest/recorder/syscalls/local_segments.h"
#include "guest/recorder/turns/events.h"
#include "guest/recorder/turns/turn.h"

static void begin_thread(struct thread *thread) {
    event_begin_aside(thread, STOP_START, runtime.epoch);
    struct registers_record all = {.mask = ALL_REGISTERS};
    event_add(RECORD_REGISTERS, &all, sizeof all, &thread->registers, sizeof thread->registers);
    struct xstate state = turn_of(thread)->xstate;
    xstate_normalise(&TABLES->xstate, state.bytes, TABLES->xstate.mask);
    event_add_xstate(RECORD_XSTATE, &state);
    /* A thread that was attached to begins with its first snapshot. */
    if (past_of(thread)->first_event == 0) {
        past_of(thread)->first_event = ARENA->last_event;
    }
    struct past_record past = {.first_event = past_of(thread)->first_event,
                               .last_event = thread->process->last_event,
                               .last_time = thread->process->last_event_time};
    memcpy(past.signal, &past_of(thread)->signal, sizeof past.signal);
    EVENT_ADD(RECORD_PAST, &past);
}

static void restate_memory(void) {
    growth_catch_up();
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        mapping_describe(entry);
    }
    growth_record_gaps(0, UINT64_MAX);
    struct record marker;
    EVENT_ADD(RECORD_SNAPSHOT_PAGES, &marker);
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        if (objects_has_unknown_contents(entry)) {
            contents_record(entry);
        } else if (!page_sender_can_take(entry)) {
            contents_record_own(entry);
        }
    }
    patches_restate();
    affinity_restate();
    local_segments_restate();
    page_digests_restate_next();
}

/* At most this much memory is written as effects, while the program waits. */
static uint64_t bytes_in_events(void) {
    uint64_t bytes = 0;
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        bytes +=
            page_sender_can_take(entry) || entry->protection == PROT_NONE ? 0 : entry->end - entry->start;
    }
    return bytes;
}

static void take(bool forks, uint64_t event_bytes, uint64_t page_bytes) {
    const int64_t slot = MESSAGES_ASK(MESSAGE_SNAPSHOT, .value = (int64_t)event_bytes, .detail = page_bytes);
    /* It stays as it is now until the pages have been sent. */
    runtime.epoch = TABLES->epoch;
    /* Even with no snapshot, so that a reader can tell that one is missing. */
    if (slot >= 0 || runtime_is_recording()) {
        ring_enter_epoch(runtime.epoch);
    }
    if (slot < 0) {
        return;
    }
    runtime.work = 0;
    turn_set_aside();
    begin_thread(thread_current());
    restate_memory();
    event_commit();
    FOR_EACH_THREAD(thread) {
        if (thread != thread_current() && thread->has_started) {
            begin_thread(thread);
            event_commit();
        }
    }
    page_sender_send((uint32_t)slot, forks);
}

void snapshot_take(void) {
    const bool forks = page_sender_may_fork();
    take(forks, bytes_in_events(), forks ? page_sender_awaited_bytes() : tracking_private_bytes());
}

/* A child would keep the program's file busy after its end. So the process sends its own pages, which holds
 * up nobody else unless they share memory with it. */
void snapshot_take_last(enum event_stop next) {
    if (runtime.work < TABLES->work_for_last_snapshot || !runtime_is_recording() ||
        runtime.thread_count != thread_current()->process->thread_count ||
        MESSAGES_ASK(MESSAGE_ENDING, .value = (int64_t)bytes_in_events()) != 0) {
        return;
    }
    event_commit();
    turn_group_size() > 1 ? snapshot_take() : take(false, 0, 0);
    event_begin(next, 0);
}
