#include "host/ask/engine/targets.h"

#include "host/base/path.h"
#include "host/base/report.h"
#include "host/base/suggest.h"
#include "host/symbols/tables.h"

#include <stdlib.h>
#include <string.h>

struct sought {
    char *name;
    uint32_t line; /* 0 for a function */
};

struct module_list targets_modules(const struct inquiry *inquiry) {
    struct module_list list = {0};
    for (uint32_t id = 1; id <= inquiry->trace->files.count; id++) {
        struct module *module = modules_get(inquiry->modules, id);
        bool is_new = module != NULL;
        VECTOR_EACH(other, &list) {
            is_new &= *other != module;
        }
        if (is_new) {
            VECTOR_PUSH(&list, module);
        }
    }
    return list;
}

void targets_note_missing(struct inquiry *inquiry, struct module *module, const char *consequence) {
    if (*module_path(module) != '/') { /* the vDSO */
        return;
    }
    inquiry_note(inquiry,
                 "%s has no debug information, so %s; build it with -g, install its debug package, or set "
                 "DEBUGINFOD_URLS",
                 module_path(module), consequence);
}

static size_t depth_of(const struct place *place) {
    size_t depth = 0;
    for (; place != NULL; place = place->outer) {
        depth++;
    }
    return depth;
}

static int compare_points(const void *left, const void *right) {
    const struct code_point *a = left;
    const struct code_point *b = right;
    return a->body != b->body ? compare_numbers(a->body, b->body)
                              : compare_numbers(depth_of(a->place), depth_of(b->place));
}

static void search(struct targets *targets, struct module *module, const struct sought *sought) {
    struct target target = {.module = module};
    if (sought->line != 0) {
        lookup_line(module, sought->name, sought->line, &target.points);
    } else {
        lookup_functions(module, sought->name, &target.points);
    }
    VECTOR_SORT(&target.points, compare_points);
    if (target.points.count > 0) {
        VECTOR_PUSH(&targets->found, target);
    } else {
        free(target.points.items);
    }
}

struct nearest {
    struct suggestion suggestion;
    char *best;
    bool is_file;
    bool is_exact;
};

/* A name does not outlast its visit. */
static void consider(void *context, const char *name) {
    struct nearest *nearest = context;
    const char *scope_end = strrchr(name, nearest->is_file ? '/' : ':');
    const bool is_typed_short = strchr(nearest->suggestion.typed, nearest->is_file ? '/' : ':') == NULL;
    const char *candidate = scope_end != NULL && is_typed_short ? scope_end + 1 : name;
    nearest->is_exact |= strcmp(candidate, nearest->suggestion.typed) == 0;
    suggestion_consider(&nearest->suggestion, candidate);
    if (nearest->suggestion.best == candidate) {
        free(nearest->best);
        nearest->suggestion.best = nearest->best = heap_format("%s", candidate);
    }
}

static void explain_absence(const struct module_list *modules, const struct sought *sought) {
    struct nearest nearest = {.suggestion.typed = sought->name, .is_file = sought->line != 0};
    const char *lacking = NULL;
    for (unsigned is_of_system = 0; is_of_system <= 1 && nearest.best == NULL; is_of_system++) {
        VECTOR_EACH(module, modules) {
            if (module_is_of_system(*module) == is_of_system) {
                lookup_each_name(*module, nearest.is_file ? NAMES_OF_FILES : NAMES_OF_FUNCTIONS, consider,
                                 &nearest);
                lacking = lacking == NULL && !is_of_system && *module_path(*module) == '/' &&
                                  !module_has_debug_information(*module)
                              ? module_path(*module)
                              : lacking;
            }
        }
    }
    const char *kind = nearest.is_file ? "source file" : "function";
    if (nearest.is_exact && nearest.is_file) {
        failure_note("%s has no code at or after line %u; give an earlier line", sought->name, sought->line);
    } else if (nearest.best != NULL && !nearest.is_exact) {
        failure_note("no %s is called '%s'; did you mean '%s'?", kind, sought->name, nearest.best);
    } else if (lacking != NULL) {
        failure_note("no %s is called '%s', but %s has no debug information; build it with -g, or install "
                     "its debug package",
                     kind, sought->name, lacking);
    } else {
        failure_note("no %s of the recorded programs is called '%s'; %s", kind, sought->name,
                     nearest.is_file ? "`reprise ask coverage` lists them"
                                     : "`reprise ask profile` lists those that ran");
    }
    free(nearest.best);
}

static struct sought parse(const char *name, bool may_be_line) {
    const char *colon = strrchr(name, ':');
    if (!may_be_line || colon == NULL || colon[1] == '\0' ||
        colon[1 + strspn(colon + 1, "0123456789")] != '\0') {
        return (struct sought){heap_format("%s", name), 0};
    }
    return (struct sought){heap_format("%.*s", (int)(colon - name), name),
                           (uint32_t)min_u64(max_u64(strtoul(colon + 1, NULL, 10), 1), UINT32_MAX)};
}

/* A line without code stands for the next that has some, in whichever module that is. */
static void keep_nearest_line(struct targets *targets) {
    uint32_t nearest = UINT32_MAX;
    VECTOR_EACH(target, &targets->found) {
        nearest = (uint32_t)min_u64(nearest, target->points.items->line);
    }
    for (size_t index = targets->found.count; index-- > 0;) {
        if (targets->found.items[index].points.items->line != nearest) {
            free(targets->found.items[index].points.items);
            VECTOR_REMOVE(&targets->found, index);
        }
    }
}

/* The distribution's debug information is slow to unpack, so it is searched only with good cause. */
bool targets_find(struct targets *targets, struct inquiry *inquiry, const char *name, bool may_be_line) {
    struct sought sought = parse(name, may_be_line);
    struct module_list modules = targets_modules(inquiry);
    const bool wants_system = inquiry->question->wants_system;
    *targets = (struct targets){.is_line = sought.line != 0};
    VECTOR_EACH(module, &modules) {
        if (!module_is_of_system(*module) || wants_system) {
            search(targets, *module, &sought);
        }
    }
    const bool is_glob = strpbrk(name, "*?[") != NULL;
    const bool has_own = targets->found.count > 0;
    for (unsigned is_thorough = 0; !wants_system && is_thorough <= (targets->found.count == 0);
         is_thorough++) {
        VECTOR_EACH(module, &modules) {
            const bool is_likely = !targets->is_line && !(is_glob && has_own) &&
                                   module_is_of_system(*module) && lookup_has_symbol(*module, name);
            if (module_is_of_system(*module) && is_likely != is_thorough) {
                search(targets, *module, &sought);
            }
        }
    }
    if (targets->is_line) {
        keep_nearest_line(targets);
    }
    if (targets->found.count == 0) {
        explain_absence(&modules, &sought);
        inquiry_fail(inquiry, INQUIRY_BAD_QUESTION);
    }
    free(modules.items);
    free(sought.name);
    return targets->found.count > 0;
}

void targets_free(struct targets *targets) {
    VECTOR_EACH(target, &targets->found) {
        free(target->points.items);
    }
    free(targets->found.items);
}

struct code_points targets_in(const struct targets *targets, const struct module *module) {
    VECTOR_EACH(target, &targets->found) {
        if (target->module == module) {
            return target->points;
        }
    }
    return (struct code_points){0};
}
