/* Moments that the user wants to come back to, and calls checkpoints. A bookmark is only a time. The timeline
 * keeps a real checkpoint there while its budget allows, which makes the return quick. */
#pragma once

#include "host/base/heap.h"
#include "host/session/bookmark.h"

struct session;

/* Pointers last until a bookmark is added or removed. */

/* Marks the present moment of the replay, ending any diversion. */
const struct bookmark *session_add_bookmark(struct session *session, uint32_t tid, const char *label);
const struct bookmark *session_find_bookmark(const struct session *session, uint64_t id);

/* In the order of their ids. Returns NULL past the last, noting no failure. */
const struct bookmark *session_bookmark_at(const struct session *session, size_t index);

bool session_remove_bookmark(struct session *session, uint64_t id);
void session_remove_bookmarks(struct session *session);
