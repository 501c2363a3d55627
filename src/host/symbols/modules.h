/* The ELF files of a trace, with whatever debug information can be found for them. Each is opened when it is
 * first asked about. Damaged or missing information is no failure: symbols, and then addresses, stand in.
 *
 * An *offset* is an address as the file has it, and a module's *bias* turns that into a process's address.
 * Strings and descriptions that come from a module last until the modules are closed. They may hold any
 * bytes.
 */
#pragma once

#include "core/base/address_map.h"
#include "host/trace/contents.h"

struct modules;
struct module;

/* A module where some process has it. */
struct placed_module {
    struct module *module; /* NULL for none */
    uint64_t bias;
};

/* The trace must outlive them. They can go on being used in the child of a fork. */
struct modules *modules_open(struct trace *trace);
void modules_close(struct modules *modules);

/* By the trace's id. Ids with equal contents give the same module. NULL if the file is not ELF. */
struct module *modules_get(struct modules *modules, uint32_t file);
struct placed_module modules_place(struct modules *modules, const struct mapping *mapping);
struct placed_module modules_at(struct modules *modules, const struct address_map *mappings,
                                uint64_t address);

/* The path that it had in the recording. */
const char *module_path(const struct module *module);
/* It unpacks nothing, so what it finds may yet prove to be damaged. */
bool module_has_debug_information(struct module *module);

/* Whether it is a distribution's library, whose debug information lies elsewhere and is slow to unpack. A
 * search by name should try the other modules first, and these only if lookup_has_symbol() or nothing else
 * was found. */
bool module_is_of_system(const struct module *module);

/* What was wrong with the debug information that has been looked at so far, a sentence with its remedy for
 * each module. Returns NULL past the last. */
const char *modules_complaint(const struct modules *modules, size_t index);
