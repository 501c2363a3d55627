/* Writes events to stdout as a timeline in the Trace Event Format, the JSON that the Perfetto viewer opens.
 * Only the syscalls that are under way are held in memory. */
#pragma once

#include "host/base/json.h"
#include "host/trace/stream_reader.h"

struct perfetto_call {
    uint32_t pid;
    uint32_t tid;
    uint32_t syscall;
    uint64_t event;
    uint64_t start;
};

/* All zeros is a timeline that has not begun. */
struct perfetto {
    struct json_list list;
    uint64_t now; /* nanoseconds */
    VECTOR(struct perfetto_call) calls;
    VECTOR(uint32_t) named_pids;
};

/* `reader` is at the event. */
void perfetto_add(struct perfetto *timeline, const struct stream_reader *reader,
                  const struct event_record *event);
void perfetto_finish(struct perfetto *timeline);
