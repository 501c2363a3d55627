#include "host/races/catalog.h"

#include "host/base/path.h"
#include "host/races/globs.h"
#include "host/races/shadow.h"
#include "host/symbols/lookup.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define FILE_NUMBER_SHIFT 50

static const struct {
    const char *glob;
    enum standing standing;
} libraries[] = {
    {"libc[.-]*so*", STANDING_IGNORED},    {"ld-*so*", STANDING_IGNORED},
    {"libpthread[.-]*", STANDING_IGNORED}, {"libm[.-]*so*", STANDING_IGNORED},
    {"libgcc_s[.-]*", STANDING_IGNORED},   {"libnss_*", STANDING_IGNORED},
    {"?vdso?", STANDING_IGNORED},          {"lib[jtm][eci]malloc*", STANDING_IGNORED},
    {"libstdc++.*", STANDING_QUIET},       {"libc++*", STANDING_QUIET},
    {"libgomp[.-]*", STANDING_ORDERING},   {"libomp[.5-]*", STANDING_ORDERING},
    {"libiomp5*", STANDING_ORDERING},      {"libatomic.*", STANDING_ORDERING},
};

/* The parts of the C++ library that work on the program's own objects, and keep no state of their own. */
static const char *const containers[] = {
    "std::__cxx11::basic_string<*",    "std::__1::basic_string<*",      "std::_Rb_tree*",
    "std::__detail::_List_node_base*", "std::__detail::_Prime_rehash*", "std::basic_streambuf<*",
    "std::__cxx11::basic_stringbuf<*",
};

/* In a static program, the functions of glibc whose locks would order threads that have nothing to do with
 * each other. */
static const char *const private_to_c_library[] = {
    "_IO_*",
    "__*printf*",
    "puts",
    "fputs",
    "putc",
    "fputc",
    "putchar",
    "fflush",
    "start_thread",
    "__nptl_*",
    "__lll_*",
    "@(|__)pthread_create*",
    "__malloc_arena_*",
    "_int_free",
};

struct entry_search {
    struct catalog *catalog;
    struct code_file *file;
};

static void add_entry(void *context, const char *name, uint64_t offset, uint64_t size) {
    const struct entry_search *search = context;
    struct code_file *file = search->file;
    const struct known_function *function = known_function_named(name, file->has_c_library);
    const struct known_entry *alias = function == NULL ? NULL : table_find_number(&file->entries, offset);
    if (function != NULL && (alias == NULL || alias->function > function)) {
        struct known_entry *entry = pool_allocate(&search->catalog->pool, sizeof *entry);
        *entry = (struct known_entry){offset, offset + size, function};
        table_put_numbered(&file->entries, entry);
        file->aligner = function->action == ACTION_ALLOCATE_INTO ? entry : file->aligner;
    }
}

static void study_file(struct catalog *catalog, struct code_file *file) {
    const char *name = path_last_component(module_path(file->module));
    for (size_t index = 0; index < COUNT_OF(libraries); index++) {
        file->standing =
            fnmatch(libraries[index].glob, name, 0) == 0 ? libraries[index].standing : file->standing;
    }
    file->is_cpp_library = file->standing == STANDING_QUIET;
    file->has_c_library =
        file->standing == STANDING_IGNORED || lookup_has_symbol(file->module, "__libc_start_main");
    lookup_each_entry(file->module, add_entry, &(struct entry_search){catalog, file});
}

const struct code_file *catalog_file(struct catalog *catalog, const struct code_group *group) {
    struct module *module = walk_code_of(group).module;
    struct code_file *file = table_find_number(&catalog->files_by_module, as_address(module));
    if (file == NULL) {
        file = pool_allocate(&catalog->pool, sizeof *file);
        *file = (struct code_file){as_address(module), module, .number = catalog->files.count};
        table_put_numbered(&catalog->files_by_module, VECTOR_PUSH(&catalog->files, file));
        if (module != NULL) {
            file->id = group->mapping.id;
            file->hash = group->file;
            study_file(catalog, file);
        }
    }
    return file;
}

const struct known_function *catalog_function_at(struct catalog *catalog, const struct code_group *group,
                                                 uint64_t pc) {
    const struct known_entry *entry =
        table_find_number(&catalog_file(catalog, group)->entries, pc - walk_code_of(group).bias);
    return entry == NULL ? NULL : entry->function;
}

/* In a static program, the libraries are what has no lines. */
static enum standing standing_at(const struct code_file *file, uint64_t offset) {
    const bool is_static = file->standing == STANDING_CHECKED && file->has_c_library;
    if (!file->is_cpp_library && !is_static) {
        return file->standing;
    }
    struct symbol symbol;
    const char *name = places_symbol_at(file->module, offset, &symbol) ? symbol.name : "";
    if (globs_match(name, containers, COUNT_OF(containers))) {
        return STANDING_CHECKED;
    }
    if (!is_static) {
        return STANDING_QUIET;
    }
    if (globs_match(name, private_to_c_library, COUNT_OF(private_to_c_library))) {
        return STANDING_IGNORED;
    }
    if (strncasecmp(name, "gomp_", strlen("gomp_")) == 0) {
        return STANDING_ORDERING;
    }
    const bool is_library = module_has_debug_information(file->module)
                                ? places_at(file->module, offset)->file == NULL
                                : *name == '_';
    return is_library ? STANDING_QUIET : STANDING_CHECKED;
}

struct racer *catalog_racer(struct catalog *catalog, const struct site *site) {
    const struct code_file *file = catalog_file(catalog, site->group);
    const uint64_t offset = site->code.pc - walk_code_of(site->group).bias;
    const uint64_t key =
        file->number << FILE_NUMBER_SHIFT ^ offset << 1 ^ !(site->code.access & ACCESS_WRITES);
    struct racer *racer = table_find_number(&catalog->racers_by_key, key);
    if (racer != NULL) {
        return racer;
    }
    if (catalog->racers.count == MOST_INSTRUCTIONS) {
        inquiry_note(catalog->inquiry,
                     "only the first %u instructions that touched memory were followed, so races may be "
                     "missing or false",
                     MOST_INSTRUCTIONS);
        return NULL;
    }
    const struct mapping *mapping = &site->group->mapping;
    racer = pool_allocate(&catalog->pool, sizeof *racer);
    *racer = (struct racer){key,
                            file,
                            offset,
                            site->code.pc - mapping->start + mapping->offset,
                            site->code,
                            (uint32_t)catalog->racers.count,
                            .standing = (uint8_t)standing_at(file, offset)};
    table_put_numbered(&catalog->racers_by_key, VECTOR_PUSH(&catalog->racers, racer));
    return racer;
}

struct file_view catalog_code_of(const struct catalog *catalog, const struct racer *racer) {
    const struct trace_file *file =
        racer->file->module == NULL ? NULL : trace_load_file(catalog->inquiry->trace, racer->file->id);
    return file == NULL || racer->file_offset >= file->record->size
               ? (struct file_view){0}
               : (struct file_view){file->contents + racer->file_offset,
                                    file->record->size - racer->file_offset};
}

void catalog_close(struct catalog *catalog) {
    VECTOR_EACH(file, &catalog->files) {
        table_free(&(*file)->entries);
    }
    free(catalog->files.items);
    free(catalog->racers.items);
    table_free(&catalog->files_by_module);
    table_free(&catalog->racers_by_key);
    table_free(&catalog->units);
    source_hints_free(&catalog->hints);
    pool_free(&catalog->pool);
}
