#include "host/gdb/lldb.h"

#include "host/session/inspect.h"

static void add_text_field(struct server *server, const char *key, const char *text) {
    packet_add(&server->reply, "%s:", key);
    packet_add_hex(&server->reply, text, strlen(text));
    packet_add(&server->reply, ";");
}

void handle_process_info(struct server *server, struct cursor *packet) {
    if (cursor_finish(packet)) {
        packet_add(&server->reply, "pid:%x;ostype:linux;endian:little;ptrsize:8;",
                   session_moment(server->session).pid);
        add_text_field(server, "triple", "x86_64-unknown-linux-gnu");
    }
}

void handle_memory_region(struct server *server, struct cursor *packet) {
    uint64_t address = cursor_number(packet);
    if (!cursor_finish(packet)) {
        return;
    }
    const struct address_map *map = session_program(server->session)->mappings;
    const struct mapping *mapping = address_map_find(map, address);
    if (mapping == NULL) {
        size_t next = address_map_index(map, address);
        uint64_t end = next < map->count ? map->entries[next].start : UINT64_MAX;
        packet_add(&server->reply, "start:%lx;size:%lx;", address, end - address);
        return;
    }
    packet_add(&server->reply, "start:%lx;size:%lx;permissions:%s%s%s;", mapping->start,
               mapping->end - mapping->start, mapping->protection & PROT_READ ? "r" : "",
               mapping->protection & PROT_WRITE ? "w" : "", mapping->protection & PROT_EXEC ? "x" : "");
    if (mapping->kind == MAPPING_FILE) {
        char *path = server_client_path(server, mapping->id, NULL);
        add_text_field(server, "name", path);
        free(path);
    }
}
