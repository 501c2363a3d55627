/* Takes a session to a moment by way of a snapshot, where that is quicker than its timeline or the only way.
 *
 * A timeline begins at the start of the process or at one snapshot, and counts time from there. To get past
 * that, or far ahead, the session is opened again. So the times that a session gives out are its own: they
 * have the segment of the process's latest snapshot in their top bits, and count steps from that snapshot. */
#pragma once

#include "host/session/state.h"

/* What turns the timeline's times near the present into the session's. */
uint64_t leaps_time_offset(const struct session *session);

/* Opens the session again, if that is the best way to the moment just after an event. */
bool leaps_approach(struct session *session, uint64_t event);

/* These are as the timeline's seeks. The first answers `stop` on arrival. */
struct run_result leaps_to_time(struct session *session, uint64_t time, struct run_result stop);
struct run_result leaps_to_event(struct session *session, uint64_t event);

/* For going back to where the session has been. Nothing interrupts it, and any failure note is kept. */
void leaps_return(struct session *session, struct moment_name name);

/* These keep the present moment, and have the timeline begin further back: by some snapshots, or before the
 * present program. Success is STOPPED_AT_GOAL. */
struct run_result leaps_reach_further(struct session *session);
struct run_result leaps_reach_program(struct session *session);

/* Whether the present program began before the timeline does. */
bool leaps_has_hidden_past(const struct session *session);

/* The event with which the present program began, if the session has any snapshot of it. */
uint64_t leaps_first_event_of(const struct session *session, const struct own_snapshot *snapshot);
