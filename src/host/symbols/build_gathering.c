#include "host/symbols/build_gathering.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/base/progress.h"
#include "host/base/report.h"
#include "host/symbols/build_paths.h"
#include "host/symbols/line_table.h"
#include "host/symbols/module_state.h"
#include "host/symbols/modules.h"
#include "host/trace/file_store.h"

struct gathering {
    struct gathered_files *gathered;
    struct build_files old;
    VECTOR(char *) seen; /* sorted; each is a path, after its owner if it is relative */
    bool has_new;
    size_t edited_count;
};

static void keep(struct gathering *gathering, const struct build_file *file) {
    build_files_append(&gathering->gathered->whole, file);
    gathering->gathered->source_count += file->entry.kind == BUILD_SOURCE;
    gathering->gathered->split_count += file->entry.kind == BUILD_SPLIT_DWARF;
}

/* Every unit lists the headers that it includes, so most paths come many times. */
static bool is_first_sight(struct gathering *gathering, const struct module *module, const char *path) {
    char *key = heap_format("%lx %s", *path == '/' ? 0 : module->hash.low, path);
    size_t low = 0;
    for (size_t high = gathering->seen.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        const int order = strcmp(gathering->seen.items[middle], key);
        if (order == 0) {
            free(key);
            return false;
        }
        low = order < 0 ? middle + 1 : low;
        high = order < 0 ? high : middle;
    }
    VECTOR_PUSH(&gathering->seen, NULL);
    char **place = gathering->seen.items + low;
    memmove(place + 1, place, (gathering->seen.count - 1 - low) * sizeof *place);
    *place = key;
    return true;
}

static bool is_wanted(struct gathering *gathering, const struct module *module, enum build_file_kind kind,
                      const char *path) {
    return path != NULL && strlen(path) < PATH_MAX && is_first_sight(gathering, module, path) &&
           build_files_find(&gathering->old, kind, module->hash, path) == NULL;
}

static void add(struct gathering *gathering, struct build_file file, const char *local) {
    if (file_view_open(AT_FDCWD, local, &file.contents)) {
        file.entry.size = file.contents.size;
        file.entry.path_size = (uint16_t)(strlen(file.path) + 1);
        keep(gathering, &file);
        gathering->has_new = true;
        file_view_close(&file.contents);
    }
}

static void add_split(struct gathering *gathering, struct unit *unit) {
    unit_die(unit);
    const char *name;
    char *path = build_paths_of_split(&unit->skeleton, &name);
    if (unit->split_path != NULL && is_wanted(gathering, unit->module, BUILD_SPLIT_DWARF, path)) {
        const struct build_entry entry = {
            .owner = unit->module->hash, .kind = BUILD_SPLIT_DWARF, .name_start = (uint16_t)(name - path)};
        add(gathering, (struct build_file){.entry = entry, .path = path}, unit->split_path);
    }
    free(path);
}

static void add_sources(struct gathering *gathering, struct unit *unit, time_t built) {
    line_table_read_files(unit);
    VECTOR_EACH(path, &unit->files) {
        char *local = is_wanted(gathering, unit->module, BUILD_SOURCE, *path)
                          ? build_paths_local(unit->module, *path)
                          : NULL;
        struct stat status;
        if (local != NULL && stat(local, &status) == 0) {
            gathering->edited_count += status.st_mtime > built;
            add(gathering, (struct build_file){.entry.owner = unit->module->hash, .path = *path}, local);
        }
        free(local);
    }
}

/* When the module was built, or 0 unless this machine has that very file. Sources would otherwise be of
 * another build, and somebody else's trace could name any file of ours as one. */
static time_t time_of_build(const struct module *module) {
    struct file_view view = {0};
    struct stat status;
    const bool is_ours = stat(module->file.path, &status) == 0 &&
                         file_view_open(AT_FDCWD, module->file.path, &view) &&
                         file_hashes_equal(file_hash_of(view.bytes, view.size), module->hash);
    file_view_close(&view);
    return is_ours ? (time_t)max_u64((uint64_t)status.st_mtime, 1) : 0;
}

static void add_module(struct gathering *gathering, struct module *module, bool wants_sources) {
    const time_t built = wants_sources ? time_of_build(module) : 0;
    if (wants_sources && built == 0 && gathering->old.files.count == 0) {
        report("leaving out the sources of %s, which has changed or gone since it was recorded",
               module->file.path);
    }
    VECTOR_EACH(unit, &units_of(module)->listed) {
        add_split(gathering, *unit);
        if (built != 0) {
            add_sources(gathering, *unit, built);
        }
    }
}

static void add_modules(struct gathering *gathering, struct modules *modules, bool wants_sources) {
    const size_t count = modules->trace->files.count;
    for (uint32_t id = 1; id <= count; id++) {
        progress_show_share("Finding sources", id, count);
        struct module *module = modules_get(modules, id);
        if (module != NULL && !module_is_of_system(module) && module_dwarf(module) != NULL) {
            add_module(gathering, module, wants_sources);
        }
    }
    progress_finish();
    const char *complaint;
    for (size_t index = 0;
         gathering->old.files.count == 0 && (complaint = modules_complaint(modules, index)) != NULL;
         index++) {
        report("%s", complaint);
    }
    if (gathering->edited_count > 0) {
        report("%zu of the sources changed after the build, so their lines may not match",
               gathering->edited_count);
    }
}

bool build_gathering_run(struct trace *trace, const struct name_list *roots, bool wants_sources,
                         struct gathered_files *gathered) {
    *gathered = (struct gathered_files){0};
    struct gathering gathering = {.gathered = gathered};
    if (!build_files_load(trace, &gathering.old)) {
        return false;
    }
    VECTOR_EACH(file, &gathering.old.files) {
        keep(&gathering, file);
    }
    struct modules *modules = modules_open(trace);
    modules->has_tried_packed = modules->has_tried_built = true; /* only this machine's files are believed */
    modules->debug_roots = *roots;
    add_modules(&gathering, modules, wants_sources);
    modules_close(modules);
    build_files_finish(&gathered->whole);
    gathered->whole.count = gathering.has_new ? gathered->whole.count : 0;
    VECTOR_EACH(key, &gathering.seen) {
        free(*key);
    }
    free(gathering.seen.items);
    build_files_free(&gathering.old);
    return true;
}
