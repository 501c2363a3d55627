// A trace made with --cpu fits a processor of that level, and any other trace says what such a one lacks.
#include "core/base/cpu_levels.h"
#include "host/replay/processor.h"
#include "unit/unit.h"

struct processor {
    struct cpuid_table table;
    struct xstate_layout layout;
};

static struct processor processor_of(enum cpu_level level) {
    struct processor processor;
    cpuid_table_capture_known(&processor.table);
    xstate_layout_of_this_cpu(&processor.layout);
    if (level != LEVEL_OF_THIS_CPU) {
        cpu_level_impose(&processor.table, level, true);
        processor.layout.mask &= cpu_xsave_components(&processor.table);
    }
    return processor;
}

static bool fits(enum cpu_level recorded, struct processor replaying) {
    const struct header_record header = {.xstate = processor_of(LEVEL_OF_THIS_CPU).layout,
                                         .cpuid = processor_of(recorded).table};
    const struct trace trace = {.path = "trace", .header = &header};
    return processor_check(&trace, &replaying.table, replaying.layout);
}

static void a_level_fits_itself_and_greater_ones(void **state) {
    (void)state;
    assert_true(fits(LEVEL_V2, processor_of(LEVEL_V2)));
    assert_true(fits(LEVEL_V2, processor_of(LEVEL_V3)));
    assert_true(fits(LEVEL_V3, processor_of(LEVEL_V3)));
    assert_true(fits(LEVEL_V3, processor_of(LEVEL_OF_THIS_CPU)));
}

static void a_lesser_processor_is_told_what_it_lacks(void **state) {
    (void)state;
    if (!__builtin_cpu_supports("avx2")) {
        skip();
    }
    assert_false(fits(LEVEL_OF_THIS_CPU, processor_of(LEVEL_V2)));
    assert_non_null(strstr(failure_text(), "AVX2"));
    assert_null(strstr(failure_text(), "SSE4.2"));

    struct processor rearranged = processor_of(LEVEL_V3);
    rearranged.layout.offset[2] += 64;
    assert_false(fits(LEVEL_V3, rearranged));
    assert_non_null(strstr(failure_text(), "vector registers"));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_level_fits_itself_and_greater_ones),
                                       cmocka_unit_test(a_lesser_processor_is_told_what_it_lacks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
