/* Looks after a recording that takes snapshots, as an attached one and the flight recorder do.
 *
 * Time is divided into epochs, each with a segment of the trace. An address space takes a snapshot before it
 * first runs in a new epoch, so the segments from any one on make a trace, and the oldest can be dropped. All
 * but keeper_take_page is for the supervisor's main thread. */
#pragma once

#include "host/record/processes.h"

/* Begins the first epoch. */
struct keeper *keeper_open(struct session *session, int directory, struct window_limit limit);
void keeper_close(struct keeper *keeper);

/* Answers a MESSAGE_SNAPSHOT. */
int64_t keeper_begin_snapshot(struct keeper *keeper, struct processes *processes,
                              const struct message *request);

/* For the drain, which gets a snapshot's pages from the ring of its carrier. */
void keeper_take_page(struct keeper *keeper, uint32_t carrier, uint64_t address, const uint8_t *bytes);

/* Finishes the snapshots that have all their pages, begins an epoch if it is time, and drops what lies
 * outside the window. */
void keeper_tend(struct keeper *keeper, struct processes *processes);

/* Whether no snapshot is under way. */
bool keeper_is_settled(struct keeper *keeper);

/* While it is held, no epoch begins and none is dropped. Any thread may call this, and the last. */
void keeper_hold(struct keeper *keeper, bool is_held);
