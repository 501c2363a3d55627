/* Attaching and detaching System V shared memory. */
#include <sys/shm.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/memory/growth.h"
#include "guest/recorder/memory/kernel_maps.h"
#include "guest/recorder/space/remapping.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/memory.h"

static uint32_t ipc_namespace(void) {
    return thread_current()->process->new_namespaces & CLONE_NEWIPC ? (uint32_t)MESSAGES_ASK(MESSAGE_NAME_IPC)
                                                                    : 0;
}

void perform_shmat(struct call *call) {
    struct shmid_ds segment = {0};
    if (sys(SYS_shmctl, call->argument[0], IPC_STAT, &segment) != 0) {
        call_perform(call);
        return;
    }
    call->mapping.end = page_up(segment.shm_segsz);
    uint64_t start = page_down(call->argument[1]);
    if (start != 0 && !memory_clear_the_way(call, start, start + call->mapping.end)) {
        return;
    }
    call->mapping.flags = MAPPING_IS_SPARSE;
    memory_describe_shared(&call->mapping, inode_key_of_segment(ipc_namespace(), (uint32_t)call->argument[0]),
                           OBJECT_SHARED_WRITABLE);
    memory_perform_mapping(call, call->mapping.end);
}

/* A segment's status does not say whether it is made of huge pages. */
static uint8_t find_huge_page_shift(uint64_t start) {
    struct kernel_maps maps;
    if (start % SMALLEST_HUGE_PAGE != 0 || !kernel_maps_open(&maps, true)) {
        return 0;
    }
    const struct kernel_mapping *found = kernel_maps_find(&maps, start, start + 1);
    kernel_maps_close(&maps);
    return found != NULL && found->page_bytes > PAGE_BYTES ? (uint8_t)__builtin_ctzl(found->page_bytes) : 0;
}

void record_shmat(struct call *call) {
    if (call_succeeded(call)) {
        uint64_t flags = call->argument[2];
        struct mapping *mapping = &call->mapping;
        mapping->start = (uint64_t)call->result;
        mapping->huge_page_shift = find_huge_page_shift(mapping->start);
        mapping->end = mapping->start + align_up(mapping->end, mapping_page_bytes(mapping));
        mapping->protection = memory_protection(PROT_READ | (flags & SHM_RDONLY ? 0 : PROT_WRITE) |
                                                (flags & SHM_EXEC ? PROT_EXEC : 0));
        memory_record_mapping(mapping, CONTENTS_UNKNOWN);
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
    growth_record_gaps(base, UINT64_MAX);
}
