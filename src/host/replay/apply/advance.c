#include "host/replay/apply/advance.h"

#include "core/base/vsyscall.h"
#include "host/base/names.h"
#include "host/replay/apply/batch.h"
#include "host/replay/apply/search.h"
#include "host/replay/engine/code.h"
#include "host/replay/engine/memory.h"

#define MOST_INSTRUCTIONS_PER_NANOSECOND 40
#define EXACT_CLOCK_SLACK (10 * MILLISECOND)
#define COARSE_CLOCK_SLACK (200 * MILLISECOND)

/* One run of a thread towards its event. */
struct attempt {
    const struct turn *turn;
    struct replica *replica;
    struct task *task;
    const struct event_record *event;
    struct advance *advance;
    struct replay_channel *channel;
    siginfo_t fault; /* that the event records */
    bool is_searching;
    bool is_bounded; /* the step limit is as far as the thread could have got while recording */
    struct search search;
};

static uint64_t pc_of(const struct attempt *attempt) {
    return attempt->task->state.registers.value[RIP];
}

static enum advance_result verdict_of(bool is_sound) {
    return is_sound ? ADVANCE_ARRIVED : ADVANCE_FAILED;
}

static const char *expectation(const struct event_record *event) {
    switch (event->stop) {
    case STOP_SYSCALL:
    case STOP_SYSCALL_ENTRY:
        return syscall_name(event->syscall);
    case STOP_INSTRUCTION:
        return "an instruction like cpuid or rdtsc";
    default:
        return "a fault";
    }
}

static enum advance_result went_astray(const struct attempt *attempt, const char *found) {
    if (attempt->is_searching) {
        return verdict_of(search_failed(&attempt->search, pc_of(attempt)));
    }
    return verdict_of(replay_diverged(attempt->replica, attempt->event, pc_of(attempt),
                                      "the thread came to %s, where the trace has %s at %#lx", found,
                                      expectation(attempt->event), attempt->event->pc));
}

/* Whether the recorded fault was in reading the instruction. Replay has no such faults of its own. */
static bool is_fetch_fault(const struct attempt *attempt) {
    uint64_t address = as_address(attempt->fault.si_addr);
    const struct mapping *entry = address_map_find(&attempt->replica->map, address);
    bool is_refused =
        attempt->fault.si_signo == SIGSEGV && (entry == NULL || !(entry->protection & PROT_EXEC));
    return address - attempt->event->pc < LONGEST_INSTRUCTION && attempt->fault.si_code != SI_KERNEL &&
           (is_refused || attempt->fault.si_signo == SIGBUS);
}

static bool has_trap_flag(const struct registers *registers) {
    return (registers->value[RFLAGS] & FLAG_TRAP) != 0;
}

/* Whether the thread has yet to set the trap flag that it had at the fault. */
static bool awaits_trap_flag(const struct attempt *attempt) {
    struct registers recorded = {0};
    const struct registers_record *record = event_find(attempt->event, RECORD_STOP_REGISTERS);
    if (record != NULL) {
        record_apply_registers(record, &recorded);
    }
    return has_trap_flag(&recorded) && !has_trap_flag(&attempt->task->state.registers);
}

/* Whether replay must look for the state of the fault, having no way to make it happen. */
static bool is_searched_fault(const struct attempt *attempt) {
    return attempt->event->stop == STOP_FAULT &&
           (is_fetch_fault(attempt) ||
            (event_find(attempt->event, RECORD_STOP_XSTATE) != NULL && !awaits_trap_flag(attempt)));
}

/* Whether the recorded fault was at memory that replay has, and the program did not: past a file's end, say.
 */
static bool needs_hidden_page(const struct attempt *attempt) {
    return (attempt->fault.si_signo == SIGSEGV || attempt->fault.si_signo == SIGBUS) &&
           attempt->fault.si_code != SI_KERNEL &&
           !(attempt->fault.si_signo == SIGSEGV && attempt->fault.si_code == SEGV_ACCERR) &&
           !is_searched_fault(attempt);
}

/* The flags are left out, as counting may have changed them just before the instruction. */
static enum advance_result arrive_at_fault(const struct attempt *attempt, uint32_t unchecked) {
    struct registers *registers = &attempt->task->state.registers;
    struct registers recorded = *registers;
    const struct registers_record *record = event_find(attempt->event, RECORD_STOP_REGISTERS);
    if (record != NULL) {
        record_apply_registers(record, &recorded);
    }
    for (unsigned index = 0; index <= RIP; index++) {
        if (!(unchecked & REGISTER_BIT(index)) && registers->value[index] != recorded.value[index]) {
            return verdict_of(replay_diverged(attempt->replica, attempt->event, pc_of(attempt),
                                              "at a fault, %s is %#lx, and was %#lx while recording",
                                              register_name(index), registers->value[index],
                                              recorded.value[index]));
        }
    }
    *registers = recorded;
    return ADVANCE_ARRIVED;
}

/* A cpuid that the recorder could not patch left no event. Returns false if this is not one. */
static bool answer_cpuid(const struct attempt *attempt) {
    if (attempt->replica->cpuid == NULL || memory_is_patched(attempt->replica, pc_of(attempt))) {
        return false;
    }
    cpuid_table_answer(attempt->replica->cpuid, &attempt->task->state.registers);
    attempt->task->state.registers.value[RIP] += CPUID_INSTRUCTION_BYTES;
    attempt->task->ticks++;
    attempt->advance->steps++;
    return true;
}

static enum advance_result handle_exit(const struct attempt *attempt, enum exit_kind kind) {
    uint8_t stop = attempt->event->stop;
    switch (kind) {
    case EXIT_SYSCALL:
        return stop == STOP_SYSCALL || stop == STOP_SYSCALL_ENTRY ? ADVANCE_ARRIVED
                                                                  : went_astray(attempt, "a syscall");
    case EXIT_CPUID:
        if (answer_cpuid(attempt)) {
            return ADVANCE_PAUSED;
        }
        if (stop == STOP_FAULT) {
            return arrive_at_fault(attempt, 0);
        }
        return stop == STOP_INSTRUCTION ? ADVANCE_ARRIVED
                                        : went_astray(attempt, "a cpuid that the recorder did not see");
    case EXIT_INPUT:
        if (stop == STOP_FAULT) {
            return arrive_at_fault(attempt, 0);
        }
        return stop == STOP_INSTRUCTION || attempt->event->is_legacy
                   ? ADVANCE_ARRIVED
                   : went_astray(attempt, "an instruction like rdrand that the recorder did not see");
    case EXIT_TRAP:
        return stop == STOP_FAULT ? arrive_at_fault(attempt, REGISTER_BIT(RIP))
                                  : went_astray(attempt, "a trap");
    default:
        return stop == STOP_FAULT ? arrive_at_fault(attempt, 0)
                                  : went_astray(attempt, "a far branch, which cannot be replayed");
    }
}

static enum advance_result handle_no_code(const struct attempt *attempt) {
    bool is_vsyscall = vsyscall_is_entry(pc_of(attempt)) && attempt->event->pc == pc_of(attempt);
    /* Only a single step gets there without entering the kernel, where rax is lost. */
    if (is_vsyscall && attempt->fault.si_signo != SIGTRAP) {
        attempt->task->state.registers.value[RAX] = 0;
    }
    if (is_vsyscall && attempt->event->stop == STOP_INSTRUCTION) {
        return ADVANCE_ARRIVED;
    }
    if (attempt->event->stop != STOP_FAULT) {
        return went_astray(attempt, vsyscall_is_entry(pc_of(attempt))
                                        ? "a vsyscall that the recorder did not see"
                                        : "an address that holds no code");
    }
    /* The processor refuses a branch to a non-canonical address before it takes it, and replay only after. */
    bool has_branched = attempt->fault.si_code == SI_KERNEL;
    return arrive_at_fault(attempt, has_branched ? REGISTER_BIT(RIP) | REGISTER_BIT(RSP) : 0);
}

static enum advance_result conclude(const struct attempt *attempt, struct run_report report) {
    switch (report.outcome) {
    case RAN_TO_EXIT:
        return handle_exit(attempt, report.exit_kind);
    case RAN_TO_FAULT:
        return attempt->event->stop == STOP_FAULT
                   ? arrive_at_fault(attempt, 0)
                   : went_astray(attempt, signal_name(attempt->channel->fault.si_signo));
    case RAN_TO_NO_CODE:
        return handle_no_code(attempt);
    case RAN_TO_MATCH:
        search_remember(attempt->turn->replay, attempt->event->number, attempt->task->ticks);
        record_apply_registers(event_find(attempt->event, RECORD_STOP_REGISTERS),
                               &attempt->task->state.registers);
        return ADVANCE_ARRIVED;
    case RAN_TO_LIMIT:
        return attempt->is_bounded ? went_astray(attempt, "a loop that does not end") : ADVANCE_PAUSED;
    case RAN_TO_BREAKPOINT:
        return ADVANCE_AT_BREAKPOINT;
    case RAN_PAST_WATCH:
        return ADVANCE_PAST_WATCH;
    case RAN_INTO_FAILURE:
        return ADVANCE_FAILED;
    default:
        return ADVANCE_PAUSED;
    }
}

/* How many more instructions the thread could have run before its event, with much to spare. */
static uint64_t instructions_left(const struct attempt *attempt) {
    const struct event_record *event = attempt->event;
    const struct task *task = attempt->task;
    uint64_t time = event->stop == STOP_FINGERPRINT
                        ? (uint64_t)event->result + EXACT_CLOCK_SLACK
                        : event->time - min_u64(event->time, task->time_at_event) + COARSE_CLOCK_SLACK;
    uint64_t most =
        min_u64(time, UINT64_MAX / MOST_INSTRUCTIONS_PER_NANOSECOND) * MOST_INSTRUCTIONS_PER_NANOSECOND;
    return most - min_u64(most, task->ticks - task->ticks_at_event);
}

/* Decides whether to search, and cuts the limit down to suit. */
static bool plan_search(struct attempt *attempt, uint64_t *limit) {
    const struct event_record *event = attempt->event;
    uint64_t ticks = attempt->task->ticks;
    uint64_t known;
    if (event->stop == STOP_FINGERPRINT && search_recall(attempt->turn->replay, event->number, &known) &&
        ticks < known) {
        *limit = min_u64(*limit, known - ticks);
        return true;
    }
    attempt->is_bounded = instructions_left(attempt) < *limit;
    *limit = min_u64(*limit, instructions_left(attempt));
    attempt->is_searching = event->stop == STOP_FINGERPRINT || is_searched_fault(attempt);
    return !attempt->is_searching || search_begin(&attempt->search, attempt->turn);
}

static struct run_report run(struct attempt *attempt) {
    static struct probe probes[MAX_BREAKPOINTS + 1];
    const struct advance *advance = attempt->advance;
    struct run_plan plan = {code_source_of(attempt->replica),
                            advance->mode,
                            probes,
                            advance->breakpoint_count,
                            advance->step_limit,
                            NULL,
                            &attempt->search};
    struct run_report report = {.outcome = RAN_INTO_FAILURE};
    search_end(attempt->channel);
    if (!plan_search(attempt, &plan.step_limit)) {
        return report;
    }
    for (size_t index = 0; index < advance->breakpoint_count; index++) {
        probes[index] = advance->breakpoints[index];
    }
    if (attempt->is_searching) {
        probes[plan.probe_count++] = (struct probe){attempt->event->pc, EXIT_SEARCH};
        plan.matches = search_matches;
    }
    uint64_t hidden = as_address(attempt->fault.si_addr);
    bool hides = attempt->event->stop == STOP_FAULT && needs_hidden_page(attempt);
    if (!hides || memory_hide_page(attempt->replica, hidden, true)) {
        report = runner_run(&attempt->replica->common->engine, &attempt->replica->process,
                            &attempt->task->state, &plan);
    }
    if (hides && !memory_hide_page(attempt->replica, hidden, false)) {
        report.outcome = RAN_INTO_FAILURE;
    }
    return report;
}

/* Returns whether the stub applied any events. */
static bool account_for(struct attempt *attempt, struct run_report *report) {
    const struct run_state *state = &attempt->channel->run;
    const uint64_t entries = CHANNEL_READ_ONCE(state->entries_applied);
    const uint64_t used = CHANNEL_READ_ONCE(state->batch_used);
    const uint64_t last_offset = used == 0 ? 0 : CHANNEL_READ_ONCE(state->last_applied);
    if (entries > report->steps || used > EVENT_BATCH_BYTES || (used | last_offset) % sizeof(uint64_t) != 0 ||
        last_offset > EVENT_BATCH_BYTES - sizeof(struct event_record)) {
        report->outcome = RAN_INTO_FAILURE;
        return stub_process_misbehaved();
    }
    attempt->advance->steps = report->steps;
    attempt->task->ticks += report->steps - entries;
    if (used == 0) {
        return false;
    }
    const struct event_record *last = (const void *)(attempt->channel->batch + last_offset);
    attempt->advance->passed_event = last->number;
    attempt->advance->passed_time = last->time;
    attempt->advance->passed_steps = min_u64(CHANNEL_READ_ONCE(state->steps_at_event), report->steps);
    attempt->task->ticks_at_event = attempt->task->ticks;
    attempt->task->time_at_event = last->time;
    attempt->task->entered_tick = last->stop == STOP_SYSCALL_ENTRY ? attempt->task->ticks + 1 : 0;
    attempt->is_bounded = false;
    attempt->replica->reader.offset += used;
    return true;
}

enum advance_result advance_thread(const struct turn *turn, struct advance *advance) {
    const struct event_record *event = turn->event;
    struct replica *replica = turn->replica;
    struct attempt attempt = {.turn = turn,
                              .replica = replica,
                              .task = replica_find_task(replica, event->tid),
                              .event = event,
                              .advance = advance,
                              .channel = replica->common->engine.channel};
    advance->steps = advance->passed_event = 0;
    if (event->stop == STOP_START) {
        return ADVANCE_ARRIVED;
    }
    if (attempt.task == NULL) {
        return verdict_of(
            trace_damaged(replica->common->trace, "an event belongs to a thread that has not started"));
    }
    if (event->stop == STOP_HERE || attempt.task->reached_event == event->number) {
        return ADVANCE_ARRIVED;
    }
    const struct signal_record *fault = event_find(event, RECORD_STOP_FAULT);
    if (fault != NULL) {
        memcpy(&attempt.fault, fault->info, sizeof attempt.fault);
    }
    batch_fill(turn, min_u64(advance->horizon, replica->may_share_memory ? turn->horizon : UINT64_MAX),
               has_trap_flag(&attempt.task->state.registers) ? 0 : advance->step_limit);
    struct run_report report = run(&attempt);
    if (attempt.is_searching && report.outcome != RAN_INTO_FAILURE) {
        search_note_near_miss(&attempt.search);
    }
    replica->common->engine.idle_work = NULL; /* the replica may not outlive it */
    bool is_surprise = report.outcome >= RAN_TO_EXIT && report.outcome <= RAN_TO_NO_CODE;
    if (account_for(&attempt, &report) && is_surprise) {
        return ADVANCE_PAUSED; /* it is for a later event to make sense of */
    }
    enum advance_result result = conclude(&attempt, report);
    attempt.task->reached_event = result == ADVANCE_ARRIVED ? event->number : 0;
    return result;
}
