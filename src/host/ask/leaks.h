/* `ask heap --leaks`: the blocks that nothing points to as a process ends, by the stack that allocated them.
 */
#pragma once

#include "host/ask/engine/inquiry.h"

void leaks_answer(struct inquiry *inquiry);

/* Notes what any answer about the heap of this trace must lack. */
void leaks_note_limits(struct inquiry *inquiry, bool has_allocator);
