/* Usage: values_probe PID MEMORY_DESCRIPTOR
 *
 * Answers compare_with_gdb.py's questions about the process that gdb is running. Each is a line, and each
 * answer ends with an empty one.
 *
 *   at WORD...          takes the general registers and then the xmm halves; a line for each frame: its pc
 *   variables FRAME     a line for each: name, value and type
 *   print FRAME TEXT    the same for an expression
 *   expect 0            binds the innermost function's result
 *   result 0            prints that
 */
#include <stdio.h>
#include <unistd.h>

#include "host/base/report.h"
#include "symbols/file_trace.h"
#include "values/captured.h"

#define MOST_FRAMES 100

static struct file_trace made;
static struct address_map mappings;
static int memory;
static struct frames frames;

static size_t read_memory(void *context, uint64_t address, void *bytes, size_t size) {
    (void)context;
    ssize_t got = pread(memory, bytes, size, (off_t)address);
    return got < 0 ? 0 : (size_t)got;
}

static const struct program program = {read_memory, NULL, &(struct byte_buffer){0}, &mappings};

static void unwind(char *words) {
    static struct xstate xstate;
    struct registers registers;
    for (unsigned index = 0; index < REGISTER_COUNT; index++) {
        registers.value[index] = strtoul(words, &words, 10);
    }
    for (size_t at = XSTATE_XMM_REGISTERS; at < XSTATE_XMM_END; at += sizeof(uint64_t)) {
        memcpy(xstate.bytes + at, &(uint64_t){strtoul(words, &words, 10)}, sizeof(uint64_t));
    }
    frames_unwind(made.modules, &program, &registers, &xstate, MOST_FRAMES, &frames);
    VECTOR_EACH(frame, &frames) {
        printf("%lu\n", frame->address);
    }
}

static void print_and_free(const char *name, struct binding *binding, const struct frame *frame) {
    if (binding == NULL) {
        printf("%s\t%s\t\t0\n", name, failure_text());
        return;
    }
    struct printed printed = captured_print(binding, &program, frame);
    printf("%s\t%s\t%s\t%d\n", name, printed.text, binding_type_name(binding), printed.is_captured);
    free(printed.text);
    binding_free(binding);
}

static void answer(const char *verb, char *rest) {
    static struct binding *result;
    const struct frame *frame = &frames.items[strtoul(rest, &rest, 10)];
    struct scope scope = scope_of_frame(made.modules, &mappings, frame);
    if (strcmp(verb, "variables") == 0) {
        struct named_bindings variables = bindings_of_variables(&scope, true);
        VECTOR_EACH(variable, &variables) {
            print_and_free(variable->name, variable->binding, frame);
        }
        free(variables.items);
    } else if (strcmp(verb, "print") == 0) {
        struct expression *expression = expression_parse(rest + 1);
        print_and_free("value", expression == NULL ? NULL : binding_of_expression(expression, &scope), frame);
        expression_free(expression);
    } else if (strcmp(verb, "expect") == 0) {
        while (scope.place->outer != NULL) {
            scope.place = scope.place->outer;
        }
        result = binding_of_result(&scope);
    } else {
        print_and_free("result", result, frame);
    }
}

int main(int count, char **words) {
    if (count != 3) {
        return EXIT_FAILURE;
    }
    file_trace_open(&made);
    file_trace_add_process(&made, words[1], &mappings);
    memory = (int)strtol(words[2], NULL, 10);
    for (char line[4096]; fgets(line, sizeof line, stdin) != NULL; fflush(stdout)) {
        char *rest = line;
        const char *verb = strsep(&rest, " ");
        rest[strcspn(rest, "\n")] = '\0';
        if (strcmp(verb, "at") == 0) {
            unwind(rest);
        } else {
            answer(verb, rest);
        }
        puts("");
    }
    file_trace_close(&made);
    return 0;
}
