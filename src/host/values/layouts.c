#include "host/values/layouts.h"

/* Both compilers find a virtual base by: dup, deref, a constant, minus, deref, plus. */
static bool read_offset(Dwarf_Die *die, struct member *member) {
    Dwarf_Attribute attribute;
    __int128 constant = 0;
    Dwarf_Op *steps;
    size_t count;
    if (dwarf_attr(die, DW_AT_data_member_location, &attribute) == NULL ||
        attribute_constant(&attribute, &constant)) {
        member->offset = (uint64_t)constant;
        return true;
    }
    if (dwarf_getlocation(&attribute, &steps, &count) != 0) {
        return false;
    }
    member->is_virtual = count == 6 && steps[0].atom == DW_OP_dup && steps[3].atom == DW_OP_minus;
    if (member->is_virtual) {
        member->offset = steps[2].atom >= DW_OP_lit0 ? (uint64_t)steps[2].atom - DW_OP_lit0 : steps[2].number;
        return true;
    }
    member->offset = count == 1 ? steps[0].number : 0;
    return count == 1 && steps[0].atom == DW_OP_plus_uconst;
}

static struct member read_member(struct types *types, struct module *module, Dwarf_Die *die) {
    struct member member = {.name = dwarf_diename(die),
                            .type = types_of(types, module, die),
                            .is_base = dwarf_tag(die) == DW_TAG_inheritance};
    bool is_sound = read_offset(die, &member);
    uint64_t bits = die_number_or(die, DW_AT_bit_size, 0);
    if (bits != 0) {
        uint64_t first_bit = die_number_or(die, DW_AT_data_bit_offset, 0);
        if (dwarf_hasattr(die, DW_AT_bit_offset)) { /* counted from the top of its unit, before DWARF 5 */
            first_bit = die_number_or(die, DW_AT_byte_size, member.type->real->size) * 8 -
                        die_number_or(die, DW_AT_bit_offset, 0) - bits;
        }
        member.offset += first_bit / 8;
        member.first_bit = first_bit % 8;
        member.bits = (uint8_t)bits;
        is_sound = is_sound && bits <= 64 && type_is_integral(member.type);
    }
    if (!is_sound) {
        return (struct member){
            .name = member.name,
            .type = types_make(types, (struct type){.kind = TYPE_BYTES, .is_incomplete = true})};
    }
    return member;
}

static void read_variants(struct types *types, struct type *type, Dwarf_Die *part) {
    Dwarf_Die die;
    type->has_variants = true;
    if (die_follow(part, DW_AT_discr, &die)) {
        type->discriminant = read_member(types, type->module, &die);
        type->is_incomplete = !type_is_integral(type->discriminant.type);
    }
    FOR_EACH_CHILD(variant, part) {
        if (dwarf_tag(&variant) != DW_TAG_variant || dwarf_child(&variant, &die) != 0) {
            continue;
        }
        struct member member = read_member(types, type->module, &die);
        Dwarf_Attribute attribute;
        Dwarf_Block block;
        member.has_value = dwarf_attr(&variant, DW_AT_discr_value, &attribute) != NULL;
        member.value = die_number_or(&variant, DW_AT_discr_value, 0);
        if (member.has_value && dwarf_formblock(&attribute, &block) == 0) {
            memcpy(&member.value, block.data, min_u64(block.length, sizeof member.value));
        }
        if (type->discriminant.type != NULL && !type->is_incomplete) {
            member.value = number_fit(member.value, type->discriminant.type->real->format);
        }
        VECTOR_PUSH(&type->members, member);
    }
}

static bool copies_or_moves(struct type *type, Dwarf_Die *method) {
    const char *name = dwarf_diename(method);
    const char *own = dwarf_diename(&type->die);
    if (name == NULL || own == NULL || strlen(name) != strcspn(own, "<") ||
        strncmp(name, own, strlen(name)) != 0) {
        return false;
    }
    unsigned count = 0;
    bool takes_own = false;
    FOR_EACH_CHILD(parameter, method) {
        Dwarf_Die at;
        if (dwarf_tag(&parameter) == DW_TAG_formal_parameter && !die_flag(&parameter, DW_AT_artificial) &&
            count++ == 0) {
            takes_own =
                die_follow(&parameter, DW_AT_type, &at) && dwarf_peel_type(&at, &at) == 0 &&
                (dwarf_tag(&at) == DW_TAG_reference_type || dwarf_tag(&at) == DW_TAG_rvalue_reference_type) &&
                die_follow(&at, DW_AT_type, &at) && dwarf_peel_type(&at, &at) == 0 && die_is_named(&at, own);
        }
    }
    return takes_own && count == 1;
}

/* clang says so outright. For gcc it follows from the methods, by the rules of the C++ ABI. */
static bool is_nontrivial(struct type *type) {
    uint64_t convention = die_number_or(&type->die, DW_AT_calling_convention, 0);
    if (convention != 0 || type->language != LANGUAGE_CPP) {
        return convention == DW_CC_pass_by_reference;
    }
    bool has_deleted_copy = false;
    bool has_trivial_copy = false;
    FOR_EACH_CHILD(child, &type->die) {
        if (die_number_or(&child, DW_AT_virtuality, 0) != 0) {
            return true;
        }
        const char *name = dwarf_tag(&child) == DW_TAG_subprogram ? dwarf_diename(&child) : NULL;
        if (name == NULL || (name[0] != '~' && !copies_or_moves(type, &child))) {
            continue;
        }
        bool is_deleted = die_flag(&child, DW_AT_deleted);
        if (!is_deleted && !die_flag(&child, DW_AT_artificial) &&
            die_number_or(&child, DW_AT_defaulted, 0) != DW_DEFAULTED_in_class) {
            return true;
        }
        has_deleted_copy |= name[0] != '~' && is_deleted;
        has_trivial_copy |= name[0] != '~' && !is_deleted;
    }
    return has_deleted_copy && !has_trivial_copy;
}

static bool is_slice(const struct type *type) {
    const struct member *members = type->members.items;
    return type->language == LANGUAGE_RUST && type->members.count == 2 && type->size == 16 &&
           members[0].name != NULL && strcmp(members[0].name, "data_ptr") == 0 && members[0].offset == 0 &&
           members[0].type->real->kind == TYPE_POINTER && members[1].offset == 8 && type->name != NULL &&
           (strstr(type->name, "[") != NULL || strstr(type->name, "str") != NULL) &&
           members[0].type->real->target->real->kind != TYPE_VOID;
}

static void load_structure(struct types *types, struct type *type) {
    Dwarf_Die definition = type->die;
    if (dwarf_hasattr(&definition, DW_AT_declaration) &&
        (type->name == NULL || !module_find_global(type->module, type->name, GLOBAL_TYPE, &definition) ||
         dwarf_peel_type(&definition, &definition) != 0 || !dwarf_hasattr(&definition, DW_AT_byte_size))) {
        type->is_incomplete = true;
        return;
    }
    type->size = min_u64(die_number_or(&definition, DW_AT_byte_size, 0), TYPE_MOST_BYTES);
    FOR_EACH_CHILD(child, &definition) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variant_part) {
            read_variants(types, type, &child);
        } else if (tag == DW_TAG_inheritance ||
                   (tag == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration))) {
            VECTOR_PUSH(&type->members, read_member(types, type->module, &child));
        }
    }
    arena_adopt(types->site->arena, type->members.items);
    type->is_slice = is_slice(type);
    type->is_nontrivial = is_nontrivial(&(struct type){.die = definition, .language = type->language});
}

struct type *layout_load(struct types *types, struct type *type) {
    type = type->real;
    if (type->is_loaded) {
        return type;
    }
    type->is_loaded = true;
    if (type->kind == TYPE_STRUCTURE) {
        load_structure(types, type);
    } else if (type->kind == TYPE_ARRAY) {
        uint64_t each = layout_load(types, type->target)->size;
        bool is_fixed = type->length != NULL && type->length->kind == TERM_CONSTANT;
        number_bits size = is_fixed ? type->length->number * each : 0;
        type->size = size < TYPE_MOST_BYTES ? (uint64_t)size : TYPE_MOST_BYTES;
    }
    return type;
}

static void prepare(struct types *types, struct type *type, unsigned slices, unsigned depth) {
    type = layout_load(types, type);
    if (type->prepared > slices || depth > DIE_MOST_DEPTH) {
        return;
    }
    type->prepared = (uint8_t)(slices + 1);
    if (type->kind == TYPE_ARRAY) {
        prepare(types, type->target, slices, depth + 1);
    } else if (type->is_slice && slices > 0) {
        prepare(types, type->members.items[0].type->real->target, slices - 1, depth + 1);
    }
    for (size_t index = 0; type->kind == TYPE_STRUCTURE && index < type->members.count; index++) {
        prepare(types, type->members.items[index].type, slices, depth + 1);
    }
}

void layout_prepare(struct types *types, struct type *type) {
    prepare(types, type->real->kind == TYPE_REFERENCE ? type->real->target : type, TYPE_MOST_SLICES, 0);
}
