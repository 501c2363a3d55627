#include "host/replay/engine/code.h"

#include "host/replay/engine/memory.h"

/* Region 0 is the volatile one. A file's contents stand for it, so two copies of one file share their
 * regions. Once the index has no room for another, code is volatile, which is only slower. */
static uint32_t region_id(struct replica_common *common, const struct stable_region *wanted) {
    for (size_t index = common->regions.count; index-- > 0;) {
        if (memcmp(&common->regions.items[index], wanted, sizeof *wanted) == 0) {
            return (uint32_t)index + 1;
        }
    }
    if (region_key((uint32_t)common->regions.count + 2, WATCH_NOTHING) > MAX_REGIONS) {
        return VOLATILE_REGION;
    }
    VECTOR_PUSH(&common->regions, *wanted);
    return (uint32_t)common->regions.count;
}

static struct code_region region_at(void *context, uint64_t pc) {
    struct replica *replica = context;
    const struct mapping *entry = address_map_find(&replica->map, pc);
    if (entry == NULL || !mapping_is_stable_code(entry) || pc >= entry->end - LONGEST_INSTRUCTION) {
        return (struct code_region){.id = VOLATILE_REGION};
    }
    const struct trace_file *file = trace_load_file(replica->common->trace, entry->id);
    if (file == NULL) {
        return (struct code_region){.id = VOLATILE_REGION};
    }
    const struct stable_region identity = {file->record->hash, entry->start, entry->end, entry->offset};
    return (struct code_region){region_id(replica->common, &identity), entry->start,
                                entry->end - LONGEST_INSTRUCTION, file->contents + entry->offset};
}

static size_t read_code(void *context, uint64_t pc, uint8_t *present, uint8_t *original, size_t size) {
    const struct replica *replica = context;
    size = memory_read(replica, pc, present, size);
    memcpy(original, present, size);
    memory_undo_patches(replica, pc, original, size);
    return size;
}

struct code_source code_source_of(struct replica *replica) {
    return (struct code_source){region_at, read_code, replica};
}
