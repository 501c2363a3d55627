/* The home of the saved states of replays, and its upkeep. It lies beside the user's traces and not in them,
 * so that no trace can bring states with it.
 *
 * Each replay that saves anything makes a directory there, which it alone writes to. A directory's name
 * begins with a key, which changes with the trace, the copy of it, this executable and the processor.
 * Anything here may be removed at any time. */
#pragma once

#include "host/trace/trace.h"

struct state_key {
    char text[33];
};

/* Returns -1 if it is not there, or is not private to this user. */
int state_directories_open_home(bool makes_it);

/* Returns false if the trace cannot be told from others, as while it is being recorded. */
bool state_directories_key_of(const struct trace *trace, struct state_key *key);
bool state_directories_has_key(const char *name, const struct state_key *key);

/* Returns the name of a new directory, which the caller frees; or NULL. */
char *state_directories_create(int home, const struct trace *trace, const struct state_key *key);

/* Marks a directory as lately used. */
void state_directories_touch(int home, const char *name);

/* Removes the least lately used, other than `spared`, until all take no more than `limit` bytes. */
void state_directories_fit(int home, const char *spared, uint64_t limit);

/* Removes those of traces that have gone, moved or changed, and of other builds. `spared` may be NULL. */
void state_directories_prune(const struct state_key *spared);
