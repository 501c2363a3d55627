/* Tells when a write to a file is one to the memory of a process. */
#pragma once

#include "guest/recorder/syscalls/call.h"

/* The thread whose /proc/PID/mem a descriptor is, or 0. */
uint32_t remote_owner_of_memory_file(uint64_t descriptor, const struct stat *status);

/* The same for /proc/TID/comm. */
uint32_t remote_owner_of_name_file(uint64_t descriptor, const struct stat *status);
