/* Writes a trace's version and events. Any thread may call it. After one failure it writes nothing more, so
 * what it leaves is always a trace that is merely cut short. */
#pragma once

#include "core/format/records.h"
#include "host/base/heap.h"

struct trace_writer;

/* `directory` stays the caller's. */
struct trace_writer *trace_writer_open(int directory);

/* Adds a record to the ledger, which reaches the disk before any later chunk. */
void trace_writer_note(struct trace_writer *writer, enum record_type type, void *fixed, size_t fixed_size,
                       const void *tail, size_t tail_size);

/* Appends to a stream. `is_urgent` trades size for speed. */
bool trace_writer_append(struct trace_writer *writer, uint32_t stream, uint64_t first_event,
                         const void *bytes, size_t size, bool is_urgent);

/* Writes what is left of the ledger, and frees the writer. */
bool trace_writer_close(struct trace_writer *writer);

/* Appends a record to a buffer, filling in its header and padding. */
void record_append(struct byte_buffer *buffer, enum record_type type, void *fixed, size_t fixed_size,
                   const void *tail, size_t tail_size);
