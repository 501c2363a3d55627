#include "host/record/attach/memory_layout.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/process/private_pages.h"
#include "host/process/proc_maps.h"
#include "host/process/proc_status.h"
#include "host/record/attach/obstacles.h"
#include "host/record/supervisor/launching.h"
#include "host/record/supervisor/mapped_files.h"

#define COMPARED_BYTES (64 * KIB)

static bool begins_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

void memory_layout_store_files(struct recorder *recorder, pid_t pid) {
    int directory = proc_status_open_directory(pid);
    struct proc_maps maps;
    proc_maps_read(directory, &maps);
    VECTOR_EACH(found, &maps.mappings) {
        int descriptor = found->inode != 0 && !found->is_shared ? proc_maps_open(directory, found) : -1;
        if (descriptor >= 0) {
            mapped_files_add(recorder, descriptor);
            close(descriptor);
        }
    }
    proc_maps_free(&maps);
    sys(SYS_close, directory);
}

/* Code that an earlier attachment patched and put back has pages of its own, and yet is as its file. */
static bool differs_from_file(const struct frozen_process *process, const struct proc_mapping *found,
                              int descriptor) {
    static uint8_t present[COMPARED_BYTES];
    static uint8_t stored[COMPARED_BYTES];
    for (uint64_t done = 0; done < found->end - found->start; done += COMPARED_BYTES) {
        size_t size = min_u64(COMPARED_BYTES, found->end - found->start - done);
        memset(stored, 0, size);
        if (!io_read_at(process->memory, present, size, found->start + done) ||
            pread(descriptor, stored, size, (off_t)(found->offset + done)) < 0 ||
            memcmp(present, stored, size) != 0) {
            return true;
        }
    }
    return false;
}

static void describe_file(struct recorder *recorder, const struct frozen_process *process,
                          const struct proc_mapping *found, struct adopted_mapping *adopted) {
    bool is_segment = begins_with(found->name, "/SYSV");
    adopted->key = (struct inode_key){is_segment ? DEVICE_SYSTEM_V : found->device, found->inode};
    adopted->is_in_memory = is_segment || begins_with(found->name, "/dev/zero") ||
                            begins_with(found->name, "/memfd:") || begins_with(found->name, "[anon_shmem:");
    int descriptor =
        adopted->is_in_memory && adopted->may_write ? -1 : proc_maps_open(process->directory, found);
    struct stat status;
    struct statfs system;
    if (descriptor >= 0 && fstat(descriptor, &status) == 0 && fstatfs(descriptor, &system) == 0) {
        adopted->key = is_segment ? adopted->key : inode_key_of(&status);
        adopted->is_in_memory |= system.f_type == TMPFS_MAGIC;
        adopted->mapping.id = adopted->may_write ? 0 : mapped_files_add(recorder, descriptor);
    }
    adopted->mapping.kind = adopted->mapping.id != 0 ? MAPPING_FILE : MAPPING_ANONYMOUS;
    adopted->is_copied = adopted->mapping.id == 0;
    adopted->is_changed = found->has_own_pages &&
                          (!(found->protection & PROT_EXEC) || differs_from_file(process, found, descriptor));
    sys(SYS_close, descriptor);
}

static bool check_mapping(pid_t pid, const struct proc_mapping *found) {
    if (found->start < RESERVED_END && found->end > RESERVED_START) {
        return failure(
            "process %d has memory at %#lx, where the recorder must go; record it from its start instead",
            pid, found->start);
    }
    if (strcmp(found->name, IO_URING_NAME) == 0) {
        return failure(USES_IO_URING, pid);
    }
    return !(proc_maps_has_flag(found, "pf") || proc_maps_has_flag(found, "io") ||
             proc_maps_has_flag(found, "um") || begins_with(found->name, "/[aio]")) ||
           failure("process %d has memory at %#lx (%s) that a device or the kernel fills unseen; record it "
                   "from its start, and that is withheld",
                   pid, found->start, found->name);
}

/* Cuts the last mapping of the layout around a guard region. */
static bool cut_out_guard(void *context, uint64_t start, uint64_t end) {
    struct memory_layout *layout = context;
    const struct adopted_mapping whole = layout->mappings.items[--layout->mappings.count];
    const uint64_t bounds[] = {whole.mapping.start, start, end, whole.mapping.end};
    for (size_t index = 0; index + 1 < COUNT_OF(bounds); index++) {
        struct adopted_mapping part = whole;
        part.mapping = mapping_clip(&whole.mapping, bounds[index], bounds[index + 1]);
        if (index == 1) {
            part.is_guard = true;
            part.mapping.protection_under_guard = part.mapping.protection;
            part.mapping.protection = PROT_NONE;
        }
        if (part.mapping.start < part.mapping.end) {
            VECTOR_PUSH(&layout->mappings, part);
        }
    }
    return true;
}

static bool add_mapping(struct recorder *recorder, const struct frozen_process *process,
                        const struct proc_maps *maps, const struct proc_mapping *found,
                        struct memory_layout *layout) {
    if (!check_mapping(process->pid, found)) {
        return false;
    }
    struct adopted_mapping adopted = {
        .mapping = launching_plain_mapping(maps, found),
        .is_shared = found->is_shared,
        .may_write = found->is_shared && proc_maps_has_flag(found, "mw"),
        .is_stack = strcmp(found->name, "[stack]") == 0,
        .is_left_out_of_forks = proc_maps_has_flag(found, "dc"),
        .is_wiped_in_forks = proc_maps_has_flag(found, "wf"),
        .is_sealed = proc_maps_has_flag(found, "sl"),
    };
    adopted.grows_down = !adopted.is_stack && proc_maps_has_flag(found, "gd");
    if (found->page_bytes > PAGE_BYTES) {
        adopted.mapping.huge_page_shift = (uint8_t)__builtin_ctzl(found->page_bytes);
    }
    if (strcmp(found->name, "[vdso]") == 0) {
        layout->vdso = layout->mappings.count;
    } else if (found->inode != 0 || found->is_shared) {
        describe_file(recorder, process, found, &adopted);
    }
    VECTOR_PUSH(&layout->mappings, adopted);
    return true;
}

bool memory_layout_describe(struct recorder *recorder, const struct frozen_process *process,
                            struct memory_layout *layout) {
    *layout = (struct memory_layout){.vdso = SIZE_MAX};
    struct proc_maps maps;
    bool is_taken = proc_maps_read_in_detail(process->directory, &maps) ||
                    failure("the mappings of process %d cannot be read", process->pid);
    int pagemap = openat(process->directory, "pagemap", O_RDONLY | O_CLOEXEC);
    VECTOR_EACH(found, &maps.mappings) {
        if (is_taken && !launching_leaves_out(found) &&
            (is_taken = add_mapping(recorder, process, &maps, found, layout))) {
            private_pages_visit_guards(pagemap, found->start, found->end, cut_out_guard, layout);
        }
    }
    sys(SYS_close, pagemap);
    proc_maps_free(&maps);
    return is_taken && (layout->vdso != SIZE_MAX ||
                        failure("process %d has no vDSO; boot the kernel without vdso=0", process->pid));
}
