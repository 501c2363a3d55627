#include "host/gdb/libraries.h"

#include "host/gdb/reply.h"
#include "host/gdb/threads.h"
#include "host/session/inspect.h"
#include "host/symbols/link_maps.h"

/* Without an answer, lldb mistakes the list's main-lm for this. */
void handle_debug_slot(struct server *server, struct cursor *packet) {
    uint64_t slot = link_maps_debug_slot(session_program(server->session));
    if (cursor_finish(packet) && slot != 0) {
        packet_add(&server->reply, "%lx", slot);
    }
}

static void add_library(struct server *server, const struct loaded_library *library,
                        struct byte_buffer *document) {
    char *path = server_client_path(server, library->file, library->name);
    packet_add(document, "<library name=\"");
    packet_add_xml_text(document, path);
    packet_add(document, "\" lm=\"0x%lx\" l_addr=\"0x%lx\" l_ld=\"0x%lx\" lmid=\"0x%lx\"/>",
               library->link_map, library->bias, library->dynamic, library->namespace);
    free(path);
}

static void make_list(struct server *server, const struct program *program, struct byte_buffer *document) {
    uint64_t executable = link_maps_executable(program);
    packet_add(document, "<library-list-svr4 version=\"1.0\"");
    if (executable != 0) {
        packet_add(document, " main-lm=\"0x%lx\"", executable);
    }
    packet_add(document, ">");
    struct loaded_libraries loaded = link_maps_read(program);
    VECTOR_EACH(library, &loaded.libraries) {
        add_library(server, library, document);
    }
    loaded_libraries_free(&loaded);
    packet_add(document, "</library-list-svr4>");
}

/* Going back to the start unloads nothing. The libraries would only have to be read again, and gdb 13 crashes
 * if one goes while it has a probe in it, as `catch throw` does. */
void libraries_list(struct server *server, struct byte_buffer *document) {
    struct byte_buffer *list = &server->client.libraries;
    struct program program = *session_program(server->session);
    struct byte_buffer vector = {0};
    if (link_maps_debug_slot(&program) == 0) {
        const Elf64_auxv_t entry = {AT_RENDEZVOUS,
                                    {rendezvous_find(&server->rendezvous, server->trace, &program)}};
        byte_buffer_append(&vector, &entry, sizeof entry);
        byte_buffer_append(&vector, program.auxiliary_vector->items, program.auxiliary_vector->count);
        program.auxiliary_vector = &vector;
    }
    if (list->count == 0 || !link_maps_are_starting(&program)) {
        list->count = 0;
        make_list(server, &program, list);
    }
    free(vector.items);
    byte_buffer_append(document, list->items, list->count);
}

static void ask_for_symbol(struct server *server, const char *name) {
    packet_add(&server->reply, "qSymbol:");
    packet_add_hex(&server->reply, name, strlen(name));
}

/* The client offers to look up symbols whenever it has loaded some, and then answers one question at a time.
 */
void handle_symbol(struct server *server, struct cursor *packet) {
    struct cursor value = cursor_field(packet, ':');
    uint64_t address = cursor_has_more(&value) ? cursor_number(&value) : 0;
    uint32_t offset = thread_locals_read_offset(session_program(server->session), address);
    char *name = cursor_hex_text(packet);
    packet->is_malformed |= !cursor_finish(&value);
    if (cursor_finish(packet)) {
        if (*name == '\0') {
            ask_for_symbol(server, THREAD_LOCALS_MODULE_ID_SYMBOL);
        } else if (strcmp(name, THREAD_LOCALS_MODULE_ID_SYMBOL) == 0) {
            server->thread_locals.module_id = offset;
            ask_for_symbol(server, THREAD_LOCALS_STATIC_OFFSET_SYMBOL);
        } else {
            server->thread_locals.static_offset = offset;
            reply_ok(server);
        }
    }
    free(name);
}

void handle_tls_address(struct server *server, struct cursor *packet) {
    uint32_t tid = cursor_thread(packet);
    cursor_expect(packet, ",");
    uint64_t offset = cursor_number(packet);
    cursor_expect(packet, ",");
    uint64_t map = cursor_number(packet);
    struct thread_view view;
    if (!cursor_finish(packet)) {
        return;
    }
    uint64_t thread_pointer = threads_find(server, tid, &view) ? view.registers.value[FS_BASE] : 0;
    uint64_t block =
        thread_locals_block(session_program(server->session), server->thread_locals, thread_pointer, map);
    if (block == 0) {
        reply_refuse(server, "the thread has no storage for that variable yet");
    } else {
        packet_add(&server->reply, "%lx", block + offset);
    }
}
