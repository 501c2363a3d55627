#include "host/replay/engine/replica.h"

struct replica *replica_create(struct replica_common *common, const struct trace_stream *stream) {
    const struct replica blank = {.common = common, .process = common->engine.blank, .image = stream->image};
    return replica_fork(&blank, stream);
}

struct replica *replica_fork(const struct replica *parent, const struct trace_stream *stream) {
    struct stub_process process;
    if (!engine_fork(&parent->common->engine, &parent->process, &process)) {
        return NULL;
    }
    struct replica *child = heap_copy(parent, sizeof *child);
    child->process = process;
    child->reader = stream_reader_open(parent->common->trace, stream);
    child->map.storage = heap_copy(parent->map.entries, parent->map.count * sizeof *parent->map.entries);
    child->map.entries = child->map.storage;
    child->map.capacity = parent->map.count;
    child->cpuid = parent->cpuid == NULL ? NULL : heap_copy(parent->cpuid, sizeof *parent->cpuid);
    VECTOR_UNSHARE(&child->patches);
    VECTOR_UNSHARE(&child->segments);
    VECTOR_UNSHARE(&child->auxiliary_vector);
    memset(&child->pages, 0, sizeof child->pages);
    memset(&child->tasks, 0, sizeof child->tasks);
    return child;
}

void replica_destroy(struct replica *replica) {
    engine_kill(&replica->common->engine, &replica->process);
    stream_reader_rest(&replica->reader);
    VECTOR_EACH(task, &replica->tasks) {
        free(*task);
    }
    free(replica->tasks.items);
    free(replica->map.storage);
    free(replica->patches.items);
    free(replica->pages.items);
    free(replica->cpuid);
    free(replica->segments.items);
    free(replica->auxiliary_vector.items);
    free(replica);
}

static bool install_segment(struct replica *replica, const struct segment_record *segment) {
    struct engine *engine = &replica->common->engine;
    engine->channel->segment = segment->descriptor;
    return ENGINE_SYSCALL(engine, &replica->process, SYS_modify_ldt, segment->function,
                          CHANNEL_START + offsetof(struct replay_channel, segment),
                          sizeof segment->descriptor) == 0 ||
           failure("the program made a segment with modify_ldt, which this kernel refuses; replay on one "
                   "that was built "
                   "with CONFIG_MODIFY_LDT_SYSCALL and CONFIG_X86_16BIT");
}

bool replica_set_segment(struct replica *replica, const struct segment_record *segment) {
    size_t index = 0;
    while (index < replica->segments.count &&
           replica->segments.items[index].descriptor.entry_number != segment->descriptor.entry_number) {
        index++;
    }
    if (index == replica->segments.count) {
        VECTOR_PUSH(&replica->segments, *segment);
    }
    replica->segments.items[index] = *segment;
    return install_segment(replica, segment);
}

bool replica_install_segments(struct replica *replica) {
    VECTOR_EACH(segment, &replica->segments) {
        if (!install_segment(replica, segment)) {
            return false;
        }
    }
    return true;
}

struct task *replica_find_task(const struct replica *replica, uint32_t tid) {
    VECTOR_EACH(task, &replica->tasks) {
        if ((*task)->tid == tid) {
            return *task;
        }
    }
    return NULL;
}

struct task *replica_add_task(struct replica *replica, uint32_t pid, uint32_t tid) {
    struct task *task = replica_find_task(replica, tid);
    if (task == NULL) {
        task = heap_allocate(sizeof *task);
        VECTOR_PUSH(&replica->tasks, task);
    }
    *task = (struct task){.pid = pid, .tid = tid, .previous_instruction = UINT64_MAX};
    xstate_initialise(&task->state.xstate);
    return task;
}

void replica_recall_past(struct replica *replica, struct task *task, const struct past_record *past) {
    task->past = (struct task_past){past->first_event, past->last_event, past->last_time};
    memcpy(&task->signal, past->signal, sizeof task->signal);
    struct task **tasks = replica->tasks.items;
    for (size_t index = replica->tasks.count - 1;
         index > 0 && tasks[index] == task && tasks[index - 1]->past.first_event > past->first_event;
         index--) {
        tasks[index] = tasks[index - 1];
        tasks[index - 1] = task;
    }
}

void replica_remove_tasks(struct replica *replica, uint32_t pid, uint32_t tid) {
    size_t kept = 0;
    VECTOR_EACH(task, &replica->tasks) {
        if ((*task)->pid == pid && (tid == 0 || (*task)->tid == tid)) {
            free(*task);
        } else {
            replica->tasks.items[kept++] = *task;
        }
    }
    replica->tasks.count = kept;
}
