/* A watchpoint's hit comes before its write, so what one write left is learnt at the next, or when the
 * process next stands still. */
#include "host/why/hang_words.h"

#include "host/ask/engine/call_tracker.h"
#include "host/ask/engine/pieces.h"
#include "host/why/hang_files.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#define MOST_HOLDS 64

/* Of Rust's RwLock: the bits that count its readers. All are set for a writer. */
#define READERS_MASK 0x3fffffffU

/* A waiter's word, in the running process. */
struct view {
    struct waiter *waiter;
    uint64_t address; /* 0 if that does not have it */
    uint64_t value;
    bool is_known;
};

struct search {
    struct hang *hang;
    VECTOR(struct view) views;
    struct deed writer; /* of a change that is yet to be seen */
    struct hang_files *files;
};

/* A function of glibc's, whose first argument is an object of so many bytes. */
struct function {
    const char *name;
    uint8_t object_bytes;
    enum wait_kind waits; /* WAIT_NONE if it notifies or unlocks */
};

#define RWLOCK_BYTES 56
#define CONDITION_VARIABLE_BYTES 48
#define BARRIER_BYTES 20

static const struct function functions[] = {
    {"pthread_cond_wait", CONDITION_VARIABLE_BYTES, WAIT_CONDITION},
    {"pthread_cond_signal", CONDITION_VARIABLE_BYTES, WAIT_NONE},
    {"pthread_cond_broadcast", CONDITION_VARIABLE_BYTES, WAIT_NONE},
    {"pthread_barrier_wait", BARRIER_BYTES, WAIT_BARRIER},
    {"sem_wait", 1, WAIT_SEMAPHORE},
    {"sem_trywait", 1, WAIT_SEMAPHORE},
    {"sem_timedwait", 1, WAIT_SEMAPHORE},
    {"sem_clockwait", 1, WAIT_SEMAPHORE},
    {"pthread_rwlock_rdlock", RWLOCK_BYTES, WAIT_READ_LOCK},
    {"pthread_rwlock_tryrdlock", RWLOCK_BYTES, WAIT_READ_LOCK},
    {"pthread_rwlock_timedrdlock", RWLOCK_BYTES, WAIT_READ_LOCK},
    {"pthread_rwlock_clockrdlock", RWLOCK_BYTES, WAIT_READ_LOCK},
    {"pthread_rwlock_wrlock", RWLOCK_BYTES, WAIT_WRITE_LOCK},
    {"pthread_rwlock_trywrlock", RWLOCK_BYTES, WAIT_WRITE_LOCK},
    {"pthread_rwlock_timedwrlock", RWLOCK_BYTES, WAIT_WRITE_LOCK},
    {"pthread_rwlock_clockwrlock", RWLOCK_BYTES, WAIT_WRITE_LOCK},
    {"pthread_rwlock_unlock", RWLOCK_BYTES, WAIT_NONE},
};

static struct search *search_of(void *walk) {
    return ((struct walk *)walk)->context;
}

static struct deed present_deed(const struct walk *walk) {
    const struct position *position = walk_position(walk);
    return (struct deed){position->moment, position->next_event, position->thread->tid};
}

static void take(struct holds *holds, struct deed deed, bool is_shared) {
    if (holds->count == MOST_HOLDS) {
        memmove(holds->items, holds->items + 1, --holds->count * sizeof *holds->items);
    }
    VECTOR_PUSH(holds, (struct hold){deed.moment.pid, deed.tid, is_shared, .taken = deed});
}

/* Its own latest, or else the oldest. */
static void release(struct holds *holds, uint32_t tid) {
    size_t found = 0;
    for (size_t index = 0; index < holds->count; index++) {
        found = holds->items[index].tid == tid ? index : found;
    }
    if (holds->count > 0) {
        memmove(holds->items + found, holds->items + found + 1,
                (--holds->count - found) * sizeof *holds->items);
    }
}

static void note_change(struct waiter *waiter, struct deed writer, uint64_t old, uint64_t new) {
    struct holds *holds = &waiter->holds;
    const enum word_rule rule = waiter->word.rule;
    waiter->word.last_change = writer;
    if (rule == HELD_IF_NOT_ZERO || rule == HELD_IF_NOT_POSITIVE) {
        const bool was_held = rule == HELD_IF_NOT_ZERO ? old != 0 : (int32_t)old <= 0;
        const bool is_held = rule == HELD_IF_NOT_ZERO ? new != 0 : (int32_t) new <= 0;
        holds->count = is_held && was_held ? holds->count : 0;
        if (is_held && !was_held) {
            take(holds, writer, false);
        }
    } else if (rule != HELD_BY_CALLS) {
        const int64_t more = rule == HELD_BY_COUNT
                                 ? (int64_t)(new &READERS_MASK) - (int64_t)(old & READERS_MASK)
                                 : (int64_t)old - (int64_t) new;
        if (more > 0) {
            take(holds, writer, rule == HELD_BY_COUNT && (new &READERS_MASK) != READERS_MASK);
        } else if (more < 0) {
            release(holds, writer.tid);
        }
        holds->count = rule == HELD_BY_COUNT && (new &READERS_MASK) == 0 ? 0 : holds->count;
    }
}

static void settle(struct search *search, const struct program *program) {
    VECTOR_EACH(view, &search->views) {
        uint64_t value = 0;
        if (view->address != 0 && program_read(program, view->address, &value, view->waiter->word.size)) {
            if (view->is_known && value != view->value && deed_is_known(search->writer)) {
                note_change(view->waiter, search->writer, view->value, value);
            }
            view->value = value;
            view->is_known = true;
        }
    }
    search->writer = (struct deed){0};
}

static void settle_live(void *walk) {
    const struct program program = walk_program(walk);
    settle(search_of(walk), &program);
}

static void after_run(void *walk) {
    if (deed_is_known(search_of(walk)->writer)) {
        settle_live(walk);
    }
}

static void plan_write(struct walk *walk, struct point *point, struct point_plan *plan) {
    (void)point;
    VECTOR_EACH(view, &search_of(walk)->views) {
        if (view->address != 0) {
            point_plan_memory(plan, view->address, view->waiter->word.size);
        }
    }
}

static void hit_write(struct walk *walk, struct point *point, const struct sighting *sighting) {
    (void)point;
    settle(search_of(walk), &sighting->program);
    search_of(walk)->writer = present_deed(walk);
}

/* Shared memory may be anywhere in any process. A child of a fork has what its parent had. */
static uint64_t address_in(const struct view *view, const struct replica *replica, uint32_t pid) {
    const struct waiter *waiter = view->waiter;
    const struct word *word = &waiter->word;
    if (word->mapping.kind != MAPPING_OBJECT) {
        return replica->image->stream == waiter->image &&
                       (pid == waiter->process->pid ||
                        (pid == waiter->process->parent && !deed_is_known(waiter->forked)))
                   ? word->address
                   : 0;
    }
    const uint64_t offset = word->mapping.offset + (word->address - word->mapping.start);
    FOR_EACH_MAPPING(entry, &replica->map, 0, USER_ADDRESS_END) {
        if (entry->kind == MAPPING_OBJECT && entry->id == word->mapping.id &&
            offset - entry->offset < entry->end - entry->start) {
            return entry->start + (offset - entry->offset);
        }
    }
    return 0;
}

static void watch(struct walk *walk) {
    struct search *search = search_of(walk);
    const struct position *position = walk_position(walk);
    struct watchpoint watchpoints[MAX_WATCHPOINTS];
    size_t count = 0;
    VECTOR_EACH(view, &search->views) {
        const uint64_t address = address_in(view, position->replica, position->thread->pid);
        if (address != view->address) {
            hooks_forget_plan(&walk->tour.hooks, WATCH_HOOK);
        }
        view->address = address;
        if (address != 0 && count < MAX_WATCHPOINTS) {
            watchpoints[count++] = (struct watchpoint){address, view->waiter->word.size, WATCH_CHANGE};
        }
    }
    tour_watch(&walk->tour, watchpoints, count);
}

static bool observes(void *context, const struct turn *turn) {
    struct walk *walk = context;
    struct search *search = search_of(walk);
    walk->tour.is_over |= turn->event->number > search->hang->end;
    if (search->files != NULL) {
        hang_files_meet_turn(search->files, turn);
    }
    watch(walk);
    return true;
}

static bool enter_function(struct walk *walk, struct tracked_call *call, const struct sighting *sighting) {
    const struct function *function = call->function->data;
    const uint64_t object = sighting->frame.registers.value[RDI];
    const struct deed deed = present_deed(walk);
    bool is_relevant = false;
    VECTOR_EACH(view, &search_of(walk)->views) {
        struct waiter *waiter = view->waiter;
        if (view->address == 0 || view->address - object >= function->object_bytes ||
            waiter->registers.value[RAX] != SYS_futex || waiter->word.rule == HELD_BY_COUNT ||
            waiter->kind == WAIT_LOCK || waiter->kind == WAIT_JOIN) {
            continue;
        }
        is_relevant = true;
        waiter->kind =
            function->waits != WAIT_NONE && deed.tid == waiter->step.tid ? function->waits : waiter->kind;
        const enum word_rule rule = function->waits == WAIT_SEMAPHORE ? HELD_BY_TAKING_ONE : HELD_BY_CALLS;
        waiter->holds.count = waiter->word.rule == rule ? waiter->holds.count : 0;
        waiter->word.rule = rule;
        if (function->waits == WAIT_NONE && function->object_bytes == RWLOCK_BYTES) {
            release(&waiter->holds, deed.tid);
        } else if (function->waits == WAIT_NONE) {
            waiter->word.notification = deed;
            waiter->word.notification_count++;
            waiter->word.was_woken = false;
        }
    }
    call->data[0] = object;
    return is_relevant;
}

/* The step is the return, as others may have held the lock for all of the call. */
static void leave_locking(struct walk *walk, const struct tracked_call *call,
                          const struct sighting *sighting) {
    if (sighting == NULL || (int)sighting->frame.registers.value[RAX] != 0) {
        return;
    }
    const struct function *function = call->function->data;
    struct deed deed = present_deed(walk);
    deed.moment.steps -=
        deed.moment.steps > 0; /* still within it, so that the caller is at the call's line */
    VECTOR_EACH(view, &search_of(walk)->views) {
        if (view->waiter->word.rule == HELD_BY_CALLS && view->address - call->data[0] < RWLOCK_BYTES) {
            take(&view->waiter->holds, deed, function->waits == WAIT_READ_LOCK);
        }
    }
}

static void meet_code(void *context, struct code_group *group) {
    static const struct call_kind plain = {.is_seen_at_entry = true, .enter = enter_function};
    static const struct call_kind locking = {
        .is_seen_at_entry = true, .enter = enter_function, .leave = leave_locking};
    bool is_needed = false;
    VECTOR_EACH(waiter, &search_of(context)->hang->waiters) {
        is_needed |= waiter->word.address != 0 && waiter->registers.value[RAX] == SYS_futex &&
                     waiter->kind != WAIT_LOCK && waiter->kind != WAIT_JOIN;
    }
    for (const struct function *function = functions; is_needed && function < functions + COUNT_OF(functions);
         function++) {
        const bool locks = function->object_bytes == RWLOCK_BYTES && function->waits != WAIT_NONE;
        call_tracker_add_symbol(context, group, function->name, locks ? &locking : &plain, (void *)function);
    }
}

static bool wants_event(void *walk, const struct event_record *event) {
    return event->syscall == SYS_futex || (search_of(walk)->files != NULL && hang_files_want(event));
}

/* Rust's Condvar, and any futex of the program's own, is notified by the syscall alone. */
static void note_futex(struct walk *walk, const struct event_record *event, const uint64_t *value) {
    const int operation = (int)value[RSI] & FUTEX_CMD_MASK;
    VECTOR_EACH(view, &search_of(walk)->views) {
        struct word *word = &view->waiter->word;
        const bool is_near = word->rule == HELD_BY_CALLS && (view->address - value[RDI] == sizeof(uint32_t) ||
                                                             value[RDI] - view->address == sizeof(uint32_t));
        if (view->address == 0 || (view->address != value[RDI] && !is_near)) {
            continue;
        }
        if (operation != FUTEX_WAKE && operation != FUTEX_WAKE_BITSET) {
            word->was_woken |= event->tid == view->waiter->step.tid && event->result == 0;
        } else if (word->rule != HELD_BY_CALLS) {
            word->notification = present_deed(walk);
            word->notification_count++;
            word->was_woken = false;
        }
    }
}

static void before_event(void *context, const struct event_record *event) {
    struct walk *walk = context;
    struct search *search = search_of(walk);
    const struct thread_state *state = event->stop == STOP_START ? NULL : walk_thread_state(walk);
    if (state == NULL || event->number >= search->hang->end) {
        return;
    }
    const struct value_record *fork = event_find(event, RECORD_FORK);
    VECTOR_EACH(child, &search->hang->waiters) {
        if (fork != NULL && fork->value == child->process->stream) {
            child->forked = present_deed(walk);
        }
    }
    struct waiter *waiter = hang_find(search->hang, event->pid, event->tid);
    if (waiter != NULL && event->stop == STOP_SYSCALL_ENTRY && !walk_position(walk)->thread->is_in_syscall) {
        waiter->began = present_deed(walk);
    }
    if (event->stop == STOP_SYSCALL && event->syscall == SYS_futex) {
        note_futex(walk, event, state->registers.value);
    }
    if (search->files != NULL) {
        hang_files_before(search->files, walk, event, present_deed(walk));
    }
    hang_note_exit(search->hang, event, present_deed(walk));
    search->writer = present_deed(walk);
}

static void after_event(void *context, const struct event_record *event) {
    struct search *search = search_of(context);
    if (search->files != NULL && event->number < search->hang->end) {
        hang_files_after(search->files, context, event);
    }
    watch(context);
    settle_live(context);
}

static void begin(struct walk *walk) {
    static const struct point_kind kind = {.plan = plan_write, .hit = hit_write};
    points_add_watch(walk, &kind, NULL);
}

bool hang_trace_back(struct hang *hang) {
    struct inquiry *inquiry = hang->visit->inquiry;
    struct search search = {.hang = hang, .files = hang_files_open(hang)};
    uint32_t only_pid = hang->waiters.items->process->pid;
    VECTOR_EACH(waiter, &hang->waiters) {
        only_pid = waiter->process->pid == only_pid && search.files == NULL ? only_pid : 0;
        if (waiter->word.address != 0 && waiter->kind != WAIT_JOIN && !waiter->is_python) {
            VECTOR_PUSH(&search.views, (struct view){.waiter = waiter});
        }
    }
    visit_leave(hang->visit);
    pieces_walk(inquiry, &(struct walk_plan){.calls = {.observes = observes,
                                                       .meet_code = meet_code,
                                                       .hit = points_hit,
                                                       .after_run = after_run,
                                                       .wants_event = wants_event,
                                                       .before_event = before_event,
                                                       .after_event = after_event,
                                                       .end_thread = call_tracker_end_thread},
                                             .pid = only_pid,
                                             .begin = begin,
                                             .finish = call_tracker_close,
                                             .context = &search});
    if (search.files != NULL) {
        hang_files_close(search.files);
    }
    free(search.views.items);
    return !inquiry->is_over;
}
