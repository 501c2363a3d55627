#include "host/replay/advance.h"

#include "host/base/names.h"
#include "host/replay/code.h"
#include "host/replay/memory.h"
#include "host/replay/search.h"
#include "host/replay/window.h"

#define MOST_INSTRUCTIONS_PER_NANOSECOND 40
#define EXACT_CLOCK_SLACK (10 * MILLISECOND)
#define COARSE_CLOCK_SLACK (200 * MILLISECOND)

struct leg {
    struct replica *replica;
    struct task *task;
    const struct event_record *event;
    struct stride *stride;
    struct replay_channel *channel;
    siginfo_t fault; /* that the event records */
    bool is_searching;
    bool is_bounded; /* the step limit is as far as the thread could have got while recording */
    struct search search;
};

static uint64_t pc_of(const struct leg *leg) {
    return leg->task->state.registers.value[RIP];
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

static enum advance_result went_astray(const struct leg *leg, const char *found) {
    if (leg->is_searching) {
        return verdict_of(search_failed(&leg->search, pc_of(leg)));
    }
    return verdict_of(replay_diverged(leg->event, pc_of(leg),
                                      "the thread came to %s, where the trace has %s at %#lx", found,
                                      expectation(leg->event), leg->event->pc));
}

/* Whether the recorded fault was in reading the instruction. Replay has no such faults of its own. */
static bool is_fetch_fault(const struct leg *leg) {
    uint64_t address = as_address(leg->fault.si_addr);
    const struct mapping *entry = address_map_find(&leg->replica->map, address);
    bool is_refused = leg->fault.si_signo == SIGSEGV && (entry == NULL || !(entry->protection & PROT_EXEC));
    return address - leg->event->pc < LONGEST_INSTRUCTION && leg->fault.si_code != SI_KERNEL &&
           (is_refused || leg->fault.si_signo == SIGBUS);
}

/* Whether replay must look for the state of the fault, having no way to make it happen. */
static bool is_searched_fault(const struct leg *leg) {
    return leg->event->stop == STOP_FAULT &&
           (is_fetch_fault(leg) || event_find(leg->event, RECORD_STOP_XSTATE) != NULL);
}

/* Whether the recorded fault was at memory that replay has, and the program did not: past a file's end, say.
 */
static bool needs_hidden_page(const struct leg *leg) {
    return (leg->fault.si_signo == SIGSEGV || leg->fault.si_signo == SIGBUS) &&
           leg->fault.si_code != SI_KERNEL &&
           !(leg->fault.si_signo == SIGSEGV && leg->fault.si_code == SEGV_ACCERR) && !is_searched_fault(leg);
}

/* The flags are left out, as counting may have changed them just before the instruction. */
static enum advance_result arrive_at_fault(const struct leg *leg, uint32_t unchecked) {
    struct registers *registers = &leg->task->state.registers;
    struct registers recorded = *registers;
    const struct registers_record *record = event_find(leg->event, RECORD_STOP_REGISTERS);
    if (record != NULL) {
        record_apply_registers(record, &recorded);
    }
    for (unsigned index = 0; index <= RIP; index++) {
        if (!(unchecked & REGISTER_BIT(index)) && registers->value[index] != recorded.value[index]) {
            return verdict_of(replay_diverged(
                leg->event, pc_of(leg), "at a fault, %s is %#lx, and was %#lx while recording",
                register_name(index), registers->value[index], recorded.value[index]));
        }
    }
    *registers = recorded;
    return ADVANCE_ARRIVED;
}

/* A cpuid that the recorder could not patch left no event. Returns false if this is not one. */
static bool answer_cpuid(const struct leg *leg) {
    if (leg->replica->cpuid == NULL || memory_is_patched(leg->replica, pc_of(leg))) {
        return false;
    }
    cpuid_table_answer(leg->replica->cpuid, &leg->task->state.registers);
    leg->task->state.registers.value[RIP] += CPUID_INSTRUCTION_BYTES;
    leg->task->ticks++;
    leg->stride->steps++;
    return true;
}

static enum advance_result handle_exit(const struct leg *leg, enum exit_kind kind) {
    uint8_t stop = leg->event->stop;
    switch (kind) {
    case EXIT_SYSCALL:
        return stop == STOP_SYSCALL || stop == STOP_SYSCALL_ENTRY ? ADVANCE_ARRIVED
                                                                  : went_astray(leg, "a syscall");
    case EXIT_CPUID:
        if (answer_cpuid(leg)) {
            return ADVANCE_PAUSED;
        }
        return stop == STOP_INSTRUCTION ? ADVANCE_ARRIVED
                                        : went_astray(leg, "a cpuid that the recorder did not see");
    case EXIT_INPUT:
        return stop == STOP_INSTRUCTION
                   ? ADVANCE_ARRIVED
                   : went_astray(leg, "an instruction like rdrand that the recorder did not see");
    case EXIT_TRAP:
        return stop == STOP_FAULT ? arrive_at_fault(leg, REGISTER_BIT(RIP)) : went_astray(leg, "a trap");
    default:
        return stop == STOP_FAULT ? arrive_at_fault(leg, 0)
                                  : went_astray(leg, "a far branch, which cannot be replayed");
    }
}

static enum advance_result handle_no_code(const struct leg *leg) {
    if (leg->event->stop != STOP_FAULT) {
        return went_astray(leg, "an address that holds no code");
    }
    /* The processor refuses a branch to a non-canonical address before it takes it, and replay only after. */
    bool has_branched = leg->fault.si_code == SI_KERNEL;
    return arrive_at_fault(leg, has_branched ? REGISTER_BIT(RIP) | REGISTER_BIT(RSP) : 0);
}

static enum advance_result conclude(const struct leg *leg, struct run_report report) {
    switch (report.outcome) {
    case RAN_TO_EXIT:
        return handle_exit(leg, report.exit_kind);
    case RAN_TO_FAULT:
        return leg->event->stop == STOP_FAULT ? arrive_at_fault(leg, 0)
                                              : went_astray(leg, signal_name(leg->channel->fault.si_signo));
    case RAN_TO_NO_CODE:
        return handle_no_code(leg);
    case RAN_TO_MATCH:
        search_remember(leg->replica->replay, leg->event->number, leg->task->ticks);
        record_apply_registers(event_find(leg->event, RECORD_STOP_REGISTERS), &leg->task->state.registers);
        return ADVANCE_ARRIVED;
    case RAN_TO_LIMIT:
        return leg->is_bounded ? went_astray(leg, "a loop that does not end") : ADVANCE_PAUSED;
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
static uint64_t instructions_left(const struct leg *leg) {
    const struct event_record *event = leg->event;
    const struct task *task = leg->task;
    uint64_t time = event->stop == STOP_FINGERPRINT
                        ? (uint64_t)event->result + EXACT_CLOCK_SLACK
                        : event->time - min_u64(event->time, task->time_at_event) + COARSE_CLOCK_SLACK;
    uint64_t most =
        min_u64(time, UINT64_MAX / MOST_INSTRUCTIONS_PER_NANOSECOND) * MOST_INSTRUCTIONS_PER_NANOSECOND;
    return most - min_u64(most, task->ticks - task->ticks_at_event);
}

/* Decides whether to search, and cuts the limit down to suit. */
static bool plan_search(struct leg *leg, uint64_t *limit) {
    const struct event_record *event = leg->event;
    uint64_t ticks = leg->task->ticks;
    uint64_t known;
    if (event->stop == STOP_FINGERPRINT && search_recall(leg->replica->replay, event->number, &known) &&
        ticks < known) {
        *limit = min_u64(*limit, known - ticks);
        return true;
    }
    leg->is_bounded = instructions_left(leg) < *limit;
    *limit = min_u64(*limit, instructions_left(leg));
    leg->is_searching = event->stop == STOP_FINGERPRINT || is_searched_fault(leg);
    return !leg->is_searching || search_begin(&leg->search, leg->replica, event);
}

static struct run_report run(struct leg *leg) {
    static struct probe probes[MAX_BREAKPOINTS + 1];
    const struct stride *stride = leg->stride;
    struct run_plan plan = {code_source_of(leg->replica), stride->mode, probes,      stride->breakpoint_count,
                            stride->step_limit,           NULL,         &leg->search};
    struct run_report report = {.outcome = RAN_INTO_FAILURE};
    search_end(leg->channel);
    if (!plan_search(leg, &plan.step_limit)) {
        return report;
    }
    for (size_t index = 0; index < stride->breakpoint_count; index++) {
        probes[index] = stride->breakpoints[index];
    }
    if (leg->is_searching) {
        probes[plan.probe_count++] = (struct probe){leg->event->pc, EXIT_SEARCH};
        plan.matches = search_matches;
    }
    uint64_t hidden = as_address(leg->fault.si_addr);
    bool hides = leg->event->stop == STOP_FAULT && needs_hidden_page(leg);
    if (!hides || memory_hide_page(leg->replica, hidden, true)) {
        report = runner_run(&leg->replica->replay->engine, &leg->replica->machine, &leg->task->state, &plan);
    }
    if (hides && !memory_hide_page(leg->replica, hidden, false)) {
        report.outcome = RAN_INTO_FAILURE;
    }
    return report;
}

/* Returns whether the stub applied any events. */
static bool account_for(struct leg *leg, struct run_report *report) {
    const struct run_state *state = &leg->channel->run;
    const uint64_t entries = CHANNEL_READ_ONCE(state->entries_applied);
    const uint64_t used = CHANNEL_READ_ONCE(state->batch_used);
    const uint64_t last_offset = used == 0 ? 0 : CHANNEL_READ_ONCE(state->last_applied);
    if (entries > report->steps || used > EVENT_BATCH_BYTES || (used | last_offset) % sizeof(uint64_t) != 0 ||
        last_offset > EVENT_BATCH_BYTES - sizeof(struct event_record)) {
        report->outcome = RAN_INTO_FAILURE;
        return machine_misbehaved();
    }
    leg->stride->steps = report->steps;
    leg->task->ticks += report->steps - entries;
    if (used == 0) {
        return false;
    }
    const struct event_record *last = (const void *)(leg->channel->batch + last_offset);
    leg->stride->passed_event = last->number;
    leg->stride->passed_time = last->time;
    leg->task->ticks_at_event = leg->task->ticks;
    leg->task->time_at_event = last->time;
    leg->is_bounded = false;
    leg->replica->reader.offset += used;
    return true;
}

enum advance_result advance(const struct turn *turn, struct stride *stride) {
    const struct event_record *event = turn->event;
    struct replica *replica = turn->replica;
    struct leg leg = {.replica = replica,
                      .task = replica_find_task(replica, event->tid),
                      .event = event,
                      .stride = stride,
                      .channel = replica->replay->engine.channel};
    stride->steps = stride->passed_event = 0;
    if (event->stop == STOP_START) {
        return ADVANCE_ARRIVED;
    }
    if (leg.task == NULL) {
        return verdict_of(
            trace_damaged(replica->replay->trace, "an event belongs to a thread that has not started"));
    }
    if (event->stop == STOP_HERE || leg.task->reached_event == event->number) {
        return ADVANCE_ARRIVED;
    }
    const struct signal_record *fault = event_find(event, RECORD_STOP_FAULT);
    if (fault != NULL) {
        memcpy(&leg.fault, fault->info, sizeof leg.fault);
    }
    batch_fill(turn, min_u64(stride->horizon, replica->may_share_memory ? turn->horizon : UINT64_MAX),
               stride->step_limit);
    struct run_report report = run(&leg);
    if (leg.is_searching && report.outcome != RAN_INTO_FAILURE) {
        search_note_near_miss(&leg.search);
    }
    replica->replay->engine.chore = NULL; /* the replica may not outlive it */
    bool is_surprise = report.outcome >= RAN_TO_EXIT && report.outcome <= RAN_TO_NO_CODE;
    if (account_for(&leg, &report) && is_surprise) {
        return ADVANCE_PAUSED; /* it is for a later event to make sense of */
    }
    enum advance_result result = conclude(&leg, report);
    leg.task->reached_event = result == ADVANCE_ARRIVED ? event->number : 0;
    return result;
}
