/* The caller's own files in /proc. */
#pragma once

/* Returns a descriptor, or a negative errno. It works in a process that has made itself undumpable too. */
long own_files_open(const char *path, int flags);
