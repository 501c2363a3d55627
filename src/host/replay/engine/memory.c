#include "host/replay/engine/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define CALL(replica, ...) ENGINE_SYSCALL(&(replica)->common->engine, &(replica)->process, __VA_ARGS__)

static uint64_t real_protection(uint8_t protection) {
    return protection == PROT_NONE ? PROT_NONE : PROT_READ | (protection & PROT_WRITE);
}

static bool succeeded(int64_t result, const char *action, uint64_t address) {
    return !sys_failed(result) ||
           failure("cannot %s memory at %#lx for the replay: %s%s", action, address, strerror((int)-result),
                   result == -ENOMEM ? "; it needs vm.max_map_count, vm.overcommit_memory and ulimit -v to "
                                       "allow what they did while recording"
                                     : "");
}

static bool is_available(const struct replica *replica, uint64_t start, uint64_t end) {
    return start >= RESERVED_END || end <= RESERVED_START ||
           trace_damaged(replica->common->trace, "it uses the range that replay reserves");
}

/* A fifth of the array is kept spare, for the entries to slide in. */
static void make_room(struct replica *replica) {
    struct address_map *map = &replica->map;
    const size_t needed = map->count + ADDRESS_MAP_SLACK;
    if (needed + needed / 4 > map->capacity) {
        struct mapping *old = map->storage;
        map->capacity = 2 * needed;
        map->storage = heap_allocate(map->capacity * sizeof *old);
        map->entries = memcpy(map->storage + needed / 2, map->entries, map->count * sizeof *old);
        free(old);
    }
}

/* Called before a range changes in any way. */
static void forget_code(struct replica *replica, uint64_t start, uint64_t end) {
    make_room(replica);
    FOR_EACH_MAPPING(entry, &replica->map, start, end) {
        if (mapping_is_stable_code(entry)) {
            runner_forget_regions(&replica->process);
        }
    }
}

static void forget_patches(struct replica *replica, uint64_t start, uint64_t end) {
    for (size_t index = replica->patches.count; index-- > 0;) {
        if (replica->patches.items[index].address - start < end - start) {
            VECTOR_REMOVE(&replica->patches, index);
        }
    }
}

static void forget(struct replica *replica, uint64_t start, uint64_t end) {
    forget_code(replica, start, end);
    forget_patches(replica, start, end);
    address_map_remove(&replica->map, start, end);
}

static bool map_part(struct replica *replica, struct mapping mapping, int descriptor, uint64_t offset) {
    if (mapping.start == mapping.end) {
        return true;
    }
    uint64_t flags = MAP_FIXED | MAP_NORESERVE | (mapping.kind == MAPPING_OBJECT ? MAP_SHARED : MAP_PRIVATE) |
                     (mapping.kind == MAPPING_ANONYMOUS ? MAP_ANONYMOUS : 0);
    const uint64_t arguments[7] = {
        SYS_mmap,   mapping.start, mapping.end - mapping.start, real_protection(mapping.protection), flags,
        UINT64_MAX, offset};
    struct engine *engine = &replica->common->engine;
    int64_t result = mapping.kind == MAPPING_ANONYMOUS
                         ? engine_syscall(engine, &replica->process, arguments)
                         : engine_map_file(engine, &replica->process, arguments, descriptor);
    mapping.flags = mapping.protection & PROT_WRITE ? MAPPING_IS_DIRTY : 0;
    make_room(replica);
    address_map_insert(&replica->map, &mapping);
    return succeeded(result, "map", mapping.start);
}

/* What lies beyond the end of the file is plain memory, which the trace fills if the file grew. */
static bool map_file(struct replica *replica, struct mapping mapping) {
    const struct trace_file *file = trace_check_file(replica->common->trace, mapping.id);
    int descriptor = file == NULL ? -1 : trace_open_file(replica->common->trace, file);
    if (descriptor < 0) {
        return false;
    }
    uint64_t size = page_up(file->record->size);
    struct mapping beyond = {.end = mapping.end, .protection = mapping.protection};
    mapping.end = beyond.start =
        mapping.start + min_u64(mapping.end - mapping.start, size - min_u64(size, mapping.offset));
    bool is_mapped =
        map_part(replica, mapping, descriptor, mapping.offset) && map_part(replica, beyond, -1, 0);
    close(descriptor);
    return is_mapped;
}

static struct object_extent locate(const struct replica *replica, const struct mapping *part,
                                   uint64_t address) {
    return objects_locate(replica->common->objects, part->id, part->offset + (address - part->start),
                          part->end - address);
}

static bool map_object(struct replica *replica, const struct mapping *mapping) {
    replica->may_share_memory = true;
    for (uint64_t at = mapping->start; at < mapping->end;) {
        struct object_extent extent = locate(replica, mapping, at);
        if (extent.descriptor < 0 || !map_part(replica, mapping_clip(mapping, at, at + extent.size),
                                               extent.descriptor, extent.offset)) {
            return false;
        }
        at += extent.size;
    }
    return true;
}

bool memory_map(struct replica *replica, const struct map_record *record) {
    const struct mapping mapping = {.start = record->start,
                                    .end = record->end,
                                    .offset = record->offset,
                                    .id = record->id,
                                    .kind = (uint8_t)record->kind,
                                    .protection = (uint8_t)record->protection};
    if (!is_available(replica, mapping.start, mapping.end)) {
        return false;
    }
    forget(replica, mapping.start, mapping.end);
    if (mapping.kind == MAPPING_FILE) {
        return map_file(replica, mapping);
    }
    return mapping_kind_has_object(mapping.kind) ? map_object(replica, &mapping)
                                                 : map_part(replica, mapping, -1, 0);
}

bool memory_unmap(struct replica *replica, uint64_t start, uint64_t end) {
    forget(replica, start, end);
    return is_available(replica, start, end) &&
           succeeded(CALL(replica, SYS_munmap, start, end - start), "unmap", start);
}

static void edit(struct replica *replica, uint64_t start, uint64_t end, const uint8_t *protection,
                 uint16_t flags) {
    forget_code(replica, start, end);
    address_map_split(&replica->map, start, end);
    FOR_EACH_MAPPING(entry, &replica->map, start, end) {
        entry->protection = protection != NULL ? *protection : entry->protection;
        entry->flags |= flags;
    }
    address_map_merge(&replica->map, start, end);
}

bool memory_protect(struct replica *replica, uint64_t start, uint64_t end, uint8_t protection) {
    edit(replica, start, end, &protection, protection & PROT_WRITE ? MAPPING_IS_DIRTY : 0);
    return is_available(replica, start, end) &&
           succeeded(CALL(replica, SYS_mprotect, start, end - start, real_protection(protection)), "protect",
                     start);
}

static int64_t clear_object(const struct replica *replica, const struct mapping *part) {
    int64_t result = 0;
    for (uint64_t at = part->start; at < part->end && result == 0;) {
        struct object_extent extent = locate(replica, part, at);
        result = sys(SYS_fallocate, extent.descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                     extent.offset, extent.size);
        at += extent.size;
    }
    return result;
}

bool memory_discard(struct replica *replica, uint64_t start, uint64_t end) {
    forget_patches(replica, start, end);
    FOR_EACH_MAPPING(entry, &replica->map, start, end) {
        struct mapping part = mapping_clip(entry, start, end);
        uint64_t size = part.end - part.start;
        int64_t result = part.kind == MAPPING_OBJECT
                             ? clear_object(replica, &part)
                             : CALL(replica, SYS_madvise, part.start, size, MADV_DONTNEED);
        if (!succeeded(result, "clear", part.start)) {
            return false;
        }
    }
    return true;
}

/* mremap moves one of the kernel's mappings at a time, and those may be cut finer than ours. */
static bool move_pages(struct replica *replica, uint64_t start, uint64_t end, uint64_t shift) {
    for (uint64_t size = end - start; start < end;) {
        int64_t result =
            CALL(replica, SYS_mremap, start, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start + shift);
        if (result == -EFAULT && size > PAGE_BYTES) {
            size = page_up(size / 2);
        } else if (succeeded(result, "move", start)) {
            start += size;
            size = end - start;
        } else {
            return false;
        }
    }
    return true;
}

bool memory_move(struct replica *replica, uint64_t start, uint64_t end, uint64_t destination) {
    uint64_t shift = destination - start;
    if (!is_available(replica, start, end) || !is_available(replica, destination, end + shift)) {
        return false;
    }
    forget(replica, destination, end + shift);
    VECTOR_EACH(patch, &replica->patches) {
        patch->address += patch->address - start < end - start ? shift : 0;
    }
    for (const struct mapping *entry;
         start < end && (entry = address_map_find(&replica->map, start)) != NULL;) {
        struct mapping part = mapping_clip(entry, start, end);
        if (!move_pages(replica, part.start, part.end, shift)) {
            return false;
        }
        forget(replica, part.start, part.end);
        start = part.end;
        part.start += shift;
        part.end += shift;
        make_room(replica);
        address_map_insert(&replica->map, &part);
    }
    return true;
}

static bool write_object(const struct replica *replica, const struct mapping *part, const uint8_t *bytes) {
    for (uint64_t at = part->start; at < part->end;) {
        struct object_extent extent = locate(replica, part, at);
        if (sys(SYS_pwrite64, extent.descriptor, bytes + (at - part->start), extent.size, extent.offset) !=
            (long)extent.size) {
            return succeeded(-ENOSPC, "write", at);
        }
        at += extent.size;
    }
    return true;
}

static bool write_part(struct replica *replica, const struct mapping *part, const uint8_t *bytes) {
    uint64_t size = part->end - part->start;
    if (part->kind == MAPPING_OBJECT) {
        return write_object(replica, part, bytes);
    }
    uint64_t first = page_down(part->start);
    uint64_t span = page_up(part->end) - first;
    bool is_locked = !(part->protection & PROT_WRITE);
    if (is_locked) {
        CALL(replica, SYS_mprotect, first, span, PROT_READ | PROT_WRITE);
    }
    size_t written = stub_process_write(&replica->process, part->start, bytes, size);
    if (is_locked) {
        CALL(replica, SYS_mprotect, first, span, real_protection(part->protection));
    }
    return succeeded(written == size ? 0 : -ENOMEM, "write", part->start + written);
}

static bool write_anywhere(struct replica *replica, uint64_t address, const uint8_t *bytes, size_t size) {
    uint64_t mapped_end = address_map_mapped_until(&replica->map, address, address + size);
    if (mapped_end < address + size) {
        return failure("the trace writes to %#lx, where nothing is mapped", mapped_end);
    }
    FOR_EACH_MAPPING(entry, &replica->map, address, address + size) {
        struct mapping part = mapping_clip(entry, address, address + size);
        if (!write_part(replica, &part, bytes + (part.start - address))) {
            return false;
        }
    }
    return true;
}

bool memory_write(struct replica *replica, uint64_t address, const void *bytes, size_t size) {
    if (size > 0 && !address_map_is_writable(&replica->map, address, address + size)) {
        edit(replica, page_down(address), page_up(address + size), NULL, MAPPING_IS_DIRTY);
    }
    return write_anywhere(replica, address, bytes, size);
}

static struct patched_byte *find_patch(const struct replica *replica, uint64_t address) {
    VECTOR_EACH(patch, &replica->patches) {
        if (patch->address == address) {
            return patch;
        }
    }
    return NULL;
}

/* Where one patch goes over another, the first has the original. */
bool memory_patch(struct replica *replica, const struct patch_record *record) {
    for (size_t index = 0; index < record->size; index++) {
        struct patched_byte *earlier = find_patch(replica, record->address + index);
        if (earlier != NULL && earlier->patched == record->original[index]) {
            earlier->patched = record->patched[index];
        } else {
            forget_patches(replica, record->address + index, record->address + index + 1);
            VECTOR_PUSH(&replica->patches,
                        (struct patched_byte){record->address + index, record->patched[index],
                                              record->original[index]});
        }
    }
    return write_anywhere(replica, record->address, record->patched, record->size);
}

bool memory_is_patched(const struct replica *replica, uint64_t address) {
    const struct patched_byte *patch = find_patch(replica, address);
    return patch != NULL && patch->patched != patch->original;
}

size_t memory_read(const struct replica *replica, uint64_t address, void *bytes, size_t size) {
    size = address_map_mapped_until(&replica->map, address, address + min_u64(size, UINT64_MAX - address)) -
           address;
    return size == 0 ? 0 : stub_process_read(&replica->process, address, bytes, size);
}

void memory_undo_patches(const struct replica *replica, uint64_t address, uint8_t *bytes, size_t size) {
    VECTOR_EACH(patch, &replica->patches) {
        if (patch->address - address < size && bytes[patch->address - address] == patch->patched) {
            bytes[patch->address - address] = patch->original;
        }
    }
}

bool memory_hide_page(struct replica *replica, uint64_t address, bool is_hidden) {
    const struct mapping *entry = address_map_find(&replica->map, address);
    return entry == NULL || succeeded(CALL(replica, SYS_mprotect, page_down(address), PAGE_BYTES,
                                           is_hidden ? PROT_NONE : real_protection(entry->protection)),
                                      "protect", address);
}
