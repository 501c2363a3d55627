#include "host/symbols/build_paths.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/base/report.h"
#include "host/symbols/module_state.h"

const struct build_file *build_paths_packed(struct module *module, enum build_file_kind kind,
                                            const char *path) {
    struct modules *modules = module->modules;
    if (!modules->has_tried_built && !build_files_load(modules->trace, &modules->built)) {
        VECTOR_PUSH(&modules->complaints, text_make_printable(heap_format("%s", failure_text())));
    }
    modules->has_tried_built = true;
    return build_files_find(&modules->built, kind, module->hash, path);
}

/* Takes the path, and returns it or NULL. */
static char *keep_if_regular(char *path) {
    struct stat status;
    if (path != NULL && stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        return path;
    }
    free(path);
    return NULL;
}

char *build_paths_local(const struct module *module, const char *path) {
    const char *own = module->file.path;
    char *found = NULL;
    for (size_t length = strlen(own); *path != '/' && found == NULL && length-- > 1;) {
        found = own[length] == '/' ? keep_if_regular(heap_format("%.*s/%s", (int)length, own, path)) : NULL;
    }
    return found != NULL ? found : keep_if_regular(realpath(path, NULL));
}

static const char *split_name(Dwarf_Die *skeleton) {
    Dwarf_Attribute value;
    const char *name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &value));
    return name != NULL ? name : dwarf_formstring(dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &value));
}

char *build_paths_of_split(Dwarf_Die *skeleton, const char **name) {
    Dwarf_Attribute value;
    const char *directory = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &value));
    const char *own = split_name(skeleton);
    const bool is_whole = own == NULL || *own == '/' || directory == NULL;
    char *path = is_whole ? heap_format("%s", own != NULL ? own : "a .dwo file")
                          : heap_format("%s/%s", directory, own);
    *name = is_whole ? path : path + strlen(directory) + 1;
    return path;
}

static bool link_split(Dwarf_Die *skeleton, Dwarf_Die *split) {
    return dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, split, NULL, NULL, NULL) == 0 && split->addr != NULL;
}

/* Only libdw can tie a split unit to its skeleton, and it opens no file but the one that the skeleton names.
 * So it is lent a table of strings in which that name is an absolute path of our choosing. */
static bool link_split_at(struct module *module, Dwarf_Die *skeleton, const char *path, Dwarf_Die *split) {
    Elf_Scn *section = elf_section_named(dwarf_getelf(module->dwarf), ".debug_str");
    Elf_Data *strings = section == NULL ? NULL : elf_getdata(section, NULL);
    const uint64_t offset =
        strings == NULL ? 0 : as_address(split_name(skeleton)) - as_address(strings->d_buf);
    if (strings == NULL || offset >= strings->d_size) {
        return link_split(skeleton, split);
    }
    const Elf_Data original = *strings;
    char *lent = calloc(max_u64(original.d_size, offset + strlen(path) + 1), 1);
    if (lent == NULL) {
        return false;
    }
    memcpy(lent + offset, path, strlen(path) + 1);
    strings->d_buf = lent;
    strings->d_size = max_u64(original.d_size, offset + strlen(path) + 1);
    const bool is_linked = link_split(skeleton, split);
    *strings = original;
    free(lent);
    return is_linked;
}

static bool link_packed_split(struct module *module, Dwarf_Die *skeleton, struct file_view contents,
                              Dwarf_Die *split) {
    const int copy = memfd_create("dwo", MFD_CLOEXEC);
    if (copy < 0) {
        return false;
    }
    char *path = heap_format("/proc/self/fd/%d", copy);
    const bool is_linked =
        io_write_all(copy, contents.bytes, contents.size) && link_split_at(module, skeleton, path, split);
    free(path);
    close(copy);
    return is_linked;
}

/* libdw would wait for ever on a pipe, so it is given only regular files. */
bool build_paths_open_split(struct module *module, Dwarf_Die *skeleton, Dwarf_Die *split,
                            const char **local_path) {
    const char *name;
    char *path = build_paths_of_split(skeleton, &name);
    const struct build_file *packed = build_paths_packed(module, BUILD_SPLIT_DWARF, path);
    char *local = packed == NULL ? build_paths_local(module, path) : NULL;
    local = packed == NULL && local == NULL ? build_paths_local(module, name) : local;
    const bool is_linked = packed != NULL ? link_packed_split(module, skeleton, packed->contents, split)
                                          : local != NULL && link_split_at(module, skeleton, local, split);
    if (is_linked && local != NULL) {
        *local_path = pool_copy_text(&module->pool, local, strlen(local));
    }
    free(local);
    free(path);
    return is_linked;
}
