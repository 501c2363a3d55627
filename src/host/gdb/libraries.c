/* Shared libraries and their thread-local variables, from the dynamic linker's own lists. */
#include <link.h>

#include "host/gdb/program.h"
#include "host/gdb/session.h"

/* The lists may be corrupt, or caught half made. */
#define MOST_LIBRARIES 16384
#define MOST_NAMESPACES 16

/* The executable, the vDSO and the dynamic linker. */
#define FIRST_MAPS 3

/* From version 2 on, an r_debug is followed by a pointer to that of the next namespace. */
#define NEXT_NAMESPACE sizeof(struct r_debug)

/* glibc describes its structures to debuggers in arrays of three words: bits, count and offset. */
#define MODULE_ID_SYMBOL "_thread_db_link_map_l_tls_modid"
#define STATIC_OFFSET_SYMBOL "_thread_db_link_map_l_tls_offset"
#define DESCRIPTOR_OFFSET 8

/* A thread's control block points to its vector of modules, whose entry -1 is its length. */
#define CONTROL_BLOCK_VECTOR 8
#define VECTOR_ENTRY_BYTES 16

/* Where the dynamic linker leaves the address of its first r_debug, or 0. */
static uint64_t find_debug_slot(struct debuggee *debuggee) {
    Elf64_Phdr segment;
    if (!program_find_segment(debuggee, PT_DYNAMIC, &segment)) {
        return 0;
    }
    Elf64_Dyn entry;
    for (uint64_t at = 0; at < segment.p_memsz; at += sizeof entry) {
        if (debuggee_read(debuggee, segment.p_vaddr + at, &entry, sizeof entry) != sizeof entry ||
            entry.d_tag == DT_NULL) {
            break;
        }
        if (entry.d_tag == DT_DEBUG) {
            return segment.p_vaddr + at + offsetof(Elf64_Dyn, d_un);
        }
    }
    return 0;
}

static uint64_t find_first_namespace(struct debuggee *debuggee) {
    uint64_t slot = find_debug_slot(debuggee);
    return slot == 0 ? 0 : program_word(debuggee, slot);
}

/* Without an answer, lldb mistakes the list's main-lm for this. */
void handle_debug_slot(struct session *session, struct cursor *packet) {
    uint64_t slot = find_debug_slot(session->debuggee);
    if (cursor_finish(packet) && slot != 0) {
        packet_add(&session->reply, "%lx", slot);
    }
}

static uint64_t first_map(struct debuggee *debuggee, uint64_t namespace) {
    return namespace == 0 ? 0 : program_word(debuggee, namespace + offsetof(struct r_debug, r_map));
}

static uint64_t next_namespace(struct debuggee *debuggee, uint64_t namespace) {
    uint32_t version = (uint32_t)program_word(debuggee, namespace + offsetof(struct r_debug, r_version));
    return version >= 2 ? program_word(debuggee, namespace + NEXT_NAMESPACE) : 0;
}

static void add_escaped(struct byte_buffer *document, const char *text) {
    for (; *text != '\0'; text++) {
        if (strchr("&<>\"'", *text) != NULL) {
            packet_add(document, "&#%d;", *text);
        } else {
            VECTOR_PUSH(document, (uint8_t)((unsigned char)*text < ' ' ? '?' : *text));
        }
    }
}

static void add_library(struct session *session, uint64_t namespace, uint64_t address,
                        const struct link_map *map, struct byte_buffer *document) {
    char name[PATH_MAX];
    program_path(session->debuggee, as_address(map->l_name), name);
    uint32_t id = program_file_at(session->debuggee, as_address(map->l_ld));
    uint64_t vdso = program_auxiliary_value(session->debuggee, AT_SYSINFO_EHDR);
    if (*name == '\0' || (vdso != 0 && map->l_addr == vdso)) {
        return; /* a debugger finds the executable and the vDSO in other ways */
    }
    char *path = files_client_path(&session->files, id, name);
    packet_add(document, "<library name=\"");
    add_escaped(document, path);
    packet_add(document, "\" lm=\"0x%lx\" l_addr=\"0x%lx\" l_ld=\"0x%lx\" lmid=\"0x%lx\"/>", address,
               map->l_addr, as_address(map->l_ld), namespace);
    free(path);
}

static void add_namespace(struct session *session, uint64_t namespace, struct byte_buffer *document) {
    struct link_map map;
    uint64_t previous = 0;
    uint64_t address = first_map(session->debuggee, namespace);
    for (unsigned count = 0; address != 0 && count < MOST_LIBRARIES; count++) {
        if (debuggee_read(session->debuggee, address, &map, sizeof map) != sizeof map ||
            as_address(map.l_prev) != previous) {
            return;
        }
        add_library(session, namespace, address, &map, document);
        previous = address;
        address = as_address(map.l_next);
    }
}

/* Whether the dynamic linker is about to load the program's first libraries, and lists only itself. */
static bool is_starting(struct debuggee *debuggee, uint64_t namespace) {
    unsigned count = 0;
    for (uint64_t map = first_map(debuggee, namespace); map != 0 && count <= FIRST_MAPS; count++) {
        map = program_word(debuggee, map + offsetof(struct link_map, l_next));
    }
    return count > 0 && count <= FIRST_MAPS &&
           (uint32_t)program_word(debuggee, namespace + offsetof(struct r_debug, r_state)) == RT_ADD;
}

static void make_list(struct session *session, uint64_t namespace, struct byte_buffer *document) {
    uint64_t executable = first_map(session->debuggee, namespace);
    packet_add(document, "<library-list-svr4 version=\"1.0\"");
    if (executable != 0) {
        packet_add(document, " main-lm=\"0x%lx\"", executable);
    }
    packet_add(document, ">");
    for (unsigned count = 0; namespace != 0 && count < MOST_NAMESPACES; count++) {
        add_namespace(session, namespace, document);
        namespace = next_namespace(session->debuggee, namespace);
    }
    packet_add(document, "</library-list-svr4>");
}

/* Going back to the start unloads nothing. The libraries would only have to be read again, and gdb 13 crashes
 * if one goes while it has a probe in it, as `catch throw` does. */
void libraries_list(struct session *session, struct byte_buffer *document) {
    struct byte_buffer *list = &session->client.libraries;
    uint64_t namespace = find_first_namespace(session->debuggee);
    if (list->count == 0 || !is_starting(session->debuggee, namespace)) {
        list->count = 0;
        make_list(session, namespace, list);
    }
    byte_buffer_append(document, list->items, list->count);
}

static void ask_for_symbol(struct session *session, const char *name) {
    packet_add(&session->reply, "qSymbol:");
    packet_add_hex(&session->reply, name, strlen(name));
}

/* The client offers to look up symbols whenever it has loaded some, and then answers one question at a time.
 */
void handle_symbol(struct session *session, struct cursor *packet) {
    struct cursor value = cursor_field(packet, ':');
    uint64_t address = cursor_has_more(&value) ? cursor_number(&value) : 0;
    uint32_t offset =
        address == 0 ? 0 : (uint32_t)program_word(session->debuggee, address + DESCRIPTOR_OFFSET);
    char *name = cursor_hex_text(packet);
    packet->is_malformed |= !cursor_finish(&value);
    if (cursor_finish(packet)) {
        if (*name == '\0') {
            ask_for_symbol(session, MODULE_ID_SYMBOL);
        } else if (strcmp(name, MODULE_ID_SYMBOL) == 0) {
            session->tls.module_id = offset;
            ask_for_symbol(session, STATIC_OFFSET_SYMBOL);
        } else {
            session->tls.static_offset = offset;
            session_ok(session);
        }
    }
    free(name);
}

/* The ABI puts the executable's block just below the thread pointer, whichever the C library. */
static uint64_t executable_block(struct debuggee *debuggee, uint64_t thread_pointer) {
    Elf64_Phdr segment;
    if (!program_find_segment(debuggee, PT_TLS, &segment)) {
        return 0;
    }
    uint64_t padding = (0 - segment.p_vaddr - segment.p_memsz) & (max_u64(segment.p_align, 1) - 1);
    return thread_pointer - segment.p_memsz - padding;
}

/* Returns 0 if the thread has yet to allocate it. */
static uint64_t library_block(const struct session *session, uint64_t thread_pointer, uint64_t map) {
    struct debuggee *debuggee = session->debuggee;
    if (session->tls.module_id == 0 || session->tls.static_offset == 0) {
        return 0;
    }
    int64_t static_offset = (int64_t)program_word(debuggee, map + session->tls.static_offset);
    if (static_offset > 0) {
        return thread_pointer - (uint64_t)static_offset;
    }
    uint64_t module = program_word(debuggee, map + session->tls.module_id);
    uint64_t vector = program_word(debuggee, thread_pointer + CONTROL_BLOCK_VECTOR);
    if (module == 0 || module > program_word(debuggee, vector - VECTOR_ENTRY_BYTES)) {
        return 0;
    }
    uint64_t block = program_word(debuggee, vector + module * VECTOR_ENTRY_BYTES);
    return block == UINT64_MAX ? 0 : block;
}

void handle_tls_address(struct session *session, struct cursor *packet) {
    uint32_t tid = cursor_thread(packet);
    cursor_expect(packet, ",");
    uint64_t offset = cursor_number(packet);
    cursor_expect(packet, ",");
    uint64_t map = cursor_number(packet);
    struct thread_view view;
    if (!cursor_finish(packet)) {
        return;
    }
    uint64_t thread_pointer = threads_find(session, tid, &view) ? view.registers.value[FS_BASE] : 0;
    uint64_t block = 0;
    if (thread_pointer != 0) {
        bool is_executable =
            map == 0 || map == first_map(session->debuggee, find_first_namespace(session->debuggee));
        block = is_executable ? executable_block(session->debuggee, thread_pointer)
                              : library_block(session, thread_pointer, map);
    }
    if (block == 0) {
        session_refuse(session, "the thread has no storage for that variable yet");
    } else {
        packet_add(&session->reply, "%lx", block + offset);
    }
}
