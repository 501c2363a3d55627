#include "guest/recorder/policy/choice.h"

/* The lowest goes first. A lockstep order adds the visits that each thread has made. */
enum rank {
    RANK_FREED,
    RANK_EARLY_CURRENT,
    RANK_EARLY,
    RANK_CURRENT,
    RANK_PLAIN,
    RANK_HELD = 1 << 24,
    RANK_EXITING = 1 << 28,
};

/* A lockstep that never slipped would try the same few orders again and again. */
#define SLIPPING_ODDS 8

static struct runner *waiter_at(const struct waiters *waiters, uint32_t index) {
    return &BOARD->runners[waiters->places[index]];
}

static bool is_held(const struct runner *runner) {
    const uint32_t held_visit = PLAN->aims[runner->aim % MAX_AIMS].held_visit;
    return thread_set_has(&PLAN->held, runner->number) &&
           (held_visit == EVERY_VISIT || held_visit == runner->visit);
}

static uint32_t rank_of(const struct runner *runner, const struct gathering *gathering, bool is_slipping) {
    const bool is_current = runner->tid == gathering->current;
    if (runner->aim == AT_EXIT) {
        return RANK_EXITING;
    }
    if (is_held(runner)) {
        const bool goes_on = is_current && PLAN->order == AIM_SERIAL;
        return gathering->frees_held ? RANK_FREED : RANK_HELD + (goes_on ? 0 : 1 + runner->visits_made);
    }
    switch (PLAN->order) {
    case AIM_SERIAL:
        return (uint32_t)(thread_set_has(&PLAN->early, runner->number) ? RANK_EARLY : RANK_PLAIN) -
               (is_current ? 1U : 0U);
    case AIM_LOCKSTEP:
        return RANK_PLAIN + (is_slipping ? 0 : runner->visits_made);
    case AIM_SCRIPTED:
        return is_current ? RANK_CURRENT : RANK_PLAIN + runner->number;
    default:
        return RANK_PLAIN;
    }
}

/* Threads of one kind at one aim count as one, or the odd one among a hundred would seldom be chosen. */
static uint32_t class_of(const struct runner *runner) {
    return PLAN->kinds[runner->number % AIM_THREADS] * (MAX_AIMS + 1U) + runner->aim;
}

/* To choose by what each has left samples whole interleavings evenly: Zhao et al., "Selectively Uniform
 * Concurrency Testing" (ASPLOS 2025). */
static uint64_t weight_of(const struct runner *runner) {
    const uint64_t expected = PLAN->visits[runner->number % AIM_THREADS];
    return PLAN->order == AIM_RANDOM ? max_u64(expected - min_u64(expected, runner->visits_made), 1) : 1;
}

static bool is_first_of_class(const struct waiters *waiters, uint32_t index) {
    const uint32_t class = class_of(waiter_at(waiters, index));
    uint32_t first = 0;
    while (first < index && class_of(waiter_at(waiters, first)) != class) {
        first++;
    }
    return first == index;
}

static struct runner *draw(const struct waiters *waiters) {
    struct runner *chosen = waiter_at(waiters, 0);
    uint64_t total = 0;
    for (uint32_t index = 0; index < waiters->count; index++) {
        if (is_first_of_class(waiters, index)) {
            const uint64_t weight = weight_of(waiter_at(waiters, index));
            total += weight;
            chosen = random_below(dice(), total) < weight ? waiter_at(waiters, index) : chosen;
        }
    }
    const uint32_t class = class_of(chosen);
    for (uint32_t index = 0, alike = 0; index < waiters->count; index++) {
        if (class_of(waiter_at(waiters, index)) == class && random_one_in(dice(), ++alike)) {
            chosen = waiter_at(waiters, index);
        }
    }
    return chosen;
}

static struct runner *choose_by_rank(const struct gathering *gathering, const struct waiters *waiters) {
    const bool is_slipping = random_one_in(dice(), SLIPPING_ODDS);
    struct waiters best = {.count = 0};
    uint32_t best_rank = UINT32_MAX;
    for (uint32_t index = 0; index < waiters->count; index++) {
        const uint32_t rank = rank_of(waiter_at(waiters, index), gathering, is_slipping);
        if (rank <= best_rank) {
            best.count = rank < best_rank ? 0 : best.count;
            best.places[best.count++] = waiters->places[index];
            best_rank = rank;
        }
    }
    return draw(&best);
}

/* A step is over once its thread is at its end, or cannot go on. One whose thread is yet to be made waits. */
static struct runner *choose_by_script(const struct waiters *waiters, uint32_t thread_count) {
    for (uint32_t next; (next = BOARD->next_step) < PLAN->step_count; BOARD->next_step++) {
        const struct aim_visit *step = &PLAN->steps[next];
        if (step->thread > thread_count) {
            break;
        }
        for (uint32_t index = 0; index < waiters->count; index++) {
            struct runner *runner = waiter_at(waiters, index);
            if (runner->number == step->thread && runner->aim != AT_EXIT &&
                (runner->aim != step->aim || runner->visit < step->count)) {
                return runner;
            }
        }
    }
    return NULL;
}

struct runner *choice_make(struct gathering *gathering, const struct waiters *waiters,
                           uint32_t thread_count) {
    struct runner *chosen = choose_by_script(waiters, thread_count);
    chosen = chosen != NULL ? chosen : choose_by_rank(gathering, waiters);
    gathering->frees_held = !is_held(chosen) && PLAN->aims[chosen->aim % MAX_AIMS].frees_held &&
                            random_one_in(dice(), PLAN->freeing_odds);
    gathering->current = chosen->tid;
    return chosen;
}
