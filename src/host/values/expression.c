/* Makes bindings. */
#include "host/values/expression.h"

#include <stdlib.h>

#include "host/base/report.h"
#include "host/values/binding_state.h"
#include "host/values/locals.h"
#include "host/values/machine_values.h"
#include "host/values/members.h"
#include "host/values/names.h"
#include "host/values/syntax.h"
#include "host/values/type_names.h"

/* It is parsed again for each binding, since its scope says which names are types. */
struct expression {
    char *text;
};

/* A walk over an expression's tree. */
struct walk {
    struct binder *binder;
    const struct node *culprit; /* the innermost that failed */
};

struct scope scope_of_frame(struct modules *modules, const struct address_map *mappings,
                            const struct frame *frame) {
    return (struct scope){modules, mappings, frame->code, frame->offset, frame->place};
}

struct expression *expression_parse(const char *text) {
    struct arena arena = {0};
    bool is_sound = syntax_parse(&arena, text, NULL, NULL) != NULL;
    arena_free(&arena);
    return is_sound ? heap_copy(&(struct expression){heap_format("%s", text)}, sizeof(struct expression))
                    : NULL;
}

void expression_free(struct expression *expression) {
    if (expression != NULL) {
        free(expression->text);
        free(expression);
    }
}

void binding_free(struct binding *binding) {
    if (binding != NULL) {
        arena_free(&binding->arena);
        free(binding);
    }
}

static struct binding *begin_binding(struct binder *binder, const struct scope *scope) {
    struct binding *binding = heap_allocate(sizeof *binding);
    binding->modules = scope->modules;
    *binder = (struct binder){
        .arena = &binding->arena, .scope = scope, .site = site_of_scope(&binding->arena, scope)};
    binder->types.site = &binder->site;
    binder->language = binder->site.has_function ? die_language(&binder->site.function) : LANGUAGE_C;
    return binding;
}

static void complete(struct binder *binder, struct binding *binding) {
    struct arena *arena = binder->arena;
    struct value *value = &binding->value;
    layout_prepare(&binder->types, value->type);
    binding->type_name = type_name(arena, value->type);
    binding->referent = *value;
    value_follow_reference(binder, &binding->referent);
    if (binding->referent.storage.pieces != NULL) {
        *value = binding->referent; /* a reference to what is not in memory has no address to show */
    }
    binding->contents = type_has_format(value->type) ? value_load(binder, value) : NULL;
    const struct type *real = binding->referent.type->real;
    if (!real->is_incomplete) {
        binding->size = operator_size(binder, binding->referent.type);
    }
    if (type_has_format(real) || real->kind == TYPE_ARRAY || real->kind == TYPE_FUNCTION) {
        struct value scalar = binding->referent;
        const struct term *number = value_scalar(binder, &scalar);
        binding->number = term_convert(arena, FORMAT_WORD, number);
        binding->truth = term_is_zero(arena, term_is_zero(arena, number));
        binding->is_pointer = real->kind == TYPE_POINTER;
    }
}

static struct binding *end_binding(struct binder *binder, struct binding *binding, bool is_bound) {
    if (is_bound) {
        complete(binder, binding);
    }
    types_close(&binder->types);
    if (!is_bound) {
        binding_free(binding);
    }
    return is_bound ? binding : NULL;
}

static const char *did_you_mean(struct arena *arena, const char *nearest) {
    return nearest == NULL ? "" : ARENA_FORMAT(arena, " (did you mean `%s`?)", nearest);
}

static struct type *bind_type(struct binder *binder, const struct node *node) {
    struct types *types = &binder->types;
    if (node->kind == NODE_BUILTIN || node->kind == NODE_TYPE_NAME) {
        struct type *type = node->kind == NODE_BUILTIN ? types_builtin(types, node->text)
                                                       : names_find_type(binder, node->qualifier, node->text);
        if (type == NULL) {
            failure_note("no type is named `%s`", node->text);
        }
        return type;
    }
    struct type *inner = bind_type(binder, node->operands[0]);
    if (inner == NULL) {
        return NULL;
    }
    if (node->kind == NODE_CONST) {
        return types_make(types, (struct type){.kind = TYPE_QUALIFIED, .name = "const", .target = inner});
    }
    return node->kind == NODE_POINTER
               ? types_pointer_to(types, inner)
               : types_array_of(types, inner, term_word(binder->arena, (uint64_t)node->number));
}

static bool bind_constant_name(struct binder *binder, const char *name, struct value *value) {
    struct types *types = &binder->types;
    bool is_true = strcmp(name, "true") == 0;
    if (is_true || strcmp(name, "false") == 0) {
        *value = value_of_term(binder, types_builtin(types, "bool"), term_word(binder->arena, is_true));
        return true;
    }
    *value = value_of_term(binder, types_pointer_to(types, types_builtin(types, "void")),
                           term_word(binder->arena, 0));
    return strcmp(name, "NULL") == 0 || strcmp(name, "nullptr") == 0;
}

static bool bind_name(struct binder *binder, const struct node *node, struct value *value) {
    if (bind_constant_name(binder, node->text, value) ||
        names_find_value(binder, node->qualifier, node->text, value)) {
        return true;
    }
    if (node->qualifier != NULL) {
        return failure("no source file `%s` has a variable `%s`", node->qualifier, node->text);
    }
    const struct place *place = binder->scope->place;
    const char *function = place == NULL || place->function == NULL ? "this scope" : place->function;
    const char *hint = did_you_mean(binder->arena, names_suggest(binder, node->text));
    if (hint[0] == '\0' && !binder->site.has_function) {
        hint = ", which has no debug information (build it with -g)";
    }
    return failure("no variable `%s` in %s%s", node->text, function, hint);
}

static bool bind_member(struct binder *binder, const char *name, struct value *value) {
    struct value whole = *value;
    if (!members_open(binder, value)) {
        return value_refuse(binder, &whole, "has no members");
    }
    struct suggestion suggestion = {.typed = name};
    if (members_select(binder, value, &suggestion) ||
        names_find_static_member(binder, value->type, name, value)) {
        return true;
    }
    if (value->type->real->is_incomplete) {
        return value_refuse(binder, value, "has members that the debug information does not describe");
    }
    return value_refuse(binder, value,
                        ARENA_FORMAT(binder->arena, "has no member `%s`%s", name,
                                     did_you_mean(binder->arena, suggestion.best)));
}

static bool bind(struct walk *walk, const struct node *node, struct value *value);

static bool bind_size(struct walk *walk, const struct node *operand, struct value *value) {
    struct binder *binder = walk->binder;
    struct type *type = NULL;
    if (operand->kind >= NODE_BUILTIN) {
        type = bind_type(binder, operand);
    } else if (operand->kind == NODE_NAME && names_is_type(binder, operand->text)) {
        type = names_find_type(binder, NULL, operand->text);
    } else if (bind(walk, operand, value)) {
        value_follow_reference(binder, value);
        type = value->type;
    }
    const struct term *size = type == NULL ? NULL : operator_size(binder, type);
    if (size != NULL) {
        *value = value_of_term(binder, types_builtin(&binder->types, "unsigned long"), size);
    }
    return size != NULL;
}

static bool bind_operator(struct walk *walk, const struct node *node, struct value *value) {
    struct binder *binder = walk->binder;
    struct value others[2];
    for (size_t index = 0; index < COUNT_OF(node->operands) && node->operands[index] != NULL; index++) {
        if (!bind(walk, node->operands[index], index == 0 ? value : &others[index - 1])) {
            return false;
        }
    }
    switch (node->kind) {
    case NODE_MEMBER:
        return bind_member(binder, node->text, value);
    case NODE_INDEX:
        return operator_index(binder, value, others);
    case NODE_UNARY:
        return operator_unary(binder, node->text[0], value);
    case NODE_BINARY:
        return operator_binary(binder, node->text, value, others);
    case NODE_SAME_TEXT:
        return operator_same_text(binder, value, others);
    default:
        return operator_conditional(binder, value, &others[0], &others[1]);
    }
}

static bool bind_node(struct walk *walk, const struct node *node, struct value *value) {
    struct binder *binder = walk->binder;
    struct type *type;
    switch (node->kind) {
    case NODE_NUMBER:
        type = types_builtin(&binder->types, node->text);
        *value = value_of_term(binder, type, term_constant(binder->arena, type->format, node->number));
        return true;
    case NODE_STRING:
        *value = value_of_string(binder, node->text, node->length);
        return true;
    case NODE_NAME:
        return bind_name(binder, node, value);
    case NODE_REGISTER:
        return machine_register(binder, node->text + 1, value) ||
               failure("no register is named `%s`", node->text);
    case NODE_SIZEOF:
        return bind_size(walk, node->operands[0], value);
    case NODE_CAST:
        type = bind_type(binder, node->operands[0]);
        return type != NULL && bind(walk, node->operands[1], value) && members_cast(binder, value, type);
    default:
        return bind_operator(walk, node, value);
    }
}

static bool bind(struct walk *walk, const struct node *node, struct value *value) {
    bool is_bound = bind_node(walk, node, value);
    if (!is_bound && walk->culprit == NULL) {
        walk->culprit = node;
    }
    return is_bound;
}

static bool is_type(void *context, const char *name) {
    return names_is_type(context, name);
}

struct binding *binding_of_expression(const struct expression *expression, const struct scope *scope) {
    struct binder binder;
    struct binding *binding = begin_binding(&binder, scope);
    const struct node *tree = syntax_parse(binder.arena, expression->text, is_type, &binder);
    struct walk walk = {.binder = &binder};
    bool is_bound = tree != NULL && bind(&walk, tree, &binding->value) &&
                    (binding->value.type->kind != TYPE_UNKNOWN || value_refuse(&binder, &binding->value, ""));
    if (tree != NULL && !is_bound) {
        tokens_note_failure(expression->text, (walk.culprit == NULL ? tree : walk.culprit)->position,
                            failure_text());
    }
    return end_binding(&binder, binding, is_bound);
}

struct binding *binding_of_result(const struct scope *scope) {
    struct binder binder;
    struct binding *binding = begin_binding(&binder, scope);
    return end_binding(&binder, binding, machine_result(&binder, &binding->value));
}

static void add_variable(struct named_bindings *list, const struct scope *scope, Dwarf_Die *variable) {
    const char *name = dwarf_diename(variable);
    if (name == NULL || dwarf_hasattr(variable, DW_AT_declaration)) {
        return;
    }
    VECTOR_EACH(known, list) {
        if (strcmp(known->name, name) == 0) {
            return;
        }
    }
    struct binder binder;
    struct binding *binding = begin_binding(&binder, scope);
    binding->value = names_value_of_variable(&binder, scope->code, variable);
    VECTOR_PUSH(list, (struct named_binding){name, end_binding(&binder, binding, true)});
}

struct named_bindings bindings_of_variables(const struct scope *scope, bool has_locals) {
    struct named_bindings list = {0};
    Dwarf_Die function;
    Dwarf_Die unit;
    if (scope->place == NULL || !place_die(scope->place, &function, &unit)) {
        return list;
    }
    struct die_list locals = locals_at(&function, scope->offset);
    VECTOR_EACH(local, &locals) {
        if (dwarf_tag(local) == DW_TAG_formal_parameter) {
            add_variable(&list, scope, local);
        }
    }
    VECTOR_EACH(local, &locals) {
        if (has_locals && dwarf_tag(local) == DW_TAG_variable) {
            add_variable(&list, scope, local);
        }
    }
    free(locals.items);
    return list;
}
