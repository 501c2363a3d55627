/* What the layers above do as turns begin and events are committed. The table is set once, at the start. */
#pragma once

#include "core/format/records.h"
#include "guest/recorder/base/thread.h"

struct turn_hooks {
    /* As a turn begins, if runtime_owes_snapshot. */
    void (*take_snapshot)(void);
    /* Before the open event is made to end the process. It may finish that event, take a snapshot, and open
     * another with this stop. */
    void (*take_last_snapshot)(enum event_stop next);
    /* These add to an event that is about to be committed: if runtime_has_outside_changes, and with --audit.
     */
    void (*record_outside_changes)(void);
    void (*record_audit)(void);
    /* When a thread has waited long for its turn. It does not return if the thread has a fatal signal. */
    void (*end_if_doomed)(void);
    void (*end_thread)(const struct thread *thread);
};

extern const struct turn_hooks *turn_hooks __attribute__((visibility("hidden")));
