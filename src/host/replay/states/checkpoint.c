#include "host/replay/states/checkpoint.h"

#include "host/replay/states/memory_use.h"
#include "host/replay/states/state.h"

struct checkpoint {
    struct engine *engine;
    struct byte_buffer members;
    VECTOR(struct stub_process) processes; /* one for each replica, in the order of visiting */
    struct byte_buffer objects;
};

static bool keep_process(struct state_visitor *visitor, struct replica *replica) {
    struct checkpoint *checkpoint = visitor->context;
    struct stub_process copy;
    if (!engine_fork(checkpoint->engine, &replica->process, &copy)) {
        return false;
    }
    VECTOR_PUSH(&checkpoint->processes, copy);
    return true;
}

static bool keep_objects(struct state_visitor *visitor, struct objects *objects) {
    struct checkpoint *checkpoint = visitor->context;
    return objects_save(objects, &checkpoint->objects);
}

struct checkpoint *checkpoint_take(struct replay_state *state) {
    struct checkpoint *checkpoint = heap_allocate(sizeof *checkpoint);
    checkpoint->engine = &state->replay.common.engine;
    struct state_visitor visitor = {.output = &checkpoint->members,
                                    .private_memory = keep_process,
                                    .shared_memory = keep_objects,
                                    .context = checkpoint,
                                    .state = state};
    if (!state_store(&visitor)) {
        checkpoint_drop(checkpoint);
        return NULL;
    }
    return checkpoint;
}

void checkpoint_drop(struct checkpoint *checkpoint) {
    VECTOR_EACH(process, &checkpoint->processes) {
        engine_kill(checkpoint->engine, process);
    }
    free(checkpoint->members.items);
    free(checkpoint->processes.items);
    free(checkpoint->objects.items);
    free(checkpoint);
}

struct restoring {
    const struct checkpoint *checkpoint;
    size_t processes_done;
};

static bool restore_process(struct state_visitor *visitor, struct replica *replica) {
    struct restoring *restoring = visitor->context;
    const struct checkpoint *checkpoint = restoring->checkpoint;
    return engine_fork(checkpoint->engine, &checkpoint->processes.items[restoring->processes_done++],
                       &replica->process);
}

static bool restore_objects(struct state_visitor *visitor, struct objects *objects) {
    const struct restoring *restoring = visitor->context;
    return objects_restore(objects, &restoring->checkpoint->objects);
}

bool checkpoint_restore(const struct checkpoint *checkpoint, struct replay_state *state) {
    struct restoring restoring = {.checkpoint = checkpoint};
    struct state_visitor visitor = {.input = {checkpoint->members.items, checkpoint->members.count},
                                    .private_memory = restore_process,
                                    .shared_memory = restore_objects,
                                    .context = &restoring,
                                    .state = state};
    return state_replace(&visitor);
}

uint64_t checkpoint_cost(const struct checkpoint *checkpoint) {
    struct memory_use use = {.share = checkpoint->members.count + checkpoint->objects.count};
    VECTOR_EACH(process, &checkpoint->processes) {
        memory_use_add(&use, process->pid);
    }
    /* Page tables are never shared. */
    return use.share + use.resident / (PAGE_BYTES / sizeof(uint64_t));
}
