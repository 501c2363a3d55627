/* The column form of a chunk: when it is chosen, and that it loses nothing. */
#include <string.h>

#include "core/format/records.h"
#include "host/trace/columns.h"
#include "unit.h"

#define WORDS 5003UL

static uint64_t words[WORDS];
static uint8_t stored[sizeof words];
static uint64_t restored[WORDS];

/* Rows of one event with a counter, a clock that may go back, and a random byte. */
static void make_loop(size_t width, size_t first, uint64_t *seed) {
    const struct record header = {RECORD_EVENT, sizeof(struct event_record)};
    random_fill(seed, words, sizeof words);
    memcpy(words + first, &header, sizeof header);
    for (size_t at = width; at < WORDS; at++) {
        const size_t place = (at - first) % width;
        words[at] = words[at - width] + (place == 1) + (place == 2 ? random_below(seed, 2000) - 1000 : 0);
        words[at] ^= place == 5 ? random_below(seed, 256) << 40 : 0;
    }
}

static void loops_come_back(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (size_t width = 10; width <= 64; width++) {
        const size_t first = random_below(&seed, width);
        make_loop(width, first, &seed);
        const size_t size = columns_store(words, WORDS, stored);
        assert_in_range(size, 1, sizeof words / 4);
        assert_true(columns_restore(stored, size, restored, WORDS));
        assert_memory_equal(restored, words, sizeof words);
    }
}

static void other_chunks_are_left_alone(void **state) {
    (void)state;
    uint64_t seed = 1;
    make_loop(13, 0, &seed);
    for (size_t at = 0; at < WORDS; at++) {
        words[at] = at % 13 == 0 ? words[at] : random_next(&seed);
    }
    assert_int_equal(columns_store(words, WORDS, stored), 0);
    memset(words, 0, sizeof words);
    assert_int_equal(columns_store(words, WORDS, stored), 0);
}

static void damage_is_refused(void **state) {
    (void)state;
    uint64_t seed = 1;
    make_loop(13, 0, &seed);
    const size_t size = columns_store(words, WORDS, stored);
    for (size_t shorter = 0; shorter < size; shorter++) {
        assert_false(columns_restore(stored, shorter, restored, WORDS));
    }
    assert_false(columns_restore(stored, size, restored, 12));
    for (unsigned width = 0; width <= UINT8_MAX; width++) {
        *stored = (uint8_t)width;
        assert_int_equal(columns_restore(stored, size, restored, WORDS), width == 13);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(loops_come_back),
                                       cmocka_unit_test(other_chunks_are_left_alone),
                                       cmocka_unit_test(damage_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
