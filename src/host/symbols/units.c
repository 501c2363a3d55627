#include "host/symbols/units.h"

#include <dwarf.h>

#include "host/symbols/build_paths.h"
#include "host/symbols/debug_information.h"

#define MOST_RANGES_PER_BYTE 4

const char *die_text(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute value;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &value));
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute value;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &value), &number) == 0 ? number : 0;
}

bool die_flag(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute value;
    bool flag;
    return dwarf_formflag(dwarf_attr_integrate(die, attribute, &value), &flag) == 0 && flag;
}

const char *die_linker_name(Dwarf_Die *die) {
    const char *name = die_text(die, DW_AT_linkage_name);
    return name != NULL ? name : die_text(die, DW_AT_MIPS_linkage_name);
}

bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target) {
    Dwarf_Attribute value;
    return dwarf_formref_die(dwarf_attr(die, attribute, &value), target) != NULL;
}

struct unit_key {
    uint64_t key; /* the address of libdw's Dwarf_CU */
    struct unit *unit;
};

static void add_key(struct unit *unit, const Dwarf_Die *die) {
    struct unit_key *key = pool_allocate(&unit->module->pool, sizeof *key);
    *key = (struct unit_key){as_address(die->cu), unit};
    table_put_numbered(&unit->module->units->by_key, key);
}

static struct unit *add_unit(struct module *module, const Dwarf_Die *die) {
    struct unit *unit = pool_allocate(&module->pool, sizeof *unit);
    *unit = (struct unit){.module = module, .skeleton = *die, .die = *die};
    add_key(unit, die);
    return unit;
}

/* Any number of entries can share one long list of ranges. */
bool units_may_keep_range(struct module *module) {
    if (++module->units->kept_ranges > MIB + MOST_RANGES_PER_BYTE * elf_contents(module->file.elf).size) {
        module_complain_of_damage(module);
        return false;
    }
    return true;
}

static void add_ranges(struct unit *unit) {
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    ptrdiff_t next = 0;
    while ((next = dwarf_ranges(&unit->skeleton, next, &base, &start, &end)) > 0 &&
           units_may_keep_range(unit->module)) {
        if (start < end && module_has_code_at(unit->module, start)) {
            unit->has_code = true;
            VECTOR_PUSH(&unit->module->units->ranges, (struct unit_range){start, end, unit});
        }
    }
}

static int compare_ranges(const void *left, const void *right) {
    const struct unit_range *a = left;
    const struct unit_range *b = right;
    return a->start != b->start ? compare_numbers(a->start, b->start)
                                : compare_numbers(a->unit->number, b->unit->number);
}

/* Every unit that had a copy of an inline function may claim the one that the linker kept, which is the
 * first's. */
static void separate_ranges(struct units *units) {
    VECTOR_SORT(&units->ranges, compare_ranges);
    size_t kept = 0;
    uint64_t reach = 0;
    VECTOR_EACH(range, &units->ranges) {
        if (range->end > reach) {
            range->start = max_u64(range->start, reach);
            reach = range->end;
            units->ranges.items[kept++] = *range;
        }
    }
    units->ranges.count = kept;
}

struct units *units_of(struct module *module) {
    struct units *units = module->units;
    if (units->is_listed || module_dwarf(module) == NULL) {
        return units;
    }
    units->is_listed = true;
    Dwarf_CU *last = NULL;
    Dwarf_Die die;
    int status;
    while ((status = dwarf_get_units(module->dwarf, last, &last, NULL, NULL, &die, NULL)) == 0) {
        if (die.addr == NULL || dwarf_tag(&die) == DW_TAG_invalid) {
            module_complain_of_damage(module);
            continue;
        }
        struct unit *unit = add_unit(module, &die);
        VECTOR_PUSH(&units->listed, unit);
        unit->number = (uint32_t)units->listed.count;
        add_ranges(unit);
    }
    if (status < 0 || units->listed.count == 0) {
        module_complain_of_damage(module);
    }
    separate_ranges(units);
    return units;
}

static void free_unit(struct unit *unit) {
    free(unit->functions.items);
    free(unit->parents.items);
    free(unit->rows.items);
    free(unit->files.items);
}

void units_free(struct units *units) {
    VECTOR_EACH(unit, &units->listed) {
        free_unit(*unit);
    }
    VECTOR_EACH(unit, &units->others) {
        free_unit(*unit);
    }
    free(units->listed.items);
    free(units->others.items);
    free(units->ranges.items);
    table_free(&units->by_key);
}

const struct unit_range *units_range_at(struct module *module, uint64_t offset) {
    const struct units *units = units_of(module);
    const size_t count = SORTED_COUNT_UP_TO(&units->ranges, offset);
    return count > 0 && offset < units->ranges.items[count - 1].end ? &units->ranges.items[count - 1] : NULL;
}

struct unit *units_holding(struct module *module, Dwarf_Die *die) {
    const struct unit_key *key = table_find_number(&units_of(module)->by_key, as_address(die->cu));
    struct unit *unit = key == NULL ? NULL : key->unit;
    Dwarf_Die top;
    if (unit == NULL && dwarf_diecu(die, &top, NULL, NULL) != NULL) {
        unit = add_unit(module, &top);
        unit->is_resolved = true;
        VECTOR_PUSH(&module->units->others, unit);
    }
    return unit;
}

static void resolve_split_unit(struct unit *unit) {
    const char *name;
    char *path = build_paths_of_split(&unit->skeleton, &name);
    Dwarf_Die split;
    if (build_paths_open_split(unit->module, &unit->skeleton, &split, &unit->split_path)) {
        unit->die = split;
        add_key(unit, &split);
    } else {
        module_complain(unit->module,
                        "is partly in %s, which is missing or from another build; put it back, or build "
                        "without -gsplit-dwarf",
                        path);
    }
    free(path);
}

Dwarf_Die *unit_die(struct unit *unit) {
    uint8_t type;
    if (!unit->is_resolved &&
        dwarf_cu_info(unit->skeleton.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) == 0 &&
        type == DW_UT_skeleton) {
        resolve_split_unit(unit);
    }
    unit->is_resolved = true;
    return &unit->die;
}

void module_each_unit(struct module *module, unit_visitor *visit, void *context) {
    VECTOR_EACH(unit, &units_of(module)->listed) {
        Dwarf_Die die = *unit_die(*unit);
        if (!visit(context, &die)) {
            return;
        }
    }
}
