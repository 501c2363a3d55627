/* Looks for processes outside the recording that share memory with it. */
#pragma once

#include "core/channel/tables.h"

/* Warns, once, if one of them has a writable mapping of what process `pid` has just mapped. */
void outsiders_check(uint32_t pid, struct inode_key key);
