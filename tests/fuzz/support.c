#include <fcntl.h>
#include <unistd.h>

#include "fuzz.h"
#include "host/base/directory.h"
#include "host/base/io.h"
#include "host/trace/chunk.h"
#include "host/trace/segments.h"
#include "host/trace/trace_writer.h"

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

/* What follows each separator. */
struct label {
    uint32_t segment;
    uint32_t stream;
};

void fuzz_append_streams(const char *suffix, struct byte_buffer *buffer) {
    char *path = heap_format("%s%s", fuzz_sample_path(), suffix);
    struct trace *trace = trace_open(path);
    assert(trace != NULL);
    struct label last = {UINT32_MAX, UINT32_MAX};
    VECTOR_EACH(chunk, &trace->chunks) {
        const struct label label = {trace->segments.items[chunk->segment].number, chunk->stream};
        if (memcmp(&label, &last, sizeof label) != 0) {
            byte_buffer_append(buffer, SEPARATOR, last.segment == UINT32_MAX ? 0 : SEPARATOR_BYTES);
            byte_buffer_append(buffer, &label, sizeof label);
        }
        assert(trace_read_chunk(trace, chunk, buffer));
        last = label;
    }
    trace_close(trace);
    free(path);
}

void fuzz_remove_streams(void) {
    remove_file(VERSION_FILE);
    struct segment_numbers numbers = segments_list(scratch.directory);
    VECTOR_EACH(number, &numbers) {
        char name[SEGMENT_NAME_BYTES];
        segment_name_of(*number, name);
        remove_file(name);
    }
    free(numbers.items);
}

/* The segments before the first that a label names are dropped, as in a flight recording. */
void fuzz_write_streams(const uint8_t *bytes, size_t size) {
    fuzz_remove_streams();
    struct trace_writer *writer = trace_writer_open(scratch.directory);
    uint32_t newest = 0;
    while (size >= sizeof(struct label)) {
        const struct stream_place place = {load_u32(bytes) % MOST_SEGMENTS,
                                           load_u32(bytes + sizeof(uint32_t)), 0};
        for (bool is_first = newest == 0; newest < place.segment;) {
            newest = trace_writer_begin_segment(writer, 0);
            if (is_first && newest > 1) {
                trace_writer_drop_segment(writer, newest - 1);
            }
        }
        bytes += sizeof(struct label);
        size -= sizeof(struct label);
        const uint8_t *separator = memmem(bytes, size, SEPARATOR, SEPARATOR_BYTES);
        size_t length = separator == NULL ? size : (size_t)(separator - bytes);
        for (size_t done = 0, whole = align_down(length, 8); done < whole; done += PIECE_BYTES) {
            assert(
                trace_writer_append(writer, place, bytes + done, min_u64(whole - done, PIECE_BYTES), true));
        }
        length = min_u64(size, length + SEPARATOR_BYTES);
        bytes += length;
        size -= length;
    }
    assert(trace_writer_close(writer));
}
