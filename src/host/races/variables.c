#include "host/races/variables.h"

#include "host/symbols/dwarf_access.h"
#include "host/values/dies.h"
#include "host/values/locals.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#define RED_ZONE_BYTES 128
#define MOST_FRAMES_FOR_POINTERS 12
#define MOST_DIMENSIONS 8

static uint64_t size_of(Dwarf_Die *type) {
    Dwarf_Word size;
    return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

static bool type_of(Dwarf_Die *die, Dwarf_Die *type) {
    Dwarf_Die named;
    return die_follow(die, DW_AT_type, &named) && dwarf_peel_type(&named, type) == 0;
}

static bool enter_array(Dwarf_Die *type, uint64_t *offset, struct byte_buffer *name) {
    uint64_t strides[MOST_DIMENSIONS + 1];
    size_t count = 0;
    FOR_EACH_CHILD(range, type) {
        if (dwarf_tag(&range) == DW_TAG_subrange_type && count < MOST_DIMENSIONS) {
            strides[count++] = die_number_or(&range, DW_AT_count, die_number(&range, DW_AT_upper_bound) + 1);
        }
    }
    if (!type_of(type, type)) {
        return false;
    }
    strides[count] = size_of(type);
    for (size_t index = count; index-- > 1;) {
        strides[index] *= strides[index + 1];
    }
    for (size_t index = 1; index <= count && strides[index] != 0; index++) {
        byte_buffer_format(name, "[%lu]", *offset / strides[index]);
        *offset %= strides[index];
    }
    return true;
}

/* The members of the languages' own libraries would tell the user nothing. */
static bool enter_structure(Dwarf_Die *type, uint64_t *offset, struct byte_buffer *name,
                            const char **separator) {
    FOR_EACH_CHILD(member, type) {
        Dwarf_Die inner;
        const int tag = dwarf_tag(&member);
        const uint64_t start = die_number_or(&member, DW_AT_data_member_location,
                                             die_number(&member, DW_AT_data_bit_offset) / 8);
        if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) || die_flag(&member, DW_AT_declaration) ||
            !type_of(&member, &inner)) {
            continue;
        }
        const uint64_t bits = die_number(&member, DW_AT_bit_size);
        const uint64_t size =
            bits != 0 ? (die_number(&member, DW_AT_data_bit_offset) % 8 + bits + 7) / 8 : size_of(&inner);
        const char *text = tag == DW_TAG_member ? die_text(&member, DW_AT_name) : NULL;
        if (*offset - start >= size || (tag == DW_TAG_inheritance && size == 1)) {
            continue;
        }
        if (text != NULL && (strncmp(text, "_M_", 3) == 0 || strncmp(text, "__", 2) == 0)) {
            return false;
        }
        if (text != NULL) {
            byte_buffer_format(name, "%s%s", *separator, text);
            *separator = ".";
        }
        *offset -= start;
        *type = inner;
        return true;
    }
    return false;
}

static void add_members(Dwarf_Die type, uint64_t offset, struct byte_buffer *name, const char *separator) {
    for (unsigned depth = 0; depth < DIE_MOST_DEPTH; depth++) {
        const int tag = dwarf_tag(&type);
        const bool has_members = tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
        if (tag == DW_TAG_array_type ? !enter_array(&type, &offset, name)
                                     : !has_members || !enter_structure(&type, &offset, name, &separator)) {
            return;
        }
    }
}

static char *finish(struct byte_buffer *name) {
    VECTOR_PUSH(name, 0);
    return (char *)name->items;
}

/* `variable` may be NULL. */
static char *name_within(const char *base, Dwarf_Die *variable, uint64_t offset) {
    struct byte_buffer name = {0};
    Dwarf_Die type;
    byte_buffer_append_text(&name, base);
    if (variable != NULL && type_of(variable, &type)) {
        add_members(type, offset, &name, ".");
    } else if (offset != 0) {
        byte_buffer_format(&name, "+%lu", offset);
    }
    return finish(&name);
}

/* Only a pointer to the start of a block is taken to point to an array. */
static char *name_through(const char *base, Dwarf_Die *variable, uint64_t offset, bool is_start) {
    struct byte_buffer name = {0};
    Dwarf_Die type;
    if (!type_of(variable, &type) || !type_of(&type, &type) || size_of(&type) == 0 ||
        (offset >= size_of(&type) && !is_start)) {
        return NULL;
    }
    const uint64_t index = offset / size_of(&type);
    index == 0 ? byte_buffer_append_text(&name, base) : byte_buffer_format(&name, "%s[%lu]", base, index);
    add_members(type, offset % size_of(&type), &name, index == 0 ? "->" : ".");
    if (name.count == strlen(base)) {
        name.count = 0;
        byte_buffer_format(&name, "*%s", base);
    }
    return finish(&name);
}

static bool find_local(const struct frame *frame, const char *name, Dwarf_Die *variable) {
    Dwarf_Die function;
    Dwarf_Die unit;
    if (!place_die(frame->place, &function, &unit)) {
        return false;
    }
    struct die_list locals = locals_at(&function, frame->offset);
    bool is_found = false;
    for (size_t index = 0; index < locals.count && !is_found; index++) {
        *variable = locals.items[index];
        is_found = die_is_named(variable, name);
    }
    free(locals.items);
    return is_found;
}

struct search {
    const struct visit *visit;
    uint64_t address;
    uint64_t block;
    bool wants_pointer;
};

static char *name_by_variable(const struct search *search, const struct frame *frame,
                              const struct named_binding *local) {
    const struct program *program = session_program(search->visit->session);
    struct value_location location;
    uint64_t pointer;
    Dwarf_Die die;
    if (search->wants_pointer) {
        const bool points_near =
            binding_is_pointer(local->binding) && binding_number(local->binding, program, frame, &pointer) &&
            pointer >= search->block && pointer <= search->address && strncmp(local->name, "__", 2) != 0;
        return points_near && find_local(frame, local->name, &die)
                   ? name_through(local->name, &die, search->address - pointer, pointer == search->block)
                   : NULL;
    }
    const bool holds_it = binding_locate(local->binding, program, frame, &location) &&
                          location.kind == VALUE_IN_MEMORY &&
                          search->address - location.address < location.size;
    return holds_it ? name_within(local->name, find_local(frame, local->name, &die) ? &die : NULL,
                                  search->address - location.address)
                    : NULL;
}

static char *name_in_frame(const struct search *search, const struct frame *frame) {
    const char *file = frame->place->file;
    if (file == NULL || module_is_of_system(frame->code.module) || strstr(file, "/include/c++/") != NULL ||
        strncmp(file, "/rustc/", strlen("/rustc/")) == 0) {
        return NULL;
    }
    const struct scope scope = scope_of_frame(search->visit->inquiry->modules,
                                              session_program(search->visit->session)->mappings, frame);
    struct named_bindings locals = bindings_of_variables(&scope, true);
    char *name = NULL;
    VECTOR_EACH(local, &locals) {
        name = name != NULL ? name : name_by_variable(search, frame, local);
        binding_free(local->binding);
    }
    free(locals.items);
    return name;
}

static char *name_in_stack(const struct search *search, const struct frames *stack) {
    char *name = NULL;
    for (size_t index = 0; index < min_u64(stack->count, MOST_FRAMES_FOR_POINTERS) && name == NULL; index++) {
        name = name_in_frame(search, &stack->items[index]);
    }
    return name;
}

static void seek_on_stacks(const struct search *search, struct variable *variable) {
    const struct visit *visit = search->visit;
    const struct program *program = session_program(visit->session);
    const struct mapping *mapping = address_map_find(program->mappings, search->address);
    struct frames frames = {0};
    struct thread_view thread;
    for (size_t index = 0;
         mapping != NULL && variable->name == NULL && session_thread_at(visit->session, index, &thread);
         index++) {
        if (address_map_find(program->mappings, thread.registers.value[RSP]) != mapping) {
            continue;
        }
        frames_unwind(visit->inquiry->modules, program, &thread.registers, &thread.xstate, MOST_FRAMES_SHOWN,
                      &frames);
        VECTOR_EACH(frame, &frames) {
            if (variable->name == NULL && search->address < frame->cfa &&
                search->address + RED_ZONE_BYTES >= frame->registers.value[RSP]) {
                variable->storage = STORAGE_STACK;
                variable->name = name_in_frame(search, frame);
            }
        }
    }
    free(frames.items);
}

/* A module's zeroed data goes on past its file's last mapping. */
static void seek_in_globals(const struct search *search, const struct frames *stack,
                            struct variable *variable) {
    const struct address_map *map = session_program(search->visit->session)->mappings;
    size_t index = address_map_index(map, search->address);
    while (index > 0 && index < map->count && map->entries[index].kind != MAPPING_FILE) {
        index--;
    }
    const struct placed_module code =
        index < map->count && map->entries[index].kind == MAPPING_FILE
            ? modules_place(search->visit->inquiry->modules, &map->entries[index])
            : (struct placed_module){0};
    struct symbol symbol;
    Dwarf_Die die;
    if (code.module == NULL || !places_symbol_at(code.module, search->address - code.bias, &symbol) ||
        symbol.is_thread_local) {
        return;
    }
    *variable = (struct variable){STORAGE_GLOBAL, name_in_stack(search, stack), symbol.name};
    if (variable->name == NULL) {
        variable->name = name_within(
            symbol.name, module_find_global(code.module, symbol.name, GLOBAL_VARIABLE, &die) ? &die : NULL,
            search->address - code.bias - symbol.offset);
    }
}

struct variable variable_at(const struct visit *visit, const struct frames *stack, uint64_t address,
                            uint64_t block) {
    const struct mapping *mapping = address_map_find(session_program(visit->session)->mappings, address);
    struct search search = {visit, address, .block = block};
    struct variable variable = {0};
    seek_in_globals(&search, stack, &variable);
    if (variable.storage == STORAGE_OTHER) {
        seek_on_stacks(&search, &variable);
    }
    if (variable.storage == STORAGE_OTHER) {
        variable.storage = block != 0                                           ? STORAGE_HEAP
                           : mapping != NULL && mapping->kind == MAPPING_OBJECT ? STORAGE_SHARED
                                                                                : STORAGE_OTHER;
    }
    if (variable.name == NULL) {
        search.wants_pointer = true;
        search.block = block != 0 || mapping == NULL ? block : mapping->start;
        variable.name = name_in_stack(&search, stack);
    }
    return variable;
}
