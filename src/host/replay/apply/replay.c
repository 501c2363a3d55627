#include "host/replay/apply/replay.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/base/cpu_levels.h"
#include "host/trace/gaps.h"

bool replay_open(struct replay *replay, struct trace *trace) {
    *replay = (struct replay){.common = {.trace = trace, .objects = objects_open()}};
    if (!engine_open(&replay->common.engine)) {
        return false;
    }
    struct replay_channel *channel = replay->common.engine.channel;
    engine_fit_layout(&trace->header->xstate, &replay->common.engine.layout);
    channel->layout = replay->common.engine.layout;
    channel->mxcsr_mask = trace->header->cpuid.mxcsr_mask;
    channel->always_stores_x87_pointers = cpuid_table_is_of_intel(&trace->header->cpuid);
    channel->context.xsave_masks[0] = channel->layout.mask & cpu_xsave_components(&trace->header->cpuid);
    channel->context.xsave_masks[1] = channel->layout.mask;
    return true;
}

void replay_close(struct replay *replay) {
    VECTOR_EACH(replica, &replay->replicas) {
        replica_destroy(*replica);
    }
    objects_close(replay->common.objects);
    engine_close(&replay->common.engine);
    free(replay->replicas.items);
    free(replay->common.regions.items);
    free(replay->fingerprints.items);
    free(replay->is_wanted);
}

bool replay_wants(const struct replay *replay, const struct trace_stream *stream) {
    return replay->is_wanted == NULL || replay->is_wanted[stream - replay->common.trace->streams.items];
}

/* The trace gives an object's contents anew whenever it is mapped, so one that nobody maps can go. */
void replay_sweep_objects(struct replay *replay, uint32_t id) {
    struct objects *objects = replay->common.objects;
    if (replay->can_go_back || !objects_is_sweep_due(objects, id)) {
        return;
    }
    VECTOR_EACH(replica, &replay->replicas) {
        FOR_EACH_MAPPING(entry, &(*replica)->map, 0, UINT64_MAX) {
            if (mapping_kind_has_object(entry->kind)) {
                objects_mark(objects, entry->id);
            }
        }
    }
    objects_sweep(objects);
}

/* Finds the earliest event, and drops the replicas that have none. */
static bool find_earliest(struct replay *replay, struct turn *turn) {
    *turn = (struct turn){.replay = replay, .horizon = UINT64_MAX};
    for (size_t index = replay->replicas.count; index-- > 0;) {
        struct replica *replica = replay->replicas.items[index];
        const struct event_record *event;
        if (!stream_reader_peek(&replica->reader, &event)) {
            return false;
        }
        if (event == NULL && replica != replay->kept) {
            replay->last = replay->last == replica ? NULL : replay->last;
            replica_destroy(replica);
            VECTOR_REMOVE(&replay->replicas, index);
        } else if (event != NULL && (turn->event == NULL || event->number < turn->event->number)) {
            *turn =
                (struct turn){replay, replica, event, turn->event == NULL ? UINT64_MAX : turn->event->number};
        } else if (event != NULL) {
            turn->horizon = min_u64(turn->horizon, event->number);
        }
    }
    return true;
}

static bool begin_image(struct replay *replay, const struct trace_stream *stream) {
    /* A child of vfork has left its parent's address space. */
    VECTOR_EACH(other, &replay->replicas) {
        if (*other != replay->kept && (*other)->tasks.count > 1 &&
            (*other)->tasks.items[0]->pid != stream->image->pid) {
            replica_remove_tasks(*other, stream->image->pid, 0);
        }
    }
    if (replay->claims != NULL && !replay->claims(replay->claim_context, stream)) {
        return true;
    }
    struct replica *replica = replica_create(&replay->common, stream);
    if (replica != NULL) {
        VECTOR_PUSH(&replay->replicas, replica);
    }
    return replica != NULL;
}

/* The next stream that begins with a snapshot. The bounds on streams' first events rise with their ids. */
static const struct trace_stream *next_image(struct replay *replay) {
    for (; replay->streams_passed < replay->common.trace->streams.count; replay->streams_passed++) {
        const struct trace_stream *stream = &replay->common.trace->streams.items[replay->streams_passed];
        if (stream->image != NULL && replay_wants(replay, stream)) {
            return stream;
        }
    }
    return NULL;
}

bool replay_event_prints(const struct event_record *event) {
    return event_find(event, RECORD_OUTPUT) != NULL || event_find(event, RECORD_OUTPUT_BYTES) != NULL;
}

bool replay_event_shares_memory(const struct event_record *event) {
    FOR_EACH_RECORD(record, event) {
        if (record->type == RECORD_MAP &&
            mapping_kind_has_object(((const struct map_record *)record)->kind)) {
            return true;
        }
    }
    return false;
}

/* Forks are kept in order only so that children do not pile up unrun. */
static bool needs_order(const struct replica *replica, const struct event_record *event) {
    return replica->may_share_memory || replay_event_prints(event) || replay_event_shares_memory(event) ||
           event_find(event, RECORD_FORK) != NULL;
}

bool replay_next_turn(struct replay *replay, struct turn *turn) {
    if (replay->last != NULL && !replay->can_go_back && !replay->keeps_order) {
        *turn = (struct turn){replay, replay->last, NULL, UINT64_MAX};
        if (!stream_reader_peek(&replay->last->reader, &turn->event)) {
            return false;
        }
        if (turn->event != NULL && !needs_order(replay->last, turn->event)) {
            return true;
        }
    }
    for (;;) {
        if (!find_earliest(replay, turn)) {
            return false;
        }
        const struct trace_stream *image = next_image(replay);
        if (image == NULL || (turn->event != NULL && turn->event->number <= image->first_event)) {
            turn->horizon = image == NULL ? turn->horizon : min_u64(turn->horizon, image->first_event + 1);
            replay->last = turn->replica;
            return true;
        }
        replay->streams_passed++;
        if (!begin_image(replay, image)) {
            return false;
        }
    }
}

bool replay_diverged(const struct replica *replica, const struct event_record *event, uint64_t pc,
                     const char *format, ...) {
    char what[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    failure_note("replay diverged in process %u, thread %u, at event %lu, address %#lx: %s", event->pid,
                 event->tid, event->number, pc, what);
    gaps_explain_failure(replica->common->trace, event);
    return false;
}
