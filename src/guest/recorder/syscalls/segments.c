/* Attaching and detaching System V shared memory. */
#include <sys/shm.h>

#include "guest/recorder/space/remapping.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/memory.h"

void perform_shmat(struct call *call) {
    struct shmid_ds segment = {0};
    if (sys(SYS_shmctl, call->argument[0], IPC_STAT, &segment) != 0) {
        call_perform(call);
        return;
    }
    call->mapping.end = page_up(segment.shm_segsz);
    if (call->argument[1] != 0 &&
        !memory_clear_the_way(call, call->argument[1], call->argument[1] + call->mapping.end)) {
        return;
    }
    call->mapping.flags = MAPPING_IS_SPARSE;
    memory_describe_shared(&call->mapping, (struct inode_key){DEVICE_SYSTEM_V, (uint32_t)call->argument[0]},
                           OBJECT_SHARED_WRITABLE);
    call_perform(call);
    if (!call_succeeded(call)) {
        objects_leave_if_unused(call->mapping.tag);
    }
}

void record_shmat(struct call *call) {
    if (call_succeeded(call)) {
        uint64_t flags = call->argument[2];
        call->mapping.start = (uint64_t)call->result;
        call->mapping.end += call->mapping.start;
        call->mapping.protection =
            (uint8_t)(PROT_READ | (flags & SHM_RDONLY ? 0 : PROT_WRITE) | (flags & SHM_EXEC ? PROT_EXEC : 0));
        remapping_add(&call->mapping, false);
    }
}

/* Whatever is left of the segment that was attached at the address goes. */
void record_shmdt(struct call *call) {
    uint64_t base = call->argument[0];
    for (size_t index = mappings.count; call_succeeded(call) && index-- > 0;) {
        const struct mapping entry = mappings.entries[index];
        if (entry.start - entry.offset == base && objects_key(entry.tag).device == DEVICE_SYSTEM_V) {
            remapping_remove(entry.start, entry.end);
        }
    }
}
