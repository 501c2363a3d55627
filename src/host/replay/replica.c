#include "host/replay/replica.h"

#include "host/replay/replay.h"

struct replica *replica_create(struct replay *replay, const struct trace_stream *stream) {
    const struct replica blank = {.replay = replay, .machine = replay->engine.blank, .image = stream->image};
    return replica_fork(&blank, stream);
}

static struct replica *copy_memory(const struct replica *original) {
    struct replica *copy = heap_copy(original, sizeof *copy);
    if (!machine_fork(&original->replay->engine, &original->machine, &copy->machine)) {
        free(copy);
        return NULL;
    }
    copy->map.entries = heap_copy(original->map.entries, original->map.count * sizeof *original->map.entries);
    copy->map_capacity = original->map.count;
    copy->cpuid = original->cpuid == NULL ? NULL : heap_copy(original->cpuid, sizeof *original->cpuid);
    VECTOR_UNSHARE(&copy->patches);
    VECTOR_UNSHARE(&copy->auxiliary_vector);
    return copy;
}

struct replica *replica_copy(const struct replica *original) {
    struct replica *copy = copy_memory(original);
    if (copy != NULL) {
        copy->reader = stream_reader_open(original->reader.trace, original->reader.stream);
        copy->reader.offset = original->reader.offset;
        VECTOR_UNSHARE(&copy->pages);
        VECTOR_UNSHARE(&copy->tasks);
        VECTOR_EACH(task, &copy->tasks) {
            *task = heap_copy(*task, sizeof **task);
        }
    }
    return copy;
}

struct replica *replica_fork(const struct replica *parent, const struct trace_stream *stream) {
    struct replica *child = copy_memory(parent);
    if (child != NULL) {
        child->reader = stream_reader_open(parent->replay->trace, stream);
        memset(&child->pages, 0, sizeof child->pages);
        memset(&child->tasks, 0, sizeof child->tasks);
    }
    return child;
}

void replica_destroy(struct replica *replica) {
    machine_destroy(&replica->replay->engine, &replica->machine);
    stream_reader_rest(&replica->reader);
    VECTOR_EACH(task, &replica->tasks) {
        free(*task);
    }
    free(replica->tasks.items);
    free(replica->map.entries);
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
