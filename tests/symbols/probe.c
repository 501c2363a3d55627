/* Answers against_gdb.py's questions about the process that gdb is running. Each is a line, and each answer
 * ends with an empty one. To read memory, it asks back.
 *
 *   process PID         takes note of its mappings
 *   stack REGISTER...   a line for each frame: pc, function, file, line, and whether it is a tail caller
 *   function PATTERN    a line for each point: entry and body
 *   line NUMBER FILE    the same
 */
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "host/process/proc_maps.h"
#include "host/symbols/frames.h"
#include "host/symbols/lookup.h"
#include "symbols/file_trace.h"

#define MOST_MAPPINGS 1024
#define MOST_FRAMES 100

static struct file_trace made;
static struct mapping entries[MOST_MAPPINGS];
static struct address_map mappings = {.entries = entries};
static struct placed_module executable;

static size_t read_memory(void *context, uint64_t address, void *bytes, size_t size) {
    (void)context;
    printf("read %lu %zu\n", address, size);
    fflush(stdout);
    char line[32];
    assert(fgets(line, sizeof line, stdin) != NULL);
    return fread(bytes, 1, strtoul(line, NULL, 10), stdin);
}

static uint32_t id_of(const char *path) {
    for (size_t index = 0; index < made.trace.files.count; index++) {
        if (strcmp(made.trace.files.items[index].record->path, path) == 0) {
            return (uint32_t)index + 1;
        }
    }
    return *path == '/' && access(path, R_OK) == 0 ? file_trace_add(&made, path) : 0;
}

static void note_process(const char *pid) {
    char *path = heap_format("/proc/%s", pid);
    int process = open(path, O_PATH);
    struct proc_maps maps;
    assert(proc_maps_read(process, &maps) && maps.mappings.count <= MOST_MAPPINGS);
    mappings.count = 0;
    VECTOR_EACH(mapping, &maps.mappings) {
        const uint32_t id = id_of(mapping->name);
        entries[mappings.count++] = (struct mapping){.start = mapping->start,
                                                     .end = mapping->end,
                                                     .offset = mapping->offset,
                                                     .id = id,
                                                     .kind = id != 0 ? MAPPING_FILE : MAPPING_ANONYMOUS,
                                                     .protection = mapping->protection};
    }
    executable = modules_at(made.modules, &mappings, entries[0].start);
    proc_maps_free(&maps);
    close(process);
    free(path);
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
            note_process(rest);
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
