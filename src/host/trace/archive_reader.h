/* Reads packed traces: a tar of one directory, compressed with zstd. libarchive only decodes the bytes.
 * Unpacking makes each file itself, by the last part of its name, so nothing can be written anywhere else. */
#pragma once

#include "host/base/whole_file.h"

#define ARCHIVE_MAX_FILES (256 * KIB)

bool archive_unpack(const char *path, int directory);

/* Reads only as far as the version file. Fails, with the reason, if there is none of Reprise's. */
bool archive_holds_trace(const char *path);
