/* The walk over a unit's entries, and what can be answered from it. */
#include <dwarf.h>

#include "host/symbols/module_state.h"
#include "host/symbols/units.h"

struct walk {
    struct unit *unit;
    struct pool *pool;
    struct function_scope **next_scope;
    uint64_t last; /* the last entry seen; damaged links must not lead back over it */
    bool is_damaged;
};

/* DWARF 5 lets it be a distance from the start. */
static uint64_t entry_of(Dwarf_Die *die, uint64_t start) {
    Dwarf_Attribute value;
    Dwarf_Addr entry;
    if (dwarf_attr(die, DW_AT_entry_pc, &value) == NULL) {
        return start;
    }
    if (dwarf_formaddr(&value, &entry) == 0) {
        return entry;
    }
    return dwarf_formudata(&value, &entry) == 0 ? start + entry : start;
}

static struct function_scope *new_scope(struct walk *walk, Dwarf_Die *die, struct function_scope *outer,
                                        uint64_t start) {
    struct function_scope *scope = pool_allocate(walk->pool, sizeof *scope);
    const uint64_t entry = entry_of(die, start);
    *scope = (struct function_scope){.die = *die,
                                     .unit = walk->unit,
                                     .outer = outer,
                                     .function = outer != NULL ? outer->function : scope,
                                     .entry = module_has_code_at(walk->unit->module, entry) ? entry : start};
    *walk->next_scope = scope;
    walk->next_scope = &scope->next;
    return scope;
}

/* Returns NULL if it has no code. Compilers list first the range that holds the entry. */
static struct function_scope *add_scope(struct walk *walk, Dwarf_Die *die, struct function_scope *outer) {
    struct function_scope *scope = NULL;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        if (!module_has_code_at(walk->unit->module, start) || (outer == NULL && start >= end)) {
            continue;
        }
        if (!units_may_keep_range(walk->unit->module)) {
            walk->is_damaged = true;
            break;
        }
        scope = scope != NULL ? scope : new_scope(walk, die, outer, start);
        struct scope_range *range = pool_allocate(walk->pool, sizeof *range);
        *range = (struct scope_range){start, end, scope, scope->function->ranges};
        scope->function->ranges = range;
        if (outer == NULL) {
            VECTOR_PUSH(&walk->unit->functions, *range);
        }
    }
    return scope;
}

static void add_call_site(struct walk *walk, Dwarf_Die *die, struct function_scope *function) {
    Dwarf_Attribute value;
    Dwarf_Addr return_offset;
    if (dwarf_formaddr(dwarf_attr(die, DW_AT_call_return_pc, &value), &return_offset) != 0 &&
        dwarf_formaddr(dwarf_attr(die, DW_AT_low_pc, &value), &return_offset) != 0) {
        /* For a tail call, clang gives where the jump begins. */
        if (dwarf_formaddr(dwarf_attr(die, DW_AT_call_pc, &value), &return_offset) != 0) {
            return;
        }
        return_offset++;
    }
    struct call_site *site = pool_allocate(walk->pool, sizeof *site);
    *site = (struct call_site){.return_offset = return_offset,
                               .die = *die,
                               .is_tail_call = dwarf_hasattr(die, DW_AT_call_tail_call) ||
                                               dwarf_hasattr(die, DW_AT_GNU_tail_call),
                               .next = function->calls};
    function->calls = site;
}

/* Returns the scope that the entry's children are in. */
static struct function_scope *note_entry(struct walk *walk, Dwarf_Die *die, struct function_scope *scope) {
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        return add_scope(walk, die, NULL);
    case DW_TAG_inlined_subroutine: {
        struct function_scope *inner = scope == NULL ? NULL : add_scope(walk, die, scope);
        return inner != NULL ? inner : scope;
    }
    case DW_TAG_call_site:
    case DW_TAG_GNU_call_site:
        if (scope != NULL) {
            add_call_site(walk, die, scope->function);
        }
        return scope;
    case DW_TAG_invalid:
        walk->is_damaged = true;
        return scope;
    default:
        return scope;
    }
}

/* Like dwarf_siblingof(), which at the end leaves the address of the list's closing zero. Given that of the
 * entry's own children, it need not pass over them all again, as libdw must where there is no DW_AT_sibling.
 */
static int find_sibling(Dwarf_Die *die, uint8_t *end_of_children, Dwarf_Die *sibling) {
    if (end_of_children != NULL &&
        dwarf_die_addr_die(dwarf_cu_getdwarf(die->cu), end_of_children + 1, sibling) != NULL &&
        sibling->cu == die->cu) {
        return end_of_children[1] == 0;
    }
    *sibling = (Dwarf_Die){0};
    return dwarf_siblingof(die, sibling);
}

/* Returns the address of the zero that closes the children, or NULL. */
/* NOLINTNEXTLINE(misc-no-recursion): to DEEPEST_NESTING */
static uint8_t *walk_children(struct walk *walk, Dwarf_Die *die, size_t parent, struct function_scope *scope,
                              unsigned depth) {
    Dwarf_Die child = {0};
    int status = dwarf_haschildren(die) > 0 ? dwarf_child(die, &child) : 1;
    if (status > 0) {
        return NULL;
    }
    const size_t index = walk->unit->parents.count;
    VECTOR_PUSH(&walk->unit->parents,
                (struct parent_entry){.start = as_address(die->addr), .parent = parent});
    while (status == 0 && !walk->is_damaged && as_address(child.addr) > walk->last &&
           depth < DEEPEST_NESTING) {
        walk->last = as_address(child.addr);
        Dwarf_Die done = child;
        uint8_t *end = walk_children(walk, &done, index, note_entry(walk, &done, scope), depth + 1);
        status = find_sibling(&done, end, &child);
    }
    walk->is_damaged |= status <= 0;
    walk->unit->parents.items[index].last = walk->last;
    return walk->is_damaged ? NULL : child.addr;
}

/* Of functions that the linker has merged, the last is found, as in gdb. */
static int compare_functions(const void *left, const void *right) {
    const struct scope_range *a = left;
    const struct scope_range *b = right;
    return a->start != b->start
               ? compare_numbers(a->start, b->start)
               : compare_numbers(as_address(a->scope->die.addr), as_address(b->scope->die.addr));
}

void unit_index(struct unit *unit) {
    if (unit->is_indexed) {
        return;
    }
    unit->is_indexed = true;
    struct walk walk = {.unit = unit, .pool = &unit->module->pool, .next_scope = &unit->scopes};
    walk_children(&walk, unit_die(unit), 0, NULL, 0);
    if (walk.is_damaged) {
        module_complain_of_damage(unit->module);
    }
    VECTOR_SORT(&unit->functions, compare_functions);
}

struct function_scope *units_scope_at(struct module *module, uint64_t offset) {
    const struct unit_range *held = units_range_at(module, offset);
    if (held == NULL) {
        return NULL;
    }
    struct unit *unit = held->unit;
    unit_index(unit);
    const size_t count = SORTED_COUNT_UP_TO(&unit->functions, offset);
    if (count == 0 || offset >= unit->functions.items[count - 1].end) {
        return NULL;
    }
    const struct scope_range *range = unit->functions.items[count - 1].scope->ranges;
    while (offset < range->start || offset >= range->end) {
        range = range->next;
    }
    return range->scope;
}

uint64_t scope_end(const struct function_scope *function) {
    for (const struct scope_range *range = function->ranges; range != NULL; range = range->next) {
        if (range->scope == function && function->entry >= range->start && function->entry < range->end) {
            return range->end;
        }
    }
    return function->entry;
}

bool module_parent_die(struct module *module, Dwarf_Die *die, Dwarf_Die *parent) {
    struct unit *unit = units_holding(module, die);
    if (unit == NULL) {
        return false;
    }
    unit_index(unit);
    const uint64_t position = as_address(die->addr);
    const size_t count = SORTED_COUNT_UP_TO(&unit->parents, position - 1);
    if (count == 0) {
        return false;
    }
    size_t index = count - 1;
    while (index > 0 && unit->parents.items[index].last < position) {
        index = unit->parents.items[index].parent;
    }
    return dwarf_die_addr_die(dwarf_cu_getdwarf(die->cu), as_pointer(unit->parents.items[index].start),
                              parent) != NULL;
}
