#include "host/trace/debug_files.h"

#include <errno.h>
#include <xxhash.h>

#include "host/trace/file_store.h"

/* Both strings become parts of paths. */
static bool is_valid(const struct debug_entry *entry) {
    size_t digits = strnlen(entry->build_id, sizeof entry->build_id);
    return digits < sizeof entry->build_id && strspn(entry->build_id, "0123456789abcdef") == digits &&
           (digits == 0 || digits >= 4) && strnlen(entry->name, sizeof entry->name) < sizeof entry->name &&
           strchr(entry->name, '/') == NULL;
}

static bool load_file(const struct trace *trace, const struct debug_entry *entry, struct debug_files *debug) {
    if (!is_valid(entry)) {
        return trace_damaged(trace, "its " DEBUG_INDEX_FILE " has a bad entry");
    }
    struct file_view view;
    if (!file_view_open(trace->directory, entry->name, &view)) {
        failure_note("its debug file %s cannot be read: %s", entry->name, strerror(errno));
        return trace_damaged(trace, failure_text());
    }
    VECTOR_PUSH(&debug->files, (struct debug_file){*entry, view});
    if (view.size != entry->size || !file_hashes_equal(file_hash_of(view.bytes, view.size), entry->hash)) {
        failure_note("its debug file %s fails its checksum", entry->name);
        return trace_damaged(trace, failure_text());
    }
    return true;
}

static bool load_listed(const struct trace *trace, struct file_view index, struct debug_files *debug) {
    size_t count = index.size / sizeof(struct debug_entry);
    size_t size = count * sizeof(struct debug_entry);
    if (index.size != size + sizeof(uint64_t) ||
        load_u64(index.bytes + size) != XXH3_64bits(index.bytes, size)) {
        return trace_damaged(trace, "its " DEBUG_INDEX_FILE " fails its checksum");
    }
    for (size_t number = 0; number < count; number++) {
        if (!load_file(trace, (const struct debug_entry *)index.bytes + number, debug)) {
            return false;
        }
    }
    return true;
}

bool debug_files_load(const struct trace *trace, struct debug_files *debug) {
    *debug = (struct debug_files){0};
    struct file_view index;
    if (!file_view_open(trace->directory, DEBUG_INDEX_FILE, &index)) {
        return errno == ENOENT ||
               failure("cannot read %s/" DEBUG_INDEX_FILE ": %s", trace->path, strerror(errno));
    }
    bool is_loaded = load_listed(trace, index, debug);
    file_view_close(&index);
    if (!is_loaded) {
        debug_files_free(debug);
    }
    return is_loaded;
}

void debug_files_free(struct debug_files *debug) {
    VECTOR_EACH(file, &debug->files) {
        file_view_close(&file->view);
    }
    free(debug->files.items);
    *debug = (struct debug_files){0};
}

void debug_files_make_index(const struct debug_files *debug, struct byte_buffer *index) {
    VECTOR_EACH(file, &debug->files) {
        byte_buffer_append(index, &file->entry, sizeof file->entry);
    }
    uint64_t checksum = XXH3_64bits(index->items, index->count);
    byte_buffer_append(index, &checksum, sizeof checksum);
}

const struct debug_file *debug_files_find(const struct debug_files *debug, struct file_hash owner) {
    VECTOR_EACH(file, &debug->files) {
        if (file_hashes_equal(file->entry.owner, owner)) {
            return file;
        }
    }
    return NULL;
}
