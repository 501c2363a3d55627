#include "host/record/planting.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/process/images.h"
#include "host/process/proc_status.h"
#include "host/record/chaos.h"
#include "host/record/mapped_files.h"

#define MAX_STACK_BYTES (64 * GIB)

struct image {
    struct session *session;
    pid_t pid;
    int directory; /* in /proc */
    int memory;
    struct user_regs_struct registers;
    struct proc_maps maps;
    char executable_path[PATH_MAX];
    uint64_t vdso;
    struct launch launch;
    struct byte_buffer records; /* of the first event, after its EVENT */
    struct planted *planted;
};

static void add_contents(struct image *image, uint64_t start, uint64_t end) {
    uint8_t page[PAGE_BYTES];
    for (uint64_t address = start; address < end && io_read_at(image->memory, page, sizeof page, address);
         address += sizeof page) {
        struct bytes_record record = {.address = address};
        record_append(&image->records, RECORD_WRITE, &record, sizeof record, page, sizeof page);
    }
}

static void identify_file(struct image *image, const struct proc_mapping *found,
                          struct launch_mapping *described) {
    if (found > image->maps.mappings.items && strcmp(found->name, found[-1].name) == 0) {
        described->key = described[-1].key;
        described->mapping.id = described[-1].mapping.id;
        return;
    }
    bool is_executable = strcmp(found->name, image->executable_path) == 0;
    int descriptor = is_executable ? openat(image->directory, "exe", O_RDONLY | O_CLOEXEC)
                                   : proc_maps_open(image->directory, found);
    struct stat status;
    if (descriptor >= 0 && fstat(descriptor, &status) == 0) {
        described->key = inode_key_of(&status);
        described->mapping.id = mapped_files_add(image->session, descriptor);
    }
    sys(SYS_close, descriptor);
    if (is_executable) {
        image->planted->executable = image->launch.executable = described->mapping.id;
    }
}

bool planting_leaves_out(const struct proc_mapping *found) {
    return strncmp(found->name, "[vvar", strlen("[vvar")) == 0 || found->start >= USER_ADDRESS_END;
}

struct mapping planting_plain_mapping(const struct proc_maps *maps, const struct proc_mapping *found) {
    struct mapping mapping = {
        .start = found->start, .end = found->end, .offset = found->offset, .protection = found->protection};
    if (strcmp(found->name, "[stack]") == 0) {
        uint64_t below = found > maps->mappings.items ? found[-1].end : PAGE_BYTES;
        mapping.start = max_u64(below, found->end - MAX_STACK_BYTES);
    }
    return mapping;
}

/* Returns the start of the part of the mapping that its description does not account for. */
static uint64_t describe_mapping(struct image *image, const struct proc_mapping *found,
                                 struct launch_mapping *described) {
    struct mapping *mapping = &described->mapping;
    *mapping = planting_plain_mapping(&image->maps, found);
    if (strcmp(found->name, "[stack]") == 0) {
        image->launch.stack_end = found->end;
        return page_down(image->registers.rsp);
    }
    if (strcmp(found->name, "[vdso]") == 0) {
        image->vdso = found->start;
        mapping->id = mapped_files_add_vdso(image->session);
    } else if (found->inode != 0) {
        identify_file(image, found, described);
    } else {
        return found->end;
    }
    if (mapping->id == 0) {
        return found->start;
    }
    mapping->kind = MAPPING_FILE;
    /* The kernel clears the rest of the page in which a segment's data ends. */
    return found->protection & PROT_WRITE ? found->end - PAGE_BYTES : found->end;
}

static bool describe_memory(struct image *image) {
    VECTOR_EACH(found, &image->maps.mappings) {
        if (planting_leaves_out(found)) {
            continue;
        }
        if (image->launch.mapping_count == MAX_LAUNCH_MAPPINGS ||
            (found->start < RESERVED_END && found->end > RESERVED_START)) {
            return failure("its segments are too many, or lie where the recorder does");
        }
        struct launch_mapping *described = &image->launch.mappings[image->launch.mapping_count++];
        uint64_t unknown = describe_mapping(image, found, described);
        const struct mapping *mapping = &described->mapping;
        struct map_record record = {.start = mapping->start,
                                    .end = mapping->end,
                                    .offset = mapping->offset,
                                    .id = mapping->id,
                                    .kind = mapping->kind,
                                    .protection = mapping->protection};
        record_append(&image->records, RECORD_MAP, &record, sizeof record, NULL, 0);
        add_contents(image, unknown, found->end);
    }
    return true;
}

static bool replace_vdso(const struct image *image) {
    if (image->vdso == 0 || image->session->vdso_file == 0) {
        return failure("it has no vDSO; boot the kernel without vdso=0");
    }
    VECTOR_EACH(found, &image->maps.mappings) {
        if (found->start == image->vdso) {
            size_t size = found->end - found->start;
            uint8_t *padded = heap_allocate(size);
            memcpy(padded, vdso_image, min_u64(size, IMAGE_BYTES(vdso_image)));
            ssize_t written = pwrite(image->memory, padded, size, (off_t)image->vdso);
            free(padded);
            if (written != (ssize_t)size) {
                return failure("its memory cannot be written: %s", strerror(errno));
            }
        }
    }
    return true;
}

/* Elsewhere the segment's id would name nothing, or something else. */
static bool shares_our_segments(const struct image *image) {
    return proc_status_shares_namespace(image->directory, "ipc") || failure("it is in another IPC namespace");
}

static bool open_image(struct image *image) {
    if (ptrace(PTRACE_GETREGS, image->pid, NULL, &image->registers) != 0) {
        return failure("it was killed as it started");
    }
    if (image->registers.cs != CODE_SEGMENT_64) {
        return failure("it is a 32-bit program, and only x86-64 ones can be recorded");
    }
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", image->pid);
    image->directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    image->memory = image->directory < 0 ? -1 : openat(image->directory, "mem", O_RDWR | O_CLOEXEC);
    if (image->memory < 0 || !proc_maps_read(image->directory, &image->maps) ||
        readlinkat(image->directory, "exe", image->executable_path, PATH_MAX - 1) < 0 ||
        !io_read_file(image->directory, "cmdline", RECORD_MAX_PAYLOAD - 1, &image->planted->arguments) ||
        (image->session->keeper != NULL &&
         !io_read_file(image->directory, "auxv", PAGE_BYTES, &image->planted->auxiliary_vector))) {
        return failure("%s cannot be read: %s; /proc must be mounted, and the program readable", path,
                       strerror(errno));
    }
    if (image->session->arena->options & OPTION_CHAOS) {
        image->registers.rsp = chaos_shift_stack(image->session->arena, image->memory, image->registers.rsp);
    }
    return true;
}

static void write_first_event(struct image *image, const struct space *space) {
    struct arena *arena = image->session->arena;
    struct registers *registers = &image->launch.registers;
    registers->value[RIP] = image->registers.rip;
    registers->value[RSP] = image->registers.rsp;
    registers->value[RFLAGS] = FLAGS_ALWAYS_SET;

    struct event_record event = {.number = ++arena->last_event,
                                 .time = arena->now,
                                 .pid = (uint32_t)image->pid,
                                 .tid = (uint32_t)image->pid,
                                 .stop = STOP_START};
    event_describe_registers(&event, registers);
    struct registers_record all = {.mask = ALL_REGISTERS};
    struct record end;
    struct byte_buffer bytes = {0};
    record_append(&bytes, RECORD_EVENT, &event, sizeof event, NULL, 0);
    record_append(&bytes, RECORD_REGISTERS, &all, sizeof all, registers, sizeof *registers);
    byte_buffer_append(&bytes, image->records.items, image->records.count);
    record_append(&bytes, RECORD_END, &end, sizeof end, NULL, 0);
    if (!trace_writer_append(image->session->writer,
                             (struct stream_place){space->epoch, space->stream, space->first_event},
                             bytes.items, bytes.count, false)) {
        session_abandon(image->session);
    }
    free(bytes.items);
}

/* The registers are those that the vDSO's bootstrap expects. */
static void redirect(struct image *image) {
    struct stat owner;
    if (fstat(image->directory, &owner) == 0) {
        session_admit(image->session, owner.st_uid);
    }
    Elf64_Ehdr vdso;
    memcpy(&vdso, vdso_image, sizeof vdso);
    struct user_regs_struct *registers = &image->registers;
    registers->rdi = (uint32_t)image->session->segment;
    registers->rbx = image->planted->space;
    registers->r12 = image->launch.inherited.blocked_signals;
    registers->r13 = registers->rip;
    registers->rip = image->vdso + vdso.e_entry;
    ptrace(PTRACE_SETREGS, image->pid, NULL, registers);
    /* Only now is there code that will unblock them, should we die. */
    ptrace(PTRACE_SETSIGMASK, image->pid, sizeof(uint64_t), &(uint64_t){UINT64_MAX});
}

static bool plant(struct image *image) {
    struct arena *arena = image->session->arena;
    if (!open_image(image) || !shares_our_segments(image) || !describe_memory(image) ||
        !replace_vdso(image)) {
        return false;
    }
    image->planted->space = arena_add_space(arena, NULL, false);
    if (image->planted->space == NO_SLOT) {
        return failure("%d processes are being recorded already", MAX_SPACES);
    }
    struct space *space = &arena->spaces[image->planted->space];
    write_first_event(image, space);
    space->launch = image->launch;
    redirect(image);
    return true;
}

bool planting_start_image(struct session *session, pid_t pid, const struct inheritance *inherited,
                          struct planted *planted) {
    struct image image = {.session = session, .pid = pid, .directory = -1, .memory = -1, .planted = planted};
    image.launch.inherited = *inherited;
    *planted = (struct planted){0};
    bool is_planted = plant(&image);
    sys(SYS_close, image.memory);
    sys(SYS_close, image.directory);
    proc_maps_free(&image.maps);
    free(image.records.items);
    return is_planted;
}
