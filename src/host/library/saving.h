/* Makes a complete trace of what a running recording holds now. */
#pragma once

#include <sys/types.h>

#include "host/base/heap.h"

/* Opens the directory that a recorder is writing to, or returns -1. */
int saving_find_recording(pid_t recorder);

/* `path` is a new, empty directory. */
bool saving_copy(int recording, const char *path);
