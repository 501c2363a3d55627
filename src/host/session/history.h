/* The timeline's backward movements, carried on past the snapshot at which it begins. */
#pragma once

#include "host/session/state.h"

struct run_result history_reverse_continue(struct session *session, const struct traps *traps);
struct run_result history_reverse_step(struct session *session, const struct traps *traps, uint32_t tid);

/* If nothing has changed them, the answer is STOPPED_AT_END, and the session may have moved. */
struct run_result history_last_change(struct session *session, uint64_t address, uint64_t size);
