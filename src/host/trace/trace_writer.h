/* Writes a trace's version and events. Any thread may call it. After one failure it writes nothing more, so
 * what it leaves is always a trace that is merely cut short. */
#pragma once

#include "core/format/records.h"
#include "host/base/heap.h"

struct trace_writer;

/* Where some bytes of events belong. */
struct stream_place {
    uint32_t segment;
    uint32_t stream;
    uint64_t first_event;
};

/* `directory` stays the caller's. */
struct trace_writer *trace_writer_open(int directory);

/* Adds a record to the ledger, which reaches the disk before any later chunk. It goes in the newest segment,
 * unless every segment needs it. */
void trace_writer_note(struct trace_writer *writer, enum record_type type, void *fixed, size_t fixed_size,
                       const void *tail, size_t tail_size);
bool trace_writer_flush(struct trace_writer *writer);

/* Appends to a stream, unless the segment has been dropped. `is_urgent` trades size for speed. */
bool trace_writer_append(struct trace_writer *writer, struct stream_place place, const void *bytes,
                         size_t size, bool is_urgent);

#define TRACE_WRITER_LITTLE_ROOM (256 * MIB)

/* About how many more bytes can be written. When they are few, it also sets some aside, which nobody else can
 * then take. It is cheap enough to call often. */
uint64_t trace_writer_review_room(struct trace_writer *writer);

/* Returns the new segment's number. They count from 1. All its events will come after `last_event`. */
uint32_t trace_writer_begin_segment(struct trace_writer *writer, uint64_t last_event);
void trace_writer_drop_segment(struct trace_writer *writer, uint32_t number);

struct segment_size {
    uint64_t all;
    uint64_t events; /* leaves out the ledger */
};

struct segment_size trace_writer_segment_size(struct trace_writer *writer, uint32_t segment);

/* Writes what is left of the ledger, and frees the writer. */
bool trace_writer_close(struct trace_writer *writer);

/* Makes a copy of an unfinished trace end, as a complete one, at `last_event`. Its newest segment has `size`
 * bytes of whole chunks. */
bool trace_writer_complete_copy(int directory, uint32_t segment, uint64_t size, uint64_t last_event);

/* Appends a record to a buffer, filling in its header and padding. */
void record_append(struct byte_buffer *buffer, enum record_type type, void *fixed, size_t fixed_size,
                   const void *tail, size_t tail_size);
