/* Whole reads and writes. On failure errno says why. */
#pragma once

#include "host/base/heap.h"

bool io_write_all(int descriptor, const void *bytes, size_t size);

/* Fails, with errno 0, at the end of the file. */
bool io_read_at(int descriptor, void *bytes, size_t size, uint64_t offset);

/* Appends at most `limit` bytes of a file, and then a NUL that is not counted. */
bool io_read_file(int directory, const char *path, size_t limit, struct byte_buffer *contents);
