#include "host/aim/planner.h"

#include "core/base/random.h"
#include "core/base/sys.h"
#include "host/base/heap.h"

/* Chaos has one run in each round at first, and after this many every other run as well. */
#define EAGER_TURNS 24
/* A visit costs some 30 µs, and one at which threads switch ten times that. */
#define MOST_SERIAL_VISITS 4000
#define MOST_MIXED_VISITS 800
#define FEWEST_VISITS_ALLOWED 64UL
/* A spot that is visited more is hot. Visits to it cannot be counted from the start, so it is set late. */
#define MOST_COUNTED_VISITS 4000UL
#define FEW_VISITS 8
#define LONGEST_SLEEP (1100 * MILLISECOND)
#define LONGEST_SHORT_SLEEP (120 * MILLISECOND)

/* A stall lasts for CPython's switch interval, which is usually 5 ms. */
#define MOST_STALLS 120

#define LEAST_STALLING_ODDS 4
#define STALLING_DOUBLINGS 4

enum tactic { HOLD, MIX, LOCKSTEP, CHAOS };

static const enum tactic round_of_tactics[] = {HOLD, MIX, HOLD, HOLD, LOCKSTEP, HOLD, MIX, CHAOS};

struct ranked_spot {
    uint32_t index;
    double score;
};

/* A plan in the making. */
struct draft {
    struct planner *planner;
    const struct lesson *lesson;
    struct aim_plan *plan;
    uint64_t random;
    struct thread_set party;    /* the threads that it is about */
    uint64_t visits_left;       /* that it can afford */
    uint64_t visits_allowed;    /* to one aim, and a few more for each thread */
    uint32_t late_thread;       /* hot spots are set once it has been made, */
    uint64_t late_delay;        /* and so long after */
    uint16_t places[MAX_SPOTS]; /* of each spot among the aims, plus one; or 0 */
};

/* How likely a bug is to show when a thread is held there. Holding the later of two accesses changes nothing,
 * unless that opens a gap within its own thread's work. */
static double promise_of(const struct spot *spot) {
    const uint32_t traits = spot->traits;
    double promise = traits & SPOT_RACES ? 4 : traits & SPOT_CONFLICTS ? 2 : 0.5;
    if (traits & SPOT_INVERTS) {
        promise *= 16;
    } else if ((traits & SPOT_RETURNS) || ((traits & SPOT_RACES) && spot->operand.size != 0)) {
        promise *= traits & (SPOT_WRITES | SPOT_LOCKS) ? 4 : 3;
    } else if (traits & (SPOT_WRITES_AGAIN | SPOT_NESTS)) {
        promise *= 3;
    } else if (traits & SPOT_FOLLOWS) {
        promise *= 2;
    } else if (!(traits & SPOT_WENT_FIRST)) {
        promise /= 2;
    }
    return promise;
}

static int compare_scores(const void *left, const void *right) {
    const double a = ((const struct ranked_spot *)left)->score;
    const double b = ((const struct ranked_spot *)right)->score;
    return (a < b) - (a > b);
}

/* The best first. The caller frees them. */
static struct ranked_spot *rank_spots(struct draft *draft, bool counts_tries) {
    const struct lesson *lesson = draft->lesson;
    const bool favours_asked = !random_one_in(&draft->random, 4) || draft->planner->turn < EAGER_TURNS;
    struct ranked_spot *ranked = heap_allocate(lesson->spot_count * sizeof *ranked);
    for (uint32_t index = 0; index < lesson->spot_count; index++) {
        const struct spot *spot = &lesson->spots[index];
        const double tries = counts_tries ? 1.0 + draft->planner->tries[index] : 1;
        const double luck = 1 + (double)random_below(&draft->random, 1000) / (counts_tries ? 4000 : 100);
        const double favour = favours_asked && (spot->traits & SPOT_IS_ASKED) ? 1e12 : 1;
        ranked[index] =
            (struct ranked_spot){index, favour * luck * promise_of(spot) / (tries * tries * tries)};
    }
    qsort(ranked, lesson->spot_count, sizeof *ranked, compare_scores);
    return ranked;
}

static uint32_t count_threads(const struct thread_set *set) {
    uint32_t count = 0;
    for (size_t word = 0; word < COUNT_OF(set->bits); word++) {
        count += (uint32_t)__builtin_popcountl(set->bits[word]);
    }
    return count;
}

static uint32_t draw_thread(struct draft *draft, const struct thread_set *set) {
    uint32_t chosen = 0;
    for (uint32_t number = 0, seen = 0; number < AIM_THREADS; number++) {
        chosen = thread_set_has(set, number) && random_one_in(&draft->random, ++seen) ? number : chosen;
    }
    return chosen;
}

/* The first thread takes part in every case of a large test, and so does not count. */
static bool share_threads(const struct thread_set *a, const struct thread_set *b) {
    uint64_t shared = a->bits[0] & b->bits[0] & ~1UL;
    for (size_t word = 1; word < COUNT_OF(a->bits); word++) {
        shared |= a->bits[word] & b->bits[word];
    }
    return shared != 0;
}

/* Returns NULL if the plan cannot afford it. */
static struct aim *add_aim(struct draft *draft, uint32_t index, uint64_t more_visits) {
    const struct spot *spot = &draft->lesson->spots[index];
    struct aim_plan *plan = draft->plan;
    if (draft->places[index] != 0) {
        return &plan->aims[draft->places[index] - 1];
    }
    const uint64_t allowed = draft->visits_allowed + 4UL * count_threads(&spot->threads) + more_visits;
    const uint64_t cost = min_u64(spot->visits, allowed);
    if (plan->aim_count == MAX_AIMS || (cost > draft->visits_left && plan->aim_count > 0)) {
        return NULL;
    }
    const bool is_late = spot->visits > allowed;
    draft->visits_left -= min_u64(cost, draft->visits_left);
    draft->places[index] = (uint16_t)(plan->aim_count + 1);
    plan->aims[plan->aim_count] = (struct aim){.file = spot->file,
                                               .offset = spot->offset,
                                               .after_threads = is_late ? draft->late_thread : 0,
                                               .delay = is_late ? draft->late_delay : 0,
                                               .most_visits = (uint32_t)allowed,
                                               .operand = spot->operand};
    return &plan->aims[plan->aim_count++];
}

/* The first two tries are of every visit, and of the one that conflicted. After those, a bug is likeliest in
 * the first round of a loop, or in its last. */
static uint32_t choose_visit(struct draft *draft, const struct spot *spot, uint32_t tries) {
    const uint64_t last = spot->visits > MOST_COUNTED_VISITS ? FEW_VISITS : max_u64(spot->visits_by_one, 1);
    const uint64_t telling = spot->telling_visit - 1 < MOST_COUNTED_VISITS ? spot->telling_visit : 1;
    const uint64_t choices[] = {EVERY_VISIT, telling, 1, last, 1 + random_below(&draft->random, last)};
    const uint64_t choice = tries < 2 ? tries ^ (telling > FEW_VISITS) : random_below(&draft->random, 7);
    return (uint32_t)choices[min_u64(choice, COUNT_OF(choices) - 1)];
}

/* All that came to the spot, or those of one kind; and any like them that happened not to. */
static struct thread_set choose_held(struct draft *draft, const struct spot *spot, bool is_first_try) {
    const uint8_t *kinds = draft->lesson->kinds;
    const uint32_t one = draw_thread(draft, &spot->threads);
    const bool takes_all = is_first_try || random_one_in(&draft->random, 2);
    struct thread_set held = {0};
    if (!takes_all && random_one_in(&draft->random, 2)) {
        thread_set_add(&held, one);
        return held;
    }
    bool is_wanted[UINT8_MAX + 1] = {false};
    for (uint32_t number = 0; number < AIM_THREADS; number++) {
        is_wanted[kinds[number]] |= takes_all ? thread_set_has(&spot->threads, number) : number == one;
    }
    for (uint32_t number = 0; number < AIM_THREADS; number++) {
        if (is_wanted[kinds[number]]) {
            thread_set_add(&held, number);
        }
    }
    return held;
}

static void add_hold(struct draft *draft, uint32_t index) {
    const struct spot *spot = &draft->lesson->spots[index];
    const bool is_first_try = draft->planner->tries[index] == 0;
    const uint32_t visit = choose_visit(draft, spot, draft->planner->tries[index]);
    const uint64_t to_count = visit == EVERY_VISIT ? 0
                              : spot->visits <= MOST_COUNTED_VISITS
                                  ? spot->visits
                                  : (uint64_t)visit * count_threads(&spot->threads);
    struct aim *aim = add_aim(draft, index, min_u64(to_count, 2 * MOST_COUNTED_VISITS));
    if (aim == NULL) {
        return;
    }
    draft->planner->tries[index]++;
    aim->held_visit = visit;
    const struct thread_set held = choose_held(draft, spot, is_first_try);
    thread_set_unite(&draft->plan->held, &held);
    if (is_first_try || !random_one_in(&draft->random, 4)) {
        thread_set_unite(&draft->plan->early, &held);
    }
    for (uint32_t partner = 0; partner < spot->partner_count; partner++) {
        if ((aim = add_aim(draft, spot->partners[partner], 0)) != NULL) {
            aim->frees_held = true;
        }
    }
}

/* What varies between the tries of one spot, or between plans that hold nothing. */
static void vary(struct draft *draft, const struct spot *focus, enum tactic tactic) {
    uint64_t *random = &draft->random;
    struct aim_plan *plan = draft->plan;
    if (tactic == HOLD) {
        plan->freeing_odds = random_one_in(random, 2) ? 0 : (uint32_t)random_magnitude(random, 1, 2);
        plan->order = random_one_in(random, 3) ? AIM_RANDOM : AIM_SERIAL;
    }
    plan->longest_sleep = random_one_in(random, 2) ? LONGEST_SLEEP : LONGEST_SHORT_SLEEP;
    draft->visits_allowed <<= random_below(random, 3);
    if (!random_one_in(random, 3)) {
        draft->late_thread = draw_thread(draft, &focus->threads);
        draft->late_delay = random_one_in(random, 2) ? 0 : random_below(random, draft->lesson->duration + 1);
    }
}

/* Spots whose threads have nothing to do with each other, as in the cases of a large test, are tried in one
 * run. The other spots of those threads follow, so that none of them runs ahead. */
static void fill(struct draft *draft, enum tactic tactic) {
    const struct lesson *lesson = draft->lesson;
    struct ranked_spot *ranked = rank_spots(draft, tactic == HOLD);
    if (tactic == HOLD
            ? draft->planner->tries[ranked->index] > (lesson->spots[ranked->index].visits_by_one > 1)
            : draft->planner->turn > COUNT_OF(round_of_tactics)) {
        vary(draft, &lesson->spots[ranked->index], tactic);
    }
    const uint64_t affordable = (draft->plan->order == AIM_SERIAL ? MOST_SERIAL_VISITS : MOST_MIXED_VISITS);
    draft->visits_left = affordable;
    for (uint32_t first = 0; first < lesson->spot_count && draft->visits_left > affordable / 4; first++) {
        const struct spot *focus = &lesson->spots[ranked[first].index];
        if (draft->places[ranked[first].index] != 0 || share_threads(&focus->party, &draft->party)) {
            continue;
        }
        if (tactic == HOLD && (first == 0 || share_threads(&focus->party, &focus->party))) {
            add_hold(draft, ranked[first].index);
        }
        add_aim(draft, ranked[first].index, 0);
        for (uint32_t other = 0; other < lesson->spot_count; other++) {
            const struct spot *spot = &lesson->spots[ranked[other].index];
            if (share_threads(&spot->party, &focus->party) &&
                add_aim(draft, ranked[other].index, 0) != NULL) {
                thread_set_unite(&draft->party, &spot->party);
            }
        }
    }
    free(ranked);
}

static enum tactic choose_tactic(uint64_t turn) {
    if (turn >= EAGER_TURNS && turn % 2 == 1) {
        return CHAOS;
    }
    return round_of_tactics[(turn < EAGER_TURNS ? turn : turn / 2) % COUNT_OF(round_of_tactics)];
}

/* Frequent stalls suit a race that comes just after a thread is made, and rare ones a race deep in its work.
 */
static void plan_stalls(const struct lesson *lesson, uint64_t random, struct aim_plan *plan) {
    const struct interpreter_places *places = &lesson->interpreter;
    const uint32_t odds = (uint32_t)random_magnitude(&random, LEAST_STALLING_ODDS, STALLING_DOUBLINGS);
    const uint32_t after_threads =
        1 +
        (random_one_in(&random, 3) ? 0 : (uint32_t)random_below(&random, max_u64(lesson->thread_count, 1)));
    *plan = (struct aim_plan){.order = AIM_STALLING,
                              .stalling_odds = odds,
                              .most_stalls = MOST_STALLS,
                              .longest_sleep = LONGEST_SHORT_SLEEP,
                              .aim_count = places->count};
    for (uint32_t index = 0; index < places->count; index++) {
        plan->aims[index] =
            (struct aim){places->file, places->offsets[index], after_threads, .most_visits = UINT32_MAX};
    }
}

/* A first plan with no aims lets every thread run before the exit, which the studied run may not have. */
bool planner_next(struct planner *planner, const struct lesson *lesson, uint64_t seed,
                  struct aim_plan *plan) {
    static const enum aim_order orders[] = {
        [HOLD] = AIM_SERIAL, [MIX] = AIM_RANDOM, [LOCKSTEP] = AIM_LOCKSTEP};
    if (lesson->interpreter.count > 0 && lesson->has_threads &&
        ++planner->interpreted_turn % (lesson->spot_count > 0 ? 2 : COUNT_OF(round_of_tactics)) != 0) {
        plan_stalls(lesson, random_sequence(seed, planner->interpreted_turn), plan);
        return true;
    }
    if (lesson->spot_count == 0 && (!lesson->has_threads || planner->turn > 0)) {
        return false;
    }
    const enum tactic tactic = choose_tactic(planner->turn++);
    if (tactic == CHAOS) {
        return false;
    }
    *plan = (struct aim_plan){.order = orders[tactic], .longest_sleep = LONGEST_SLEEP};
    struct draft draft = {planner, lesson, plan, random_sequence(seed, planner->turn),
                          .visits_allowed = FEWEST_VISITS_ALLOWED};
    memcpy(plan->kinds, lesson->kinds, sizeof plan->kinds);
    if (!random_one_in(&draft.random, 3)) {
        memcpy(plan->visits, lesson->visits, sizeof plan->visits);
    }
    if (lesson->spot_count > 0) {
        fill(&draft, tactic);
    }
    return true;
}
