/* One process of a trace, as a debugger needs it: it runs forwards, stops anywhere, and can be saved and
 * restored.
 *
 * states/moment.h defines time. The headers that this one includes run, change and search a debuggee.
 *
 * Whatever returns false or NULL has noted a failure. */
#pragma once

#include "host/replay/debuggee_run.h"
#include "host/replay/diversion.h"
#include "host/replay/output_search.h"
#include "host/replay/states/checkpoint.h"
#include "host/replay/states/memory_use.h"

struct debuggee;

/* Stands before the process's first instruction. The trace must outlive it, and only one may be open. */
struct debuggee *debuggee_open(struct trace *trace, const struct debuggee_options *options);

/* The stream in which it would begin, or NULL. This notes no failure. */
const struct trace_stream *debuggee_first_stream(const struct trace *trace,
                                                 const struct debuggee_options *options);

/* Ends every process of the replay. Checkpoints are dropped first, by their owner. */
void debuggee_close(struct debuggee *debuggee);

/* Looking. */

struct moment debuggee_moment(const struct debuggee *debuggee);

/* Threads are numbered from 0 in the order of their starts. Returns false past the last, noting no failure.
 */
bool debuggee_thread(const struct debuggee *debuggee, size_t index, struct thread_view *view);

/* The event towards which it is running, and the latest time, as a moment's `elapsed`, at which it is known
 * to have been on its way. Both are 0 if there is none. */
uint64_t debuggee_next_event(struct debuggee *debuggee, uint64_t *elapsed);

/* Returns how many bytes it could read. Code appears as it is in its file, without the recorder's patches. */
size_t debuggee_read(struct debuggee *debuggee, uint64_t address, void *bytes, size_t size);

/* The present program and its auxiliary vector, and its mappings; the id of a MAPPING_FILE is the trace's.
 * All last until the debuggee next moves. */
const struct image_record *debuggee_image(const struct debuggee *debuggee);
const struct byte_buffer *debuggee_auxiliary_vector(const struct debuggee *debuggee);
const struct address_map *debuggee_mappings(const struct debuggee *debuggee);

/* Checkpoints. Each is a sleeping copy-on-write fork of the replay, which can be restored any number of
 * times. */

struct checkpoint *debuggee_save(struct debuggee *debuggee);
bool debuggee_restore(struct debuggee *debuggee, const struct checkpoint *checkpoint);

struct memory_use debuggee_memory_use(const struct debuggee *debuggee);

/* Saved states. These are on disk, where runs put them now and then, and outlast the debuggee. */

/* They are in order of time, and last until the debuggee next moves. Returns NULL past the last, noting no
 * failure. */
const struct saved_state *debuggee_saved_state(const struct debuggee *debuggee, size_t index);

/* With `echoes`, it tells the user that output has been skipped. Failure needs no report, as the state is
 * then forgotten, but a checkpoint must be restored. */
bool debuggee_load(struct debuggee *debuggee, const struct saved_state *state, bool echoes);

/* Does that telling, once. `start` is what the replay has skipped to. */
void debuggee_tell_of_skipping(struct debuggee *debuggee, const char *start);
