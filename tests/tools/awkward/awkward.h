// Makes syscalls in awkward ways, chosen by a seed, and prints a line for each: what it was given, what it
// returned, and a digest of the memory around its buffers. What follows a ~ may differ between two native
// runs.
#pragma once

#include "support/mapping.h"

// A number below the limit.
size_t choose(size_t limit);

#define CHOOSE_FROM(...) (((const long[]){__VA_ARGS__})[choose(COUNT(((const long[]){__VA_ARGS__})))])

// A length that is often on or next to a boundary, and at most PAGE + 1.
size_t choose_length(void);

// Any subset of these flags.
long choose_flags(long flags);

// An address for so many bytes. They may be misaligned, run into a page that faults, or be nowhere at all.
void *place(size_t size);

// The same, holding as much of the contents as can be written there.
void *place_copy(const void *contents, size_t size);

#define PLACE_VALUE(type, ...) place_copy(&(type){__VA_ARGS__}, sizeof(type))

// An array of `count` iovecs, each placed like that.
void *place_vector(size_t count);

// Bytes that are the same in every run.
extern char payload[2 * PAGE];

// Closes the descriptor once the case is over.
int temporary(long fd);

// Makes a call, and adds it to the line.
long attempt(const char *name, long number, const long arguments[6]);

#define ATTEMPT(name, ...) attempt(#name, SYS_##name, (const long[6]){__VA_ARGS__})

// Adds a side effect to the line.
void observe(const char *what, long value);

// Says that what the call wrote depends on the time, or on the process's identity.
void expect_variation(void);

typedef void awkward_case(void);

// Each list ends with NULL.
extern awkward_case *const file_cases[], *const socket_cases[], *const process_cases[];

// Makes the files of the cases, unless an earlier run has. Both runs then see the same inodes.
void prepare_files(void);
