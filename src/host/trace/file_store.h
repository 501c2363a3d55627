/* The copies of mapped files. Each is named by its hash, and hard-linked between the trace and a store that
 * all of a user's traces share. The store also remembers which copy a file had, so that an unchanged one is
 * not read again. It is only a cache: a trace needs nothing outside its own directory. */
#pragma once

#include "core/format/records.h"
#include "host/base/heap.h"

#define FILE_NAME_BYTES 48
/* What a command that discards its traces leaves in the store, to make its next recording quick. */
#define STORE_ALLOWANCE (1 * GIB)

struct file_store {
    int trace;
    int shared; /* -1 if there is none */
    bool may_clone;
};

struct file_copy {
    struct file_hash hash;
    uint64_t size;
};

void file_store_open(struct file_store *store, int trace_directory);
void file_store_close(struct file_store *store);

/* Copies a file into the trace, and maps the copy at *contents for the caller to unmap. On failure errno says
 * why. */
bool file_store_add(const struct file_store *store, int source, struct file_copy *copy,
                    const void **contents);

/* The same for bytes in memory. */
bool file_store_add_bytes(const struct file_store *store, const void *bytes, size_t size,
                          struct file_copy *copy);

/* Files away a copy, with some notes, under a key. */
void file_store_remember(const struct file_store *store, const void *key, size_t key_size,
                         const struct file_copy *copy, const struct byte_buffer *notes);

/* Puts the copy that was filed under a key into the trace, if it can. */
bool file_store_recall(const struct file_store *store, const void *key, size_t key_size,
                       struct file_copy *copy, struct byte_buffer *notes);

/* Frees the copies that no trace links to any more, and what was remembered about them. The latest used stay,
 * up to `allowance` bytes. */
void file_store_prune(uint64_t allowance);

struct file_hash file_hash_of(const void *bytes, size_t size);
void file_name_of(struct file_hash hash, char name[FILE_NAME_BYTES]);

static inline bool file_hashes_equal(struct file_hash a, struct file_hash b) {
    return a.high == b.high && a.low == b.low;
}
