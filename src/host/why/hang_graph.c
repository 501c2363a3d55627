#include "host/why/hang_graph.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static bool is_lock(enum wait_kind kind) {
    return kind >= WAIT_LOCK && kind <= WAIT_WRITE_LOCK;
}

bool hold_is_from_fork(const struct waiter *waiter, const struct hold *hold) {
    return is_lock(waiter->kind) && waiter->word.mapping.kind != MAPPING_OBJECT &&
           hold->pid != waiter->process->pid;
}

static bool is_abandoned(const struct waiter *waiter, const struct hold *hold) {
    return is_lock(waiter->kind) && (deed_is_known(hold->ended) || hold_is_from_fork(waiter, hold));
}

/* A lock of the program's own making: the holder set the word within the function that now waits for it. */
static bool is_homemade_lock(struct hang *hang, const struct waiter *waiter) {
    const struct frame *own = stack_own_frame(&waiter->step.stack);
    const char *function = own != NULL ? own->place->function : NULL;
    if (waiter->holds.count != 1 || waiter->word.rule != HELD_IF_NOT_ZERO || function == NULL ||
        !visit_move(hang->visit, waiter->holds.items->taken.moment, waiter->holds.items->tid)) {
        return false;
    }
    const struct place *taker = stack_own_frame(&hang->visit->frames)->place;
    return taker->function != NULL && strcmp(taker->function, function) == 0 &&
           ((taker->line == own->place->line && waiter->kind == WAIT_LOOP) ||
            strcasestr(function, "lock") != NULL || strcasestr(function, "acquire") != NULL);
}

static void add_children(const struct hang *hang, struct waiter *waiter) {
    const uint64_t *value = waiter->registers.value;
    const int wanted = value[RAX] == SYS_wait4    ? (int)value[RDI]
                       : (int)value[RDI] == P_PID ? (int)value[RSI]
                                                  : 0;
    VECTOR_EACH(other, &hang->waiters) {
        const uint32_t pid = other->process->pid;
        if (other->process->parent == waiter->process->pid && (wanted <= 0 || (uint32_t)wanted == pid) &&
            other == hang_find(hang, pid, 0)) {
            VECTOR_PUSH(&waiter->holds, (struct hold){.pid = pid});
        }
    }
}

/* Those that wait for one semaphore do not hold it against each other. */
static void drop_fellow_waiters(const struct hang *hang, struct waiter *waiter) {
    for (size_t index = waiter->holds.count; index-- > 0;) {
        const struct waiter *holder =
            hang_find(hang, waiter->holds.items[index].pid, waiter->holds.items[index].tid);
        if (holder == NULL || holder->word.address == waiter->word.address) {
            VECTOR_REMOVE(&waiter->holds, index);
        }
    }
}

/* A mutex names its owner even if the trace begins after it was taken, or the kernel handed it on. */
static void complete_holds(struct hang *hang, struct waiter *waiter) {
    const uint32_t pid = waiter->process->pid;
    const bool names_its_taker = waiter->holds.count == 1 && waiter->holds.items->tid == waiter->may_be_owner;
    if ((waiter->kind == WAIT_FUTEX || waiter->kind == WAIT_LOOP) &&
        (names_its_taker || is_homemade_lock(hang, waiter))) {
        waiter->kind = WAIT_LOCK;
    }
    if (waiter->kind < WAIT_SEMAPHORE) {
        waiter->holds.count = 0;
    } else if (waiter->kind == WAIT_SEMAPHORE) {
        drop_fellow_waiters(hang, waiter);
    } else if (waiter->kind == WAIT_CHILD) {
        add_children(hang, waiter);
    } else if (waiter->owner != 0 && hang_find(hang, pid, waiter->owner) != NULL &&
               (waiter->holds.count == 0 || waiter->holds.items->tid != waiter->owner)) {
        waiter->holds.count = 0;
        VECTOR_PUSH(&waiter->holds, (struct hold){.pid = pid, .tid = waiter->owner});
    }
}

static bool is_holder_stuck(const struct hang *hang, const struct hold *hold) {
    bool is_stuck = hang_find(hang, hold->pid, hold->tid) != NULL;
    VECTOR_EACH(other, &hang->waiters) {
        is_stuck &= other->is_stuck || other->process->pid != hold->pid ||
                    (hold->tid != 0 && hold->tid != other->step.tid);
    }
    return is_stuck;
}

/* One stuck holder is enough to keep a lock. A child or the far end of a pipe is any of several; and whatever
 * has no holder can be notified by any thread that can reach it. */
static bool stays_stuck(const struct hang *hang, const struct waiter *waiter) {
    bool is_any = false;
    bool is_all = waiter->holds.count > 0;
    VECTOR_EACH(hold, &waiter->holds) {
        const bool is_stuck = is_abandoned(waiter, hold) || is_holder_stuck(hang, hold);
        is_any |= is_stuck;
        is_all &= is_stuck;
    }
    if (waiter->kind > WAIT_SEMAPHORE && (waiter->holds.count > 0 || !is_lock(waiter->kind))) {
        return waiter->kind <= WAIT_JOIN ? is_any : is_all;
    }
    is_all = true;
    VECTOR_EACH(other, &hang->waiters) {
        is_all &= other->is_stuck ||
                  (waiter->word.mapping.kind == MAPPING_OBJECT ? other->image != waiter->image
                                                               : other->process != waiter->process);
    }
    return is_all;
}

void graph_complete(struct hang *hang) {
    VECTOR_EACH(waiter, &hang->waiters) {
        complete_holds(hang, waiter);
        waiter->is_stuck = waiter->kind > WAIT_OTHER;
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        VECTOR_EACH(waiter, &hang->waiters) {
            if (waiter->is_stuck && !stays_stuck(hang, waiter)) {
                waiter->is_stuck = false;
                has_changed = true;
            }
        }
    }
}

static bool holds_against(const struct waiter *holder, const struct waiter *waiter, const struct hold *hold) {
    return holder->is_stuck && holder->process->pid == hold->pid &&
           (hold->tid == 0 || hold->tid == holder->step.tid) && !is_abandoned(waiter, hold);
}

/* The shortest, by a search in breadth. `reached` has for each waiter the link by which it was found. */
static struct chain cycle_through(const struct hang *hang, struct waiter *start) {
    struct link *reached = heap_allocate(hang->waiters.count * sizeof *reached);
    const struct link *closing = &reached[start - hang->waiters.items];
    VECTOR(struct waiter *) queue = {0};
    VECTOR_PUSH(&queue, start);
    for (size_t next = 0; next < queue.count && closing->waiter == NULL; next++) {
        struct waiter *waiter = queue.items[next];
        VECTOR_EACH(hold, &waiter->holds) {
            VECTOR_EACH(holder, &hang->waiters) {
                if (holds_against(holder, waiter, hold) &&
                    reached[holder - hang->waiters.items].waiter == NULL) {
                    reached[holder - hang->waiters.items] = (struct link){waiter, hold};
                    VECTOR_PUSH(&queue, holder);
                }
            }
        }
    }
    struct chain chain = {0};
    for (const struct link *link = closing; link->waiter != NULL && chain.count < LONGEST_CHAIN;
         link = &reached[link->waiter - hang->waiters.items]) {
        memmove(chain.links + 1, chain.links, chain.count++ * sizeof *link);
        chain.links[0] = *link;
        if (link->waiter == start) {
            break;
        }
    }
    free(queue.items);
    free(reached);
    return chain;
}

struct chain graph_find_cycle(const struct hang *hang) {
    struct chain chain = {0};
    VECTOR_EACH(waiter, &hang->waiters) {
        const struct chain found = waiter->is_stuck ? cycle_through(hang, waiter) : (struct chain){0};
        chain = found.count > 0 && (chain.count == 0 || found.count < chain.count) ? found : chain;
    }
    return chain;
}

struct chain graph_find_abandoned(const struct hang *hang) {
    VECTOR_EACH(waiter, &hang->waiters) {
        VECTOR_EACH(hold, &waiter->holds) {
            if (is_abandoned(waiter, hold)) {
                return (struct chain){{{waiter, hold}}, 1};
            }
        }
    }
    return (struct chain){0};
}

struct chain graph_find_blocked_holder(const struct hang *hang) {
    VECTOR_EACH(waiter, &hang->waiters) {
        VECTOR_EACH(hold, &waiter->holds) {
            struct waiter *holder = hang_find(hang, hold->pid, hold->tid);
            if (waiter->is_stuck && is_lock(waiter->kind) && holder != NULL && holder->is_stuck &&
                !is_lock(holder->kind)) {
                return (struct chain){{{waiter, hold}, {holder, NULL}}, 2};
            }
        }
    }
    return (struct chain){0};
}
