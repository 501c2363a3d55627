/* A directory of traces: listing and removing them. Its `latest-trace` link is kept right throughout.
 */
#pragma once

#include "host/base/heap.h"

enum trace_state {
    TRACE_COMPLETE,
    TRACE_CUT_SHORT,
    TRACE_BEING_RECORDED,
    TRACE_UNREADABLE, /* damaged, or in a newer format */
};

struct catalog_entry {
    char *name;
    char *path;
    enum trace_state state; /* as far as the ledger shows; nothing else is checked */
    uint64_t start_time;    /* nanoseconds since 1970 */
    uint64_t bytes;         /* with the files that other traces share */
    bool is_latest;
};

struct catalog {
    VECTOR(struct catalog_entry) entries;
};

/* Lists the traces in a directory, oldest first. With NULL it lists the user's, of which there may be none.
 */
bool catalog_list(const char *directory, struct catalog *catalog);
void catalog_free(struct catalog *catalog);

/* "complete", "cut short" and so on. */
const char *trace_state_name(enum trace_state state);

/* Puts `latest-trace` right after a trace has left the path that it had. */
void catalog_repair_latest(const char *trace);

/* Removes a trace's directory and all that it holds, asking no questions. The store keeps its copies of the
 * mapped files, for the next recording, until file_store_prune. */
bool catalog_remove(const char *trace);
