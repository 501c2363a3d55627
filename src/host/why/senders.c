#include "host/why/senders.h"

#include "host/base/names.h"
#include "host/trace/event_merge.h"

#include <sys/syscall.h>

#define MOST_SENDINGS_TRIED 16

static bool sends_signal(const struct event_record *event) {
    return event->stop == STOP_SYSCALL && event->result == 0 &&
           (event->syscall == SYS_kill || event->syscall == SYS_tkill || event->syscall == SYS_tgkill ||
            event->syscall == SYS_rt_sigqueueinfo || event->syscall == SYS_rt_tgsigqueueinfo ||
            event->syscall == SYS_pidfd_send_signal);
}

static bool is_sent(const siginfo_t *info) {
    return info->si_code == SI_USER || info->si_code == SI_TKILL || info->si_code == SI_QUEUE;
}

/* A process in a pid namespace knows itself by another number. */
static bool is_from_itself(const struct trace *trace, const siginfo_t *info, uint32_t pid) {
    uint32_t own = pid;
    VECTOR_EACH(process, &trace->processes) {
        const struct inner_pids_record *inner = process->pid == pid ? process->inner_pids : NULL;
        const size_t count = inner != NULL ? RECORD_TAIL_BYTES(inner) / sizeof *inner->inner : 0;
        own = count > 0 ? inner->inner[count - 1] : own;
    }
    return is_sent(info) && (uint32_t)info->si_pid == own;
}

static void note_signal(struct trace *trace, const struct event_record *event,
                        const struct explanation *explanation, struct signals_seen *seen) {
    const struct signal_record *record = event_find(event, RECORD_SIGNAL);
    /* A tracer's stop or a snapshot may come between a fault and its signal. */
    const bool is_own = event->tid == explanation->failure.tid;
    const bool is_fault =
        event->stop == STOP_FAULT || (is_own && event->stop == STOP_HERE && seen->is_at_fault);
    seen->is_at_fault = is_own ? is_fault && record == NULL : seen->is_at_fault;
    siginfo_t info;
    if (record == NULL) {
        return;
    }
    memcpy(&info, record->info, sizeof info);
    seen->ends_in_fault = is_fault && event_find(event, RECORD_PROCESS_EXIT) != NULL;
    if (is_fault && is_own) {
        seen->fault = info;
    }
    if (info.si_signo == explanation->signal &&
        (seen->fatal.si_signo == 0 || !is_from_itself(trace, &info, event->pid))) {
        seen->fatal = info;
    }
}

struct signals_seen senders_look(struct trace *trace, const struct explanation *explanation) {
    struct signals_seen seen = {0};
    struct event_merge merge = {.trace = trace};
    const uint32_t pid = explanation->failure.moment.pid;
    for (const struct event_record *event; event_merge_next(&merge, &event) && event != NULL;) {
        const struct moment_name after = {event->pid, event->number, 0};
        if (sends_signal(event)) {
            VECTOR_PUSH(&seen.sendings, after);
        }
        if (event->pid == pid && event->stop == STOP_SYSCALL &&
            (event->syscall == SYS_alarm || event->syscall == SYS_setitimer ||
             event->syscall == SYS_timer_settime)) {
            seen.timer = after;
        }
        if (event->pid == pid) {
            note_signal(trace, event, explanation, &seen);
        }
    }
    event_merge_close(&merge);
    return seen;
}

/* The arguments are still in their registers. Three of the calls take a thread too. */
static bool is_the_sending(const struct thread_view *thread, const struct explanation *explanation) {
    const uint64_t *value = thread->registers.value;
    const int target = (int)value[RDI];
    return ((int)value[RSI] == explanation->signal ||
            ((int)value[RDX] == explanation->signal && target > 0)) &&
           (target <= 0 || (uint32_t)target == explanation->failure.moment.pid);
}

/* The thread that made a syscall has just run, whichever is to run next. */
static bool add_sending(struct visit *visit, struct moment_name sending, struct explanation *explanation) {
    struct thread_view thread;
    for (size_t index = 0;
         (index > 0 || visit_move(visit, sending, 0)) && session_thread_at(visit->session, index, &thread);
         index++) {
        const uint64_t *value = thread.registers.value;
        if (value[RAX] == 0 && value[RCX] == value[RIP] && is_the_sending(&thread, explanation)) {
            explanation_add_here(explanation, visit, thread.tid, "sent %s", signal_name(explanation->signal))
                ->is_guilty = true;
            return true;
        }
    }
    return false;
}

static void explain_sender(struct visit *visit, const struct signals_seen *seen,
                           struct explanation *explanation) {
    const uint32_t sender = seen->fatal.si_signo != 0 ? (uint32_t)seen->fatal.si_pid : 0;
    char *name = heap_format("%s", signal_name(explanation->signal));
    unsigned tried = 0;
    for (size_t index = seen->sendings.count; index-- > 0 && explanation->summary == NULL;) {
        const struct moment_name sending = seen->sendings.items[index];
        if ((sender == 0 || sending.pid == sender) && tried++ < MOST_SENDINGS_TRIED &&
            add_sending(visit, sending, explanation)) {
            explanation_conclude(
                explanation,
                sending.pid == explanation->failure.moment.pid ? CAUSE_UNKNOWN : CAUSE_SIGNAL_FROM_OUTSIDE,
                "process %u (%s) sent %s", sending.pid, session_image(visit->session)->arguments, name);
        }
    }
    if (explanation->summary == NULL && sender != 0) {
        explanation_conclude(explanation, CAUSE_SIGNAL_FROM_OUTSIDE, "process %u, of user %u, sent %s",
                             sender, seen->fatal.si_uid, name);
    } else if (explanation->summary == NULL) {
        explanation_conclude(explanation,
                             tried <= MOST_SENDINGS_TRIED ? CAUSE_SIGNAL_FROM_OUTSIDE : CAUSE_UNKNOWN,
                             "%s was sent, and the kernel does not say by whom", name);
    }
    free(name);
}

bool senders_explain(struct visit *visit, const struct signals_seen *seen, struct explanation *explanation) {
    const int signal = explanation->signal;
    const bool is_own = is_from_itself(visit->inquiry->trace, &seen->fatal, explanation->failure.moment.pid);
    if (seen->ends_in_fault || (seen->fatal.si_signo == 0 && signal != SIGKILL) ||
        (is_own && signal != SIGPIPE)) {
        return false;
    }
    if (is_own) {
        explanation_add_here(explanation, visit, explanation->failure.tid, "wrote to it");
        explanation_conclude(explanation, CAUSE_UNKNOWN,
                             "nothing had the other end of a pipe or socket open any more");
    } else if (is_sent(&seen->fatal)) {
        explain_sender(visit, seen, explanation);
    } else if (signal == SIGINT || signal == SIGQUIT || signal == SIGHUP) {
        explanation_conclude(explanation, CAUSE_SIGNAL_FROM_OUTSIDE, "the terminal sent %s",
                             signal_name(signal));
    } else if (signal == SIGALRM || signal == SIGVTALRM || signal == SIGPROF ||
               seen->fatal.si_code == SI_TIMER) {
        if (seen->timer.pid != 0 && visit_move(visit, seen->timer, 0)) {
            explanation_add_here(explanation, visit, 0, "last set a timer")->is_guilty = true;
        }
        explanation_conclude(explanation, CAUSE_UNKNOWN, "a timer ran out, and nothing handled %s",
                             signal_name(signal));
    } else {
        return false;
    }
    return true;
}
