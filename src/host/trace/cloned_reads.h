/* The trace's `reads` file: stretches of files that the program read, which share their blocks with the
 * originals. Events name places in it instead of holding the bytes. */
#pragma once

#include "host/trace/trace.h"

struct cloned_reads {
    int directory;
    int descriptor; /* -1 until the first clone */
    uint64_t end;
};

/* Whether the trace's file system is of a kind that may share blocks. */
bool cloned_reads_open(struct cloned_reads *reads, int directory);
void cloned_reads_close(struct cloned_reads *reads);

/* Clones a stretch that starts, and unless the file does first also ends, at a multiple of CLONE_ALIGNMENT.
 * Returns where it went, or -1. */
int64_t cloned_reads_add(struct cloned_reads *reads, int source, uint64_t start, uint64_t end);

/* The bytes that a record stands for, checked, or NULL. They last until the next call. */
const uint8_t *cloned_reads_fetch(struct trace *trace, const struct cloned_write_record *record);
