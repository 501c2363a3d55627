/* The list of what a replay's state holds. */
#include "host/replay/apply/drive.h"
#include "host/replay/states/state.h"
#include "unit/made_trace.h"
#include "unit/unit.h"

#define PLACE 0x10000000UL

/* `bytes` has ones wherever the structure has a member. Returns the offset of the first that no line covers,
 * or the size. */
static size_t first_unlisted(const void *bytes, size_t size, const struct state_member *members) {
    uint8_t *left = heap_copy(bytes, size);
    for (const struct state_member *member = members; member->size != 0; member++) {
        memset(left + member->offset, 0, member->size);
    }
    size_t offset = 0;
    while (offset < size && left[offset] == 0) {
        offset++;
    }
    free(left);
    return offset;
}

/* Comparing sizes would miss a small member that went where there was padding, so the compiler is asked. */
#if __has_builtin(__builtin_clear_padding)
#define MARK_MEMBERS(object) (memset(object, UINT8_MAX, sizeof *(object)), __builtin_clear_padding(object))
#else
#define MARK_MEMBERS(object) (print_message("this compiler cannot tell padding from members\n"), skip())
#endif

static void every_member_of_a_replica_is_listed(void **state) {
    (void)state;
    static struct replica replica;
    MARK_MEMBERS(&replica);
    assert_int_equal(first_unlisted(&replica, sizeof replica, state_replica_members), sizeof replica);
    assert_int_equal(first_unlisted(&replica, sizeof replica, state_replica_members + 1),
                     state_replica_members->offset);
}

static void every_member_of_a_replay_is_listed(void **state) {
    (void)state;
    static struct replay_state whole;
    MARK_MEMBERS(&whole);
    assert_int_equal(first_unlisted(&whole, sizeof whole, state_members), sizeof whole);
}

static bool skip_private_memory(struct state_visitor *visitor, struct replica *replica) {
    (void)visitor;
    (void)replica;
    return true;
}

static bool skip_shared_memory(struct state_visitor *visitor, struct objects *objects) {
    (void)visitor;
    (void)objects;
    return true;
}

/* Under the sanitizers, this also finds what a failure leaks or frees twice. */
static void a_state_that_is_cut_short_changes_nothing(void **state) {
    (void)state;
    struct made_trace made;
    struct patch_record patch = {.address = PLACE, .size = 2};
    static struct cpuid_record cpuid;
    made_trace_begin(&made);
    made_trace_map(&made, (struct map_record){.start = PLACE, .end = PLACE + PAGE_BYTES});
    record_append(&made.stream, RECORD_PATCH, &patch, sizeof patch, NULL, 0);
    record_append(&made.stream, RECORD_CPUID, &cpuid, sizeof cpuid, NULL, 0);
    made_trace_finish(&made);

    struct replay_state whole = {.moment.time = 1};
    struct replay *replay = &whole.replay;
    struct turn turn = {0};
    assert_true(replay_open(replay, made.trace) && replay_next_turn(replay, &turn));
    replay->kept = turn.replica;
    assert_true(drive_replay(replay, NULL));

    struct byte_buffer first = {0};
    struct byte_buffer second = {0};
    struct state_visitor visitor = {.output = &first,
                                    .private_memory = skip_private_memory,
                                    .shared_memory = skip_shared_memory,
                                    .state = &whole};
    assert_true(state_store(&visitor));
    whole.moment.time = 2;
    visitor.output = NULL;
    for (size_t size = 0; size < first.count; size++) {
        visitor.input = (struct file_view){first.items, size};
        assert_false(state_replace(&visitor));
        assert_int_equal(whole.moment.time, 2);
        assert_ptr_equal(replay->kept, turn.replica);
    }

    visitor.input = (struct file_view){first.items, first.count};
    assert_true(state_replace(&visitor));
    visitor.output = &second;
    assert_true(state_store(&visitor));
    assert_int_equal(second.count, first.count);
    assert_memory_equal(second.items, first.items, first.count);
    free(first.items);
    free(second.items);
    replay_close(replay);
    made_trace_remove(&made);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_member_of_a_replica_is_listed),
        cmocka_unit_test(every_member_of_a_replay_is_listed),
        cmocka_unit_test(a_state_that_is_cut_short_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
