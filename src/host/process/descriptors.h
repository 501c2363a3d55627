/* Another process's descriptors. */
#pragma once

#include <sys/types.h>

/* Returns one of ours for the same open file, or a negative errno. */
int descriptors_copy(pid_t pid, int descriptor);
