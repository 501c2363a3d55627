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

/* Removes a file, or a directory with all that it holds. On failure errno says why. */
bool directory_remove(int parent, const char *name);
