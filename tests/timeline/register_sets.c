/* Covers AVX-512 too, which the machine running the tests may lack. */
#include "core/base/agent_expression.h"
#include "host/gdb/register_set.h"
#include "unit.h"

/* Intel's, with every component. */
static const struct xstate_layout layout = {.mask = XSTATE_SUPPORTED,
                                            .offset = {32, 160, 576, 960, 1024, 1088, 1152, 1664, 0, 2688}};

static int set_up(void **state) {
    *state = heap_allocate(sizeof(struct register_set));
    register_set_build(*state, &layout);
    return 0;
}

static int tear_down(void **state) {
    register_set_free(*state);
    free(*state);
    return 0;
}

static uint64_t read_named(const struct register_set *set, const struct thread_view *view, const char *name) {
    uint8_t bytes[REGISTER_MAX_BYTES] = {0};
    VECTOR_EACH(entry, &set->registers) {
        if (strcmp(entry->name, name) == 0) {
            register_read(entry, view, bytes);
            return load_u64(bytes);
        }
    }
    fail_msg("there is no %s", name);
    return 0;
}

static void vector_registers_are_where_xsave_puts_them(void **state) {
    struct thread_view view = {0};
    for (uint64_t offset = 0; offset < XSTATE_MAX_BYTES; offset += sizeof offset) {
        memcpy(view.xstate.bytes + offset, &offset, sizeof offset);
    }
    assert_int_equal(read_named(*state, &view, "st1"), 48);
    assert_int_equal(read_named(*state, &view, "xmm15"), 160 + 15 * 16);
    assert_int_equal(read_named(*state, &view, "ymm2h"), 576 + 2 * 16);
    assert_int_equal(read_named(*state, &view, "k7"), 1088 + 7 * 8);
    assert_int_equal(read_named(*state, &view, "zmm15h"), 1152 + 15 * 32);
    assert_int_equal(read_named(*state, &view, "xmm17"), 1664 + 64);
    assert_int_equal(read_named(*state, &view, "ymm17h"), 1664 + 64 + 16);
    assert_int_equal(read_named(*state, &view, "zmm31h"), 1664 + 15 * 64 + 32);
    assert_int_equal(read_named(*state, &view, "pkru"), 2688);
}

static void tags_match_the_processor(void **state) {
    struct thread_view view = {0};
    uint16_t environment[X87_ENVIRONMENT_BYTES / 2] = {0};
    __asm__ volatile("fninit; fld1; fldz; fld1; fdiv %%st(1), %%st; fxsave %0; fnstenv %1; fninit"
                     : "=m"(view.xstate), "=m"(environment));
    assert_int_equal(read_named(*state, &view, "ftag"), environment[4]);
}

static void conditions_number_registers_as_the_description_does(void **state) {
    const struct register_set *set = *state;
    struct thread_view view = {0};
    for (unsigned index = 0; index < REGISTER_COUNT; index++) {
        view.registers.value[index] = 100 + index;
    }
    unsigned agreed = 0;
    for (size_t number = 0; number < set->registers.count; number++) {
        uint8_t value[REGISTER_MAX_BYTES];
        register_read(&set->registers.items[number], &view, value);
        const uint8_t differs[] = {7, 0, 0, 0, 0x26, 0, (uint8_t)number, 0x22, value[0], 0x03, 0x27};
        agreed += !agent_conditions_hold(differs, sizeof differs,
                                         &(struct agent_target){.registers = &view.registers});
    }
    assert_int_equal(agreed, REGISTER_COUNT);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(vector_registers_are_where_xsave_puts_them),
                                       cmocka_unit_test(tags_match_the_processor),
                                       cmocka_unit_test(conditions_number_registers_as_the_description_does)};
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
