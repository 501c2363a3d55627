// A normalised area holds the registers' contents, and nothing that differs between runs or processors.
#include "core/base/xstate.h"
#include "unit/unit.h"

#define REGISTERS 8
#define SLOT_BYTES 16
#define VALUE_BYTES 10

static void only_what_is_no_register_is_cleared(void **state) {
    (void)state;
    uint64_t seed = 1;
    uint8_t stored[XSTATE_HEADER];
    uint8_t area[XSTATE_HEADER];
    random_fill(&seed, stored, sizeof stored);
    memcpy(area, stored, sizeof area);

    xstate_clear_pointers(area);
    xstate_normalise_legacy(area);

    assert_memory_equal(area, stored, XSTATE_LAST_OPCODE);
    assert_true(bytes_are_zero(area + XSTATE_LAST_OPCODE, XSTATE_MXCSR - XSTATE_LAST_OPCODE));
    assert_memory_equal(area + XSTATE_MXCSR, stored + XSTATE_MXCSR, XSTATE_X87_REGISTERS - XSTATE_MXCSR);
    for (size_t index = 0; index < REGISTERS; index++) {
        const size_t slot = XSTATE_X87_REGISTERS + index * SLOT_BYTES;
        assert_memory_equal(area + slot, stored + slot, VALUE_BYTES);
        assert_true(bytes_are_zero(area + slot + VALUE_BYTES, SLOT_BYTES - VALUE_BYTES));
    }
    assert_memory_equal(area + XSTATE_XMM_REGISTERS, stored + XSTATE_XMM_REGISTERS,
                        sizeof area - XSTATE_XMM_REGISTERS);
}

static void reserved_bytes_do_not_mark_x87_in_use(void **state) {
    (void)state;
    struct xstate_layout layout;
    struct xstate area;
    xstate_layout_of_this_cpu(&layout);
    xstate_initialise(&area);

    area.bytes[XSTATE_X87_REGISTERS + VALUE_BYTES] = 1;
    xstate_normalise(&layout, area.bytes, XSTATE_X87);
    assert_false(area.bytes[XSTATE_HEADER] & XSTATE_X87);

    area.bytes[XSTATE_X87_REGISTERS + VALUE_BYTES - 1] = 1;
    xstate_normalise(&layout, area.bytes, XSTATE_X87);
    assert_true(area.bytes[XSTATE_HEADER] & XSTATE_X87);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_what_is_no_register_is_cleared),
                                       cmocka_unit_test(reserved_bytes_do_not_mark_x87_in_use)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
