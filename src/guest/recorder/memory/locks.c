#include "guest/recorder/memory/locks.h"

#include <errno.h>
#include <sys/resource.h>

#include "guest/recorder/memory/growth.h"

static uint32_t future;

uint32_t locks_future(void) {
    return future;
}

void locks_set_future(uint32_t flags) {
    future = flags & MCL_FUTURE ? flags & (MCL_FUTURE | MCL_ONFAULT) : 0;
}

/* Only the kernel knows what is locked already, and whether CAP_IPC_LOCK counts in this namespace. */
static bool may_lock_more(uint64_t size) {
    long address = sys(SYS_mmap, 0, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1);
    if (!sys_failed(address)) {
        sys(SYS_munmap, address, size);
    }
    return address != -EAGAIN && address != -EPERM;
}

/* As in mlockall, it is no error that some pages cannot be filled. */
static void lock(uint64_t start, uint64_t end, uint32_t flags) {
    sys(SYS_mlock2, start, end - start, flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
}

static bool may_lock_everything(void) {
    uint64_t total = 0;
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        total += entry->end - growth_real_start(entry);
    }
    struct rlimit limit = {0};
    sys(SYS_getrlimit, RLIMIT_MEMLOCK, &limit);
    return total <= limit.rlim_cur || may_lock_more(limit.rlim_cur + PAGE_BYTES);
}

int64_t locks_lock_all(uint32_t flags) {
    if (!(flags & (MCL_CURRENT | MCL_FUTURE)) ||
        (flags & ~(uint32_t)(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT))) {
        return -EINVAL;
    }
    if (sys(SYS_mlock, 0, 0) == -EPERM) {
        return -EPERM;
    }
    if (flags & MCL_CURRENT) {
        growth_catch_up();
        if (!may_lock_everything()) {
            return -ENOMEM;
        }
        FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
            if (!(entry->flags & MAPPING_IS_DROPPABLE)) {
                lock(growth_real_start(entry), entry->end, flags);
            }
        }
    }
    locks_set_future(flags);
    return 0;
}

bool locks_admit(uint64_t size) {
    return future == 0 || may_lock_more(size);
}

void locks_apply(uint64_t start, uint64_t end) {
    if (future != 0) {
        lock(start, end, future);
    }
}

void locks_hand_back(void) {
    if (future != 0) {
        sys(SYS_mlockall, future);
    }
}
