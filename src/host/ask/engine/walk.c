#include "host/ask/engine/walk.h"

#include "host/replay/engine/memory.h"
#include "host/replay/families.h"
#include "host/trace/views.h"
#include "host/translate/decode.h"

#include <stdlib.h>
#include <string.h>

struct placed_module walk_code_of(const struct code_group *group) {
    return *(const struct placed_module *)group->data;
}

static size_t read_live(void *replica, uint64_t address, void *bytes, size_t size) {
    size = memory_read(replica, address, bytes, size);
    memory_undo_patches(replica, address, bytes, size);
    return size;
}

struct program walk_program(const struct walk *walk) {
    struct replica *replica = walk_position(walk)->replica;
    return (struct program){read_live, replica, &replica->auxiliary_vector, &replica->map};
}

const struct thread_state *walk_thread_state(const struct walk *walk) {
    const struct position *position = walk_position(walk);
    const struct task *task = replica_find_task(position->replica, position->thread->tid);
    return task == NULL ? NULL : &task->state;
}

/* A file's code is read from the trace, which is quicker, and right even if the process has run on. */
void walk_instructions_of(const struct walk *walk, const struct site *block,
                          uint64_t addresses[BLOCK_MAX_INSTRUCTIONS + 1]) {
    const struct trail_site *code = &block->code;
    const struct mapping *mapping = &block->group->mapping;
    const struct trace_file *file =
        mapping_is_stable_code(mapping) ? trace_load_file(walk->view, mapping->id) : NULL;
    const uint64_t offset = mapping->offset + (code->pc - mapping->start);
    uint8_t bytes[BLOCK_MAX_INSTRUCTIONS * LONGEST_INSTRUCTION] = {0};
    if (file != NULL && offset < file->record->size) {
        memcpy(bytes, file->contents + offset, min_u64(code->bytes, file->record->size - offset));
    } else {
        read_live(walk_position(walk)->replica, code->pc, bytes, code->bytes);
    }
    size_t done = 0;
    for (unsigned index = 0; index <= code->instructions; index++) {
        struct instruction instruction;
        addresses[index] = code->pc + done;
        if (done < code->bytes &&
            decode_instruction(code->pc + done, bytes + done, code->bytes - done, &instruction)) {
            done += instruction.length;
        }
    }
}

void walk_fail(struct walk *walk, enum inquiry_status status) {
    inquiry_fail(walk->inquiry, status);
    walk->tour.is_over = true;
}

bool walk_is_in_focus(const struct walk *walk) {
    const struct observed_thread *thread = walk_position(walk)->thread;
    return walk->focus->pid == 0 ||
           (thread->pid == walk->focus->pid && thread->stream >= walk->focus->first_stream);
}

/* Of another process, all is known is that it ran between two events. */
bool walk_is_in_range(const struct walk *walk) {
    const struct question *question = walk->inquiry->question;
    const struct position *position = walk_position(walk);
    const struct moment_name now = position->moment;
    const bool is_early = now.pid == question->from.pid ? moment_name_is_before(now, question->from)
                                                        : position->next_event <= question->from.event;
    const bool is_late = now.pid == question->to.pid
                             ? moment_name_is_before(question->to, now)
                             : question->to.pid != 0 && now.event > question->to.event;
    return walk->owns_turn && !is_early && !is_late;
}

static unsigned steps_until(struct moment_name now, struct moment_name then, unsigned most) {
    if (!moment_name_is_before(now, then)) {
        return 0;
    }
    return now.event == then.event ? (unsigned)min_u64(then.steps - now.steps, most) : most;
}

void walk_clip_to_range(const struct walk *walk, unsigned count, unsigned *first, unsigned *end) {
    const struct question *question = walk->inquiry->question;
    const struct position *position = walk_position(walk);
    const struct moment_name now = position->moment;
    *first = now.pid == question->from.pid ? steps_until(now, question->from, count)
                                           : count * (position->next_event <= question->from.event);
    *end = now.pid == question->to.pid ? steps_until(now, question->to, count)
                                       : count * (question->to.pid == 0 || now.event <= question->to.event);
    *end = walk->owns_turn && *end > *first ? *end : *first;
}

/* The number of the segment that holds a place in a stream. */
static uint32_t segment_at(const struct trace *trace, const struct trace_stream *stream, uint64_t offset) {
    size_t low = 0;
    for (size_t high = stream->chunk_count; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        *(stream->chunks[middle].stream_offset <= offset ? &low : &high) = middle;
    }
    return trace->segments.items[stream->chunks[low].segment].number;
}

static bool is_in_piece(const struct walk *walk, const struct trace_stream *stream, uint64_t offset) {
    return walk->piece.end_segment == TRACE_TO_ITS_END ||
           segment_at(walk->view, stream, offset) <
               walk->inquiry->trace->segments.items[walk->piece.end_segment].number;
}

static bool is_piece_done(const struct walk *walk) {
    const struct replay *replay = &walk->tour.replay;
    VECTOR_EACH(replica, &replay->replicas) {
        if (is_in_piece(walk, (*replica)->reader.stream, (*replica)->reader.offset)) {
            return false;
        }
    }
    for (size_t index = replay->streams_passed; index < walk->view->streams.count; index++) {
        const struct trace_stream *stream = &walk->view->streams.items[index];
        if (stream->image != NULL && replay_wants(replay, stream) && is_in_piece(walk, stream, 0)) {
            return false;
        }
    }
    return true;
}

static bool is_past_range(const struct walk *walk) {
    const struct moment_name to = walk->inquiry->question->to;
    if (to.pid == 0 || walk->plan->ignores_range || !walk->tour.replay.keeps_order ||
        walk_position(walk)->next_event <= to.event) {
        return false;
    }
    VECTOR_EACH(process, &walk->tour.processes) {
        if (process->moment.event <= to.event) {
            return false;
        }
    }
    return true;
}

static bool observes(void *context, const struct turn *turn) {
    struct walk *walk = context;
    const struct stream_reader *reader = &turn->replica->reader;
    const bool is_waiting = row_queue_first_key(&walk->queue) != UINT64_MAX;
    walk->owns_turn = is_in_piece(walk, reader->stream, reader->offset);
    walk->tour.is_over |= walk->inquiry->is_over ||
                          (!is_waiting && ((!walk->owns_turn && is_piece_done(walk)) || is_past_range(walk)));
    return (walk->owns_turn || is_waiting) && (walk->plan->sees_forebears || walk_is_in_focus(walk)) &&
           (walk->plan->calls.observes == NULL || walk->plan->calls.observes(walk, turn));
}

static void tick(void *context, uint64_t event) {
    struct walk *walk = context;
    const uint64_t waiting = row_queue_first_key(&walk->queue);
    if (walk->plan->calls.tick != NULL) {
        walk->plan->calls.tick(walk, event);
    }
    if (walk->piece.progress != NULL) {
        *walk->piece.progress = min_u64(event, waiting);
    }
    inquiry_tend(walk->inquiry, event);
    walk->tour.is_over |= walk->inquiry->is_over;
}

static void meet_code(void *context, struct code_group *group) {
    struct walk *walk = context;
    const struct placed_module code = group->mapping.kind == MAPPING_FILE
                                          ? modules_place(walk->inquiry->modules, &group->mapping)
                                          : (struct placed_module){0};
    group->data = VECTOR_PUSH(&walk->placements, heap_copy(&code, sizeof code));
    if (walk->plan->calls.meet_code != NULL) {
        walk->plan->calls.meet_code(walk, group);
    }
}

static uint64_t event_before(void *context, const struct turn *turn) {
    const struct walk *walk = context;
    struct event_record last = {0};
    if (walk->piece.first_segment != 0) {
        trace_event_before_segment(walk->inquiry->trace, turn->replica->reader.stream->id, turn->event->pid,
                                   walk->piece.first_segment, &last);
    }
    return last.number;
}

static bool *wanted_in_view(const struct walk *walk) {
    const struct trace *whole = walk->inquiry->trace;
    bool *is_wanted = heap_allocate(walk->view->streams.count);
    for (size_t index = 0; index < walk->view->streams.count; index++) {
        is_wanted[index] =
            walk->focus->is_wanted[trace_find_stream(whole, walk->view->streams.items[index].id) -
                                   whole->streams.items];
    }
    return is_wanted;
}

static bool tour(struct walk *walk) {
    struct replay *replay = &walk->tour.replay;
    if (!tour_open(&walk->tour, walk->view, walk->plan->trail, &walk->calls, walk)) {
        return false;
    }
    walk->tour.event_before = event_before;
    replay->keeps_order = !walk->plan->ignores_order;
    replay->is_wanted = walk->focus->is_wanted != NULL ? wanted_in_view(walk) : NULL;
    replay->claims = walk->piece.families != NULL ? families_claim : NULL;
    replay->claim_context = walk->piece.families;
    replay->common.engine.channel->are_cores_busy = walk->piece.has_company;
    if (walk->plan->begin != NULL) {
        walk->plan->begin(walk);
    }
    const bool is_sound = tour_run(&walk->tour);
    if (!is_sound) {
        inquiry_fail(walk->inquiry, INQUIRY_BAD_TRACE);
    }
    if (walk->plan->finish != NULL) {
        walk->plan->finish(walk);
    }
    return is_sound;
}

void walk_run(struct inquiry *inquiry, const struct walk_plan *plan, const struct walk_focus *focus,
              struct walk_piece piece) {
    struct walk walk = {.inquiry = inquiry,
                        .plan = plan,
                        .context = plan->context,
                        .queue.inquiry = inquiry,
                        .focus = focus,
                        .piece = piece,
                        .view = piece.first_segment == 0
                                    ? inquiry->trace
                                    : trace_open_view(inquiry->trace, piece.first_segment, TRACE_TO_ITS_END),
                        .calls = plan->calls};
    walk.calls.observes = observes;
    walk.calls.tick = tick;
    walk.calls.meet_code = meet_code;
    if (walk.view == NULL || !tour(&walk)) {
        inquiry_fail(inquiry, INQUIRY_BAD_TRACE);
    }
    if (walk.view != NULL) {
        tour_close(&walk.tour);
    }
    if (walk.view != NULL && walk.view != inquiry->trace) {
        trace_close(walk.view);
    }
    VECTOR_EACH(placement, &walk.placements) {
        free(*placement);
    }
    free(walk.placements.items);
    row_queue_close(&walk.queue);
}
