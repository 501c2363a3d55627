/* The packets of lldb's own that it needs to find the dynamic linker, and through that the libraries. */
#include "host/gdb/session.h"

static void add_text_field(struct session *session, const char *key, const char *text) {
    packet_add(&session->reply, "%s:", key);
    packet_add_hex(&session->reply, text, strlen(text));
    packet_add(&session->reply, ";");
}

void handle_process_info(struct session *session, struct cursor *packet) {
    if (cursor_finish(packet)) {
        packet_add(&session->reply, "pid:%x;ostype:linux;endian:little;ptrsize:8;",
                   debuggee_moment(session->debuggee).pid);
        add_text_field(session, "triple", "x86_64-unknown-linux-gnu");
    }
}

void handle_memory_region(struct session *session, struct cursor *packet) {
    uint64_t address = cursor_number(packet);
    if (!cursor_finish(packet)) {
        return;
    }
    const struct address_map *map = debuggee_mappings(session->debuggee);
    const struct mapping *mapping = address_map_find(map, address);
    if (mapping == NULL) {
        size_t next = address_map_index(map, address);
        uint64_t end = next < map->count ? map->entries[next].start : UINT64_MAX;
        packet_add(&session->reply, "start:%lx;size:%lx;", address, end - address);
        return;
    }
    packet_add(&session->reply, "start:%lx;size:%lx;permissions:%s%s%s;", mapping->start,
               mapping->end - mapping->start, mapping->protection & PROT_READ ? "r" : "",
               mapping->protection & PROT_WRITE ? "w" : "", mapping->protection & PROT_EXEC ? "x" : "");
    if (mapping->kind == MAPPING_FILE) {
        char *path = files_client_path(&session->files, mapping->id, NULL);
        add_text_field(session, "name", path);
        free(path);
    }
}
