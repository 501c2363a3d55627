#include "host/hunt/minimize.h"

#include "host/base/heap.h"
#include "host/hunt/schedule.h"

/* To find an aimed run that fails alike and can be repeated, and then in all. */
#define MOST_RUNS_TO_SCRIPT 200
#define MOST_RUNS 600

/* On success `best` becomes the trial. */
static bool try_plan(struct minimizer *minimizer, struct aimed_run *trial, struct aimed_run *best) {
    minimizer->is_over |= minimizer->runs == MOST_RUNS;
    if (minimizer->is_over) {
        return false;
    }
    minimizer->runs++;
    const enum attempt attempt = minimizer->attempt(minimizer->context, trial);
    minimizer->is_over = attempt == ATTEMPT_IS_LAST;
    if (attempt == ATTEMPT_FAILS_ALIKE) {
        *best = *trial;
    }
    return attempt == ATTEMPT_FAILS_ALIKE;
}

static bool try_script(struct minimizer *minimizer, struct aimed_run *trial, struct aimed_run *best) {
    trial->plan = best->plan;
    schedule_script(&best->log, &trial->plan);
    return try_plan(minimizer, trial, best);
}

static bool find_script(struct minimizer *minimizer, struct aimed_run *trial, struct aimed_run *best) {
    const struct guide *guide = minimizer->guide;
    if (best->plan.order == AIM_STALLING) {
        return false; /* it has no log of choices */
    }
    if (best->plan.order != AIM_NOT && try_script(minimizer, trial, best)) {
        return true;
    }
    for (uint64_t turn = 0; turn < 2UL * MOST_RUNS_TO_SCRIPT && minimizer->runs < MOST_RUNS_TO_SCRIPT;
         turn++) {
        if (guide->plan(guide->context, turn, &trial->plan) && try_plan(minimizer, trial, best) &&
            try_script(minimizer, trial, best)) {
            return true;
        }
    }
    return false;
}

/* A thread whose step is dropped does that work in its next, or after the script. */
static bool drop_steps(struct minimizer *minimizer, struct aimed_run *trial, struct aimed_run *best,
                       uint32_t size) {
    bool has_dropped = false;
    for (uint32_t end = best->plan.step_count; end > 0; end -= (uint32_t)min_u64(size, end)) {
        const uint32_t start = end - (uint32_t)min_u64(size, end);
        struct aim_plan *plan = &trial->plan;
        *plan = best->plan;
        memmove(plan->steps + start, plan->steps + end, (plan->step_count - end) * sizeof *plan->steps);
        plan->step_count -= end - start;
        has_dropped |= try_plan(minimizer, trial, best);
    }
    return has_dropped;
}

static bool lengthen_steps(struct minimizer *minimizer, struct aimed_run *trial, struct aimed_run *best) {
    bool has_lengthened = false;
    for (uint32_t index = best->plan.step_count; index-- > 0;) {
        if (best->plan.steps[index].aim != NO_AIM) {
            trial->plan = best->plan;
            trial->plan.steps[index].aim = NO_AIM;
            has_lengthened |= try_plan(minimizer, trial, best);
        }
    }
    return has_lengthened;
}

bool minimize(struct minimizer *minimizer, struct aimed_run *best) {
    struct aimed_run *trial = heap_allocate(sizeof *trial);
    const bool is_scripted = find_script(minimizer, trial, best);
    for (bool has_changed = is_scripted; has_changed;) {
        for (uint32_t size = best->plan.step_count; size > 1;
             size = (uint32_t)min_u64((size + 1) / 2, best->plan.step_count)) {
            drop_steps(minimizer, trial, best, size);
        }
        has_changed = drop_steps(minimizer, trial, best, 1);
        has_changed |= lengthen_steps(minimizer, trial, best);
    }
    free(trial);
    return is_scripted;
}
