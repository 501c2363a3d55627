#include "host/session/start.h"

#include "host/process/cpu.h"
#include "host/replay/processor.h"
#include "host/replay/states/saver.h"
#include "host/timeline/timeline.h"
#include "host/trace/trace.h"
#include "host/trace/views.h"

/* A pid can be used again. This is the last to have it that was born before an event, or else the first. */
static const struct trace_process *find_process(const struct trace *trace, uint64_t pid, uint64_t event) {
    const struct trace_process *found = NULL;
    VECTOR_EACH(process, &trace->processes) {
        found = process->pid == pid && (found == NULL || process->born_after < event) ? process : found;
    }
    if (found == NULL) {
        failure_note("the trace has no process %lu; `reprise ps` lists them", pid);
    }
    return found;
}

static bool is_called(const char *path, const char *command) {
    const char *slash = strrchr(path, '/');
    return strcmp(path, command) == 0 || (slash != NULL && strcmp(slash + 1, command) == 0);
}

static bool runs_command(const struct trace *trace, const struct image_record *image, const char *command) {
    return (RECORD_TAIL_BYTES(image) > 0 && is_called(image->arguments, command)) ||
           (image->executable - 1 < trace->files.count &&
            is_called(trace->files.items[image->executable - 1].record->path, command));
}

/* The first exec of it, which need not be its process's first. */
static const struct image_record *find_command(const struct trace *trace, const char *command) {
    const struct trace_stream *first = NULL;
    VECTOR_EACH(stream, &trace->streams) {
        if (stream->image != NULL && runs_command(trace, stream->image, command) &&
            (first == NULL || stream->first_event < first->first_event)) {
            first = stream;
        }
    }
    if (first == NULL) {
        failure_note("no process of the trace ran '%s'; `reprise ps` lists them", command);
        return NULL;
    }
    return first->image;
}

static const struct trace_process *find_named(const struct trace *trace, const char *name,
                                              struct start *start) {
    if (*name != '\0' && name[strspn(name, "0123456789")] == '\0') {
        return find_process(trace, strtoul(name, NULL, 10), 0);
    }
    start->image = find_command(trace, name);
    return start->image == NULL
               ? NULL
               : find_process(trace, start->image->pid,
                              trace_find_stream(trace, start->image->stream)->first_event + 1);
}

/* Reads on to the first event from `number` on that belongs to *pid, or if that is 0 to anyone, and sets
 * *pid. It leaves the number of that event, or else of the last such, in *last, and closes the merge. */
static bool read_to_event(struct event_merge *merge, uint64_t number, uint32_t *pid, uint64_t *last) {
    const struct event_record *event;
    bool is_read;
    *last = 0;
    while ((is_read = event_merge_next(merge, &event)) && event != NULL) {
        /* The whole trace has no such events there. */
        const bool is_added = merge->trace->first_segment != 0 && event_restates(event);
        if (!is_added && (*pid == 0 || event->pid == *pid)) {
            *last = event->number;
            if (*last >= number) {
                *pid = event->pid;
                break;
            }
        }
    }
    event_merge_close(merge);
    return is_read;
}

/* A shortcut may miss events, so the process of a later one is no answer. */
static bool find_by_shortcut(struct event_merge *shortcut, uint64_t number, uint32_t *pid) {
    uint32_t owner = *pid;
    uint64_t last;
    const bool is_found =
        read_to_event(shortcut, number, &owner, &last) && (last == number || (last > number && *pid != 0));
    *pid = is_found ? owner : *pid;
    return is_found;
}

static bool find_after_snapshot(struct trace *trace, uint64_t number, uint32_t *pid) {
    struct view_starts starts = trace_view_starts(trace);
    bool is_found = false;
    /* An epoch's last events can have higher numbers than the next one's first. */
    for (size_t index = starts.count, tries = 0; index-- > 0 && !is_found && tries < 2;) {
        if (starts.items[index].first_event < number) {
            struct trace *view = trace_open_view(trace, starts.items[index].segment, TRACE_TO_ITS_END);
            is_found = view != NULL && find_by_shortcut(&(struct event_merge){.trace = view}, number, pid);
            if (view != NULL) {
                trace_close(view);
            }
            tries++;
        }
    }
    free(starts.items);
    return is_found;
}

static enum start_outcome find_event(struct trace *trace, const struct saving_options *saving,
                                     uint64_t number, uint32_t *pid) {
    struct event_merge shortcut = {.trace = trace};
    if (find_after_snapshot(trace, number, pid) ||
        (saver_skip_events(&shortcut, saving, number) && find_by_shortcut(&shortcut, number, pid))) {
        return START_FOUND;
    }
    uint64_t last;
    bool is_read = read_to_event(&(struct event_merge){.trace = trace}, number, pid, &last);
    if (is_read && last < number) {
        failure_note("there is no event %lu: the last of %s is %lu; `reprise dump` lists them", number,
                     *pid == 0 ? "the trace" : "that process", last);
        return START_NOT_FOUND;
    }
    return is_read ? START_FOUND : START_BAD_TRACE;
}

/* The flight recorder keeps nothing of a process that has long been idle, as a parent often is. */
static const struct trace_process *first_with_events(const struct trace *trace) {
    VECTOR_EACH(process, &trace->processes) {
        if (trace_find_stream(trace, process->first_image != NULL ? process->first_image->stream
                                                                  : process->stream) != NULL) {
            return process;
        }
    }
    return trace->processes.items;
}

enum start_outcome start_find(struct trace *trace, const struct start_request *request, struct start *start) {
    struct debuggee_options *debuggee = &start->debuggee;
    *start = (struct start){.debuggee = {.echo = request->echo, .saving = request->saving},
                            .avoids_snapshots = request->avoids_snapshots,
                            .event = request->is_end ? EVENT_AFTER_ALL : request->event};
    if (!cpu_is_supported() || !processor_check_this(trace)) {
        return START_BAD_TRACE;
    }
    if (trace->processes.count == 0) {
        if (trace_check_complete(trace)) {
            trace_damaged(trace, "it lists no process");
        }
        return START_BAD_TRACE;
    }
    const struct trace_process *root = first_with_events(trace);
    if (request->at.pid != 0) {
        debuggee->process = find_process(trace, request->at.pid, request->at.event);
        debuggee->starts_at_fork = debuggee->process != root;
        start->at = request->at;
        start->event = request->at.event;
        return debuggee->process == NULL ? START_NOT_FOUND : START_FOUND;
    }
    debuggee->process = request->process == NULL ? root : find_named(trace, request->process, start);
    if (debuggee->process == NULL) {
        return START_NOT_FOUND;
    }
    uint32_t pid = request->process == NULL ? 0 : debuggee->process->pid;
    if (request->output != NULL && !debuggee_find_output(trace, request->output, &pid, &start->event)) {
        return START_NOT_FOUND;
    }
    enum start_outcome outcome =
        request->event == 0 ? START_FOUND : find_event(trace, &debuggee->saving, request->event, &pid);
    if (outcome != START_FOUND) {
        return outcome;
    }
    if (request->process == NULL && pid != 0) {
        debuggee->process = find_process(trace, pid, start->event);
    }
    /* An event may come before the process's first exec. */
    debuggee->starts_at_fork = debuggee->process != root &&
                               (request->starts_at_fork || request->event != 0 || request->output != NULL);
    debuggee->replays_others =
        debuggee->process == root && request->process == NULL && !debuggee->echo.is_quiet;
    return debuggee->process == NULL ? START_BAD_TRACE : START_FOUND;
}
