/* Looks after a recording's snapshots. An attached recording and the flight recorder need them, and any other
 * takes some if it goes on for long, as snapshot_pace.h decides.
 *
 * Time is divided into epochs, each with a segment of the trace. An address space takes a snapshot before it
 * first runs in a new epoch, so the segments from any one on make a trace, and the oldest can be dropped. All
 * but epochs_take_page is for the supervisor's main thread. */
#pragma once

#include "host/record/supervisor/processes.h"

/* Begins the first epoch. Unless that needs a segment of its own, it is number 0 and lies in the events file.
 */
struct epochs *epochs_open(struct recorder *recorder, const struct recording_options *options);
void epochs_close(struct epochs *epochs);

/* Answers a MESSAGE_SNAPSHOT. */
int64_t epochs_begin_snapshot(struct epochs *epochs, struct processes *processes, uint32_t pid,
                              uint32_t space, uint64_t event_bytes, uint64_t page_bytes);

/* Answers a MESSAGE_ENDING. */
bool epochs_begin_for_end(struct epochs *epochs, struct processes *processes, uint32_t pid,
                          uint64_t event_bytes);

/* How long it can go untended. */
uint64_t epochs_patience(const struct epochs *epochs);

/* For the drain, which gets a snapshot's pages from a ring of their own. */
void epochs_take_page(struct epochs *epochs, uint32_t slot, uint64_t address, const uint8_t *bytes);

/* Finishes the snapshots that have all their pages, begins an epoch if it is time, and drops what lies
 * beyond the limit. */
void epochs_tend(struct epochs *epochs, struct processes *processes);

/* Whether any snapshot has been begun. */
bool epochs_have_begun(const struct epochs *epochs);

/* Whether no snapshot is under way. */
bool epochs_are_settled(struct epochs *epochs);

/* While it is held, no epoch begins and none is dropped. Any thread may call this, and the last. */
void epochs_hold(struct epochs *epochs, bool is_held);

/* Until the snapshot of a process that was attached to is stored, none of its events can be replayed. */
bool epochs_lack_start(const struct epochs *epochs);
