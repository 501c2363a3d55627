#include <fcntl.h>
#include <unistd.h>

#include "fuzz.h"
#include "host/base/io.h"
#include "host/store/chunk.h"
#include "host/store/directory.h"
#include "host/store/trace_writer.h"

#define SEPARATOR "\nstream\n"
#define SEPARATOR_BYTES (sizeof SEPARATOR - 1)
/* So that records span chunks. */
#define PIECE_BYTES 5000

static struct scratch scratch;

const char *fuzz_sample_path(void) {
    const char *path = getenv("FUZZ_SAMPLE");
    assert(path != NULL);
    return path;
}

void fuzz_append_file(const char *path, struct byte_buffer *buffer) {
    assert(io_read_file(AT_FDCWD, path, SIZE_MAX, buffer));
}

static void copy_sample(void) {
    int sample = open(fuzz_sample_path(), O_RDONLY | O_DIRECTORY);
    struct name_list names = directory_list(sample);
    VECTOR_EACH(name, &names) {
        struct byte_buffer contents = {0};
        assert(io_read_file(sample, *name, SIZE_MAX, &contents));
        int copy = openat(scratch.directory, *name, O_WRONLY | O_CREAT, S_IRWXU);
        assert(io_write_all(copy, contents.items, contents.count) && close(copy) == 0);
        free(contents.items);
    }
    name_list_free(&names);
    close(sample);
}

const char *fuzz_trace_path(void) {
    if (scratch.path == NULL) {
        assert(scratch_open(&scratch));
        copy_sample();
    }
    return scratch.path;
}

static void remove_file(const char *name) {
    fuzz_trace_path();
    unlinkat(scratch.directory, name, 0);
}

void fuzz_write_file(const char *name, const void *bytes, size_t size) {
    remove_file(name);
    if (bytes != NULL) {
        int file = openat(scratch.directory, name, O_WRONLY | O_CREAT, S_IRWXU);
        assert(io_write_all(file, bytes, size) && close(file) == 0);
    }
}

void fuzz_append_streams(struct byte_buffer *buffer) {
    struct trace *trace = trace_open(fuzz_sample_path());
    assert(trace != NULL);
    byte_buffer_append(buffer, trace->ledger.items, trace->ledger.count);
    VECTOR_EACH(stream, &trace->streams) {
        byte_buffer_append(buffer, SEPARATOR, SEPARATOR_BYTES);
        for (size_t index = 0; index < stream->chunk_count; index++) {
            assert(trace_read_chunk(trace, &stream->chunks[index], buffer));
        }
    }
    trace_close(trace);
}

void fuzz_write_streams(const uint8_t *bytes, size_t size) {
    remove_file(VERSION_FILE);
    remove_file(EVENTS_FILE);
    struct trace_writer *writer = trace_writer_open(scratch.directory);
    for (uint32_t stream = LEDGER_STREAM; size > 0; stream++) {
        const uint8_t *separator = memmem(bytes, size, SEPARATOR, SEPARATOR_BYTES);
        size_t length = separator == NULL ? size : (size_t)(separator - bytes);
        for (size_t done = 0, whole = align_down(length, 8); done < whole; done += PIECE_BYTES) {
            assert(trace_writer_append(writer, (struct stream_place){0, stream, 0}, bytes + done,
                                       min_u64(whole - done, PIECE_BYTES), true));
        }
        length = min_u64(size, length + SEPARATOR_BYTES);
        bytes += length;
        size -= length;
    }
    assert(trace_writer_close(writer));
}
