#include "host/values/dies.h"

#include <string.h>

bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target) {
    Dwarf_Attribute found;
    return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), target) != NULL;
}

uint64_t die_number_or(Dwarf_Die *die, unsigned attribute, uint64_t otherwise) {
    Dwarf_Attribute found;
    __int128 number;
    return attribute_constant(dwarf_attr_integrate(die, attribute, &found), &number) ? (uint64_t)number
                                                                                     : otherwise;
}

bool die_is_named(Dwarf_Die *die, const char *name) {
    const char *own = dwarf_diename(die);
    return own != NULL && strcmp(own, name) == 0;
}

const char *die_symbol_name(Dwarf_Die *die) {
    const char *name = die_linker_name(die);
    return name != NULL ? name : dwarf_diename(die);
}

Dwarf_Die die_origin(Dwarf_Die *die) {
    Dwarf_Die origin = *die;
    Dwarf_Die next;
    for (unsigned depth = 0; depth < DIE_MOST_DEPTH && die_follow(&origin, DW_AT_abstract_origin, &next);
         depth++) {
        origin = next;
    }
    return origin;
}

const void *die_identity(Dwarf_Die *die) {
    return die_origin(die).addr;
}

uint64_t die_entry(Dwarf_Die *function) {
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    return dwarf_entrypc(function, &start) == 0 || dwarf_ranges(function, 0, &base, &start, &end) > 0 ? start
                                                                                                      : 0;
}

enum language die_language(Dwarf_Die *die) {
    Dwarf_Die unit;
    switch (dwarf_diecu(die, &unit, NULL, NULL) == NULL ? -1 : dwarf_srclang(&unit)) {
    case DW_LANG_Rust:
        return LANGUAGE_RUST;
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
        return LANGUAGE_CPP;
    default:
        return LANGUAGE_C;
    }
}

bool attribute_constant(Dwarf_Attribute *attribute, __int128 *constant) {
    Dwarf_Sword signed_word;
    Dwarf_Word word;
    switch (dwarf_whatform(attribute)) {
    case DW_FORM_sdata:
    case DW_FORM_implicit_const:
        if (dwarf_formsdata(attribute, &signed_word) != 0) {
            return false;
        }
        *constant = signed_word;
        return true;
    case DW_FORM_data1:
    case DW_FORM_data2:
    case DW_FORM_data4:
    case DW_FORM_data8:
    case DW_FORM_udata:
        if (dwarf_formudata(attribute, &word) != 0) {
            return false;
        }
        *constant = word;
        return true;
    default:
        return false;
    }
}
