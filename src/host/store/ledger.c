#include "host/store/ledger.h"

/* A pid can be used again, so this finds the newest. */
static struct trace_process *find_process(const struct trace *trace, uint32_t pid) {
    for (size_t index = trace->processes.count; index-- > 0;) {
        if (trace->processes.items[index].pid == pid) {
            return &trace->processes.items[index];
        }
    }
    return NULL;
}

static bool add_file(struct trace *trace, const struct file_record *file) {
    if (file->id != trace->files.count + 1 || file->id > TRACE_MAX_FILES) {
        return false;
    }
    VECTOR_PUSH(&trace->files, (struct trace_file){.record = file});
    return true;
}

static void add_process(struct trace *trace, const struct process_record *process) {
    VECTOR_PUSH(
        &trace->processes,
        (struct trace_process){.pid = process->pid, .parent = process->parent, .stream = process->stream});
    struct trace_stream *stream = trace_find_stream(trace, process->stream);
    /* Streams are numbered as they begin, so a chain of forks cannot loop. */
    if (stream != NULL && process->forked_from < stream->id) {
        stream->forked_from = process->forked_from;
    }
}

static bool add_image(struct trace *trace, const struct image_record *image) {
    struct trace_process *process = find_process(trace, image->pid);
    struct trace_stream *stream = trace_find_stream(trace, image->stream);
    if (process != NULL && process->first_image == NULL) {
        process->first_image = image;
    }
    if (stream != NULL) {
        stream->image = image;
    }
    return process != NULL;
}

static bool add_status(struct trace *trace, const struct status_record *status) {
    struct trace_process *process = find_process(trace, status->pid);
    if (process != NULL) {
        process->has_status = true;
        process->status = status->status;
    }
    return process != NULL;
}

static bool add_entry(struct trace *trace, const struct record *record) {
    const void *any = record;
    switch (record->type) {
    case RECORD_HEADER:
        trace->header = any;
        return true;
    case RECORD_FILE:
        return add_file(trace, any);
    case RECORD_PROCESS:
        add_process(trace, any);
        return true;
    case RECORD_IMAGE:
        return add_image(trace, any);
    case RECORD_STATUS:
        return add_status(trace, any);
    case RECORD_COMPLETE:
    case RECORD_PROGRESS:
        trace->is_complete = record->type == RECORD_COMPLETE;
        trace->last_event = (uint64_t)((const struct value_record *)any)->value;
        return true;
    case RECORD_SEED:
        trace->has_seed = true;
        trace->seed = (uint64_t)((const struct value_record *)any)->value;
        return true;
    default:
        return false;
    }
}

bool ledger_parse(struct trace *trace) {
    for (size_t at = 0; trace->ledger.count - at >= sizeof(struct record);) {
        const struct record *record = (const void *)(trace->ledger.items + at);
        if (record_span(record) > trace->ledger.count - at) {
            break;
        }
        if (!record_is_valid(record) || !add_entry(trace, record)) {
            return trace_refuse_record(trace, record);
        }
        at += record_span(record);
    }
    return trace->header != NULL || (trace_check_complete(trace) && trace_damaged(trace, "it has no header"));
}
