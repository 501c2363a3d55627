#include "host/races/roles.h"

#include "host/races/globs.h"
#include "host/races/idioms.h"
#include "host/symbols/dwarf_access.h"
#include "host/symbols/frames.h"
#include "host/values/dies.h"

#include <dwarf.h>

#include <string.h>

#define LARGEST_ATOMIC 16

struct unit_facts {
    uint64_t key;
    bool has_atomic_types;
    bool has_volatile_types;
    enum language language;
};

static bool is_in_atomic_library(const struct place *place) {
    static const char *const files[] = {"*/bits/atomic_base.h", "*/c++/*/atomic", "*/ext/atomicity.h",
                                        "*/__atomic/*", "*/core/src/sync/atomic.rs"};
    return globs_match(place->file, files, COUNT_OF(files));
}

/* Rust's library is seldom at hand as source. These are relaxed there, and every thread meets them. */
static bool is_known_to_be_relaxed(const struct place *place) {
    static const char *const functions[] = {"alloc::sync::*::clone*", "*::increment_num_running_threads",
                                            "*::ThreadId::new"};
    return globs_match(place->function, functions, COUNT_OF(functions));
}

/* The headers of atomics have volatile structures and atomic types, which say nothing of the program's own
 * variables. */
static bool is_of_scalar(Dwarf_Die *qualifier) {
    Dwarf_Die type = *qualifier;
    for (unsigned depth = 0; depth < DIE_MOST_DEPTH && die_follow(&type, DW_AT_type, &type); depth++) {
        const int tag = dwarf_tag(&type);
        if (tag != DW_TAG_typedef && tag != DW_TAG_const_type) {
            return tag == DW_TAG_base_type || tag == DW_TAG_pointer_type || tag == DW_TAG_enumeration_type;
        }
    }
    return false;
}

static struct unit_facts facts_of(struct catalog *catalog, const struct place *place) {
    Dwarf_Die function;
    Dwarf_Die unit;
    if (!place_die(place, &function, &unit)) {
        return (struct unit_facts){.has_volatile_types = true};
    }
    struct unit_facts *facts = table_find_number(&catalog->units, as_address(unit.addr));
    if (facts == NULL) {
        facts = pool_allocate(&catalog->pool, sizeof *facts);
        *facts = (struct unit_facts){as_address(unit.addr), .language = die_language(&unit)};
        FOR_EACH_CHILD(child, &unit) {
            facts->has_atomic_types |= dwarf_tag(&child) == DW_TAG_atomic_type;
            facts->has_volatile_types |= dwarf_tag(&child) == DW_TAG_volatile_type && is_of_scalar(&child);
        }
        table_put_numbered(&catalog->units, facts);
    }
    return *facts;
}

struct place roles_own_line(const struct place *place, uint64_t offset) {
    Dwarf_Die function;
    Dwarf_Die unit;
    Dwarf_Line *row =
        place->file != NULL && place_die(place, &function, &unit) ? dwarf_getsrc_die(&unit, offset) : NULL;
    struct place last = *place;
    int line = 0;
    const char *file = row != NULL && dwarf_lineno(row, &line) == 0 ? dwarf_linesrc(row, NULL, NULL) : NULL;
    if (file != NULL) {
        const size_t length = strlen(place->file);
        const bool is_same = strlen(file) <= length && strcmp(place->file + length - strlen(file), file) == 0;
        last.file = is_same ? place->file : file;
        last.line = (uint32_t)line;
    }
    return last;
}

static uint8_t order_at(struct catalog *catalog, const struct place *place) {
    for (; place != NULL && is_in_atomic_library(place); place = place->outer) {
        if (place->function != NULL && strstr(place->function, "::operator") != NULL) {
            return ORDER_BOTH;
        }
    }
    if (place == NULL) {
        return ORDER_OF_CALLER;
    }
    if (is_known_to_be_relaxed(place)) {
        return 0;
    }
    unsigned hints = source_hints_at(&catalog->hints, place->file, place->line);
    for (const struct place *outer = place->outer; outer != NULL; outer = outer->outer) {
        if (outer->file != NULL && strstr(outer->file, "/include/c++/") == NULL) {
            hints |= source_hints_at(&catalog->hints, outer->file, outer->line) & HINT_FILE_HAS_FENCE;
        }
    }
    if ((hints & HINT_FILE_HAS_FENCE) || !(hints & (HINT_RELAXED | HINT_ACQUIRES | HINT_RELEASES))) {
        return ORDER_BOTH;
    }
    return (hints & HINT_ACQUIRES ? ORDER_ACQUIRES : 0) | (hints & HINT_RELEASES ? ORDER_RELEASES : 0);
}

/* Unoptimised code keeps an atomic operation's arguments and result there. */
static bool is_in_own_frame(const struct racer *racer, struct idiom idiom) {
    struct frame_rule rule;
    return idiom.base == RSP ||
           (idiom.base == RBP && frames_rule_at(racer->file->module, racer->offset, &rule) &&
            rule.base == RBP);
}

static void study_move(struct catalog *catalog, struct racer *racer, const struct place *place,
                       struct idiom idiom) {
    const bool writes = racer->code.access & ACCESS_WRITES;
    const struct place last = roles_own_line(place, racer->offset);
    const unsigned shown = source_hints_at(&catalog->hints, place->file, place->line);
    const unsigned own = source_hints_at(&catalog->hints, last.file, last.line);
    const unsigned wanted = writes ? HINT_STORES : HINT_LOADS;
    const struct unit_facts unit = facts_of(catalog, place);
    if (is_in_atomic_library(&last) || (own & wanted) || (last.line == 0 && (shown & wanted))) {
        racer->role = is_in_own_frame(racer, idiom) ? ROLE_DOUBTFUL : ROLE_ATOMIC;
        racer->order = order_at(catalog, last.line == 0 ? place : &last);
        return;
    }
    const bool may_be_atomic = !(own & HINT_HAS_SOURCE) || (own & HINT_CALLS) || (shown & wanted) ||
                               is_in_atomic_library(place) || idiom.begins_exchange ||
                               unit.has_volatile_types || (unit.has_atomic_types && !writes);
    racer->role = may_be_atomic ? ROLE_DOUBTFUL : ROLE_PLAIN;
    if (!(shown & HINT_HAS_SOURCE) && unit.language == LANGUAGE_C) {
        racer->evidence = unit.has_atomic_types ? EVIDENCE_OF_ATOMIC_TYPES : EVIDENCE_OF_NO_SOURCE;
    }
}

void roles_study(struct catalog *catalog, struct racer *racer) {
    struct module *module = racer->file->module;
    const unsigned size = racer->code.access & ACCESS_SIZE_MASK;
    const bool may_have_lines =
        module != NULL && racer->standing == STANDING_CHECKED && !module_is_of_system(module);
    const struct place *place = places_at(may_have_lines ? module : NULL, racer->offset);
    racer->order = ORDER_BOTH;
    racer->evidence = place->file == NULL ? EVIDENCE_NONE : EVIDENCE_ENOUGH;
    if (racer->code.is_atomic || (racer->code.is_call && racer->code.is_push_or_pop)) {
        racer->role = racer->code.is_atomic ? ROLE_ATOMIC : ROLE_PLAIN;
        if (place->file != NULL) {
            const struct place last = roles_own_line(place, racer->offset);
            racer->order = order_at(catalog, &last);
        }
        return;
    }
    const struct idiom idiom = idiom_at(racer->code.pc, catalog_code_of(catalog, racer));
    racer->is_polled = idiom.is_polled;
    if (!idiom.is_move || size > LARGEST_ATOMIC || (racer->code.access & ACCESS_REPEATS) ||
        racer->file->is_cpp_library) {
        racer->role = racer->standing == STANDING_CHECKED ? ROLE_PLAIN : ROLE_DOUBTFUL;
    } else if (place->file == NULL) {
        racer->role = size <= sizeof(uint64_t) ? ROLE_DOUBTFUL : ROLE_PLAIN;
    } else {
        study_move(catalog, racer, place, idiom);
    }
    if (racer->role != ROLE_ATOMIC) {
        racer->role = idiom.is_masked || idiom.is_speculated || size == 0 ? ROLE_UNCHECKED : racer->role;
        racer->used_bytes = size <= sizeof(uint64_t) ? idiom.used_bytes : 0;
    }
}
