#include "host/record/attach/future_locks.h"

#include <errno.h>

#include "core/base/address_map.h"
#include "core/base/sys.h"
#include "host/process/proc_maps.h"

/* Only munlockall ends MCL_FUTURE. Returns the flags that made the kernel lock the page at `probe`. */
static uint32_t lock_singly(struct frozen_process *process, const struct proc_maps *maps, uint64_t probe) {
    uint32_t flags = MCL_FUTURE;
    FROZEN_SYSCALL(process, SYS_munlockall);
    VECTOR_EACH(found, &maps->mappings) {
        bool is_on_fault = proc_maps_has_flag(found, "lf");
        if (proc_maps_has_flag(found, "lo")) {
            FROZEN_SYSCALL(process, SYS_mlock2, found->start, found->end - found->start,
                           is_on_fault ? MLOCK_ONFAULT : 0);
        }
        flags |= is_on_fault && found->start <= probe && probe < found->end ? MCL_ONFAULT : 0;
    }
    return flags;
}

/* The kernel shows the setting only in what becomes of a new mapping: a locked one cannot be discarded. */
uint32_t future_locks_take(struct frozen_process *process) {
    int64_t probe =
        FROZEN_SYSCALL(process, SYS_mmap, 0, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX);
    if (sys_failed(probe)) {
        return 0;
    }
    uint32_t flags = 0;
    struct proc_maps maps = {0};
    if (FROZEN_SYSCALL(process, SYS_madvise, (uint64_t)probe, PAGE_BYTES, MADV_DONTNEED) == -EINVAL &&
        proc_maps_read_in_detail(process->directory, &maps)) {
        flags = lock_singly(process, &maps, (uint64_t)probe);
    }
    proc_maps_free(&maps);
    FROZEN_SYSCALL(process, SYS_munmap, (uint64_t)probe, PAGE_BYTES);
    return flags;
}

void future_locks_give_back(struct frozen_process *process, uint32_t flags) {
    if (flags != 0) {
        FROZEN_SYSCALL(process, SYS_mlockall, flags);
    }
}
