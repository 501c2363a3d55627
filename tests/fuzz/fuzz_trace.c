/* The trace reader. The first byte says which file the rest stands in for. */
#include <xxhash.h>

#include "fuzz.h"
#include "host/gdb/register_set.h"
#include "host/library/verify.h"
#include "host/replay/selection.h"
#include "host/session/start.h"
#include "host/trace/chunk.h"
#include "host/trace/debug_files.h"
#include "host/trace/ending.h"
#include "host/trace/event_merge.h"
#include "host/trace/file_store.h"

enum part { PART_STREAMS, PART_EVENTS, PART_VERSION, PART_DEBUG_INDEX, PART_ARCHIVE, PART_COUNT };

#define SOUND_VERSION VERSION_PREFIX "1\n"
#define ARCHIVE_FILE "archive"

static void append_sample(const char *suffix, struct byte_buffer *buffer) {
    char *path = heap_format("%s%s", fuzz_sample_path(), suffix);
    fuzz_append_file(path, buffer);
    free(path);
}

bool fuzz_make_seed(size_t index, struct byte_buffer *seed) {
    static const char *const suffixes[PART_COUNT] = {
        [PART_EVENTS] = "/" EVENTS_FILE, [PART_VERSION] = "/" VERSION_FILE, [PART_ARCHIVE] = ".tar"};
    VECTOR_PUSH(seed, (uint8_t)(index % PART_COUNT));
    if (index % PART_COUNT == PART_STREAMS) {
        fuzz_append_streams(index == 0 ? "" : WINDOW_SUFFIX, seed);
    } else if (index == PART_DEBUG_INDEX) {
        const struct debug_entry entry = {.hash = file_hash_of(SOUND_VERSION, strlen(SOUND_VERSION)),
                                          .size = strlen(SOUND_VERSION),
                                          .build_id = "abcd",
                                          .name = VERSION_FILE};
        byte_buffer_append(seed, &entry, sizeof entry);
    } else if (index < PART_COUNT) {
        append_sample(suffixes[index], seed);
    }
    return index <= PART_COUNT;
}

static void restore_sample(void) {
    static struct byte_buffer events;
    if (events.count == 0) {
        append_sample("/" EVENTS_FILE, &events);
    }
    fuzz_remove_streams();
    fuzz_write_file(EVENTS_FILE, events.items, events.count);
    fuzz_write_file(VERSION_FILE, SOUND_VERSION, strlen(SOUND_VERSION));
    fuzz_write_file(DEBUG_INDEX_FILE, NULL, 0);
}

static struct trace *open_with(enum part part, const uint8_t *bytes, size_t size) {
    static const char *const names[PART_COUNT] = {[PART_EVENTS] = EVENTS_FILE,
                                                  [PART_VERSION] = VERSION_FILE,
                                                  [PART_DEBUG_INDEX] = DEBUG_INDEX_FILE,
                                                  [PART_ARCHIVE] = ARCHIVE_FILE};
    restore_sample();
    if (part == PART_STREAMS) {
        fuzz_write_streams(bytes, size);
        return trace_open(fuzz_trace_path());
    }
    struct byte_buffer contents = {0};
    const uint64_t checksum = XXH3_64bits(bytes, size);
    byte_buffer_append(&contents, bytes, size);
    byte_buffer_append(&contents, &checksum, part == PART_DEBUG_INDEX ? sizeof checksum : 0);
    fuzz_write_file(names[part], contents.items, contents.count);
    free(contents.items);
    char *path = heap_format("%s/%s", fuzz_trace_path(), part == PART_ARCHIVE ? ARCHIVE_FILE : "");
    struct trace *trace = trace_open(path);
    free(path);
    return trace;
}

/* Whatever `verify` passes can be read to the end, and has as many events as it said. */
static void read_events(struct trace *trace) {
    struct verification found;
    bool is_sound = verify_trace(trace, &found);
    struct event_merge merge = {.trace = trace};
    const struct event_record *event;
    uint64_t count = 0;
    bool is_read;
    while ((is_read = event_merge_next(&merge, &event)) && event != NULL) {
        count++;
    }
    event_merge_close(&merge);
    assert(!is_sound || (is_read && count == found.event_count));
}

static void prepare_to_debug(struct trace *trace) {
    struct start start;
    start_find(trace, &(struct start_request){.process = "sample", .event = 5}, &start);
    VECTOR_EACH(stream, &trace->streams) {
        free(selection_for(trace, start.debuggee.process != NULL ? start.debuggee.process->pid : 0, stream));
    }
    struct register_set registers;
    register_set_build(&registers, &trace->header->xstate);
    VECTOR_EACH(entry, &registers.registers) {
        static struct thread_view view;
        uint8_t value[REGISTER_MAX_BYTES];
        register_read(entry, &view, value);
        register_write(entry, &view, value);
    }
    register_set_free(&registers);
    ending_report_if_killed(trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct trace *trace = size == 0 ? NULL : open_with(bytes[0] % PART_COUNT, bytes + 1, size - 1);
    if (trace != NULL) {
        read_events(trace);
        prepare_to_debug(trace);
        trace_close(trace);
    }
    return 0;
}
