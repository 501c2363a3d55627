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
    free(replica->auxiliary_vector.items);
    free(replica);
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
