/* The directory that holds saved states of replays, and its upkeep. It lies beside the user's traces and not
 * in them, so that no trace can bring states with it.
 *
 * Each replay that saves anything makes a volume, a directory that it alone writes to. A volume's name begins
 * with a key, which changes with the trace, the copy of it, this executable and the processor. Anything here
 * may be removed at any time. */
#pragma once

#include "host/trace/trace.h"

struct volume_key {
    char text[33];
};

/* Returns -1 if it is not there, or is not private to this user. */
int volumes_open_home(bool makes_it);

/* Returns false if the trace cannot be told from others, as while it is being recorded. */
bool volumes_key_of(const struct trace *trace, struct volume_key *key);
bool volumes_has_key(const char *name, const struct volume_key *key);

/* Returns the name of a new volume, which the caller frees; or NULL. */
char *volumes_create(int home, const struct trace *trace, const struct volume_key *key);

/* Marks a volume as lately used. */
void volumes_touch(int home, const char *name);

/* Removes the least lately used, other than `spared`, until all take no more than `limit` bytes. */
void volumes_fit(int home, const char *spared, uint64_t limit);

/* Removes the volumes of traces that have gone, moved or changed, and of other builds. `spared` may be NULL.
 */
void volumes_prune(const struct volume_key *spared);
