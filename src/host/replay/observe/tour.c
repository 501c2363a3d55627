#include "host/replay/observe/tour.h"

#include "host/translate/decode.h"

#include "core/base/sys.h"
#include "host/replay/apply/advance.h"
#include "host/replay/apply/effects.h"
#include "host/translate/translator.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define TICK_INTERVAL (5 * MILLISECOND)

/* Calls one of the observer's functions, if it has that one. */
#define SHOW(tour, function, ...)                                                                            \
    ((tour)->calls->function != NULL ? (tour)->calls->function((tour)->context, __VA_ARGS__) : (void)0)

static bool is_sound(const struct tour *tour) {
    return !tour->has_failed && !tour->log.has_failed;
}

static void meet_code(void *context, struct code_group *group) {
    struct tour *tour = context;
    SHOW(tour, meet_code, group);
}

static struct hook_place next_hook(void *context, uint32_t region, uint64_t pc) {
    struct tour *tour = context;
    const struct hook_place place = hooks_next(&tour->hooks, region, pc);
    tour->log.hook_count = max_u64(tour->hooks.data.count, WATCH_HOOK + 1);
    return place;
}

static uint32_t add_site(void *context, uint32_t region, const struct trail_site *site) {
    struct tour *tour = context;
    return log_reader_add_site(&tour->log, hooks_group_at(&tour->hooks, region, site->pc), site);
}

static unsigned choose_registers(void *context, uint32_t region, const struct instruction *instruction,
                                 uint8_t *registers) {
    struct tour *tour = context;
    return tour->calls->choose_registers == NULL
               ? 0
               : tour->calls->choose_registers(tour->context,
                                               hooks_group_at(&tour->hooks, region, instruction->pc),
                                               instruction, registers);
}

static void tick(struct tour *tour) {
    const uint64_t now = sys_clock(CLOCK_MONOTONIC_COARSE);
    if (now - tour->ticked_at >= TICK_INTERVAL) {
        tour->ticked_at = now;
        SHOW(tour, tick, tour->position.next_event);
    }
}

/* Ending a long run brings out what is in the log. */
static bool poll(void *context) {
    struct tour *tour = context;
    tick(tour);
    return tour->is_over || !is_sound(tour) ||
           (tour->instrumentation.trail == TRAIL_NONE && !log_reader_is_empty(&tour->log));
}

static bool resume(void *context, uint64_t steps) {
    struct tour *tour = context;
    log_reader_note_resumption(&tour->log, steps);
    return is_sound(tour);
}

static void read_full_half(void *context) {
    struct tour *tour = context;
    log_reader_read_full(&tour->log);
    tick(tour);
    tour->log.channel->run.should_stop |= tour->is_over;
}

static bool turn_log(void *context) {
    struct tour *tour = context;
    log_reader_turn(&tour->log);
    tour->replay.common.engine.idle_work = read_full_half;
    tour->replay.common.engine.idle_work_context = tour;
    return is_sound(tour);
}

static bool show_live_hit(void *context, uint32_t hook, uint64_t steps, bool *is_renewed) {
    static struct thread_state state;
    struct tour *tour = context;
    const struct xstate_layout *layout = &tour->replay.common.engine.layout;
    log_reader_catch_up(&tour->log);
    if (hook >= tour->log.hook_count) {
        return stub_process_misbehaved();
    }
    state.registers = tour->log.channel->context.registers;
    memcpy(&state.xstate, &tour->log.channel->xstate, layout->size);
    xstate_normalise(layout, state.xstate.bytes, layout->mask);
    tour->hooks.is_renewed = false;
    log_reader_show_hit(&tour->log, &(struct hit){hook, true, &state.registers, &state.xstate, .cfa = 0},
                        steps);
    *is_renewed = tour->hooks.is_renewed;
    tick(tour);
    tour->log.channel->run.should_stop |= tour->is_over;
    return is_sound(tour);
}

static bool wants_event(void *context, const struct event_record *event) {
    const struct tour *tour = context;
    return tour->log.is_shown && tour->calls->wants_event != NULL &&
           tour->calls->wants_event(tour->context, event);
}

bool tour_open(struct tour *tour, struct trace *trace, enum trail trail, const struct observer_calls *calls,
               void *context) {
    *tour = (struct tour){.calls = calls,
                          .context = context,
                          .instrumentation = {next_hook, trail, add_site, choose_registers, tour},
                          .listener = {resume, turn_log, show_live_hit, wants_event, tour},
                          .layouts = heap_allocate(trace->streams.count * sizeof *tour->layouts)};
    if (!replay_open(&tour->replay, trace)) {
        return false;
    }
    struct engine *engine = &tour->replay.common.engine;
    engine->listener = &tour->listener;
    engine->poll = poll;
    engine->poll_context = tour;
    translator_instrument(engine->translator, &tour->instrumentation);
    tour->hooks = (struct hooks){engine->channel, engine->translator, meet_code, .context = tour};
    tour->log =
        (struct log_reader){engine->channel, calls, context, &tour->position, .hook_count = WATCH_HOOK + 1};
    log_reader_open(&tour->log, trail != TRAIL_NONE);
    return true;
}

/* Ends the threads of a process, or with a pid of 0 of any, that have this id or with 0 any, in that stream.
 */
static void end_threads(struct tour *tour, uint32_t pid, uint32_t tid, uint32_t stream) {
    for (size_t place = tour->processes.count; place-- > 0;) {
        struct toured_process *process = &tour->processes.items[place];
        if (pid != 0 && process->moment.pid != pid) {
            continue;
        }
        for (size_t index = process->threads.count; index-- > 0;) {
            struct observed_thread *thread = process->threads.items[index];
            if ((tid == 0 || thread->tid == tid) && (stream == 0 || thread->stream == stream)) {
                SHOW(tour, end_thread, thread);
                VECTOR_REMOVE(&process->threads, index);
                tour->position.thread = tour->position.thread == thread ? NULL : tour->position.thread;
                free(thread);
            }
        }
        if (process->threads.count == 0) {
            free(process->threads.items);
            VECTOR_REMOVE(&tour->processes, place);
        }
    }
}

void tour_close(struct tour *tour) {
    replay_close(&tour->replay);
    hooks_free(&tour->hooks);
    log_reader_close(&tour->log);
    free(tour->processes.items);
    free(tour->layouts);
}

void tour_watch(struct tour *tour, const struct watchpoint *watchpoints, size_t count) {
    watchpoints_announce(tour->log.channel, watchpoints, count);
    tour->log.channel->run.watchpoint_count = (uint32_t)count;
    tour->mode = count > 0 ? WATCH_WRITES : WATCH_NOTHING;
}

static struct toured_process *process_of(struct tour *tour, uint32_t pid) {
    VECTOR_EACH(process, &tour->processes) {
        if (process->moment.pid == pid) {
            return process;
        }
    }
    VECTOR_PUSH(&tour->processes, (struct toured_process){.moment.pid = pid});
    return &tour->processes.items[tour->processes.count - 1];
}

static struct observed_thread *thread_of(struct toured_process *process, const struct turn *turn) {
    VECTOR_EACH(thread, &process->threads) {
        if ((*thread)->tid == turn->event->tid && (*thread)->stream == turn->replica->reader.stream->id) {
            return *thread;
        }
    }
    const struct observed_thread thread = {turn->event->pid, turn->event->tid,
                                           .stream = turn->replica->reader.stream->id};
    return VECTOR_PUSH(&process->threads, heap_copy(&thread, sizeof thread));
}

static uint32_t *layout_of(const struct tour *tour, const struct replica *replica) {
    return &tour->layouts[replica->reader.stream - tour->replay.common.trace->streams.items];
}

static void take_position(struct tour *tour, const struct turn *turn, struct toured_process *process) {
    const struct task *task = replica_find_task(turn->replica, turn->event->tid);
    uint32_t *layout = layout_of(tour, turn->replica);
    *layout = *layout != 0 ? *layout : ++tour->last_layout;
    tour->position = (struct position){turn->replica,
                                       thread_of(process, turn),
                                       process->moment,
                                       turn->event->number,
                                       task == NULL ? 0 : task->state.registers.value[FS_BASE],
                                       .gs_base = task == NULL ? 0 : task->state.registers.value[GS_BASE]};
    tour->hooks.replica = turn->replica;
    tour->hooks.layout = *layout;
    tour->log.is_shown = tour->calls->observes == NULL || tour->calls->observes(tour->context, turn);
    tour->log.channel->hooks.layout = tour->log.is_shown ? *layout : 0;
}

static enum advance_result run(struct tour *tour, const struct turn *turn, struct toured_process *process) {
    struct log_reader *log = &tour->log;
    log->event_steps = -(int64_t)process->moment.steps;
    log->block_end = 0;
    for (size_t index = 0; index < COUNT_OF(log->next_hit); index++) {
        log->next_hit[index] =
            process->next_hit[index] > process->moment.steps || tour->position.thread->is_in_syscall;
    }
    struct advance advance = {.step_limit = UINT64_MAX,
                              .horizon = tour->replay.keeps_order ? turn->horizon : UINT64_MAX,
                              .mode = tour->mode};
    log->channel->run.should_stop = false;
    const enum advance_result result = advance_thread(turn, &advance);
    if (result != ADVANCE_FAILED) {
        log_reader_finish_run(log, advance.steps);
    }
    if (result != ADVANCE_FAILED && log->is_shown && tour->calls->after_run != NULL) {
        tour->calls->after_run(tour->context);
    }
    process->moment = tour->position.moment;
    for (size_t index = 0; index < COUNT_OF(log->next_hit); index++) {
        process->next_hit[index] = log->next_hit[index] > advance.steps ? process->moment.steps + 1 : 0;
    }
    return result;
}

/* Whether an event takes away code, or brings some that may change what a name means. */
static bool changes_code(const struct replica *replica, const struct event_record *event) {
    FOR_EACH_RECORD(record, event) {
        const struct range_record *range = (const void *)record;
        if (record->type == RECORD_MAP && ((const struct map_record *)record)->kind == MAPPING_FILE &&
            (((const struct map_record *)record)->protection & PROT_EXEC)) {
            return true;
        }
        if (record->type == RECORD_MAP || record->type == RECORD_UNMAP || record->type == RECORD_MOVE) {
            FOR_EACH_MAPPING(entry, &replica->map, range->start, range->end) {
                if (entry->kind == MAPPING_FILE && (entry->protection & PROT_EXEC)) {
                    return true;
                }
            }
        }
    }
    return false;
}

/* The event is gone once its stream has been read further. */
static const struct event_record *keep_event(const struct turn *turn, struct byte_buffer *copy) {
    if (event_restates(turn->event)) {
        byte_buffer_append(copy, turn->event, stream_reader_event_size(&turn->replica->reader));
    }
    return copy->count > 0 ? (const void *)copy->items : turn->event;
}

static bool apply(struct tour *tour, const struct turn *turn, const struct event_record *event,
                  struct toured_process *process) {
    const bool is_shown = tour->log.is_shown;
    const uint64_t earlier =
        event_restates(event) && tour->event_before != NULL ? tour->event_before(tour->context, turn) : 0;
    if (is_shown) {
        SHOW(tour, before_event, event);
    }
    if (is_shown && (event->stop == STOP_SYSCALL || event->stop == STOP_INSTRUCTION)) {
        SHOW(tour, lone_instruction, event->pc);
    }
    if (changes_code(turn->replica, event)) {
        tour->hooks.layout = *layout_of(tour, turn->replica) = ++tour->last_layout;
    }
    if (!effects_apply(turn)) {
        return false;
    }
    process->moment = (struct moment_name){event->pid, earlier != 0 ? earlier : event->number, 0};
    memset(process->next_hit, 0, sizeof process->next_hit);
    tour->position.moment = process->moment;
    tour->position.thread->is_in_syscall =
        event->stop == STOP_SYSCALL_ENTRY && event_find(event, RECORD_REGISTERS) == NULL;
    if (is_shown) {
        SHOW(tour, after_event, event);
    }
    if (event_find(event, RECORD_PROCESS_EXIT) != NULL) {
        end_threads(tour, event->pid, 0, 0);
    } else if (event_find(event, RECORD_THREAD_EXIT) != NULL) {
        end_threads(tour, event->pid, event->tid, 0);
    }
    return true;
}

static bool take_turn(struct tour *tour, const struct turn *turn) {
    struct replica *replica = turn->replica;
    if (replica->reader.offset == 0 && replica->reader.stream->image != NULL) {
        end_threads(tour, turn->event->pid, 0, 0); /* as a child of vfork leaves them in its parent's space */
    }
    struct toured_process *process = process_of(tour, turn->event->pid);
    take_position(tour, turn, process);
    tick(tour);
    if (tour->is_over) {
        return true;
    }
    const enum advance_result result = run(tour, turn, process);
    struct byte_buffer copy = {0};
    const bool is_taken = result != ADVANCE_FAILED && is_sound(tour) &&
                          (result != ADVANCE_ARRIVED || apply(tour, turn, keep_event(turn, &copy), process));
    free(copy.items);
    const struct event_record *next;
    if (!is_taken || !stream_reader_peek(&replica->reader, &next)) {
        return false;
    }
    if (next == NULL) {
        SHOW(tour, end_space, replica);
        end_threads(tour, 0, 0, replica->reader.stream->id);
    }
    return true;
}

bool tour_run(struct tour *tour) {
    struct turn turn = {0};
    while (!tour->is_over && is_sound(tour)) {
        tour->has_failed |=
            !replay_next_turn(&tour->replay, &turn) || (turn.event != NULL && !take_turn(tour, &turn));
        tour->is_over |= turn.event == NULL;
    }
    end_threads(tour, 0, 0, 0);
    return is_sound(tour);
}
