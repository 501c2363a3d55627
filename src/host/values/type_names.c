#include "host/values/type_names.h"

#include "host/base/text.h"

/* Types share their parts, so a name could be far longer than its description. */
#define MOST_PARTS 256

struct speller {
    struct pool *pool;
    unsigned parts;
};

static const char *spell(struct speller *speller, const struct type *type, const char *qualifiers,
                         const char *declarator);

static const char *join(struct pool *pool, const char *first, const char *second) {
    return POOL_FORMAT(pool, "%s%s%s", first, first[0] != '\0' && second[0] != '\0' ? " " : "", second);
}

static const char *spell_parameters(struct speller *speller, const struct type *function) {
    const char *list = "";
    for (size_t index = 0; index < function->members.count && speller->parts < MOST_PARTS; index++) {
        list = POOL_FORMAT(speller->pool, "%s%s%s", list, index > 0 ? ", " : "",
                           spell(speller, function->members.items[index].type, "", ""));
    }
    if (function->members.count == 0) {
        return function->is_prototyped ? "void" : "";
    }
    return function->is_variadic ? POOL_FORMAT(speller->pool, "%s, ...", list) : list;
}

static const char *spell_pointer(struct speller *speller, const struct type *type, const char *qualifiers,
                                 const char *declarator) {
    const char *sign = type->kind == TYPE_POINTER ? "*" : type->is_rvalue ? "&&" : "&";
    const char *inner = qualifiers[0] == '\0'
                            ? POOL_FORMAT(speller->pool, "%s%s", sign, declarator)
                            : join(speller->pool, join(speller->pool, sign, qualifiers), declarator);
    const struct type *target = type->target;
    while (target->kind == TYPE_QUALIFIED) {
        target = target->target;
    }
    bool needs_brackets =
        target->name == NULL && (target->kind == TYPE_ARRAY || target->kind == TYPE_FUNCTION);
    return spell(speller, type->target, "",
                 needs_brackets ? POOL_FORMAT(speller->pool, "(%s)", inner) : inner);
}

static const char *spell_array(struct speller *speller, const struct type *type, const char *qualifiers,
                               const char *declarator) {
    struct pool *pool = speller->pool;
    const char *length = "";
    if (type->length != NULL) {
        length = type->length->kind == TERM_CONSTANT
                     ? POOL_FORMAT(pool, "%lu", (uint64_t)type->length->number)
                     : "variable length";
    }
    if (type->language == LANGUAGE_RUST) {
        return join(pool, POOL_FORMAT(pool, "[%s; %s]", spell(speller, type->target, "", ""), length),
                    declarator);
    }
    return spell(speller, type->target, qualifiers, POOL_FORMAT(pool, "%s[%s]", declarator, length));
}

/* As C does, it works outwards from where a variable's name would stand. */
static const char *spell(struct speller *speller, const struct type *type, const char *qualifiers,
                         const char *declarator) {
    struct pool *pool = speller->pool;
    if (speller->parts++ >= MOST_PARTS) {
        return "...";
    }
    if (type->kind == TYPE_QUALIFIED) {
        if (strstr(qualifiers, type->name) == NULL) {
            qualifiers = type->name[0] == 'c' ? join(pool, type->name, qualifiers)
                                              : join(pool, qualifiers, type->name);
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
                     POOL_FORMAT(pool, "%s(%s)", declarator, spell_parameters(speller, type)));
    }
    const char *name = type->name == NULL ? "{...}" : type->name;
    if (type->keyword != NULL && (type->name == NULL || type->language == LANGUAGE_C)) {
        name = join(pool, type->keyword, name);
    }
    return join(pool, join(pool, qualifiers, name), declarator);
}

const char *type_name(struct pool *pool, const struct type *type) {
    struct speller speller = {.pool = pool};
    return text_make_printable(pool_adopt(pool, heap_format("%s", spell(&speller, type, "", ""))));
}
