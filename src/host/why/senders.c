#include "host/why/senders.h"

#include "host/base/names.h"
#include "host/trace/event_merge.h"
#include "host/trace/failed_process.h"
#include "host/why/endings.h"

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

struct signals_seen {
    siginfo_t fatal;                     /* zeros for SIGKILL */
    VECTOR(struct moment_name) sendings; /* just after each syscall, in any process, that sent a signal */
    struct moment_name timer;            /* and after the process's last that set one */
};

static void look_through(struct trace *trace, uint32_t pid, struct signals_seen *seen) {
    struct event_merge merge = {.trace = trace};
    for (const struct event_record *event; event_merge_next(&merge, &event) && event != NULL;) {
        const struct moment_name after = {event->pid, event->number, 0};
        if (sends_signal(event)) {
            VECTOR_PUSH(&seen->sendings, after);
        }
        if (event->pid == pid && event->stop == STOP_SYSCALL &&
            (event->syscall == SYS_alarm || event->syscall == SYS_setitimer ||
             event->syscall == SYS_timer_settime)) {
            seen->timer = after;
        }
    }
    event_merge_close(&merge);
}

/* An id can be used again. */
static const struct trace_process *process_at(const struct trace *trace, struct moment_name moment) {
    const struct trace_process *found = NULL;
    VECTOR_EACH(process, &trace->processes) {
        found = process->pid == moment.pid && (found == NULL || process->born_after < moment.event) ? process
                                                                                                    : found;
    }
    return found;
}

siginfo_t senders_find_signal(const struct visit *visit, const struct explanation *explanation) {
    const struct moment_name now = moment_name_of(session_moment(visit->session));
    struct process_ending ending = {0};
    siginfo_t found = {0};
    ending_read(&ending, visit->inquiry->trace, process_at(visit->inquiry->trace, now), UINT64_MAX);
    VECTOR_EACH(noted, &ending.signals) {
        if (found.si_signo == 0 && noted->event.number > now.event &&
            noted->signal.si_signo == explanation->signal) {
            found = noted->signal;
        }
    }
    ending_free(&ending);
    return found;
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

/* The recording may have ended with the signal, before the syscall that sent it returned. */
static void add_unfinished_sending(struct visit *visit, uint32_t sender, struct explanation *explanation) {
    const struct trace_process *process =
        process_at(visit->inquiry->trace, (struct moment_name){sender, explanation->failure.moment.event, 0});
    if (process != NULL && !process->has_status && visit_move_to_end(visit, process, 0)) {
        explanation_add_here(explanation, visit, 0, "was last seen here, before it sent %s",
                             signal_name(explanation->signal));
    }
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
        add_unfinished_sending(visit, sender, explanation);
        explanation_conclude(explanation, CAUSE_SIGNAL_FROM_OUTSIDE, "process %u, of user %u, sent %s",
                             sender, seen->fatal.si_uid, name);
    } else if (explanation->summary == NULL) {
        explanation_conclude(explanation,
                             tried <= MOST_SENDINGS_TRIED ? CAUSE_SIGNAL_FROM_OUTSIDE : CAUSE_UNKNOWN,
                             "%s was sent, and the kernel does not say by whom", name);
    }
    free(name);
}

bool senders_explain(struct visit *visit, const siginfo_t *fatal, struct explanation *explanation) {
    const int signal = explanation->signal;
    const uint32_t pid = explanation->failure.moment.pid;
    struct signals_seen seen = {.fatal = *fatal};
    const bool is_own = seen.fatal.si_signo != 0 &&
                        process_raised(process_at(visit->inquiry->trace, explanation->failure.moment), fatal);
    if ((seen.fatal.si_signo == 0 && signal != SIGKILL) || (is_own && signal != SIGPIPE)) {
        return false;
    }
    look_through(visit->inquiry->trace, pid, &seen);
    if (is_own) {
        explanation_add_here(explanation, visit, explanation->failure.tid, "wrote to it");
        explanation_conclude(explanation, CAUSE_UNKNOWN,
                             "nothing had the other end of a pipe or socket open any more");
    } else if (is_sent(&seen.fatal)) {
        explain_sender(visit, &seen, explanation);
    } else if (signal == SIGINT || signal == SIGQUIT || signal == SIGHUP) {
        explanation_conclude(explanation, CAUSE_SIGNAL_FROM_OUTSIDE, "the terminal sent %s",
                             signal_name(signal));
    } else if (signal == SIGALRM || signal == SIGVTALRM || signal == SIGPROF ||
               seen.fatal.si_code == SI_TIMER) {
        if (seen.timer.pid != 0 && visit_move(visit, seen.timer, 0)) {
            explanation_add_here(explanation, visit, 0, "last set a timer")->is_guilty = true;
        }
        explanation_conclude(explanation, CAUSE_UNKNOWN, "a timer ran out, and sent %s", signal_name(signal));
    } else {
        explanation_conclude(explanation, CAUSE_UNKNOWN, "the kernel sent %s", signal_name(signal));
    }
    free(seen.sendings.items);
    return true;
}
