#include "host/replay/apply/batch.h"
#include <sys/syscall.h>

/* The stub takes long enough over this much for the next chunk to be unpacked meanwhile. */
#define LARGE_BATCH_BYTES (16 * KIB)

static void read_ahead(void *reader) {
    stream_reader_read_ahead(reader);
}

static bool is_watched(const struct replay_channel *channel, uint64_t start, uint64_t end) {
    for (uint32_t index = 0; index < channel->run.watchpoint_count && index < MAX_WATCHPOINTS; index++) {
        if (start < channel->watchpoints[index].end && end > channel->watchpoints[index].start) {
            return true;
        }
    }
    return false;
}

static bool has_breakpoint(const struct replay_channel *channel, uint64_t pc) {
    for (uint32_t index = 0; index < channel->run.breakpoint_count && index < MAX_BREAKPOINTS; index++) {
        if (channel->breakpoints[index].address == pc) {
            return true;
        }
    }
    return false;
}

static bool is_simple_effect(const struct replica *replica, const struct record *record) {
    const struct bytes_record *write = (const void *)record;
    if (record->type == RECORD_WRITE) {
        uint64_t end = write->address + RECORD_TAIL_BYTES(write);
        return address_map_is_writable(&replica->map, write->address, end) &&
               !is_watched(replica->common->engine.channel, write->address, end);
    }
    return record->type == RECORD_REGISTERS &&
           ((const struct registers_record *)record)->mask < REGISTER_BIT(RFLAGS);
}

bool batch_may_fork(const struct event_record *event) {
    return event->stop == STOP_SYSCALL && (event->syscall == SYS_clone || event->syscall == SYS_clone3 ||
                                           event->syscall == SYS_fork || event->syscall == SYS_vfork);
}

static bool is_simple(const struct replica *replica, const struct event_record *event) {
    const struct run_listener *listener = replica->common->engine.listener;
    if ((listener != NULL && listener->wants_event(listener->context, event)) ||
        event->stop < STOP_SYSCALL_ENTRY || event->stop > STOP_INSTRUCTION || batch_may_fork(event) ||
        has_breakpoint(replica->common->engine.channel, event->pc)) {
        return false;
    }
    FOR_EACH_RECORD(record, event) {
        if (event->stop == STOP_SYSCALL_ENTRY || !is_simple_effect(replica, record)) {
            return false;
        }
    }
    return true;
}

void batch_fill(const struct turn *turn, uint64_t horizon, uint64_t most) {
    struct replay_channel *channel = turn->replica->common->engine.channel;
    struct stream_reader *reader = &turn->replica->reader;
    const struct stream_reader before = *reader;
    size_t size = 0;
    size_t whole = 0; /* leaves out a last entry, whose completion did not get in */
    const struct event_record *event = turn->event;
    for (; most > 0 && event != NULL && event->tid == turn->event->tid && event->number < horizon; most--) {
        size_t event_size = stream_reader_event_size(reader);
        if (size + event_size > EVENT_BATCH_BYTES || !is_simple(turn->replica, event) ||
            (size > whole && event->stop != STOP_SYSCALL)) {
            break;
        }
        size += event_size;
        whole = event->stop == STOP_SYSCALL_ENTRY ? whole : size;
        stream_reader_advance(reader);
        event = stream_reader_peek_buffered(reader);
    }
    *reader = before;
    if (whole > 0) {
        memcpy(channel->batch, turn->event, whole);
    }
    struct engine *engine = &turn->replica->common->engine;
    engine->idle_work = whole >= LARGE_BATCH_BYTES ? read_ahead : NULL;
    engine->idle_work_context = reader;
    channel->run.batch_size = whole;
    channel->run.batch_used = 0;
    channel->run.entries_applied = 0;
}
