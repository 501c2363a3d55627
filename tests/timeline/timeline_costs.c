/* What movements cost over a long history, by the fake's clock, and how they end when they cannot finish. */
#include "fake_debuggee.h"
#include "unit.h"

/* Thirty seconds of marks, each followed by a loop. One loop is at an address of its own. */
#define MARKS 300UL
#define LAPS 100000000UL
#define END (MARKS * (LAPS + 1))
#define LOOP_PC 1000
#define ODD_LOOP_PC 1001
#define ODD_LOOP 290

struct fixture {
    struct debuggee debuggee;
    struct timeline *timeline;
    uint64_t interrupt_at; /* by the clock; 0 for never */
};

static const struct traps no_traps;

static bool should_stop(void *context, uint64_t event) {
    struct fixture *fixture = context;
    (void)event;
    if (fixture->interrupt_at == 0 || fake_clock() < fixture->interrupt_at) {
        return false;
    }
    fixture->interrupt_at = 0;
    return true;
}

static uint64_t time_of_mark(uint64_t mark) {
    return (mark - 1) * (LAPS + 1);
}

static int set_up(void **state) {
    struct fixture *fixture = *state = heap_allocate(sizeof *fixture);
    for (uint64_t mark = 1; mark <= MARKS; mark++) {
        VECTOR_PUSH(&fixture->debuggee.script,
                    (struct fake_step){.repeats = 1, .cost = 1, .tid = 1, .pc = mark, .event = 10 * mark});
        VECTOR_PUSH(
            &fixture->debuggee.script,
            (struct fake_step){
                .repeats = LAPS, .cost = 1, .tid = 1, .pc = mark == ODD_LOOP ? ODD_LOOP_PC : LOOP_PC});
    }
    fixture->timeline = fake_open(
        &fixture->debuggee,
        (struct timeline_options){.memory_budget = GIB, .should_stop = should_stop, .context = fixture});
    uint64_t started = fake_clock();
    assert_int_equal(timeline_continue(fixture->timeline, &no_traps).reason, STOPPED_AT_END);
    assert_in_range(fake_clock() - started, END, END + END / 8);
    return 0;
}

static int tear_down(void **state) {
    struct fixture *fixture = *state;
    fake_close(&fixture->debuggee, fixture->timeline);
    free(fixture);
    return 0;
}

static uint64_t now(const struct fixture *fixture) {
    return debuggee_moment(&fixture->debuggee).time;
}

static struct run_result reverse_to(struct fixture *fixture, uint64_t pc) {
    const struct breakpoint breakpoint = {.address = pc};
    return timeline_reverse_continue(fixture->timeline,
                                     &(struct traps){.breakpoints = &breakpoint, .breakpoint_count = 1},
                                     (struct reverse_bounds){0});
}

/* A step costs a nanosecond, so a distance is also its forward replay's time. */
static void check_reverse_continue(struct fixture *fixture, uint64_t pc, uint64_t goal) {
    uint64_t distance = now(fixture) - goal;
    uint64_t started = fake_clock();
    assert_int_equal(reverse_to(fixture, pc).reason, STOPPED_AT_BREAKPOINT);
    assert_int_equal(now(fixture), goal);
    assert_in_range(fake_clock() - started, 0, 2 * distance + 200 * MILLISECOND);
}

static void reverse_steps_are_cheap(void **state) {
    struct fixture *fixture = *state;
    for (uint64_t done = 1; done <= 100; done++) {
        uint64_t started = fake_clock();
        assert_int_equal(timeline_reverse_step(fixture->timeline, &no_traps, 1).reason, STOPPED_AT_GOAL);
        assert_int_equal(now(fixture), END - done);
        assert_in_range(fake_clock() - started, 0, (done == 1 ? 20 : 4) * MILLISECOND);
    }
}

static void reverse_continue_costs_by_distance(void **state) {
    static const uint64_t marks[] = {300, 299, 280, 100, 99, 98, 1};
    for (size_t index = 0; index < COUNT_OF(marks); index++) {
        check_reverse_continue(*state, marks[index], time_of_mark(marks[index]));
    }
}

static void hot_breakpoints_are_cheap(void **state) {
    check_reverse_continue(*state, LOOP_PC, END - 1);
    check_reverse_continue(*state, ODD_LOOP_PC, time_of_mark(ODD_LOOP + 1) - 1);
    check_reverse_continue(*state, ODD_LOOP_PC, time_of_mark(ODD_LOOP + 1) - 2);
}

static void an_interrupted_search_misses_nothing(void **state) {
    struct fixture *fixture = *state;
    uint64_t asked = fixture->interrupt_at = fake_clock() + 3 * SECOND;
    assert_int_equal(reverse_to(fixture, 200).reason, STOPPED_BY_REQUEST);
    assert_in_range(fake_clock() - asked, 0, 200 * MILLISECOND);
    assert_in_range(now(fixture), time_of_mark(201), END - LAPS);
    check_reverse_continue(fixture, 200, time_of_mark(200));
}

static void an_event_of_another_process_means_our_last_before_it(void **state) {
    struct fixture *fixture = *state;
    assert_int_equal(timeline_seek_event(fixture->timeline, 505).reason, STOPPED_AT_GOAL);
    assert_int_equal(now(fixture), time_of_mark(50) + 1);
}

static void a_pinned_moment_stays_quick_to_reach(void **state) {
    struct fixture *fixture = *state;
    const uint64_t pinned = END / 3 + LAPS / 2;
    timeline_seek(fixture->timeline, pinned);
    assert_true(timeline_pin(fixture->timeline));
    timeline_continue(fixture->timeline, &no_traps);
    uint64_t started = fake_clock();
    assert_int_equal(timeline_seek(fixture->timeline, pinned).reason, STOPPED_AT_GOAL);
    assert_in_range(fake_clock() - started, 0, MILLISECOND);
}

static void a_failure_leaves_the_moment_before_it(void **state) {
    struct fixture *fixture = *state;
    timeline_seek(fixture->timeline, 0);
    fixture->debuggee.fails_at = 1000;
    assert_int_equal(timeline_continue(fixture->timeline, &no_traps).reason, STOPPED_BY_FAILURE);
    assert_string_equal(failure_text(), "the fake diverged");
    assert_int_equal(now(fixture), 999);
    assert_int_equal(reverse_to(fixture, 1).reason, STOPPED_AT_BREAKPOINT);
}

static void movements_go_on_when_no_checkpoint_can_be_taken(void **state) {
    struct fixture *fixture = *state;
    fixture->debuggee.refuses_saves = true;
    assert_int_equal(reverse_to(fixture, 250).reason, STOPPED_AT_BREAKPOINT);
    assert_int_equal(now(fixture), time_of_mark(250));
    assert_false(timeline_pin(fixture->timeline));
    assert_false(timeline_divert(fixture->timeline));
}

static void saved_states_spare_the_replay_before_them(void **state) {
    struct fixture *fixture = *state;
    timeline_close(fixture->timeline);
    for (uint64_t mark = 10; mark <= MARKS; mark += 10) {
        fake_leave_state(&fixture->debuggee, time_of_mark(mark));
    }
    fixture->timeline = fake_open(&fixture->debuggee, (struct timeline_options){.memory_budget = GIB});
    uint64_t started = fake_clock();
    assert_int_equal(timeline_play(fixture->timeline, EVENT_AFTER_ALL).reason, STOPPED_AT_END);
    assert_in_range(fake_clock() - started, LAPS, 2 * LAPS);
    assert_int_equal(reverse_to(fixture, 285).reason, STOPPED_AT_BREAKPOINT);
    assert_int_equal(now(fixture), time_of_mark(285));
    assert_int_equal(timeline_seek_event(fixture->timeline, 1015).reason, STOPPED_AT_GOAL);
    assert_int_equal(now(fixture), time_of_mark(101) + 1);
    assert_int_equal(timeline_seek_ticks(fixture->timeline, 1, time_of_mark(201)).reason, STOPPED_AT_GOAL);
    assert_int_equal(now(fixture), time_of_mark(201));
    assert_in_range(fake_clock() - started, 0, 50 * LAPS);
}

#define FIXTURE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(reverse_steps_are_cheap),
        FIXTURE_TEST(reverse_continue_costs_by_distance),
        FIXTURE_TEST(hot_breakpoints_are_cheap),
        FIXTURE_TEST(an_interrupted_search_misses_nothing),
        FIXTURE_TEST(an_event_of_another_process_means_our_last_before_it),
        FIXTURE_TEST(a_pinned_moment_stays_quick_to_reach),
        FIXTURE_TEST(a_failure_leaves_the_moment_before_it),
        FIXTURE_TEST(saved_states_spare_the_replay_before_them),
        FIXTURE_TEST(movements_go_on_when_no_checkpoint_can_be_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
