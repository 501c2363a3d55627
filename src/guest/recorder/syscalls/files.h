/* What the runtime needs to know about the program's descriptors. Asking must not wait for a file server
 * while the token is held, as the server may be the one who wants it. */
#pragma once

#include <sys/stat.h>

#include "guest/recorder/syscalls/call.h"

/* fstat, but if others share the token, a file on a server is described from the kernel's cache. */
long files_examine(uint64_t descriptor, struct stat *status);

/* stat, for which it gives up the token if that is shared. Returns what files_may_stall would. */
bool files_examine_path(uint64_t path, struct stat *status);

/* Whether others share the token, and a call on this file would keep them waiting for a server. It may give
 * up the token to find out, so no event may be open. */
bool files_may_stall(uint64_t descriptor, const struct stat *status);

/* Whether a descriptor has O_DIRECT. */
bool files_is_direct(uint64_t descriptor);

/* Spares that function a syscall for a descriptor that has just been opened. */
void files_note_flags(uint64_t descriptor, uint64_t flags);

/* Drops what is known of descriptors that are being closed. */
void files_forget(uint32_t first, uint32_t last);
