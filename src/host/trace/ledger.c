#include "host/trace/ledger.h"
#include "host/trace/thread_names.h"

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
    if (file->id != trace->files.count + 1) {
        return false;
    }
    VECTOR_PUSH(&trace->files, (struct trace_file){.record = file});
    return true;
}

/* A child is noted when it first runs, which may be after a younger one. The list is in order of birth. */
static void insert_process(struct trace *trace, struct trace_process process) {
    VECTOR_PUSH(&trace->processes, process);
    struct trace_process *place = &trace->processes.items[trace->processes.count - 1];
    for (; place > trace->processes.items && place[-1].born_after > process.born_after; place--) {
        *place = place[-1];
    }
    *place = process;
}

static void add_process(struct trace *trace, const struct process_record *process) {
    insert_process(trace, (struct trace_process){.pid = process->pid,
                                                 .parent = process->parent,
                                                 .stream = process->stream,
                                                 .born_after = process->born_after});
    struct trace_stream *stream = trace_find_stream(trace, process->stream);
    /* Streams are numbered as they begin, so a chain of forks cannot loop. */
    if (stream != NULL && process->forked_from < stream->id) {
        stream->forked_from = process->forked_from;
    }
}

static bool add_image(struct trace *trace, const struct image_record *image) {
    struct trace_process *process = find_process(trace, image->pid);
    struct trace_stream *stream = trace_find_stream(trace, image->stream);
    /* A survivor that was in the middle of an exec has left nothing of its earlier program. */
    if (process != NULL &&
        (process->first_image == NULL ||
         (process->is_survivor && trace_find_stream(trace, process->first_image->stream) == NULL))) {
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

static bool add_inner_pids(struct trace *trace, const struct inner_pids_record *pids) {
    struct trace_process *process = find_process(trace, pids->pid);
    if (process != NULL) {
        process->inner_pids = pids;
    }
    return process != NULL;
}

/* Only the first segment that is left has anything new to say. */
static void add_survivor(struct trace *trace, const struct image_record *image) {
    if (find_process(trace, image->pid) == NULL) {
        VECTOR_PUSH(&trace->processes, (struct trace_process){.pid = image->pid,
                                                              .parent = image->parent,
                                                              .stream = image->stream,
                                                              .is_survivor = true,
                                                              .first_image = image});
    }
}

static void mark_snapshot(struct trace *trace, const struct trace_stream *stream,
                          const struct trace_snapshot *snapshot) {
    struct trace_chunk *chunks = trace->chunks.items + (stream->chunks - trace->chunks.items);
    size_t low = 0;
    for (size_t high = stream->chunk_count - 1; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (trace->segments.items[chunks[middle].segment].number < snapshot->segment) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (trace->segments.items[chunks[low].segment].number == snapshot->segment) {
        chunks[low].opens_snapshot = true;
        chunks[low].pages = snapshot->pages;
    }
}

/* Replay skips a snapshot unless the stream's earlier part has been dropped. */
static bool add_snapshot(struct trace *trace, const struct image_record *image,
                         struct trace_snapshot *snapshot) {
    struct trace_stream *stream = trace_find_stream(trace, image->stream);
    if (stream != NULL) {
        mark_snapshot(trace, stream, snapshot);
    }
    if (stream != NULL && trace->segments.items[stream->chunks->segment].number == snapshot->segment) {
        stream->snapshot = *snapshot;
        stream->image = image;
        stream->forked_from = 0;
    }
    bool is_whole = snapshot->auxiliary_vector != NULL;
    *snapshot = (struct trace_snapshot){.segment = snapshot->segment};
    return is_whole;
}

/* `snapshot` gathers the records of one. */
static bool add_entry(struct trace *trace, const struct record *record, struct trace_snapshot *snapshot) {
    const void *any = record;
    switch (record->type) {
    case RECORD_HEADER:
        trace->header = any;
        return true;
    case RECORD_FILE:
        return trace->whole != NULL || add_file(trace, any);
    case RECORD_PROCESS:
        add_process(trace, any);
        return true;
    case RECORD_IMAGE:
        return add_image(trace, any);
    case RECORD_STATUS:
        return add_status(trace, any);
    case RECORD_INNER_PIDS:
        return add_inner_pids(trace, any);
    case RECORD_COMPLETE:
    case RECORD_PROGRESS:
        trace->is_complete = record->type == RECORD_COMPLETE;
        trace->last_event = (uint64_t)((const struct value_record *)any)->value;
        return true;
    case RECORD_SURVIVOR:
        add_survivor(trace, any);
        return true;
    case RECORD_STORED_PAGES:
        snapshot->pages = snapshot->pages != NULL ? snapshot->pages : record;
        return true;
    case RECORD_AUXILIARY:
        snapshot->auxiliary_vector = record;
        return true;
    case RECORD_SNAPSHOT:
        return add_snapshot(trace, any, snapshot);
    case RECORD_GAP:
        if (trace->whole == NULL) {
            VECTOR_PUSH(&trace->gaps, (struct trace_gap){any});
        }
        return trace->gaps.count <= MAX_GAPS;
    case RECORD_NAME:
        if (trace->whole == NULL) {
            VECTOR_PUSH(&trace->names, (struct trace_name){any});
        }
        return trace->names.count <= MAX_NAMES;
    case RECORD_DESCRIPTOR:
        if (trace->whole == NULL) {
            VECTOR_PUSH(&trace->descriptors, (struct trace_descriptor){any});
        }
        return trace->descriptors.count <= MAX_INHERITED_DESCRIPTORS;
    case RECORD_SEED:
        trace->has_seed = true;
        trace->seed = (uint64_t)((const struct value_record *)any)->value;
        return true;
    default:
        return false;
    }
}

static bool parse_segment(struct trace *trace, const struct trace_segment *segment, size_t at) {
    struct trace_snapshot snapshot = {.segment = segment->number};
    while (at + sizeof(struct record) <= segment->ledger_end) {
        const struct record *record = (const void *)(trace->ledger.items + at);
        if (record_span(record) > segment->ledger_end - at) {
            break;
        }
        if (!record_is_valid(record) || !add_entry(trace, record, &snapshot)) {
            return trace_refuse_record(trace, record);
        }
        at += record_span(record);
    }
    return true;
}

bool ledger_parse(struct trace *trace) {
    size_t start = 0;
    VECTOR_EACH(segment, &trace->segments) {
        if (segment >= trace->segments.items + trace->first_segment &&
            !parse_segment(trace, segment, start)) {
            return false;
        }
        start = max_u64(start, segment->ledger_end);
    }
    if (trace->whole == NULL) {
        thread_names_sort(trace);
    }
    return trace->header != NULL || (trace_check_complete(trace) && trace_damaged(trace, "it has no header"));
}
