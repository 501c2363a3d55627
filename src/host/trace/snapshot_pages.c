#include "host/trace/snapshot_pages.h"

#include <fcntl.h>
#include <unistd.h>

#include "host/pages/page_pool.h"
#include "host/trace/segments.h"

static bool read_record(struct trace *trace, int descriptor, const struct record *record, page_sink *sink,
                        void *context) {
    static uint8_t run[RECORD_MAX_PAYLOAD];
    const struct stored_page *end = (const void *)record_next(record);
    for (const struct stored_page *page = (const void *)(record + 1); page < end;) {
        uint64_t address = page->address;
        size_t size = 0;
        for (; page < end && page->address == address + size && size < sizeof run;
             page++, size += PAGE_BYTES) {
            if (!page_pool_read(descriptor, page, run + size)) {
                return trace_is_being_recorded(trace->directory)
                           ? failure("%s has moved on, as it is still being recorded; use `reprise save` to "
                                     "keep what it holds",
                                     trace->path)
                           : trace_damaged(trace,
                                           "its " PAGES_FILE " file is too short, or fails a checksum");
            }
        }
        if (sink != NULL && !sink(context, address, run, size)) {
            return false;
        }
    }
    return true;
}

/* Reads the records of one snapshot. */
static bool read_snapshot(struct trace *trace, const struct record *first, page_sink *sink, void *context) {
    int descriptor = openat(trace->directory, PAGES_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return trace_damaged(trace, "its " PAGES_FILE " file is missing");
    }
    bool is_read = true;
    /* The ledger has been checked, and the snapshot's own record comes after these. */
    for (const struct record *record = first; is_read && record->type == RECORD_STORED_PAGES;
         record = record_next(record)) {
        is_read = read_record(trace, descriptor, record, sink, context);
    }
    close(descriptor);
    return is_read;
}

bool snapshot_pages_read(struct trace *trace, const struct trace_stream *stream, page_sink *sink,
                         void *context) {
    return stream->snapshot.pages == NULL || read_snapshot(trace, stream->snapshot.pages, sink, context);
}

bool snapshot_pages_check_all(struct trace *trace) {
    VECTOR_EACH(chunk, &trace->chunks) {
        if (chunk->pages != NULL && !read_snapshot(trace, chunk->pages, NULL, NULL)) {
            return false;
        }
    }
    return true;
}
