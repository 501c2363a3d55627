#include "host/values/members.h"

#include <ctype.h>

#include "host/values/type_names.h"

/* Bases may be shared, so the ways through them can far outnumber the classes. */
#define MOST_VISITS 1024

struct search {
    struct binder *binder;
    struct suggestion *member; /* either this is wanted, */
    const char *base;          /* or this */
    unsigned visits;
};

bool members_open(struct binder *binder, struct value *value) {
    value_follow_reference(binder, value);
    while (value->type->real->kind == TYPE_POINTER || value->type->real->kind == TYPE_ARRAY) {
        if (!operator_unary(binder, '*', value)) {
            return false;
        }
    }
    return layout_load(&binder->types, value->type)->kind == TYPE_STRUCTURE;
}

struct value members_part(struct arena *arena, const struct value *whole, const struct member *member) {
    struct value part = {.type = member->type,
                         .storage = whole->storage,
                         .first_bit = member->first_bit,
                         .bits = member->bits};
    const struct term *offset = term_word(arena, member->offset);
    if (member->is_virtual) {
        const struct term *table = storage_load(arena, whole->storage, FORMAT_WORD);
        offset = term_load(arena, FORMAT_WORD, term_operate(arena, OPERATION_SUBTRACT, table, offset));
    }
    part.storage.address = term_operate(arena, OPERATION_ADD, whole->storage.address, offset);
    return part;
}

/* A variant can be read only while the enum holds it. */
static struct value variant_of(struct binder *binder, const struct value *whole,
                               const struct member *variant) {
    struct arena *arena = binder->arena;
    const struct type *type = whole->type->real;
    struct value part = members_part(arena, whole, variant);
    if (type->discriminant.type == NULL || type->is_incomplete) {
        return part;
    }
    struct value discriminant = members_part(arena, whole, &type->discriminant);
    const struct term *held = value_load(binder, &discriminant);
    const struct term *wrong = term_problem(arena, PROBLEM_OTHER_VARIANT);
    VECTOR_EACH(other, &type->members) {
        if (other->has_value && (other == variant || !variant->has_value)) {
            const struct term *is_held =
                term_operate(arena, OPERATION_EQUAL, held, term_constant(arena, held->format, other->value));
            part.storage.address = other == variant
                                       ? term_choose(arena, is_held, part.storage.address, wrong)
                                       : term_choose(arena, is_held, wrong, part.storage.address);
        }
    }
    return part;
}

static bool is_wanted(struct search *search, const struct member *member) {
    if (search->base != NULL) {
        return member->is_base && member->type->real->name != NULL &&
               strcmp(member->type->real->name, search->base) == 0;
    }
    const char *typed = search->member->typed;
    if (member->name == NULL) {
        return false;
    }
    suggestion_consider(search->member, member->name);
    bool is_numbered = isdigit((unsigned char)typed[0]) && strncmp(member->name, "__", 2) == 0;
    return strcmp(member->name + (is_numbered ? 2 : 0), typed) == 0;
}

static bool find(struct search *search, struct value *value) {
    struct binder *binder = search->binder;
    const struct type *type = layout_load(&binder->types, value->type);
    if (type->kind != TYPE_STRUCTURE || search->visits++ >= MOST_VISITS) {
        return false;
    }
    VECTOR_EACH(member, &type->members) {
        if (is_wanted(search, member)) {
            *value = type->has_variants ? variant_of(binder, value, member)
                                        : members_part(binder->arena, value, member);
            return true;
        }
    }
    /* Anonymous members come after the bases, and hide them. */
    for (size_t index = type->members.count; index-- > 0;) {
        const struct member *member = &type->members.items[index];
        if (member->name == NULL) {
            struct value part = members_part(binder->arena, value, member);
            if (find(search, &part)) {
                *value = part;
                return true;
            }
        }
    }
    return false;
}

bool members_select(struct binder *binder, struct value *value, struct suggestion *name) {
    return find(&(struct search){.binder = binder, .member = name}, value);
}

static bool find_base(struct binder *binder, struct value *value, const struct type *base) {
    return base->real->kind == TYPE_STRUCTURE && base->real->name != NULL &&
           find(&(struct search){.binder = binder, .base = base->real->name}, value);
}

/* A pointer moves when it is cast between a class and a base that is not at its start. */
static const struct term *cast_pointer(struct binder *binder, const struct term *pointer, struct type *from,
                                       struct type *to) {
    struct arena *arena = binder->arena;
    struct value object = {.type = from, .storage = storage_at(arena, pointer)};
    struct value derived = {.type = to, .storage = storage_at(arena, term_word(arena, 0))};
    const struct term *moved = pointer;
    if (find_base(binder, &object, to)) {
        moved = storage_pointer(arena, object.storage);
    } else if (find_base(binder, &derived, from) && derived.storage.address->kind == TERM_CONSTANT) {
        moved = term_operate(arena, OPERATION_ADD, pointer, term_negate(arena, derived.storage.address));
    }
    return moved == pointer ? pointer
                            : term_choose(arena, term_is_zero(arena, pointer), term_word(arena, 0), moved);
}

bool members_cast(struct binder *binder, struct value *value, struct type *type) {
    struct arena *arena = binder->arena;
    value_follow_reference(binder, value);
    const struct type *to = layout_load(&binder->types, type);
    if (value->type->kind == TYPE_UNKNOWN || to->kind == TYPE_STRUCTURE || to->kind == TYPE_ARRAY) {
        find_base(binder, value, type);
        *value = (struct value){.type = type, .storage = value->storage};
        return true;
    }
    if (!type_has_format(type)) {
        return value_refuse(binder, value,
                            ARENA_FORMAT(arena, "cannot be cast to `%s`", type_name(arena, type)));
    }
    const struct term *term = value_scalar(binder, value);
    if (term == NULL) {
        return false;
    }
    if (to->kind == TYPE_BOOLEAN) {
        term = term_is_zero(arena, term_is_zero(arena, term));
    } else if (to->kind == TYPE_POINTER && value->type->real->kind == TYPE_POINTER) {
        term = cast_pointer(binder, term, value->type->real->target, to->target);
    }
    *value = value_of_term(binder, type, term);
    return true;
}
