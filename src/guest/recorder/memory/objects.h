/* Things that are mapped, and that another process could change. Whoever can change one, or see it change, is
 * brought into one group with the others. An object is named by its tag in the tables.
 *
 * Joining a group gives up the token for a while, so the functions that may do so are called outside an
 * event, with the thread at a syscall. */
#pragma once

#include "guest/recorder/memory/mappings.h"

/* Counts this space as mapping an object. It may join a group unless the use is private. */
uint32_t objects_enter(struct inode_key key, enum object_use use);
void objects_leave_if_unused(uint32_t tag);

/* For a private mapping through which the writes of others will be seen. */
void objects_join_mappers(uint32_t tag);

/* The object's id in the trace, or 0 if nobody can write to it through a mapping. */
uint32_t objects_id(uint32_t tag);
bool objects_was_written(uint32_t tag);
struct inode_key objects_key(uint32_t tag);

/* Whether replay cannot tell from a mapping's description what its untouched pages hold. */
bool objects_has_unknown_contents(const struct mapping *mapping);

/* Whether a child of this space would share memory with it. */
bool objects_share_memory(void);

/* Before changing a file other than through a mapping: joins those who map it, and returns its tag. */
uint32_t objects_prepare_change(struct inode_key key);

/* After the change: tells each of them. */
void objects_announce_change(uint32_t tag, uint64_t start, uint64_t end);

/* The same two steps for a write to the memory of thread `tid`. The first returns its space, or NO_SLOT if it
 * is not recorded. */
uint32_t objects_prepare_remote_write(uint32_t tid);
void objects_announce_remote_write(uint32_t space, uint64_t address, uint64_t size);
