/* Writes hits of hooks, and the events that are applied between them, to the log. */
#pragma once

#include "core/format/records.h"

/* For a thread whose registers are in the context. Returns false if the controller must see this hit itself.
 */
bool hooks_log_hit(uint32_t id, uint64_t steps);

/* For a thread that has reached a syscall, whose events are about to be applied. */
void hooks_log_syscall(uint32_t number, uint64_t steps);

/* `event` was the last of `event_steps`, and ended at `steps`. */
void hooks_log_event(const struct event_record *event, uint64_t event_steps, uint64_t steps);
