/* What the parts of the supervisor share while it records. */
#pragma once

#include "host/record/channel/objects.h"
#include "host/record/channel/slots.h"
#include "host/record/supervisor/options.h"
#include "host/trace/cloned_reads.h"
#include "host/trace/file_store.h"
#include "host/trace/trace_writer.h"

struct recorder {
    struct segments segments;
    struct slots slots;
    struct objects objects;
    int directory; /* the trace's */
    struct trace_writer *writer;
    bool takes_snapshots; /* or may come to */
    bool drops_epochs;
    struct file_store store;
    struct cloned_reads reads;
    VECTOR(struct file_hash) file_hashes; /* by id, from 1 */
    uint32_t site_count;
    bool has_met_file_limit;
    uint32_t vdso_file;
    uint32_t vdso_size; /* of the kernel's, once a program has been started */
    /* For files that come after the first epoch, if epochs are dropped. These never are, and must not pile up
     * for ever. */
    uint64_t room_for_files;
    _Atomic uint64_t last_event; /* as the recording ended */
    _Atomic bool has_failed;
};

/* Makes the shared segments, and begins the trace in `directory`. The recorder is all zeros. */
bool recorder_open(struct recorder *recorder, int directory, const struct recording_options *options);

/* Reports the last failure, once, and lets the programs carry on unrecorded. */
void recorder_abandon(struct recorder *recorder);

/* Ends the recording for every process. */
void recorder_stop(struct recorder *recorder);

/* Returns false if the trace is incomplete. */
bool recorder_close(struct recorder *recorder);
