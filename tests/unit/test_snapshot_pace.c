/* Simulates long recordings, and checks what the pacing of snapshots promises. */
#include "core/base/sys.h"
#include "host/record/supervisor/snapshot_pace.h"
#include "host/trace/segments.h"
#include "unit.h"

#define HOUR (3600 * SECOND)

struct program {
    uint64_t resident_bytes;
    uint64_t changed_bytes; /* that each snapshot adds */
    uint64_t event_bytes_per_second;
};

static struct pace_facts facts_at(const struct program *program, uint64_t work) {
    return (struct pace_facts){work,
                               work / SECOND * program->event_bytes_per_second,
                               1,
                               program->resident_bytes,
                               .disk_room = UINT64_MAX,
                               .memory_room = UINT64_MAX};
}

static bool offer(struct snapshot_pace *pace, const struct program *program, const struct pace_facts *facts,
                  enum pace_occasion occasion) {
    if (!snapshot_pace_is_due(pace, facts->work, occasion) ||
        !snapshot_pace_can_afford(pace, facts, occasion)) {
        return false;
    }
    snapshot_pace_note_epoch(pace, facts->work, occasion);
    snapshot_pace_note_snapshot(pace, program->resident_bytes, program->changed_bytes);
    return true;
}

static struct snapshot_pace run(const struct program *program, uint64_t length, bool has_children) {
    struct snapshot_pace pace = {0};
    for (uint64_t work = 0; work < length; work += 100 * MILLISECOND + work / 1000) {
        const struct pace_facts facts = facts_at(program, work);
        offer(&pace, program, &facts, PACE_REGULAR);
        if (has_children) {
            offer(&pace, program, &facts, PACE_END_OF_OTHER);
        }
        assert_true(pace.spent_time <= work / 50);
        assert_true(pace.spent_bytes <= 16 * MIB + facts.event_bytes / 2 + work / 10000);
    }
    return pace;
}

static bool ends_with_snapshot(struct snapshot_pace pace, const struct program *program, uint64_t length) {
    const struct pace_facts facts = facts_at(program, length);
    return offer(&pace, program, &facts, PACE_END_OF_FIRST);
}

static const struct program small = {1 * MIB, 100 * KIB, 0};
static const struct program server = {16 * MIB, 3 * MIB, 4 * MIB};
static const struct program compressor = {40 * MIB, 20 * MIB, 400 * KIB};
static const struct program large = {1 * GIB, 100 * MIB, 4 * MIB};

static void a_short_run_takes_none(void **state) {
    (void)state;
    const struct snapshot_pace pace = run(&small, 3 * SECOND, true);
    assert_int_equal(pace.epoch_count, 0);
    assert_false(ends_with_snapshot(pace, &small, 3 * SECOND));
}

static void a_minute_has_many_and_one_at_its_end(void **state) {
    (void)state;
    const struct snapshot_pace pace = run(&server, 60 * SECOND, false);
    assert_in_range(pace.epoch_count, 20, 40);
    assert_true(ends_with_snapshot(pace, &server, 60 * SECOND));
}

static void segments_never_run_out(void **state) {
    (void)state;
    const struct program *programs[] = {&small, &server, &compressor};
    for (size_t index = 0; index < COUNT_OF(programs); index++) {
        for (uint64_t length = HOUR; length < 20000 * HOUR; length *= 10) {
            const struct snapshot_pace pace = run(programs[index], length, true);
            /* Besides those, there is the events file, the first segment of an attached run, and the last. */
            assert_in_range(pace.epoch_count, 1, MOST_SEGMENTS - 3);
            assert_true(pace.last_work > length / 4);
            assert_true(ends_with_snapshot(pace, programs[index], length));
        }
    }
}

static void a_large_heap_waits_long(void **state) {
    (void)state;
    assert_int_equal(run(&large, 200 * SECOND, false).epoch_count, 0);
    assert_true(run(&large, HOUR, false).epoch_count > 0);
}

static void want_of_room_prevents_them(void **state) {
    (void)state;
    const struct snapshot_pace pace = {0};
    struct pace_facts facts = facts_at(&server, HOUR);
    assert_true(snapshot_pace_can_afford(&pace, &facts, PACE_REGULAR));
    facts.memory_room = server.resident_bytes;
    assert_false(snapshot_pace_can_afford(&pace, &facts, PACE_REGULAR));
    facts = facts_at(&server, HOUR);
    facts.disk_room = 100 * MIB;
    assert_false(snapshot_pace_can_afford(&pace, &facts, PACE_END_OF_FIRST));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_run_takes_none), cmocka_unit_test(a_minute_has_many_and_one_at_its_end),
        cmocka_unit_test(segments_never_run_out), cmocka_unit_test(a_large_heap_waits_long),
        cmocka_unit_test(want_of_room_prevents_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
