#include "host/values/locals.h"

/* One block's entries begin at `first`. Those of its origin are there already, up to `inherited`. */
struct block {
    struct die_list *list;
    size_t first;
    size_t inherited;
};

static bool has_code(Dwarf_Die *block) {
    return dwarf_hasattr(block, DW_AT_low_pc) || dwarf_hasattr(block, DW_AT_ranges);
}

static void add_entry(struct block *block, Dwarf_Die *die) {
    const void *identity = die_identity(die);
    for (size_t index = block->first; index < block->inherited; index++) {
        if (die_identity(&block->list->items[index]) == identity) {
            block->list->items[index] = *die;
            return;
        }
    }
    VECTOR_PUSH(block->list, *die);
}

static void add_children(struct block *block, Dwarf_Die *parent, bool is_origin, unsigned depth) {
    FOR_EACH_CHILD(child, parent) {
        switch (dwarf_tag(&child)) {
        case DW_TAG_lexical_block:
            if (is_origin || has_code(&child)) {
                break;
            }
            /* fall through */
        case DW_TAG_GNU_formal_parameter_pack:
            if (depth < DIE_MOST_DEPTH) {
                add_children(block, &child, is_origin, depth + 1);
            }
            break;
        case DW_TAG_formal_parameter:
        case DW_TAG_variable:
        case DW_TAG_typedef:
        case DW_TAG_structure_type:
        case DW_TAG_class_type:
        case DW_TAG_union_type:
        case DW_TAG_enumeration_type:
            add_entry(block, &child);
            break;
        default:
            break;
        }
    }
}

static void add_block(struct die_list *list, Dwarf_Die *die, uint64_t offset, unsigned depth);

static void add_inner_blocks(struct die_list *list, Dwarf_Die *die, uint64_t offset, unsigned depth) {
    FOR_EACH_CHILD(child, die) {
        if (depth >= DIE_MOST_DEPTH || dwarf_tag(&child) != DW_TAG_lexical_block) {
            continue;
        }
        if (!has_code(&child)) {
            add_inner_blocks(list, &child, offset, depth + 1);
        } else if (dwarf_haspc(&child, offset) > 0) {
            add_block(list, &child, offset, depth + 1);
        }
    }
}

static void add_block(struct die_list *list, Dwarf_Die *die, uint64_t offset, unsigned depth) {
    add_inner_blocks(list, die, offset, depth);
    struct block block = {list, list->count, list->count};
    Dwarf_Die origin;
    if (die_follow(die, DW_AT_abstract_origin, &origin) && !has_code(&origin)) {
        add_children(&block, &origin, true, depth);
        block.inherited = list->count;
    }
    add_children(&block, die, false, depth);
}

struct die_list locals_at(Dwarf_Die *function, uint64_t offset) {
    struct die_list list = {0};
    add_block(&list, function, offset, 0);
    return list;
}
