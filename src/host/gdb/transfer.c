/* qXfer: objects that the client reads a piece at a time. */
#include "host/gdb/session.h"

static void make_description(struct session *session, struct byte_buffer *object) {
    session->client.has_description = true;
    byte_buffer_append(object, session->registers.description.items, session->registers.description.count);
}

static void make_auxiliary_vector(struct session *session, struct byte_buffer *object) {
    const struct byte_buffer *vector = debuggee_auxiliary_vector(session->debuggee);
    byte_buffer_append(object, vector->items, vector->count);
}

static void make_executable_path(struct session *session, struct byte_buffer *object) {
    char *path = files_client_path(&session->files, debuggee_image(session->debuggee)->executable, NULL);
    packet_add(object, "%s", path);
    free(path);
}

/* gdb saves this before it calls a function, and gives no other warning of the call. */
static void make_siginfo(struct session *session, struct byte_buffer *object) {
    struct thread_view view;
    if (threads_find(session, 0, &view)) {
        byte_buffer_append(object, &view.signal, sizeof view.signal);
        session->diversion.is_expected = true;
    }
}

static const struct object_kind {
    const char *prefix;
    const char *annex; /* NULL for any */
    void (*make)(struct session *session, struct byte_buffer *object);
} kinds[] = {
    {"features:read:", "target.xml", make_description},
    {"auxv:read:", "", make_auxiliary_vector},
    {"exec-file:read:", NULL, make_executable_path},
    {"libraries-svr4:read:", NULL, libraries_list},
    {"siginfo:read:", "", make_siginfo},
};

static void read_piece(struct session *session, struct cursor *packet, const struct object_kind *kind) {
    struct cursor annex = cursor_field(packet, ':');
    uint64_t offset = cursor_number(packet);
    cursor_expect(packet, ",");
    uint64_t size = min_u64(cursor_number(packet), PACKET_MAX_BYTES);
    if (!cursor_finish(packet)) {
        return;
    }
    if (kind->annex != NULL && !cursor_equals(annex, kind->annex)) {
        session_refuse(session, "no such annex");
        return;
    }
    struct byte_buffer object = {0};
    kind->make(session, &object);
    size = min_u64(size, object.count - min_u64(offset, object.count));
    packet_add(&session->reply, offset + size < object.count ? "m" : "l");
    if (size > 0) {
        byte_buffer_append(&session->reply, object.items + offset, size);
    }
    free(object.items);
}

void handle_transfer(struct session *session, struct cursor *packet) {
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        if (cursor_skip(packet, kinds[index].prefix)) {
            read_piece(session, packet, &kinds[index]);
            return;
        }
    }
}
