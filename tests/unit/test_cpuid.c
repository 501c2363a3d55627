/* The table answers as the processor does, and a program is shown only what replay can handle. */
#include <cpuid.h>
#include <sched.h>

#include "core/base/cpu_levels.h"
#include "core/base/xstate.h"
#include "unit/unit.h"

#define BIT(number) (1U << (number))

static struct cpuid_table table;

static void expect_true_answers(uint32_t leaf) {
    static const uint32_t subleaves[] = {0, 1, 2, 3, 4, 5, 8, 11, 12, 17, 18, 62, 63, 64, 200};
    for (size_t index = 0; index < COUNT_OF(subleaves); index++) {
        uint32_t real[4];
        __cpuid_count(leaf, subleaves[index], real[0], real[1], real[2], real[3]);
        const struct cpuid_entry entry = cpuid_table_ask(&table, leaf, subleaves[index]);
        if (entry.eax != real[0] || entry.ebx != real[1] || entry.ecx != real[2] || entry.edx != real[3]) {
            fail_msg("leaf %#x.%u is %x %x %x %x", leaf, subleaves[index], real[0], real[1], real[2],
                     real[3]);
        }
    }
}

static void every_question_gets_the_true_answer(void **state) {
    (void)state;
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET((size_t)sched_getcpu(), &here);
    assert_int_equal(sched_setaffinity(0, sizeof here, &here), 0);
    cpuid_table_capture_all(&table);
    for (uint32_t step = 0; step < 0x48; step++) {
        expect_true_answers(step);
        expect_true_answers(CPUID_EXTENDED + step);
        expect_true_answers(CPUID_HYPERVISOR + step);
        expect_true_answers(CPUID_HYPERVISOR + step * 0x300);
        expect_true_answers(step * 0x3800001);
    }
    expect_true_answers(UINT32_MAX);
}

static void missing_leaves_can_follow_the_last(void **state) {
    (void)state;
    table = (struct cpuid_table){
        3, 0, {{CPUID_ANY, 4, .eax = 0x1f}, {0x1f, 0, .ebx = 2}, {0x1f, CPUID_ANY, .ecx = 0xff, .edx = 7}}};
    assert_int_equal(cpuid_table_ask(&table, 0x40000100, 0).ebx, 2);
    assert_int_equal(cpuid_table_ask(&table, 0x40000100, 9).ecx, 9);
    assert_int_equal(cpuid_table_ask(&table, 0x40000100, 9).edx, 7);
    assert_int_equal(cpuid_table_ask(&table, 0x50000000, 0).ebx, 0);
}

/* Every bit is set, as by a processor of the future. Its components lie where Intel's do. */
static void claim_everything(void) {
    const uint32_t all = UINT32_MAX;
    table = (struct cpuid_table){10,
                                 0,
                                 {{1, CPUID_ANY, all, all, all, all},
                                  {7, 0, all, all, all, all},
                                  {7, 1, all, all, all, all},
                                  {0xd, 0, all, 11008, 11008, all},
                                  {0xd, 1, all, all, all, all},
                                  {0xd, 2, 256, 576, 0, 0},
                                  {0xd, 3, 64, 960, 0, 0},
                                  {0xd, 7, 1024, 1664, 0, 0},
                                  {0xd, 9, 8, 2688, 0, 0},
                                  {0x80000008, CPUID_ANY, all, all, all, all}}};
}

static void unknown_features_are_hidden(void **state) {
    (void)state;
    claim_everything();
    cpu_level_impose(&table, LEVEL_OF_THIS_CPU, true);
    const struct cpuid_entry first = cpuid_table_ask(&table, 7, 0);
    const struct cpuid_entry second = cpuid_table_ask(&table, 7, 1);
    assert_true((first.ebx & bit_AVX2) && (first.ebx & bit_AVX512F) && (second.eax & BIT(4)));
    assert_false(cpuid_table_ask(&table, 1, 0).ecx & bit_RDRND);
    assert_false(first.ebx & (bit_RTM | bit_RDSEED | BIT(14)));      /* and MPX */
    assert_false(second.eax & (BIT(0) | BIT(1) | BIT(7) | BIT(23))); /* SHA512, SM3, CMPCCXADD, AVX-IFMA */
    assert_int_equal(second.ebx | second.ecx | second.edx | cpuid_table_ask(&table, 0xd, 1).eax, 0);

    cpu_level_impose(&table, LEVEL_OF_THIS_CPU, false);
    assert_int_equal(cpuid_table_ask(&table, 7, 0).ebx & (bit_AVX2 | bit_AVX512F), bit_AVX2);
}

static void expect_xsave(enum cpu_level level, uint32_t components, uint32_t size) {
    claim_everything();
    cpu_level_impose(&table, level, true);
    const struct cpuid_entry summary = cpuid_table_ask(&table, 0xd, 0);
    assert_int_equal(summary.eax, components);
    assert_int_equal(summary.ebx, size);
    assert_int_equal(summary.ecx, size);
    assert_int_equal(summary.edx | cpuid_table_ask(&table, 0xd, 3).eax, 0);
}

static void the_size_ends_with_the_last_component(void **state) {
    (void)state;
    expect_xsave(LEVEL_OF_THIS_CPU, 0x2e7, 2696);
    expect_xsave(LEVEL_V3, 7, 832);
    expect_xsave(LEVEL_V2, 3, XSTATE_HEADER_END);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_question_gets_the_true_answer),
                                       cmocka_unit_test(missing_leaves_can_follow_the_last),
                                       cmocka_unit_test(unknown_features_are_hidden),
                                       cmocka_unit_test(the_size_ends_with_the_last_component)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
