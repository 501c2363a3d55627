/* Seeded random walks over random histories. Each movement must end where a plain search of the script says.
 */
#include "fake_debuggee.h"
#include "unit.h"

#define WALKS 40
#define MOVES 250
#define STEPS 6000
#define ADDRESSES 400
#define PINS 4

struct walk {
    uint64_t seed;
    struct debuggee debuggee;
    struct timeline *timeline;
    const struct fake_step *steps; /* step N leads from time N to N + 1 */
    struct breakpoint breakpoints[2];
    struct watchpoint watchpoint;
    struct traps traps;
    uint64_t pins[PINS];

    uint64_t now;
    bool has_reported;
};

struct expectation {
    enum stop_reason reason;
    uint64_t time;
    uint32_t tid; /* 0 if it does not matter */
};

/* Some addresses are far more common than others, so that traps are hot, rare, or never hit. */
static uint64_t random_address(uint64_t *seed) {
    return 1 + random_below(seed, 1 + random_below(seed, 1 + random_below(seed, ADDRESSES)));
}

static void write_script(struct walk *walk) {
    uint32_t tid = 1;
    uint64_t event = 0;
    for (uint64_t time = 0; time < STEPS; time++) {
        uint64_t roll = random_below(&walk->seed, 3000);
        struct fake_step step = {.repeats = 1, .cost = 100 * MICROSECOND, .tid = tid};
        if (roll < 40) {
            step.tid = tid = 1 + (uint32_t)random_below(&walk->seed, FAKE_THREADS);
        } else if (roll < 50) {
            step.signal = roll % 2 == 0 ? SIGALRM : SIGSEGV;
        } else {
            bool is_in_loop = time / 500 % 4 == 1;
            step.pc = is_in_loop ? 1 + time % 3 : 3 + random_address(&walk->seed);
            step.is_exec = roll == 50;
        }
        step.event = roll < 100 ? ++event : 0;
        step.changes = roll % 5 == 1 ? random_address(&walk->seed) : 0;
        VECTOR_PUSH(&walk->debuggee.script, step);
    }
    walk->steps = walk->debuggee.script.items;
}

static void choose_traps(struct walk *walk) {
    for (size_t index = 0; index < COUNT_OF(walk->breakpoints); index++) {
        walk->breakpoints[index].address = random_address(&walk->seed);
    }
    walk->watchpoint =
        (struct watchpoint){random_address(&walk->seed), 1 + random_below(&walk->seed, 3), WATCH_CHANGE};
    walk->traps = (struct traps){walk->breakpoints,
                                 random_below(&walk->seed, 3),
                                 &walk->watchpoint,
                                 random_below(&walk->seed, 2),
                                 random_below(&walk->seed, 2) * SIGNAL_BIT(SIGSEGV),
                                 NULL};
}

static bool changes_watched(const struct walk *walk, uint64_t time) {
    return walk->steps[time].changes - walk->watchpoint.address < walk->watchpoint.size;
}

static bool hits_watchpoint(const struct walk *walk, uint64_t time) {
    return walk->traps.watchpoint_count > 0 && changes_watched(walk, time);
}

static bool hits_breakpoint(const struct walk *walk, uint64_t time) {
    bool is_hit = false;
    for (size_t index = 0; index < walk->traps.breakpoint_count; index++) {
        is_hit |= walk->breakpoints[index].address == walk->steps[time].pc;
    }
    return is_hit;
}

static bool hits_signal(const struct walk *walk, uint64_t time) {
    return walk->steps[time].signal == SIGSEGV && walk->traps.signals != 0;
}

static uint64_t history_start(const struct walk *walk) {
    uint64_t time = walk->now;
    while (time > 0 && !walk->steps[time - 1].is_exec) {
        time--;
    }
    return time;
}

/* `tid` is the thread to step, or 0. */
static struct expectation expect_forwards(const struct walk *walk, uint32_t tid) {
    for (uint64_t time = walk->now; time < STEPS; time++) {
        const struct fake_step *step = &walk->steps[time];
        if ((time > walk->now || !walk->has_reported) &&
            (hits_signal(walk, time) || hits_breakpoint(walk, time))) {
            return (struct expectation){step->pc == 0 ? STOPPED_BEFORE_SIGNAL : STOPPED_AT_BREAKPOINT, time,
                                        step->tid};
        }
        if (step->is_exec || hits_watchpoint(walk, time)) {
            return (struct expectation){step->is_exec ? STOPPED_AFTER_EXEC : STOPPED_BY_WATCHPOINT, time + 1,
                                        step->tid};
        }
        if (step->tid == tid && (step->pc != 0 || step->signal != 0)) {
            return (struct expectation){STOPPED_AT_GOAL, time + 1, tid};
        }
    }
    return (struct expectation){STOPPED_AT_END, STEPS, 0};
}

static struct expectation expect_reverse_continue(const struct walk *walk) {
    const uint64_t start = history_start(walk);
    bool has_run = false;
    for (uint64_t time = walk->now; time-- > start;) {
        uint32_t tid = walk->steps[time].tid;
        if (hits_watchpoint(walk, time)) {
            return (struct expectation){STOPPED_BY_WATCHPOINT, time, tid};
        }
        if (hits_breakpoint(walk, time)) {
            return (struct expectation){STOPPED_AT_BREAKPOINT, time, tid};
        }
        if (hits_signal(walk, time) && has_run) {
            return (struct expectation){STOPPED_BEFORE_SIGNAL, time, tid};
        }
        has_run |= walk->steps[time].pc != 0;
    }
    return (struct expectation){STOPPED_AT_END, start, 0};
}

static struct expectation expect_reverse_step(const struct walk *walk, uint32_t tid) {
    const uint64_t start = history_start(walk);
    struct expectation first = {.reason = STOPPED_AT_GOAL};
    for (uint64_t time = walk->now; time-- > start;) {
        const struct fake_step *step = &walk->steps[time];
        if (first.tid == 0 && hits_watchpoint(walk, time)) {
            first = (struct expectation){STOPPED_BY_WATCHPOINT, time, step->tid};
        } else if (first.tid == 0 && step->tid != tid && hits_breakpoint(walk, time)) {
            first = (struct expectation){STOPPED_AT_BREAKPOINT, time, step->tid};
        }
        if (step->tid == tid && step->pc != 0) {
            return first.tid != 0 ? first : (struct expectation){STOPPED_AT_GOAL, time, tid};
        }
    }
    return (struct expectation){STOPPED_AT_END, walk->now, tid};
}

static struct expectation expect_last_change(const struct walk *walk) {
    const uint64_t start = history_start(walk);
    for (uint64_t time = walk->now; time-- > start;) {
        if (changes_watched(walk, time)) {
            return (struct expectation){STOPPED_BY_WATCHPOINT, time, walk->steps[time].tid};
        }
    }
    return (struct expectation){STOPPED_AT_END, walk->now, 0};
}

static struct expectation expect_event(const struct walk *walk, uint64_t event) {
    for (uint64_t time = 0; time < STEPS; time++) {
        if (event == 0 || walk->steps[time].event == event) {
            return (struct expectation){STOPPED_AT_GOAL, event == 0 ? 0 : time + 1, 0};
        }
    }
    return (struct expectation){STOPPED_AT_END, STEPS, 0};
}

static struct expectation expect_ticks(const struct walk *walk, uint32_t tid, uint64_t ticks) {
    uint64_t done = 0;
    for (uint64_t time = history_start(walk); time < STEPS; time++) {
        if (walk->steps[time].is_exec) {
            done = 0;
        } else if (walk->steps[time].tid == tid && walk->steps[time].pc != 0 && ++done >= ticks) {
            return (struct expectation){STOPPED_AT_GOAL, ticks == 0 ? time : time + 1, 0};
        }
    }
    return (struct expectation){STOPPED_AT_END, STEPS, 0};
}

static void check(struct walk *walk, struct expectation expected, struct run_result result) {
    assert_int_equal(result.reason, expected.reason);
    assert_int_equal(debuggee_moment(&walk->debuggee).time, expected.time);
    assert_int_equal(expected.tid != 0 ? result.tid : 0, expected.tid);
    walk->now = expected.time;
    walk->has_reported = result.reason == STOPPED_AT_BREAKPOINT || result.reason == STOPPED_BEFORE_SIGNAL;
}

/* For a movement that leaves everything as it was when it cannot be made. */
static void check_unless_refused(struct walk *walk, struct expectation expected, struct run_result result) {
    bool had_reported = walk->has_reported;
    check(walk, expected, result);
    walk->has_reported |= had_reported && result.reason == STOPPED_AT_END;
}

static void divert_and_return(struct walk *walk, uint32_t tid) {
    assert_true(timeline_divert(walk->timeline));
    timeline_run_diverted(walk->timeline, &walk->traps, tid, false);
    assert_true(timeline_rejoin(walk->timeline));
    assert_int_equal(debuggee_moment(&walk->debuggee).time, walk->now);
}

static void move_pin(struct walk *walk) {
    uint64_t *pin = &walk->pins[random_below(&walk->seed, PINS)];
    timeline_unpin(walk->timeline, *pin);
    assert_true(timeline_pin(walk->timeline));
    *pin = walk->now;
}

static void make_move(struct walk *walk) {
    struct timeline *timeline = walk->timeline;
    uint32_t tid = 1 + (uint32_t)random_below(&walk->seed, FAKE_THREADS);
    uint64_t place = random_below(&walk->seed, 8) == 0 ? 0 : random_below(&walk->seed, STEPS);
    switch (random_below(&walk->seed, 13)) {
    case 0:
    case 1:
        check(walk, expect_forwards(walk, 0), timeline_continue(timeline, &walk->traps));
        break;
    case 2:
        check(walk, expect_forwards(walk, tid), timeline_step(timeline, &walk->traps, tid));
        break;
    case 3:
    case 4:
        check(walk, expect_reverse_continue(walk),
              timeline_reverse_continue(timeline, &walk->traps, (struct reverse_bounds){0}));
        break;
    case 5:
        check_unless_refused(walk, expect_reverse_step(walk, tid),
                             timeline_reverse_step(timeline, &walk->traps, tid));
        break;
    case 6:
        check_unless_refused(walk, expect_last_change(walk),
                             timeline_last_change(timeline, walk->watchpoint.address, walk->watchpoint.size));
        break;
    case 7:
        check(walk, (struct expectation){STOPPED_AT_GOAL, place, 0}, timeline_seek(timeline, place));
        break;
    case 8:
        check(walk, expect_event(walk, place / 28), timeline_seek_event(timeline, place / 28));
        break;
    case 9:
        check(walk, expect_ticks(walk, tid, place / 3), timeline_seek_ticks(timeline, tid, place / 3));
        break;
    case 10:
        divert_and_return(walk, tid);
        break;
    case 11:
        move_pin(walk);
        break;
    default:
        choose_traps(walk);
    }
}

static void leave_states(struct walk *walk) {
    for (uint64_t time = 0; (time += 1 + random_below(&walk->seed, STEPS / 5)) < STEPS;) {
        fake_leave_state(&walk->debuggee, time)->is_damaged = random_below(&walk->seed, 5) == 0;
    }
    fake_leave_state(&walk->debuggee, STEPS);
}

static void walk_with_budget(uint64_t checkpoints) {
    for (uint64_t seed = 1; seed <= WALKS; seed++) {
        struct walk walk = {.seed = seed * 1000 + checkpoints};
        write_script(&walk);
        choose_traps(&walk);
        if (seed % 2 == 0) {
            leave_states(&walk);
        }
        walk.timeline = fake_open(
            &walk.debuggee, (struct timeline_options){.memory_budget = checkpoints * FAKE_CHECKPOINT_BYTES});
        for (unsigned move = 0; move < MOVES; move++) {
            make_move(&walk);
            assert_in_range(walk.debuggee.checkpoints, 1, max_u64(checkpoints, 2));
        }
        fake_close(&walk.debuggee, walk.timeline);
    }
}

static void walks_with_ample_memory(void **state) {
    (void)state;
    walk_with_budget(999);
}

static void walks_with_little_memory(void **state) {
    (void)state;
    walk_with_budget(6);
}

static void walks_with_no_memory(void **state) {
    (void)state;
    walk_with_budget(0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(walks_with_ample_memory),
                                       cmocka_unit_test(walks_with_little_memory),
                                       cmocka_unit_test(walks_with_no_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
