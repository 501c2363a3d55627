/* Packed traces: a tar of one directory, compressed with zstd. libarchive only codes the bytes. Unpacking
 * makes each file itself, by the last part of its name, so nothing can be written anywhere else. */
#pragma once

#include "host/base/whole_file.h"

#define ARCHIVE_MAX_FILES (256 * KIB)

/* archive_reader.c */

bool archive_unpack(const char *path, int directory);

/* Reads only as far as the version file. Fails, with the reason, if there is none of Reprise's. */
bool archive_holds_trace(const char *path);

/* archive_writer.c */

struct archive_writer;

/* `total_bytes` is for showing progress. */
struct archive_writer *archive_writer_open(const char *path, uint64_t total_bytes);
bool archive_writer_add(struct archive_writer *writer, const char *name, struct file_view contents);

/* Only now does the file appear, and never in place of another. */
bool archive_writer_finish(struct archive_writer *writer);
void archive_writer_close(struct archive_writer *writer);
