#include "host/trace/thread_names.h"

#include "host/base/path.h"

#include <stdio.h>
#include <stdlib.h>

static uint64_t thread_key(const struct name_record *name) {
    return (uint64_t)name->pid << 32 | name->tid;
}

static bool is_after(const struct name_record *name, const struct name_record *other) {
    return thread_key(name) != thread_key(other) ? thread_key(name) > thread_key(other)
                                                 : name->first_event > other->first_event;
}

/* Of two for one event, the later in the ledger counts. */
static int compare(const void *first, const void *second) {
    const struct name_record *a = ((const struct trace_name *)first)->record;
    const struct name_record *b = ((const struct trace_name *)second)->record;
    const int order = is_after(a, b) - is_after(b, a);
    return order != 0 ? order : (a > b) - (a < b);
}

static int compare_places(const void *first, const void *second) {
    return (load_u64(first) > load_u64(second)) - (load_u64(first) < load_u64(second));
}

static void find_reused_pids(struct trace *trace) {
    const size_t count = trace->processes.count;
    uint64_t *places = heap_allocate((count + 1) * sizeof *places);
    for (size_t index = 0; index < count; index++) {
        places[index] = (uint64_t)trace->processes.items[index].pid << 32 | index;
    }
    qsort(places, count, sizeof *places, compare_places);
    for (size_t index = 0; index < count; index++) {
        struct trace_process *process = &trace->processes.items[(uint32_t)places[index]];
        const struct trace_process *next = &trace->processes.items[(uint32_t)places[index + 1]];
        process->last_event_with_pid =
            index + 1 < count && next->pid == process->pid ? next->born_after : UINT64_MAX;
    }
    free(places);
}

void thread_names_sort(struct trace *trace) {
    find_reused_pids(trace);
    if (trace->names.count > 0) {
        qsort(trace->names.items, trace->names.count, sizeof *trace->names.items, compare);
    }
}

static size_t first_after(const struct trace *trace, const struct name_record *key) {
    size_t low = 0;
    for (size_t high = trace->names.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (is_after(trace->names.items[middle].record, key)) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}

const char *trace_thread_name(const struct trace *trace, uint32_t pid, uint32_t tid, uint64_t event) {
    const struct name_record key = {.first_event = event, .pid = pid, .tid = tid};
    const size_t next = first_after(trace, &key);
    const struct name_record *found = next > 0 ? trace->names.items[next - 1].record : NULL;
    return found != NULL && thread_key(found) == thread_key(&key) ? found->name
                                                                  : thread_names_default(trace, pid, event);
}

static const struct image_record *image_at(const struct trace *trace, uint32_t pid, uint64_t event) {
    /* A parent comes before its child, so one pass goes up through all the forebears. */
    for (size_t place = trace->processes.count; place-- > 0;) {
        const struct trace_process *process = &trace->processes.items[place];
        if (process->pid != pid || process->born_after > event) {
            continue;
        }
        for (size_t index = trace->streams.count; process->first_image != NULL && index-- > 0;) {
            const struct trace_stream *stream = &trace->streams.items[index];
            if (stream->image != NULL && stream->image->pid == pid && stream->first_event < event) {
                return stream->image;
            }
        }
        pid = process->parent;
        event = process->born_after;
    }
    return NULL;
}

const char *thread_names_default(const struct trace *trace, uint32_t pid, uint64_t event) {
    static _Thread_local char name[THREAD_NAME_BYTES];
    const struct image_record *image = image_at(trace, pid, event);
    if (image == NULL || image->executable == 0 || image->executable > trace->files.count) {
        return "";
    }
    snprintf(name, sizeof name, "%.*s", THREAD_NAME_BYTES - 1,
             path_last_component(trace->files.items[image->executable - 1].record->path));
    return name;
}

struct thread_names thread_names_of(const struct trace *trace, const struct trace_process *process) {
    struct thread_names names = {0};
    for (size_t index = first_after(trace, &(struct name_record){.pid = process->pid});
         index < trace->names.count && trace->names.items[index].record->pid == process->pid; index++) {
        const struct name_record *name = trace->names.items[index].record;
        if (name->first_event > process->born_after && name->first_event <= process->last_event_with_pid) {
            names.count -= names.count > 0 && names.items[names.count - 1].record->tid == name->tid;
            VECTOR_PUSH(&names, (struct trace_name){name});
        }
    }
    return names;
}
