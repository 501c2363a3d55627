/* The memory of a stream that begins with a snapshot of a running program. */
#pragma once

#include "host/trace/trace.h"

/* Gets runs of adjoining pages. Returns false, having noted a failure, to stop. */
typedef bool page_sink(void *context, uint64_t address, const uint8_t *bytes, size_t size);

bool snapshot_pages_read(struct trace *trace, const struct trace_stream *stream, page_sink *sink,
                         void *context);

/* Checks the pages of every snapshot, wherever it stands. */
bool snapshot_pages_check_all(struct trace *trace);
