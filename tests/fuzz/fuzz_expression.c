/* Parses an expression, binds it to this program's own variables, and prints it from made-up memory. What a
 * capture plan collects, and what a compiled condition decides, must agree with that. */
#include <stdio.h>

#include "fuzz.h"
#include "host/base/report.h"
#include "host/base/text.h"
#include "symbols/file_trace.h"
#include "values/captured.h"

enum shade { DARK = 1, PALE = 4 };

static struct item {
    struct item *next;
    const char *name;
    char text[12];
    union {
        short pair[2];
        float real;
    };
    unsigned low : 3;
    long wide : 21;
    enum shade shade;
} items[3] __attribute__((used));

bool fuzz_make_seed(size_t index, struct byte_buffer *seed) {
    static const char *const seeds[] = {
        "items[$rdi & 1].next->name",
        "*items@2",
        "(unsigned long)&items[1].pair[0] % 7 << 3 >= ~items->wide / -(short)$eax",
        "items.name == \"a\\tb\\101\" || !$_streq(items.text, \"\") && items.shade != PALE",
        "items->low ? 1.5e3f * items->real : sizeof(struct item) - 'x' + 0x10ul",
        "*(const char (*)[4])($sp + 8)",
        "((struct item *)(size_t)-$rsi)[size].text[2]@$al",
        "$xmm0.v4_int32[$rcx % 5] ^ 'fuzz_expression.c'::items[0].wide",
    };
    if (index < COUNT_OF(seeds)) {
        byte_buffer_append(seed, seeds[index], strlen(seeds[index]));
    }
    return index < COUNT_OF(seeds);
}

/* Every eighth page is missing. */
static size_t read_memory(void *context, uint64_t address, void *bytes, size_t size) {
    (void)context;
    size_t done = 0;
    for (; done < size && (address + done) / PAGE_BYTES % 8 != 0 && address + done < INT64_MAX; done++) {
        uint64_t at = address + done;
        ((uint8_t *)bytes)[done] = at % 8 < 3 ? (uint8_t)(at * 0x9e3779b97f4a7c15UL >> 56) : 0;
    }
    return done;
}

static void check_printable(const char *text) {
    char *copy = text_make_printable(heap_format("%s", text));
    assert(text[0] != '\0' && strcmp(copy, text) == 0);
    free(copy);
}

static struct scope own_scope(void) {
    static struct file_trace made;
    static struct address_map mappings;
    if (made.modules == NULL) {
        file_trace_open(&made);
        file_trace_add_process(&made, "self", &mappings);
    }
    const uint64_t address = as_address(read_memory);
    const struct placed_module code = modules_at(made.modules, &mappings, address);
    return (struct scope){made.modules, NULL, code, address - code.bias,
                          places_at(code.module, address - code.bias)};
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static struct xstate xstate;
    struct frame frame = {.known = ALL_REGISTERS, .xstate = &xstate};
    for (unsigned index = 0; index < REGISTER_COUNT; index++) {
        frame.registers.value[index] = index * 0x1357UL;
    }
    const struct scope scope = own_scope();
    const struct program program = {.read = read_memory, .auxiliary_vector = &(struct byte_buffer){0}};
    char *text = memcpy(heap_allocate(size + 1), bytes, size);
    struct expression *expression = expression_parse(text);
    struct binding *binding = expression == NULL ? NULL : binding_of_expression(expression, &scope);
    if (binding == NULL) {
        assert(failure_text()[0] != '\0');
    } else {
        struct printed printed = captured_print(binding, &program, &frame);
        check_printable(printed.text);
        check_printable(binding_type_name(binding));
        binding_locate(binding, &program, &frame, &(struct value_location){0});
        free(printed.text);
    }
    binding_free(binding);
    expression_free(expression);
    free(text);
    return 0;
}
