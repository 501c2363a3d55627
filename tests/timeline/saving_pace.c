/* What saving states to disk costs a replay, by arithmetic alone. */
#include "host/replay/states/pace.h"
#include "unit.h"

#define TURN (10 * MILLISECOND)
#define NEW_PAGE_COST (8 * MICROSECOND)

struct bill {
    unsigned states;
    uint64_t cost;
    uint64_t uncovered; /* after the last state */
};

/* The heap grows steadily from one size to the other, and all of it changes all the time. */
static struct bill replay_for(uint64_t duration, uint64_t first_bytes, uint64_t last_bytes) {
    struct pace pace = {0};
    struct bill bill = {0};
    const uint64_t turns = duration / TURN;
    for (uint64_t turn = 1; turn <= turns; turn++) {
        uint64_t pages = (first_bytes + (last_bytes - first_bytes) * turn / turns) / PAGE_BYTES;
        pace_add(&pace, TURN);
        if (pace_should_look(&pace, turn == turns) && pace_allows(&pace, pages, turn == turns)) {
            pace_note_saved(&pace, pages, pages * NEW_PAGE_COST);
            bill.states++;
            bill.cost += pages * NEW_PAGE_COST;
        }
    }
    bill.uncovered = pace.lead;
    return bill;
}

static void a_short_replay_saves_nothing(void **state) {
    (void)state;
    assert_int_equal(replay_for(2 * SECOND - TURN, MIB, MIB).states, 0);
}

static void no_replay_pays_over_a_twentieth(void **state) {
    (void)state;
    for (uint64_t duration = 2 * SECOND; duration < 1000 * SECOND; duration += duration / 3) {
        for (uint64_t bytes = MIB; bytes <= 4 * GIB; bytes *= 2) {
            assert_in_range(replay_for(duration, bytes, bytes).cost, 0, duration / 20);
            assert_in_range(replay_for(duration, MIB, bytes).cost, 0, duration / 20);
        }
    }
}

static void the_end_is_saved_even_between_rare_states(void **state) {
    (void)state;
    struct bill bill = replay_for(60 * SECOND, 200 * MIB, 200 * MIB);
    assert_in_range(bill.states, 3, 4);
    assert_int_equal(bill.uncovered, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_short_replay_saves_nothing),
                                       cmocka_unit_test(no_replay_pays_over_a_twentieth),
                                       cmocka_unit_test(the_end_is_saved_even_between_rare_states)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
