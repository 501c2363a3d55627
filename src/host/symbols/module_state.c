#include "host/symbols/module_state.h"

#include <stdarg.h>
#include <stdio.h>

struct file_view module_bytes_at(const struct module *module, uint64_t offset) {
    const struct file_view file = elf_contents(module->file.elf);
    for (size_t index = 0; index < module->segment_count; index++) {
        const Elf64_Phdr *segment = &module->segments[index];
        const uint64_t within = offset - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && within < segment->p_filesz && segment->p_offset <= file.size &&
            segment->p_filesz <= file.size - segment->p_offset) {
            return (struct file_view){file.bytes + segment->p_offset + within, segment->p_filesz - within};
        }
    }
    return (struct file_view){0};
}

void module_complain(struct module *module, const char *problem, ...) {
    if (module->has_complained) {
        return;
    }
    module->has_complained = true;
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, problem);
    vsnprintf(text, sizeof text, problem, arguments);
    va_end(arguments);
    VECTOR_PUSH(&module->modules->complaints,
                text_make_printable(heap_format("the debug information of %s %s", module->file.path, text)));
}

void module_complain_of_damage(struct module *module) {
    const int error = dwarf_errno();
    module_complain(module, "is damaged (%s), so symbols stand in for it; rebuild or reinstall it",
                    error != 0 ? dwarf_errmsg(error) : "it contradicts itself");
}
