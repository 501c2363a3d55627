/* A loop of one syscall or clock gives a chunk of events that differ in a few bytes. Taken as the rows of a
 * table, with each byte less the one above it, nearly every column of bytes is all zeros. Only the others are
 * stored, which leaves the compressor little to do. docs/trace-format.md has the layout. */
#pragma once

#include "core/base/bytes.h"

/* `stored` has room for as many bytes as the words take. Returns how many it has used, or 0 if the chunk is
 * not worth storing so. */
size_t columns_store(const uint64_t *words, size_t count, uint8_t *stored);

/* Returns false if the bytes are not the stored form of that many words. */
bool columns_restore(const uint8_t *stored, size_t size, uint64_t *words, size_t count);
