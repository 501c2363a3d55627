/* Conditions hold unless they can be shown to be false, so each case subtracts the value that it expects. */
#include "core/base/agent_expression.h"
#include "host/base/heap.h"
#include "unit.h"

#define CONSTANT 0x22
#define NEGATIVE(magnitude) CONSTANT, 256 - (magnitude), 0x16, 8
#define END 0x27
#define MEMORY_START 0x40

#define CODE(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})

static const uint8_t memory[] = {0x81, 0x82, 3, 4, 5, 6, 7, 8};
static const struct registers registers = {{[RAX] = 100, [RBX] = 101, [RSP] = 107, [R15] = 115, [RIP] = 116}};

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size) {
    (void)context;
    if (address != MEMORY_START) {
        return false;
    }
    memcpy(bytes, memory, size);
    return true;
}

static const struct agent_target target = {&registers, read_memory, NULL};

static void add_expression(struct byte_buffer *series, const uint8_t *code, size_t size) {
    byte_buffer_append(series, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    byte_buffer_append(series, code, size);
}

static bool holds(const uint8_t *code, size_t size) {
    struct byte_buffer series = {0};
    add_expression(&series, code, size);
    uint8_t *exact = realloc(series.items, series.count); /* so that the sanitizer sees any read past it */
    bool result = agent_conditions_hold(exact, series.count, &target);
    free(exact);
    return result;
}

static bool differs(const uint8_t *code, size_t size, int64_t value) {
    struct byte_buffer whole = {0};
    byte_buffer_append(&whole, code, size);
    byte_buffer_append(&whole, CODE(0x25));
    byte_buffer_append(&whole, &(uint64_t){__builtin_bswap64((uint64_t)value)}, sizeof value);
    byte_buffer_append(&whole, CODE(0x03, END));
    bool result = holds(whole.items, whole.count);
    free(whole.items);
    return result;
}

#define ASSERT_YIELDS(value, ...)                                                                            \
    assert_true(!differs(CODE(__VA_ARGS__), value) && differs(CODE(__VA_ARGS__), (value) ^ 1))

static void arithmetic(void **state) {
    (void)state;
    ASSERT_YIELDS(12, CONSTANT, 7, CONSTANT, 5, 0x02);
    ASSERT_YIELDS(-2, CONSTANT, 5, CONSTANT, 7, 0x03);
    ASSERT_YIELDS(-35, NEGATIVE(7), CONSTANT, 5, 0x04);
    ASSERT_YIELDS(-3, NEGATIVE(7), CONSTANT, 2, 0x05);
    ASSERT_YIELDS(INT64_MAX - 3, NEGATIVE(7), CONSTANT, 2, 0x06);
    ASSERT_YIELDS(-1, NEGATIVE(7), CONSTANT, 2, 0x07);
    ASSERT_YIELDS(1, NEGATIVE(7), CONSTANT, 2, 0x08);
    ASSERT_YIELDS(INT64_MIN, CONSTANT, 1, CONSTANT, 63, 0x09, NEGATIVE(1), 0x05);
    ASSERT_YIELDS(-2, NEGATIVE(8), CONSTANT, 2, 0x0a);
    ASSERT_YIELDS(15, NEGATIVE(8), CONSTANT, 60, 0x0b);
    ASSERT_YIELDS(0x1234, 0x23, 0x12, 0x34);
    ASSERT_YIELDS(0x92345678, 0x24, 0x92, 0x34, 0x56, 0x78);
}

static void logic(void **state) {
    (void)state;
    ASSERT_YIELDS(0, CONSTANT, 9, 0x0e);
    ASSERT_YIELDS(4, CONSTANT, 12, CONSTANT, 6, 0x0f);
    ASSERT_YIELDS(14, CONSTANT, 12, CONSTANT, 6, 0x10);
    ASSERT_YIELDS(10, CONSTANT, 12, CONSTANT, 6, 0x11);
    ASSERT_YIELDS(-13, CONSTANT, 12, 0x12);
    ASSERT_YIELDS(1, CONSTANT, 6, CONSTANT, 6, 0x13);
    ASSERT_YIELDS(1, NEGATIVE(1), CONSTANT, 6, 0x14);
    ASSERT_YIELDS(0, NEGATIVE(1), CONSTANT, 6, 0x15);
    ASSERT_YIELDS(0xffff, NEGATIVE(1), 0x2a, 16);
    ASSERT_YIELDS(-1, NEGATIVE(1), 0x2a, 64);
}

static void stack_and_jumps(void **state) {
    (void)state;
    ASSERT_YIELDS(9, CONSTANT, 3, 0x28, 0x04);
    ASSERT_YIELDS(3, CONSTANT, 3, CONSTANT, 4, 0x29);
    ASSERT_YIELDS(1, CONSTANT, 3, CONSTANT, 4, 0x2b, 0x03);
    ASSERT_YIELDS(3, CONSTANT, 3, CONSTANT, 4, CONSTANT, 5, 0x32, 2);
    ASSERT_YIELDS(4, CONSTANT, 3, CONSTANT, 4, CONSTANT, 5, 0x33);
    ASSERT_YIELDS(5, CONSTANT, 3, CONSTANT, 4, CONSTANT, 5, 0x33, 0x29, 0x29);
    ASSERT_YIELDS(3, CONSTANT, 3, CONSTANT, 1, 0x20, 0, 9, CONSTANT, 4);
    ASSERT_YIELDS(4, CONSTANT, 3, CONSTANT, 0, 0x20, 0, 9, CONSTANT, 4);
    ASSERT_YIELDS(3, CONSTANT, 3, 0x21, 0, 7, CONSTANT, 4);
}

static void registers_and_memory(void **state) {
    (void)state;
    ASSERT_YIELDS(101, 0x26, 0, 1);
    ASSERT_YIELDS(107, 0x26, 0, 7);
    ASSERT_YIELDS(115, 0x26, 0, 15);
    ASSERT_YIELDS(116, 0x26, 0, 16);
    ASSERT_YIELDS(0x81, CONSTANT, MEMORY_START, 0x17);
    ASSERT_YIELDS(0x8281, CONSTANT, MEMORY_START, 0x18);
    ASSERT_YIELDS(0x04038281, CONSTANT, MEMORY_START, 0x19);
    ASSERT_YIELDS(0x0807060504038281, CONSTANT, MEMORY_START, 0x1a);
}

/* Each would be false if the trouble were overlooked. */
static void what_cannot_be_evaluated_holds(void **state) {
    (void)state;
    assert_false(holds(CODE(CONSTANT, 0, END)));
    assert_true(holds(CODE(CONSTANT, 0)));
    assert_true(holds(CODE(END)));
    assert_true(holds(CODE(0x25, 0, END)));
    assert_true(holds(CODE(CONSTANT, 0, 0xff, END)));
    assert_true(holds(CODE(CONSTANT, 0, 0x17, END)));
    assert_true(holds(CODE(CONSTANT, 0, CONSTANT, 0, 0x05, END)));
    assert_true(holds(CODE(CONSTANT, 0, 0x32, 1, END)));
    assert_true(holds(CODE(0x26, 0, 40, END)));
    assert_true(holds(CODE(0x21, 0, 0)));
    assert_true(holds(CODE(CONSTANT, 0, 0x21, 0, 0)));
}

static void a_series_holds_if_any_part_does(void **state) {
    (void)state;
    struct byte_buffer series = {0};
    assert_true(agent_conditions_hold(NULL, 0, &target));
    add_expression(&series, CODE(CONSTANT, 0, END));
    add_expression(&series, CODE(CONSTANT, 0, END));
    assert_false(agent_conditions_hold(series.items, series.count, &target));
    assert_true(agent_conditions_hold(series.items, series.count - 1, &target));
    add_expression(&series, CODE(CONSTANT, 1, END));
    assert_true(agent_conditions_hold(series.items, series.count, &target));
    free(series.items);
}

static void random_code_with_no_end_holds(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (unsigned trial = 0; trial < 20000; trial++) {
        uint8_t code[24];
        for (size_t index = 0; index < sizeof code; index++) {
            uint8_t byte = (uint8_t)random_below(&seed, 0x35);
            code[index] = byte == END || (index < 8 && index % 2 == 0) ? CONSTANT : byte;
        }
        assert_true(holds(code, 1 + random_below(&seed, sizeof code)));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic),
        cmocka_unit_test(logic),
        cmocka_unit_test(stack_and_jumps),
        cmocka_unit_test(registers_and_memory),
        cmocka_unit_test(what_cannot_be_evaluated_holds),
        cmocka_unit_test(a_series_holds_if_any_part_does),
        cmocka_unit_test(random_code_with_no_end_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
