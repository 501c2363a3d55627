/* Listing and removing whole directories. Symbolic links are never followed. */
#pragma once

#include "host/base/heap.h"

struct name_list {
    char **items;
    size_t count;
    size_t capacity;
};

/* The names in a directory, sorted, without `.` and `..`. One that cannot be read has none. */
struct name_list directory_list(int directory);
void name_list_free(struct name_list *names);

/* The sum of the sizes of its plain files. */
uint64_t directory_bytes(int directory);

/* Makes sure that the names in a directory are on the disk. `path` is relative to `parent`. On failure errno
 * says why. */
bool directory_sync(int parent, const char *path);

/* The same, and first for the contents of its plain files, and last for its own name. */
bool directory_sync_with_files(int directory);

/* Renames, unless that would replace something. On failure errno says why. */
bool directory_rename_to_new(int parent, const char *from, const char *to);

/* Removes a file, or a directory with all that it holds. On failure errno says why. */
bool directory_remove(int parent, const char *name);
