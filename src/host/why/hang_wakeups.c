#include "host/why/hang_wakeups.h"

#include "host/session/movement.h"
#include "host/session/seek.h"
#include "host/why/hang_names.h"
#include "host/why/touches.h"

#include <stdlib.h>
#include <string.h>

/* How far before the notification its news is looked for, in instructions. */
#define LOOKING_BACK 3000
#define MOST_STORES 16
#define MOST_READS 256

/* Stores this far below the stack pointer were to frames that have gone. */
#define DEAD_STACK (64 * KIB)

struct store {
    struct touch touch;
    struct moment moment;
};

struct stores {
    struct store *items;
    size_t count;
    size_t capacity;
    bool are_all; /* the search reached the taking of a lock, or the start of the thread */
};

static bool seek(struct visit *visit, enum goal_kind kind, uint32_t tid, uint64_t number) {
    return session_seek(visit->session, (struct goal){kind, tid, .number = number}).reason ==
               STOPPED_AT_GOAL &&
           session_find_thread(visit->session, tid, &visit->thread);
}

static bool is_locking(const struct place *place) {
    for (; place != NULL && place->function != NULL; place = place->outer) {
        const char *mutex = strstr(place->function, "::Mutex");
        if (strstr(place->function, "pthread_mutex_lock") != NULL ||
            (mutex != NULL && strstr(mutex, "::lock") != NULL)) {
            return true;
        }
    }
    return false;
}

/* What such functions do to memory is no news. */
static bool is_synchronising(struct visit *visit, uint32_t tid) {
    static const char *const parts[] = {"pthread_mutex", "pthread_cond",   "::Mutex",
                                        "::Condvar",     "::poison::Flag", NULL};
    return visit_look(visit, tid) && stack_mentions(&visit->frames, parts);
}

/* What was written before the notifier took its lock is no part of the news. */
static void note_instruction(struct visit *visit, uint64_t stack_pointer, struct stores *stores) {

    const struct program *program = session_program(visit->session);
    const uint64_t pc = visit->thread.registers.value[RIP];
    const struct placed_module code = modules_at(visit->inquiry->modules, program->mappings, pc);
    const struct place *place = places_at(code.module, pc - code.bias);
    const struct touch touch = touch_of(program, &visit->thread.registers);
    if (is_locking(place)) {
        stores->count = 0;
        stores->are_all = true;
    }
    if (touch.writes && touch.size > 0 && stack_pointer - touch.address - 1 >= DEAD_STACK &&
        (code.module == NULL || !module_is_of_system(code.module)) &&
        !is_synchronising(visit, visit->thread.tid)) {
        VECTOR_PUSH(stores, (struct store){touch, session_moment(visit->session)});
    }
}

static bool find_stores(struct visit *visit, const struct waiter *waiter, struct stores *stores) {
    const struct deed notification = waiter->word.notification;
    if (!visit_move(visit, notification.moment, notification.tid)) {
        return false;
    }
    const uint64_t end = visit->thread.ticks;
    const uint64_t stack_pointer = visit->thread.registers.value[RSP];
    stores->are_all = end <= LOOKING_BACK;
    for (uint64_t ticks = end - min_u64(end, LOOKING_BACK) + 1; ticks < end; ticks++) {
        if (!seek(visit, GOAL_TICKS, notification.tid, ticks)) {
            return false;
        }
        note_instruction(visit, stack_pointer, stores);
    }
    /* The word that is waited on may itself be changed, as Rust's Condvar is. */
    size_t kept = 0;
    for (size_t index = stores->count - min_u64(stores->count, MOST_STORES); index < stores->count; index++) {
        stores->items[kept] = stores->items[index];
        kept += stores->items[index].touch.address != waiter->word.address || waiter->kind != WAIT_CONDITION;
    }
    stores->count = kept;
    return true;
}

static bool was_stored(const struct stores *stores, uint64_t address, uint64_t time) {
    bool is_found = false;
    VECTOR_EACH(store, stores) {
        is_found |= address - store->touch.address < store->touch.size && store->moment.time < time;
    }
    return is_found;
}

static struct trap_set watch_reads(const struct stores *stores) {
    struct trap_set traps = {.passed_signals = UINT64_MAX};
    VECTOR_EACH(store, stores) {
        trap_set_add_watchpoint(&traps,
                                (struct watchpoint){store->touch.address, store->touch.size, WATCH_READ});
    }
    return traps;
}

/* Goes back from the wait to just before the waiter's last look at any of that memory. Returns its address;
 * or 0 if there was none; or UINT64_MAX if that cannot be told. */
static uint64_t go_to_last_look(struct visit *visit, const struct waiter *waiter,
                                const struct stores *stores) {
    struct trap_set traps = watch_reads(stores);
    uint64_t address = UINT64_MAX;
    bool goes_on = visit_move(visit, waiter->began.moment, waiter->step.tid);
    for (unsigned count = 0; goes_on && count < MOST_READS; count++) {
        const struct run_result result =
            session_move(visit->session, &traps, (struct movement){.is_reverse = true});
        goes_on = result.reason == STOPPED_BY_WATCHPOINT;
        address = result.reason == STOPPED_AT_END ? 0 : address;
        if (goes_on && result.tid == waiter->step.tid && !is_synchronising(visit, result.tid)) {
            address = result.watch_address;
            goes_on = false;
        }
    }
    trap_set_clear(&traps);
    return address;
}

static void add_store(struct visit *visit, const struct store *store, uint32_t tid, const char *name,
                      struct explanation *explanation) {
    if (seek(visit, GOAL_TIME, tid, store->moment.time + 1)) {
        uint64_t value = 0;
        session_read(visit->session, store->touch.address, &value, min_u64(store->touch.size, sizeof value));
        explanation_add_seen(explanation, moment_name_of(store->moment), store->moment.event + 1, tid, NULL,
                             "set %s to %lu", name, value);
    }
}

bool wakeup_was_lost(struct hang *hang, const struct waiter *waiter, struct explanation *explanation) {
    struct visit *visit = hang->visit;
    const struct deed notification = waiter->word.notification;
    if (!deed_is_known(notification) || !deed_is_known(waiter->began) || waiter->word.was_woken ||
        notification.tid == waiter->step.tid || notification.moment.pid != waiter->began.moment.pid ||
        !moment_name_is_before(notification.moment, waiter->began.moment)) {
        return false;
    }
    struct stores stores = {0};
    bool is_lost =
        find_stores(visit, waiter, &stores) && (stores.are_all || waiter->word.notification_count == 1);
    const uint64_t address = is_lost && stores.count > 0 ? go_to_last_look(visit, waiter, &stores) : 0;
    is_lost = is_lost && address != UINT64_MAX &&
              (address == 0 || !was_stored(&stores, address, session_moment(visit->session).time));
    char *name = is_lost && address != 0 ? hang_name_of(visit, address) : NULL;
    if (name != NULL) {
        explanation_add_here(explanation, visit, waiter->step.tid, "last looked at %s", name);
        VECTOR_EACH(store, &stores) {
            if (address - store->touch.address < store->touch.size) {
                add_store(visit, store, notification.tid, name, explanation);
            }
        }
        free(name);
    }
    free(stores.items);
    return is_lost;
}
