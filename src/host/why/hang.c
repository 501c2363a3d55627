#include "host/why/hang.h"

#include "host/base/names.h"
#include "host/why/hang_graph.h"
#include "host/why/hang_names.h"
#include "host/why/hang_python.h"
#include "host/why/hang_wakeups.h"
#include "host/why/hang_words.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define PHRASE_BYTES 512
#define MOST_THREADS_TOLD 8
#define MOST_LINKS_TOLD 4
#define MOST_WAKEUPS_TRIED 4

/* The threads that wait for one rwlock or condition variable may sleep on words that are so many bytes apart.
 */
#define WORDS_OF_ONE_OBJECT 4UL

struct phrase {
    char text[PHRASE_BYTES];
};

static struct phrase phrase(const char *format, ...) PRINTF_LIKE(1);
static struct phrase phrase(const char *format, ...) {
    struct phrase made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

/* `to->lock` may be another lock in each thread. */
static bool is_ambiguous(const struct hang *hang, const struct waiter *waiter) {
    bool is_found = false;
    VECTOR_EACH(other, &hang->waiters) {
        is_found |=
            other->name != NULL && strcmp(other->name, waiter->name) == 0 &&
            other->word.address - waiter->word.address + WORDS_OF_ONE_OBJECT > 2 * WORDS_OF_ONE_OBJECT;
    }
    return is_found;
}

static struct phrase object_of(const struct hang *hang, const struct waiter *waiter) {
    static const char *const nouns[WAIT_FILE_LOCK + 1] = {[WAIT_LOOP] = "value",
                                                          [WAIT_FUTEX] = "futex",
                                                          [WAIT_CONDITION] = "condition variable",
                                                          [WAIT_BARRIER] = "barrier",
                                                          [WAIT_SEMAPHORE] = "semaphore"};
    if (waiter->name == NULL) {
        return phrase("the %s at 0x%lx", nouns[waiter->kind] != NULL ? nouns[waiter->kind] : "lock",
                      waiter->word.address);
    }
    return is_ambiguous(hang, waiter) ? phrase("%s (0x%lx)", waiter->name, waiter->word.address)
                                      : phrase("%s", waiter->name);
}

static struct phrase wait_of(const struct hang *hang, const struct waiter *waiter) {
    static const char *const verbs[] = {[WAIT_FUTEX] = "waits on",
                                        [WAIT_CONDITION] = "waits on",
                                        [WAIT_BARRIER] = "waits at",
                                        [WAIT_SEMAPHORE] = "waits for",
                                        [WAIT_LOCK] = "waits for",
                                        [WAIT_READ_LOCK] = "waits to read-lock",
                                        [WAIT_WRITE_LOCK] = "waits to write-lock",
                                        [WAIT_READ] = "waits to read from",
                                        [WAIT_WRITE] = "waits to write to",
                                        [WAIT_FILE_LOCK] = "waits to lock"};
    switch (waiter->kind) {
    case WAIT_NONE:
        return phrase("is running");
    case WAIT_SLEEP:
    case WAIT_OTHER:
        return phrase("waits in %s", syscall_name((uint32_t)waiter->registers.value[RAX]));
    case WAIT_LOOP:
        if (waiter->word.address == 0) {
            return phrase("goes round a loop%s",
                          waiter->is_python ? "" : " that reads nothing which another thread could change");
        }
        return phrase("loops reading %s, which stays %lu", object_of(hang, waiter).text, waiter->word.value);
    case WAIT_JOIN:
        return waiter->owner != 0 ? phrase("waits for thread %u to end", waiter->owner)
                                  : phrase("waits for the other threads to end");
    case WAIT_CHILD:
        return waiter->holds.count == 1 ? phrase("waits for process %u to end", waiter->holds.items->pid)
                                        : phrase("waits for a child to end");
    default:
        return phrase("%s %s", verbs[waiter->kind], object_of(hang, waiter).text);
    }
}

static struct step *add_deed(struct explanation *explanation, struct deed deed, struct phrase what) {
    return deed_is_known(deed) ? explanation_add_seen(explanation, deed.moment, deed.next_event, deed.tid,
                                                      NULL, "%s", what.text)
                               : NULL;
}

static struct step *add_wait(struct explanation *explanation, const struct hang *hang,
                             const struct waiter *waiter) {
    const struct step *end = &waiter->step;
    const bool has_begun = deed_is_known(waiter->began) && waiter->is_in_syscall;
    return explanation_add_seen(explanation, has_begun ? waiter->began.moment : end->moment,
                                has_begun ? waiter->began.next_event : end->next_event, end->tid, &end->stack,
                                "%s", wait_of(hang, waiter).text);
}

/* The holder may know it by another name. */
static struct phrase held_object_of(const struct hang *hang, const struct link *link) {
    const struct waiter *waiter = link->waiter;
    const struct deed taken = link->hold->taken;
    char *name = NULL;
    if (waiter->word.address != 0 && taken.moment.pid == waiter->process->pid &&
        visit_move(hang->visit, taken.moment, taken.tid)) {
        name = waiter->is_python ? hang_python_name(hang->visit)
                                 : hang_name_of(hang->visit, waiter->word.address);
    }
    struct phrase object = object_of(hang, waiter);
    if (name != NULL && (waiter->name == NULL || strcmp(name, waiter->name) != 0)) {
        object = waiter->name == NULL || is_ambiguous(hang, waiter)
                     ? phrase("%s (0x%lx)", name, waiter->word.address)
                     : phrase("%s (%s)", name, waiter->name);
    }
    free(name);
    return object;
}

static struct step *add_hold(struct explanation *explanation, const struct hang *hang,
                             const struct link *link) {
    const struct phrase object = held_object_of(hang, link);
    const enum wait_kind kind = link->waiter->kind;
    const char *verb = kind == WAIT_SEMAPHORE ? "took" : link->hold->is_shared ? "read-locked" : "locked";
    return add_deed(explanation, link->hold->taken,
                    kind == WAIT_READ || kind == WAIT_WRITE
                        ? phrase("made the %.*s", (int)strcspn(object.text, " "), object.text)
                        : phrase("%s %s", verb, object.text));
}

static struct phrase holder_of(const struct link *link) {
    const struct hold *hold = link->hold;
    const bool is_self =
        hold->pid == link->waiter->process->pid && (hold->tid == 0 || hold->tid == link->waiter->step.tid);
    const struct phrase who = is_self          ? phrase("it")
                              : hold->tid != 0 ? phrase("thread %u", hold->tid)
                                               : phrase("process %u", hold->pid);
    switch (link->waiter->kind) {
    case WAIT_JOIN:
    case WAIT_CHILD:
        return phrase("%s", "");
    case WAIT_READ:
    case WAIT_WRITE:
        return phrase(", whose other end %s has open%s", who.text, is_self ? " itself" : "");
    default:
        return phrase(", which %s %s", who.text, is_self ? "holds itself" : "holds");
    }
}

static bool is_same_deed(struct deed one, struct deed other) {
    return one.tid == other.tid && one.moment.event == other.moment.event &&
           one.moment.steps == other.moment.steps;
}

static void blame(struct explanation *explanation, struct step *step, const char *name) {
    if (step != NULL) {
        step->is_guilty = true;
        explanation->guilty_name = name;
    }
}

/* Returns the waiter that closed it, by being the last to wait. */
static const struct waiter *tell_chain(struct explanation *explanation, const struct hang *hang,
                                       const struct chain *chain) {
    struct byte_buffer summary = {0};
    const struct waiter *last = chain->links->waiter;
    for (const struct link *link = chain->links; link < chain->links + chain->count; link++) {
        last = link->waiter->began.next_event > last->began.next_event ? link->waiter : last;
    }
    for (const struct link *link = chain->links; link < chain->links + chain->count; link++) {
        const bool is_repeat = link > chain->links && link->hold != NULL && link[-1].hold != NULL &&
                               is_same_deed(link->hold->taken, link[-1].hold->taken);
        if (link->hold != NULL && !is_repeat) {
            add_hold(explanation, hang, link);
        }
        struct step *wait = add_wait(explanation, hang, link->waiter);
        blame(explanation, link->waiter == last ? wait : NULL, "the last wait");
        if (link - chain->links < MOST_LINKS_TOLD) {
            byte_buffer_format(&summary, "%sthread %u %s%s", link > chain->links ? "; " : "",
                               link->waiter->step.tid, wait_of(hang, link->waiter).text,
                               link->hold != NULL ? holder_of(link).text : "");
        }
    }
    explanation_conclude(explanation, CAUSE_DEADLOCK, "%.*s%s", (int)summary.count, (char *)summary.items,
                         chain->count > MOST_LINKS_TOLD ? "; and so on, round to the first" : "");
    free(summary.items);
    return last;
}

static const struct waiter *tell_abandoned(struct explanation *explanation, const struct hang *hang,
                                           const struct link *link) {
    const struct waiter *waiter = link->waiter;
    const bool is_from_fork = hold_is_from_fork(waiter, link->hold);
    blame(explanation, add_hold(explanation, hang, link), "the locking");
    if (is_from_fork) {
        add_deed(explanation, waiter->forked, phrase("forked process %u", waiter->process->pid));
    } else {
        add_deed(explanation, link->hold->ended, phrase("ended without unlocking it"));
    }
    add_wait(explanation, hang, waiter);
    explanation_conclude(explanation, CAUSE_DEADLOCK, "thread %u %s, which thread %u held %s",
                         waiter->step.tid, wait_of(hang, waiter).text, link->hold->tid,
                         is_from_fork ? "when this process was forked" : "when it ended");
    return waiter;
}

static const struct waiter *tell_lost_wakeup(struct explanation *explanation, struct hang *hang) {
    unsigned tried = 0;
    VECTOR_EACH(waiter, &hang->waiters) {
        if (waiter->is_stuck && (waiter->kind == WAIT_CONDITION || waiter->kind == WAIT_FUTEX) &&
            deed_is_known(waiter->word.notification) && tried++ < MOST_WAKEUPS_TRIED &&
            wakeup_was_lost(hang, waiter, explanation)) {
            const struct phrase object = object_of(hang, waiter);
            blame(explanation,
                  add_deed(explanation, waiter->word.notification, phrase("notified %s", object.text)),
                  "the notification");
            add_wait(explanation, hang, waiter);
            explanation_conclude(
                explanation, CAUSE_LOST_WAKEUP,
                "%s was last notified before thread %u began to wait on it, and no thread can do so again",
                object.text, waiter->step.tid);
            return waiter;
        }
    }
    return NULL;
}

/* Which thread says most about a hang that has no proven cause. Those that wait for others say least. */
static int interest_of(const struct waiter *waiter, const struct trace_process *process) {
    if (waiter->process != process || waiter->kind == WAIT_SLEEP) {
        return waiter->process == process;
    }
    if (waiter->kind == WAIT_JOIN || waiter->kind == WAIT_CHILD) {
        return 2;
    }
    if (waiter->kind >= WAIT_LOCK && waiter->kind <= WAIT_WRITE_LOCK) {
        return 3;
    }
    return waiter->kind == WAIT_LOOP ? 6 : waiter->kind == WAIT_NONE ? 5 : 4;
}

static void add_facts(struct explanation *explanation, const struct hang *hang, const struct waiter *waiter,
                      bool is_chief) {
    VECTOR_EACH(hold, &waiter->holds) {
        if (hold == waiter->holds.items) {
            add_hold(explanation, hang, &(struct link){(struct waiter *)waiter, hold});
        }
    }
    if (is_chief &&
        (waiter->kind == WAIT_LOOP || waiter->kind == WAIT_SEMAPHORE || waiter->kind == WAIT_FUTEX)) {
        blame(explanation,
              add_deed(explanation, waiter->word.last_change,
                       phrase("last changed %s", object_of(hang, waiter).text)),
              "the last change");
    }
    if (is_chief) {
        add_deed(explanation, waiter->word.notification,
                 phrase("last notified %s", object_of(hang, waiter).text));
    }
    add_wait(explanation, hang, waiter);
}

static const struct waiter *tell_facts(struct explanation *explanation, const struct hang *hang,
                                       const struct trace_process *process) {
    const struct waiter *chief = NULL;
    VECTOR_EACH(waiter, &hang->waiters) {
        chief = chief == NULL || interest_of(waiter, process) > interest_of(chief, process) ? waiter : chief;
    }
    if (chief == NULL) {
        return NULL;
    }
    add_facts(explanation, hang, chief, true);
    unsigned told = 1;
    VECTOR_EACH(waiter, &hang->waiters) {
        if (waiter != chief && waiter->image == chief->image && told++ < MOST_THREADS_TOLD) {
            add_facts(explanation, hang, waiter, false);
        }
    }
    const char *remark = chief->is_stuck ? ", and no thread is left that could wake it" : "";
    if (chief->kind == WAIT_LOOP && chief->word.address != 0 && !deed_is_known(chief->word.last_change)) {
        remark = "; nothing has ever changed it";
    }
    explanation_conclude(explanation, CAUSE_UNKNOWN, "thread %u %s%s", chief->step.tid,
                         wait_of(hang, chief).text, remark);
    return chief;
}

/* A process that works, or sleeps for a while, has only been interrupted. Nor is any other signal than these
 * the way to end a hang. */
static bool looks_hung(const struct hang *hang, const struct trace_process *process, int signal) {
    bool is_any_held_up = false;
    bool is_all_blocked = true;
    VECTOR_EACH(waiter, &hang->waiters) {
        const bool is_locked_out =
            waiter->kind >= WAIT_LOCK && waiter->kind <= WAIT_WRITE_LOCK && waiter->holds.count > 0;
        const struct waiter *holder =
            is_locked_out ? hang_find(hang, waiter->holds.items->pid, waiter->holds.items->tid) : NULL;
        is_any_held_up |= waiter->process == process &&
                          (waiter->kind == WAIT_LOOP || (holder != NULL && holder->kind != WAIT_NONE));
        is_all_blocked &= waiter->process != process || waiter->kind >= WAIT_LOOP;
    }
    return (is_any_held_up || is_all_blocked) &&
           (signal == 0 || signal == SIGTERM || signal == SIGINT || signal == SIGKILL || signal == SIGALRM ||
            signal == SIGQUIT || signal == SIGXCPU);
}

/* Returns the thread that the headline is to name, or NULL if there is no hang. */
static const struct waiter *tell(struct explanation *explanation, struct hang *hang,
                                 const struct trace_process *process) {
    struct chain chain = graph_find_cycle(hang);
    if (chain.count > 0) {
        return tell_chain(explanation, hang, &chain);
    }
    chain = graph_find_abandoned(hang);
    const struct waiter *chief = chain.count > 0 ? tell_abandoned(explanation, hang, chain.links)
                                                 : tell_lost_wakeup(explanation, hang);
    if (chief != NULL) {
        return chief;
    }
    chain = graph_find_blocked_holder(hang);
    if (chain.count > 0) {
        return tell_chain(explanation, hang, &chain);
    }
    const bool has_timed_out = !process->has_status && hang->visit->inquiry->trace->has_seed;
    return has_timed_out || looks_hung(hang, process, explanation->signal)
               ? tell_facts(explanation, hang, process)
               : NULL;
}

static void make_headline(struct explanation *explanation, const struct hang *hang, struct waiter *chief) {
    step_free(&explanation->failure);
    explanation->failure = chief->step;
    explanation->failure.what = heap_format("hung");
    chief->step = (struct step){0};
    explanation->kind = FAILURE_HANG;
    free(explanation->program);
    explanation->program = heap_format("%s", process_name(hang->visit->inquiry->trace, chief->process));
}

bool hang_explain(struct explanation *explanation, struct visit *visit, const struct trace_process *process) {
    struct hang hang;
    const struct waiter *chief = NULL;
    bool is_any_waiting = false;
    if (hang_gather(&hang, visit, process, hang_python_classify)) {
        VECTOR_EACH(waiter, &hang.waiters) {
            is_any_waiting |= waiter->kind >= WAIT_LOOP;
        }
    }
    if (!visit->inquiry->is_over && hang.waiters.count > 0 &&
        (!is_any_waiting || (hang_trace_back(&hang) && hang_python_trace_back(&hang)))) {
        graph_complete(&hang);
        chief = tell(explanation, &hang, process);
    }
    if (chief != NULL) {
        make_headline(explanation, &hang, &hang.waiters.items[chief - hang.waiters.items]);
    } else if (!visit->inquiry->is_over) {
        visit_move(visit, explanation->failure.moment, explanation->failure.tid);
    }
    hang_free(&hang);
    return chief != NULL;
}
