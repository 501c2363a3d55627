#include "unit/made_trace.h"

#include "unit/unit.h"

static void begin_event(struct made_trace *made, enum event_stop stop, const struct registers *registers) {
    struct event_record event = {.number = ++made->event_count, .pid = 1, .tid = 1, .stop = (uint8_t)stop};
    event_describe_registers(&event, registers);
    record_append(&made->stream, RECORD_EVENT, &event, sizeof event, NULL, 0);
}

static void end_event(struct made_trace *made) {
    record_append(&made->stream, RECORD_END, &(struct record){0}, sizeof(struct record), NULL, 0);
}

void made_trace_begin(struct made_trace *made) {
    static struct header_record header;
    struct process_record process = {.pid = 1};
    struct image_record image = {.pid = 1, .stream = 1};
    *made = (struct made_trace){0};
    assert_true(scratch_open(&made->home) && scratch_open(&made->place));
    assert_int_equal(setenv("_RR_TRACE_DIR", made->home.path, true), 0);
    made->writer = trace_writer_open(made->place.directory);
    xstate_layout_of_this_cpu(&header.xstate);
    trace_writer_note(made->writer, RECORD_HEADER, &header, sizeof header, NULL, 0);
    trace_writer_note(made->writer, RECORD_PROCESS, &process, sizeof process, NULL, 0);
    trace_writer_note(made->writer, RECORD_IMAGE, &image, sizeof image, "", 1);
    begin_event(made, STOP_START, &(struct registers){0});
}

void made_trace_next_event(struct made_trace *made, enum event_stop stop) {
    made_trace_next_event_at(made, stop, &(struct registers){0});
}

void made_trace_next_event_at(struct made_trace *made, enum event_stop stop,
                              const struct registers *registers) {
    end_event(made);
    begin_event(made, stop, registers);
}

void made_trace_registers(struct made_trace *made, enum record_type type, const struct registers *registers) {
    struct registers_record all = {.mask = ALL_REGISTERS};
    record_append(&made->stream, type, &all, sizeof all, registers, sizeof *registers);
}

void made_trace_map(struct made_trace *made, struct map_record map) {
    record_append(&made->stream, RECORD_MAP, &map, sizeof map, NULL, 0);
}

void made_trace_write(struct made_trace *made, uint64_t address, const void *bytes, size_t size) {
    struct bytes_record write = {.address = address};
    record_append(&made->stream, RECORD_WRITE, &write, sizeof write, bytes, size);
}

void made_trace_finish(struct made_trace *made) {
    struct value_record complete = {.value = (int64_t)made->event_count};
    end_event(made);
    assert_true(trace_writer_append(made->writer, (struct stream_place){0, 1, 0}, made->stream.items,
                                    made->stream.count, false));
    trace_writer_note(made->writer, RECORD_COMPLETE, &complete, sizeof complete, NULL, 0);
    assert_true(trace_writer_close(made->writer));
    made->trace = trace_open(made->place.path);
    assert_non_null(made->trace);
}

struct debuggee *made_trace_debug(const struct made_trace *made, struct saving_options saving) {
    const struct debuggee_options options = {.process = made->trace->processes.items, .saving = saving};
    struct debuggee *debuggee = debuggee_open(made->trace, &options);
    assert_string_equal(debuggee == NULL ? failure_text() : "", "");
    return debuggee;
}

void made_trace_remove(struct made_trace *made) {
    trace_close(made->trace);
    scratch_close(&made->place);
    scratch_close(&made->home);
    free(made->stream.items);
}
