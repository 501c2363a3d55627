/* What is known of an open trace: its ledger, and an index of its chunks. Whoever finds a fault in it says so
 * through here. */
#pragma once

#include "core/format/records.h"
#include "host/base/heap.h"
#include "host/base/scratch.h"

/* docs/traces.md lists all the limits on what a trace may ask for. */
#define TRACE_MAX_LEDGER_BYTES (1 * GIB)

struct trace_chunk {
    uint32_t stream;
    uint32_t size;
    uint64_t first_event;
    uint64_t position;          /* in its segment */
    uint64_t stream_offset;     /* of its first byte */
    uint32_t segment;           /* an index */
    bool opens_snapshot;        /* of which nothing was lost */
    const struct record *pages; /* the first of that snapshot's, or NULL */
};

struct trace_segment {
    uint32_t number;
    int descriptor;
    uint64_t whole_bytes; /* leaves out a last chunk that is not all there */
    size_t ledger_end;
};

/* The snapshot of a running program with which a stream begins. The records are the ledger's. */
struct trace_snapshot {
    uint32_t segment;           /* its number; 0 if the stream begins some other way */
    const struct record *pages; /* the first of them, or NULL */
    const struct record *auxiliary_vector;
};

/* The events of one address space. */
struct trace_stream {
    uint32_t id;
    uint64_t first_event; /* a lower bound */
    const struct trace_chunk *chunks;
    size_t chunk_count;
    const struct image_record *image; /* NULL if it began with a fork */
    uint32_t forked_from;
    struct trace_snapshot snapshot;
};

struct trace_file {
    const struct file_record *record;
    const uint8_t *contents; /* NULL unless it is loaded */
    bool is_checked;
};

struct trace_process {
    uint32_t pid;
    uint32_t parent;
    uint32_t stream; /* where it began */
    uint64_t born_after;
    uint64_t last_event_with_pid; /* before another process got it; not set in a view */
    bool is_survivor;             /* it began before the trace does */
    bool has_status;
    int32_t status;
    const struct image_record *first_image;     /* NULL if it never called exec */
    const struct inner_pids_record *inner_pids; /* NULL if it is in the recorder's pid namespace */
};

struct trace_gap {
    const struct gap_record *record;
};

struct trace_name {
    const struct name_record *record;
};

struct trace_descriptor {
    const struct descriptor_record *record;
};

struct trace {
    /* A view has only its own chunks, streams, processes and buffers. views.h says what it is. */
    const struct trace *whole; /* NULL unless it is a view */
    size_t first_segment;      /* an index */

    char *path;              /* for messages */
    struct scratch unpacked; /* where a packed trace's files are */
    int directory;
    uint32_t format; /* from 1 to TRACE_FORMAT_VERSION */
    int reads;       /* -1 until it is needed */
    bool is_complete;
    bool has_loose_end;  /* the events end with part of a chunk */
    uint64_t last_event; /* some streams may have later ones, while others lack earlier */
    bool has_seed;       /* it was recorded under chaos */
    uint64_t seed;
    const struct header_record *header;
    VECTOR(struct trace_stream) streams;    /* by id */
    VECTOR(struct trace_file) files;        /* by id, from 1 */
    VECTOR(struct trace_process) processes; /* in the order in which they began */
    VECTOR(struct trace_name) names;        /* by pid, tid and event */
    VECTOR(struct trace_descriptor) descriptors;
    VECTOR(struct trace_gap) gaps; /* in the order in which they were noticed */

    VECTOR(struct trace_segment) segments; /* in order */
    VECTOR(struct trace_chunk) chunks;
    struct byte_buffer ledger;
    struct byte_buffer packed;
    struct byte_buffer columns;
    const struct trace_chunk *chunk_ahead; /* whose contents are in `ahead`; or NULL */
    struct byte_buffer ahead;
    struct ZSTD_DCtx_s *decompressor;
};

/* Whether a recorder still holds its lock on the trace in a directory. */
bool trace_is_being_recorded(int directory);

/* Fails, with the remedy, if the trace was cut short. */
bool trace_check_complete(const struct trace *trace);

/* Makes `streams` from `chunks`, which are in order of stream. */
void trace_gather_streams(struct trace *trace);

struct trace_stream *trace_find_stream(const struct trace *trace, uint32_t id);

/* Notes that the trace is damaged, and returns false. */
bool trace_damaged(const struct trace *trace, const char *what);

/* The same for a record that passed its chunk's checksum, and is not valid where it stands. */
bool trace_refuse_record(const struct trace *trace, const struct record *record);
