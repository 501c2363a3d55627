#include "host/hunt/schedule.h"

#include <stdio.h>

#include "host/base/json.h"
#include "host/base/text.h"

#define MOST_SWITCHES_SHOWN 20

/* A reader of a log, which stops each time that a thread takes over from another. */
struct changes {
    const struct aim_log *log;
    uint32_t next;
    VECTOR(struct aim_visit) waiters;
    const struct aim_visit *runner; /* the visit from which the present thread went on; NULL at first */
};

static struct aim_visit *find_waiter(const struct changes *changes, uint16_t thread) {
    VECTOR_EACH(waiter, &changes->waiters) {
        if (waiter->thread == thread) {
            return waiter;
        }
    }
    return NULL;
}

static void forget_waiter(struct changes *changes, uint16_t thread) {
    for (size_t index = changes->waiters.count; index-- > 0;) {
        if (changes->waiters.items[index].thread == thread) {
            VECTOR_REMOVE(&changes->waiters, index);
        }
    }
}

/* `held` is where the last thread waits. Its aim is NO_AIM if it could not go on. */
static bool next_change(struct changes *changes, struct aim_visit *held) {
    while (changes->next < changes->log->count) {
        const struct aim_note *note = &changes->log->notes[changes->next++];
        forget_waiter(changes, note->visit.thread);
        if (!note->is_leaving) {
            VECTOR_PUSH(&changes->waiters, note->visit);
        } else if (changes->runner == NULL || changes->runner->thread != note->visit.thread) {
            const struct aim_visit *waiter =
                changes->runner == NULL ? NULL : find_waiter(changes, changes->runner->thread);
            *held = waiter != NULL ? *waiter : (struct aim_visit){.aim = NO_AIM};
            changes->runner = &note->visit;
            return true;
        }
    }
    return false;
}

void schedule_script(const struct aim_log *log, struct aim_plan *plan) {
    struct changes changes = {.log = log};
    plan->order = AIM_SCRIPTED;
    plan->held = (struct thread_set){0};
    plan->step_count = 0;
    for (struct aim_visit held; plan->step_count < MAX_AIM_STEPS && next_change(&changes, &held);) {
        if (held.aim != NO_AIM) {
            plan->steps[plan->step_count - 1] = held;
        }
        plan->steps[plan->step_count++] = (struct aim_visit){changes.runner->thread, NO_AIM, 0};
    }
    free(changes.waiters.items);
}

static const struct aim_visit *oldest_waiter(const struct changes *changes) {
    const struct aim_visit *oldest = NULL;
    VECTOR_EACH(waiter, &changes->waiters) {
        oldest = oldest == NULL || waiter->thread < oldest->thread ? waiter : oldest;
    }
    return oldest;
}

/* If no thread was stopped on its way, it is the order in which they began that matters. Then the switches
 * are those at which one overtook an older, or failing that the first at which any was kept waiting. */
enum strictness { STOPPED, OVERTAKEN, KEPT_WAITING };

/* Any other stop was only a thread's waiting its turn behind one that had run out of patience. */
static bool is_in_script(const struct aim_plan *plan, struct aim_visit held) {
    for (const struct aim_visit *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (step->thread == held.thread && step->aim == held.aim && step->count == held.count) {
            return true;
        }
    }
    return false;
}

static void find_switches(struct schedule *schedule, const struct aim_plan *plan, const struct aim_log *log,
                          enum strictness strictness) {
    struct changes changes = {.log = log};
    for (struct aim_visit held; next_change(&changes, &held);) {
        const struct aim_visit *oldest = oldest_waiter(&changes);
        held.aim = is_in_script(plan, held) ? held.aim : NO_AIM;
        if (oldest != NULL &&
            (strictness == OVERTAKEN ? oldest->thread < changes.runner->thread
                                     : strictness == KEPT_WAITING && schedule->switches.count == 0)) {
            held = *oldest;
        }
        if (held.aim != NO_AIM) {
            VECTOR_PUSH(&schedule->switches,
                        (struct forced_switch){{.visit = held}, {.visit = *changes.runner}});
        }
    }
    free(changes.waiters.items);
}

static void locate(struct schedule_place *place, const struct aim_plan *plan, const struct guide *guide,
                   const char *trace) {
    const struct aim *aim = &plan->aims[place->visit.aim];
    guide->locate(trace, aim, &place->line, &place->function);
    place->is_split = aim->operand.size != 0;
}

void schedule_describe(struct schedule *schedule, const struct aim_plan *plan, const struct aim_log *log,
                       const struct guide *guide, const char *trace) {
    schedule->is_known = true;
    for (enum strictness strictness = STOPPED; strictness <= KEPT_WAITING && schedule->switches.count == 0;
         strictness++) {
        find_switches(schedule, plan, log, strictness);
    }
    VECTOR_EACH(change, &schedule->switches) {
        locate(&change->held, plan, guide, trace);
        locate(&change->runner, plan, guide, trace);
    }
}

char **schedule_held_lines(const struct schedule *schedule) {
    char **lines = heap_allocate((schedule->switches.count + 1) * sizeof *lines);
    VECTOR_EACH(change, &schedule->switches) {
        char **place = lines;
        while (change->held.line != NULL && *place != NULL && strcmp(*place, change->held.line) != 0) {
            place++;
        }
        *place = change->held.line != NULL ? change->held.line : *place;
    }
    return lines;
}

static void print_place(const struct schedule_place *place, const char *verb) {
    char *text =
        heap_format("%s%s%s", place->line == NULL ? "" : place->line, place->line == NULL ? "" : " in ",
                    place->function == NULL ? "an unknown place" : place->function);
    printf("thread %u %s %s", place->visit.thread + 1U, verb, text_make_printable(text));
    if (place->visit.count > 1) {
        printf(", on visit %u", place->visit.count);
    }
    puts(place->is_split ? ", between the load and the store of one instruction" : "");
    free(text);
}

void schedule_print(const struct schedule *schedule) {
    const size_t count = schedule->switches.count;
    if (!schedule->is_known) {
        printf(
            "Its schedule could not be reduced: in %lu more runs, none with a fixed order failed that way.\n",
            schedule->runs);
        return;
    }
    printf("After %lu more runs, it fails with %zu forced switch%s%s\n\n", schedule->runs, count,
           count == 1 ? "" : "es", count == 0 ? "." : ":");
    for (size_t index = 0; index < min_u64(count, MOST_SWITCHES_SHOWN); index++) {
        printf("%4zu. ", index + 1);
        print_place(&schedule->switches.items[index].held, "is held at");
        printf("      ");
        print_place(&schedule->switches.items[index].runner, "goes on from");
    }
    if (count > MOST_SWITCHES_SHOWN) {
        puts("      ... --json gives them all");
    }
    fputs(count == 0 ? "" : "\n", stdout);
}

static json_t *place_json(const struct schedule_place *place) {
    return json_pack("{si so? so? sI sb}", "thread", place->visit.thread + 1, "line",
                     place->line == NULL ? NULL : json_text(place->line), "function",
                     place->function == NULL ? NULL : json_text(place->function), "visit",
                     (json_int_t)place->visit.count, "split", place->is_split);
}

json_t *schedule_json(const struct schedule *schedule) {
    json_t *switches = schedule->is_known ? json_array() : NULL;
    VECTOR_EACH(change, &schedule->switches) {
        json_array_append_new(switches, json_pack("{so so}", "held", place_json(&change->held), "runs",
                                                  place_json(&change->runner)));
    }
    return switches;
}

void schedule_free(struct schedule *schedule) {
    VECTOR_EACH(change, &schedule->switches) {
        free(change->held.line);
        free(change->held.function);
        free(change->runner.line);
        free(change->runner.function);
    }
    free(schedule->switches.items);
}
