#include "host/symbols/modules.h"

#include <sys/mman.h>

#include "host/symbols/debug_information.h"
#include "host/symbols/symbol_table.h"
#include "host/symbols/units.h"
#include "host/trace/file_store.h"

/* How many mappings away from a module's data its code is looked for. */
#define NEARBY_MAPPINGS 8

struct modules *modules_open(struct trace *trace) {
    struct modules *modules = heap_allocate(sizeof *modules);
    modules->trace = trace;
    return modules;
}

static void close_module(struct module *module) {
    table_free(&module->places);
    table_free(&module->unwind_rules);
    table_free(&module->qualified_names);
    table_free(&module->globals);
    table_free(&module->calls);
    units_free(module->units);
    symbol_table_free(module->own_symbols);
    symbol_table_free(module->separate_symbols);
    dwarf_cfi_end(module->cfi);
    elf_file_close(&module->file);
    elf_file_close(&module->separate);
    elf_file_close(&module->common);
    pool_free(&module->pool);
    free(module);
}

void modules_close(struct modules *modules) {
    if (modules == NULL) {
        return;
    }
    VECTOR_EACH(module, &modules->all) {
        close_module(*module);
    }
    VECTOR_EACH(complaint, &modules->complaints) {
        free(*complaint);
    }
    debug_files_free(&modules->packed);
    build_files_free(&modules->built);
    free(modules->all.items);
    free(modules->by_id.items);
    free(modules->complaints.items);
    free(modules);
}

static void widen(uint64_t *start, uint64_t *end, uint64_t from, uint64_t size) {
    *start = *end == 0 ? from : min_u64(*start, from);
    *end = max_u64(*end, from + size);
}

/* Sections bound the code more closely than segments, where there are any. */
static void measure(struct module *module) {
    Elf *elf = module->file.elf;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) != NULL;) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header != NULL && (header->sh_flags & SHF_EXECINSTR) != 0) {
            widen(&module->code_start, &module->code_end, header->sh_addr, header->sh_size);
        }
    }
    const bool has_sections = module->code_end != 0;
    module->segments = elf64_getphdr(elf);
    if (module->segments == NULL || elf_getphdrnum(elf, &module->segment_count) != 0) {
        module->segment_count = 0;
    }
    for (size_t index = 0; index < module->segment_count; index++) {
        const Elf64_Phdr *segment = &module->segments[index];
        if (segment->p_type == PT_LOAD) {
            widen(&module->start, &module->end, segment->p_vaddr, segment->p_memsz);
        }
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) != 0 && !has_sections) {
            widen(&module->code_start, &module->code_end, segment->p_vaddr, segment->p_memsz);
        }
    }
}

static struct module *open_module(struct modules *modules, uint32_t id) {
    const struct trace_file *file = &modules->trace->files.items[id - 1];
    VECTOR_EACH(known, &modules->all) {
        if (file_hashes_equal((*known)->hash, file->record->hash)) {
            return *known;
        }
    }
    Elf *elf = elf_from_descriptor(trace_open_file(modules->trace, file));
    if (elf == NULL || trace_check_file(modules->trace, id) == NULL) {
        elf_end(elf);
        return NULL;
    }
    struct module *module = heap_allocate(sizeof *module);
    module->modules = modules;
    module->hash = file->record->hash;
    module->file = (struct elf_file){.elf = elf, .path = file->record->path};
    module->own_symbols = pool_allocate(&module->pool, sizeof *module->own_symbols);
    module->separate_symbols = pool_allocate(&module->pool, sizeof *module->separate_symbols);
    module->units = pool_allocate(&module->pool, sizeof *module->units);
    measure(module);
    struct debug_links links;
    debug_links_read(elf_contents(elf), &links);
    module->has_own_information = links.has_own_information;
    module->build_id = pool_copy_text(&module->pool, links.build_id, strlen(links.build_id));
    VECTOR_PUSH(&modules->all, module);
    return module;
}

struct module *modules_get(struct modules *modules, uint32_t file) {
    if (file == 0 || file > modules->trace->files.count ||
        modules->trace->files.items[file - 1].record == NULL) {
        return NULL;
    }
    while (modules->by_id.count < file) {
        VECTOR_PUSH(&modules->by_id, (struct module_slot){0});
    }
    struct module_slot *slot = &modules->by_id.items[file - 1];
    if (!slot->is_tried) {
        *slot = (struct module_slot){true, open_module(modules, file)};
    }
    return slot->module;
}

/* One page of a file can end a segment and begin the next, so its protection has to tell which is mapped. */
static int likeness(const Elf64_Phdr *segment, const struct mapping *mapping) {
    if (segment->p_type != PT_LOAD || mapping->offset < page_down(segment->p_offset) ||
        mapping->offset >= segment->p_offset + segment->p_filesz) {
        return 0;
    }
    return 1 + 2 * (((segment->p_flags & PF_X) != 0) == ((mapping->protection & PROT_EXEC) != 0)) +
           (((segment->p_flags & PF_W) != 0) == ((mapping->protection & PROT_WRITE) != 0));
}

struct placed_module modules_place(struct modules *modules, const struct mapping *mapping) {
    struct module *module =
        mapping != NULL && mapping->kind == MAPPING_FILE ? modules_get(modules, mapping->id) : NULL;
    struct placed_module placed = {0};
    int best = 0;
    for (size_t index = 0; module != NULL && index < module->segment_count; index++) {
        const Elf64_Phdr *segment = &module->segments[index];
        if (likeness(segment, mapping) > best) {
            best = likeness(segment, mapping);
            placed = (struct placed_module){module, (mapping->start - mapping->offset) -
                                                        (segment->p_vaddr - segment->p_offset)};
        }
    }
    return placed;
}

/* Data is placed by the code beside it: part of it is anonymous, and part has had its protection changed. */
struct placed_module modules_at(struct modules *modules, const struct address_map *mappings,
                                uint64_t address) {
    const struct mapping *mapping = address_map_find(mappings, address);
    if (mapping == NULL || (mapping->protection & PROT_EXEC) != 0) {
        return modules_place(modules, mapping);
    }
    const size_t middle = (size_t)(mapping - mappings->entries);
    const size_t end = min_u64(middle + NEARBY_MAPPINGS, mappings->count);
    for (size_t index = middle - min_u64(middle, NEARBY_MAPPINGS); index < end; index++) {
        if ((mappings->entries[index].protection & PROT_EXEC) == 0) {
            continue;
        }
        struct placed_module near = modules_place(modules, &mappings->entries[index]);
        if (near.module != NULL && address - near.bias >= near.module->start &&
            address - near.bias < near.module->end) {
            return near;
        }
    }
    return modules_place(modules, mapping);
}

const char *module_path(const struct module *module) {
    return module->file.path;
}

Elf *module_elf(struct module *module) {
    return module->file.elf;
}

bool module_has_debug_information(struct module *module) {
    if (module == NULL || module->has_sought_dwarf) {
        return module != NULL && module->dwarf != NULL;
    }
    return module->has_own_information || module_separate_file(module) != NULL;
}

bool module_is_of_system(const struct module *module) {
    static const char *const prefixes[] = {"/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/", "[vdso]"};
    for (size_t index = 0; index < COUNT_OF(prefixes); index++) {
        if (strncmp(module->file.path, prefixes[index], strlen(prefixes[index])) == 0) {
            return !module->has_own_information;
        }
    }
    return false;
}

const char *modules_complaint(const struct modules *modules, size_t index) {
    return index < modules->complaints.count ? modules->complaints.items[index] : NULL;
}
