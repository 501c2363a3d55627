#include "host/trace/build_files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "host/base/report.h"
#include "host/trace/file_store.h"

#define ALIGNMENT sizeof(uint64_t)

static bool read_entries(struct build_files *files, size_t end) {
    const uint8_t *bytes = files->whole.bytes;
    for (size_t at = 0; at < end;) {
        struct build_file file;
        if (end - at < sizeof file.entry) {
            return false;
        }
        memcpy(&file.entry, bytes + at, sizeof file.entry);
        at += sizeof file.entry;
        file.path = (const char *)bytes + at;
        if (file.entry.path_size > end - at || file.entry.size > end - at - file.entry.path_size ||
            strnlen(file.path, file.entry.path_size) + 1 != file.entry.path_size ||
            file.entry.name_start >= file.entry.path_size || file.entry.kind > BUILD_SPLIT_DWARF) {
            return false;
        }
        file.contents = (struct file_view){bytes + at + file.entry.path_size, file.entry.size};
        at = align_up(at + file.entry.path_size + file.entry.size, ALIGNMENT);
        VECTOR_PUSH(&files->files, file);
    }
    return true;
}

static bool check(const struct trace *trace, struct build_files *files) {
    const size_t end = files->whole.size - sizeof(uint64_t);
    if (files->whole.size < sizeof(uint64_t) ||
        load_u64(files->whole.bytes + end) != XXH3_64bits(files->whole.bytes, end)) {
        return trace_damaged(trace, "its " BUILD_FILES_NAME " fails its checksum");
    }
    return read_entries(files, end) || trace_damaged(trace, "its " BUILD_FILES_NAME " has a bad entry");
}

bool build_files_load(const struct trace *trace, struct build_files *files) {
    *files = (struct build_files){0};
    if (!file_view_open(trace->directory, BUILD_FILES_NAME, &files->whole)) {
        return errno == ENOENT ||
               failure("cannot read %s/" BUILD_FILES_NAME ": %s", trace->path, strerror(errno));
    }
    const bool is_sound = check(trace, files);
    if (!is_sound) {
        build_files_free(files);
    }
    return is_sound;
}

void build_files_free(struct build_files *files) {
    file_view_close(&files->whole);
    free(files->files.items);
    *files = (struct build_files){0};
}

const struct build_file *build_files_find(const struct build_files *files, enum build_file_kind kind,
                                          struct file_hash owner, const char *path) {
    VECTOR_EACH(file, &files->files) {
        if (file->entry.kind == kind && strcmp(file->path, path) == 0 &&
            (*path == '/' || file_hashes_equal(file->entry.owner, owner))) {
            return file;
        }
    }
    return NULL;
}

void build_files_append(struct byte_buffer *whole, const struct build_file *file) {
    byte_buffer_append(whole, &file->entry, sizeof file->entry);
    byte_buffer_append(whole, file->path, file->entry.path_size);
    byte_buffer_append(whole, file->contents.bytes, file->contents.size);
    byte_buffer_append(whole, &(uint64_t){0}, align_up(whole->count, ALIGNMENT) - whole->count);
}

void build_files_finish(struct byte_buffer *whole) {
    const uint64_t checksum = XXH3_64bits(whole->items, whole->count);
    byte_buffer_append(whole, &checksum, sizeof checksum);
}
