#include "host/values/type_names.h"

#include "host/base/text.h"

/* Types share their parts, so a name could be far longer than its description. */
#define MOST_PARTS 256

struct speller {
    struct arena *arena;
    unsigned parts;
};

static const char *spell(struct speller *speller, const struct type *type, const char *qualifiers,
                         const char *declarator);

static const char *join(struct arena *arena, const char *first, const char *second) {
    return ARENA_FORMAT(arena, "%s%s%s", first, first[0] != '\0' && second[0] != '\0' ? " " : "", second);
}

static const char *spell_parameters(struct speller *speller, const struct type *function) {
    const char *list = "";
    for (size_t index = 0; index < function->members.count && speller->parts < MOST_PARTS; index++) {
        list = ARENA_FORMAT(speller->arena, "%s%s%s", list, index > 0 ? ", " : "",
                            spell(speller, function->members.items[index].type, "", ""));
    }
    if (function->members.count == 0) {
        return function->is_prototyped ? "void" : "";
    }
    return function->is_variadic ? ARENA_FORMAT(speller->arena, "%s, ...", list) : list;
}

static const char *spell_pointer(struct speller *speller, const struct type *type, const char *qualifiers,
                                 const char *declarator) {
    const char *sign = type->kind == TYPE_POINTER ? "*" : type->is_rvalue ? "&&" : "&";
    const char *inner = qualifiers[0] == '\0'
                            ? ARENA_FORMAT(speller->arena, "%s%s", sign, declarator)
                            : join(speller->arena, join(speller->arena, sign, qualifiers), declarator);
    const struct type *target = type->target;
    while (target->kind == TYPE_QUALIFIED) {
        target = target->target;
    }
    bool needs_brackets =
        target->name == NULL && (target->kind == TYPE_ARRAY || target->kind == TYPE_FUNCTION);
    return spell(speller, type->target, "",
                 needs_brackets ? ARENA_FORMAT(speller->arena, "(%s)", inner) : inner);
}

static const char *spell_array(struct speller *speller, const struct type *type, const char *qualifiers,
                               const char *declarator) {
    struct arena *arena = speller->arena;
    const char *length = "";
    if (type->length != NULL) {
        length = type->length->kind == TERM_CONSTANT
                     ? ARENA_FORMAT(arena, "%lu", (uint64_t)type->length->number)
                     : "variable length";
    }
    if (type->language == LANGUAGE_RUST) {
        return join(arena, ARENA_FORMAT(arena, "[%s; %s]", spell(speller, type->target, "", ""), length),
                    declarator);
    }
    return spell(speller, type->target, qualifiers, ARENA_FORMAT(arena, "%s[%s]", declarator, length));
}

/* As C does, it works outwards from where a variable's name would stand. */
static const char *spell(struct speller *speller, const struct type *type, const char *qualifiers,
                         const char *declarator) {
    struct arena *arena = speller->arena;
    if (speller->parts++ >= MOST_PARTS) {
        return "...";
    }
    if (type->kind == TYPE_QUALIFIED) {
        if (strstr(qualifiers, type->name) == NULL) {
            qualifiers = type->name[0] == 'c' ? join(arena, type->name, qualifiers)
                                              : join(arena, qualifiers, type->name);
        }
        return spell(speller, type->target, qualifiers, declarator);
    }
    if (type->name == NULL && (type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE)) {
        return spell_pointer(speller, type, qualifiers, declarator);
    }
    if (type->kind == TYPE_ARRAY) {
        return spell_array(speller, type, qualifiers, declarator);
    }
    if (type->name == NULL && type->kind == TYPE_FUNCTION) {
        return spell(speller, type->target, "",
                     ARENA_FORMAT(arena, "%s(%s)", declarator, spell_parameters(speller, type)));
    }
    const char *name = type->name == NULL ? "{...}" : type->name;
    if (type->keyword != NULL && (type->name == NULL || type->language == LANGUAGE_C)) {
        name = join(arena, type->keyword, name);
    }
    return join(arena, join(arena, qualifiers, name), declarator);
}

const char *type_name(struct arena *arena, const struct type *type) {
    struct speller speller = {.arena = arena};
    return text_make_printable(arena_adopt(arena, heap_format("%s", spell(&speller, type, "", ""))));
}
