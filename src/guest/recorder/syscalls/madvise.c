/* Advice. The kernel gives it to each mapping of the range in turn. It goes on past a hole, which it reports
 * at the end, and stops at the first mapping that refuses. */
#include <sys/uio.h>

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/code/jump_pages.h"
#include "guest/recorder/memory/contents.h"
#include "guest/recorder/memory/growth.h"
#include "guest/recorder/space/remapping.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/memory.h"

/* These may be newer than the headers. */
enum {
    ADVICE_DONTNEED_LOCKED = 24,
    ADVICE_COLLAPSE = 25,
    ADVICE_GUARD_INSTALL = 102,
    ADVICE_GUARD_REMOVE = 103
};

#define LARGEST_VECTOR_BYTES 0x7ffff000UL

static bool is_known(uint32_t advice) {
    return advice <= ADVICE_COLLAPSE || (advice >= MADV_HWPOISON && advice <= ADVICE_GUARD_REMOVE);
}

/* Whether it changes what the program, or a child, will find in memory. All such advice can be given twice.
 */
static bool has_effect(uint32_t advice) {
    switch (advice) {
    case MADV_DONTNEED:
    case MADV_FREE:
    case MADV_REMOVE:
    case MADV_DONTFORK:
    case MADV_DOFORK:
    case MADV_WIPEONFORK:
    case MADV_KEEPONFORK:
    case ADVICE_DONTNEED_LOCKED:
    case ADVICE_GUARD_INSTALL:
    case ADVICE_GUARD_REMOVE:
        return true;
    default:
        return false;
    }
}

static bool is_taken(int64_t result) {
    return result == 0 || result == -ENOMEM;
}

/* A seccomp filter may fail a call that the kernel would take, and then it must not be tried again. EPERM is
 * a filter's usual error, and the kernel's only for sealed memory. */
static bool may_be_partial(int64_t result, uint64_t start, uint64_t end) {
    return result == -EINVAL || result == -EAGAIN || result == -EACCES || result == -EOPNOTSUPP ||
           result == -ENODEV || result == -EFAULT ||
           (result == -EPERM && mappings_have_flag(start, end, MAPPING_IS_SEALED));
}

static bool is_valid(uint64_t start, uint64_t end) {
    return start < end && start % PAGE_BYTES == 0;
}

/* Returns 0 or a reason for going no further, with ENOMEM for holes. */
static int64_t advise_around_runtime(uint64_t start, uint64_t end, uint32_t advice) {
    if (!runtime_reserves(start, end)) {
        return sys(SYS_madvise, start, end - start, advice);
    }
    int64_t result = sys(SYS_madvise, start, RESERVED_START - min_u64(start, RESERVED_START), advice);
    if (is_taken(result) && end > RESERVED_END) {
        result = sys(SYS_madvise, RESERVED_END, end - RESERVED_END, advice);
    }
    return is_taken(result) ? -ENOMEM : result;
}

/* Where advice that was refused came to a stop: at the end of the longest part that takes it again. */
static uint64_t find_refusal(uint64_t start, uint64_t end, uint32_t advice) {
    uint64_t reached = start;
    for (uint64_t middle = start + PAGE_BYTES; middle > reached && middle < end;
         middle = page_down(reached + (end - reached) / 2)) {
        if (is_taken(advise_around_runtime(start, middle, advice))) {
            reached = middle;
        } else {
            end = middle;
        }
    }
    return reached;
}

/* The plain memory that stands in for droppable memory would take advice that the real thing refuses. Returns
 * where that would happen, or `end`. */
static uint64_t find_droppable_refusal(uint64_t start, uint64_t end, uint32_t advice) {
    if (advice == MADV_KEEPONFORK || advice == MADV_DODUMP) {
        FOR_EACH_MAPPING(entry, &mappings, start, end) {
            if (entry->flags & MAPPING_IS_DROPPABLE) {
                return max_u64(entry->start, start);
            }
        }
    }
    return end;
}

/* Joining a group lets others change the map, so the place in it is kept by address. */
static void prepare_removal(uint64_t start, uint64_t end) {
    for (struct mapping part; mappings_next_part(start, end, &part); start = part.end) {
        if (part.flags & MAPPING_IS_SHARED) {
            objects_prepare_change(objects_key(part.tag));
        }
    }
}

/* Makes a madvise call. Leaves in `call->mapping` the range that has taken the advice. */
static void advise(struct call *call, uint64_t start, uint64_t size, uint32_t advice, bool is_program_call) {
    uint64_t end = start + page_up(size);
    call->mapping.start = call->mapping.end = start;
    if (!is_valid(start, end)) {
        call->result = sys(SYS_madvise, start, size, advice);
        return;
    }
    if (advice == MADV_REMOVE) {
        prepare_removal(start, end);
    }
    if (jump_pages_overlap(start, end)) {
        memory_remove_patches();
    }
    growth_catch_up();
    uint64_t allowed_end = find_droppable_refusal(start, end, advice);
    if (is_program_call && allowed_end == end && !runtime_reserves(start, end)) {
        call_perform(call);
        if (!is_taken(call->result) && !may_be_partial(call->result, start, end)) {
            return;
        }
    } else {
        call->result = advise_around_runtime(start, allowed_end, advice);
    }
    if (is_taken(call->result)) {
        call->mapping.end = allowed_end;
        call->result = allowed_end == end ? call->result : -EINVAL;
    } else if (advice == MADV_POPULATE_WRITE) {
        call->mapping.end = end;
    } else if (has_effect(advice)) {
        call->mapping.end = find_refusal(start, allowed_end, advice);
    }
}

/* Half a huge page is not discarded. */
static void record_discard(uint64_t start, uint64_t end) {
    const struct mapping *last = address_map_find(&mappings, end - 1);
    remapping_discard(start, last != NULL ? end & -mapping_page_bytes(last) : end);
}

static void record_removal(uint64_t start, uint64_t end) {
    for (struct mapping part; mappings_next_part(start, end, &part); start = part.end) {
        objects_announce_change(part.tag, part.offset, part.offset + (part.end - part.start));
    }
}

static void drop_droppable(uint64_t start, uint64_t end) {
    for (struct mapping part; mappings_next_part(start, end, &part); start = part.end) {
        if ((part.flags & MAPPING_IS_DROPPABLE) &&
            sys(SYS_madvise, part.start, part.end - part.start, MADV_DONTNEED) == 0) {
            remapping_discard(part.start, part.end);
        }
    }
}

static void record_advice(uint64_t start, uint64_t end, uint32_t advice) {
    if (start == end) {
        return;
    }
    switch (advice) {
    case MADV_FREE:
        /* The kernel may clear freed pages whenever it likes, so that is made to be now. */
        advise_around_runtime(start, end, MADV_DONTNEED);
        record_discard(start, end);
        break;
    case MADV_DONTNEED:
    case ADVICE_DONTNEED_LOCKED:
        record_discard(start, end);
        break;
    case MADV_POPULATE_WRITE:
        contents_record_filled(start, end);
        break;
    case MADV_PAGEOUT:
        drop_droppable(start, end);
        break;
    case MADV_REMOVE:
        record_removal(start, end);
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
    case ADVICE_GUARD_INSTALL:
        remapping_install_guard(start, end);
        break;
    case ADVICE_GUARD_REMOVE:
        remapping_remove_guard(start, end);
        break;
    default:
        break;
    }
}

/* Advice of a later kernel might do anything to memory. It fails as it would on one of the recorder's age. */
static void refuse_unknown(struct call *call, uint32_t advice) {
    if (sys(SYS_madvise, 0, 0, advice) == 0) {
        call_refuse(call, EINVAL);
    } else {
        call->result = -EINVAL;
    }
}

void perform_madvise(struct call *call) {
    uint32_t advice = (uint32_t)call->argument[2];
    if (is_known(advice)) {
        advise(call, call->argument[0], call->argument[1], advice, true);
    } else {
        refuse_unknown(call, advice);
    }
}

void record_madvise(struct call *call) {
    record_advice(call->mapping.start, call->mapping.end, (uint32_t)call->argument[2]);
}

/* Returns NULL if the kernel would refuse the vector. */
static const struct iovec *read_vector(struct call *call, uint64_t address, uint64_t count) {
    struct iovec *vector = count <= UIO_MAXIOV ? buffers_allocate(call, count * sizeof *vector) : NULL;
    if (vector == NULL || !user_read(vector, address, count * sizeof *vector)) {
        return NULL;
    }
    for (const struct iovec *item = vector; item < vector + count; item++) {
        if (item->iov_len > INT64_MAX || as_address(item->iov_base) > USER_ADDRESS_END ||
            (count > 1 && as_address(item->iov_base) + item->iov_len > USER_ADDRESS_END)) {
            return NULL;
        }
    }
    return vector;
}

/* Advice with an effect can be given only to one's own memory, since Linux 6.13. A call with no ranges shows
 * whether this is such a case. Each range is then advised, and recorded, by itself. */
void perform_process_madvise(struct call *call) {
    uint32_t advice = (uint32_t)call->argument[3];
    uint64_t count = (uint32_t)call->argument[2];
    if (!is_known(advice)) {
        refuse_unknown(call, advice);
        return;
    }
    const struct iovec *vector = has_effect(advice) ? read_vector(call, call->argument[1], count) : NULL;
    call->argument[2] = vector != NULL ? 0 : call->argument[2];
    call_perform(call);
    uint64_t done = 0;
    for (size_t index = 0; vector != NULL && index < count && call_succeeded(call); index++) {
        uint64_t size = min_u64(vector[index].iov_len, LARGEST_VECTOR_BYTES - done);
        if (size == 0 && done > 0) {
            continue;
        }
        advise(call, as_address(vector[index].iov_base), size, advice, false);
        event_begin(STOP_SYSCALL_ENTRY, 0);
        record_advice(call->mapping.start, call->mapping.end, advice);
        event_commit();
        done += call_succeeded(call) ? size : 0;
    }
    call->result = done > 0 ? (int64_t)done : call->result;
}
