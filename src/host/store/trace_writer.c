#include "host/store/trace_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zstd.h>

#include "host/base/io.h"
#include "host/store/chunk.h"

#define USUAL_LEVEL 1
#define URGENT_LEVEL (-7)

struct trace_writer {
    pthread_mutex_t lock;
    int events;
    int error;
    ZSTD_CCtx *compressor;
    struct byte_buffer ledger;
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
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur == 0) {
        errno = EFBIG; /* rather than die of SIGXFSZ, which is not blocked yet */
        return false;
    }
    int version = create(directory, VERSION_FILE);
    if (version < 0) {
        return false;
    }
    bool is_written = dprintf(version, VERSION_PREFIX "%d\n", TRACE_FORMAT_VERSION) > 0;
    return close(version) == 0 && is_written;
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
    struct trace_writer *writer = heap_allocate(sizeof *writer);
    pthread_mutex_init(&writer->lock, NULL);
    writer->events = events;
    writer->compressor = ZSTD_createCCtx();
    return writer;
}

static void write_chunk(struct trace_writer *writer, struct chunk_header header, const void *bytes,
                        int level) {
    size_t bound = ZSTD_compressBound(header.size);
    uint8_t *packed = (uint8_t *)VECTOR_RESERVE(&writer->chunk, sizeof header + bound) + sizeof header;
    size_t packed_size = ZSTD_compressCCtx(writer->compressor, packed, bound, bytes, header.size, level);
    if (ZSTD_isError(packed_size)) {
        writer->error = ENOMEM;
        return;
    }
    header.packed_size = (uint32_t)packed_size;
    header.packed_hash = XXH3_64bits(packed, packed_size);
    header.header_hash = chunk_header_hash(&header);
    memcpy(writer->chunk.items, &header, sizeof header);
    if (!io_write_all(writer->events, writer->chunk.items, sizeof header + packed_size)) {
        writer->error = errno;
    }
}

static void write_chunks(struct trace_writer *writer, uint32_t stream, uint64_t first_event,
                         const uint8_t *bytes, size_t size, int level) {
    for (size_t done = 0; done < size && writer->error == 0; done += CHUNK_MAX_BYTES) {
        struct chunk_header header = {.magic = CHUNK_MAGIC, .stream = stream, .first_event = first_event};
        header.size = (uint32_t)min_u64(size - done, CHUNK_MAX_BYTES);
        write_chunk(writer, header, bytes + done, level);
    }
}

void trace_writer_note(struct trace_writer *writer, enum record_type type, void *fixed, size_t fixed_size,
                       const void *tail, size_t tail_size) {
    pthread_mutex_lock(&writer->lock);
    record_append(&writer->ledger, type, fixed, fixed_size, tail, tail_size);
    pthread_mutex_unlock(&writer->lock);
}

bool trace_writer_append(struct trace_writer *writer, uint32_t stream, uint64_t first_event,
                         const void *bytes, size_t size, bool is_urgent) {
    pthread_mutex_lock(&writer->lock);
    write_chunks(writer, LEDGER_STREAM, 0, writer->ledger.items, writer->ledger.count, USUAL_LEVEL);
    writer->ledger.count = 0;
    write_chunks(writer, stream, first_event, bytes, size, is_urgent ? URGENT_LEVEL : USUAL_LEVEL);
    int error = writer->error;
    pthread_mutex_unlock(&writer->lock);
    return error == 0 || failure("cannot write the trace: %s", strerror(error));
}

bool trace_writer_close(struct trace_writer *writer) {
    bool is_written = trace_writer_append(writer, LEDGER_STREAM, 0, NULL, 0, false);
    if (close(writer->events) != 0 && is_written) {
        is_written = failure("cannot write the trace: %s", strerror(errno));
    }
    ZSTD_freeCCtx(writer->compressor);
    free(writer->ledger.items);
    free(writer->chunk.items);
    free(writer);
    return is_written;
}
