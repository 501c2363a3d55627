/* Makes a whole replay again from an item on a shelf. Memory is built by the same steps as a trace's effects,
 * and with the same checks. */
#include <unistd.h>

#include "host/replay/memory.h"
#include "host/replay/state_format.h"

/* A copy of the next items of the body, which the caller frees; or NULL if there are not so many. */
static void *take(struct shelf_reader *reader, uint64_t count, size_t size) {
    struct file_view *body = &reader->body;
    if (count > body->size / size) {
        return NULL;
    }
    void *items = heap_copy(body->bytes, count * size);
    *body = (struct file_view){body->bytes + count * size, body->size - count * size};
    return items;
}

#define TAKE_ALL(reader, vector, number)                                                                     \
    (free((vector)->items), (vector)->items = take(reader, number, sizeof *(vector)->items),                 \
     (vector)->count = (vector)->capacity = (vector)->items == NULL ? 0 : (number), (vector)->items != NULL)

static bool load_tasks(struct shelf_reader *reader, struct replica *replica, uint64_t count) {
    for (; count > 0; count--) {
        struct task *task = take(reader, 1, sizeof *task);
        if (task == NULL) {
            return false;
        }
        VECTOR_PUSH(&replica->tasks, task);
    }
    return true;
}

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
static bool load_patches(struct shelf_reader *reader, struct replica *replica, uint64_t count) {
    struct patched_byte *patches = take(reader, count, sizeof *patches);
    bool is_loaded = patches != NULL;
    for (size_t index = 0; is_loaded && index < count; index++) {
        const struct patched_byte *patch = &patches[index];
        const struct mapping *entry = address_map_find(&replica->map, patch->address);
        if (entry == NULL || entry->kind == MAPPING_OBJECT || (entry->flags & MAPPING_IS_DIRTY)) {
            VECTOR_PUSH(&replica->patches, *patch);
        } else {
            is_loaded = memory_patch(replica, &(struct patch_record){.address = patch->address,
                                                                     .size = 1,
                                                                     .patched = {patch->patched},
                                                                     .original = {patch->original}});
        }
    }
    free(patches);
    return is_loaded;
}

static bool load_pages(struct shelf_reader *reader, struct replica *replica, uint64_t count) {
    uint8_t bytes[PAGE_BYTES];
    for (uint64_t address; count > 0; count--) {
        if (!shelf_read_page(reader, &address, bytes) || address >= USER_ADDRESS_END ||
            !memory_write(replica, address, bytes, sizeof bytes)) {
            return false;
        }
    }
    return true;
}

static bool load_memory(struct shelf_reader *reader, struct replica *replica,
                        const struct saved_replica *saved) {
    const struct address_map map = {.entries = take(reader, saved->mapping_count, sizeof *map.entries),
                                    .count = saved->mapping_count};
    bool is_loaded = map.entries != NULL && map_all(replica, &map) &&
                     load_patches(reader, replica, saved->patch_count) &&
                     load_pages(reader, replica, saved->page_count) && protect_all(replica, &map);
    free(map.entries);
    return is_loaded;
}

static bool load_cpuid(struct shelf_reader *reader, struct replica *replica) {
    replica->cpuid = take(reader, 1, sizeof *replica->cpuid);
    return replica->cpuid != NULL && replica->cpuid->count <= CPUID_TABLE_CAPACITY;
}

static bool find_place(struct replica *replica, const struct state_place *place) {
    const struct event_record *next;
    replica->reader.offset = place->offset;
    return place->offset % sizeof(uint64_t) == 0 && stream_reader_peek(&replica->reader, &next) &&
           (next == NULL ? 0 : next->number) == place->next_event;
}

static bool fill_replica(struct shelf_reader *reader, struct replica *replica,
                         const struct saved_replica *saved) {
    const struct trace_stream *origin =
        trace_find_stream(replica->replay->trace, (uint32_t)saved->image_stream);
    replica->image = origin == NULL ? NULL : origin->image;
    replica->may_share_memory = saved->may_share_memory != 0;
    return replica->image != NULL && find_place(replica, &saved->place) &&
           load_tasks(reader, replica, saved->task_count) && load_memory(reader, replica, saved) &&
           TAKE_ALL(reader, &replica->pages, saved->known_page_count) &&
           (saved->cpuid_count == 0 || load_cpuid(reader, replica)) &&
           TAKE_ALL(reader, &replica->auxiliary_vector, saved->auxiliary_bytes);
}

static bool skip(struct shelf_reader *reader, uint64_t count, size_t size) {
    void *items = take(reader, count, size);
    bool is_there = items != NULL;
    free(items);
    return is_there;
}

static bool skip_replica(struct shelf_reader *reader, const struct saved_replica *saved) {
    if (saved->page_count > reader->pages_left) {
        return false;
    }
    reader->pages += saved->page_count;
    reader->pages_left -= saved->page_count;
    return skip(reader, saved->task_count, sizeof(struct task)) &&
           skip(reader, saved->mapping_count, sizeof(struct mapping)) &&
           skip(reader, saved->patch_count, sizeof(struct patched_byte)) &&
           skip(reader, saved->known_page_count, sizeof(struct known_page)) &&
           skip(reader, saved->cpuid_count, sizeof(struct cpuid_table)) &&
           skip(reader, saved->auxiliary_bytes, 1);
}

/* The state may have processes that this replay leaves out. */
static bool load_replica(struct shelf_reader *reader, struct replay *replay) {
    struct saved_replica *saved = take(reader, 1, sizeof *saved);
    const struct trace_stream *stream =
        saved == NULL ? NULL : trace_find_stream(replay->trace, (uint32_t)saved->place.stream);
    bool is_loaded = false;
    struct replica *replica;
    if (stream != NULL && !replay_wants(replay, stream)) {
        is_loaded = skip_replica(reader, saved);
    } else if (stream != NULL && (replica = replica_create(replay, stream)) != NULL) {
        VECTOR_PUSH(&replay->replicas, replica);
        is_loaded = fill_replica(reader, replica, saved);
    }
    free(saved);
    return is_loaded;
}

static bool load_object(struct shelf_reader *reader, struct replay *replay) {
    struct saved_object *saved = take(reader, 1, sizeof *saved);
    int descriptor = saved == NULL ? -1 : objects_descriptor(replay, (uint32_t)saved->id);
    bool is_loaded = descriptor >= 0;
    uint8_t bytes[PAGE_BYTES];
    for (uint64_t done = 0, offset; is_loaded && done < saved->page_count; done++) {
        is_loaded = shelf_read_page(reader, &offset, bytes) &&
                    pwrite(descriptor, bytes, sizeof bytes, (off_t)offset) == sizeof bytes;
    }
    free(saved);
    return is_loaded;
}

static bool clear_objects(struct replay *replay) {
    return objects_restore(replay, &(struct byte_buffer){0});
}

static bool load_replay(struct shelf_reader *reader, struct replay *replay, const struct saved_replay *saved,
                        size_t replica_count) {
    bool is_loaded = clear_objects(replay);
    for (size_t index = 0; is_loaded && index < replica_count; index++) {
        is_loaded = load_replica(reader, replay);
    }
    for (size_t index = 0; is_loaded && index < saved->object_count; index++) {
        is_loaded = load_object(reader, replay);
    }
    VECTOR_EACH(replica, &replay->replicas) {
        replay->kept = (*replica)->reader.stream->id == saved->kept_stream ? *replica : replay->kept;
    }
    return is_loaded && replay->kept != NULL;
}

bool state_load(struct debuggee *debuggee, struct shelf_reader *reader, size_t replica_count) {
    struct replay *replay = &debuggee->replay;
    const __typeof__(replay->replicas) old = replay->replicas;
    struct replica *old_kept = replay->kept;
    memset(&replay->replicas, 0, sizeof replay->replicas);
    replay->kept = replay->last = NULL;
    struct saved_replay *saved = take(reader, 1, sizeof *saved);
    bool is_loaded = saved != NULL && load_replay(reader, replay, saved, replica_count);
    const __typeof__(old) unwanted = is_loaded ? old : replay->replicas;
    VECTOR_EACH(replica, &unwanted) {
        replica_destroy(*replica);
    }
    free(unwanted.items);
    if (is_loaded) {
        replay->streams_passed = saved->streams_passed;
        debuggee->moment = saved->moment;
        debuggee->breakpoint_time = TIME_NEVER;
    } else {
        replay->replicas = old;
        replay->kept = old_kept;
        clear_objects(replay);
    }
    free(saved);
    return is_loaded;
}
