#include "guest/recorder/snapshots/snapshot.h"

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/ring.h"
#include "guest/recorder/code/affinity.h"
#include "guest/recorder/code/patches.h"
#include "guest/recorder/memory/contents.h"
#include "guest/recorder/memory/growth.h"
#include "guest/recorder/memory/objects.h"
#include "guest/recorder/memory/page_digests.h"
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

void snapshot_take(void) {
    runtime.epoch = TABLES->epoch;
    int64_t slot = MESSAGES_ASK(MESSAGE_SNAPSHOT);
    if (slot < 0) {
        return;
    }
    /* It stays as it is now until the pages have been sent. */
    runtime.epoch = TABLES->epoch;
    ring_enter_epoch(runtime.epoch);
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
    page_sender_send((uint32_t)slot);
}
