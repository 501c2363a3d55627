#include "guest/recorder/snapshot.h"

#include "guest/recorder/affinity.h"
#include "guest/recorder/carrier.h"
#include "guest/recorder/events.h"
#include "guest/recorder/mappings.h"
#include "guest/recorder/messages.h"
#include "guest/recorder/page_digests.h"
#include "guest/recorder/patching.h"

void snapshot_set_aside(void) {
    struct thread *thread = thread_current();
    thread->registers.value[FS_BASE] = registers_read_fs_base();
    xstate_save(&thread->xstate, ARENA->xstate.mask);
}

static void begin_thread(struct thread *thread) {
    event_begin_aside(thread, STOP_START, runtime.epoch);
    struct registers_record all = {.mask = ALL_REGISTERS};
    event_add(RECORD_REGISTERS, &all, sizeof all, &thread->registers, sizeof thread->registers);
    struct xstate state = thread->xstate;
    xstate_normalise(&ARENA->xstate, state.bytes, ARENA->xstate.mask);
    event_add_xstate(RECORD_XSTATE, &state);
}

static void restate_memory(void) {
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        mappings_record_description(entry);
    }
    struct record marker;
    EVENT_ADD(RECORD_SNAPSHOT_PAGES, &marker);
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        if (!carrier_can_take(entry)) {
            mappings_record_contents(entry);
        }
    }
    patching_restate();
    affinity_restate();
    page_digests_restate_next();
}

void snapshot_take(void) {
    runtime.epoch = ARENA->epoch;
    int64_t carrier = runtime_is_recording() ? messages_ask(MESSAGE_SNAPSHOT, 0, NULL) : -1;
    if (carrier < 0) {
        return;
    }
    /* It stays as it is now until the carrier has finished. */
    runtime.epoch = ARENA->epoch;
    events_enter_epoch(runtime.epoch);
    snapshot_set_aside();
    begin_thread(thread_current());
    restate_memory();
    event_end_aside();
    FOR_EACH_THREAD(thread) {
        if (thread != thread_current() && thread->has_started) {
            begin_thread(thread);
            event_end_aside();
        }
    }
    carrier_send((uint32_t)carrier);
}
