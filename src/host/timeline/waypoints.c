#include "host/timeline/waypoints.h"

#include "core/base/sys.h"

/* Each is a process. */
#define MOST_WAYPOINTS 512
/* While there is room no gap grows beyond this, so that a short move is quick after a long one too. */
#define COMFORTABLE_GAP (150 * MILLISECOND)
/* Nor beyond this fraction of its distance from the present. */
#define DISTANCE_PER_GAP 2

struct waypoint *waypoints_before(const struct waypoints *waypoints, uint64_t time) {
    size_t low = 0;
    size_t high = waypoints->points.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (waypoints->points.items[middle].time <= time) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return &waypoints->points.items[low];
}

static void release(struct waypoint *point) {
    checkpoint_drop(point->checkpoint);
    free(point->threads.items);
}

static void drop(struct waypoints *waypoints, struct waypoint *point) {
    size_t later = (size_t)(waypoints->points.items + --waypoints->points.count - point);
    if (later > 0) {
        point[1].lead += point->lead;
    }
    release(point);
    memmove(point, point + 1, later * sizeof *point);
}

/* The gap that dropping a waypoint would leave, and how far that is from the present. */
struct loss {
    uint64_t gap;
    uint64_t distance;
};

static bool is_negligible(struct loss loss) {
    return loss.gap <= min_u64(loss.distance / DISTANCE_PER_GAP, COMFORTABLE_GAP);
}

/* The one that would be missed least, or NULL. Unless `is_forced`, only one that would hardly be missed. */
static struct waypoint *choose_victim(const struct waypoints *waypoints, uint64_t now, bool is_forced) {
    struct waypoint *first = waypoints->points.items;
    struct waypoint *last = first + waypoints->points.count - 1;
    uint64_t present = 0;
    for (const struct waypoint *point = first + 1; point <= last && point->time <= now; point++) {
        present += point->lead;
    }
    struct waypoint *victim = NULL;
    double least = 0;
    uint64_t start = 0;
    for (struct waypoint *point = first + 1; point <= last; start += point++->lead) {
        uint64_t end = start + point->lead + (point < last ? point[1].lead : point->lead);
        struct loss loss = {end - start, point->time < now ? present - end : start - present};
        double harm = (double)loss.gap / (double)(loss.distance + MILLISECOND);
        if (point->time == now || !(is_forced || (point->pins == 0 && is_negligible(loss)))) {
            continue;
        }
        bool is_pinned = point->pins > 0;
        if (victim == NULL || (is_pinned == (victim->pins > 0) ? harm < least : !is_pinned)) {
            victim = point;
            least = harm;
        }
    }
    return victim;
}

uint64_t waypoints_measure(struct waypoints *waypoints) {
    struct memory_use present = debuggee_memory_use(waypoints->debuggee);
    uint64_t total = present.share;
    VECTOR_EACH(point, &waypoints->points) {
        total += checkpoint_cost(point->checkpoint);
    }
    waypoints->estimate = total - min_u64(total, present.resident);
    return waypoints->estimate;
}

/* Goes somewhat below the budget, because measuring is slow and should be rare. A dropped checkpoint's share
 * may merely pass to its neighbours, so only another measurement tells what was freed. */
static void meet_budget(struct waypoints *waypoints, uint64_t now) {
    const uint64_t goal = waypoints->budget - waypoints->budget / 4;
    for (uint64_t total; (total = waypoints_measure(waypoints)) > goal;) {
        for (uint64_t freed = 0; freed < total - goal;) {
            struct waypoint *victim = choose_victim(waypoints, now, true);
            if (victim == NULL) {
                waypoints_measure(waypoints);
                return;
            }
            freed += checkpoint_cost(victim->checkpoint);
            drop(waypoints, victim);
        }
    }
}

static void thin(struct waypoints *waypoints, uint64_t now) {
    for (struct waypoint *victim;
         (victim = choose_victim(waypoints, now, waypoints->points.count > MOST_WAYPOINTS)) != NULL;) {
        drop(waypoints, victim);
    }
    if (waypoints->estimate > waypoints->budget) {
        meet_budget(waypoints, now);
    }
}

static void insert(struct waypoints *waypoints, const struct waypoint *added) {
    size_t count = waypoints->points.count;
    VECTOR_RESERVE(&waypoints->points, count + 1);
    struct waypoint *place =
        count == 0 ? waypoints->points.items : waypoints_before(waypoints, added->time) + 1;
    size_t later = count - (size_t)(place - waypoints->points.items);
    if (later > 0) {
        /* Traps slow a run, so subtraction alone could leave nothing of a long gap. */
        double part_left = (double)(place->time - added->time) / (double)(place->time - place[-1].time);
        place->lead = max_u64(place->lead - min_u64(place->lead, added->lead),
                              (uint64_t)((double)place->lead * part_left));
    }
    memmove(place + 1, place, later * sizeof *place);
    *place = *added;
    waypoints->points.count++;
}

bool waypoints_add(struct waypoints *waypoints, uint64_t lead, uint64_t *written) {
    struct moment now = debuggee_moment(waypoints->debuggee);
    *written = debuggee_memory_use(waypoints->debuggee).unshared;
    struct waypoint added = {.checkpoint = debuggee_save(waypoints->debuggee),
                             .time = now.time,
                             .event = now.event,
                             .image_start = now.image_start,
                             .lead = lead};
    if (added.checkpoint == NULL) {
        return false;
    }
    struct thread_view view;
    for (size_t index = 0; debuggee_thread(waypoints->debuggee, index, &view); index++) {
        VECTOR_PUSH(&added.threads, (struct thread_ticks){view.tid, view.ticks});
    }
    insert(waypoints, &added);
    waypoints->estimate += *written;
    thin(waypoints, now.time);
    return true;
}

void waypoints_clear(struct waypoints *waypoints) {
    VECTOR_EACH(point, &waypoints->points) {
        release(point);
    }
    free(waypoints->points.items);
    *waypoints = (struct waypoints){0};
}
