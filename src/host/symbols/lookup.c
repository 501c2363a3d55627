/* Functions by name. lookup_line.c has lines. */
#include "host/symbols/lookup.h"

#include <Zydis/Zydis.h>
#include <dwarf.h>

#include "host/symbols/globals.h"
#include "host/symbols/line_table.h"
#include "host/symbols/module_state.h"
#include "host/symbols/scope_places.h"
#include "host/symbols/spelling.h"
#include "host/symbols/symbol_table.h"

struct search {
    struct module *module;
    struct pattern pattern;
    struct code_points *found;
    struct pool pool;
    struct table entries; /* of functions that have been added, or ruled out */
};

static bool is_new_entry(struct search *search, uint64_t offset) {
    uint64_t *entry = pool_allocate(&search->pool, sizeof *entry);
    *entry = offset;
    return table_put_numbered(&search->entries, entry) == NULL;
}

/* gcc moves the unlikely or the larger part of a function out, and what is left of it goes there. */
static bool is_part_of_function(const char *name) {
    return strstr(name, ".cold") != NULL || strstr(name, ".part.") != NULL;
}

/* Such a part may be inlined again, and is then called from where the function's name stands. */
static bool is_inlined_part(struct function_scope *scope) {
    Dwarf_Die *die = &scope->die;
    return die_number(die, DW_AT_call_column) != 0 &&
           die_number(die, DW_AT_call_line) == die_number(die, DW_AT_decl_line) &&
           die_number(die, DW_AT_call_column) == die_number(die, DW_AT_decl_column) &&
           scope_name(scope) != NULL && scope_name(scope->outer) != NULL &&
           strcmp(scope_name(scope), scope_name(scope->outer)) == 0;
}

static void add_function(struct search *search, uint64_t offset, struct function_scope *scope) {
    struct module *module = search->module;
    if (!is_new_entry(search, offset)) {
        return;
    }
    const struct elf_symbol *symbol = symbol_table_at(symbol_table_fullest(module), offset);
    struct code_point point = {.offset = offset, .body = offset, .end = offset};
    if (symbol != NULL && symbol->offset == offset) {
        if (is_part_of_function(symbol->name) && strcmp(symbol->name, search->pattern.text) != 0) {
            return;
        }
        point.end = offset + symbol->size;
    }
    point.place = scope != NULL ? scope_place(scope, offset) : place_outermost(places_at(module, offset));
    scope = point.place->scope;
    if (scope != NULL && scope->entry == offset) {
        point.body = line_table_body_of(scope);
        point.end = scope_end(scope);
        point.never_returns = die_flag(&scope->die, DW_AT_noreturn);
    }
    VECTOR_PUSH(search->found, point);
}

static void add_inlined_copy(struct search *search, struct function_scope *scope) {
    if (!is_inlined_part(scope)) {
        VECTOR_PUSH(search->found,
                    (struct code_point){.offset = scope->entry,
                                        .place = scope_place(scope, scope->entry),
                                        .is_inlined = true,
                                        .body = scope->entry,
                                        .never_returns = die_flag(&scope->die, DW_AT_noreturn)});
    }
}

/* The choices of an indirect function are the code whose address its resolver takes. */
static void each_choice(struct module *module, const struct elf_symbol *resolver, entry_visitor *visit,
                        void *context) {
    struct file_view code = module_bytes_at(module, resolver->offset);
    code.size = min_u64(code.size, resolver->size);
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    const bool is_fixed = elf64_getehdr(module->file.elf)->e_type == ET_EXEC;
    for (size_t at = 0;
         at < code.size && ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.bytes + at, code.size - at,
                                                               &instruction, operands));
         at += instruction.length) {
        uint64_t choice = 0;
        if (instruction.mnemonic == ZYDIS_MNEMONIC_LEA && operands[1].mem.base == ZYDIS_REGISTER_RIP) {
            choice = resolver->offset + at + instruction.length + (uint64_t)operands[1].mem.disp.value;
        } else if (is_fixed && instruction.mnemonic == ZYDIS_MNEMONIC_MOV &&
                   operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
            choice = operands[1].imm.value.u;
        }
        if (module_has_code_at(module, choice)) {
            visit(context, resolver->name, choice, 0);
        }
    }
}

static void add_choice(void *search, const char *name, uint64_t offset, uint64_t size) {
    (void)name, (void)size;
    add_function(search, offset, NULL);
}

void lookup_each_entry(struct module *module, entry_visitor *visit, void *context) {
    VECTOR_EACH(symbol, &symbol_table_own(module)->symbols) {
        if (symbol->type == STT_GNU_IFUNC) {
            each_choice(module, symbol, visit, context);
        } else if (elf_symbol_is_function(module, symbol)) {
            visit(context, symbol->name, symbol->offset, symbol->size);
        }
    }
}

static bool is_wanted_symbol(const struct module *module, const struct pattern *pattern,
                             const struct elf_symbol *symbol) {
    return elf_symbol_is_function(module, symbol) && pattern_matches_linker_name(pattern, symbol->name);
}

/* Assembly leaves names in the middle of its functions. */
static bool is_label(struct module *module, const struct elf_symbol *symbol) {
    const struct elf_symbol *around =
        symbol->type == STT_NOTYPE ? symbol_table_at(symbol_table_fullest(module), symbol->offset) : NULL;
    return around != NULL && around->offset != symbol->offset;
}

static bool is_wanted_scope(const struct search *search, struct function_scope *scope) {
    const struct pattern *pattern = &search->pattern;
    return (pattern_may_match(pattern, die_text(&scope->die, DW_AT_name)) &&
            pattern_matches(pattern, module_qualified_name(search->module, &scope->die))) ||
           pattern_matches_linker_name(pattern, die_linker_name(&scope->die));
}

static void search_unit(struct search *search, struct unit *unit) {
    unit_index(unit);
    for (struct function_scope *scope = unit->scopes; scope != NULL; scope = scope->next) {
        const struct unit_range *range = units_range_at(search->module, scope->function->entry);
        if (range == NULL || range->unit != unit || !is_wanted_scope(search, scope)) {
            continue;
        }
        if (scope->outer == NULL) {
            add_function(search, scope->entry, scope);
        } else {
            add_inlined_copy(search, scope);
        }
    }
}

/* Resolvers go first, to be ruled out: debug information gives them the name of what they choose. */
void lookup_functions(struct module *module, const char *pattern, struct code_points *found) {
    struct search search = {.module = module, .pattern = pattern_make(pattern), .found = found};
    const struct symbol_table *table = symbol_table_fullest(module);
    VECTOR_EACH(symbol, &table->symbols) {
        if (symbol->type == STT_GNU_IFUNC && is_wanted_symbol(module, &search.pattern, symbol) &&
            is_new_entry(&search, symbol->offset)) {
            each_choice(module, symbol, add_choice, &search);
        }
    }
    VECTOR_EACH(unit, &units_of(module)->listed) {
        if ((*unit)->has_code) {
            search_unit(&search, *unit);
        }
    }
    VECTOR_EACH(symbol, &table->symbols) {
        if (is_wanted_symbol(module, &search.pattern, symbol) &&
            !(search.pattern.is_glob && is_label(module, symbol))) {
            add_function(&search, symbol->offset, NULL);
        }
    }
    table_free(&search.entries);
    pool_free(&search.pool);
}

bool lookup_has_symbol(struct module *module, const char *pattern) {
    const struct pattern made = pattern_make(pattern);
    VECTOR_EACH(symbol, &symbol_table_own(module)->symbols) {
        if (is_wanted_symbol(module, &made, symbol)) {
            return true;
        }
    }
    return false;
}

static void visit_simplified(struct module *module, const char *name, name_visitor *visit, void *context) {
    char buffer[LONGEST_NAME];
    if (name != NULL) {
        const char *simple = spelling_simplify(name, buffer);
        visit(context, simple == name ? name : pool_copy_text(&module->pool, simple, strlen(simple)));
    }
}

static void each_name_in_unit(struct unit *unit, enum name_kind kind, name_visitor *visit, void *context) {
    if (kind == NAMES_OF_FILES) {
        line_table_read_files(unit);
        VECTOR_EACH(file, &unit->files) {
            if (*file != NULL) {
                visit(context, *file);
            }
        }
        return;
    }
    unit_index(unit);
    for (struct function_scope *scope = unit->scopes; scope != NULL; scope = scope->next) {
        visit_simplified(unit->module, module_qualified_name(unit->module, &scope->die), visit, context);
    }
}

void lookup_each_name(struct module *module, enum name_kind kind, name_visitor *visit, void *context) {
    if (kind != NAMES_OF_FILES) {
        VECTOR_EACH(symbol, &symbol_table_fullest(module)->symbols) {
            if (elf_symbol_is_function(module, symbol) == (kind == NAMES_OF_FUNCTIONS) &&
                !is_part_of_function(symbol->name)) {
                visit_simplified(module, spelling_demangle_into(&module->pool, symbol->name), visit, context);
            }
        }
    }
    if (kind == NAMES_OF_VARIABLES) {
        globals_each_variable(module, visit, context);
        return;
    }
    VECTOR_EACH(unit, &units_of(module)->listed) {
        if ((*unit)->has_code) {
            each_name_in_unit(*unit, kind, visit, context);
        }
    }
}
