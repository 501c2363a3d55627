#include "host/values/call_sites.h"

#include <string.h>

#define MOST_TAIL_CALLEES 32

/* Returns false to stop. */
typedef bool call_visitor(void *context, Dwarf_Die *call);

static bool each_call(Dwarf_Die *block, unsigned depth, call_visitor *visit, void *context) {
    FOR_EACH_CHILD(child, block) {
        int tag = dwarf_tag(&child);
        bool is_block = tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine;
        if ((tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) && !visit(context, &child)) {
            return false;
        }
        if (is_block && depth < DIE_MOST_DEPTH && !each_call(&child, depth + 1, visit, context)) {
            return false;
        }
    }
    return true;
}

/* DWARF 5 gave its own names to gcc's attributes. */
static Dwarf_Attribute *either(Dwarf_Die *die, unsigned standard, unsigned gnu, Dwarf_Attribute *found) {
    return dwarf_attr(die, standard, found) != NULL ? found : dwarf_attr(die, gnu, found);
}

/* Where a direct call goes, if that is in the same module; or 0. */
static uint64_t callee_entry(struct module *module, Dwarf_Die *callee) {
    uint64_t entry = die_entry(callee);
    const char *name = die_symbol_name(callee);
    struct symbol symbol;
    return entry == 0 && name != NULL && places_find_symbol(module, name, &symbol) ? symbol.offset : entry;
}

static bool find_callee(Dwarf_Die *call, Dwarf_Die *callee) {
    Dwarf_Attribute origin;
    return dwarf_formref_die(either(call, DW_AT_call_origin, DW_AT_abstract_origin, &origin), callee) != NULL;
}

/* The functions that one may reach by tail calls alone, beginning with itself. */
struct tail_callees {
    struct module *module;
    uint64_t entries[MOST_TAIL_CALLEES];
    size_t count;
};

static bool note_tail_call(void *context, Dwarf_Die *call) {
    struct tail_callees *callees = context;
    if (!die_flag(call, DW_AT_call_tail_call) && !die_flag(call, DW_AT_GNU_tail_call)) {
        return true;
    }
    Dwarf_Die callee;
    uint64_t entry = find_callee(call, &callee) ? callee_entry(callees->module, &callee) : 0;
    for (size_t index = 0; index < callees->count; index++) {
        if (callees->entries[index] == entry) {
            return index > 0;
        }
    }
    if (entry == 0 || callees->count == MOST_TAIL_CALLEES) {
        return false;
    }
    callees->entries[callees->count++] = entry;
    return true;
}

/* If tail calls can lead back to a function, its caller's arguments may be those of an earlier entry. */
static bool may_reenter(struct module *module, uint64_t entry) {
    struct tail_callees callees = {.module = module, .entries = {entry}, .count = 1};
    for (size_t index = 0; index < callees.count; index++) {
        struct scope scope = {.place = places_at(module, callees.entries[index])};
        struct site site = site_of_scope(NULL, &scope);
        if (!site.has_function || !each_call(&site.function, 0, note_tail_call, &callees)) {
            return true;
        }
    }
    return false;
}

struct call_search {
    uint64_t return_offset;
    Dwarf_Die call;
};

static bool is_other_call(void *context, Dwarf_Die *call) {
    struct call_search *search = context;
    Dwarf_Attribute attribute;
    Dwarf_Addr offset;
    search->call = *call;
    return dwarf_formaddr(either(call, DW_AT_call_return_pc, DW_AT_low_pc, &attribute), &offset) != 0 ||
           offset != search->return_offset;
}

static bool is_the_parameter(Dwarf_Die *parameter, const struct passed_value *passed) {
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    uint64_t number;
    if (passed->parameter != NULL) {
        return dwarf_formref_die(either(parameter, DW_AT_call_parameter, DW_AT_abstract_origin, &attribute),
                                 &origin) != NULL &&
               die_identity(&origin) == passed->parameter;
    }
    return location_is_register(dwarf_attr(parameter, DW_AT_location, &attribute), &number) &&
           number == passed->dwarf_register;
}

static bool is_the_function(struct module *module, Dwarf_Die *callee, const struct passed_value *passed) {
    Dwarf_Die function = passed->function;
    if (module == passed->code.module && callee_entry(module, callee) != 0) {
        return callee_entry(module, callee) == die_entry(&function);
    }
    /* A clone has its original's name, and a dot in its symbol's. */
    const char *name = die_symbol_name(callee);
    const char *own = die_symbol_name(&function);
    struct symbol symbol;
    return name != NULL && own != NULL && strcmp(name, own) == 0 && die_flag(&function, DW_AT_external) &&
           places_symbol_at(passed->code.module, die_entry(&function), &symbol) &&
           strchr(symbol.name, '.') == NULL;
}

bool call_sites_find_argument(struct arena *arena, const struct passed_value *passed,
                              const struct frame *frame, struct argument *argument) {
    while (frame->caller != NULL && frame->place != NULL && frame->place->outer != NULL) {
        frame = frame->caller;
    }
    const struct frame *caller = frame->caller;
    if (caller == NULL) {
        return false;
    }
    struct scope scope = {.code = caller->code, .offset = caller->offset, .place = caller->place};
    struct site site = site_of_scope(arena, &scope);
    struct call_search search = {.return_offset = caller->address - caller->code.bias};
    Dwarf_Die function = passed->function;
    if (!site.has_function || each_call(&site.function, 0, is_other_call, &search) ||
        may_reenter(passed->code.module, die_entry(&function))) {
        return false;
    }
    *argument = (struct argument){.caller = caller};
    Dwarf_Attribute attribute;
    Dwarf_Die callee;
    if (either(&search.call, DW_AT_call_target, DW_AT_GNU_call_site_target, &attribute) != NULL) {
        argument->target = location_compute(&site, &attribute);
    } else if (!find_callee(&search.call, &callee) ||
               !is_the_function(caller->code.module, &callee, passed)) {
        return false;
    }
    FOR_EACH_CHILD(parameter, &search.call) {
        if (is_the_parameter(&parameter, passed) &&
            (passed->is_pointee
                 ? either(&parameter, DW_AT_call_data_value, DW_AT_GNU_call_site_data_value, &attribute)
                 : either(&parameter, DW_AT_call_value, DW_AT_GNU_call_site_value, &attribute)) != NULL) {
            argument->value = location_compute(&site, &attribute);
        }
    }
    return argument->value != NULL;
}
