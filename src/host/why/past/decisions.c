#include "host/why/past/decisions.h"

#include "host/symbols/dwarf_access.h"

#include <gelf.h>

#define MOST_INSTRUCTIONS 4096
#define LARGEST_FUNCTION (256 * KIB)

instant decision_before(struct past *past, instant at, unsigned most_calls) {
    for (unsigned count = 0; count < MOST_INSTRUCTIONS && past_holds(past, at = past_previous(past, at));
         count++) {
        const struct machine_operation *operation = past_operation(past, at);
        if (operation == NULL) {
            continue;
        }
        if (operation_branches(operation)) {
            return at;
        }
        if (operation->category == ZYDIS_CATEGORY_CALL) {
            break;
        }
        if (operation->class == CLASS_RETURN) {
            const struct activation *callee = most_calls-- > 0 ? activation_at(past, at) : NULL;
            if (callee == NULL || !past_holds(past, callee->called)) {
                break;
            }
            at = callee->called;
        }
    }
    return NEVER;
}

static bool find_function(struct code_place place, struct symbol *symbol) {
    return place.operation != NULL && place.code.module != NULL &&
           places_symbol_at(place.code.module, place.operation->pc - place.code.bias, symbol);
}

const char *function_symbol(struct code_place place) {
    struct symbol symbol;
    return find_function(place, &symbol) && symbol.name != NULL ? symbol.name : "";
}

static const uint8_t *code_of(struct module *module, const struct symbol *symbol) {
    Elf *elf = module_elf(module);
    size_t size = 0;
    const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &size);
    GElf_Phdr segment;
    for (int index = 0; file != NULL && gelf_getphdr(elf, index, &segment) != NULL; index++) {
        const uint64_t start = segment.p_offset + (symbol->offset - segment.p_vaddr);
        if (segment.p_type == PT_LOAD && symbol->offset - segment.p_vaddr < segment.p_filesz) {
            return start < size && symbol->size <= size - start ? file + start : NULL;
        }
    }
    return NULL;
}

/* The cold part of a function has no return of its own, and a jump out may be a tail call. */
bool function_never_returns(struct code_place place) {
    struct symbol symbol;
    if (!find_function(place, &symbol) || symbol.size == 0 || symbol.size > LARGEST_FUNCTION ||
        strstr(function_symbol(place), ".cold") != NULL) {
        return false;
    }
    const uint8_t *bytes = code_of(place.code.module, &symbol);
    struct instruction instruction;
    for (uint64_t done = 0; done < symbol.size; done += instruction.length) {
        if (bytes == NULL || !decode_instruction(done, bytes + done, symbol.size - done, &instruction) ||
            instruction.length == 0 || instruction.class == CLASS_RETURN ||
            (instruction.class == CLASS_JUMP && instruction.target >= symbol.size)) {
            return false;
        }
    }
    return true;
}
