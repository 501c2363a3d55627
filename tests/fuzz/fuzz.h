/* A fuzz target is one file that defines the two functions below. It is linked with libFuzzer for `make
 * fuzz`, and with seeded.c for `make test`. FUZZ_SAMPLE in the environment names a recording of
 * sample_program.c. With WINDOW_SUFFIX it names one that begins with a snapshot. */
#pragma once

#include <assert.h>

#include "host/base/heap.h"
#include "host/trace/trace.h"

#define WINDOW_SUFFIX ".window"

/* Aborts if the input shows a bug. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* Appends a sound input, or returns false if there are no more. */
bool fuzz_make_seed(size_t index, struct byte_buffer *seed);

/* support.c */

const char *fuzz_sample_path(void);
void fuzz_append_file(const char *path, struct byte_buffer *buffer);

/* A private trace directory, which starts as a copy of the sample. */
const char *fuzz_trace_path(void);
void fuzz_write_file(const char *name, const void *bytes, size_t size);

/* Checksums would turn away nearly every mutation, so these two deal in a trace's streams as plain bytes, the
 * ledger first, with a label before each and a separator between them. */
void fuzz_append_streams(const char *suffix, struct byte_buffer *buffer);
void fuzz_write_streams(const uint8_t *bytes, size_t size);
void fuzz_remove_streams(void);
