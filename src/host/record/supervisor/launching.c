#include "host/record/supervisor/launching.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/user.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/process/images.h"
#include "host/process/proc_status.h"
#include "host/record/supervisor/chaos.h"
#include "host/record/supervisor/inherited_files.h"
#include "host/record/supervisor/mapped_files.h"
#include "host/record/supervisor/relocation.h"

#define MAX_STACK_BYTES (64 * GIB)

struct image {
    struct recorder *recorder;
    pid_t pid;
    int directory; /* in /proc */
    int memory;
    struct user_regs_struct registers;
    struct stepper stepper;
    struct proc_maps maps;
    char executable_path[PATH_MAX];
    uint64_t vdso;
    struct launch *launch;
    struct byte_buffer records; /* of the first event, after its EVENT */
    struct launched *launched;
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
        described->mapping.id = mapped_files_add(image->recorder, descriptor);
    }
    sys(SYS_close, descriptor);
    if (is_executable) {
        image->launched->executable = image->launch->executable = described->mapping.id;
    }
}

static bool holds_clock(const struct proc_mapping *found) {
    return strncmp(found->name, "[vvar", strlen("[vvar")) == 0;
}

static void note_clock_pages(struct clock_pages *pages, const struct proc_mapping *found) {
    if (pages->count < COUNT_OF(pages->ranges)) {
        pages->ranges[pages->count].start = found->start;
        pages->ranges[pages->count].end = found->end;
    }
    pages->count++;
}

bool launching_leaves_out(const struct proc_mapping *found) {
    return holds_clock(found) || found->start >= USER_ADDRESS_END;
}

struct mapping launching_plain_mapping(const struct proc_maps *maps, const struct proc_mapping *found) {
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
    *mapping = launching_plain_mapping(&image->maps, found);
    if (strcmp(found->name, "[stack]") == 0) {
        image->launch->stack_end = found->end;
        return page_down(image->registers.rsp);
    }
    if (strcmp(found->name, "[vdso]") == 0) {
        image->vdso = image->launch->clock_pages.vdso = found->start;
        image->launch->clock_pages.vdso_size = (uint32_t)(found->end - found->start);
        mapping->id = mapped_files_add_vdso(image->recorder);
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

static size_t launch_bytes(size_t mapping_count) {
    return sizeof(struct launch) + mapping_count * sizeof(struct launch_mapping);
}

static bool describe_memory(struct image *image) {
    if (image->maps.mappings.count > MAX_LAUNCH_MAPPINGS) {
        return failure("it starts with more than %zu mappings", MAX_LAUNCH_MAPPINGS);
    }
    image->launch = heap_allocate(launch_bytes(image->maps.mappings.count));
    VECTOR_EACH(found, &image->maps.mappings) {
        if (holds_clock(found)) {
            note_clock_pages(&image->launch->clock_pages, found);
        }
        if (launching_leaves_out(found)) {
            continue;
        }
        struct launch_mapping *described = &image->launch->mappings[image->launch->mapping_count++];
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
    if (image->vdso == 0 || image->recorder->vdso_file == 0) {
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

/* Elsewhere a System V segment's id would name nothing, or something else. */
static bool shares_our_segments(const struct image *image) {
    return image->recorder->segments.are_files || proc_status_shares_namespace(image->directory, "ipc") ||
           failure("it is in another IPC namespace, where only a recording that uses memfd can follow; see "
                   "`reprise doctor`");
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
        !io_read_file(image->directory, "cmdline", RECORD_MAX_PAYLOAD - 1, &image->launched->arguments) ||
        (image->recorder->takes_snapshots &&
         !io_read_file(image->directory, "auxv", PAGE_BYTES, &image->launched->auxiliary_vector))) {
        return failure("%s cannot be read: %s; /proc must be mounted, and the program readable", path,
                       strerror(errno));
    }
    image->stepper = (struct stepper){image->pid, image->memory,
                                      &image->recorder->segments.arena->message_bell, .is_in_syscall = true};
    return true;
}

static void set_signal_mask(const struct image *image, uint64_t mask) {
    ptrace(PTRACE_SETSIGMASK, image->pid, sizeof mask, &mask);
}

static bool clear_reserved_range(struct image *image, const struct inheritance *inherited) {
    if (!relocation_is_needed(&image->maps)) {
        return true;
    }
    set_signal_mask(image, UINT64_MAX);
    bool is_moved = relocation_move(&image->stepper, image->directory, &image->maps, &image->registers,
                                    &image->launched->auxiliary_vector);
    image->registers.rax = 0; /* the exec may have returned by now */
    ptrace(PTRACE_SETREGS, image->pid, NULL, &image->registers);
    set_signal_mask(image, inherited->blocked_signals);
    proc_maps_free(&image->maps);
    return proc_maps_read(image->directory, &image->maps) && is_moved;
}

static bool arrange_memory(struct image *image, const struct inheritance *inherited) {
    const struct tables *tables = image->recorder->segments.tables;
    if (!clear_reserved_range(image, inherited)) {
        return false;
    }
    if (tables->options & OPTION_CHAOS) {
        image->registers.rsp = chaos_shift_stack(tables->seed, image->memory, image->registers.rsp);
    }
    return true;
}

static void write_first_event(struct image *image, const struct slot *space) {
    struct arena *arena = image->recorder->segments.arena;
    struct registers *registers = &image->launch->registers;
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
    if (!trace_writer_append(image->recorder->writer,
                             (struct stream_place){space->drained_epoch, space->stream, space->first_event},
                             bytes.items, bytes.count, false)) {
        recorder_abandon(image->recorder);
    }
    free(bytes.items);
}

/* The registers are those that the vDSO's bootstrap expects. */
static void redirect(struct image *image) {
    const struct segments *segments = &image->recorder->segments;
    const struct launch_segments others = {
        segments->arena_segment, image->recorder->slots.all[image->launched->space].mailbox->segment};
    Elf64_Ehdr vdso;
    memcpy(&vdso, vdso_image, sizeof vdso);
    struct user_regs_struct *registers = &image->registers;
    registers->rdi = (uint32_t)(segments->are_files ? SEGMENT_BY_SOCKET : segments->code_segment);
    registers->r14 = load_u64(&others);
    registers->rbx = image->launched->space;
    registers->r12 = image->launch->inherited.blocked_signals;
    registers->r13 = registers->rip;
    registers->rip = image->vdso + vdso.e_entry;
    ptrace(PTRACE_SETREGS, image->pid, NULL, registers);
    /* Only now is there code that will unblock them, should we die. */
    set_signal_mask(image, UINT64_MAX);
}

/* The bootstrap's first syscall leaves a pair of sockets at the top of the stack. */
static bool hand_over_segments(struct image *image, const struct user_mailbox *mailbox) {
    const struct segments *segments = &image->recorder->segments;
    const int files[] = {segments->code_segment, segments->arena_segment, mailbox->segment};
    int sockets[2];
    if (!segments->are_files) {
        return true;
    }
    if (!stepper_pass_syscall(&image->stepper) ||
        !io_read_at(image->memory, sockets, sizeof sockets, image->registers.rsp)) {
        return failure("it was killed as it started");
    }
    if (image->stepper.at.rax != 0) {
        return failure("it cannot open two sockets: %s; raise ulimit -n, or record --without memfd",
                       strerror(-(int)image->stepper.at.rax));
    }
    return segments_hand_over(image->pid, sockets[1], files, COUNT_OF(files));
}

/* Returns false if the bootstrap gives up, which is when it first sets the signal mask. */
static bool step_until_started(struct image *image) {
    const struct ring *ring = slots_ring(&image->recorder->slots, image->launched->space);
    while (!ring->has_started && stepper_advance(&image->stepper)) {
        if (!ring->has_started && image->stepper.at.orig_rax == SYS_rt_sigprocmask) {
            return false;
        }
    }
    return true;
}

/* A process that fails to attach the segments has no way to say so. So one that might is watched until it
 * has. */
static bool see_started(struct image *image) {
    uid_t user = image->recorder->segments.are_files ? geteuid() : segments_effective_user(image->pid);
    struct rlimit limit = {0};
    prlimit(image->pid, RLIMIT_AS, NULL, &limit);
    if (user == geteuid() && limit.rlim_cur >= RESERVED_BYTES) {
        return true;
    }
    segments_admit(&image->recorder->segments, user);
    bool has_started = step_until_started(image);
    segments_dismiss(&image->recorder->segments);
    return has_started || failure("it could not attach the recorder's shared memory; check ulimit -v");
}

/* This spares the runtime asking for each. */
static void list_objects(const struct image *image) {
    const struct launch *launch = image->launch;
    for (uint32_t index = 0; index < launch->mapping_count; index++) {
        if (launch->mappings[index].key.inode != 0) {
            objects_list(&image->recorder->objects, launch->mappings[index].key);
        }
    }
}

static bool launch(struct image *image, const struct inheritance *inherited, const uint8_t *filters) {
    struct recorder *recorder = image->recorder;
    struct user_mailbox *mailbox = segments_mailbox_for(&recorder->segments, image->pid);
    if (mailbox == NULL || !open_image(image) || !shares_our_segments(image) ||
        !arrange_memory(image, inherited) || !describe_memory(image) || !replace_vdso(image)) {
        return false;
    }
    uint32_t space =
        slots_add_image(&recorder->slots, mailbox, recorder->segments.tables->epoch, (uint32_t)image->pid);
    if (space == NO_SLOT) {
        return failure("%d processes are being recorded already", MAX_SPACES);
    }
    image->launched->space = space;
    recorder->vdso_size = image->launch->clock_pages.vdso_size;
    list_objects(image);
    image->launch->inherited = *inherited;
    image->launch->inherited.outer_pid = (uint32_t)image->pid;
    image->launch->registers.value[RIP] = image->registers.rip;
    image->launch->registers.value[RSP] = image->registers.rsp;
    image->launch->registers.value[RFLAGS] = FLAGS_ALWAYS_SET;
    memcpy(mailbox_ring_bytes(mailbox->memory, space), image->launch,
           launch_bytes(image->launch->mapping_count));
    if (filters != NULL) {
        memcpy(mailbox_ring_bytes(mailbox->memory, space) + LAUNCH_FILTERS_OFFSET, filters,
               inherited->filters_size);
    }
    redirect(image);
    if (!hand_over_segments(image, mailbox) || !see_started(image)) {
        slots_disown(&recorder->slots, space);
        return false;
    }
    write_first_event(image, &recorder->slots.all[space]);
    return true;
}

bool launching_start(struct recorder *recorder, pid_t pid, const struct inheritance *inherited,
                     const uint8_t *filters, struct launched *launched) {
    struct image image = {
        .recorder = recorder, .pid = pid, .directory = -1, .memory = -1, .launched = launched};
    *launched = (struct launched){0};
    if (recorder->segments.arena->last_event == 0) {
        inherited_files_note(recorder->writer, pid);
    }
    bool is_launched = launch(&image, inherited, filters);
    stepper_finish(&image.stepper);
    sys(SYS_close, image.memory);
    sys(SYS_close, image.directory);
    proc_maps_free(&image.maps);
    free(image.records.items);
    free(image.launch);
    return is_launched;
}
