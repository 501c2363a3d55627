#include "host/symbols/debug_information.h"

#include <fcntl.h>
#include <gelf.h>

#include "host/symbols/debuginfod_client.h"
#include "host/trace/file_store.h"

/* Deflate cannot do better, so a section that claims to is damaged. */
#define MOST_COMPRESSION 1032

static bool open_at(struct module *module, int directory, const char *path, struct elf_file *file) {
    file->elf = elf_from_descriptor(openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    file->path = pool_copy_text(&module->pool, path, strlen(path));
    return file->elf != NULL;
}

/* `owner` is NULL for a common part. */
static bool open_packed(struct module *module, const struct file_hash *owner, const char *build_id,
                        struct elf_file *file) {
    struct modules *modules = module->modules;
    if (!modules->has_tried_packed && !debug_files_load(modules->trace, &modules->packed)) {
        VECTOR_PUSH(&modules->complaints, text_make_printable(heap_format("%s", failure_text())));
    }
    modules->has_tried_packed = true;
    VECTOR_EACH(packed, &modules->packed.files) {
        if ((owner != NULL && file_hashes_equal(packed->entry.owner, *owner)) ||
            (*build_id != '\0' && strcmp(packed->entry.build_id, build_id) == 0)) {
            return open_at(module, modules->trace->directory, packed->entry.name, file);
        }
    }
    return false;
}

static bool open_found(struct module *module, struct found_file *found, struct elf_file *file) {
    bool is_open = open_at(module, AT_FDCWD, found->path, file);
    found_file_free(found);
    return is_open;
}

static bool open_served(struct module *module, const char *build_id, struct elf_file *file) {
    char *path = debuginfod_client_fetch(build_id, NULL);
    bool is_open = path != NULL && open_at(module, AT_FDCWD, path, file);
    free(path);
    if (is_open) {
        struct debug_links links;
        debug_links_read(elf_contents(file->elf), &links);
        is_open = strcmp(links.build_id, build_id) == 0;
    }
    if (!is_open) {
        elf_file_close(file);
    }
    return is_open;
}

Elf *module_separate_file(struct module *module) {
    if (module->has_sought_separate || module->has_own_information) {
        return module->separate.elf;
    }
    module->has_sought_separate = true;
    struct debug_links links;
    struct found_file found;
    debug_links_read(elf_contents(module->file.elf), &links);
    if (!open_packed(module, &module->hash, links.build_id, &module->separate) &&
        !(debug_search(&links, module->file.path, &module->modules->debug_roots, &found) &&
          open_found(module, &found, &module->separate))) {
        open_served(module, links.build_id, &module->separate);
    }
    return module->separate.elf;
}

static bool has_credible_sizes(Elf *elf) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        GElf_Chdr header;
        if (gelf_getchdr(section, &header) != NULL &&
            header.ch_size / MOST_COMPRESSION > elf_contents(elf).size) {
            return false;
        }
    }
    return true;
}

static bool begin_dwarf(struct module *module, struct elf_file *file) {
    if (!has_credible_sizes(file->elf)) {
        module_complain(module,
                        "is damaged (a compressed section has an impossible size); rebuild or reinstall it");
        return false;
    }
    file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (file->dwarf == NULL) {
        module_complain_of_damage(module);
    }
    return file->dwarf != NULL;
}

/* Left to itself, libdw would open whatever the link names, and not compare its build-id. */
static bool attach_common_part(struct module *module, const struct elf_file *file) {
    struct debug_links links;
    struct found_file found;
    debug_links_read(elf_contents(file->elf), &links);
    if (*links.common_path == '\0') {
        return true;
    }
    if (!open_packed(module, NULL, links.common_build_id, &module->common) &&
        !(debug_search_common(&links, file->path, &module->modules->debug_roots, &found) &&
          open_found(module, &found, &module->common)) &&
        !open_served(module, links.common_build_id, &module->common)) {
        module_complain(module, "needs %s, which is missing; install it, or run `reprise pack` where it is",
                        links.common_path);
        return false;
    }
    if (!begin_dwarf(module, &module->common)) {
        return false;
    }
    dwarf_setalt(file->dwarf, module->common.dwarf);
    return true;
}

Dwarf *module_dwarf(struct module *module) {
    if (!module->has_sought_dwarf) {
        module->has_sought_dwarf = true;
        struct elf_file *file = module->has_own_information ? &module->file : &module->separate;
        module_separate_file(module);
        if (file->elf != NULL && begin_dwarf(module, file) && attach_common_part(module, file)) {
            module->dwarf = file->dwarf;
        }
    }
    return module->dwarf;
}
