#include "host/values/viewer.h"

#include "host/values/layouts.h"
#include "host/values/members.h"

bool viewer_evaluate(struct viewer *viewer, const struct term *term, uint64_t *number) {
    struct evaluation evaluation = {.program = viewer->program, .frame = viewer->frame};
    *number = (uint64_t)evaluate_term(&evaluation, term);
    return evaluation.problem == PROBLEM_NONE;
}

bool viewer_select(struct viewer *viewer, const struct value *whole, const char *path, struct value *part) {
    *part = *whole;
    while (*path != '\0') {
        const size_t length = strcspn(path, ".");
        struct suggestion name = {.typed = ARENA_FORMAT(&viewer->arena, "%.*s", (int)length, path)};
        if (!members_open(&viewer->binder, part) || !members_select(&viewer->binder, part, &name)) {
            return false;
        }
        path += length + (path[length] == '.');
    }
    return true;
}

bool viewer_number(struct viewer *viewer, const struct value *whole, const char *path, uint64_t *number) {
    struct value part;
    return viewer_select(viewer, whole, path, &part) && type_has_format(part.type) &&
           viewer_evaluate(viewer, value_load(&viewer->binder, &part), number);
}

bool viewer_address(struct viewer *viewer, const struct value *value, uint64_t *address) {
    return value->storage.pieces == NULL && viewer_evaluate(viewer, value->storage.address, address);
}

struct value viewer_value_at(struct viewer *viewer, struct type *type, uint64_t address) {
    return (struct value){.type = type, .storage = {.address = term_word(&viewer->arena, address)}};
}

struct value viewer_member(struct viewer *viewer, const struct value *whole, const struct member *member) {
    return members_part(&viewer->arena, whole, member);
}

struct type *viewer_type_argument(struct viewer *viewer, struct type *type, unsigned index) {
    type = type->real;
    Dwarf_Die definition = type->die;
    if (type->kind != TYPE_STRUCTURE ||
        (dwarf_hasattr(&definition, DW_AT_declaration) &&
         (type->name == NULL || !module_find_global(type->module, type->name, GLOBAL_TYPE, &definition)))) {
        return NULL;
    }
    FOR_EACH_CHILD(child, &definition) {
        if (dwarf_tag(&child) == DW_TAG_template_type_parameter && index-- == 0) {
            return types_of(&viewer->binder.types, type->module, &child);
        }
    }
    return NULL;
}

uint64_t viewer_size(struct viewer *viewer, struct type *type) {
    return layout_load(&viewer->binder.types, type)->size;
}

static uint64_t alignment_of(struct viewer *viewer, struct type *type, unsigned *budget) {
    type = layout_load(&viewer->binder.types, type);
    if (*budget == 0) {
        return 1;
    }
    --*budget;
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_COMPLEX) {
        return alignment_of(viewer, type->target, budget);
    }
    if (type->kind != TYPE_STRUCTURE) {
        return max_u64(type->size, 1);
    }
    uint64_t most = max_u64(die_number_or(&type->die, DW_AT_alignment, 1), 1);
    VECTOR_EACH(member, &type->members) {
        most = max_u64(most, alignment_of(viewer, member->type, budget));
    }
    return most;
}

uint64_t viewer_alignment(struct viewer *viewer, struct type *type) {
    unsigned budget = 1024; /* of types looked at, as damaged ones may contain themselves */
    return alignment_of(viewer, type, &budget);
}
