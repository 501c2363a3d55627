/* From a line of source to the code that begins it. */
#include <dwarf.h>

#include "host/base/path.h"
#include "host/symbols/line_table.h"
#include "host/symbols/lookup.h"
#include "host/symbols/module_state.h"
#include "host/symbols/scope_places.h"

struct line_search {
    uint32_t wanted;
    uint32_t best; /* the first line from there on that has code; 0 if there is none yet */
    VECTOR(const struct line_row *) rows;
};

/* Drops each `.`, and each `..` with what it undoes. */
static char *normalise(const char *path) {
    char *result = heap_allocate(strlen(path) + 2);
    char *end = result;
    while (*path != '\0') {
        const size_t length = strcspn(path, "/");
        if (length == 2 && strncmp(path, "..", 2) == 0) {
            char *slash = memrchr(result, '/', (size_t)(end - result));
            end = slash != NULL ? slash : result;
        } else if (length > 1 || (length == 1 && *path != '.')) {
            *end = '/';
            end = mempcpy(end + 1, path, length);
        }
        path += length + (path[length] == '/');
    }
    *end = '\0';
    return result;
}

static bool is_wanted_file(const char *path, const char *wanted) {
    if (path == NULL || strcmp(path_last_component(path), path_last_component(wanted)) != 0) {
        return false;
    }
    char *whole = normalise(path);
    char *end = normalise(wanted);
    const bool is_wanted = strlen(whole) >= strlen(end) &&
                           strcmp(*wanted == '/' ? whole : whole + strlen(whole) - strlen(end), end) == 0;
    free(whole);
    free(end);
    return is_wanted;
}

static void search_file(struct line_search *search, struct unit *unit, const char *file) {
    line_table_read_rows(unit);
    VECTOR_EACH(row, &unit->rows) {
        if (row->file != file || !row->is_statement || row->line < max_u64(search->wanted, 1) ||
            (search->best != 0 && row->line > search->best)) {
            continue;
        }
        if (row->line != search->best) {
            search->best = row->line;
            search->rows.count = 0;
        }
        VECTOR_PUSH(&search->rows, row);
    }
}

/* One instruction can begin a line of a function and also a call that is inlined there. The line belongs to
 * the one that makes a call on it, or else to the one that is declared most closely above it. */
static const struct place *owner_of(struct module *module, const struct line_row *row) {
    const struct place *innermost = places_at(module, row->offset);
    const struct place *owner = innermost;
    uint64_t closest = 0;
    if (innermost->scope == NULL) {
        return innermost;
    }
    for (const struct place *place = innermost; place != NULL; place = place->outer) {
        const char *file = line_table_file_of(module, &place->scope->die, DW_AT_decl_file);
        const uint64_t line = die_number(&place->scope->die, DW_AT_decl_line);
        if (place != innermost && place->line == row->line && is_wanted_file(place->file, row->file)) {
            owner = place;
            closest = row->line;
        } else if (line <= row->line && line > closest && is_wanted_file(file, row->file)) {
            owner = place;
            closest = line;
        }
    }
    return owner;
}

static struct code_point point_of(struct module *module, const struct line_row *row) {
    struct code_point point = {.offset = row->offset, .place = owner_of(module, row), .line = row->line};
    struct function_scope *scope = point.place->scope;
    point.is_inlined = point.place->outer != NULL;
    if (scope != NULL && !point.is_inlined && point.offset >= scope->entry &&
        point.offset < line_table_body_of(scope)) {
        point.offset = line_table_body_of(scope);
        point.place = scope_place(scope, point.offset);
    }
    point.body = point.offset;
    return point;
}

/* A function's cold part lies before it, and comes after it in this order. */
static uint64_t distance_into_function(const struct code_point *point) {
    return point->offset - (point->place->scope != NULL ? point->place->scope->function->entry : 0);
}

static int compare_points(const void *left, const void *right) {
    const struct code_point *a = left;
    const struct code_point *b = right;
    return a->place->instance != b->place->instance
               ? compare_numbers(a->place->instance, b->place->instance)
               : compare_numbers(distance_into_function(a), distance_into_function(b));
}

void lookup_line(struct module *module, const char *file, uint32_t line, struct code_points *found) {
    struct line_search search = {.wanted = line};
    VECTOR_EACH(listed, &units_of(module)->listed) {
        struct unit *unit = *listed;
        if (!unit->has_code) {
            continue;
        }
        line_table_read_files(unit);
        VECTOR_EACH(path, &unit->files) {
            if (is_wanted_file(*path, file)) {
                search_file(&search, unit, *path);
            }
        }
    }
    struct code_points points = {0};
    VECTOR_EACH(row, &search.rows) {
        VECTOR_PUSH(&points, point_of(module, *row));
    }
    VECTOR_SORT(&points, compare_points);
    VECTOR_EACH(point, &points) {
        if (point == points.items || point->place->instance != point[-1].place->instance) {
            VECTOR_PUSH(found, *point);
        }
    }
    free(points.items);
    free(search.rows.items);
}
