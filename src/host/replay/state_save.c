/* Writes a whole replay to a shelf. */
#include <errno.h>
#include <unistd.h>

#include "core/base/sys.h"
#include "host/base/io.h"
#include "host/process/private_pages.h"
#include "host/replay/memory.h"
#include "host/replay/state_format.h"

#define PAGES_AT_ONCE 32

static const uint8_t zeros[PAGE_BYTES];

struct saving {
    struct shelf *shelf;
    struct byte_buffer label;
    struct byte_buffer body;
    uint64_t page_count; /* of the present replica or object */
    struct replica *replica;
    const struct mapping *mapping;
};

#define APPEND_ALL(buffer, vector)                                                                           \
    byte_buffer_append(buffer, (vector)->items, (vector)->count * sizeof *(vector)->items)

static bool save_page(struct saving *saving, uint64_t address, const uint8_t *bytes, const uint8_t *backing) {
    if (memcmp(bytes, backing, PAGE_BYTES) == 0) {
        return true;
    }
    saving->page_count++;
    return shelf_add_page(saving->shelf, address, bytes);
}

static bool save_readable(struct saving *saving, uint64_t start, uint64_t end) {
    static uint8_t bytes[PAGES_AT_ONCE * PAGE_BYTES];
    const struct mapping *mapping = saving->mapping;
    const struct trace_file *file =
        mapping->kind == MAPPING_FILE ? trace_load_file(saving->replica->replay->trace, mapping->id) : NULL;
    bool is_saved = file != NULL || mapping->kind != MAPPING_FILE;
    for (; is_saved && start < end; start += sizeof bytes) {
        size_t size = min_u64(sizeof bytes, end - start);
        is_saved = machine_read(&saving->replica->machine, start, bytes, size) == size;
        for (size_t at = 0; is_saved && at < size; at += PAGE_BYTES) {
            uint64_t offset = mapping->offset + (start + at - mapping->start);
            is_saved =
                save_page(saving, start + at, bytes + at, file == NULL ? zeros : file->contents + offset);
        }
    }
    return is_saved;
}

static bool protect(const struct replica *replica, uint64_t start, uint64_t end, uint64_t protection) {
    return MACHINE_SYSCALL(&replica->replay->engine, &replica->machine, SYS_mprotect, start, end - start,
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
    int pagemap = private_pages_open(replica->machine.pid);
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

static bool save_replica(struct saving *saving, struct replica *replica) {
    const struct event_record *next;
    if (!stream_reader_peek(&replica->reader, &next) || !save_memory(saving, replica)) {
        return false;
    }
    const struct saved_replica saved = {
        .place = {replica->reader.stream->id, replica->reader.offset, next == NULL ? 0 : next->number},
        .image_stream = replica->image->stream,
        .may_share_memory = replica->may_share_memory,
        .task_count = replica->tasks.count,
        .mapping_count = replica->map.count,
        .patch_count = replica->patches.count,
        .known_page_count = replica->pages.count,
        .cpuid_count = replica->cpuid != NULL,
        .auxiliary_bytes = replica->auxiliary_vector.count,
        .page_count = saving->page_count};
    struct byte_buffer *body = &saving->body;
    byte_buffer_append(&saving->label, &saved.place, sizeof saved.place);
    byte_buffer_append(body, &saved, sizeof saved);
    VECTOR_EACH(task, &replica->tasks) {
        byte_buffer_append(body, *task, sizeof **task);
    }
    byte_buffer_append(body, replica->map.entries, replica->map.count * sizeof *replica->map.entries);
    APPEND_ALL(body, &replica->patches);
    APPEND_ALL(body, &replica->pages);
    byte_buffer_append(body, replica->cpuid, saved.cpuid_count * sizeof *replica->cpuid);
    APPEND_ALL(body, &replica->auxiliary_vector);
    return true;
}

static bool save_object(struct saving *saving, const struct shared_object *object) {
    uint8_t bytes[PAGE_BYTES];
    saving->page_count = 0;
    for (off_t at = 0; (at = lseek(object->descriptor, at, SEEK_DATA)) >= 0; at += (off_t)PAGE_BYTES) {
        if (!io_read_at(object->descriptor, bytes, sizeof bytes, (uint64_t)at) ||
            !save_page(saving, (uint64_t)at, bytes, zeros)) {
            return false;
        }
    }
    bool is_at_end = errno == ENXIO;
    const struct saved_object saved = {object->id, saving->page_count};
    byte_buffer_append(&saving->body, &saved, sizeof saved);
    return is_at_end;
}

static bool save_replay(struct saving *saving, const struct debuggee *debuggee) {
    const struct replay *replay = &debuggee->replay;
    const struct saved_replay saved = {debuggee->moment, replay->streams_passed,
                                       replay->kept->reader.stream->id, replay->objects.count};
    byte_buffer_append(&saving->body, &saved, sizeof saved);
    bool is_saved = true;
    VECTOR_EACH(replica, &replay->replicas) {
        is_saved = is_saved && save_replica(saving, *replica);
    }
    VECTOR_EACH(object, &replay->objects) {
        is_saved = is_saved && save_object(saving, object);
    }
    return is_saved;
}

static bool wants_all(const struct replay *replay) {
    return replay->is_wanted == NULL ||
           memchr(replay->is_wanted, false, replay->trace->streams.count) == NULL;
}

bool state_save(struct debuggee *debuggee, struct shelf *shelf, uint64_t depth) {
    const uint64_t started = sys_clock(CLOCK_MONOTONIC);
    struct state_label label = {.kind = wants_all(&debuggee->replay) ? LABEL_STATE_OF_ALL
                                                                     : LABEL_STATE_OF_SELECTED,
                                .pid = debuggee->moment.pid,
                                .first_stream = debuggee->first_stream,
                                .time = debuggee->moment.time,
                                .event = debuggee->moment.event,
                                .image_start = debuggee->moment.image_start,
                                .place_count = (uint32_t)debuggee->replay.replicas.count};
    struct saving saving = {.shelf = shelf};
    byte_buffer_append(&saving.label, &label, sizeof label);
    bool is_saved = save_replay(&saving, debuggee);
    for (struct thread_view view; debuggee_thread(debuggee, label.thread_count, &view);
         label.thread_count++) {
        const struct thread_ticks thread = {view.tid, view.ticks};
        byte_buffer_append(&saving.label, &thread, sizeof thread);
    }
    label.cost = sys_clock(CLOCK_MONOTONIC) - started;
    memcpy(saving.label.items, &label, sizeof label);
    if (is_saved) {
        is_saved = shelf_finish(shelf, depth, &saving.label, &saving.body);
    } else {
        shelf_abandon(shelf);
    }
    free(saving.label.items);
    free(saving.body.items);
    return is_saved;
}
