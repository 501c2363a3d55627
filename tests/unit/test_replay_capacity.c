/* Replay of programs that are large in one way or another, and what it says at the limits that it has. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/base/page_scan.h"
#include "host/base/io.h"
#include "host/process/private_pages.h"
#include "host/replay/apply/drive.h"
#include "host/replay/autopilot.h"
#include "host/trace/file_store.h"
#include "unit/made_trace.h"
#include "unit/unit.h"

#define TOP (1UL << 46)
#define TIB (1UL << 40)
#define READ_WRITE (PROT_READ | PROT_WRITE)
#define MANY_MAPPINGS 600000
#define USUAL_MAP_COUNT 65530

static struct made_trace made;

static int begin_trace(void **state) {
    (void)state;
    made_trace_begin(&made);
    return 0;
}

static int remove_trace(void **state) {
    (void)state;
    made_trace_remove(&made);
    return 0;
}

/* From the top down, as the kernel places them. */
static struct map_record nth_page(uint64_t index, uint16_t protection) {
    return (struct map_record){
        .start = TOP - (index + 1) * PAGE_BYTES, .end = TOP - index * PAGE_BYTES, .protection = protection};
}

static uint64_t word_at(struct debuggee *debuggee, uint64_t address) {
    uint64_t word = 0;
    assert_int_equal(debuggee_read(debuggee, address, &word, sizeof word), sizeof word);
    return word;
}

static void expect_failure(const char *text) {
    assert_string_equal(strstr(failure_text(), text) != NULL ? text : failure_text(), text);
}

/* Nothing in a replay is executable, so to the kernel these are one mapping, whatever vm.max_map_count is. */
static void over_half_a_million_mappings_survive_a_checkpoint(void **state) {
    (void)state;
    for (uint64_t index = 0; index < MANY_MAPPINGS; index++) {
        made_trace_map(&made, nth_page(index, index % 2 == 0 ? READ_WRITE : ANY_PROTECTION));
    }
    const uint64_t last = nth_page(MANY_MAPPINGS - 1, 0).start;
    made_trace_write(&made, last, &last, sizeof last);
    made_trace_next_event(&made, STOP_HERE);
    made_trace_map(&made, (struct map_record){.start = last, .end = TOP});
    made_trace_finish(&made);

    struct debuggee *debuggee = made_trace_debug(&made, (struct saving_options){0});
    struct checkpoint *checkpoint = debuggee_save(debuggee);
    assert_int_equal(debuggee_run(debuggee, &(struct run_request){.limit = TIME_NEVER}).reason,
                     STOPPED_AT_END);
    assert_int_equal(debuggee_mappings(debuggee)->count, 1);
    assert_true(debuggee_restore(debuggee, checkpoint));
    assert_int_equal(debuggee_mappings(debuggee)->count, MANY_MAPPINGS);
    assert_int_equal(word_at(debuggee, last), last);
    checkpoint_drop(checkpoint);
    debuggee_close(debuggee);
}

static void more_mappings_than_the_kernel_allows_name_its_setting(void **state) {
    (void)state;
    struct byte_buffer text = {0};
    assert_true(io_read_file(AT_FDCWD, "/proc/sys/vm/max_map_count", PAGE_BYTES, &text));
    const uint64_t allowed = strtoul((const char *)text.items, NULL, 10);
    free(text.items);
    for (uint64_t index = 0; allowed <= 2 * MIB && index <= allowed; index++) {
        made_trace_map(&made, nth_page(2 * index, PROT_READ));
    }
    made_trace_finish(&made);
    if (allowed > 2 * MIB) {
        print_message("vm.max_map_count is too high to reach\n");
        skip();
    }
    assert_false(autopilot_run(made.trace, (struct echo_options){0}));
    expect_failure("vm.max_map_count");
}

static const uint64_t far_apart[] = {TIB, 5 * TIB - PAGE_BYTES, 8 * TIB, 12 * TIB - PAGE_BYTES};

static void write_far_apart(uint64_t value) {
    for (size_t index = 0; index < COUNT_OF(far_apart); index++) {
        made_trace_write(&made, far_apart[index], &(uint64_t){value + index}, sizeof value);
    }
}

static void expect_far_apart(struct debuggee *debuggee, uint64_t value) {
    for (size_t index = 0; index < COUNT_OF(far_apart); index++) {
        assert_int_equal(word_at(debuggee, far_apart[index]), value + index);
    }
}

static void make_huge_mappings(void) {
    made_trace_map(&made, (struct map_record){.start = TIB, .end = 5 * TIB, .protection = READ_WRITE});
    made_trace_map(
        &made,
        (struct map_record){
            .start = 8 * TIB, .end = 12 * TIB, .id = 1, .kind = MAPPING_OBJECT, .protection = READ_WRITE});
    write_far_apart(100);
    made_trace_next_event(&made, STOP_HERE);
    write_far_apart(200);
    made_trace_finish(&made);
}

static void run_to_end(struct debuggee *debuggee) {
    assert_int_equal(debuggee_run(debuggee, &(struct run_request){.limit = TIME_NEVER}).reason,
                     STOPPED_AT_END);
    expect_far_apart(debuggee, 200);
}

static void mappings_of_terabytes_survive_a_checkpoint(void **state) {
    (void)state;
    make_huge_mappings();
    struct debuggee *debuggee = made_trace_debug(&made, (struct saving_options){0});
    struct checkpoint *checkpoint = debuggee_save(debuggee);
    run_to_end(debuggee);
    assert_true(debuggee_restore(debuggee, checkpoint));
    expect_far_apart(debuggee, 100);
    assert_in_range(checkpoint_cost(checkpoint), 1, 64 * MIB);
    checkpoint_drop(checkpoint);
    debuggee_close(debuggee);
}

static bool can_scan_pages(void) {
    struct scan_region region;
    struct scan_request request = scan_for_private_pages(TOP, TOP + PAGE_BYTES, &region, 1);
    int pagemap = private_pages_open(getpid());
    bool can_scan = ioctl(pagemap, SCAN_IOCTL, &request) >= 0;
    close(pagemap);
    return can_scan;
}

static void mappings_of_terabytes_survive_a_saved_state(void **state) {
    (void)state;
    make_huge_mappings();
    if (!can_scan_pages()) {
        print_message("this kernel lacks PAGEMAP_SCAN, so such a state is not saved\n");
        skip();
    }
    struct debuggee *debuggee = made_trace_debug(&made, (struct saving_options){GIB, 1});
    run_to_end(debuggee);
    assert_non_null(debuggee_saved_state(debuggee, 0));
    assert_true(debuggee_load(debuggee, debuggee_saved_state(debuggee, 0), false));
    expect_far_apart(debuggee, 100);
    debuggee_close(debuggee);
}

static void more_files_than_a_process_can_map_at_once_are_mapped_in_turn(void **state) {
    (void)state;
    struct file_store store = {.trace = made.place.directory, .shared = -1};
    struct file_copy copy;
    assert_true(file_store_add_bytes(&store, "contents", sizeof "contents", &copy));
    struct map_record map = nth_page(0, PROT_READ);
    map.kind = MAPPING_FILE;
    for (map.id = 1; map.id < USUAL_MAP_COUNT + 1000; map.id++) {
        struct file_record file = {.id = map.id, .size = copy.size, .hash = copy.hash};
        trace_writer_note(made.writer, RECORD_FILE, &file, sizeof file, "", 1);
        made_trace_map(&made, map);
    }
    made_trace_finish(&made);
    struct debuggee *debuggee = made_trace_debug(&made, (struct saving_options){0});
    assert_int_equal(word_at(debuggee, map.start), load_u64("contents"));
    debuggee_close(debuggee);
}

static void shared_memory_that_is_no_longer_mapped_gives_its_descriptor_back(void **state) {
    (void)state;
    for (uint32_t id = 1; id <= 2000; id++) {
        struct map_record map = nth_page(id == 1, READ_WRITE);
        map.kind = MAPPING_OBJECT;
        map.id = id;
        made_trace_map(&made, map);
    }
    made_trace_finish(&made);
    struct replay replay;
    assert_true(replay_open(&replay, made.trace) && drive_replay(&replay, NULL));
    assert_int_equal(objects_item(replay.common.objects, 0)->id, 1);
    assert_null(objects_item(replay.common.objects, 100));
    replay_close(&replay);
}

static void expect_refusal(struct debuggee *debuggee, struct run_request request, const char *text) {
    assert_int_equal(debuggee_run(debuggee, &request).reason, STOPPED_BY_FAILURE);
    expect_failure(text);
}

static void breakpoints_and_watchpoints_state_their_limits(void **state) {
    (void)state;
    static struct breakpoint breakpoints[MAX_BREAKPOINTS + 1];
    static struct watchpoint watchpoints[MAX_WATCHPOINTS + 1];
    static uint8_t conditions[CONDITION_BYTES + 1];
    made_trace_finish(&made);
    struct debuggee *debuggee = made_trace_debug(&made, (struct saving_options){0});
    struct run_request request = {.limit = TIME_NEVER,
                                  .breakpoints = breakpoints,
                                  .breakpoint_count = COUNT_OF(breakpoints),
                                  .watchpoints = watchpoints,
                                  .watchpoint_count = COUNT_OF(watchpoints)};
    expect_refusal(debuggee, request, "4097 addresses, and the limit is 4096");
    request.breakpoint_count--;
    expect_refusal(debuggee, request, "1025 watchpoints, and the limit is 1024");
    request.watchpoint_count--;
    assert_int_equal(debuggee_run(debuggee, &request).reason, STOPPED_AT_END);
    watchpoints[0].size = 256 * MIB + 1;
    expect_refusal(debuggee, request, "limit of 256 MiB");
    breakpoints[0] = (struct breakpoint){TOP, conditions, sizeof conditions};
    expect_refusal(debuggee, request, "limit of 1 MiB");
    debuggee_close(debuggee);
}

extern const uint8_t many_accesses[];
__asm__(".pushsection .rodata\n"
        "many_accesses:\n"
        "    .rept 47; movsb; .endr\n"
        "    ret\n"
        "    .skip 16\n"
        ".popsection");

static struct code_region numbered_region(void *id, uint64_t pc) {
    (void)pc;
    return (struct code_region){*(uint32_t *)id, TOP, TOP + BLOCK_MAX_INSTRUCTIONS, many_accesses};
}

/* A probe needs a second translation of its block in every region that has the address. */
static void probes_that_do_not_fit_empty_the_code_cache(void **state) {
    (void)state;
    struct engine engine;
    uint32_t id = 1;
    assert_true(engine_open(&engine));
    translator_select(engine.translator, &(struct code_source){numbered_region, NULL, &id}, WATCH_EVERYTHING);
    const uint32_t generation = translator_generation(engine.translator);
    for (; id < 16000; id++) {
        assert_int_not_equal(translator_enter(engine.translator, TOP, false), 0);
    }
    translator_set_probes(engine.translator, &(struct probe){TOP, EXIT_BREAKPOINT}, 1);
    assert_int_not_equal(translator_generation(engine.translator), generation);
    assert_int_not_equal(translator_enter(engine.translator, TOP, false), 0);
    engine_close(&engine);
}

#define WITH_TRACE(test) cmocka_unit_test_setup_teardown(test, begin_trace, remove_trace)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_TRACE(over_half_a_million_mappings_survive_a_checkpoint),
        WITH_TRACE(more_mappings_than_the_kernel_allows_name_its_setting),
        WITH_TRACE(mappings_of_terabytes_survive_a_checkpoint),
        WITH_TRACE(mappings_of_terabytes_survive_a_saved_state),
        WITH_TRACE(more_files_than_a_process_can_map_at_once_are_mapped_in_turn),
        WITH_TRACE(shared_memory_that_is_no_longer_mapped_gives_its_descriptor_back),
        WITH_TRACE(breakpoints_and_watchpoints_state_their_limits),
        cmocka_unit_test(probes_that_do_not_fit_empty_the_code_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
