/* A module as libdw and libelf see it, for what reads variables and types. Addresses in all of it are the
 * module's offsets. Everything lasts until the modules are closed. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

struct module;
struct place;

/* NULL if it has no debug information. */
Dwarf *module_dwarf(struct module *module);

/* The file that the program mapped. */
Elf *module_elf(struct module *module);

/* The DW_TAG_subprogram or DW_TAG_inlined_subroutine that has the place's code, and its unit: the split one,
 * where there is one. Returns false for a place that is known only from symbols. */
bool place_die(const struct place *place, Dwarf_Die *function, Dwarf_Die *unit);

/* From .eh_frame or .debug_frame. It is the caller's to free. NULL if there is none. */
Dwarf_Frame *module_frame_at(struct module *module, uint64_t offset);

/* A split unit stands in for its skeleton. The visitor returns false to stop. */
typedef bool unit_visitor(void *context, Dwarf_Die *unit);
void module_each_unit(struct module *module, unit_visitor *visit, void *context);

/* Finds a definition outside any function, or failing that a declaration of a type. A type's name has no
 * `struct` before it. Anonymous namespaces may be left out of the name. */
enum global_kind { GLOBAL_VARIABLE, GLOBAL_TYPE, GLOBAL_ENUMERATOR };
bool module_find_global(struct module *module, const char *qualified_name, enum global_kind kind,
                        Dwarf_Die *die);

/* What a DIE is a child of. Returns false for a unit. */
bool module_parent_die(struct module *module, Dwarf_Die *die, Dwarf_Die *parent);

/* With its namespaces and classes, as `std::vector<int>::iterator`. NULL if it has no name. */
const char *module_qualified_name(struct module *module, Dwarf_Die *die);

/* These follow an entry to its abstract origin and its declaration. What is missing is NULL, 0 or false. */
const char *die_text(Dwarf_Die *die, unsigned attribute);
uint64_t die_number(Dwarf_Die *die, unsigned attribute);
bool die_flag(Dwarf_Die *die, unsigned attribute);
const char *die_linker_name(Dwarf_Die *die);

/* This does not. */
bool die_reference(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);
