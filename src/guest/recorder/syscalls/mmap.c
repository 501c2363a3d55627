/* Calls that add and remove mappings. */
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/perf_event.h>
#include <sys/statfs.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/code/jump_pages.h"
#include "guest/recorder/memory/contents.h"
#include "guest/recorder/memory/growth.h"
#include "guest/recorder/memory/locks.h"
#include "guest/recorder/space/remapping.h"
#include "guest/recorder/syscalls/files.h"
#include "guest/recorder/syscalls/memory.h"
#include "guest/recorder/syscalls/uring_calls.h"

#define ZERO_DEVICE 0x105
#define TYPE_DROPPABLE 8
#define SECRET_MEMORY_MAGIC 0x5345434d
/* A large file of which little is mapped goes into the trace by its pages, not as a copy. */
#define LARGE_FILE (64 * MIB)
#define LITTLE_FRACTION 16
/* So does one that is mostly holes. A file system that compresses rarely makes a file seem so. */
#define SMALLEST_SPARSE_FILE (4 * MIB)
#define SPARSE_FRACTION 8

static void describe_anonymous(struct mapping *mapping, uint64_t flags, bool is_shared) {
    if (flags & MAP_HUGETLB) {
        uint8_t shift = flags >> MAP_HUGE_SHIFT & MAP_HUGE_MASK;
        mapping->huge_page_shift = shift != 0 ? shift : (uint8_t)__builtin_ctzl(SMALLEST_HUGE_PAGE);
    }
    if (is_shared) {
        mapping->flags = MAPPING_IS_SPARSE;
        memory_describe_shared(mapping, (struct inode_key){DEVICE_ANONYMOUS, 0}, OBJECT_SHARED_WRITABLE);
    } else if ((flags & MAP_TYPE) == TYPE_DROPPABLE) {
        mapping->flags = MAPPING_IS_DROPPABLE | MAPPING_WIPE_ON_FORK;
    }
}

static bool is_sparse(const struct call *call, const struct stat *status) {
    const uint64_t size = (uint64_t)status->st_size;
    return size >= SMALLEST_SPARSE_FILE && (uint64_t)status->st_blocks * S_BLKSIZE < size / SPARSE_FRACTION &&
           !(call->argument[2] & PROT_EXEC);
}

static uint32_t stored_file_id(const struct call *call, const struct stat *status) {
    struct file_identity identity = file_identity_of(status);
    uint32_t id = tables_find_file(TABLES, &identity);
    if (id != 0 || call->maps_sparse_file ||
        (identity.size > LARGE_FILE && call->argument[1] < identity.size / LITTLE_FRACTION)) {
        return id;
    }
    int64_t reply = MESSAGES_ASK(MESSAGE_STORE_FILE, .value = (int)call->argument[4]);
    return reply > 0 ? (uint32_t)reply : 0;
}

static void describe_file(struct call *call, const struct stat *status, bool is_shared,
                          struct mapping *mapping) {
    uint64_t descriptor = call->argument[4];
    mapping->offset = call->argument[5];
    call->maps_sparse_file = is_sparse(call, status) && !files_may_stall(descriptor, status);
    struct statfs system = {0};
    if ((is_shared || (uint64_t)status->st_blksize >= SMALLEST_HUGE_PAGE) &&
        !files_may_stall(descriptor, status)) {
        sys(SYS_fstatfs, descriptor, &system);
    }
    if (system.f_type == HUGETLBFS_MAGIC) {
        mapping->huge_page_shift = (uint8_t)__builtin_ctzl((uint64_t)system.f_bsize);
    }
    if (is_shared) {
        mapping->flags =
            system.f_type == TMPFS_MAGIC || system.f_type == SECRET_MEMORY_MAGIC ? MAPPING_IS_SPARSE : 0;
        bool is_writable = (sys(SYS_fcntl, descriptor, F_GETFL) & O_ACCMODE) == O_RDWR;
        memory_describe_shared(mapping, inode_key_of(status),
                               is_writable ? OBJECT_SHARED_WRITABLE : OBJECT_SHARED_READ_ONLY);
    } else {
        mapping->tag = objects_enter(inode_key_of(status), OBJECT_PRIVATE);
        if (objects_id(mapping->tag) != 0) {
            objects_join_mappers(mapping->tag);
            mapping->id = objects_id(mapping->tag);
            mapping->kind = MAPPING_OBJECT_COPY;
        }
    }
    if (mapping_kind_has_object(mapping->kind)) {
        return;
    }
    /* Writes through a mapping do not reliably change a file's times, by which copies are found. */
    mapping->id = objects_was_written(mapping->tag) ? 0 : stored_file_id(call, status);
    mapping->kind = mapping->id != 0 ? MAPPING_FILE : MAPPING_ANONYMOUS;
    mapping->flags |= mapping->id != 0 ? 0 : MAPPING_IS_COPIED;
}

static bool is_written_by_kernel(uint64_t descriptor) {
    struct statfs system;
    uint64_t id;
    return sys(SYS_fstatfs, descriptor, &system) == 0 && system.f_type == ANON_INODE_FS_MAGIC &&
           (sys(SYS_ioctl, descriptor, PERF_EVENT_IOC_ID, &id) == 0 || uring_calls_is_ring(descriptor));
}

/* Returns false for memory that the kernel would write at times of its own. */
static bool describe_source(struct call *call) {
    uint64_t flags = call->argument[3];
    bool is_shared = (flags & MAP_TYPE) == MAP_SHARED || (flags & MAP_TYPE) == MAP_SHARED_VALIDATE;
    struct stat status = {0};
    if (!(flags & MAP_ANONYMOUS) && files_examine(call->argument[4], &status) != 0) {
        return true;
    }
    if ((flags & MAP_ANONYMOUS) || (S_ISCHR(status.st_mode) && status.st_rdev == ZERO_DEVICE)) {
        describe_anonymous(&call->mapping, flags, is_shared);
    } else if (S_ISREG(status.st_mode)) {
        describe_file(call, &status, is_shared, &call->mapping);
    } else {
        call->mapping.flags = MAPPING_IS_COPIED;
        return !is_written_by_kernel(call->argument[4]);
    }
    return true;
}

/* The kernel may clear droppable pages whenever it likes, so plain ones take their place. */
static void replace_droppable(const struct call *call) {
    sys(SYS_mmap, call->result, call->argument[1], call->argument[2],
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1);
    sys(SYS_madvise, call->result, call->argument[1], MADV_WIPEONFORK);
    sys(SYS_madvise, call->result, call->argument[1], MADV_DONTDUMP);
}

void perform_mmap(struct call *call) {
    uint64_t start = call->argument[0];
    if (!uring_calls_divert_mapping(call)) {
        return;
    }
    if (call->argument[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE)) {
        if (!memory_clear_the_way(call, start, memory_range_end(call))) {
            return;
        }
    } else if (start != 0 && jump_pages_overlap(start, memory_range_end(call))) {
        memory_remove_patches();
    }
    if (!describe_source(call)) {
        call_refuse(call, ENODEV);
        return;
    }
    memory_perform_mapping(call, call->argument[1]);
    if (call_succeeded(call) && (call->mapping.flags & MAPPING_IS_DROPPABLE)) {
        replace_droppable(call);
    }
}

void record_mmap(struct call *call) {
    struct mapping *mapping = &call->mapping;
    uint64_t size = align_up(call->argument[1], mapping_page_bytes(mapping));
    if (!call_succeeded(call)) {
        /* A file can refuse to be mapped when what was there has already gone. */
        if (call->argument[3] & MAP_FIXED) {
            remapping_remove_vanished(call->argument[0], call->argument[0] + size);
        }
        return;
    }
    mapping->start = (uint64_t)call->result;
    mapping->end = mapping->start + size;
    mapping->protection = memory_protection(call->argument[2]);
    mapping->flags |= call->argument[3] & MAP_GROWSDOWN ? MAPPING_GROWS_DOWN : 0;
    if ((mapping->flags & MAPPING_IS_COPIED) && mapping->tag == 0 && runtime_is_recording()) {
        messages_warn(WARNING_DEVICE_MAPPING, 0);
    }
    const bool is_blank = objects_key(mapping->tag).device == DEVICE_ANONYMOUS;
    memory_record_mapping(mapping,
                          (struct new_contents){is_blank, call->maps_sparse_file, (int)call->argument[4]});
    if (call->is_view_of_ring) {
        uring_calls_record_view(call);
    }
}

/* To the program the reserved range is a hole, and unmapping a hole succeeds. */
void perform_munmap(struct call *call) {
    uint64_t start = call->argument[0];
    uint64_t end = memory_range_end(call);
    if (jump_pages_overlap(start, end)) {
        memory_remove_patches();
    }
    growth_catch_up();
    if (!runtime_reserves(start, end) || start % PAGE_BYTES != 0 || end > USER_ADDRESS_END || end <= start) {
        call_perform(call);
        return;
    }
    if (start < RESERVED_START) {
        call->result = sys(SYS_munmap, start, RESERVED_START - start);
    }
    if (end > RESERVED_END && call_succeeded(call)) {
        call->result = sys(SYS_munmap, RESERVED_END, end - RESERVED_END);
    }
}

void record_munmap(struct call *call) {
    uint64_t start = call->argument[0];
    uint64_t end = memory_range_end(call);
    if (call_succeeded(call)) {
        remapping_remove(start, end);
        growth_record_gaps(start, end);
    } else if (runtime_reserves(start, end)) {
        remapping_remove_vanished(start, end);
    }
}

/* The kernel maps the same object anew, from another offset. */
void record_remap_file_pages(struct call *call) {
    uint64_t start = page_down(call->argument[0]);
    const struct mapping *old = address_map_find(&mappings, start);
    if (call_succeeded(call) && old != NULL) {
        struct mapping mapping = mapping_without_guard(old);
        mapping.start = start;
        mapping.end = start + page_down(call->argument[1]);
        mapping.offset = call->argument[3] * PAGE_BYTES;
        mapping.flags &= (uint16_t)~MAPPING_DONT_FORK;
        memory_record_mapping(&mapping, CONTENTS_UNKNOWN);
    }
}

/* The kernel keeps a page free above the break. */
void perform_brk(struct call *call) {
    uint64_t old_end = page_up(runtime.program_break);
    uint64_t new_end = page_up(call->argument[0]);
    if (jump_pages_overlap(runtime.program_break, new_end + PAGE_BYTES)) {
        memory_remove_patches();
    }
    if (new_end > old_end && !locks_admit(new_end - old_end)) {
        call->argument[0] = 0;
    }
    growth_catch_up();
    call_perform(call);
}

void record_brk(struct call *call) {
    /* A seccomp filter can make it fail like any other call. */
    if (!call_succeeded(call) || call->result == 0) {
        return;
    }
    uint64_t old_end = page_up(runtime.program_break);
    uint64_t new_end = page_up((uint64_t)call->result);
    runtime.program_break = (uint64_t)call->result;
    if (new_end > old_end) {
        const struct mapping heap = {
            .start = old_end, .end = new_end, .protection = memory_protection(PROT_READ | PROT_WRITE)};
        memory_record_mapping(&heap, CONTENTS_BLANK);
    } else if (new_end < old_end) {
        remapping_remove(new_end, old_end);
        growth_record_gaps(new_end, old_end);
    }
}
