/* Traces that are written, damaged and read back. */
#include <fcntl.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/library/locations.h"
#include "host/trace/chunk.h"
#include "host/trace/event_merge.h"
#include "host/trace/trace_writer.h"
#include "unit/unit.h"

#define STREAMS 3
#define EVENTS 60

static char path[] = "store-test-XXXXXX";
static int directory;

static void append_event(struct byte_buffer *stream, uint64_t number) {
    struct event_record event = {.number = number, .stop = STOP_SYSCALL};
    struct bytes_record write = {.address = number};
    struct record end;
    uint8_t bytes[EVENTS];
    memset(bytes, (int)number, sizeof bytes);
    record_append(stream, RECORD_EVENT, &event, sizeof event, NULL, 0);
    record_append(stream, RECORD_WRITE, &write, sizeof write, bytes, number);
    record_append(stream, RECORD_END, &end, sizeof end, NULL, 0);
}

/* Events are dealt out among the streams, and chunks cut anywhere. `noise` bytes are changed before
 * checksumming. */
static void write_trace(uint64_t random, int noise, int last_event) {
    unlinkat(directory, VERSION_FILE, 0);
    unlinkat(directory, EVENTS_FILE, 0);
    struct trace_writer *writer = trace_writer_open(directory);
    static struct header_record header;
    trace_writer_note(writer, RECORD_HEADER, &header, sizeof header, NULL, 0);
    struct byte_buffer streams[STREAMS] = {0};
    for (uint64_t number = 1; number <= EVENTS; number++) {
        append_event(&streams[number <= STREAMS ? number - 1 : random_below(&random, STREAMS)], number);
    }
    for (uint32_t index = 0; index < STREAMS; index++) {
        struct byte_buffer *stream = &streams[index];
        for (int hit = 0; hit < noise; hit++) {
            stream->items[random_below(&random, stream->count)] = (uint8_t)random_next(&random);
        }
        for (size_t done = 0, size; done < stream->count; done += size) {
            size = min_u64(8 + 8 * random_below(&random, 64), stream->count - done);
            assert_true(trace_writer_append(writer, (struct stream_place){0, index + 1, 0},
                                            stream->items + done, size, false));
        }
        free(stream->items);
    }
    struct value_record complete = {.value = last_event};
    trace_writer_note(writer, RECORD_COMPLETE, &complete, sizeof complete, NULL, 0);
    assert_true(trace_writer_close(writer));
}

/* Returns how many events came out, or -1 if the trace was refused. */
static int read_trace(bool checks_events) {
    struct trace *trace = trace_open(path);
    if (trace == NULL) {
        return -1;
    }
    struct event_merge merge = {.trace = trace};
    const struct event_record *event;
    int count = 0;
    bool is_read;
    for (uint64_t last = 0; (is_read = event_merge_next(&merge, &event)) && event != NULL; count++) {
        const struct bytes_record *write = event_find(event, RECORD_WRITE);
        assert_true(!checks_events || (event->number > last && RECORD_TAIL_BYTES(write) == event->number &&
                                       write->bytes[0] == event->number));
        last = event->number;
    }
    is_read = is_read && trace_check_complete(trace);
    event_merge_close(&merge);
    trace_close(trace);
    return is_read ? count : -1;
}

static void events_come_back_in_order(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 50; seed++) {
        write_trace(seed, 0, EVENTS);
        assert_int_equal(read_trace(true), EVENTS);
    }
}

static void events_after_the_end_of_the_recording_are_left_out(void **state) {
    (void)state;
    write_trace(1, 0, EVENTS / 2);
    assert_int_equal(read_trace(true), EVENTS / 2);
}

static void a_reader_can_go_back_to_any_event(void **state) {
    (void)state;
    write_trace(1, 0, EVENTS);
    struct trace *trace = trace_open(path);
    struct stream_reader reader = stream_reader_open(trace, trace_find_stream(trace, 2));
    const struct event_record *event;
    uint64_t offsets[EVENTS] = {0};
    uint64_t numbers[EVENTS] = {0};
    size_t count = 0;
    for (; stream_reader_peek(&reader, &event) && event != NULL; stream_reader_advance(&reader)) {
        offsets[count] = reader.offset;
        numbers[count++] = event->number;
    }
    assert_true(count > 1);
    for (uint64_t random = 1, round = 0; round < 500; round++) {
        size_t index = random_below(&random, max_u64(count, 1));
        reader.offset = offsets[index];
        assert_true(stream_reader_peek(&reader, &event) && event != NULL && event->number == numbers[index]);
    }
    stream_reader_rest(&reader);
    trace_close(trace);
}

static void every_flipped_byte_and_every_cut_is_refused(void **state) {
    (void)state;
    write_trace(1, 0, EVENTS);
    int events = openat(directory, EVENTS_FILE, O_RDWR);
    for (off_t offset = lseek(events, 0, SEEK_END); offset-- > 0;) {
        uint8_t bytes[2];
        assert_int_equal(pread(events, bytes, 1, offset), 1);
        bytes[1] = bytes[0] ^ (uint8_t)(1 << offset % 8);
        assert_int_equal(pwrite(events, bytes + 1, 1, offset), 1);
        assert_int_equal(read_trace(true), -1);
        assert_int_equal(pwrite(events, bytes, 1, offset), 1);
    }
    assert_int_equal(read_trace(true), EVENTS);
    for (off_t size = lseek(events, 0, SEEK_END); size-- > 0;) {
        assert_int_equal(ftruncate(events, size), 0);
        assert_int_equal(read_trace(true), -1);
    }
    close(events);
}

static void nonsense_with_good_checksums_is_read_safely(void **state) {
    (void)state;
    int refusals = 0;
    for (uint64_t seed = 0; seed < 500; seed++) {
        write_trace(seed, 2, EVENTS);
        refusals += read_trace(false) < 0;
    }
    assert_true(refusals > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_come_back_in_order),
        cmocka_unit_test(events_after_the_end_of_the_recording_are_left_out),
        cmocka_unit_test(a_reader_can_go_back_to_any_event),
        cmocka_unit_test(every_flipped_byte_and_every_cut_is_refused),
        cmocka_unit_test(nonsense_with_good_checksums_is_read_safely),
    };
    if (mkdtemp(path) == NULL || (directory = open(path, O_RDONLY | O_DIRECTORY)) < 0) {
        return 1;
    }
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    locations_remove_trace(path);
    return failures;
}
