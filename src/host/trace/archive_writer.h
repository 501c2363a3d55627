/* Writes packed traces: a tar of one directory, compressed with zstd. */
#pragma once

#include "host/base/whole_file.h"

struct archive_writer;

/* `total_bytes` is for showing progress. */
struct archive_writer *archive_writer_open(const char *path, uint64_t total_bytes);
bool archive_writer_add(struct archive_writer *writer, const char *name, struct file_view contents);

/* Only now does the file appear, and never in place of another. */
bool archive_writer_finish(struct archive_writer *writer);
void archive_writer_close(struct archive_writer *writer);
