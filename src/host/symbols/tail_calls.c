#include "host/symbols/tail_calls.h"

#include <dwarf.h>

#include "host/symbols/module_state.h"
#include "host/symbols/symbol_table.h"
#include "host/symbols/units.h"

/* The number of paths can be exponential. */
#define MOST_STEPS 1000

struct path {
    const struct call_site *sites[LONGEST_TAIL_CHAIN];
    struct module *modules[LONGEST_TAIL_CHAIN];
    size_t count;
};

struct search {
    const struct function_scope *callee;
    struct path path;
    size_t steps;
    bool is_found;
    struct path first;
    /* How many calls at the start and at the end of the first path all the others share. */
    size_t shared_start;
    size_t shared_end;
};

static struct function_scope *function_at(struct module *module, uint64_t entry) {
    struct function_scope *scope = places_at(module, entry)->scope;
    return scope != NULL && scope->function->entry == entry ? scope->function : NULL;
}

static struct function_scope *function_named(struct module *module, const char *name) {
    const struct elf_symbol *symbol = symbol_table_find(module, symbol_table_fullest(module), name);
    return symbol == NULL || symbol->type == STT_GNU_IFUNC ? NULL : function_at(module, symbol->offset);
}

/* NULL if the call is through a pointer, or to code that is not described. */
static struct function_scope *target_of(const struct search *search, struct module *module,
                                        struct call_site *site) {
    Dwarf_Die origin;
    if (!die_reference(&site->die, DW_AT_call_origin, &origin) &&
        !die_reference(&site->die, DW_AT_abstract_origin, &origin)) {
        return NULL;
    }
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    if (dwarf_ranges(&origin, 0, &base, &start, &end) > 0) {
        return function_at(module, start);
    }
    const char *name = die_linker_name(&origin);
    name = name != NULL ? name : die_text(&origin, DW_AT_name);
    struct function_scope *target = name == NULL ? NULL : function_named(module, name);
    return target != NULL || name == NULL ? target : function_named(search->callee->unit->module, name);
}

static void note_path(struct search *search) {
    const struct path *path = &search->path;
    const struct path *first = &search->first;
    if (!search->is_found) {
        search->is_found = true;
        search->first = *path;
        search->shared_start = search->shared_end = path->count;
        return;
    }
    size_t start = 0;
    while (start < min_u64(search->shared_start, path->count) && path->sites[start] == first->sites[start]) {
        start++;
    }
    size_t end = 0;
    while (end < min_u64(search->shared_end, path->count) &&
           path->sites[path->count - 1 - end] == first->sites[first->count - 1 - end]) {
        end++;
    }
    search->shared_start = start;
    search->shared_end = end;
}

static bool is_on_path(const struct path *path, const struct call_site *site) {
    for (size_t index = 0; index < path->count; index++) {
        if (path->sites[index] == site) {
            return true;
        }
    }
    return false;
}

static bool lists_all_tail_calls(Dwarf_Die *function) {
    return dwarf_hasattr(function, DW_AT_call_all_calls) ||
           dwarf_hasattr(function, DW_AT_call_all_tail_calls) ||
           dwarf_hasattr(function, DW_AT_GNU_all_call_sites) ||
           dwarf_hasattr(function, DW_AT_GNU_all_tail_call_sites);
}

/* Returns false if some path cannot be followed, since that might be the one that was taken. */
/* NOLINTNEXTLINE(misc-no-recursion): to LONGEST_TAIL_CHAIN */
static bool follow(struct search *search, struct module *module, struct call_site *site) {
    struct function_scope *target = target_of(search, module, site);
    struct path *path = &search->path;
    if (target == search->callee) {
        note_path(search);
        return true;
    }
    if (target == NULL || path->count == LONGEST_TAIL_CHAIN || ++search->steps > MOST_STEPS ||
        !lists_all_tail_calls(&target->die)) {
        return false;
    }
    for (struct call_site *next = target->calls; next != NULL; next = next->next) {
        if (!next->is_tail_call || is_on_path(path, next)) {
            continue;
        }
        path->sites[path->count] = next;
        path->modules[path->count++] = target->unit->module;
        if (!follow(search, target->unit->module, next)) {
            return false;
        }
        path->count--;
    }
    return true;
}

static struct tail_chain *work_out(struct module *module, struct call_site *site,
                                   const struct function_scope *callee) {
    struct search search = {.callee = callee};
    const size_t count = follow(&search, module, site) ? search.first.count : 0;
    struct tail_chain *chain = pool_allocate(&module->pool, sizeof *chain + count * sizeof *chain->calls);
    chain->callee = callee;
    for (size_t index = 0; index < count; index++) {
        if (index < search.shared_start || count - index <= search.shared_end) {
            chain->calls[chain->count++] = (struct tail_call){search.first.modules[index] != module,
                                                              search.first.sites[index]->return_offset};
        }
    }
    return chain;
}

/* What has been worked out for one return address. */
struct known_call {
    uint64_t return_offset;
    struct call_site *site; /* NULL unless it names the function that it calls */
    struct tail_chain *chains;
};

static struct known_call *call_returning_to(struct module *module, const struct function_scope *function,
                                            uint64_t offset) {
    struct known_call *known = table_find_number(&module->calls, offset);
    if (known != NULL) {
        return known;
    }
    known = pool_allocate(&module->pool, sizeof *known);
    known->return_offset = offset;
    table_put_numbered(&module->calls, known);
    for (struct call_site *site = function->calls; site != NULL; site = site->next) {
        if (site->return_offset == offset && !site->is_tail_call &&
            (dwarf_hasattr(&site->die, DW_AT_call_origin) ||
             dwarf_hasattr(&site->die, DW_AT_abstract_origin))) {
            known->site = site;
        }
    }
    return known;
}

const struct tail_chain *tail_calls_between(const struct frame *caller, const struct frame *callee) {
    if (caller->place->scope == NULL || callee->place->scope == NULL) {
        return NULL;
    }
    struct module *module = caller->code.module;
    struct known_call *known = call_returning_to(module, caller->place->scope->function, caller->offset + 1);
    if (known->site == NULL) {
        return NULL;
    }
    struct tail_chain *chain = known->chains;
    while (chain != NULL && chain->callee != callee->place->scope->function) {
        chain = chain->next;
    }
    if (chain == NULL) {
        chain = work_out(module, known->site, callee->place->scope->function);
        chain->next = known->chains;
        known->chains = chain;
    }
    return chain;
}
