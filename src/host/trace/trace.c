#include "host/trace/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "host/base/io.h"
#include "host/trace/archive_reader.h"
#include "host/trace/chunk.h"
#include "host/trace/columns.h"
#include "host/trace/file_store.h"
#include "host/trace/ledger.h"
#include "host/trace/segments.h"
#include "host/trace/version.h"

/* Each loaded file is a mapping, of which the kernel allows only so many. */
#define FILES_KEPT_LOADED 4096

static bool open_directory(struct trace *trace) {
    struct stat status;
    const char *place = trace->path;
    if (stat(place, &status) == 0 && S_ISREG(status.st_mode)) {
        if (!scratch_open(&trace->unpacked) || !archive_unpack(trace->path, trace->unpacked.directory)) {
            return false;
        }
        place = trace->unpacked.path;
    }
    trace->directory = open(place, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (trace->directory < 0 && errno == EACCES) {
        return failure("cannot open %s: %s; a trace is private, so ask its owner for a copy", place,
                       strerror(errno));
    }
    return trace->directory >= 0 ||
           failure("%s is not a trace: %s; name a directory that `reprise record` made", place,
                   strerror(errno));
}

static bool open_segment(struct trace *trace, uint32_t number) {
    char name[SEGMENT_NAME_BYTES];
    segment_name_of(number, name);
    int descriptor = openat(trace->directory, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0 && errno == ENOENT) {
        failure_note("its %s file is missing", name);
        return trace_damaged(trace, failure_text());
    }
    if (descriptor >= 0) {
        VECTOR_PUSH(&trace->segments, (struct trace_segment){.number = number, .descriptor = descriptor});
    }
    return descriptor >= 0 || failure("cannot open %s/%s: %s", trace->path, name, strerror(errno));
}

/* The oldest segments may have been dropped, but none after them. */
static bool open_files(struct trace *trace) {
    if (!open_directory(trace) || !version_check(trace->directory, trace->path, &trace->format)) {
        return false;
    }
    struct segment_numbers numbers = segments_list(trace->directory);
    bool is_open = numbers.count <= MOST_SEGMENTS ||
                   trace_damaged(trace, "it has more events files than the limit of 256");
    for (uint32_t index = 0; is_open && index < numbers.count; index++) {
        is_open = open_segment(trace, index == 0 ? 0 : numbers.items[1] + index - 1);
    }
    free(numbers.items);
    return is_open;
}

char *trace_directory_path(const struct trace *trace) {
    const char *place = trace->unpacked.path != NULL ? trace->unpacked.path : trace->path;
    char *absolute = realpath(place, NULL);
    return absolute != NULL ? absolute : heap_format("%s", place);
}

static bool chunk_damaged(const struct trace *trace, const struct trace_chunk *chunk, const char *what) {
    char name[SEGMENT_NAME_BYTES];
    segment_name_of(trace->segments.items[chunk->segment].number, name);
    failure_note("the chunk at byte %lu of its %s file %s", chunk->position, name, what);
    return trace_damaged(trace, failure_text());
}

static bool is_sound(const struct chunk_header *header) {
    return (header->magic == CHUNK_MAGIC || header->magic == COLUMNS_MAGIC) &&
           header->header_hash == chunk_header_hash(header) && header->size <= CHUNK_MAX_BYTES &&
           header->size % 8 == 0 && header->packed_size <= CHUNK_MAX_PACKED_BYTES;
}

/* A last chunk that is not all there is left out. */
static bool index_segment(struct trace *trace, uint32_t index) {
    struct trace_segment *segment = &trace->segments.items[index];
    struct stat status = {0};
    fstat(segment->descriptor, &status);
    struct chunk_header header;
    while (io_read_at(segment->descriptor, &header, sizeof header, segment->whole_bytes)) {
        const struct trace_chunk chunk = {header.stream, header.size, header.first_event,
                                          segment->whole_bytes, .segment = index};
        if (!is_sound(&header)) {
            return chunk_damaged(trace, &chunk, "has a bad header");
        }
        uint64_t end = chunk.position + sizeof header + header.packed_size;
        if (end > (uint64_t)status.st_size) {
            break;
        }
        VECTOR_PUSH(&trace->chunks, chunk);
        segment->whole_bytes = end;
    }
    trace->has_loose_end = segment->whole_bytes < (uint64_t)status.st_size;
    return errno == 0 || failure("cannot read the events of %s: %s", trace->path, strerror(errno));
}

static bool index_chunks(struct trace *trace) {
    for (uint32_t index = 0; index < trace->segments.count; index++) {
        if (!index_segment(trace, index)) {
            return false;
        }
    }
    return true;
}

static int compare_chunks(const void *left, const void *right) {
    const struct trace_chunk *a = left;
    const struct trace_chunk *b = right;
    if (a->stream != b->stream) {
        return a->stream < b->stream ? -1 : 1;
    }
    if (a->segment != b->segment) {
        return a->segment < b->segment ? -1 : 1;
    }
    return a->position < b->position ? -1 : 1;
}

static bool check_ledger_size(const struct trace *trace) {
    uint64_t size = 0;
    VECTOR_EACH(chunk, &trace->chunks) {
        size += chunk->stream == LEDGER_STREAM ? chunk->size : 0;
    }
    return size <= TRACE_MAX_LEDGER_BYTES ||
           failure("the ledger of %s, which lists its files, processes and snapshots, is larger than the "
                   "limit of %lu GiB; record a shorter run",
                   trace->path, TRACE_MAX_LEDGER_BYTES / GIB);
}

static bool gather_streams(struct trace *trace) {
    if (trace->chunks.count > 0) {
        qsort(trace->chunks.items, trace->chunks.count, sizeof *trace->chunks.items, compare_chunks);
    }
    VECTOR_EACH(chunk, &trace->chunks) {
        if (chunk->stream == LEDGER_STREAM) {
            if (!trace_read_chunk(trace, chunk, &trace->ledger)) {
                return false;
            }
            trace->segments.items[chunk->segment].ledger_end = trace->ledger.count;
        }
    }
    trace_gather_streams(trace);
    /* Segments are dropped only from a trace whose events file has no events. */
    VECTOR_EACH(stream, &trace->streams) {
        if (stream->chunks->segment == 0 && trace->segments.count > 1 &&
            trace->segments.items[1].number != 1) {
            return trace_damaged(trace, "its " EVENTS_FILE "-1 file is missing");
        }
    }
    return true;
}

struct trace *trace_open(const char *path) {
    struct trace *trace = heap_allocate(sizeof *trace);
    trace->directory = trace->reads = -1;
    trace->decompressor = ZSTD_createDCtx();
    trace->path = heap_format("%s", path);
    if (!open_files(trace) || !index_chunks(trace) || !check_ledger_size(trace) || !gather_streams(trace) ||
        !ledger_parse(trace)) {
        trace_close(trace);
        return NULL;
    }
    return trace;
}

void trace_unload_file(struct trace *trace, uint32_t id) {
    struct trace_file *file = &trace->files.items[id - 1];
    if (file->contents != NULL) {
        munmap((void *)file->contents, max_u64(file->record->size, 1));
        file->contents = NULL;
    }
}

/* What a view borrows. */
static void close_whole(struct trace *trace) {
    for (uint32_t id = 1; id <= trace->files.count; id++) {
        trace_unload_file(trace, id);
    }
    VECTOR_EACH(segment, &trace->segments) {
        close(segment->descriptor);
    }
    if (trace->directory >= 0) {
        close(trace->directory);
    }
    scratch_close(&trace->unpacked);
    free(trace->segments.items);
    free(trace->files.items);
    free(trace->gaps.items);
    free(trace->names.items);
    free(trace->descriptors.items);
    free(trace->ledger.items);
    free(trace->path);
}

void trace_close(struct trace *trace) {
    if (trace->whole == NULL) {
        close_whole(trace);
    }
    if (trace->reads >= 0) {
        close(trace->reads);
    }
    ZSTD_freeDCtx(trace->decompressor);
    free(trace->streams.items);
    free(trace->processes.items);
    free(trace->chunks.items);
    free(trace->packed.items);
    free(trace->columns.items);
    free(trace->ahead.items);
    free(trace);
}

/* From `packed`. */
static bool unpack(struct trace *trace, const struct chunk_header *header, size_t size, void *bytes) {
    const bool is_in_columns = header->magic == COLUMNS_MAGIC;
    void *stored = is_in_columns ? VECTOR_RESERVE(&trace->columns, size) : bytes;
    const size_t stored_size =
        ZSTD_decompressDCtx(trace->decompressor, stored, size, trace->packed.items, header->packed_size);
    return is_in_columns ? !ZSTD_isError(stored_size) &&
                               columns_restore(stored, stored_size, bytes, size / sizeof(uint64_t))
                         : stored_size == size;
}

bool trace_read_chunk(struct trace *trace, const struct trace_chunk *chunk, struct byte_buffer *buffer) {
    if (chunk == trace->chunk_ahead) {
        byte_buffer_append(buffer, trace->ahead.items, trace->ahead.count);
        return true;
    }
    int events = trace->segments.items[chunk->segment].descriptor;
    struct chunk_header header;
    if (!io_read_at(events, &header, sizeof header, chunk->position) || !is_sound(&header) ||
        !io_read_at(events, VECTOR_RESERVE(&trace->packed, header.packed_size), header.packed_size,
                    chunk->position + sizeof header)) {
        return chunk_damaged(trace, chunk, "cannot be read");
    }
    if (XXH3_64bits(trace->packed.items, header.packed_size) != header.packed_hash) {
        return chunk_damaged(trace, chunk, "fails its checksum");
    }
    VECTOR_RESERVE(buffer, buffer->count + chunk->size);
    if (!unpack(trace, &header, chunk->size, buffer->items + buffer->count)) {
        return chunk_damaged(trace, chunk, "does not decompress");
    }
    buffer->count += chunk->size;
    return true;
}

void trace_read_ahead(struct trace *trace, const struct trace_chunk *chunk) {
    if (chunk != trace->chunk_ahead) {
        trace->chunk_ahead = NULL;
        trace->ahead.count = 0;
        trace->chunk_ahead = trace_read_chunk(trace, chunk, &trace->ahead) ? chunk : NULL;
    }
}

static void file_damaged(const struct trace *trace, const struct trace_file *file, const char *what) {
    char name[FILE_NAME_BYTES];
    file_name_of(file->record->hash, name);
    failure_note("%s, its copy of %.1000s, %s", name, file->record->path, what);
    trace_damaged(trace, failure_text());
}

int trace_open_file(const struct trace *trace, const struct trace_file *file) {
    char name[FILE_NAME_BYTES];
    file_name_of(file->record->hash, name);
    int descriptor = openat(trace->directory, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0 && errno == ENOENT) {
        file_damaged(trace, file, "is missing");
    } else if (descriptor < 0) {
        failure_note("cannot open %s/%s, the copy of %s: %s", trace->path, name, file->record->path,
                     strerror(errno));
    }
    return descriptor;
}

static void map_if_intact(const struct trace *trace, struct trace_file *file, int descriptor) {
    const struct file_record *record = file->record;
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
        (uint64_t)status.st_size == record->size) {
        void *contents =
            mmap(NULL, max_u64(record->size, 1), PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
        if (contents == MAP_FAILED) {
            failure_note("cannot map %s's copy of %s: %s; check vm.max_map_count and ulimit -v", trace->path,
                         record->path, strerror(errno));
            return;
        }
        file->is_checked =
            file->is_checked || file_hashes_equal(file_hash_of(contents, record->size), record->hash);
        if (file->is_checked) {
            file->contents = contents;
            return;
        }
        munmap(contents, max_u64(record->size, 1));
    }
    file_damaged(trace, file, "has changed and fails its checksum");
}

static struct trace_file *find_file(const struct trace *trace, uint32_t id) {
    if (id == 0 || id > trace->files.count) {
        trace_damaged(trace, "an event names a file that it does not list");
        return NULL;
    }
    return &trace->files.items[id - 1];
}

const struct trace_file *trace_load_file(struct trace *trace, uint32_t id) {
    struct trace_file *file = find_file(trace, id);
    if (file == NULL || file->contents != NULL) {
        return file;
    }
    int descriptor = trace_open_file(trace, file);
    if (descriptor >= 0) {
        map_if_intact(trace, file, descriptor);
        close(descriptor);
    }
    return file->contents == NULL ? NULL : file;
}

const struct trace_file *trace_check_file(struct trace *trace, uint32_t id) {
    const struct trace_file *file = find_file(trace, id);
    if (file != NULL && !file->is_checked && (file = trace_load_file(trace, id)) != NULL &&
        id > FILES_KEPT_LOADED) {
        trace_unload_file(trace, id);
    }
    return file;
}
