/* What reads a module's symbols, debug information, variables and unwind tables. The file is the stack's
 * memory too. */
#include <sys/mman.h>

#include "fuzz.h"
#include "host/symbols/dwarf_access.h"
#include "host/symbols/frames.h"
#include "host/symbols/lookup.h"
#include "host/values/capture.h"
#include "symbols/file_trace.h"

#define MOST_POINTS 200
#define MOST_FRAMES 50
#define POINTS_FOR_EACH_PRINTED 8

bool fuzz_make_seed(size_t index, struct byte_buffer *seed) {
    static const char *const fixtures[] = {"optimised", "fixed", "classes", "split", "linked.debug"};
    if (index == COUNT_OF(fixtures)) {
        return false;
    }
    char *path = heap_format("%s/%s", getenv("FUZZ_FIXTURES"), fixtures[index]);
    fuzz_append_file(path, seed);
    free(path);
    return true;
}

static size_t read_memory(void *context, uint64_t address, void *bytes, size_t size) {
    const struct byte_buffer *file = context;
    size = address < file->count ? min_u64(size, file->count - address) : 0;
    memcpy(bytes, file->items + min_u64(address, file->count), size);
    return size;
}

static void check_name(void *context, const char *name) {
    (void)context;
    assert(strlen(name) < GIB);
}

static void check_stretch(void *points, uint64_t start, uint64_t end, const char *file, uint32_t line) {
    assert(start < end && line != 0);
    check_name(NULL, file);
    VECTOR_PUSH((struct code_points *)points, (struct code_point){.offset = start});
}

static void print_and_free(struct binding *binding, const struct program *program,
                           const struct frame *frame) {
    struct byte_buffer text = {0};
    if (binding != NULL) {
        binding_print(binding, program, frame, &text);
        assert(text.count < MIB);
        capture_plan(binding, &text, &(bool){false});
    }
    free(text.items);
    binding_free(binding);
}

static void print_values(struct modules *modules, const struct program *program, const struct frame *frame) {
    const struct scope scope = scope_of_frame(modules, program->mappings, frame);
    struct named_bindings variables = bindings_of_variables(&scope, true);
    VECTOR_EACH(variable, &variables) {
        print_and_free(variable->binding, program, frame);
    }
    free(variables.items);
    print_and_free(binding_of_result(&scope), program, frame);
}

static void unwind_from_points(struct modules *modules, const struct code_points *points,
                               struct byte_buffer file) {
    struct mapping mapping = {.end = GIB, .id = 1, .kind = MAPPING_FILE, .protection = PROT_EXEC};
    const struct address_map mappings = {.entries = &mapping, .count = 1};
    const struct program program = {.read = read_memory,
                                    .context = &file,
                                    .auxiliary_vector = &(struct byte_buffer){0},
                                    .mappings = &mappings};
    const uint64_t bias = modules_place(modules, &mapping).bias;
    struct frames frames = {0};
    for (size_t index = 0; index < min_u64(points->count, MOST_POINTS); index++) {
        const uint64_t addresses[] = {bias + points->items[0].offset, bias + points->items[index].offset};
        const struct registers registers = {
            .value = {[RIP] = addresses[1], [RSP] = 8 * index, [RBP] = 16 * index}};
        frames_unwind(modules, &program, &registers, NULL, MOST_FRAMES, &frames);
        assert(frames.count >= 1 && frames.count <= MOST_FRAMES);
        if (index % POINTS_FOR_EACH_PRINTED == 0) {
            print_values(modules, &program, &frames.items[0]);
        }
        frames_from_addresses(modules, &mappings, addresses, COUNT_OF(addresses), &frames);
    }
    free(frames.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static struct file_trace made;
    if (made.modules == NULL) {
        unsetenv("DEBUGINFOD_URLS");
        file_trace_open(&made);
    }
    const uint32_t id = file_trace_add_bytes(&made, "/nonexistent/program", bytes, size);
    struct module *module = modules_get(made.modules, id);
    if (module != NULL) {
        struct code_points points = {0};
        lookup_functions(module, "leaf", &points);
        lookup_functions(module, "*", &points);
        lookup_line(module, "fixture.c", 30, &points);
        places_each_line(module, check_stretch, &points);
        unwind_from_points(made.modules, &points, (struct byte_buffer){(uint8_t *)bytes, size, size});
        for (enum name_kind kind = NAMES_OF_FUNCTIONS; kind <= NAMES_OF_VARIABLES; kind++) {
            lookup_each_name(module, kind, check_name, NULL);
        }
        module_find_global(module, "shapes::Box::count", GLOBAL_VARIABLE, &(Dwarf_Die){0});
        places_find_symbol(module, "main", &(struct symbol){0});
        free(points.items);
    }
    file_trace_empty(&made);
    return 0;
}
