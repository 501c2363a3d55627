/* Qualified names, and an index of what is declared outside functions. */
#include "host/symbols/globals.h"

#include <dwarf.h>

#include "host/symbols/module_state.h"
#include "host/symbols/spelling.h"
#include "host/symbols/units.h"

#define ANONYMOUS "(anonymous namespace)"
#define MOST_REFERENCES 8
#define MOST_QUALIFIERS 64

struct qualified_name {
    uint64_t position; /* of the entry, in our memory */
    const char *name;
};

struct global {
    const char *name; /* unqualified */
    Dwarf_Die die;
    enum global_kind kind;
    struct global *next; /* with that name, and found earlier */
};

/* A definition may stand outside the namespace or class that declares it. */
static Dwarf_Die declaration_of(Dwarf_Die *die) {
    Dwarf_Die found = *die;
    for (unsigned count = 0; count < MOST_REFERENCES; count++) {
        Dwarf_Die next;
        if (!die_reference(&found, DW_AT_abstract_origin, &next) &&
            !die_reference(&found, DW_AT_specification, &next)) {
            break;
        }
        found = next;
    }
    return found;
}

static bool is_aggregate(int tag) {
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static bool has_scoped_names(Dwarf_Die *die) {
    Dwarf_Die unit;
    const int language = dwarf_diecu(die, &unit, NULL, NULL) == NULL ? -1 : dwarf_srclang(&unit);
    return language != DW_LANG_C89 && language != DW_LANG_C && language != DW_LANG_C99 &&
           language != DW_LANG_C11;
}

/* Moves to the namespace or type whose name goes before the entry's. */
static bool move_to_qualifier(struct module *module, Dwarf_Die *die) {
    Dwarf_Die inner = declaration_of(die);
    if (!has_scoped_names(&inner) || !module_parent_die(module, &inner, die)) {
        return false;
    }
    if (dwarf_tag(die) == DW_TAG_enumeration_type && !die_flag(die, DW_AT_enum_class)) {
        inner = declaration_of(die);
        if (!module_parent_die(module, &inner, die)) {
            return false;
        }
    }
    if (die_reference(die, DW_AT_signature, &inner)) {
        *die = inner;
    }
    const int tag = dwarf_tag(die);
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_enumeration_type ||
           is_aggregate(tag);
}

static const char *own_name(Dwarf_Die *die) {
    const char *name = die_text(die, DW_AT_name);
    return name == NULL && dwarf_tag(die) == DW_TAG_namespace ? ANONYMOUS : name;
}

/* NOLINTNEXTLINE(misc-no-recursion): to MOST_QUALIFIERS */
static const char *qualify(struct module *module, Dwarf_Die *die, unsigned depth) {
    struct qualified_name *known = table_find_number(&module->qualified_names, as_address(die->addr));
    if (known != NULL) {
        return known->name;
    }
    const char *name = own_name(die);
    Dwarf_Die outer = *die;
    const char *prefix = name != NULL && depth < MOST_QUALIFIERS && move_to_qualifier(module, &outer)
                             ? qualify(module, &outer, depth + 1)
                             : NULL;
    known = pool_allocate(&module->pool, sizeof *known);
    known->position = as_address(die->addr);
    known->name = prefix == NULL || strlen(prefix) > LONGEST_NAME
                      ? name
                      : pool_take_text(&module->pool, heap_format("%s::%s", prefix, name));
    table_put_numbered(&module->qualified_names, known);
    return known->name;
}

const char *module_qualified_name(struct module *module, Dwarf_Die *die) {
    return qualify(module, die, 0);
}

static void add_global(struct module *module, Dwarf_Die *die, enum global_kind kind) {
    const char *name = die_text(die, DW_AT_name);
    if (name != NULL) {
        struct global *global = pool_allocate(&module->pool, sizeof *global);
        *global = (struct global){.name = name, .die = *die, .kind = kind};
        global->next = table_put_named(&module->globals, global);
    }
}

/* Returns whether its children may be globals too. */
static bool note_entry(struct module *module, Dwarf_Die *die) {
    const int tag = dwarf_tag(die);
    if (tag == DW_TAG_variable || tag == DW_TAG_member) {
        if (dwarf_hasattr(die, DW_AT_const_value) ||
            (tag == DW_TAG_variable && !dwarf_hasattr(die, DW_AT_declaration))) {
            add_global(module, die, GLOBAL_VARIABLE);
        }
    } else if (tag == DW_TAG_enumerator) {
        add_global(module, die, GLOBAL_ENUMERATOR);
    } else if (is_aggregate(tag) || tag == DW_TAG_enumeration_type || tag == DW_TAG_typedef ||
               tag == DW_TAG_base_type) {
        add_global(module, die, GLOBAL_TYPE);
    }
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_enumeration_type ||
           (is_aggregate(tag) && has_scoped_names(die));
}

/* NOLINTNEXTLINE(misc-no-recursion): to MOST_QUALIFIERS */
static void index_children(struct module *module, Dwarf_Die *die, uint64_t *last, unsigned depth) {
    Dwarf_Die child;
    for (int status = dwarf_child(die, &child); status == 0 && as_address(child.addr) > *last;
         status = dwarf_siblingof(&child, &child)) {
        *last = as_address(child.addr);
        if (note_entry(module, &child) && depth < MOST_QUALIFIERS) {
            index_children(module, &child, last, depth + 1);
        }
    }
}

static bool index_unit(void *module, Dwarf_Die *unit) {
    uint64_t last = 0;
    index_children(module, unit, &last, 0);
    return true;
}

static void index_globals(struct module *module) {
    if (module->has_globals) {
        return;
    }
    module->has_globals = true;
    module_each_unit(module, index_unit, module);
    Dwarf_Die unit;
    for (Dwarf_CU *last = NULL;
         module->dwarf != NULL && module->common.dwarf != NULL &&
         dwarf_get_units(module->common.dwarf, last, &last, NULL, NULL, &unit, NULL) == 0;) {
        if (unit.addr != NULL) {
            index_unit(module, &unit);
        }
    }
}

/* Anonymous namespaces may be left out, and so may the inline ones of the standard library. */
static bool is_called(const char *name, const char *wanted) {
    static const char *const optional[] = {ANONYMOUS "::", "__cxx11::", "__1::"};
    while (*name != '\0') {
        size_t skipped = 0;
        for (size_t index = 0; index < COUNT_OF(optional); index++) {
            const size_t length = strlen(optional[index]);
            if (strncmp(name, optional[index], length) == 0 && strncmp(wanted, name, length) != 0) {
                skipped = length;
            }
        }
        if (skipped == 0 && *name != *wanted++) {
            return false;
        }
        name += max_u64(skipped, 1);
    }
    return *wanted == '\0';
}

static int merit_of(struct global *global) {
    Dwarf_Die *die = &global->die;
    if (global->kind == GLOBAL_VARIABLE) {
        return 1 + dwarf_hasattr(die, DW_AT_const_value) + 4 * dwarf_hasattr(die, DW_AT_location) +
               die_flag(die, DW_AT_external);
    }
    return dwarf_hasattr(die, DW_AT_declaration) ? 1 : 2 + (dwarf_tag(die) != DW_TAG_typedef);
}

bool module_find_global(struct module *module, const char *qualified_name, enum global_kind kind,
                        Dwarf_Die *die) {
    index_globals(module);
    int best = 0;
    /* Template arguments have `::` in them too, so the entry's own name could begin at any. */
    for (const char *own = qualified_name; own != NULL;) {
        for (struct global *global = table_find_name(&module->globals, own); global != NULL;
             global = global->next) {
            if (global->kind != kind || merit_of(global) <= best) {
                continue;
            }
            const char *name = module_qualified_name(module, &global->die);
            if (name != NULL && is_called(name, qualified_name)) {
                best = merit_of(global);
                *die = global->die;
            }
        }
        own = strstr(own, "::");
        own = own == NULL ? NULL : own + 2;
    }
    return best > 0;
}

struct variable_visit {
    struct module *module;
    void (*visit)(void *context, const char *name);
    void *context;
};

static void visit_variables(void *context, void *item) {
    const struct variable_visit *visit = context;
    for (struct global *global = item; global != NULL; global = global->next) {
        const char *name =
            global->kind == GLOBAL_VARIABLE ? module_qualified_name(visit->module, &global->die) : NULL;
        if (name != NULL) {
            visit->visit(visit->context, name);
        }
    }
}

void globals_each_variable(struct module *module, void (*visit)(void *context, const char *name),
                           void *context) {
    index_globals(module);
    table_each(&module->globals, visit_variables, &(struct variable_visit){module, visit, context});
}
