/* Finds the files that debug information names, its sources and .dwo files: in a packed trace, or on this
 * machine. Private to host/symbols. */
#pragma once

#include "host/symbols/dwarf_access.h"
#include "host/trace/build_files.h"

/* NULL if the trace does not have it. */
const struct build_file *build_paths_packed(struct module *module, enum build_file_kind kind,
                                            const char *path);
/* A regular file here, whose path is the caller's to free; or NULL. A relative path, as -ffile-prefix-map
 * leaves, is tried from the module's directory, from each above that, and from the working directory. */
char *build_paths_local(const struct module *module, const char *path);

/* The path of a skeleton's .dwo file, which is the caller's to free, and the end of it that is its name. */
char *build_paths_of_split(Dwarf_Die *skeleton, const char **name);
/* Finds that file, and gives its unit. If the file is on this machine, `local_path` is set to where. */
bool build_paths_open_split(struct module *module, Dwarf_Die *skeleton, Dwarf_Die *split,
                            const char **local_path);
