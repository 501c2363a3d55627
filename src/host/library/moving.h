/* What a user's `rm` and `mv` do, with the checks that keep them from harming anything else. */
#pragma once

#include "host/base/heap.h"

/* The real path of the trace that `name` means, or NULL if it had better be left alone. With `is_forced` it
 * may be still being recorded, or so damaged that it is only a directory of files. */
char *moving_find(const char *name, bool is_forced);

/* `destination` is a new name beside the trace, a new path, or a directory with a slash at its end. */
bool moving_move(const char *trace, const char *destination);
