/* What gdb is no oracle for: our errors and limits, where values are kept, and what can be captured. The
 * variables are this program's own. */
#include <errno.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#include "host/base/report.h"
#include "symbols/file_trace.h"
#include "unit/unit.h"
#include "values/captured.h"

static volatile struct parcel {
    volatile struct parcel *next;
    const char *name;
    double weight;
    unsigned low : 5;
    int middle : 9;
    short cells[3];
} record = {&record, "first", 0.5, 3, -2, {7, 8, 9}};

static __thread volatile long per_thread = 12;

static struct file_trace made;
static struct address_map mappings;
static struct frame frame = {.known = ALL_REGISTERS, .registers.value = {[RAX] = 0x1fffffffe, [RDI] = 2}};

static size_t read_memory(void *context, uint64_t address, void *bytes, size_t size) {
    (void)context;
    ssize_t got = process_vm_readv(getpid(), &(struct iovec){bytes, size}, 1,
                                   &(struct iovec){as_pointer(address), size}, 1, 0);
    return got < 0 ? 0 : (size_t)got;
}

static const struct program program = {read_memory, NULL, &(struct byte_buffer){0}, &mappings};

static struct binding *bind_in(const char *text, const struct scope *scope) {
    struct expression *expression = expression_parse(text);
    struct binding *binding = expression == NULL ? NULL : binding_of_expression(expression, scope);
    expression_free(expression);
    return binding;
}

/* Only this module is searched, which spares reading the C library's debug information. */
static struct binding *bind_here(const char *text) {
    struct scope scope = scope_of_frame(made.modules, NULL, &frame);
    return bind_in(text, &scope);
}

static struct printed check_binding(struct binding *binding, const char *wanted) {
    if (binding == NULL) {
        fail_msg("%s", failure_text());
    }
    struct printed printed = captured_print(binding, &program, &frame);
    assert_string_equal(printed.text, wanted);
    free(printed.text);
    binding_free(binding);
    return (struct printed){NULL, printed.is_captured, printed.has_condition};
}

static void check_failure(const char *text, const char *wanted) {
    assert_null(bind_here(text));
    if (strstr(failure_text(), wanted) == NULL) {
        fail_msg("`%s` gave: %s", text, failure_text());
    }
}

static void malformed_expressions_say_where(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "expected a value, at column 1"},
        {"1 +", "expected a value, at column 4 of `1 +`"},
        {"(1", "expected `)`, at column 3"},
        {"1 2", "expected an operator, or the end, at column 3"},
        {"a = 1", "to compare, write `==`, at column 3"},
        {"f(1)", "functions cannot be called"},
        {"1 + \"abc", "never closed, at column 5"},
        {"08", "not a number"},
        {"99999999999999999999", "does not fit"},
        {"1 \033", "no meaning here, at column 3 of `1 ?`"},
        {"1 + recrod", "(did you mean `record`?), at column 5"},
        {"record.wieght", "(did you mean `weight`?), at column 8"},
        {"record + 1", "`volatile struct parcel` is not a number"},
        {"record.weight % 2", "only for integers"},
        {"&record.low", "has no address"},
        {"*(void *)1", "cast it"},
        {"(struct absent *)0", "no type is named `absent`"},
        {"$nothing", "no register"},
        {"record.cells[0]@0", "positive count"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        check_failure(cases[index][0], cases[index][1]);
    }
}

static void length_and_nesting_are_limited(void **state) {
    (void)state;
    char text[2000] = "";
    check_failure(memset(text, '(', 100), "nested at most 64 deep");
    check_failure(memset(text, '!', 100), "nested at most 64 deep");
    check_failure(memset(text, '1', sizeof text - 1), "at most 1024 bytes");
}

static void usual_expressions_are_captured(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"record.next->next->cells[$rdi]", "9"},
        {"record.middle * record.low", "-6"},
        {"record.name[1] == 'i' && record.next != NULL", "1"},
        {"record.name == \"first\"", "1"},
        {"record.name == \"firs\"", "0"},
        {"(char *)0 == \"\"", "0"},
        {"$eax < 0 ? -$eax : 0", "2"},
        {"(unsigned)$rax > 5", "1"},
        {"per_thread", "12"},
        {"*(int *)8", "<error: Cannot access memory at address 0x8>"},
        {"1 / ($rdi - 2)", "<error: Division by zero>"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct printed printed = check_binding(bind_here(cases[index][0]), cases[index][1]);
        assert_true(printed.is_captured && printed.has_condition);
    }
    assert_true(check_binding(bind_here("record.weight * 3"), "1.5").is_captured);
    assert_true(check_binding(bind_here("*record.name@$rdi"), "\"fi\"").is_captured);
    assert_true(check_binding(bind_here("record.next->cells"), "{7, 8, 9}").is_captured);
}

static void fractions_are_true(void **state) {
    (void)state;
    struct binding *binding = bind_here("record.weight");
    bool is_true = false;
    assert_true(binding_truth(binding, &program, &frame, &is_true) && is_true);
    binding_free(binding);
}

static void values_are_located(void **state) {
    (void)state;
    struct value_location location;
    struct binding *binding = bind_here("record.middle");
    assert_true(binding_locate(binding, &program, &frame, &location));
    assert_int_equal(location.address, as_address(&record.weight) + sizeof(double));
    assert_int_equal(location.size, 2);
    assert_int_equal(location.mask, 0x1ff << 5);
    struct byte_buffer text = {0};
    binding_print_bytes(binding, &program, (uint8_t[]){0xff, 0x3f}, 2, &text);
    assert_true(text.count == 2 && memcmp(text.items, "-1", 2) == 0);
    free(text.items);
    binding_free(binding);

    binding = bind_here("$edi");
    assert_true(binding_locate(binding, &program, &frame, &location));
    assert_true(location.kind == VALUE_IN_REGISTER && location.address == RDI && location.size == 4);
    binding_free(binding);

    binding = bind_here("$rdi + 0");
    assert_false(binding_locate(binding, &program, &frame, &location));
    binding_free(binding);
}

static void code_without_debug_information_has_registers_and_symbols(void **state) {
    (void)state;
    const struct scope scope = {.modules = made.modules, .mappings = &mappings, .place = places_at(NULL, 0)};
    assert_int_equal(bindings_of_variables(&scope, true).count, 0);
    check_binding(binding_of_result(&scope), "0x1fffffffe");
    check_binding(bind_in("(int8_t)$rax", &scope), "-2 '\\376'");
    char *same = heap_format("&errno == %p", (void *)&errno);
    assert_true(check_binding(bind_in(same, &scope), "1").is_captured);
    free(same);
}

int main(void) {
    file_trace_open(&made);
    file_trace_add_process(&made, "self", &mappings);
    frame.code = modules_at(made.modules, &mappings, as_address(read_memory));
    frame.offset = as_address(read_memory) - frame.code.bias;
    frame.place = places_at(frame.code.module, frame.offset);
    frame.registers.value[FS_BASE] = as_address(__builtin_thread_pointer());
    frame.registers.value[RBX] = (uint64_t)per_thread;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(malformed_expressions_say_where),
        cmocka_unit_test(length_and_nesting_are_limited),
        cmocka_unit_test(usual_expressions_are_captured),
        cmocka_unit_test(fractions_are_true),
        cmocka_unit_test(values_are_located),
        cmocka_unit_test(code_without_debug_information_has_registers_and_symbols),
    };
    int status = cmocka_run_group_tests(tests, NULL, NULL);
    file_trace_close(&made);
    return status;
}
