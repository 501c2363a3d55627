/* What the parts of the supervisor share while it records. */
#pragma once

#include "core/channel/arena.h"
#include "host/record/recording.h"
#include "host/trace/cloned_reads.h"
#include "host/trace/file_store.h"
#include "host/trace/trace_writer.h"

struct session {
    struct arena *arena;
    int segment;
    uid_t segment_owner;
    struct trace_writer *writer;
    struct drain *drain;
    struct keeper *keeper; /* NULL in a recording that takes no snapshots */
    int hold_listener;
    struct file_store store;
    struct cloned_reads reads;
    uint32_t file_count;
    uint32_t site_count;
    uint32_t vdso_file;
    uint64_t room_for_files; /* that come after the first epoch. They are never dropped, and must not pile up
                                for ever. */
    _Atomic uint64_t last_event; /* as the recording ended */
    _Atomic bool has_failed;
};

/* Makes the shared segment, and begins the trace in `directory`. */
bool session_open(struct session *session, int directory, const struct recording_options *options);

/* Lets a process that runs as `user` attach the segment. */
void session_admit(struct session *session, uid_t user);

/* Reports the last failure, once, and lets the programs carry on unrecorded. */
void session_abandon(struct session *session);

/* Ends the recording for every process. */
void session_stop(struct session *session);

/* Returns false if the trace is incomplete. */
bool session_close(struct session *session);
