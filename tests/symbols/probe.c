/* Answers compare_stacks.py's questions about the process that gdb is running. Each is a line, and each
 * answer ends with an empty one. To read memory, it asks back.
 *
 *   process PID         takes note of its mappings
 *   stack REGISTER...   a line for each frame: pc, function, file, line, and whether it is a tail caller
 *   function PATTERN    a line for each point: entry and body
 *   line NUMBER FILE    the same
 */
#include <assert.h>
#include <stdio.h>

#include "host/symbols/frames.h"
#include "host/symbols/lookup.h"
#include "symbols/file_trace.h"

#define MOST_FRAMES 100

static struct file_trace made;
static struct address_map mappings;
static struct placed_module executable;

static size_t read_memory(void *context, uint64_t address, void *bytes, size_t size) {
    (void)context;
    printf("read %lu %zu\n", address, size);
    fflush(stdout);
    char line[32];
    assert(fgets(line, sizeof line, stdin) != NULL);
    return fread(bytes, 1, strtoul(line, NULL, 10), stdin);
}

static void print_stack(char *numbers) {
    struct registers registers = {0};
    for (unsigned index = 0; index <= RIP; index++) {
        registers.value[index] = strtoul(numbers, &numbers, 10);
    }
    struct frames frames = {0};
    frames_unwind(made.modules, &(struct program){.read = read_memory, .mappings = &mappings}, &registers,
                  NULL, MOST_FRAMES, &frames);
    VECTOR_EACH(frame, &frames) {
        const struct place *place = frame->place;
        printf("%lu\t%s\t%s\t%u\t%d\n", frame->address, place->function != NULL ? place->function : "",
               place->file != NULL ? place->file : "", place->line, frame->is_tail_caller);
    }
    free(frames.items);
}

static void print_points(const char *verb, char *question) {
    struct code_points points = {0};
    if (strcmp(verb, "function") == 0) {
        lookup_functions(executable.module, question, &points);
    } else {
        const uint32_t line = (uint32_t)strtoul(question, &question, 10);
        lookup_line(executable.module, question + 1, line, &points);
    }
    VECTOR_EACH(point, &points) {
        printf("%lu\t%lu\n", executable.bias + point->offset, executable.bias + point->body);
    }
    free(points.items);
}

int main(void) {
    file_trace_open(&made);
    for (char line[4096]; fgets(line, sizeof line, stdin) != NULL; fflush(stdout)) {
        char *rest = line;
        const char *verb = strsep(&rest, " ");
        rest[strcspn(rest, "\n")] = '\0';
        if (strcmp(verb, "process") == 0) {
            file_trace_add_process(&made, rest, &mappings);
            executable = modules_at(made.modules, &mappings, mappings.entries[0].start);
        } else if (strcmp(verb, "stack") == 0) {
            print_stack(rest);
        } else {
            print_points(verb, rest);
        }
        puts("");
    }
    const char *complaint = modules_complaint(made.modules, 0);
    const bool has_complained = complaint != NULL && fprintf(stderr, "%s\n", complaint) > 0;
    file_trace_close(&made);
    return has_complained;
}
