#include "host/store/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "host/base/io.h"
#include "host/store/chunk.h"
#include "host/store/file_store.h"
#include "host/store/ledger.h"
#include "host/store/locations.h"

#define MAX_VERSION_BYTES 64

bool trace_damaged(const struct trace *trace, const char *what) {
    return failure("%s is damaged: %s; copy or record it again", trace->path, what);
}

bool trace_check_complete(const struct trace *trace) {
    return trace->is_complete ||
           failure("%s is truncated: its recorder was stopped or is still running, or the copy is incomplete",
                   trace->path);
}

bool trace_is_ours(int directory) {
    struct byte_buffer version = {0};
    bool is_ours = io_read_file(directory, VERSION_FILE, MAX_VERSION_BYTES, &version) &&
                   strncmp((const char *)version.items, VERSION_PREFIX, strlen(VERSION_PREFIX)) == 0;
    free(version.items);
    return is_ours;
}

bool trace_is_being_recorded(int directory) {
    int events = openat(directory, EVENTS_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (events < 0) {
        return false;
    }
    struct flock lock = {.l_type = F_RDLCK};
    bool is_locked = fcntl(events, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(events);
    return is_locked;
}

static bool check_version_text(const struct trace *trace, const char *text) {
    if (*text >= '0' && *text <= '9') {
        return failure("%s looks like a trace of rr's, which only rr can read", trace->path);
    }
    if (strncmp(text, VERSION_PREFIX, strlen(VERSION_PREFIX)) != 0) {
        return failure("%s is not a trace: its version file is not one of Reprise's", trace->path);
    }
    unsigned long version = strtoul(text + strlen(VERSION_PREFIX), NULL, 10);
    return version == TRACE_FORMAT_VERSION ||
           failure("%s is in trace format %lu, and this Reprise reads format %d; upgrade Reprise",
                   trace->path, version, TRACE_FORMAT_VERSION);
}

static bool open_files(struct trace *trace) {
    trace->directory = open(trace->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (trace->directory < 0) {
        return failure("%s is not a trace: %s; name a directory that `reprise record` made", trace->path,
                       strerror(errno));
    }
    struct byte_buffer version = {0};
    bool is_ours =
        io_read_file(trace->directory, VERSION_FILE, MAX_VERSION_BYTES, &version)
            ? check_version_text(trace, (const char *)version.items)
            : failure("%s is not a trace: cannot read its version file: %s", trace->path, strerror(errno));
    free(version.items);
    if (!is_ours) {
        return false;
    }
    trace->events = openat(trace->directory, EVENTS_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return trace->events >= 0 || failure("cannot open %s/" EVENTS_FILE ": %s", trace->path, strerror(errno));
}

static bool is_sound(const struct chunk_header *header) {
    return header->magic == CHUNK_MAGIC && header->header_hash == chunk_header_hash(header) &&
           header->size <= CHUNK_MAX_BYTES && header->size % 8 == 0 &&
           header->packed_size <= CHUNK_MAX_PACKED_BYTES;
}

/* A last chunk that is not all there is left out. */
static bool index_chunks(struct trace *trace) {
    struct stat status = {0};
    fstat(trace->events, &status);
    struct chunk_header header;
    for (uint64_t position = 0; io_read_at(trace->events, &header, sizeof header, position);) {
        if (!is_sound(&header)) {
            return trace_damaged(trace, "a chunk of its events has a bad header");
        }
        uint64_t end = position + sizeof header + header.packed_size;
        if (end > (uint64_t)status.st_size) {
            break;
        }
        VECTOR_PUSH(&trace->chunks,
                    (struct trace_chunk){header.stream, header.size, header.first_event, position, 0});
        position = end;
    }
    return errno == 0 || failure("cannot read %s/" EVENTS_FILE ": %s", trace->path, strerror(errno));
}

static int compare_chunks(const void *left, const void *right) {
    const struct trace_chunk *a = left;
    const struct trace_chunk *b = right;
    if (a->stream != b->stream) {
        return a->stream < b->stream ? -1 : 1;
    }
    return a->position < b->position ? -1 : 1;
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
        } else if (chunk > trace->chunks.items && chunk[-1].stream == chunk->stream) {
            chunk->stream_offset = chunk[-1].stream_offset + chunk[-1].size;
            trace->streams.items[trace->streams.count - 1].chunk_count++;
        } else {
            VECTOR_PUSH(&trace->streams,
                        (struct trace_stream){chunk->stream, chunk->first_event, chunk, 1, NULL, 0});
        }
    }
    return true;
}

struct trace *trace_open(const char *name) {
    struct trace *trace = heap_allocate(sizeof *trace);
    trace->directory = trace->events = -1;
    trace->decompressor = ZSTD_createDCtx();
    trace->path = locations_find_trace(name);
    if (trace->path == NULL || !open_files(trace) || !index_chunks(trace) || !gather_streams(trace) ||
        !ledger_parse(trace)) {
        trace_close(trace);
        return NULL;
    }
    return trace;
}

void trace_close(struct trace *trace) {
    VECTOR_EACH(file, &trace->files) {
        if (file->contents != NULL) {
            munmap((void *)file->contents, max_u64(file->record->size, 1));
        }
    }
    if (trace->events >= 0) {
        close(trace->events);
    }
    if (trace->directory >= 0) {
        close(trace->directory);
    }
    ZSTD_freeDCtx(trace->decompressor);
    free(trace->streams.items);
    free(trace->files.items);
    free(trace->processes.items);
    free(trace->chunks.items);
    free(trace->ledger.items);
    free(trace->packed.items);
    free(trace->path);
    free(trace);
}

static int compare_stream_id(const void *id, const void *stream) {
    uint32_t a = *(const uint32_t *)id;
    uint32_t b = ((const struct trace_stream *)stream)->id;
    return (a > b) - (a < b);
}

struct trace_stream *trace_find_stream(const struct trace *trace, uint32_t id) {
    if (trace->streams.count == 0) {
        return NULL;
    }
    return bsearch(&id, trace->streams.items, trace->streams.count, sizeof *trace->streams.items,
                   compare_stream_id);
}

bool trace_read_chunk(struct trace *trace, const struct trace_chunk *chunk, struct byte_buffer *buffer) {
    struct chunk_header header;
    if (!io_read_at(trace->events, &header, sizeof header, chunk->position) || !is_sound(&header) ||
        !io_read_at(trace->events, VECTOR_RESERVE(&trace->packed, header.packed_size), header.packed_size,
                    chunk->position + sizeof header)) {
        return trace_damaged(trace, "its events cannot be read");
    }
    if (XXH3_64bits(trace->packed.items, header.packed_size) != header.packed_hash) {
        return trace_damaged(trace, "a chunk of its events fails its checksum");
    }
    VECTOR_RESERVE(buffer, buffer->count + chunk->size);
    if (ZSTD_decompressDCtx(trace->decompressor, buffer->items + buffer->count, chunk->size,
                            trace->packed.items, header.packed_size) != chunk->size) {
        return trace_damaged(trace, "a chunk of its events does not decompress");
    }
    buffer->count += chunk->size;
    return true;
}

int trace_open_file(const struct trace *trace, const struct trace_file *file) {
    char name[FILE_NAME_BYTES];
    file_name_of(file->record->hash, name);
    int descriptor = openat(trace->directory, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        failure_note("cannot open %s/%s, the copy of %s: %s; copy or record the trace again", trace->path,
                     name, file->record->path, strerror(errno));
    }
    return descriptor;
}

static const uint8_t *map_if_intact(int descriptor, const struct file_record *record) {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || (uint64_t)status.st_size != record->size) {
        return NULL;
    }
    void *contents =
        mmap(NULL, max_u64(record->size, 1), PROT_READ, MAP_PRIVATE | MAP_POPULATE, descriptor, 0);
    if (contents == MAP_FAILED) {
        return NULL;
    }
    struct file_hash hash = file_hash_of(contents, record->size);
    if (hash.high != record->hash.high || hash.low != record->hash.low) {
        munmap(contents, max_u64(record->size, 1));
        return NULL;
    }
    return contents;
}

const struct trace_file *trace_load_file(struct trace *trace, uint32_t id) {
    if (id == 0 || id > trace->files.count) {
        trace_damaged(trace, "an event names a file that it does not list");
        return NULL;
    }
    struct trace_file *file = &trace->files.items[id - 1];
    int descriptor = file->contents == NULL ? trace_open_file(trace, file) : -1;
    if (descriptor >= 0) {
        file->contents = map_if_intact(descriptor, file->record);
        close(descriptor);
        if (file->contents == NULL) {
            failure_note("its copy of %s has changed", file->record->path);
            trace_damaged(trace, failure_text());
        }
    }
    return file->contents == NULL ? NULL : file;
}
