/* What the calls that map memory share. */
#pragma once

#include "guest/recorder/memory/objects.h"
#include "guest/recorder/syscalls/call.h"

/* Readies a range for the program to claim. Fails the call, and returns false, if it is reserved. */
bool memory_clear_the_way(struct call *call, uint64_t start, uint64_t end);
void memory_describe_shared(struct mapping *mapping, struct inode_key key, enum object_use use);
