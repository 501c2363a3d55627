#include "host/replay/apply/effects.h"

#include <stdio.h>

#include "host/base/names.h"
#include "host/replay/apply/page_digests.h"
#include "host/replay/engine/memory.h"
#include "host/trace/cloned_reads.h"
#include "host/trace/snapshot_pages.h"

#define OUTPUT_PIECE_BYTES (64 * KIB)
#define MAX_AUXILIARY_WORDS 512

struct application {
    struct replay *replay;
    struct replica *replica;
    struct task *task;
    const struct event_record *event;
    bool has_output;
};

static bool check_registers(const struct replica *replica, const struct event_record *event,
                            const struct registers *registers) {
    uint32_t wrong = event_check_registers(event, registers);
    if (wrong == 0) {
        return true;
    }
    if (wrong & REGISTER_BIT(RIP)) {
        return replay_diverged(replica, event, registers->value[RIP], "the thread should be at %#lx",
                               event->pc);
    }
    char list[REGISTER_COUNT * 32];
    size_t length = 0;
    for (unsigned index = 0; index < REGISTER_COUNT; index++) {
        if (wrong & REGISTER_BIT(index)) {
            length += (size_t)snprintf(list + length, sizeof list - length, " %s=%#lx", register_name(index),
                                       registers->value[index]);
        }
    }
    return replay_diverged(replica, event, event->pc, "these registers had other values while recording:%s",
                           list);
}

static void emit_output(struct application *application, uint64_t stream, const uint8_t *bytes, size_t size) {
    const struct replay *replay = application->replay;
    replay->sink(replay->sink_context, application->event, (int)stream, bytes, size,
                 !application->has_output);
    application->has_output = true;
}

static bool apply_output(struct application *application, const struct range_record *range) {
    static uint8_t bytes[OUTPUT_PIECE_BYTES];
    for (uint64_t address = range->start; application->replay->sink != NULL && address < range->end;
         address += sizeof bytes) {
        size_t size = min_u64(sizeof bytes, range->end - address);
        if (memory_read(application->replica, address, bytes, size) != size) {
            return replay_diverged(application->replica, application->event, application->event->pc,
                                   "its output at %#lx cannot be read", address);
        }
        emit_output(application, range->argument, bytes, size);
    }
    return true;
}

static bool apply_cloned_write(struct replica *replica, const struct cloned_write_record *record) {
    const uint8_t *bytes = cloned_reads_fetch(replica->common->trace, record);
    return bytes != NULL && memory_write(replica, record->address, bytes, record->size);
}

static bool write_pages(void *replica, uint64_t address, const uint8_t *bytes, size_t size) {
    return memory_write(replica, address, bytes, size);
}

static bool apply_map(const struct application *application, const struct map_record *record) {
    if (mapping_kind_has_object(record->kind)) {
        replay_sweep_objects(application->replay, record->id);
    }
    return memory_map(application->replica, record);
}

/* A fork that failed, or whose child was killed at once, has no stream. */
static bool apply_fork(struct replay *replay, const struct replica *parent, uint32_t id) {
    const struct trace_stream *stream = trace_find_stream(replay->common.trace, id);
    if (stream == NULL || !replay_wants(replay, stream)) {
        return true;
    }
    if (id <= parent->reader.stream->id || stream->image != NULL) {
        return trace_damaged(replay->common.trace, "a fork names a stream that cannot be its child");
    }
    struct replica *child = replica_fork(parent, stream);
    if (child != NULL) {
        VECTOR_PUSH(&replay->replicas, child);
    }
    return child != NULL;
}

static bool check_audited_registers(const struct application *application,
                                    const struct registers_record *record) {
    const struct registers *found = &application->task->state.registers;
    struct registers recorded = *found;
    record_apply_registers(record, &recorded);
    for (unsigned index = 0; index < REGISTER_COUNT; index++) {
        if (found->value[index] != recorded.value[index]) {
            return replay_diverged(application->replica, application->event, application->event->pc,
                                   "%s is %#lx, and was %#lx while recording", register_name(index),
                                   found->value[index], recorded.value[index]);
        }
    }
    return true;
}

/* The registers come last in an audit, so by then the pages have all been given. */
static bool audit(const struct application *application, const struct registers_record *record) {
    struct replica *replica = application->replica;
    const struct event_record *event = application->event;
    struct suspects suspects = {0};
    page_digests_learn(replica, event, RECORD_AUDIT_PAGES);
    enum verdict verdict = page_digests_match(replica, event->number, &suspects);
    if (verdict == VERDICT_NO) {
        return replay_diverged(replica, event, event->pc, "%s",
                               page_digests_describe(replica, suspects.indexes[0]));
    }
    return verdict == VERDICT_YES && check_audited_registers(application, record);
}

static void apply_to_thread(struct task *task, const struct xstate_layout *layout,
                            const struct record *record) {
    uint64_t *value = task->state.registers.value;
    if (record->type == RECORD_REGISTERS) {
        record_apply_registers((const void *)record, &task->state.registers);
        value[RFLAGS] = (value[RFLAGS] & FLAGS_WRITABLE) | FLAGS_ALWAYS_SET;
    } else if (record->type == RECORD_XSTATE) {
        memcpy(&task->state.xstate, record + 1, record->size - sizeof *record);
        xstate_sanitise(layout, &task->state.xstate);
    } else if (record->type == RECORD_SIGNAL) {
        memcpy(&task->signal, record + 1, sizeof task->signal);
    }
}

static bool apply_record(struct application *application, const struct record *record) {
    struct replica *replica = application->replica;
    const void *any = record;
    const struct range_record *range = any;
    const struct bytes_record *bytes = any;
    switch (record->type) {
    case RECORD_WRITE:
        return memory_write(replica, bytes->address, bytes->bytes, RECORD_TAIL_BYTES(bytes));
    case RECORD_CLONED_WRITE:
        return apply_cloned_write(replica, any);
    case RECORD_SNAPSHOT_PAGES:
        return snapshot_pages_read(replica->common->trace, replica->reader.stream, write_pages, replica);
    case RECORD_PATCH:
        return memory_patch(replica, any);
    case RECORD_MAP:
        return apply_map(application, any);
    case RECORD_UNMAP:
        return memory_unmap(replica, range->start, range->end);
    case RECORD_PROTECT:
        return memory_protect(replica, range->start, range->end, (uint8_t)range->argument);
    case RECORD_DISCARD:
        return memory_discard(replica, range->start, range->end);
    case RECORD_MOVE:
        return memory_move(replica, range->start, range->end, range->argument);
    case RECORD_OUTPUT:
        return apply_output(application, range);
    case RECORD_OUTPUT_BYTES:
        if (application->replay->sink != NULL) {
            emit_output(application, bytes->address, bytes->bytes, RECORD_TAIL_BYTES(bytes));
        }
        return true;
    case RECORD_FORK:
        return apply_fork(application->replay, replica, (uint32_t)((const struct value_record *)any)->value);
    case RECORD_PAST:
        replica_recall_past(replica, application->task, any);
        return true;
    case RECORD_SEGMENT:
        return replica_set_segment(replica, any);
    case RECORD_CPUID:
        free(replica->cpuid);
        replica->cpuid = heap_copy(&((const struct cpuid_record *)any)->table, sizeof *replica->cpuid);
        return true;
    case RECORD_AUDIT_REGISTERS:
        return audit(application, any);
    default:
        apply_to_thread(application->task, &replica->common->engine.layout, record);
        return true;
    }
}

/* Unless the ledger has it, it lies after the arguments and the environment on a new program's stack, which
 * the program may then overwrite. */
static void keep_auxiliary_vector(struct replica *replica, uint64_t stack) {
    const struct record *stored = replica->reader.stream->snapshot.auxiliary_vector;
    if (stored != NULL) {
        byte_buffer_append(&replica->auxiliary_vector, stored + 1, stored->size - sizeof *stored);
        return;
    }
    uint64_t words[MAX_AUXILIARY_WORDS];
    size_t count;
    unsigned ends_passed = 0;
    for (stack += sizeof *words;
         ends_passed < 2 && (count = memory_read(replica, stack, words, sizeof words) / sizeof *words) > 0;) {
        for (size_t index = 0; index < count && ends_passed < 2; index++, stack += sizeof *words) {
            ends_passed += words[index] == 0;
        }
    }
    count = memory_read(replica, stack, words, sizeof words) / sizeof *words;
    for (size_t index = 0; index + 1 < count && (index == 0 || words[index - 2] != 0); index += 2) {
        byte_buffer_append(&replica->auxiliary_vector, words + index, 2 * sizeof *words);
    }
}

static bool reach(struct application *application) {
    const struct event_record *event = application->event;
    if (event->stop == STOP_START && application->replica->tasks.count >= MAX_THREADS) {
        trace_damaged(application->replica->common->trace, "it has more threads than can be recorded");
        return false;
    }
    if (event->stop == STOP_START) {
        application->task = replica_add_task(application->replica, event->pid, event->tid);
        return true;
    }
    application->task = replica_find_task(application->replica, event->tid);
    struct registers *registers = &application->task->state.registers;
    event_impose_flags(event, registers);
    if ((event->stop == STOP_SYSCALL || event->stop == STOP_SYSCALL_ENTRY) && !event->is_legacy) {
        registers_enter_syscall(registers);
    }
    if (!check_registers(application->replica, event, registers)) {
        return false;
    }
    if (event->stop == STOP_SYSCALL) {
        registers_complete_syscall(registers, event->result);
    }
    application->task->ticks += event->stop == STOP_SYSCALL || event->stop == STOP_INSTRUCTION;
    application->task->entered_tick =
        event->stop == STOP_SYSCALL_ENTRY ? application->task->ticks + 1 : application->task->entered_tick;
    application->task->ticks_at_event = application->task->ticks;
    application->task->time_at_event = event->time;
    return true;
}

static bool apply_event(const struct turn *turn, const struct event_record *event) {
    struct replica *replica = turn->replica;
    struct application application = {.replay = turn->replay, .replica = replica, .event = event};
    if (!reach(&application)) {
        return false;
    }
    FOR_EACH_RECORD(record, event) {
        if (!apply_record(&application, record)) {
            return false;
        }
    }
    if (replica->reader.offset == 0 && replica->reader.stream->image != NULL) {
        keep_auxiliary_vector(replica, application.task->state.registers.value[RSP]);
    }
    if (event_find(event, RECORD_PROCESS_EXIT) != NULL) {
        replica_remove_tasks(replica, event->pid, 0);
    } else if (event_find(event, RECORD_THREAD_EXIT) != NULL) {
        replica_remove_tasks(replica, event->pid, event->tid);
    }
    stream_reader_advance(&replica->reader);
    return true;
}

/* The threads of a snapshot were all there at once, so they start in one step. */
bool effects_apply(const struct turn *turn) {
    const struct event_record *event = turn->event;
    if (!event_restates(event)) {
        return apply_event(turn, event);
    }
    do {
        if (!apply_event(turn, event) || !stream_reader_peek(&turn->replica->reader, &event)) {
            return false;
        }
    } while (event != NULL && event_restates(event));
    return true;
}
