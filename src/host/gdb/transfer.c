#include "host/gdb/transfer.h"

#include "host/gdb/libraries.h"
#include "host/gdb/reply.h"
#include "host/gdb/threads.h"
#include "host/session/inspect.h"

static void make_description(struct server *server, struct byte_buffer *object) {
    server->client.has_description = true;
    byte_buffer_append(object, server->registers.description.items, server->registers.description.count);
}

static void make_auxiliary_vector(struct server *server, struct byte_buffer *object) {
    const struct byte_buffer *vector = session_program(server->session)->auxiliary_vector;
    byte_buffer_append(object, vector->items, vector->count);
}

static void make_executable_path(struct server *server, struct byte_buffer *object) {
    char *path = server_client_path(server, session_image(server->session)->executable, NULL);
    packet_add(object, "%s", path);
    free(path);
}

/* gdb saves this before it calls a function, and gives no other warning of the call. */
static void make_siginfo(struct server *server, struct byte_buffer *object) {
    struct thread_view view;
    if (threads_find(server, 0, &view)) {
        byte_buffer_append(object, &view.signal, sizeof view.signal);
        server->client.expects_call = true;
    }
}

static const struct object_kind {
    const char *prefix;
    const char *annex; /* NULL for any */
    void (*make)(struct server *server, struct byte_buffer *object);
} kinds[] = {
    {"features:read:", "target.xml", make_description},
    {"auxv:read:", "", make_auxiliary_vector},
    {"exec-file:read:", NULL, make_executable_path},
    {"libraries-svr4:read:", NULL, libraries_list},
    {"threads:read:", "", threads_describe},
    {"siginfo:read:", "", make_siginfo},
};

static void read_piece(struct server *server, struct cursor *packet, const struct object_kind *kind) {
    struct cursor annex = cursor_field(packet, ':');
    uint64_t offset = cursor_number(packet);
    cursor_expect(packet, ",");
    uint64_t size = min_u64(cursor_number(packet), PACKET_MAX_BYTES);
    if (!cursor_finish(packet)) {
        return;
    }
    if (kind->annex != NULL && !cursor_equals(annex, kind->annex)) {
        reply_refuse(server, "no such annex");
        return;
    }
    struct byte_buffer object = {0};
    kind->make(server, &object);
    size = min_u64(size, object.count - min_u64(offset, object.count));
    packet_add(&server->reply, offset + size < object.count ? "m" : "l");
    if (size > 0) {
        byte_buffer_append(&server->reply, object.items + offset, size);
    }
    free(object.items);
}

void handle_transfer(struct server *server, struct cursor *packet) {
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        if (cursor_skip(packet, kinds[index].prefix)) {
            read_piece(server, packet, &kinds[index]);
            return;
        }
    }
}

void handle_read_feature(struct server *server, struct cursor *packet) {
    struct cursor name = cursor_field(packet, '.');
    cursor_expect(packet, "xml:");
    uint64_t offset = cursor_number(packet);
    cursor_expect(packet, ",");
    uint64_t wanted = cursor_number(packet);
    if (!cursor_finish(packet)) {
        return;
    }
    VECTOR_EACH(feature, &server->registers.features) {
        if (cursor_equals(name, feature->name)) {
            size_t start = min_u64(offset, feature->text.count);
            size_t size = min_u64(wanted, feature->text.count - start);
            packet_add(&server->reply, start + size < feature->text.count ? "m" : "l");
            byte_buffer_append(&server->reply, feature->text.items + start, size);
            return;
        }
    }
    reply_refuse(server, "no such annex");
}
