#include <dlfcn.h>
#include <dwarf.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/base/path.h"
#include "host/library/pack.h"
#include "host/symbols/dwarf_access.h"
#include "host/symbols/elf_file.h"
#include "host/symbols/frames.h"
#include "host/symbols/lookup.h"
#include "host/symbols/sources.h"
#include "host/symbols/spelling.h"
#include "symbols/file_trace.h"
#include "unit/unit.h"

#define ELSEWHERE "/nonexistent/program"

static struct file_trace made;
static struct code_points points;

static struct byte_buffer contents_of(const char *fixture) {
    char *path = heap_format(FIXTURES "/%s", fixture);
    struct byte_buffer contents = {0};
    assert_true(io_read_file(AT_FDCWD, path, SIZE_MAX, &contents));
    free(path);
    return contents;
}

/* Frees the contents. */
static struct module *open_contents(struct byte_buffer contents, const char *path) {
    file_trace_empty(&made);
    const uint32_t id = file_trace_add_bytes(&made, path, contents.items, contents.count);
    struct module *module = modules_get(made.modules, id);
    free(contents.items);
    return module;
}

static struct module *open_fixture(const char *fixture) {
    char *path = heap_format(FIXTURES "/%s", fixture);
    struct module *module = open_contents(contents_of(fixture), path);
    free(path);
    return module;
}

static size_t count_functions(struct module *module, const char *pattern) {
    points.count = 0;
    lookup_functions(module, pattern, &points);
    return points.count;
}

static uint32_t marked_line(const char *mark) {
    FILE *source = fopen(SOURCE, "r");
    char text[200];
    uint32_t line = 1;
    while (fgets(text, sizeof text, source) != NULL && strstr(text, mark) == NULL) {
        line++;
    }
    fclose(source);
    return line;
}

static size_t count_lines(struct module *module, const char *file, const char *mark) {
    points.count = 0;
    lookup_line(module, file, marked_line(mark), &points);
    return points.count;
}

static void assert_fully_described(struct module *module) {
    assert_int_equal(count_functions(module, "inner"), 2);
    assert_int_equal(count_lines(module, "fixture.c", ":inner "), 2);
    const struct place *place = points.items[0].place;
    assert_string_equal(place->function, "inner");
    assert_string_equal(place->outer->function, "middle");
    assert_int_equal(place->outer->line, marked_line(":call "));
    assert_string_equal(place->outer->file, SOURCE);
    assert_string_equal(place->outer->outer->function, "twice");
    assert_int_not_equal(place->instance, points.items[1].place->instance);
    Dwarf_Die die;
    assert_true(module_find_global(module, "point", GLOBAL_TYPE, &die));
    assert_int_equal(dwarf_bytesize(&die), 2 * sizeof(int));
    assert_true(module_find_global(module, "origin", GLOBAL_VARIABLE, &die));
    assert_true(module_find_global(module, "GREEN", GLOBAL_ENUMERATOR, &die));
    assert_null(modules_complaint(made.modules, 0));
}

static void assert_symbols_stand_in(struct module *module, const char *complaint) {
    assert_int_equal(count_functions(module, "inner"), 0);
    assert_int_equal(count_functions(module, "twice"), 1);
    assert_string_equal(points.items[0].place->function, "twice");
    assert_non_null(strstr(modules_complaint(made.modules, 0), complaint));
    assert_null(modules_complaint(made.modules, 1));
}

static void every_kind_of_debug_information_is_read(void **state) {
    (void)state;
    static const char *const fixtures[] = {"plain", "optimised", "fixed", "split", "linked", "shared"};
    for (size_t index = 0; index < COUNT_OF(fixtures); index++) {
        assert_fully_described(open_fixture(fixtures[index]));
    }
}

static void a_packed_trace_brings_its_debug_files(void **state) {
    (void)state;
    static const char *const fixtures[] = {"linked", "shared"};
    for (size_t index = 0; index < COUNT_OF(fixtures); index++) {
        open_fixture(fixtures[index]);
        struct pack pack;
        assert_true(pack_open(&pack, &made.trace, &(struct name_list){0}) && pack_write_in_place(&pack));
        pack_close(&pack);
        assert_fully_described(open_contents(contents_of(fixtures[index]), ELSEWHERE));
    }
    assert_int_equal(unlinkat(made.place.directory, DEBUG_INDEX_FILE, 0), 0);
}

/* The client takes a directory for a server. */
static void debuginfod_supplies_a_debug_file(void **state) {
    (void)state;
    assert_false(module_has_debug_information(open_fixture("stripped")));
    struct byte_buffer debug = contents_of("linked.debug");
    struct debug_links links;
    debug_links_read((struct file_view){debug.items, debug.count}, &links);
    char *served = heap_format("%s/buildid/%s", made.place.path, links.build_id);
    char *url = heap_format("file://%s", made.place.path);
    char *cache = heap_format("%s/cache", made.place.path);
    assert_true(path_make_directories(served));
    int directory = open(served, O_RDONLY);
    assert_true(whole_file_write(directory, "debuginfo", (struct file_view){debug.items, debug.count}));
    setenv("DEBUGINFOD_URLS", url, true);
    setenv("DEBUGINFOD_CACHE_PATH", cache, true);
    assert_fully_described(open_fixture("stripped"));
    unsetenv("DEBUGINFOD_URLS");
    close(directory);
    free(cache);
    free(url);
    free(served);
    free(debug.items);
}

static void what_is_missing_or_damaged_is_named(void **state) {
    (void)state;
    assert_symbols_stand_in(open_fixture("split_lost"), ".dwo, which is missing");
    assert_symbols_stand_in(open_contents(contents_of("shared"), ELSEWHERE), "needs common.debug");
    static const char *const sections[] = {".debug_info", ".debug_abbrev"};
    for (size_t index = 0; index < COUNT_OF(sections); index++) {
        struct byte_buffer contents = contents_of("optimised");
        const Elf64_Shdr *header =
            elf64_getshdr(elf_section_named(module_elf(open_fixture("optimised")), sections[index]));
        memset(contents.items + header->sh_offset, 0xfe, header->sh_size);
        assert_symbols_stand_in(open_contents(contents, ELSEWHERE), "is damaged");
    }
}

static void clones_count_and_cold_parts_do_not(void **state) {
    (void)state;
    static const char *const fixtures[] = {"optimised", "symbols_only"};
    for (size_t index = 0; index < COUNT_OF(fixtures); index++) {
        struct module *module = open_fixture(fixtures[index]);
        struct symbol symbol;
        assert_true(places_find_symbol(module, "has_cold_part.cold", &symbol));
        assert_true(places_find_symbol(module, "has_cold_part", &symbol));
        assert_int_equal(count_functions(module, "has_cold*"), 1);
        assert_int_equal(points.items[0].offset, symbol.offset);
        assert_int_equal(points.items[0].end, symbol.offset + symbol.size);
        assert_false(places_find_symbol(module, "cloned", &symbol));
        assert_int_equal(count_functions(module, "cloned"), 1);
        assert_int_equal(count_functions(module, "jumps_*"), 3);
        assert_int_equal(count_functions(module, "qsort"), 0);
        assert_true(places_find_symbol(module, "per_thread", &symbol) && symbol.is_thread_local);
    }
}

static void a_line_belongs_to_the_function_that_has_it(void **state) {
    (void)state;
    struct module *module = open_fixture("optimised");
    assert_int_equal(count_lines(module, "symbols/fixture.c", ":before_call "), 2);
    assert_int_equal(points.items[0].line, marked_line(":call "));
    assert_string_equal(points.items[0].place->function, "middle");
    assert_int_equal(count_lines(module, SOURCE, ":twice "), 1);
    assert_string_equal(points.items[0].place->function, "twice");
    assert_int_equal(count_lines(module, "xture.c", ":twice "), 0);
    assert_int_equal(count_lines(module, "other/fixture.c", ":twice "), 0);
    assert_int_equal(count_lines(module, "./fixture.c", ":leaf "), 1);
    char *text = sources_line(module, points.items[0].place);
    assert_string_equal(text, "    sink = value; /* :leaf */");
    free(text);
    assert_null(sources_line(module, &(struct place){.file = "/dev/zero", .line = 1}));
    assert_null(sources_line(module, &(struct place){.file = SOURCE, .line = UINT32_MAX}));
}

static void check_stretch(void *module, uint64_t start, uint64_t end, const char *file, uint32_t line) {
    assert_true(start < end);
    assert_int_equal(places_at(module, end - 1)->line, line);
    assert_string_equal(places_at(module, start)->file, file);
    VECTOR_PUSH(&points, (struct code_point){.offset = start, .end = end});
}

static void stretches_of_lines_cover_a_function_once(void **state) {
    (void)state;
    struct module *module = open_fixture("optimised");
    points.count = 0;
    places_each_line(module, check_stretch, module);
    struct symbol main;
    assert_true(places_find_symbol(module, "main", &main));
    uint64_t covered = 0;
    VECTOR_EACH(point, &points) {
        covered += point->offset - main.offset < main.size ? point->end - point->offset : 0;
    }
    assert_int_equal(covered, main.size);
}

static void names_in_classes_are_qualified(void **state) {
    (void)state;
    struct module *module = open_fixture("classes_plain");
    assert_int_equal(count_functions(module, "Box::area"), 2);
    assert_int_equal(count_functions(module, "_ZNK6shapes3Box4areaEi"), 1);
    assert_int_equal(count_functions(module, "::area"), 0);
    assert_int_equal(count_functions(module, "Holder::get"), 2);
    assert_int_equal(count_functions(module, "Holder<char>::get"), 1);
    assert_string_equal(points.items[0].place->function, "shapes::Holder<char>::get");
    assert_int_equal(count_functions(module, "operator<"), 1);
    assert_int_equal(count_functions(module, "throws"), 1);
    assert_string_equal(points.items[0].place->function, "(anonymous namespace)::throws");
    Dwarf_Die die;
    assert_true(module_find_global(module, "shapes::Box::count", GLOBAL_VARIABLE, &die));
    assert_true(dwarf_hasattr(&die, DW_AT_location));
    assert_true(module_find_global(module, "hidden", GLOBAL_VARIABLE, &die));
    assert_true(module_find_global(module, "shapes::Kind::SQUARE", GLOBAL_ENUMERATOR, &die));
    assert_true(module_find_global(module, "shapes::Box::Lid", GLOBAL_TYPE, &die));
    assert_string_equal(module_qualified_name(module, &die), "shapes::Box::Lid");
    assert_false(module_find_global(module, "made", GLOBAL_VARIABLE, &die));
}

static void patterns_match_as_a_user_means_them(void **state) {
    (void)state;
    static const struct {
        const char *pattern;
        const char *name;
        bool does_match;
    } cases[] = {
        {"vector::push_back", "_ZNSt6vectorIiSaIiEE9push_backERKi", true},
        {"back", "_ZNSt6vectorIiSaIiEE9push_backERKi", false},
        {"*allocator*", "_ZNSt6vectorIiSaIiEE9push_backERKi", false},
        {"operator<<", "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc", true},
        {"operator<", "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc", false},
        {"operator[]", "_ZN1AixEi", true},
        {"operator*", "_ZN1AixEi", false},
        {"operator new", "_Znwm", true},
        {"name", "_Z4nameB5cxx11v", true},
        {"name", "name.isra.0", true},
        {"run", "_ZThn8_N4Task3runEv", false},
        {"Point::area", "_ZN3app5Point4area17h0123456789abcdefE", true},
        {"Point::go", "_ZN39_$LT$app..Point$u20$as$u20$app..Run$GT$2go17h0123456789abcdefE", true},
        {"app::Point::area", "_RNvMCs1234_3appNtB2_5Point4area", true},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        const struct pattern pattern = pattern_make(cases[index].pattern);
        if (pattern_matches_linker_name(&pattern, cases[index].name) != cases[index].does_match) {
            fail_msg("%s against %s", cases[index].pattern, cases[index].name);
        }
    }
}

/* Each level of this name mentions the one before twice. */
static void a_name_that_explodes_stays_mangled(void **state) {
    (void)state;
    char name[1000] = "_Z1fI1AI1BS1_E";
    for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit != '\0'; digit++) {
        snprintf(name + strlen(name), sizeof name - strlen(name), "S0_IS%c_S%c_E", *digit, *digit);
    }
    snprintf(name + strlen(name), sizeof name - strlen(name), "Evv");
    char buffer[LONGEST_NAME] = "";
    assert_ptr_equal(spelling_demangle(name, buffer), name);
    assert_true(strlen(buffer) > LONGEST_NAME / 2);
}

static void an_indirect_function_stands_for_its_choices(void **state) {
    (void)state;
    void *library = dlopen(LIBC_SO, RTLD_LAZY);
    struct link_map *map;
    assert_int_equal(dlinfo(library, RTLD_DI_LINKMAP, &map), 0);
    struct module *module = modules_get(made.modules, file_trace_add(&made, map->l_name));
    struct symbol resolver;
    assert_true(module_is_of_system(module) && lookup_has_symbol(module, "strl?n"));
    assert_true(places_find_symbol(module, "strlen", &resolver) && resolver.is_indirect);
    count_functions(module, "strlen");
    size_t chosen = 0;
    VECTOR_EACH(point, &points) {
        assert_int_not_equal(point->offset, resolver.offset);
        chosen += map->l_addr + point->offset == as_address(dlsym(library, "strlen"));
    }
    assert_int_equal(chosen, 1);
}

static size_t read_stack(void *words, uint64_t address, void *bytes, size_t size) {
    size = address < PAGE_BYTES ? min_u64(size, PAGE_BYTES - address) : 0;
    memcpy(bytes, (uint8_t *)words + min_u64(address, PAGE_BYTES), size);
    return size;
}

static void a_call_to_nowhere_and_a_looping_stack_unwind(void **state) {
    (void)state;
    struct module *module = open_fixture("plain");
    assert_int_equal(count_functions(module, "leaf"), 1);
    struct frame_rule rule;
    assert_true(frames_rule_at(module, points.items[0].body, &rule));
    assert_true(rule.base == RBP && rule.cfa_offset == 16 && rule.rbp_offset == -16 && !rule.is_outermost);

    const uint64_t code = page_down(points.items[0].body);
    struct mapping mapping = {.start = GIB + code,
                              .end = 2 * GIB,
                              .offset = code,
                              .id = 1,
                              .kind = MAPPING_FILE,
                              .protection = PROT_EXEC};
    const uint64_t inside = GIB + points.items[0].body + 1;
    uint64_t words[PAGE_BYTES / sizeof(uint64_t)] = {[1] = inside, [8] = 64, [9] = inside};
    const struct program program = {.read = read_stack,
                                    .context = words,
                                    .mappings = &(struct address_map){.entries = &mapping, .count = 1}};
    struct frames frames = {0};
    const struct registers registers = {.value = {[RSP] = 8, [RBP] = 64}};
    frames_unwind(made.modules, &program, &registers, NULL, SIZE_MAX, &frames);
    assert_int_equal(frames.count, 3);
    assert_null(frames.items[0].place->function);
    assert_string_equal(frames.items[0].caller->place->function, "leaf");
    assert_false(frames.is_cut);
    frames_unwind(made.modules, &program, &registers, NULL, 2, &frames);
    assert_true(frames.count == 2 && frames.is_cut);
    free(frames.items);
}

int main(void) {
    unsetenv("DEBUGINFOD_URLS");
    file_trace_open(&made);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_debug_information_is_read),
        cmocka_unit_test(a_packed_trace_brings_its_debug_files),
        cmocka_unit_test(debuginfod_supplies_a_debug_file),
        cmocka_unit_test(what_is_missing_or_damaged_is_named),
        cmocka_unit_test(clones_count_and_cold_parts_do_not),
        cmocka_unit_test(a_line_belongs_to_the_function_that_has_it),
        cmocka_unit_test(stretches_of_lines_cover_a_function_once),
        cmocka_unit_test(names_in_classes_are_qualified),
        cmocka_unit_test(patterns_match_as_a_user_means_them),
        cmocka_unit_test(a_name_that_explodes_stays_mangled),
        cmocka_unit_test(an_indirect_function_stands_for_its_choices),
        cmocka_unit_test(a_call_to_nowhere_and_a_looping_stack_unwind),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    file_trace_close(&made);
    free(points.items);
    return failures;
}
