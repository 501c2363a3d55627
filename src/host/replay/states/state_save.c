#include "host/replay/states/state_save.h"

#include <errno.h>
#include <unistd.h>

#include "core/base/sys.h"
#include "host/base/io.h"
#include "host/process/private_pages.h"
#include "host/replay/engine/memory.h"
#include "host/replay/states/label.h"

#define PAGES_AT_ONCE 32

static const uint8_t zeros[PAGE_BYTES];

struct saving {
    struct state_cache *cache;
    uint64_t page_count; /* of the present replica or object */
    struct replica *replica;
    const struct mapping *mapping;
};

static bool save_page(struct saving *saving, uint64_t address, const uint8_t *bytes, const uint8_t *backing) {
    if (backing != NULL && memcmp(bytes, backing, PAGE_BYTES) == 0) {
        return true;
    }
    saving->page_count++;
    return state_cache_add_page(saving->cache, address, bytes);
}

static bool save_readable(struct saving *saving, uint64_t start, uint64_t end) {
    static uint8_t bytes[PAGES_AT_ONCE * PAGE_BYTES];
    const struct mapping *mapping = saving->mapping;
    const struct trace_file *file =
        mapping->kind == MAPPING_FILE ? trace_load_file(saving->replica->common->trace, mapping->id) : NULL;
    bool is_saved = file != NULL || mapping->kind != MAPPING_FILE;
    for (; is_saved && start < end; start += sizeof bytes) {
        size_t size = min_u64(sizeof bytes, end - start);
        is_saved = stub_process_read(&saving->replica->process, start, bytes, size) == size;
        for (size_t at = 0; is_saved && at < size; at += PAGE_BYTES) {
            uint64_t offset = mapping->offset + (start + at - mapping->start);
            const uint8_t *backing = file == NULL ? zeros : file->contents + offset;
            is_saved = save_page(saving, start + at, bytes + at,
                                 mapping->kind == MAPPING_OBJECT_COPY ? NULL : backing);
        }
    }
    return is_saved;
}

static bool protect(const struct replica *replica, uint64_t start, uint64_t end, uint64_t protection) {
    return ENGINE_SYSCALL(&replica->common->engine, &replica->process, SYS_mprotect, start, end - start,
                          protection) == 0;
}

static bool save_range(void *context, uint64_t start, uint64_t end) {
    struct saving *saving = context;
    if (saving->mapping->protection != PROT_NONE) {
        return save_readable(saving, start, end);
    }
    bool is_saved = protect(saving->replica, start, end, PROT_READ) && save_readable(saving, start, end);
    return protect(saving->replica, start, end, PROT_NONE) && is_saved;
}

/* A mapping that is not dirty is made again from its file and its patches. */
static bool save_memory(struct saving *saving, struct replica *replica) {
    int pagemap = private_pages_open(replica->process.pid);
    if (pagemap < 0) {
        return false;
    }
    bool is_saved = true;
    saving->replica = replica;
    saving->page_count = 0;
    FOR_EACH_MAPPING(entry, &replica->map, 0, UINT64_MAX) {
        if (is_saved && entry->kind != MAPPING_OBJECT && (entry->flags & MAPPING_IS_DIRTY)) {
            saving->mapping = entry;
            is_saved = private_pages_visit(pagemap, entry->start, entry->end, save_range, saving);
        }
    }
    close(pagemap);
    return is_saved;
}

static bool save_private_memory(struct state_visitor *visitor, struct replica *replica) {
    struct saving *saving = visitor->context;
    return save_memory(saving, replica) &&
           state_visit_bytes(visitor, &saving->page_count, sizeof saving->page_count);
}

static bool save_object(struct saving *saving, const struct shared_object *object) {
    uint8_t bytes[PAGE_BYTES];
    saving->page_count = 0;
    for (off_t at = 0; (at = lseek(object->descriptor, at, SEEK_DATA)) >= 0; at += (off_t)PAGE_BYTES) {
        if (!io_read_at(object->descriptor, bytes, sizeof bytes, (uint64_t)at) ||
            !save_page(saving, object->start + (uint64_t)at, bytes, zeros)) {
            return false;
        }
    }
    return errno == ENXIO;
}

static bool save_shared_memory(struct state_visitor *visitor, struct objects *objects) {
    struct saving *saving = visitor->context;
    size_t count = 0;
    while (objects_item(objects, count) != NULL) {
        count++;
    }
    bool is_saved = state_visit_bytes(visitor, &count, sizeof count);
    for (size_t index = 0; is_saved && index < count; index++) {
        struct shared_object object = *objects_item(objects, index);
        is_saved = save_object(saving, &object) && state_visit_bytes(visitor, &object.id, sizeof object.id) &&
                   state_visit_bytes(visitor, &saving->page_count, sizeof saving->page_count);
    }
    return is_saved;
}

static bool wants_all(const struct replay *replay) {
    return replay->is_wanted == NULL ||
           memchr(replay->is_wanted, false, replay->common.trace->streams.count) == NULL;
}

/* Looking for a replica's next event may move its offset, so this comes before the state is stored. */
static bool make_label(const struct replay_state *state, struct byte_buffer *bytes) {
    const struct replay *replay = &state->replay;
    const struct state_label label = {.kind =
                                          wants_all(replay) ? LABEL_STATE_OF_ALL : LABEL_STATE_OF_SELECTED,
                                      .pid = state->moment.pid,
                                      .first_stream = state->first_stream,
                                      .time = state->moment.time,
                                      .event = state->moment.event,
                                      .image_start = state->moment.image_start,
                                      .place_count = (uint32_t)replay->replicas.count};
    byte_buffer_append(bytes, &label, sizeof label);
    VECTOR_EACH(replica, &replay->replicas) {
        struct stream_reader *reader = &(*replica)->reader;
        const struct event_record *next;
        if (!stream_reader_peek(reader, &next)) {
            return false;
        }
        const struct state_place place = {reader->stream->id, reader->offset,
                                          next == NULL ? 0 : next->number};
        byte_buffer_append(bytes, &place, sizeof place);
    }
    VECTOR_EACH(task, &replay->kept->tasks) {
        if ((*task)->pid == label.pid) {
            byte_buffer_append(bytes, &(struct thread_ticks){(*task)->tid, (*task)->ticks},
                               sizeof(struct thread_ticks));
            ((struct state_label *)bytes->items)->thread_count++;
        }
    }
    return true;
}

bool state_save(struct replay_state *state, struct state_cache *cache, uint64_t depth) {
    const uint64_t started = sys_clock(CLOCK_MONOTONIC);
    struct byte_buffer label = {0};
    struct byte_buffer body = {0};
    struct saving saving = {.cache = cache};
    struct state_visitor visitor = {.output = &body,
                                    .private_memory = save_private_memory,
                                    .shared_memory = save_shared_memory,
                                    .context = &saving,
                                    .state = state};
    bool is_saved = make_label(state, &label) && state_store(&visitor);
    if (is_saved) {
        ((struct state_label *)label.items)->cost = sys_clock(CLOCK_MONOTONIC) - started;
        is_saved = state_cache_finish(cache, depth, &label, &body);
    } else {
        state_cache_abandon(cache);
    }
    free(label.items);
    free(body.items);
    return is_saved;
}
