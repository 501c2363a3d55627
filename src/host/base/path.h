/* Paths of files. Returned strings are the caller's to free. */
#pragma once

#include "host/base/heap.h"

/* Makes a private directory and any parents. */
bool path_make_directories(const char *path);

/* A path without its trailing slashes, and the two parts of such a path. */
char *path_tidy(const char *path);
char *path_parent(const char *path);
const char *path_last_component(const char *path);
