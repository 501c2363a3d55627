/* Bytes that are kept in a nameless temporary file, so that any number of them take little memory. A forked
 * child can write what its parent reads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct spool {
    int descriptor;
    uint8_t *bytes; /* they may move whenever the spool grows */
    size_t mapped;
    size_t count;
    size_t touched; /* roughly how many are in memory */
};

bool spool_open(struct spool *spool);
void spool_close(struct spool *spool);

/* Adds `size` bytes for the caller to fill. Returns them, or NULL. */
void *spool_extend(struct spool *spool, size_t size);

/* Brings in what another process has written, up to `count`. */
bool spool_follow(struct spool *spool, size_t count);

/* Says that so many more have been read, which may then leave memory. */
void spool_note_touched(struct spool *spool, size_t size);
