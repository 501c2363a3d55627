/* The names of one process's threads, and the ledger's entries for them. Of a thread that keeps renaming
 * itself, the ledger gets the first few names, and then only the latest now and then. */
#pragma once

#include "host/trace/trace_writer.h"

/* All zeros is none. */
struct names {
    struct named_thread *items;
    size_t count;
    size_t capacity;
};

void names_note(struct names *names, struct trace_writer *writer, struct name_record name);

/* For a new segment's ledger. */
void names_restate(struct names *names, struct trace_writer *writer);

/* Notes what was held back, and leaves none. */
void names_close(struct names *names, struct trace_writer *writer);
