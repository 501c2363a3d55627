#include "host/trace/trace_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zstd.h>

#include "core/base/sys.h"
#include "host/base/io.h"
#include "host/trace/chunk.h"
#include "host/trace/columns.h"
#include "host/trace/segments.h"

#define USUAL_LEVEL 1
#define URGENT_LEVEL (-7)
#define RESERVE_BYTES (256 * KIB)
#define RESERVE_SHARE 8 /* of the room */
/* Faster than anybody fills a file system. */
#define FILLING_BYTES_PER_NANOSECOND 8

struct segment {
    uint32_t number;
    int descriptor;
    uint64_t first_event; /* a lower bound */
    struct segment_size size;
    uint64_t reserved_until;   /* blocks are allocated this far, or it is 0 */
    struct byte_buffer ledger; /* yet to be written */
};

struct trace_writer {
    pthread_mutex_t lock;
    int directory;
    int error;
    VECTOR(struct segment) segments; /* from the oldest */
    uint64_t room;
    uint64_t room_expiry;
    ZSTD_CCtx *compressor;
    struct byte_buffer columns;
    struct byte_buffer chunk;
};

void record_append(struct byte_buffer *buffer, enum record_type type, void *fixed, size_t fixed_size,
                   const void *tail, size_t tail_size) {
    static const uint64_t padding;
    *(struct record *)fixed = (struct record){type, (uint32_t)(fixed_size + tail_size)};
    byte_buffer_append(buffer, fixed, fixed_size);
    byte_buffer_append(buffer, tail, tail_size);
    byte_buffer_append(buffer, &padding, -tail_size % sizeof padding);
}

static int create(int directory, const char *name) {
    return openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
}

/* The lock tells others that the trace is still growing, and goes however the recorder ends. It is taken
 * before the version file makes the directory a trace. Some file systems have no locks. */
static int create_locked_events(int directory) {
    int events = create(directory, EVENTS_FILE);
    if (events >= 0) {
        fcntl(events, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
    }
    return events;
}

static bool write_version(int directory) {
    int version = create(directory, VERSION_FILE);
    if (version < 0) {
        return false;
    }
    bool is_written = dprintf(version, VERSION_PREFIX "%d\n", TRACE_FORMAT_VERSION) > 0;
    return close(version) == 0 && is_written;
}

static struct trace_writer *writer_for(int directory, int descriptor) {
    struct trace_writer *writer = heap_allocate(sizeof *writer);
    pthread_mutex_init(&writer->lock, NULL);
    writer->directory = directory;
    VECTOR_PUSH(&writer->segments, (struct segment){.descriptor = descriptor});
    writer->compressor = ZSTD_createCCtx();
    return writer;
}

struct trace_writer *trace_writer_open(int directory) {
    int events = create_locked_events(directory);
    if (events < 0 || !write_version(directory)) {
        failure_note("cannot write the trace: %s", strerror(errno));
        if (events >= 0) {
            close(events);
        }
        return NULL;
    }
    return writer_for(directory, events);
}

static void write_chunk(struct trace_writer *writer, struct segment *segment, struct chunk_header header,
                        const void *bytes, int level) {
    const bool is_words = (as_address(bytes) | header.size) % sizeof(uint64_t) == 0;
    uint8_t *columns = VECTOR_RESERVE(&writer->columns, header.size);
    size_t size = is_words ? columns_store(bytes, header.size / sizeof(uint64_t), columns) : 0;
    if (size != 0) {
        header.magic = COLUMNS_MAGIC;
        bytes = columns;
        level = USUAL_LEVEL; /* so little is left that haste would save nothing */
    } else {
        size = header.size;
    }
    size_t bound = ZSTD_compressBound(size);
    uint8_t *packed = (uint8_t *)VECTOR_RESERVE(&writer->chunk, sizeof header + bound) + sizeof header;
    size_t packed_size = ZSTD_compressCCtx(writer->compressor, packed, bound, bytes, size, level);
    if (ZSTD_isError(packed_size)) {
        writer->error = ENOMEM;
        return;
    }
    header.packed_size = (uint32_t)packed_size;
    header.packed_hash = XXH3_64bits(packed, packed_size);
    header.header_hash = chunk_header_hash(&header);
    memcpy(writer->chunk.items, &header, sizeof header);
    if (!io_write_all(segment->descriptor, writer->chunk.items, sizeof header + packed_size)) {
        writer->error = errno;
    }
    segment->size.all += sizeof header + packed_size;
    segment->size.events += header.stream == LEDGER_STREAM ? 0 : sizeof header + packed_size;
}

static struct segment *find_segment(const struct trace_writer *writer, uint32_t number) {
    VECTOR_EACH(segment, &writer->segments) {
        if (segment->number == number) {
            return segment;
        }
    }
    return NULL;
}

static void write_chunks(struct trace_writer *writer, struct stream_place place, const uint8_t *bytes,
                         size_t size, int level) {
    struct segment *segment = find_segment(writer, place.segment);
    for (size_t done = 0; segment != NULL && done < size && writer->error == 0; done += CHUNK_MAX_BYTES) {
        struct chunk_header header = {.magic = CHUNK_MAGIC,
                                      .stream = place.stream,
                                      .first_event = max_u64(place.first_event, segment->first_event)};
        header.size = (uint32_t)min_u64(size - done, CHUNK_MAX_BYTES);
        write_chunk(writer, segment, header, bytes + done, level);
    }
}

void trace_writer_note(struct trace_writer *writer, enum record_type type, void *fixed, size_t fixed_size,
                       const void *tail, size_t tail_size) {
    bool is_for_all =
        type == RECORD_HEADER || type == RECORD_FILE || type == RECORD_SEED || type == RECORD_GAP;
    pthread_mutex_lock(&writer->lock);
    record_append(&writer->segments.items[is_for_all ? 0 : writer->segments.count - 1].ledger, type, fixed,
                  fixed_size, tail, tail_size);
    pthread_mutex_unlock(&writer->lock);
}

bool trace_writer_append(struct trace_writer *writer, struct stream_place place, const void *bytes,
                         size_t size, bool is_urgent) {
    pthread_mutex_lock(&writer->lock);
    VECTOR_EACH(segment, &writer->segments) {
        write_chunks(writer, (struct stream_place){segment->number, LEDGER_STREAM, 0}, segment->ledger.items,
                     segment->ledger.count, USUAL_LEVEL);
        segment->ledger.count = 0;
    }
    write_chunks(writer, place, bytes, size, is_urgent ? URGENT_LEVEL : USUAL_LEVEL);
    int error = writer->error;
    pthread_mutex_unlock(&writer->lock);
    return error == 0 || failure("cannot write the trace: %s", strerror(error));
}

bool trace_writer_flush(struct trace_writer *writer) {
    return trace_writer_append(writer, (struct stream_place){0}, NULL, 0, false);
}

static uint64_t measure_room(struct segment *segment) {
    struct statvfs disk;
    struct rlimit limit;
    if (fstatvfs(segment->descriptor, &disk) != 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0) {
        return UINT64_MAX;
    }
    uint64_t size = segment->size.all;
    uint64_t room = limit.rlim_cur - min_u64(limit.rlim_cur, size);
    uint64_t free_bytes = disk.f_blocks == 0 ? UINT64_MAX : disk.f_bavail * disk.f_frsize;
    uint64_t wanted = min_u64(RESERVE_BYTES, min_u64(free_bytes, room) / RESERVE_SHARE);
    if (free_bytes < TRACE_WRITER_LITTLE_ROOM && segment->reserved_until < size + wanted / 2 &&
        fallocate(segment->descriptor, FALLOC_FL_KEEP_SIZE, (off_t)size, (off_t)wanted) == 0) {
        segment->reserved_until = size + wanted;
    }
    return min_u64(room, free_bytes);
}

uint64_t trace_writer_review_room(struct trace_writer *writer) {
    uint64_t now = sys_clock(CLOCK_MONOTONIC);
    pthread_mutex_lock(&writer->lock);
    if (now >= writer->room_expiry && writer->error == 0) {
        writer->room = measure_room(&writer->segments.items[writer->segments.count - 1]);
        uint64_t spare = writer->room - min_u64(writer->room, TRACE_WRITER_LITTLE_ROOM);
        writer->room_expiry = now + spare / FILLING_BYTES_PER_NANOSECOND;
    }
    uint64_t room = writer->room;
    pthread_mutex_unlock(&writer->lock);
    return room;
}

static void release_reserve(struct segment *segment) {
    if (segment->reserved_until > segment->size.all) {
        sys(SYS_ftruncate, segment->descriptor, lseek(segment->descriptor, 0, SEEK_CUR));
    }
    segment->reserved_until = 0;
}

uint32_t trace_writer_begin_segment(struct trace_writer *writer, uint64_t last_event) {
    pthread_mutex_lock(&writer->lock);
    struct segment segment = {.number = writer->segments.items[writer->segments.count - 1].number + 1,
                              .first_event = last_event};
    release_reserve(&writer->segments.items[writer->segments.count - 1]);
    char name[SEGMENT_NAME_BYTES];
    segment_name_of(segment.number, name);
    segment.descriptor = writer->error == 0 ? create(writer->directory, name) : -1;
    if (segment.descriptor < 0 && writer->error == 0) {
        writer->error = errno;
    }
    VECTOR_PUSH(&writer->segments, segment);
    pthread_mutex_unlock(&writer->lock);
    return segment.number;
}

static void close_segment(struct trace_writer *writer, struct segment *segment) {
    release_reserve(segment);
    if (segment->descriptor >= 0 && close(segment->descriptor) != 0 && writer->error == 0) {
        writer->error = errno;
    }
    free(segment->ledger.items);
}

/* The file goes outside the lock, as freeing a large one takes a while. */
void trace_writer_drop_segment(struct trace_writer *writer, uint32_t number) {
    pthread_mutex_lock(&writer->lock);
    struct segment *segment = find_segment(writer, number);
    close_segment(writer, segment);
    memmove(segment, segment + 1,
            (size_t)(writer->segments.items + --writer->segments.count - segment) * sizeof *segment);
    pthread_mutex_unlock(&writer->lock);
    char name[SEGMENT_NAME_BYTES];
    segment_name_of(number, name);
    unlinkat(writer->directory, name, 0);
}

struct segment_size trace_writer_segment_size(struct trace_writer *writer, uint32_t segment) {
    pthread_mutex_lock(&writer->lock);
    struct segment_size size = find_segment(writer, segment)->size;
    pthread_mutex_unlock(&writer->lock);
    return size;
}

bool trace_writer_close(struct trace_writer *writer) {
    trace_writer_flush(writer);
    for (size_t index = writer->segments.count; index-- > 0;) {
        close_segment(writer, &writer->segments.items[index]);
    }
    int error = writer->error;
    ZSTD_freeCCtx(writer->compressor);
    free(writer->segments.items);
    free(writer->columns.items);
    free(writer->chunk.items);
    free(writer);
    return error == 0 || failure("cannot write the trace: %s", strerror(error));
}

bool trace_writer_complete_copy(int directory, uint32_t segment, uint64_t size, uint64_t last_event) {
    char name[SEGMENT_NAME_BYTES];
    segment_name_of(segment, name);
    int descriptor = openat(directory, name, O_WRONLY | O_APPEND | O_CLOEXEC);
    struct trace_writer *writer = writer_for(directory, descriptor);
    writer->error = descriptor < 0 || ftruncate(descriptor, (off_t)size) != 0 ? errno : 0;
    struct value_record complete = {.value = (int64_t)last_event};
    trace_writer_note(writer, RECORD_COMPLETE, &complete, sizeof complete, NULL, 0);
    return trace_writer_close(writer);
}
