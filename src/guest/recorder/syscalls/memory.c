/* Calls that change the address space. */
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/statfs.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/code/jump_pages.h"
#include "guest/recorder/code/patches.h"
#include "guest/recorder/memory/contents.h"
#include "guest/recorder/memory/objects.h"
#include "guest/recorder/space/remapping.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/memory.h"

#define ZERO_DEVICE 0x105
#define HUGE_PAGE_BYTES (2 * MIB)
/* A large file of which little is mapped goes into the trace by its pages, not as a copy. */
#define LARGE_FILE (64 * MIB)
#define LITTLE_FRACTION 16
#define LAST_KNOWN_ADVICE 25
#define ADVICE_DONTNEED_LOCKED 24

/* The range that a call's first two arguments name. */
static uint64_t range_end(const struct call *call) {
    return call->argument[0] + page_up(call->argument[1]);
}

static void remove_patches(void) {
    event_begin(STOP_SYSCALL_ENTRY, 0);
    patches_remove_optional();
    event_commit();
}

bool memory_clear_the_way(struct call *call, uint64_t start, uint64_t end) {
    if (runtime_reserves(start, end)) {
        call->result = -ENOMEM;
        return false;
    }
    if (jump_pages_overlap(start, end)) {
        remove_patches();
    }
    return true;
}

void memory_describe_shared(struct mapping *mapping, struct inode_key key, enum object_use use) {
    mapping->flags |= MAPPING_IS_SHARED;
    mapping->tag = objects_enter(key, use);
    mapping->id = objects_id(mapping->tag);
    mapping->kind = mapping->id != 0 ? MAPPING_OBJECT : MAPPING_ANONYMOUS;
}

static void describe_anonymous(struct mapping *mapping, bool is_shared) {
    if (is_shared) {
        mapping->flags = MAPPING_IS_SPARSE;
        memory_describe_shared(mapping, (struct inode_key){DEVICE_ANONYMOUS, 0}, OBJECT_SHARED_WRITABLE);
    }
}

static uint32_t stored_file_id(const struct call *call, const struct stat *status) {
    struct file_identity identity = file_identity_of(status);
    uint32_t id = tables_find_file(TABLES, &identity);
    if (id != 0 || (identity.size > LARGE_FILE && call->argument[1] < identity.size / LITTLE_FRACTION)) {
        return id;
    }
    int64_t reply = MESSAGES_ASK(MESSAGE_STORE_FILE, .value = (int)call->argument[4]);
    return reply > 0 ? (uint32_t)reply : 0;
}

static void describe_file(const struct call *call, const struct stat *status, bool is_shared,
                          struct mapping *mapping) {
    uint64_t descriptor = call->argument[4];
    mapping->offset = call->argument[5];
    if (is_shared) {
        struct statfs system = {0};
        sys(SYS_fstatfs, descriptor, &system);
        mapping->flags = system.f_type == TMPFS_MAGIC ? MAPPING_IS_SPARSE : 0;
        bool is_writable = (sys(SYS_fcntl, descriptor, F_GETFL) & O_ACCMODE) == O_RDWR;
        memory_describe_shared(mapping, inode_key_of(status),
                               is_writable ? OBJECT_SHARED_WRITABLE : OBJECT_SHARED_READ_ONLY);
    } else {
        mapping->tag = objects_enter(inode_key_of(status), OBJECT_PRIVATE);
    }
    if (mapping->kind == MAPPING_OBJECT) {
        return;
    }
    /* Writes through a mapping do not reliably change a file's times, by which copies are found. */
    mapping->id = objects_was_written(mapping->tag) ? 0 : stored_file_id(call, status);
    mapping->kind = mapping->id != 0 ? MAPPING_FILE : MAPPING_ANONYMOUS;
    mapping->flags |= mapping->id != 0 ? 0 : MAPPING_IS_COPIED;
}

static void describe_source(struct call *call) {
    uint64_t flags = call->argument[3];
    bool is_shared = (flags & MAP_TYPE) != MAP_PRIVATE;
    struct stat status = {0};
    if (!(flags & MAP_ANONYMOUS) && sys(SYS_fstat, call->argument[4], &status) != 0) {
        return;
    }
    if ((flags & MAP_ANONYMOUS) || (S_ISCHR(status.st_mode) && status.st_rdev == ZERO_DEVICE)) {
        describe_anonymous(&call->mapping, is_shared);
    } else if (S_ISREG(status.st_mode)) {
        describe_file(call, &status, is_shared, &call->mapping);
    } else {
        call->mapping.flags = MAPPING_IS_COPIED;
    }
}

void perform_mmap(struct call *call) {
    if ((call->argument[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE)) &&
        !memory_clear_the_way(call, call->argument[0], range_end(call))) {
        return;
    }
    describe_source(call);
    call_perform(call);
    if (!call_succeeded(call)) {
        objects_leave_if_unused(call->mapping.tag);
    }
}

void record_mmap(struct call *call) {
    if (!call_succeeded(call)) {
        return;
    }
    struct mapping *mapping = &call->mapping;
    mapping->start = (uint64_t)call->result;
    mapping->end = mapping->start + align_up(call->argument[1],
                                             call->argument[3] & MAP_HUGETLB ? HUGE_PAGE_BYTES : PAGE_BYTES);
    mapping->protection = call->argument[2] & ANY_PROTECTION;
    if ((mapping->flags & MAPPING_IS_COPIED) && mapping->tag == 0 && runtime_is_recording()) {
        messages_warn(WARNING_DEVICE_MAPPING, 0);
    }
    remapping_add(mapping, objects_key(mapping->tag).device == DEVICE_ANONYMOUS);
}

void perform_munmap(struct call *call) {
    uint64_t start = call->argument[0];
    uint64_t end = range_end(call);
    if (!runtime_reserves(start, end) || start % PAGE_BYTES != 0 || end > USER_ADDRESS_END) {
        if (jump_pages_overlap(start, end)) {
            remove_patches();
        }
        call_perform(call);
        return;
    }
    /* To the program the reserved range is a hole, and unmapping a hole succeeds. */
    remove_patches();
    if (start < RESERVED_START) {
        sys(SYS_munmap, start, RESERVED_START - start);
    }
    if (end > RESERVED_END) {
        sys(SYS_munmap, RESERVED_END, end - RESERVED_END);
    }
}

void record_munmap(struct call *call) {
    if (call_succeeded(call)) {
        remapping_remove(call->argument[0], range_end(call));
    }
}

void perform_mprotect(struct call *call) {
    if (!memory_clear_the_way(call, call->argument[0], range_end(call))) {
        return;
    }
    /* A program that rewrites its code would copy, or cut in half, a jump that it does not know of. */
    if ((call->argument[2] & PROT_WRITE) && patches_are_optional_in(call->argument[0], range_end(call))) {
        remove_patches();
    }
    call_perform(call);
}

void record_mprotect(struct call *call) {
    uint64_t start = call->argument[0];
    const struct mapping *first = address_map_find(&mappings, start);
    /* With a hole in the range, the kernel fails after changing what lies before it. */
    if (first == NULL || !(call_succeeded(call) || call->result == -ENOMEM)) {
        return;
    }
    uint64_t end = address_map_mapped_until(&mappings, start, range_end(call));
    if (call_succeeded(call) || end < range_end(call)) {
        remapping_protect(call->argument[2] & PROT_GROWSDOWN ? first->start : start, end,
                          call->argument[2] & ANY_PROTECTION);
    }
}

/* The kernel sets the caller's rights to the key. */
void record_new_key(struct call *call) {
    if (call_succeeded(call)) {
        struct xstate state;
        events_capture_xstate(&state);
        event_add_xstate(RECORD_XSTATE, &state);
    }
}

void perform_mremap(struct call *call) {
    uint64_t destination = call->argument[4];
    if (!memory_clear_the_way(call, call->argument[0], range_end(call)) ||
        ((call->argument[3] & MREMAP_FIXED) &&
         !memory_clear_the_way(call, destination, destination + call->argument[2]))) {
        return;
    }
    if (patches_are_optional_in(call->argument[0], range_end(call))) {
        remove_patches();
    }
    call_perform(call);
}

void record_mremap(struct call *call) {
    uint64_t start = call->argument[0];
    uint64_t old_size = page_up(call->argument[1]);
    uint64_t new_size = page_up(call->argument[2]);
    uint64_t kept = min_u64(old_size, new_size);
    const struct mapping *last = address_map_find(&mappings, start + max_u64(kept, 1) - 1);
    if (!call_succeeded(call) || last == NULL) {
        return;
    }
    struct mapping source = *last;
    uint64_t destination = (uint64_t)call->result;
    remapping_remove(start + kept, start + old_size);
    if (destination != start) {
        remapping_move(start, start + kept, destination);
    }
    if (call->argument[3] & MREMAP_DONTUNMAP) {
        struct mapping left_behind = mapping_clip(&source, start, start + kept);
        remapping_add(&left_behind, false);
    }
    if (new_size > old_size) {
        source.offset += start + old_size - source.start;
        source.start = destination + old_size;
        source.end = destination + new_size;
        remapping_add(&source, false);
        if (source.kind == MAPPING_FILE && objects_was_written(source.tag)) {
            contents_record(&source);
        }
    }
}

static void remove_backing(struct call *call) {
    const struct mapping *found = address_map_find(&mappings, call->argument[0]);
    if (found != NULL) {
        objects_prepare_change(objects_key(found->tag));
    }
    call_perform(call);
    FOR_EACH_MAPPING(entry, &mappings, call->argument[0], range_end(call)) {
        struct mapping part = mapping_clip(entry, call->argument[0], range_end(call));
        objects_announce_change(part.tag, part.offset, part.offset + (part.end - part.start));
    }
}

void perform_madvise(struct call *call) {
    uint32_t advice = (uint32_t)call->argument[2];
    if (advice > LAST_KNOWN_ADVICE) {
        call->result = -EINVAL; /* as from a kernel of the recorder's age */
    } else if (runtime_reserves(call->argument[0], range_end(call))) {
        call->result = -ENOMEM;
    } else if (advice == MADV_REMOVE) {
        remove_backing(call);
    } else {
        call_perform(call);
        /* The kernel may clear freed pages whenever it likes, so that is made to be now. */
        if (advice == MADV_FREE && call->result != -EINVAL) {
            sys(SYS_madvise, call->argument[0], call->argument[1], MADV_DONTNEED);
        }
    }
}

void record_madvise(struct call *call) {
    uint64_t start = call->argument[0];
    uint64_t end = range_end(call);
    /* A hole in the range does not keep the advice from the rest. */
    if ((!call_succeeded(call) && call->result != -ENOMEM) || runtime_reserves(start, end)) {
        return;
    }
    switch ((int)call->argument[2]) {
    case MADV_DONTNEED:
    case MADV_FREE:
    case ADVICE_DONTNEED_LOCKED:
        remapping_discard(start, end);
        break;
    case MADV_DONTFORK:
        remapping_change_flags(start, end, MAPPING_DONT_FORK, 0);
        break;
    case MADV_DOFORK:
        remapping_change_flags(start, end, 0, MAPPING_DONT_FORK);
        break;
    case MADV_WIPEONFORK:
        remapping_change_flags(start, end, MAPPING_WIPE_ON_FORK, 0);
        break;
    case MADV_KEEPONFORK:
        remapping_change_flags(start, end, 0, MAPPING_WIPE_ON_FORK);
        break;
    default:
        break;
    }
}

/* The kernel keeps a page free above the break. */
void perform_brk(struct call *call) {
    if (jump_pages_overlap(runtime.program_break, page_up(call->argument[0]) + PAGE_BYTES)) {
        remove_patches();
    }
    call_perform(call);
}

void record_brk(struct call *call) {
    uint64_t old_end = page_up(runtime.program_break);
    uint64_t new_end = page_up((uint64_t)call->result);
    runtime.program_break = (uint64_t)call->result;
    if (new_end > old_end) {
        const struct mapping heap = {.start = old_end, .end = new_end, .protection = PROT_READ | PROT_WRITE};
        remapping_add(&heap, true);
    } else {
        remapping_remove(new_end, old_end);
    }
}

void perform_mincore(struct call *call) {
    buffers_declare(call, &call->argument[2], page_up(call->argument[1]) / PAGE_BYTES, EXTENT_WHOLE);
    call_perform(call);
}
