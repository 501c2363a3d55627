#include "host/gdb/file_service.h"

#include <endian.h>
#include <stdio.h>

#include "host/base/text.h"
#include "host/gdb/libraries.h"
#include "host/gdb/proc_files.h"
#include "host/session/inspect.h"

/* The protocol's own numbers. */
enum file_error { FILE_MISSING = 2, FILE_NOT_OPEN = 9, FILE_READ_ONLY = 30 };
#define FILE_MODE_READABLE 0100444

/* Big-endian. */
struct __attribute__((packed)) file_status {
    uint32_t device, inode, mode, links, user, group, special_device;
    uint64_t size, block_size, blocks;
    uint32_t accessed, modified, changed;
};

static void fail(struct server *server, enum file_error error) {
    packet_add(&server->reply, "F-1,%x", error);
}

static void answer_with(struct server *server, const void *bytes, size_t size) {
    packet_add(&server->reply, "F%zx;", size);
    byte_buffer_append(&server->reply, bytes, size);
}

/* A gdb with no XML parser reads the names of libraries from memory, and listing them is how we learn those.
 */
static uint32_t resolve(struct server *server, const char *path) {
    if (!server->client.reads_xml) {
        struct byte_buffer list = {0};
        libraries_list(server, &list);
        free(list.items);
    }
    return symbol_files_resolve(&server->files, session_program(server->session), path);
}

static struct served_file find_contents(struct server *server, const char *path) {
    struct byte_buffer text = {0};
    if (proc_files_read(server, path, &text)) {
        VECTOR_RESERVE(&text, 1);
        return (struct served_file){text.items, text.count, true};
    }
    uint32_t id = proc_files_is(server, path, "exe") ? session_image(server->session)->executable
                                                     : resolve(server, path);
    if (id == 0) {
        struct file_view debug_file = packed_debug_resolve(&server->files.debug, path);
        return (struct served_file){debug_file.bytes, debug_file.size, false};
    }
    const struct trace_file *file = trace_load_file(server->trace, id);
    if (file == NULL) {
        report("%s", failure_text());
    }
    return file == NULL ? (struct served_file){0}
                        : (struct served_file){file->contents, file->record->size, false};
}

static size_t free_slot(struct client *client) {
    for (size_t slot = 0; slot < client->open_files.count; slot++) {
        if (client->open_files.items[slot].bytes == NULL) {
            return slot;
        }
    }
    VECTOR_PUSH(&client->open_files, (struct served_file){0});
    return client->open_files.count - 1;
}

static void open_file(struct server *server, const char *path, uint64_t flags) {
    if (flags != 0) {
        fail(server, FILE_READ_ONLY);
        return;
    }
    size_t slot = free_slot(&server->client);
    server->client.open_files.items[slot] = find_contents(server, path);
    if (server->client.open_files.items[slot].bytes == NULL) {
        fail(server, FILE_MISSING);
    } else {
        packet_add(&server->reply, "F%zx", slot);
    }
}

static void handle_open(struct server *server, struct cursor *packet) {
    char *path = cursor_hex_text(packet);
    cursor_expect(packet, ",");
    uint64_t flags = cursor_number(packet);
    cursor_expect(packet, ",");
    cursor_number(packet);
    if (cursor_finish(packet)) {
        open_file(server, path, flags);
    }
    free(path);
}

/* Call it once the packet has been read. */
static struct served_file *find_open(struct server *server, struct cursor *packet, uint64_t slot) {
    if (cursor_finish(packet) && slot < server->client.open_files.count &&
        server->client.open_files.items[slot].bytes != NULL) {
        return &server->client.open_files.items[slot];
    }
    fail(server, FILE_NOT_OPEN);
    return NULL;
}

static void handle_read(struct server *server, struct cursor *packet) {
    uint64_t slot = cursor_number(packet);
    cursor_expect(packet, ",");
    uint64_t size = min_u64(cursor_number(packet), PACKET_MAX_BYTES);
    cursor_expect(packet, ",");
    uint64_t offset = cursor_number(packet);
    const struct served_file *file = find_open(server, packet, slot);
    if (file != NULL) {
        offset = min_u64(offset, file->size);
        answer_with(server, file->bytes + offset, min_u64(size, file->size - offset));
    }
}

static void handle_status(struct server *server, struct cursor *packet) {
    const struct served_file *file = find_open(server, packet, cursor_number(packet));
    if (file != NULL) {
        struct file_status status = {.mode = htobe32(FILE_MODE_READABLE),
                                     .links = htobe32(1),
                                     .size = htobe64(file->size),
                                     .block_size = htobe64(PAGE_BYTES)};
        answer_with(server, &status, sizeof status);
    }
}

static void close_file(struct served_file *file) {
    if (file->is_owned) {
        free((void *)file->bytes);
    }
    *file = (struct served_file){0};
}

void file_service_close_all(struct client *client) {
    VECTOR_EACH(file, &client->open_files) {
        close_file(file);
    }
    free(client->open_files.items);
    memset(&client->open_files, 0, sizeof client->open_files);
}

static void handle_close(struct server *server, struct cursor *packet) {
    struct served_file *file = find_open(server, packet, cursor_number(packet));
    if (file != NULL) {
        close_file(file);
        packet_add(&server->reply, "F0");
    }
}

static void handle_read_link(struct server *server, struct cursor *packet) {
    char *path = cursor_hex_text(packet);
    char *target = cursor_finish(packet) ? proc_files_read_link(server, path) : NULL;
    if (target != NULL) {
        answer_with(server, target, strlen(target));
        free(target);
    } else {
        fail(server, FILE_MISSING);
    }
    free(path);
}

void handle_file(struct server *server, struct cursor *packet) {
    if (cursor_skip(packet, "open:")) {
        handle_open(server, packet);
    } else if (cursor_skip(packet, "pread:")) {
        handle_read(server, packet);
    } else if (cursor_skip(packet, "fstat:")) {
        handle_status(server, packet);
    } else if (cursor_skip(packet, "close:")) {
        handle_close(server, packet);
    } else if (cursor_skip(packet, "readlink:")) {
        handle_read_link(server, packet);
    } else if (cursor_skip(packet, "setfs:")) {
        packet_add(&server->reply, "F0");
    } else if (cursor_skip(packet, "pwrite:") || cursor_skip(packet, "unlink:")) {
        fail(server, FILE_READ_ONLY);
    }
}
