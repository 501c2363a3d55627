#include "host/symbols/places.h"

#include <dwarf.h>

#include "host/symbols/line_table.h"
#include "host/symbols/module_state.h"
#include "host/symbols/scope_places.h"
#include "host/symbols/spelling.h"
#include "host/symbols/stubs.h"
#include "host/symbols/symbol_table.h"

#define INSTANCE_OF_SYMBOL (1UL << 63)

struct known_place {
    uint64_t offset;
    struct place place;
};

static bool describe(struct module *module, struct elf_symbol *found, struct symbol *symbol) {
    if (found == NULL) {
        return false;
    }
    if (found->demangled == NULL) {
        found->demangled = spelling_demangle_into(&module->pool, found->name);
    }
    *symbol = (struct symbol){.name = found->demangled,
                              .offset = found->offset,
                              .size = found->size,
                              .is_function = elf_symbol_is_function(module, found),
                              .is_indirect = found->type == STT_GNU_IFUNC,
                              .is_thread_local = found->type == STT_TLS};
    return true;
}

static bool are_in_one_section(const struct module *module, uint64_t first, uint64_t last) {
    Elf_Scn *section = elf_section_with_code_at(module->file.elf, first);
    return section != NULL && section == elf_section_with_code_at(module->file.elf, last);
}

uint64_t places_body_at(struct module *module, uint64_t offset) {
    const struct place *function = place_outermost(places_at(module, offset));
    return function->scope == NULL ? 0 : line_table_body_of(function->scope);
}

bool places_symbol_at(struct module *module, uint64_t offset, struct symbol *symbol) {
    struct elf_symbol *found = module == NULL ? NULL : symbol_table_at(symbol_table_fullest(module), offset);
    return found != NULL && (found->size != 0 || are_in_one_section(module, found->offset, offset)) &&
           describe(module, found, symbol);
}

bool places_find_symbol(struct module *module, const char *name, struct symbol *symbol) {
    if (module == NULL) {
        return false;
    }
    struct elf_symbol *found = symbol_table_find(module, symbol_table_own(module), name);
    if (found == NULL && !module_is_of_system(module)) {
        found = symbol_table_find(module, symbol_table_fullest(module), name);
    }
    return describe(module, found, symbol);
}

/* gdb trusts the linker's name, in C too, but Rust's lacks the arguments of generics. */
const char *scope_name(struct function_scope *scope) {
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
static struct place bare_place(struct function_scope *scope) {
    return (struct place){.function = scope_name(scope),
                          .instance = (uint64_t)scope->unit->number << 32 | dwarf_cuoffset(&scope->die),
                          .scope = scope};
}

/* Gives a place those that are outside it, which all places in one inlined copy share. */
static void add_outer_places(struct place *place) {
    struct module *module = place->scope->unit->module;
    struct function_scope *scope = place->scope;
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
    struct function_scope *scope = units_scope_at(module, offset);
    struct symbol symbol;
    if (scope != NULL) {
        *place = bare_place(scope);
        add_outer_places(place);
    }
    if (place->function == NULL && place->outer == NULL) {
        if (!places_symbol_at(module, offset, &symbol)) {
            symbol.name = stubs_name_at(module, offset, &symbol.offset);
        }
        place->function = symbol.name;
        if (scope == NULL && symbol.name != NULL) {
            place->instance = INSTANCE_OF_SYMBOL | symbol.offset;
        }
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

const struct place *scope_place(struct function_scope *scope, uint64_t offset) {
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

void places_each_line(struct module *module, line_visitor *visit, void *context) {
    VECTOR_EACH(range, &units_of(module)->ranges) {
        struct unit *unit = range->unit;
        line_table_read_rows(unit);
        size_t index = max_u64(SORTED_COUNT_UP_TO(&unit->rows, range->start), 1) - 1;
        for (; index + 1 < unit->rows.count && unit->rows.items[index].offset < range->end; index++) {
            const uint64_t start = max_u64(unit->rows.items[index].offset, range->start);
            const uint64_t end = min_u64(unit->rows.items[index + 1].offset, range->end);
            const struct line_row *row =
                start < end ? line_table_choose_row(unit, &unit->rows.items[index]) : NULL;
            if (row != NULL && row->file != NULL && row->line != 0) {
                visit(context, start, end, row->file, row->line);
            }
        }
    }
}
