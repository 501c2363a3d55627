#include "values/captured.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/agent_expression.h"
#include "host/values/capture.h"

struct range {
    uint64_t start;
    uint64_t end;
};

struct collection {
    const struct program *program;
    VECTOR(struct range) ranges;
};

static bool read_live(void *context, uint64_t address, void *bytes, size_t size) {
    return program_read(((struct collection *)context)->program, address, bytes, size);
}

static void collect(void *context, uint64_t address, size_t size, bool is_string) {
    struct collection *collection = context;
    char *bytes = heap_allocate(size + 1);
    size = collection->program->read(collection->program->context, address, bytes, size);
    size = is_string ? min_u64(strlen(bytes) + 1, size) : size;
    VECTOR_PUSH(&collection->ranges, (struct range){address, address + size});
    free(bytes);
}

static size_t read_collected(void *context, uint64_t address, void *bytes, size_t size) {
    struct collection *collection = context;
    uint64_t longest = 0;
    VECTOR_EACH(range, &collection->ranges) {
        longest = address >= range->start && address < range->end ? max_u64(longest, range->end - address)
                                                                  : longest;
    }
    return collection->program->read(collection->program->context, address, bytes, min_u64(size, longest));
}

static char *print(const struct binding *binding, const struct program *program, const struct frame *frame) {
    struct byte_buffer text = {0};
    binding_print(binding, program, frame, &text);
    byte_buffer_append(&text, "", 1);
    return (char *)text.items;
}

struct printed captured_print(const struct binding *binding, const struct program *program,
                              const struct frame *frame) {
    struct printed printed = {.text = print(binding, program, frame)};
    if (frame->known != ALL_REGISTERS || binding_needs_caller(binding)) {
        return printed;
    }
    struct collection collection = {.program = program};
    const struct agent_target target = {&frame->registers, read_live, &collection};
    struct byte_buffer code = {0};
    bool needs_vectors = false;
    printed.is_captured = capture_plan(binding, &code, &needs_vectors);
    if (printed.is_captured) {
        agent_collect(code.items, code.count, &target, collect);
        struct frame bare = {.registers = frame->registers,
                             .known = frame->known,
                             .xstate = needs_vectors ? frame->xstate : NULL};
        char *later =
            print(binding, &(struct program){read_collected, &collection, NULL, program->mappings}, &bare);
        if (strcmp(later, printed.text) != 0) {
            fprintf(stderr, "captured %s\ninstead of %s\n", later, printed.text);
            abort();
        }
        free(later);
    }
    code.count = 0;
    bool is_true;
    printed.has_condition = capture_condition(binding, &code);
    if (printed.has_condition && agent_conditions_hold(code.items, code.count, &target) !=
                                     (!binding_truth(binding, program, frame, &is_true) || is_true)) {
        fprintf(stderr, "the compiled condition differs from %s\n", printed.text);
        abort();
    }
    free(code.items);
    free(collection.ranges.items);
    return printed;
}
