#include "host/gdb/file_service.h"

#include <endian.h>
#include <stdio.h>

#include "host/base/text.h"
#include "host/gdb/libraries.h"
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

static void add_mapping(const struct server *server, struct mapping mapping, const char *name,
                        struct byte_buffer *text) {
    bool is_file = mapping.kind == MAPPING_FILE && mapping.id - 1 < server->trace->files.count;
    if (name == NULL) {
        name = is_file ? server->trace->files.items[mapping.id - 1].record->path : "";
    }
    char *printable = text_make_printable(heap_format("%s", name));
    packet_add(text, "%08lx-%08lx %c%c%c%c %08lx 00:00 %u %s\n", mapping.start, mapping.end,
               mapping.protection & PROT_READ ? 'r' : '-', mapping.protection & PROT_WRITE ? 'w' : '-',
               mapping.protection & PROT_EXEC ? 'x' : '-', mapping.kind == MAPPING_OBJECT ? 's' : 'p',
               mapping.kind == MAPPING_ANONYMOUS ? 0 : mapping.offset, is_file ? mapping.id : 0, printable);
    free(printable);
}

/* gdb finds the vDSO's symbols by looking here for a mapping that starts at its address. */
static void describe_mappings(const struct server *server, struct byte_buffer *text) {
    uint64_t vdso = program_auxiliary_value(session_program(server->session), AT_SYSINFO_EHDR);
    uint64_t on_stack = program_auxiliary_value(session_program(server->session), AT_RANDOM);
    FOR_EACH_MAPPING(mapping, session_program(server->session)->mappings, 0, UINT64_MAX) {
        if (vdso < mapping->start || vdso >= mapping->end) {
            bool is_stack = on_stack >= mapping->start && on_stack < mapping->end;
            add_mapping(server, *mapping, is_stack ? "[stack]" : NULL, text);
            continue;
        }
        if (vdso > mapping->start) {
            add_mapping(server, mapping_clip(mapping, 0, vdso), NULL, text);
        }
        add_mapping(server, mapping_clip(mapping, vdso, UINT64_MAX), "[vdso]", text);
    }
}

/* gdb prints them as they come. */
static struct served_file describe_arguments(const struct image_record *image) {
    size_t size = RECORD_TAIL_BYTES(image);
    char *arguments = heap_copy(image->arguments, size);
    for (size_t at = 0; at < size; at += strlen(arguments + at) + 1) {
        text_make_printable(arguments + at);
    }
    return (struct served_file){(const uint8_t *)arguments, size, true};
}

static bool is_process_file(const struct server *server, const char *path, const char *name) {
    uint32_t pid = session_moment(server->session).pid;
    char of_process[64];
    char of_leader[64];
    snprintf(of_process, sizeof of_process, "/proc/%u/%s", pid, name);
    snprintf(of_leader, sizeof of_leader, "/proc/%u/task/%u/%s", pid, pid, name);
    return strcmp(path, of_process) == 0 || strcmp(path, of_leader) == 0;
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
    const struct image_record *image = session_image(server->session);
    if (is_process_file(server, path, "maps")) {
        struct byte_buffer text = {0};
        describe_mappings(server, &text);
        return (struct served_file){text.items, text.count, true};
    }
    if (is_process_file(server, path, "cmdline")) {
        return describe_arguments(image);
    }
    uint32_t id = is_process_file(server, path, "exe") ? image->executable : resolve(server, path);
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
    if (cursor_finish(packet) && is_process_file(server, path, "exe")) {
        char *target = server_client_path(server, session_image(server->session)->executable, NULL);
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
