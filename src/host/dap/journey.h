/* Moves the session, stopping for whatever the user has asked to stop for. Steps of every kind are made of
 * these movements. Each drops what present.h holds. */
#pragma once

#include "host/dap/adapter.h"

/* Where a thread is wanted. With none, it runs until something else stops it. */
struct waymarks {
    const struct breakpoint *items;
    size_t count;
};

/* Coming to a waymark is STOP_ARRIVED. Going forwards, one at the present moment may count. */
struct stop journey_run(struct adapter *adapter, uint32_t tid, bool is_reverse, struct waymarks waymarks);

/* One instruction. Going back does not hit the breakpoint that it lands on. */
struct stop journey_instruction(struct adapter *adapter, uint32_t tid, bool is_reverse);

/* To a time that session_moment has given, past any breakpoint. */
struct stop journey_to_time(struct adapter *adapter, uint32_t tid, uint64_t time);

/* For whatever moves the session by itself: says how that ended, and drops what is out of date. */
struct stop journey_conclude(struct adapter *adapter, struct run_result result, bool is_reverse);

/* The session's `should_stop`, whose context is the adapter. */
bool journey_should_stop(void *context, uint64_t event);
