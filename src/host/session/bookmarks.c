#include "host/session/bookmarks.h"

#include "host/session/diversion.h"
#include "host/session/state.h"

const struct bookmark *session_add_bookmark(struct session *session, uint32_t tid, const char *label) {
    if (!session_end_diversion(session) || !timeline_pin(session->timeline)) {
        return NULL;
    }
    const struct moment now = debuggee_moment(session->debuggee);
    VECTOR_PUSH(&session->bookmarks, (struct bookmark){++session->last_bookmark, now.time,
                                                       moment_name_of(now), tid, heap_format("%s", label)});
    return &session->bookmarks.items[session->bookmarks.count - 1];
}

const struct bookmark *session_find_bookmark(const struct session *session, uint64_t id) {
    VECTOR_EACH(bookmark, &session->bookmarks) {
        if (bookmark->id == id) {
            return bookmark;
        }
    }
    failure_note("there is no checkpoint %lu", id);
    return NULL;
}

const struct bookmark *session_bookmark_at(const struct session *session, size_t index) {
    return index < session->bookmarks.count ? &session->bookmarks.items[index] : NULL;
}

static void release(struct session *session, const struct bookmark *bookmark) {
    timeline_unpin(session->timeline, bookmark->time);
    free(bookmark->label);
}

bool session_remove_bookmark(struct session *session, uint64_t id) {
    const struct bookmark *found = session_find_bookmark(session, id);
    if (found == NULL) {
        return false;
    }
    release(session, found);
    const size_t index = (size_t)(found - session->bookmarks.items);
    memmove(&session->bookmarks.items[index], found + 1,
            (--session->bookmarks.count - index) * sizeof *found);
    return true;
}

void session_remove_bookmarks(struct session *session) {
    VECTOR_EACH(bookmark, &session->bookmarks) {
        release(session, bookmark);
    }
    free(session->bookmarks.items);
    memset(&session->bookmarks, 0, sizeof session->bookmarks);
}
