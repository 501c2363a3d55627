#include "host/values/names.h"

#include <stdlib.h>

#include "host/symbols/lookup.h"
#include "host/values/linking.h"
#include "host/values/locals.h"
#include "host/values/members.h"

/* A search for a value, or for a type. The result is left in `value`. */
struct query {
    struct binder *binder;
    const char *name;
    bool wants_type;
    const char *keyword;
    const char *file;
    struct placed_module code; /* the module that is being searched */
    const Dwarf_CU *source;    /* the unit in which the scope's function was written, or NULL */
    struct value value;
    bool is_found;
};

static struct placed_modules loaded_modules(struct binder *binder) {
    struct placed_modules loaded = linking_modules(binder->scope);
    arena_adopt(binder->arena, loaded.items);
    return loaded;
}

static struct die_list locals_of(struct binder *binder) {
    Dwarf_Die function;
    Dwarf_Die unit;
    if (binder->scope->place == NULL || !place_die(binder->scope->place, &function, &unit)) {
        return (struct die_list){0};
    }
    struct die_list locals = locals_at(&function, binder->scope->offset);
    arena_adopt(binder->arena, locals.items);
    return locals;
}

/* By the symbol table alone. NULL if the module does not define it. */
static const struct term *address_of_symbol(struct binder *binder, struct placed_module code,
                                            const char *name) {
    uint64_t address;
    struct symbol symbol;
    if (!places_find_symbol(code.module, name, &symbol)) {
        return NULL;
    }
    if (symbol.is_thread_local) {
        return term_operate_with(binder->arena, OPERATION_ADD,
                                 linking_thread_block(binder->arena, binder->scope, code), symbol.offset);
    }
    return term_word(binder->arena, linking_find_copy(binder->scope, code.module, name, &address)
                                        ? address
                                        : code.bias + symbol.offset);
}

static struct type *unknown_type(struct binder *binder) {
    return types_make(&binder->types,
                      (struct type){.kind = TYPE_UNKNOWN, .name = "<data variable, no debug info>"});
}

static bool has_storage(Dwarf_Die *variable) {
    return dwarf_hasattr_integrate(variable, DW_AT_location) ||
           dwarf_hasattr_integrate(variable, DW_AT_const_value);
}

struct value names_value_of_variable(struct binder *binder, struct placed_module code, Dwarf_Die *variable) {
    struct site site = site_of_module(&binder->site, code);
    struct value value = {.type = types_of(&binder->types, code.module, variable),
                          .storage = location_of_variable(&site, variable)};
    if (value.type->kind == TYPE_VOID) { /* built with -g1 */
        value.type = unknown_type(binder);
    }
    const char *name = die_symbol_name(variable);
    if (name == NULL || !die_flag(variable, DW_AT_external)) {
        return value;
    }
    uint64_t address;
    if (has_storage(variable)) {
        if (linking_find_copy(binder->scope, code.module, name, &address)) {
            value.storage = storage_at(binder->arena, term_word(binder->arena, address));
        }
        return value;
    }
    struct placed_modules loaded = dwarf_hasattr(variable, DW_AT_declaration)
                                       ? loaded_modules(binder)
                                       : (struct placed_modules){&code, 1, 1};
    VECTOR_EACH(other, &loaded) {
        const struct term *defined = address_of_symbol(binder, *other, name);
        if (defined != NULL) {
            value.storage = storage_at(binder->arena, defined);
            break;
        }
    }
    return value;
}

static bool take_enumerator(struct query *query, Dwarf_Die *enumeration, Dwarf_Die *enumerator) {
    struct binder *binder = query->binder;
    struct type *type = types_from_entry(&binder->types, query->code.module, enumeration);
    if (type->kind != TYPE_ENUM) {
        return false;
    }
    query->value = value_of_term(
        binder, type,
        term_constant(binder->arena, FORMAT_LONG, die_number_or(enumerator, DW_AT_const_value, 0)));
    return true;
}

static bool take_type(struct query *query, Dwarf_Die *die) {
    struct type *type = types_from_entry(&query->binder->types, query->code.module, die);
    /* In C a typedef may have the name of the structure that it stands for, or points to. */
    while (query->keyword != NULL && type->keyword == NULL && type->target != NULL) {
        type = type->target;
    }
    query->value.type = type;
    return query->keyword == NULL ||
           (type->keyword != NULL && (query->keyword[0] == 'e') == (type->kind == TYPE_ENUM));
}

/* Whether an entry of a block or a unit is what is wanted, or is an enum that has it. */
static bool take_entry(struct query *query, Dwarf_Die *die, const char *name) {
    int tag = dwarf_tag(die);
    if (query->wants_type) {
        bool is_tag = tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
                      tag == DW_TAG_enumeration_type;
        bool fits = is_tag ? query->keyword != NULL || query->binder->language != LANGUAGE_C
                           : tag == DW_TAG_typedef && query->keyword == NULL;
        return fits && die_is_named(die, name) && !dwarf_hasattr(die, DW_AT_declaration) &&
               take_type(query, die);
    }
    if (tag == DW_TAG_enumeration_type && !die_flag(die, DW_AT_enum_class)) {
        FOR_EACH_CHILD(enumerator, die) {
            if (die_is_named(&enumerator, name)) {
                return take_enumerator(query, die, &enumerator);
            }
        }
    }
    if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) || !die_is_named(die, name)) {
        return false;
    }
    query->value = names_value_of_variable(query->binder, query->code, die);
    return true;
}

/* A unit's variable may belong to a namespace or class, or after link-time optimisation to another file. */
static bool is_out_of_scope(struct query *query, Dwarf_Die *variable, const char *name) {
    if (query->source != NULL && dwarf_hasattr(variable, DW_AT_abstract_origin) &&
        !die_flag(variable, DW_AT_external) && die_origin(variable).cu != query->source) {
        return true;
    }
    const char *whole =
        die_language(variable) == LANGUAGE_C ? NULL : module_qualified_name(query->code.module, variable);
    return whole != NULL && strcmp(whole, name) != 0;
}

/* A definition at the top of a unit, or with `takes_declarations` an `extern`. */
static bool find_in_unit(struct query *query, Dwarf_Die *unit, const char *name, bool takes_declarations) {
    FOR_EACH_CHILD(child, unit) {
        bool is_passed_over = dwarf_tag(&child) == DW_TAG_variable &&
                              (!die_is_named(&child, name) ||
                               (!takes_declarations && dwarf_hasattr(&child, DW_AT_declaration)) ||
                               is_out_of_scope(query, &child, name));
        if (!is_passed_over && take_entry(query, &child, name)) {
            return true;
        }
    }
    return false;
}

static bool find_global(struct query *query, const char *name) {
    struct module *module = query->code.module;
    Dwarf_Die die;
    Dwarf_Die parent;
    if (query->wants_type) {
        return module_find_global(module, name, GLOBAL_TYPE, &die) && take_type(query, &die);
    }
    if (module_find_global(module, name, GLOBAL_VARIABLE, &die)) {
        query->value = names_value_of_variable(query->binder, query->code, &die);
        return true;
    }
    return module_find_global(module, name, GLOBAL_ENUMERATOR, &die) &&
           module_parent_die(module, &die, &parent) && take_enumerator(query, &parent, &die);
}

static bool find_function(struct query *query, const char *name) {
    struct binder *binder = query->binder;
    struct code_points points = {0};
    if (!query->wants_type && strpbrk(name, "*?[") == NULL) {
        lookup_functions(query->code.module, name, &points);
    }
    arena_adopt(binder->arena, points.items);
    struct symbol symbol;
    bool has_symbol = places_find_symbol(query->code.module, name, &symbol);
    VECTOR_EACH(point, &points) {
        bool is_named = has_symbol
                            ? symbol.offset == point->offset
                            : point->place->function != NULL && strcmp(point->place->function, name) == 0;
        if (point->is_inlined || !is_named) {
            continue;
        }
        Dwarf_Die function;
        Dwarf_Die unit;
        struct type *type =
            place_die(point->place, &function, &unit)
                ? types_from_entry(&binder->types, query->code.module, &function)
                : types_make(&binder->types, (struct type){.kind = TYPE_FUNCTION,
                                                           .name = "<text variable, no debug info>",
                                                           .size = 1});
        query->value = (struct value){
            .type = type, .storage = {term_word(binder->arena, query->code.bias + point->offset), NULL}};
        return true;
    }
    return false;
}

static bool find_symbol(struct query *query, const char *name) {
    struct binder *binder = query->binder;
    const struct term *address = query->wants_type ? NULL : address_of_symbol(binder, query->code, name);
    if (address == NULL) {
        return false;
    }
    /* The C standard gives this one its type. */
    struct type *type =
        strcmp(name, "errno") == 0 ? types_builtin(&binder->types, "int") : unknown_type(binder);
    query->value = (struct value){.type = type, .storage = {address, NULL}};
    return true;
}

static bool find_this(struct binder *binder, struct die_list *locals, struct value *object) {
    VECTOR_EACH(local, locals) {
        /* gcc's name for a lambda's captures. */
        if (die_is_named(local, "this") || die_is_named(local, "__closure")) {
            *object = names_value_of_variable(binder, binder->scope->code, local);
            return members_open(binder, object);
        }
    }
    return false;
}

/* In each namespace or class that the function is in, from the innermost. */
static bool find_in_enclosing(struct query *query) {
    const char *function = query->binder->scope->place->function;
    for (size_t length = function == NULL ? 0 : strlen(function); length > 2; length--) {
        if (strncmp(function + length - 2, "::", 2) == 0) {
            const char *name =
                ARENA_FORMAT(query->binder->arena, "%.*s%s", (int)length, function, query->name);
            if (find_global(query, name) || find_function(query, name)) {
                return true;
            }
        }
    }
    return false;
}

static bool find_in_function(struct query *query) {
    struct binder *binder = query->binder;
    struct die_list locals = locals_of(binder);
    VECTOR_EACH(local, &locals) {
        if (take_entry(query, local, query->name)) {
            return true;
        }
    }
    struct value object;
    if (!query->wants_type && binder->language == LANGUAGE_CPP && find_this(binder, &locals, &object)) {
        query->value = object;
        if (members_select(binder, &query->value, &(struct suggestion){.typed = query->name}) ||
            names_find_static_member(binder, object.type, query->name, &query->value)) {
            return true;
        }
    }
    return find_in_enclosing(query);
}

/* As far as the scope's own module. */
static bool find_nearby(struct query *query) {
    const struct scope *scope = query->binder->scope;
    bool is_global = strncmp(query->name, "::", 2) == 0;
    query->name += is_global ? 2 : 0;
    query->code = scope->code;
    if (scope->code.module == NULL) {
        return false;
    }
    Dwarf_Die function;
    Dwarf_Die unit;
    bool has_unit = scope->place != NULL && place_die(scope->place, &function, &unit);
    query->source = has_unit ? die_origin(&function).cu : NULL;
    return (has_unit &&
            ((!is_global && find_in_function(query)) || find_in_unit(query, &unit, query->name, false))) ||
           find_global(query, query->name) || (has_unit && find_in_unit(query, &unit, query->name, true)) ||
           find_function(query, query->name);
}

static bool find_in_module(struct query *query, struct placed_module code) {
    query->code = code;
    return find_global(query, query->name) || find_function(query, query->name);
}

/* Debug information is slow to read, so the modules whose symbols have the name go first. */
static bool find_anywhere(struct query *query) {
    struct placed_modules loaded = loaded_modules(query->binder);
    bool has_symbol = false;
    VECTOR_EACH(code, &loaded) {
        if (!query->wants_type && address_of_symbol(query->binder, *code, query->name) != NULL) {
            has_symbol = true;
            if (find_in_module(query, *code)) {
                return true;
            }
        }
    }
    VECTOR_EACH(code, &loaded) {
        query->code = *code;
        if (has_symbol ? find_symbol(query, query->name) : find_in_module(query, *code)) {
            return true;
        }
    }
    return false;
}

static bool search_unit_of_file(void *context, Dwarf_Die *unit) {
    struct query *query = context;
    const char *path = dwarf_diename(unit);
    size_t length = strlen(query->file);
    if (path != NULL && strlen(path) >= length) {
        const char *tail = path + strlen(path) - length;
        query->is_found = strcmp(tail, query->file) == 0 && (tail == path || tail[-1] == '/') &&
                          find_in_unit(query, unit, query->name, false);
    }
    return !query->is_found;
}

/* `function::variable`, for one that is static. */
static bool find_in_other_function(struct query *query) {
    const char *last = strrchr(query->name, ':');
    struct code_points points = {0};
    query->code = query->binder->scope->code;
    if (last == NULL || last == query->name || query->code.module == NULL) {
        return false;
    }
    lookup_functions(query->code.module,
                     ARENA_FORMAT(query->binder->arena, "%.*s", (int)(last - 1 - query->name), query->name),
                     &points);
    arena_adopt(query->binder->arena, points.items);
    Dwarf_Die function;
    Dwarf_Die unit;
    if (points.count == 0 || !place_die(points.items[0].place, &function, &unit)) {
        return false;
    }
    struct die_list locals = locals_at(&function, points.items[0].body);
    arena_adopt(query->binder->arena, locals.items);
    VECTOR_EACH(local, &locals) {
        if (take_entry(query, local, last + 1)) {
            return query->value.storage.pieces == NULL && query->value.storage.address->kind == TERM_CONSTANT;
        }
    }
    return false;
}

bool names_find_value(struct binder *binder, const char *file, const char *name, struct value *value) {
    struct query query = {.binder = binder, .name = name, .file = file};
    if (file == NULL) {
        query.is_found = find_nearby(&query) || find_in_other_function(&query) || find_anywhere(&query);
    } else {
        struct placed_modules loaded = loaded_modules(binder);
        for (size_t index = 0; index < loaded.count && !query.is_found; index++) {
            query.code = loaded.items[index];
            module_each_unit(query.code.module, search_unit_of_file, &query);
        }
    }
    *value = query.value;
    return query.is_found;
}

struct type *names_find_type(struct binder *binder, const char *keyword, const char *name) {
    struct query query = {.binder = binder, .name = name, .wants_type = true, .keyword = keyword};
    if (find_nearby(&query)) {
        return query.value.type;
    }
    struct type *builtin = keyword == NULL ? types_builtin(&binder->types, name) : NULL;
    return builtin == NULL && find_anywhere(&query) ? query.value.type : builtin;
}

bool names_is_type(struct binder *binder, const char *name) {
    return !find_nearby(&(struct query){.binder = binder, .name = name}) &&
           names_find_type(binder, NULL, name) != NULL;
}

static bool find_static_member(struct query *query, struct type *type, unsigned *visits) {
    type = layout_load(&query->binder->types, type);
    if (type->kind != TYPE_STRUCTURE || type->language != LANGUAGE_CPP || type->name == NULL ||
        (*visits)++ >= DIE_MOST_DEPTH) {
        return false;
    }
    struct placed_modules loaded = loaded_modules(query->binder);
    VECTOR_EACH(code, &loaded) {
        query->code = *code;
        if (code->module == type->module &&
            find_global(query, ARENA_FORMAT(query->binder->arena, "%s::%s", type->name, query->name))) {
            return true;
        }
    }
    VECTOR_EACH(member, &type->members) {
        if (member->is_base && find_static_member(query, member->type, visits)) {
            return true;
        }
    }
    return false;
}

bool names_find_static_member(struct binder *binder, struct type *type, const char *name,
                              struct value *value) {
    struct query query = {.binder = binder, .name = name};
    unsigned visits = 0;
    bool is_found = find_static_member(&query, type, &visits);
    *value = is_found ? query.value : *value;
    return is_found;
}

static void consider(void *context, const char *name) {
    if (name != NULL) {
        suggestion_consider(context, name);
    }
}

const char *names_suggest(struct binder *binder, const char *name) {
    struct suggestion suggestion = {.typed = name};
    struct die_list locals = locals_of(binder);
    VECTOR_EACH(local, &locals) {
        consider(&suggestion, dwarf_diename(local));
    }
    struct value object;
    if (find_this(binder, &locals, &object)) {
        members_select(binder, &object, &suggestion);
    }
    /* The scope's module, and the next, which is the executable unless that was the first. */
    struct placed_modules loaded = loaded_modules(binder);
    for (size_t index = 0; index < min_u64(loaded.count, 2) && suggestion.best == NULL; index++) {
        lookup_each_name(loaded.items[index].module, NAMES_OF_VARIABLES, consider, &suggestion);
    }
    return suggestion.best != NULL && strcmp(suggestion.best, name) != 0 ? suggestion.best : NULL;
}
