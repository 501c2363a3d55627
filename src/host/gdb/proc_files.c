#include "host/gdb/proc_files.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "host/replay/engine/replica.h"
#include "host/session/inspect.h"
#include "host/trace/thread_names.h"

/* What the kernel gives a new program. */
#define SMALLEST_STACK (132 * KIB)
/* The usual limit on a stack. No frame is looked for beyond this many zeros. */
#define LONGEST_BLANK_IN_STACK (8 * MIB)
/* Of arguments and environment, in the kernel. */
#define LARGEST_ENVIRONMENT (6 * MIB)

static bool is_blank(struct server *server, uint64_t address) {
    static const uint8_t zeros[PAGE_BYTES];
    uint8_t page[PAGE_BYTES];
    return memcmp(page, zeros, session_read(server->session, address, page, sizeof page)) == 0;
}

/* A trace has the stack at its limit from the start, where the kernel grows it as it is used. */
static uint64_t start_of_used_stack(struct server *server, const struct mapping *stack) {
    uint64_t used = stack->end - min_u64(SMALLEST_STACK, stack->end - stack->start);
    struct thread_view view;
    for (size_t index = 0; session_thread_at(server->session, index, &view); index++) {
        const uint64_t pointer = page_down(view.registers.value[RSP]);
        used = pointer >= stack->start ? min_u64(used, pointer) : used;
    }
    for (uint64_t page = used; page > stack->start && used - page < LONGEST_BLANK_IN_STACK;) {
        page -= PAGE_BYTES;
        used = is_blank(server, page) ? used : page;
    }
    return used;
}

/* gdb leaves out of a core file the private mappings that have no anonymous pages. */
static bool has_anonymous_pages(const struct mapping *mapping) {
    return mapping->kind == MAPPING_FILE
               ? (mapping->protection & PROT_WRITE) != 0 || (mapping->flags & MAPPING_IS_DIRTY) != 0
               : mapping->kind != MAPPING_OBJECT && mapping->protection != PROT_NONE;
}

struct listing {
    struct server *server;
    struct byte_buffer *text;
    bool has_details; /* as smaps does */
};

static void add_mapping(const struct listing *listing, struct mapping mapping, const char *name) {
    const struct trace *trace = listing->server->trace;
    const bool is_file = mapping.kind == MAPPING_FILE && mapping.id - 1 < trace->files.count;
    const bool is_shared = mapping.kind == MAPPING_OBJECT;
    if (name == NULL) {
        name = is_file ? trace->files.items[mapping.id - 1].record->path : "";
    }
    char *printable = text_make_printable(heap_format("%s", name));
    packet_add(listing->text, "%08lx-%08lx %c%c%c%c %08lx 00:00 %u %s\n", mapping.start, mapping.end,
               mapping.protection & PROT_READ ? 'r' : '-', mapping.protection & PROT_WRITE ? 'w' : '-',
               mapping.protection & PROT_EXEC ? 'x' : '-', is_shared ? 's' : 'p',
               mapping.kind == MAPPING_ANONYMOUS ? 0 : mapping.offset, is_file ? mapping.id : 0, printable);
    free(printable);
    if (listing->has_details) {
        packet_add(listing->text, "Anonymous: %lu kB\nVmFlags: %s\n",
                   has_anonymous_pages(&mapping) ? (mapping.end - mapping.start) / KIB : 0,
                   is_shared                                     ? "sh"
                   : mapping.protection == PROT_NONE && !is_file ? "dd"
                                                                 : "");
    }
}

/* gdb finds the vDSO's symbols by looking here for a mapping that starts at its address. */
static void list_mappings(const struct listing *listing) {
    const struct program *program = session_program(listing->server->session);
    const uint64_t vdso = program_auxiliary_value(program, AT_SYSINFO_EHDR);
    const uint64_t on_stack = program_auxiliary_value(program, AT_RANDOM);
    FOR_EACH_MAPPING(mapping, program->mappings, 0, UINT64_MAX) {
        if (on_stack >= mapping->start && on_stack < mapping->end) {
            add_mapping(listing,
                        mapping_clip(mapping, start_of_used_stack(listing->server, mapping), UINT64_MAX),
                        "[stack]");
        } else if (vdso < mapping->start || vdso >= mapping->end) {
            add_mapping(listing, *mapping, NULL);
        } else {
            if (vdso > mapping->start) {
                add_mapping(listing, mapping_clip(mapping, 0, vdso), NULL);
            }
            add_mapping(listing, mapping_clip(mapping, vdso, UINT64_MAX), "[vdso]");
        }
    }
}

static void read_maps(struct server *server, struct byte_buffer *text) {
    list_mappings(&(struct listing){server, text, false});
}

static void read_smaps(struct server *server, struct byte_buffer *text) {
    list_mappings(&(struct listing){server, text, true});
}

/* gdb prints them as they come. */
static void read_arguments(struct server *server, struct byte_buffer *text) {
    const struct image_record *image = session_image(server->session);
    byte_buffer_append(text, image->arguments, RECORD_TAIL_BYTES(image));
    for (size_t at = 0; at < text->count; at += strlen((char *)text->items + at) + 1) {
        text_make_printable((char *)text->items + at);
    }
}

static char *name_of_process(const struct server *server) {
    const struct moment now = session_moment(server->session);
    return text_make_printable(
        heap_format("%s", trace_thread_name(server->trace, now.pid, now.pid, now.event)));
}

/* The first process has none in the trace. */
static uint32_t parent_of_process(const struct server *server) {
    const struct moment now = session_moment(server->session);
    uint32_t parent = 0;
    VECTOR_EACH(process, &server->trace->processes) {
        parent = process->pid == now.pid && process->born_after < now.event ? process->parent : parent;
    }
    return parent;
}

/* gdb prints as many fields as there are. */
static void read_stat(struct server *server, struct byte_buffer *text) {
    char *name = name_of_process(server);
    packet_add(text, "%u (%s) t %u", session_moment(server->session).pid, name, parent_of_process(server));
    free(name);
}

static void read_status(struct server *server, struct byte_buffer *text) {
    const struct program *program = session_program(server->session);
    const uint32_t pid = session_moment(server->session).pid;
    size_t threads = 0;
    for (struct thread_view view; session_thread_at(server->session, threads, &view);) {
        threads++;
    }
    char *name = name_of_process(server);
    packet_add(text, "Name:\t%s\nState:\tt (tracing stop)\nTgid:\t%u\nPid:\t%u\nPPid:\t%u\n", name, pid, pid,
               parent_of_process(server));
    packet_add(text, "Uid:\t%lu\t%lu\nGid:\t%lu\t%lu\nThreads:\t%zu\n",
               program_auxiliary_value(program, AT_UID), program_auxiliary_value(program, AT_EUID),
               program_auxiliary_value(program, AT_GID), program_auxiliary_value(program, AT_EGID), threads);
    free(name);
}

bool proc_files_is(const struct server *server, const char *path, const char *name) {
    uint32_t pid = session_moment(server->session).pid;
    char of_process[64];
    char of_leader[64];
    snprintf(of_process, sizeof of_process, "/proc/%u/%s", pid, name);
    snprintf(of_leader, sizeof of_leader, "/proc/%u/task/%u/%s", pid, pid, name);
    return strcmp(path, of_process) == 0 || strcmp(path, of_leader) == 0;
}

bool proc_files_read(struct server *server, const char *path, struct byte_buffer *text) {
    static const struct {
        const char *name;
        void (*read)(struct server *server, struct byte_buffer *text);
    } files[] = {{"maps", read_maps},
                 {"smaps", read_smaps},
                 {"cmdline", read_arguments},
                 {"stat", read_stat},
                 {"status", read_status}};
    for (size_t index = 0; index < COUNT_OF(files); index++) {
        if (proc_files_is(server, path, files[index].name)) {
            files[index].read(server, text);
            return true;
        }
    }
    return false;
}

/* A trace does not have the directory, so this gives the best that there is and says what it is. The strings
 * of the environment lie between the random bytes and the program's name. */
static char *describe_directory(struct server *server) {
    static const char key[] = "\0PWD=";
    const struct program *program = session_program(server->session);
    const uint64_t start = program_auxiliary_value(program, AT_RANDOM);
    size_t size = min_u64(program_auxiliary_value(program, AT_EXECFN) - start, LARGEST_ENVIRONMENT);
    char *strings = heap_allocate(size + 1);
    size = session_read(server->session, start, strings, size);
    const char *found = memmem(strings, size, key, sizeof key - 1);
    char *description = found == NULL
                            ? heap_format("(not recorded)")
                            : heap_format("%.*s (its $PWD at exec)", PATH_MAX, found + sizeof key - 1);
    free(strings);
    return text_make_printable(description);
}

char *proc_files_read_link(struct server *server, const char *path) {
    if (proc_files_is(server, path, "exe")) {
        return server_client_path(server, session_image(server->session)->executable, NULL);
    }
    return proc_files_is(server, path, "cwd") ? describe_directory(server) : NULL;
}
