#include "host/replay/states/state_load.h"

#include <unistd.h>

#include "host/replay/engine/memory.h"
#include "host/replay/states/label.h"

struct loading {
    struct state_cache_reader reader;
    const struct state_label *label;
    size_t replicas_done;
};

/* A dirty mapping stays writable until it has been filled. The others never are, so their code stays stable.
 */
static bool map_all(struct replica *replica, const struct address_map *map) {
    for (const struct mapping *entry = map->entries; entry < map->entries + map->count; entry++) {
        const struct map_record record = {.header = {RECORD_MAP, sizeof record},
                                          .start = entry->start,
                                          .end = entry->end,
                                          .offset = entry->kind == MAPPING_ANONYMOUS ? 0 : entry->offset,
                                          .id = entry->id,
                                          .kind = entry->kind,
                                          .protection = entry->protection |
                                                        (entry->flags & MAPPING_IS_DIRTY ? PROT_WRITE : 0)};
        if (!record_is_valid(&record.header) || !memory_map(replica, &record)) {
            return false;
        }
    }
    return true;
}

static bool protect_all(struct replica *replica, const struct address_map *map) {
    for (const struct mapping *entry = map->entries; entry < map->entries + map->count; entry++) {
        if ((entry->flags & MAPPING_IS_DIRTY) && !(entry->protection & PROT_WRITE) &&
            !memory_protect(replica, entry->start, entry->end, entry->protection)) {
            return false;
        }
    }
    return true;
}

/* Where the program may have written over a patch, the saved pages say what is there. */
static bool patch_all(struct replica *built, const struct replica *saved) {
    bool is_loaded = true;
    for (size_t index = 0; is_loaded && index < saved->patches.count; index++) {
        const struct patched_byte *patch = &saved->patches.items[index];
        const struct mapping *entry = address_map_find(&built->map, patch->address);
        if (entry == NULL || entry->kind == MAPPING_OBJECT || (entry->flags & MAPPING_IS_DIRTY)) {
            VECTOR_PUSH(&built->patches, *patch);
        } else {
            is_loaded = memory_patch(built, &(struct patch_record){.address = patch->address,
                                                                   .size = 1,
                                                                   .patched = {patch->patched},
                                                                   .original = {patch->original}});
        }
    }
    return is_loaded;
}

static bool load_pages(struct state_cache_reader *reader, struct replica *replica, uint64_t count) {
    uint8_t bytes[PAGE_BYTES];
    for (uint64_t address; count > 0; count--) {
        if (!state_cache_read_page(reader, &address, bytes) || address >= USER_ADDRESS_END ||
            !memory_write(replica, address, bytes, sizeof bytes)) {
            return false;
        }
    }
    return true;
}

/* Builds the memory in a blank replica, and exchanges with that what building has made. */
static bool build_memory(struct state_cache_reader *reader, struct replica *replica, uint64_t page_count) {
    struct replica *built = replica_create(replica->common, replica->reader.stream);
    if (built == NULL) {
        return false;
    }
    bool is_built = map_all(built, &replica->map) && patch_all(built, replica) &&
                    load_pages(reader, built, page_count) && protect_all(built, &replica->map);
    const struct replica saved = *replica;
    replica->process = built->process;
    replica->map = built->map;
    replica->patches = built->patches;
    built->process = saved.process;
    built->map = saved.map;
    built->patches = saved.patches;
    replica_destroy(built);
    return is_built;
}

static bool is_in_place(struct stream_reader *reader, const struct state_place *place) {
    const struct event_record *next;
    return reader->offset % sizeof(uint64_t) == 0 && stream_reader_peek(reader, &next) &&
           (next == NULL ? 0 : next->number) == place->next_event;
}

static bool load_private_memory(struct state_visitor *visitor, struct replica *replica) {
    struct loading *loading = visitor->context;
    struct state_cache_reader *reader = &loading->reader;
    uint64_t page_count;
    if (!state_visit_bytes(visitor, &page_count, sizeof page_count) || page_count > reader->pages_left ||
        loading->replicas_done == loading->label->place_count) {
        return false;
    }
    const struct state_place *place = &state_places(loading->label)[loading->replicas_done++];
    if (!replay_wants(&visitor->state->replay, replica->reader.stream)) {
        reader->pages += page_count;
        reader->pages_left -= page_count;
        return true;
    }
    return is_in_place(&replica->reader, place) && build_memory(reader, replica, page_count);
}

static bool load_object(struct state_visitor *visitor, struct objects *objects) {
    struct loading *loading = visitor->context;
    uint32_t id;
    uint64_t page_count;
    if (!state_visit_bytes(visitor, &id, sizeof id) ||
        !state_visit_bytes(visitor, &page_count, sizeof page_count)) {
        return false;
    }
    uint8_t bytes[PAGE_BYTES];
    for (uint64_t offset; page_count > 0; page_count--) {
        if (!state_cache_read_page(&loading->reader, &offset, bytes)) {
            return false;
        }
        struct object_extent extent = objects_locate(objects, id, offset, sizeof bytes);
        if (pwrite(extent.descriptor, bytes, sizeof bytes, (off_t)extent.offset) != sizeof bytes) {
            return false;
        }
    }
    return true;
}

static bool load_shared_memory(struct state_visitor *visitor, struct objects *objects) {
    size_t count;
    bool is_loaded = state_visit_bytes(visitor, &count, sizeof count);
    objects_clear(objects);
    for (size_t index = 0; is_loaded && index < count; index++) {
        is_loaded = load_object(visitor, objects);
    }
    return is_loaded;
}

bool state_load(struct replay_state *state, const struct state_cache *cache, uint64_t id) {
    struct loading loading = {0};
    bool is_loaded = state_cache_begin_reading(cache, id, &loading.reader);
    if (is_loaded) {
        loading.label = state_label_of(state_cache_find(cache, id));
        struct state_visitor visitor = {.input = loading.reader.body,
                                        .private_memory = load_private_memory,
                                        .shared_memory = load_shared_memory,
                                        .context = &loading,
                                        .state = state};
        is_loaded = loading.label != NULL && state_replace(&visitor);
    }
    state_cache_end_reading(&loading.reader);
    if (!is_loaded) {
        objects_clear(state->replay.common.objects);
    }
    return is_loaded;
}
