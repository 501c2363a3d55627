#include "host/why/python/switches.h"

#include "host/ask/engine/pieces.h"
#include "host/ask/engine/points.h"
#include "host/languages/python_objects.h"

#include <stdlib.h>

#define MOST_SWITCHES (1U << 20)
#define BYTES_OF_NUMBER 32

struct search {
    struct python python; /* only for its layout */
    uint64_t slot;
    struct moment_name end;
    uint32_t image;
    struct switches switches;
    uint32_t last_tid;
    bool was_switch;
    uint64_t number; /* before the last write */
    uint64_t change; /* by the one before that */
};

static void plan(struct walk *walk, struct point *point, struct point_plan *plan) {
    (void)walk;
    point_plan_referent(plan, ((const struct search *)point->data)->slot, BYTES_OF_NUMBER);
}

/* A hit comes before its write, so it tells what the last one did. Whatever is no number is taken for some.
 */
static void hit(struct walk *walk, struct point *point, const struct sighting *sighting) {
    struct search *search = point->data;
    const struct position *position = walk_position(walk);
    int64_t number = 0;
    search->python.program = &sighting->program;
    python_integer(&search->python, program_word(&sighting->program, search->slot), &number);
    const uint64_t change = (uint64_t)number - search->number;
    if (search->was_switch) {
        search->switches.items[search->switches.count - 1].is_odd = change != search->change;
    }
    search->number = (uint64_t)number;
    search->change = change;
    search->was_switch = search->last_tid != 0 && search->last_tid != position->thread->tid &&
                         search->switches.count < MOST_SWITCHES &&
                         moment_name_is_before(position->moment, search->end);
    search->last_tid = position->thread->tid;
    if (search->was_switch) {
        VECTOR_PUSH(&search->switches, (struct thread_switch){position->moment, position->thread->tid, true});
    }
}

static bool observes(void *context, const struct turn *turn) {
    struct walk *walk = context;
    const struct search *search = walk->context;
    const struct position *position = walk_position(walk);
    const bool is_there =
        position->thread->pid == search->end.pid && position->replica->image->stream == search->image;
    (void)turn;
    walk->tour.is_over |= is_there && position->moment.event > search->end.event;
    tour_watch(&walk->tour, &(struct watchpoint){search->slot, sizeof search->slot, WATCH_CHANGE}, is_there);
    return true;
}

static void begin(struct walk *walk) {
    static const struct point_kind kind = {.plan = plan, .hit = hit};
    points_add_watch(walk, &kind, walk->context);
}

/* The slot may have had other uses before, so the latest come first. */
static int compare_switches(const void *first, const void *second) {
    const struct thread_switch *one = first;
    const struct thread_switch *other = second;
    return one->is_odd != other->is_odd ? other->is_odd - one->is_odd
                                        : moment_name_is_before(one->moment, other->moment) -
                                              moment_name_is_before(other->moment, one->moment);
}

struct switches switches_find(struct visit *visit, uint64_t slot, struct moment_name end) {
    struct search search = {{.layout = interpreter_python(visit->interpreter)->layout},
                            slot,
                            end,
                            .image = session_image(visit->session)->stream};
    visit_leave(visit);
    pieces_walk(visit->inquiry, &(struct walk_plan){.calls = {.observes = observes, .hit = points_hit},
                                                    .pid = end.pid,
                                                    .begin = begin,
                                                    .finish = points_close,
                                                    .context = &search});
    VECTOR_SORT(&search.switches, compare_switches);
    return search.switches;
}
