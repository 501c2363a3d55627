#include "host/symbols/places.h"

#include <dwarf.h>

#include "host/symbols/line_table.h"
#include "host/symbols/module_state.h"
#include "host/symbols/scope_places.h"
#include "host/symbols/sections.h"
#include "host/symbols/spelling.h"

#define INSTANCE_OF_SYMBOL (1UL << 63)

struct known_place {
    uint64_t offset;
    struct place place;
};

/* gdb trusts the linker's name, in C too, but Rust's lacks the arguments of generics. */
const char *scope_name(struct scope *scope) {
    if (scope->name == NULL) {
        struct module *module = scope->unit->module;
        const char *linker_name =
            dwarf_srclang(unit_die(scope->unit)) == DW_LANG_Rust ? NULL : die_linker_name(&scope->die);
        scope->name = linker_name != NULL ? spelling_demangle_into(&module->pool, linker_name)
                                          : module_qualified_name(module, &scope->die);
    }
    return scope->name;
}

/* An instance is the same in every process of ours, whatever each was asked first. */
static struct place bare_place(struct scope *scope) {
    return (struct place){.function = scope_name(scope),
                          .instance = (uint64_t)scope->unit->number << 32 | dwarf_cuoffset(&scope->die),
                          .scope = scope};
}

/* Gives a place those that are outside it, which all places in one inlined copy share. */
static void add_outer_places(struct place *place) {
    struct module *module = place->scope->unit->module;
    struct scope *scope = place->scope;
    for (; scope->outer != NULL && scope->call == NULL; scope = scope->outer) {
        struct place *call = pool_allocate(&module->pool, sizeof *call);
        *call = bare_place(scope->outer);
        call->file = line_table_file_of(module, &scope->die, DW_AT_call_file);
        call->line = (uint32_t)die_number(&scope->die, DW_AT_call_line);
        place->outer = scope->call = call;
        place = call;
    }
    place->outer = scope->call;
}

static void work_out(struct module *module, uint64_t offset, struct place *place) {
    struct scope *scope = units_scope_at(module, offset);
    struct symbol symbol;
    if (scope != NULL) {
        *place = bare_place(scope);
        add_outer_places(place);
    }
    if (place->function == NULL && place->outer == NULL &&
        (places_symbol_at(module, offset, &symbol) || sections_stub_at(module, offset, &symbol))) {
        place->function = symbol.name;
        place->instance = scope != NULL ? place->instance : INSTANCE_OF_SYMBOL | symbol.offset;
    }
    const struct line_row *row = line_table_row_at(module, offset);
    if (row != NULL) {
        place->file = row->file;
        place->line = row->line;
    }
}

const struct place *places_at(struct module *module, uint64_t offset) {
    static const struct place nowhere;
    if (module == NULL) {
        return &nowhere;
    }
    struct known_place *known = table_find_number(&module->places, offset);
    if (known == NULL) {
        known = pool_allocate(&module->pool, sizeof *known);
        known->offset = offset;
        work_out(module, offset, &known->place);
        table_put_numbered(&module->places, known);
    }
    return &known->place;
}

const struct place *scope_place(struct scope *scope, uint64_t offset) {
    struct module *module = scope->unit->module;
    for (const struct place *place = places_at(module, offset); place != NULL; place = place->outer) {
        if (place->scope == scope) {
            return place;
        }
    }
    struct place *place = pool_allocate(&module->pool, sizeof *place);
    *place = bare_place(scope);
    place->file = line_table_file_of(module, &scope->die, DW_AT_decl_file);
    place->line = (uint32_t)die_number(&scope->die, DW_AT_decl_line);
    add_outer_places(place);
    return place;
}

const struct place *place_outermost(const struct place *place) {
    while (place->outer != NULL) {
        place = place->outer;
    }
    return place;
}

bool place_die(const struct place *place, Dwarf_Die *function, Dwarf_Die *unit) {
    if (place == NULL || place->scope == NULL) {
        return false;
    }
    *function = place->scope->die;
    *unit = place->scope->unit->die;
    return true;
}
