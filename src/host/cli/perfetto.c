#include "host/cli/perfetto.h"

#include "core/base/sys.h"
#include "host/base/names.h"
#include "host/cli/describe.h"

/* The trace's clock ticks every few milliseconds. Events between two ticks are set this many nanoseconds
 * apart, so that the viewer keeps their order and no slice overlaps the next. */
#define STEP 250

static json_t *microseconds(uint64_t nanoseconds) {
    return json_real((double)nanoseconds / (double)MICROSECOND);
}

static json_t *new_entry(const char *phase, const char *category, const char *name, uint32_t pid,
                         uint32_t tid, uint64_t time, json_t *details) {
    return json_pack("{ss ss ss sI sI so so}", "ph", phase, "cat", category, "name", name, "pid",
                     (json_int_t)pid, "tid", (json_int_t)tid, "ts", microseconds(time), "args", details);
}

static json_t *new_details(uint64_t event) {
    return json_pack("{sI}", "event", (json_int_t)event);
}

/* `detail` may be NULL. */
static void add_instant(struct perfetto *timeline, const struct event_record *event, const char *category,
                        const char *name, json_t *detail) {
    json_t *details = detail != NULL ? detail : json_object();
    json_object_update_new(details, new_details(event->number));
    json_t *entry = new_entry("i", category, name, event->pid, event->tid, timeline->now, details);
    json_object_set_new(entry, "s", json_string("t"));
    json_list_add(&timeline->list, entry);
}

/* `end` is NULL for a call that did not return. */
static void add_call(struct perfetto *timeline, const struct perfetto_call *call,
                     const struct event_record *end) {
    json_t *details = new_details(end != NULL ? end->number : call->event);
    if (end != NULL) {
        json_object_update_new(details, describe_result(end->result));
    }
    json_t *entry =
        new_entry("X", "syscall", syscall_name(call->syscall), call->pid, call->tid, call->start, details);
    json_object_set_new(entry, "dur", microseconds(timeline->now - call->start));
    json_list_add(&timeline->list, entry);
}

/* Ends the calls of a thread, or with a tid of 0 those of a process, and returns whether there were any. */
static bool end_calls(struct perfetto *timeline, uint32_t pid, uint32_t tid, const struct event_record *end) {
    const size_t count = timeline->calls.count;
    for (size_t index = count; index-- > 0;) {
        const struct perfetto_call *call = &timeline->calls.items[index];
        if (call->pid == pid && (tid == 0 || call->tid == tid)) {
            add_call(timeline, call, end);
            VECTOR_REMOVE(&timeline->calls, index);
        }
    }
    return timeline->calls.count < count;
}

/* Returns whether the process had been named. */
static bool forget_name(struct perfetto *timeline, uint32_t pid) {
    for (size_t index = timeline->named_pids.count; index-- > 0;) {
        if (timeline->named_pids.items[index] == pid) {
            VECTOR_REMOVE(&timeline->named_pids, index);
            return true;
        }
    }
    return false;
}

/* A process that has not called exec goes by its parent's command. */
static void name_process(struct perfetto *timeline, const struct stream_reader *reader, uint32_t pid) {
    const struct trace_stream *stream = reader->stream;
    while (stream != NULL && stream->image == NULL) {
        stream = trace_find_stream(reader->trace, stream->forked_from);
    }
    if (stream != NULL) {
        char *command = describe_command(stream->image);
        json_list_add(&timeline->list, new_entry("M", "__metadata", "process_name", pid, pid, timeline->now,
                                                 json_pack("{so}", "name", json_text(command))));
        free(command);
    }
}

static void add_start(struct perfetto *timeline, const struct stream_reader *reader,
                      const struct event_record *event, bool is_exec) {
    if (is_exec) {
        add_instant(timeline, event, "process", "exec",
                    json_pack("{so}", "command", describe_arguments(reader->stream->image)));
    } else if (event->tid == event->pid) {
        add_instant(timeline, event, "process", "process start", NULL);
    } else {
        add_instant(timeline, event, "thread", "thread start", NULL);
    }
}

static void add_syscall(struct perfetto *timeline, const struct event_record *event) {
    const struct event_record *end = event->stop == STOP_SYSCALL ? event : NULL;
    const bool was_in_call = end_calls(timeline, event->pid, event->tid, end);
    struct perfetto_call call = {event->pid, event->tid, event->syscall, event->number, timeline->now};
    if (event->stop == STOP_SYSCALL_ENTRY) {
        VECTOR_PUSH(&timeline->calls, call);
    } else if (end != NULL && !was_in_call) {
        timeline->now += STEP;
        add_call(timeline, &call, end);
    }
}

static void add_effects(struct perfetto *timeline, const struct event_record *event) {
    FOR_EACH_RECORD(record, event) {
        const void *any = record;
        if (record->type == RECORD_SIGNAL) {
            timeline->now += STEP;
            add_instant(timeline, event, "signal", describe_signal(any), NULL);
        } else if (record->type == RECORD_THREAD_EXIT) {
            timeline->now += STEP;
            end_calls(timeline, event->pid, event->tid, NULL);
            add_instant(timeline, event, "thread", "thread exit", NULL);
        } else if (record->type == RECORD_PROCESS_EXIT) {
            timeline->now += STEP;
            end_calls(timeline, event->pid, 0, NULL);
            forget_name(timeline, event->pid);
            add_instant(timeline, event, "process", "process exit",
                        json_pack("{sI}", "exit", (json_int_t)((const struct value_record *)any)->value));
        }
    }
}

void perfetto_add(struct perfetto *timeline, const struct stream_reader *reader,
                  const struct event_record *event) {
    timeline->now = max_u64(timeline->now + STEP, event->time / STEP * STEP);
    const bool is_exec = reader->offset == 0 && reader->stream->image != NULL;
    if (!forget_name(timeline, event->pid) || is_exec) {
        name_process(timeline, reader, event->pid);
    }
    VECTOR_PUSH(&timeline->named_pids, event->pid); /* the busiest stay where the search begins */
    if (event->stop == STOP_START) {
        end_calls(timeline, event->pid, is_exec ? 0 : event->tid, NULL);
        add_start(timeline, reader, event, is_exec);
    } else {
        add_syscall(timeline, event);
    }
    add_effects(timeline, event);
}

void perfetto_finish(struct perfetto *timeline) {
    timeline->now += STEP;
    VECTOR_EACH(call, &timeline->calls) {
        add_call(timeline, call, NULL);
    }
    json_list_finish(&timeline->list);
    free(timeline->calls.items);
    free(timeline->named_pids.items);
}
