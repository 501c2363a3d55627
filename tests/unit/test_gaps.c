/* Gaps as a trace gives them, which may hold any bytes, and the drain's view of how far a stream is whole. */
#include <sys/mman.h>
#include <unistd.h>

#include "host/record/supervisor/frontier.h"
#include "host/trace/gaps.h"
#include "unit/made_trace.h"
#include "unit/unit.h"

static void add_gap(struct made_trace *made, struct gap_record gap, const char *text) {
    trace_writer_note(made->writer, RECORD_GAP, &gap, sizeof gap, text, strlen(text) + 1);
}

static void text_stays_text(void **state) {
    (void)state;
    struct made_trace made;
    made_trace_begin(&made);
    add_gap(&made, (struct gap_record){.after_event = 3, .kind = "\033c"}, "a\033[2J\n%s\xc2\x9b");
    made_trace_finish(&made);
    int saved = dup(STDERR_FILENO);
    int captured = memfd_create("errors", MFD_CLOEXEC);
    dup2(captured, STDERR_FILENO);
    gaps_report(made.trace, GAP_ALTERED);
    dup2(saved, STDERR_FILENO);
    char text[256] = {0};
    assert_true(pread(captured, text, sizeof text - 1, 0) > 0);
    assert_string_equal(text, "reprise: gap after event 3 (?c): a?[2J?%s??\n");
    close(captured);
    close(saved);
    made_trace_remove(&made);
}

static bool is_valid(struct gap_record gap, const char *text, size_t size) {
    struct byte_buffer buffer = {0};
    record_append(&buffer, RECORD_GAP, &gap, sizeof gap, text, size);
    bool is_accepted = record_is_valid((const struct record *)buffer.items);
    free(buffer.items);
    return is_accepted;
}

static void bad_gaps_are_refused(void **state) {
    (void)state;
    struct gap_record endless = {0};
    memset(endless.kind, 'x', sizeof endless.kind);
    assert_true(is_valid((struct gap_record){.class = GAP_NOTE}, "a", 2));
    assert_false(is_valid((struct gap_record){.class = GAP_CLASS_LIMIT}, "a", 2));
    assert_false(is_valid((struct gap_record){0}, "a", 1));
    assert_false(is_valid((struct gap_record){0}, "", 0));
    assert_false(is_valid(endless, "a", 2));
}

#define EVENTS 40
#define STEP 10 /* between the numbers of the stream's events */

/* Wherever the stream is cut, the frontier is before the first event that is not whole, and not before the
 * last that is. */
static void frontier_follows_any_cuts(void **state) {
    (void)state;
    static uint8_t ring[RING_BYTES];
    struct byte_buffer stream = {0};
    uint64_t ends[EVENTS + 1] = {0};
    for (uint64_t index = 1; index <= EVENTS; index++) {
        struct event_record event = {.number = index * STEP};
        struct bytes_record write = {0};
        struct record end;
        record_append(&stream, RECORD_EVENT, &event, sizeof event, NULL, 0);
        record_append(&stream, RECORD_WRITE, &write, sizeof write, &event, index);
        record_append(&stream, RECORD_END, &end, sizeof end, NULL, 0);
        ends[index] = stream.count;
    }
    memcpy(ring, stream.items, stream.count);
    for (uint64_t seed = 1; seed <= 50; seed++) {
        struct frontier frontier = {0};
        uint64_t random = seed;
        for (uint64_t at = 0; at < stream.count;) {
            uint64_t whole = 0;
            while (ends[whole + 1] <= at) {
                whole++;
            }
            assert_in_range(frontier_whole_until(&frontier, ring, at), whole * STEP, (whole + 1) * STEP - 1);
            uint64_t size = min_u64(8 * (1 + random_below(&random, seed)), stream.count - at);
            frontier_pass(&frontier, ring + at, size);
            at += size;
        }
        assert_true(frontier_whole_until(&frontier, ring, stream.count) == UINT64_MAX);
    }
    free(stream.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_stays_text),
        cmocka_unit_test(bad_gaps_are_refused),
        cmocka_unit_test(frontier_follows_any_cuts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
