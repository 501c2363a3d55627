/* Opens the debuggee, and shows its state. */
#include "host/replay/debuggee_state.h"
#include "host/replay/memory.h"

static const struct trace_stream *first_stream_of(const struct trace *trace,
                                                  const struct debuggee_options *options) {
    const struct trace_process *process = options->process;
    bool starts_at_fork = process->first_image == NULL || (options->starts_at_fork && process->stream != 0);
    return trace_find_stream(trace, starts_at_fork ? process->stream : process->first_image->stream);
}

bool debuggee_aim(struct debuggee *debuggee, const struct debuggee_options *options) {
    struct replay *replay = &debuggee->replay;
    uint32_t pid = options->process->pid;
    const struct trace_stream *first = first_stream_of(replay->trace, options);
    if (first == NULL) {
        return failure("process %u has no events in %s; `reprise ps` lists the others", pid,
                       replay->trace->path);
    }
    debuggee->first_stream = first->id;
    debuggee->moment.pid = pid;
    debuggee->echo = options->echo;
    replay->sink_context = &debuggee->echo;
    return saver_open(debuggee, options);
}

static bool start(struct debuggee *debuggee) {
    /* Its first step is the event that starts it, and its forebears may take long to get there. */
    const struct saved_state *state = debuggee_saved_state(debuggee, 0);
    if (state != NULL && state->at.time == 1 &&
        debuggee->first_stream != debuggee->replay.trace->streams.items[0].id) {
        debuggee_load(debuggee, state, true);
    }
    const struct run_request request = {.limit = 1, .echoes = true};
    if (debuggee_run(debuggee, &request).reason == STOPPED_BY_FAILURE) {
        return false;
    }
    debuggee->moment.image_start = debuggee->moment.time;
    return debuggee->replay.kept != NULL ||
           failure("process %u was killed before its first instruction", debuggee->moment.pid);
}

struct debuggee *debuggee_open(struct trace *trace, const struct debuggee_options *options) {
    struct debuggee *debuggee = heap_allocate(sizeof *debuggee);
    bool is_open = replay_open(&debuggee->replay, trace);
    debuggee->replay.can_go_back = true;
    if (!is_open || !debuggee_aim(debuggee, options) || !start(debuggee)) {
        debuggee_close(debuggee);
        return NULL;
    }
    return debuggee;
}

void debuggee_close(struct debuggee *debuggee) {
    saver_close(&debuggee->saver);
    replay_close(&debuggee->replay);
    free(debuggee);
}

struct moment debuggee_moment(const struct debuggee *debuggee) {
    return debuggee->moment;
}

bool debuggee_thread(const struct debuggee *debuggee, size_t index, struct thread_view *view) {
    const struct xstate_layout *layout = &debuggee->replay.trace->header->xstate;
    VECTOR_EACH(item, &debuggee->replay.kept->tasks) {
        const struct task *task = *item;
        if (task->pid == debuggee->moment.pid && index-- == 0) {
            *view = (struct thread_view){
                task->tid,          task->ticks, task->previous_instruction, task->state.registers,
                task->state.xstate, task->signal};
            xstate_normalise(layout, view->xstate.bytes, layout->mask);
            return true;
        }
    }
    return false;
}

size_t debuggee_read(struct debuggee *debuggee, uint64_t address, void *bytes, size_t size) {
    size = memory_read(debuggee->replay.kept, address, bytes, size);
    memory_undo_patches(debuggee->replay.kept, address, bytes, size);
    return size;
}

const struct image_record *debuggee_image(const struct debuggee *debuggee) {
    return debuggee->replay.kept->image;
}

const struct byte_buffer *debuggee_auxiliary_vector(const struct debuggee *debuggee) {
    return &debuggee->replay.kept->auxiliary_vector;
}

const struct address_map *debuggee_mappings(const struct debuggee *debuggee) {
    return &debuggee->replay.kept->map;
}
