#include "host/why/python_races.h"

#include "host/ask/python/ending.h"
#include "host/why/python/operands.h"
#include "host/why/python/switches.h"

#include <stdlib.h>
#include <string.h>

#define MOST_OPERATIONS_BACK 200
#define MOST_STORES_JUDGED 3
#define MOST_SWITCHES_JUDGED 32
#define MOVES_FOR_A_SWITCH 100

struct step *python_add_step(struct explanation *explanation, const struct python_point *point,
                             const char *what) {
    VECTOR_EACH(step, &explanation->steps) {
        if (!moment_name_is_before(step->moment, point->moment) &&
            !moment_name_is_before(point->moment, step->moment)) {
            return step;
        }
    }
    return explanation_add_seen(explanation, point->moment, point->moment.event + 1, point->tid, NULL, "%s",
                                what);
}

static struct step *add_access(struct explanation *explanation, const struct python_point *point,
                               const char *before, const char *name, const char *after) {
    char *what = heap_format("%s %s%s", before, name, after);
    struct step *step = python_add_step(explanation, point, what);
    free(what);
    return step;
}

static void blame(struct explanation *explanation, struct step *guilty) {
    VECTOR_EACH(step, &explanation->steps) {
        step->is_guilty = step == guilty;
    }
}

static const char *name_of(const struct hop *hop) {
    return hop->name != NULL ? hop->name : "it";
}

/* The modules by which a thread waits for another. */
static bool is_of_waiting(const char *name) {
    return strstr(name, "threading") != NULL || strstr(name, "queue") != NULL ||
           strstr(name, "concurrent") != NULL;
}

static bool calls_a_wait(const struct rewind *rewind, const struct python_point *point) {
    const struct python *python = rewind->python;
    const struct python_operation *operation = point_operation(point);
    bool does = false;
    for (int operand = python_operand_count(operation), left = 2;
         operation->action == ACTION_CALL && operand-- > 0 && left-- > 0;) {
        char *type = python_type_name(
            python,
            python_type_of(python, object_behind_method(python, rewind_operand(rewind, point, operand))),
            true);
        does |= is_of_waiting(type);
        free(type);
    }
    return does;
}

static bool is_waiting(const struct rewind *rewind, uint32_t tid) {
    const struct frame frame =
        python_describe_frame(rewind->python, rewind_frame_of(rewind, tid), PYTHON_STORED_UNIT);
    return frame.place->file != NULL && interpreter_file_is_of_system(frame.place->file) &&
           is_of_waiting(frame.place->file);
}

static bool stores_beyond_frame(const struct python_point *point) {
    const char action = point_operation(point)->action;
    return action == ACTION_STORE_ATTRIBUTE || action == ACTION_STORE_NAME || action == ACTION_STORE_CELL ||
           action == ACTION_STORE_ITEM;
}

/* Whether the operation at a point uses what a store went on to change. */
static bool uses(const struct rewind *rewind, const struct python_point *point, const struct hop *store) {
    const char action = point_operation(point)->action;

    if (store->slot == 0) {
        return action != ACTION_STORE_LOCAL && action != ACTION_LOAD_ATTRIBUTE &&
               operands_find(rewind, point, store->owner) >= 0;
    }
    if (!stores_beyond_frame(point)) {
        return operands_source(rewind, point, 0).slot == store->slot;
    }
    char *name = python_spell_operation(rewind->python, point->listing, point->index);
    char *later = python_spell_operation(rewind->python, store->reader.listing, store->reader.index);
    const bool is_same = name != NULL && later != NULL && strcmp(name, later) == 0 &&
                         (action == ACTION_STORE_NAME || action == ACTION_STORE_CELL ||
                          operands_find(rewind, point, store->owner) >= 0);
    free(name);
    free(later);
    return is_same;
}

/* A thread that starts the writer, or waits for something, expects a change. */
static bool find_earlier_use(struct rewind *rewind, const struct hop *store, struct python_point *point) {
    struct thread_view writer;
    *point = store->reader;
    if (point->listing == NULL || point->tid == store->point.tid ||
        !rewind_go_to(rewind, store->point.time) || is_waiting(rewind, point->tid)) {
        return false;
    }
    for (unsigned left = MOST_OPERATIONS_BACK;
         left > 0 && rewind_to_previous(rewind, point) && !calls_a_wait(rewind, point); left--) {
        if (point->time < store->point.time && uses(rewind, point, store)) {
            return session_find_thread(rewind->visit->session, store->point.tid, &writer);
        }
    }
    return false;
}

static bool find_use_and_use(struct origins *origins, const struct hop *store,
                             struct explanation *explanation) {
    struct python_point first;
    if (!find_earlier_use(origins->rewind, store, &first)) {
        return false;
    }
    const char *name = store->subject != NULL ? store->subject : name_of(store);

    add_access(explanation, &first, stores_beyond_frame(&first) ? "set" : "looked at", name, "");
    add_access(explanation, &store->reader, "used", name, " again");
    blame(explanation, store->what != NULL ? python_add_step(explanation, &store->point, store->what)
                                           : add_access(explanation, &store->point, "changed", name, ""));
    explanation->guilty_name = "the other thread's store";
    explanation_conclude(explanation, CAUSE_DATA_RACE,
                         "thread %u changed %s between two uses of it by thread %u", store->point.tid, name,
                         first.tid);
    return true;
}

static void tell_overwriting(struct explanation *explanation, const struct hop *read,
                             const struct python_point *lost, const struct python_point *overwriting,
                             const char *verb) {
    const char *name = name_of(read);
    char *seen = heap_format(" as %s", read->value);
    add_access(explanation, &read->point, verb, name, seen);
    add_access(explanation, lost, "changed", name, " meanwhile");
    blame(explanation, add_access(explanation, overwriting, "overwrote", name, ""));
    explanation->guilty_name = "the overwriting";
    explanation_conclude(explanation, CAUSE_DATA_RACE,
                         "thread %u %s %s, and wrote it only after thread %u had changed it", read->point.tid,
                         verb, name, lost->tid);
    free(seen);
}

/* To the next write of a slot. */
static bool find_next_writer(struct rewind *rewind, uint64_t slot, uint64_t *time,
                             struct python_point *point) {
    struct trap_set traps = {0};
    struct run_result result;
    if (!rewind_go_to(rewind, *time)) {
        return false;
    }
    trap_set_add_watchpoint(&traps, (struct watchpoint){slot, sizeof slot, WATCH_WRITE});
    if (!rewind_run(rewind, &traps, false, &result)) {
        return false;
    }
    *time = session_moment(rewind->visit->session).time;
    return rewind_to_point(rewind, result.tid, rewind_frame_of(rewind, result.tid), point);
}

/* Whether a frame went from a read to a later point in one call, without reading that again or waiting. */
static bool goes_straight(struct rewind *rewind, const struct hop *read, struct python_point point) {
    const bool is_same_frame = point.frame == read->point.frame && point.tid == read->point.tid;
    for (unsigned left = is_same_frame ? MOST_OPERATIONS_BACK : 0;
         left > 0 && point.time > read->point.time && rewind_to_previous(rewind, &point) &&
         !calls_a_wait(rewind, &point);
         left--) {
        if (point.index == read->point.index) {
            return point.time == read->point.time;
        }
    }
    return false;
}

static bool find_test_and_set(struct origins *origins, const struct hop *store,
                              struct explanation *explanation) {
    struct rewind *rewind = origins->rewind;
    struct origins tested = {rewind, origins->own_file, .stays_in_frame = true};
    bool is_found = false;
    origins_add_tests(&tested, store->point, 0);
    origins_follow(&tested);
    VECTOR_EACH(read, &tested.hops) {
        uint64_t time = read->point.time;
        struct python_point other;
        if (is_found || read->kind != HOP_READ || !find_next_writer(rewind, read->slot, &time, &other) ||
            other.tid == read->point.tid) {
            continue;
        }
        struct python_point own = other;
        for (unsigned left = MOST_SWITCHES_JUDGED;
             left > 0 && own.tid != read->point.tid && find_next_writer(rewind, read->slot, &time, &own);
             left--) {
        }
        is_found = own.tid == read->point.tid && goes_straight(rewind, read, own);
        if (is_found) {
            tell_overwriting(explanation, read, &other, &own, "tested");
        }
    }
    origins_close(&tested);
    return is_found;
}

bool python_find_interleaving(struct origins *origins, struct explanation *explanation) {
    unsigned judged = 0;
    VECTOR_EACH(hop, &origins->hops) {
        if (hop->kind == HOP_STORE && hop->remove <= 1 && judged++ < MOST_STORES_JUDGED &&
            (find_use_and_use(origins, hop, explanation) || find_test_and_set(origins, hop, explanation))) {
            return true;
        }
    }
    return false;
}

/* The session stands before a write of the store's slot, and another thread made the one before. */
static bool judge_switch(struct visit *visit, const struct origins *origins, const struct hop *store,
                         uint32_t tid, struct explanation *explanation) {
    struct rewind rewind = rewind_open(visit, MOVES_FOR_A_SWITCH);
    struct origins inputs = {&rewind, origins->own_file, .stays_in_frame = true};
    struct python_point overwriting;
    struct python_point lost;
    bool is_found = false;
    if (rewind_to_point(&rewind, tid, rewind_frame_of(&rewind, tid), &overwriting)) {
        origins_add_operands(&inputs, &overwriting, 0);
    }
    if (inputs.leads.count > 0 && rewind_to_writer(&rewind, store->slot, &lost) && lost.tid != tid) {
        origins_follow(&inputs);
        VECTOR_EACH(read, &inputs.hops) {
            if (!is_found && read->kind == HOP_READ && read->slot == store->slot &&
                read->owner == store->owner && read->point.tid == tid && read->point.time < lost.time) {
                is_found = true;
                tell_overwriting(explanation, read, &lost, &overwriting, "read");
            }
        }
    }
    origins_close(&inputs);
    rewind_close(&rewind);
    return is_found;
}

bool python_find_lost_update(struct origins *origins, struct explanation *explanation) {
    struct visit *visit = origins->rewind->visit;
    const struct hop *store = NULL;
    VECTOR_EACH(hop, &origins->hops) {
        store = store == NULL && hop->kind == HOP_STORE && hop->slot != 0 && hop->is_computed ? hop : store;
    }
    if (store == NULL) {
        return false;
    }
    const struct moment_name end =
        store->reader.listing != NULL ? store->reader.moment : explanation->failure.moment;
    struct switches switches = switches_find(visit, store->slot, end);
    bool is_found = false;
    for (size_t index = 0;
         !is_found && index < min_u64(switches.count, MOST_SWITCHES_JUDGED) && !visit->inquiry->is_over;
         index++) {
        const struct thread_switch *next = &switches.items[index];
        is_found = python_visit_move(visit, next->moment, next->tid) && visit->interpreter != NULL &&
                   judge_switch(visit, origins, store, next->tid, explanation);
    }
    if (!is_found && switches.count > MOST_SWITCHES_JUDGED) {
        inquiry_note(
            visit->inquiry,
            "threads took turns to write %s %zu times, and only %d of those were checked for a lost update",
            name_of(store), switches.count, MOST_SWITCHES_JUDGED);
    }
    free(switches.items);
    return is_found;
}
