#include "host/replay/debuggee.h"

#include "host/replay/debuggee_setup.h"
#include "host/replay/engine/memory.h"

static bool start(struct debuggee *debuggee, bool echoes) {
    /* Its first step is the event that starts it, and its forebears may take long to get there. */
    const struct saved_state *state = debuggee_saved_state(debuggee, 0);
    if (state != NULL && state->at.time == 1 &&
        debuggee->state.first_stream != debuggee->state.replay.common.trace->streams.items[0].id) {
        debuggee_load(debuggee, state, echoes);
    }
    const struct run_request request = {.limit = 1, .echoes = echoes};
    if (debuggee_run(debuggee, &request).reason == STOPPED_BY_FAILURE) {
        return false;
    }
    debuggee->state.moment.image_start = debuggee->state.moment.time;
    return debuggee->state.replay.kept != NULL ||
           failure("process %u was killed before its first instruction", debuggee->state.moment.pid);
}

struct debuggee *debuggee_open(struct trace *trace, const struct debuggee_options *options) {
    struct debuggee *debuggee = heap_allocate(sizeof *debuggee);
    bool is_open = replay_open(&debuggee->state.replay, trace);
    debuggee->state.replay.can_go_back = true;
    if (!is_open || !debuggee_setup(debuggee, options) || !start(debuggee, !options->starts_quietly)) {
        debuggee_close(debuggee);
        return NULL;
    }
    return debuggee;
}

void debuggee_close(struct debuggee *debuggee) {
    saver_close(&debuggee->saver);
    replay_close(&debuggee->state.replay);
    free(debuggee);
}

struct moment debuggee_moment(const struct debuggee *debuggee) {
    return debuggee->state.moment;
}

bool debuggee_thread(const struct debuggee *debuggee, size_t index, struct thread_view *view) {
    const struct xstate_layout *layout = &debuggee->state.replay.common.trace->header->xstate;
    const bool is_late = debuggee->state.replay.common.trace->first_segment != 0;
    VECTOR_EACH(item, &debuggee->state.replay.kept->tasks) {
        const struct task *task = *item;
        if (task->pid == debuggee->state.moment.pid && index-- == 0) {
            *view = (struct thread_view){.tid = task->tid,
                                         .began_earlier = is_late && task->past.first_event != 0,
                                         .ticks = task->ticks,
                                         .previous_instruction = task->previous_instruction,
                                         .registers = task->state.registers,
                                         .xstate = task->state.xstate,
                                         .signal = task->signal};
            xstate_normalise(layout, view->xstate.bytes, layout->mask);
            return true;
        }
    }
    return false;
}

/* The time of a completed syscall includes however long that blocked, so only a milestone says anything. */
uint64_t debuggee_next_event(struct debuggee *debuggee, uint64_t *elapsed) {
    struct stream_reader *reader = &debuggee->state.replay.kept->reader;
    const struct event_record *event;
    *elapsed = 0;
    if (!stream_reader_peek(reader, &event) || event == NULL) {
        return 0;
    }
    *elapsed = event->stop == STOP_SYSCALL ? reader->skipped_time : event->time;
    return event->number;
}

size_t debuggee_read(struct debuggee *debuggee, uint64_t address, void *bytes, size_t size) {
    size = memory_read(debuggee->state.replay.kept, address, bytes, size);
    memory_undo_patches(debuggee->state.replay.kept, address, bytes, size);
    return size;
}

const struct image_record *debuggee_image(const struct debuggee *debuggee) {
    return debuggee->state.replay.kept->image;
}

const struct byte_buffer *debuggee_auxiliary_vector(const struct debuggee *debuggee) {
    return &debuggee->state.replay.kept->auxiliary_vector;
}

const struct address_map *debuggee_mappings(const struct debuggee *debuggee) {
    return &debuggee->state.replay.kept->map;
}

struct checkpoint *debuggee_save(struct debuggee *debuggee) {
    return checkpoint_take(&debuggee->state);
}

/* Called when the debuggee has been put at some moment, and has not run there. */
static void forget_last_run(struct debuggee *debuggee) {
    debuggee->is_diverted = false;
    debuggee->breakpoint_time = TIME_NEVER;
}

bool debuggee_restore(struct debuggee *debuggee, const struct checkpoint *checkpoint) {
    if (!checkpoint_restore(checkpoint, &debuggee->state)) {
        return false;
    }
    forget_last_run(debuggee);
    return true;
}

struct memory_use debuggee_memory_use(const struct debuggee *debuggee) {
    return memory_use_of(&debuggee->state.replay);
}

const struct saved_state *debuggee_saved_state(const struct debuggee *debuggee, size_t index) {
    return index < debuggee->saver.states.count ? &debuggee->saver.states.items[index] : NULL;
}

bool debuggee_load(struct debuggee *debuggee, const struct saved_state *state, bool echoes) {
    if (!saver_load(&debuggee->saver, state->id)) {
        return false;
    }
    forget_last_run(debuggee);
    if (echoes) {
        debuggee_tell_of_skipping(debuggee, "saved state");
    }
    return true;
}

void debuggee_tell_of_skipping(struct debuggee *debuggee, const char *start) {
    if (!debuggee->echo.is_quiet && !debuggee->has_told) {
        debuggee->has_told = true;
        report("starting from a %s, without the output before it; --no-saved-states replays it all", start);
    }
}
