/* A module's units of compilation, and an index of each that is made in one walk when it is first needed.
 * libdw has neither parents nor, without .debug_aranges, a way from an address to a unit. Private to
 * host/symbols. */
#pragma once

#include "host/symbols/dwarf_access.h"
#include "host/symbols/tables.h"

/* Entries that are nested more deeply are taken for damage. */
#define DEEPEST_NESTING 512

/* A function that has code, or an inlined copy of one. */
struct function_scope {
    Dwarf_Die die;
    struct unit *unit;
    struct function_scope *outer;    /* what it was inlined into, or NULL */
    struct function_scope *function; /* the outermost */
    struct function_scope *next;     /* in the unit */
    uint64_t entry;
    const char *name;         /* NULL until it is wanted */
    const struct place *call; /* where `outer` calls it; NULL until it is wanted */
    /* Only for the outermost, and for all that is inlined into it too. */
    struct scope_range *ranges; /* inner ones come before those around them */
    struct call_site *calls;
};

struct scope_range {
    uint64_t start;
    uint64_t end;
    struct function_scope *scope;
    struct scope_range *next;
};

struct call_site {
    uint64_t return_offset;
    Dwarf_Die die;
    bool is_tail_call;
    struct call_site *next;
};

struct line_row {
    uint64_t offset;
    const char *file; /* NULL where the code ends */
    uint32_t line;
    bool is_statement;
    bool ends_prologue;
};

/* An entry that has children. */
struct parent_entry {
    uint64_t start; /* where it is in our memory */
    uint64_t last;  /* and its last descendant */
    size_t parent;  /* an index; the unit's own entry is the first */
};

struct unit {
    struct module *module;
    uint32_t number;        /* from 1; 0 for one that only others refer to */
    Dwarf_Die skeleton;     /* has the lines and ranges */
    Dwarf_Die die;          /* has the children; the same, unless the unit is split */
    const char *split_path; /* where its .dwo file was found, if on this machine */
    bool has_code, is_resolved, is_indexed, has_rows, has_files;
    struct function_scope *scopes;
    VECTOR(struct scope_range) functions; /* sorted */
    VECTOR(struct parent_entry) parents;  /* sorted */
    VECTOR(struct line_row) rows;         /* sorted */
    VECTOR(const char *) files;
};

struct unit_range {
    uint64_t start;
    uint64_t end;
    struct unit *unit;
};

struct units {
    bool is_listed;
    uint64_t kept_ranges;
    VECTOR(struct unit *) listed;
    VECTOR(struct unit *) others;
    VECTOR(struct unit_range) ranges; /* sorted, and apart */
    struct table by_key;
};

struct units *units_of(struct module *module);
void units_free(struct units *units);

/* These return NULL if there is none. */
const struct unit_range *units_range_at(struct module *module, uint64_t offset);
struct function_scope *units_scope_at(struct module *module, uint64_t offset);

/* Counts one more, and complains if there are too many. */
bool units_may_keep_range(struct module *module);

struct unit *units_holding(struct module *module, Dwarf_Die *die);
Dwarf_Die *unit_die(struct unit *unit);
void unit_index(struct unit *unit);

/* The end of the stretch of a function's own code that holds its entry. */
uint64_t scope_end(const struct function_scope *function);
