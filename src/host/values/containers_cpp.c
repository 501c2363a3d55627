#include "host/values/containers_cpp.h"

#define WORD sizeof(uint64_t)
/* A node of a red-black tree begins with its colour and these links. */
#define TREE_PARENT WORD
#define TREE_LEFT (2 * WORD)
#define TREE_RIGHT (3 * WORD)
#define TREE_NODE_BYTES (4 * WORD)
#define DEEPEST_TREE 128
#define DEQUE_BLOCK_BYTES 512
/* Of the nodes that are passed to come to the first that is wanted. */
#define LONGEST_WALK 1000000

static bool open_pointer(struct viewer *viewer, const struct value *value, const char *path,
                         struct contents *contents) {
    struct value pointer;
    if (!viewer_select(viewer, value, path, &pointer) || pointer.type->real->kind != TYPE_POINTER) {
        return false;
    }
    contents->element = pointer.type->real->target;
    contents->walk = contents_walk_array;
    return viewer_number(viewer, &pointer, "", &contents->first);
}

static bool open_string(struct viewer *viewer, const struct value *value, struct contents *contents) {
    contents->kind = CONTENTS_TEXT;
    return open_pointer(viewer, value, "_M_dataplus._M_p", contents) &&
           viewer_number(viewer, value, "_M_string_length", &contents->count);
}

static bool open_string_view(struct viewer *viewer, const struct value *value, struct contents *contents) {
    contents->kind = CONTENTS_TEXT;
    return open_pointer(viewer, value, "_M_str", contents) &&
           viewer_number(viewer, value, "_M_len", &contents->count);
}

static bool open_vector(struct viewer *viewer, const struct value *value, struct contents *contents) {
    uint64_t end;
    if (!open_pointer(viewer, value, "_M_impl._M_start", contents) ||
        !viewer_number(viewer, value, "_M_impl._M_finish", &end)) {
        return false;
    }
    contents->count = (end - contents->first) / max_u64(viewer_size(viewer, contents->element), 1);
    return end >= contents->first;
}

static void walk_bits(struct viewer *viewer, const struct contents *contents, uint64_t start, uint64_t count,
                      struct value_list *elements) {
    for (uint64_t index = start; index < start + count; index++) {
        struct value bit = viewer_value_at(viewer, contents->element, contents->first + index / 8);
        bit.first_bit = index % 8;
        bit.bits = 1;
        VECTOR_PUSH(elements, bit);
    }
}

static bool open_bits(struct viewer *viewer, const struct value *value, struct contents *contents) {
    uint64_t end;
    uint64_t more;
    if (!viewer_number(viewer, value, "_M_impl._M_start._M_p", &contents->first) ||
        !viewer_number(viewer, value, "_M_impl._M_finish._M_p", &end) ||
        !viewer_number(viewer, value, "_M_impl._M_finish._M_offset", &more)) {
        return false;
    }
    contents->element = types_builtin(&viewer->binder.types, "bool");
    contents->count = (end - contents->first) * 8 + more;
    contents->walk = walk_bits;
    return end >= contents->first;
}

/* `first` is the table of blocks. The layout is how many elements a block has, and where the first one is. */
static void walk_deque(struct viewer *viewer, const struct contents *contents, uint64_t start, uint64_t count,
                       struct value_list *elements) {
    const uint64_t size = viewer_size(viewer, contents->element);
    for (uint64_t index = start; index < start + count; index++) {
        const uint64_t at = index + contents->layout[1];
        const uint64_t block =
            program_word(viewer->program, contents->first + at / contents->layout[0] * WORD);
        VECTOR_PUSH(elements,
                    viewer_value_at(viewer, contents->element, block + at % contents->layout[0] * size));
    }
}

static bool open_deque(struct viewer *viewer, const struct value *value, struct contents *contents) {
    uint64_t block;
    uint64_t table;
    uint64_t end;
    uint64_t end_block;
    uint64_t end_table;
    if (!open_pointer(viewer, value, "_M_impl._M_start._M_cur", contents) ||
        !viewer_number(viewer, value, "_M_impl._M_start._M_first", &block) ||
        !viewer_number(viewer, value, "_M_impl._M_start._M_node", &table) ||
        !viewer_number(viewer, value, "_M_impl._M_finish._M_cur", &end) ||
        !viewer_number(viewer, value, "_M_impl._M_finish._M_first", &end_block) ||
        !viewer_number(viewer, value, "_M_impl._M_finish._M_node", &end_table)) {
        return false;
    }
    const uint64_t size = max_u64(viewer_size(viewer, contents->element), 1);
    contents->layout[0] = max_u64(DEQUE_BLOCK_BYTES / size, 1);
    contents->layout[1] = (contents->first - block) / size;
    contents->count =
        (end_table - table) / WORD * contents->layout[0] + (end - end_block) / size - contents->layout[1];
    contents->first = table;
    contents->walk = walk_deque;
    return end_table >= table;
}

static uint64_t next_in_list(const struct program *program, uint64_t node) {
    return program_word(program, node);
}

static uint64_t next_in_tree(const struct program *program, uint64_t node) {
    uint64_t next = program_word(program, node + TREE_RIGHT);
    const bool goes_down = next != 0;
    for (unsigned depth = 0; depth < DEEPEST_TREE; depth++) {
        if (goes_down) {
            const uint64_t left = program_word(program, next + TREE_LEFT);
            if (left == 0) {
                return next;
            }
            next = left;
        } else {
            next = program_word(program, node + TREE_PARENT);
            if (program_word(program, next + TREE_RIGHT) != node) {
                return next;
            }
            node = next;
        }
    }
    return 0;
}

/* The layout is the size of a node's links, after which its element comes. */
static void walk_nodes(struct viewer *viewer, const struct contents *contents, uint64_t start, uint64_t count,
                       struct value_list *elements) {
    const uint64_t links = contents->layout[0];
    const uint64_t offset = max_u64(links, viewer_alignment(viewer, contents->element));
    uint64_t node = start <= LONGEST_WALK ? contents->first : 0;
    for (uint64_t index = 0; index < start + count && node != 0; index++) {
        if (index >= start) {
            VECTOR_PUSH(elements, viewer_value_at(viewer, contents->element, node + offset));
        }
        node = (links == TREE_NODE_BYTES ? next_in_tree : next_in_list)(viewer->program, node);
    }
}

/* The type of the elements is a template argument of the member at `holder`. */
struct node_layout {
    const char *holder;
    unsigned argument;
    const char *first;
    const char *count;
    uint64_t links;
};

static bool open_nodes(struct viewer *viewer, const struct value *value, struct node_layout layout,
                       struct contents *contents) {
    struct value holder;
    contents->walk = walk_nodes;
    contents->layout[0] = layout.links;
    return viewer_select(viewer, value, layout.holder, &holder) &&
           (contents->element = viewer_type_argument(viewer, holder.type, layout.argument)) != NULL &&
           viewer_number(viewer, &holder, layout.first, &contents->first) &&
           viewer_number(viewer, &holder, layout.count, &contents->count);
}

static bool open_list(struct viewer *viewer, const struct value *value, struct contents *contents) {
    return open_nodes(
        viewer, value,
        (struct node_layout){"", 0, "_M_impl._M_node._M_next", "_M_impl._M_node._M_size", 2 * WORD},
        contents);
}

static bool open_set(struct viewer *viewer, const struct value *value, struct contents *contents) {
    return open_nodes(viewer, value,
                      (struct node_layout){"_M_t", 1, "_M_impl._M_header._M_left", "_M_impl._M_node_count",
                                           TREE_NODE_BYTES},
                      contents);
}

static bool open_hash_set(struct viewer *viewer, const struct value *value, struct contents *contents) {
    return open_nodes(viewer, value,
                      (struct node_layout){"_M_h", 1, "_M_before_begin._M_nxt", "_M_element_count", WORD},
                      contents);
}

static bool open_map(struct viewer *viewer, const struct value *value, struct contents *contents) {
    contents->kind = CONTENTS_MAP;
    return open_set(viewer, value, contents) || open_hash_set(viewer, value, contents);
}

static bool point_at(struct viewer *viewer, struct type *type, uint64_t address, struct contents *contents) {
    contents->kind = address == 0 ? CONTENTS_EMPTY : CONTENTS_WRAPPER;
    contents->label = address == 0 ? "nullptr" : ARENA_FORMAT(&viewer->arena, "0x%lx -> ", address);
    contents->inner =
        viewer_value_at(viewer, type->real->kind == TYPE_ARRAY ? type->real->target : type, address);
    return type->real->kind != TYPE_VOID;
}

/* It holds a tuple, whose members are laid out last first, so the pointer comes after any deleter. */
static bool open_unique_pointer(struct viewer *viewer, const struct value *value, struct contents *contents) {
    struct type *type = viewer_type_argument(viewer, value->type, 0);
    const struct storage last =
        storage_advance(&viewer->arena, value->storage, viewer_size(viewer, value->type) - WORD);
    uint64_t address;
    return type != NULL &&
           viewer_evaluate(viewer, storage_load(&viewer->arena, last, FORMAT_WORD), &address) &&
           point_at(viewer, type, address, contents);
}

static bool open_shared_pointer(struct viewer *viewer, const struct value *value, struct contents *contents) {
    uint64_t uses;
    if (!open_pointer(viewer, value, "_M_ptr", contents) ||
        !point_at(viewer, contents->element, contents->first, contents)) {
        return false;
    }
    if (contents->first != 0 && viewer_number(viewer, value, "_M_refcount._M_pi._M_use_count", &uses)) {
        contents->kind = uses == 0 ? CONTENTS_EMPTY : CONTENTS_WRAPPER;
        contents->label =
            uses == 0 ? "expired"
                      : ARENA_FORMAT(&viewer->arena, "0x%lx (use count %lu) -> ", contents->first, uses);
    }
    return true;
}

static bool open_optional(struct viewer *viewer, const struct value *value, struct contents *contents) {
    uint64_t is_engaged;
    if (!viewer_number(viewer, value, "_M_payload._M_engaged", &is_engaged)) {
        return false;
    }
    contents->kind = is_engaged ? CONTENTS_WRAPPER : CONTENTS_EMPTY;
    contents->label = is_engaged ? NULL : "nullopt";
    return viewer_select(viewer, value, "_M_payload._M_payload._M_value", &contents->inner);
}

static bool open_adaptor(struct viewer *viewer, const struct value *value, struct contents *contents) {
    contents->kind = CONTENTS_WRAPPER;
    return viewer_select(viewer, value, "c", &contents->inner) ||
           viewer_select(viewer, value, "_M_elems", &contents->inner) ||
           viewer_select(viewer, value, "_M_i", &contents->inner);
}

const struct container cpp_containers[] = {
    {"std::__cxx11::basic_string<", open_string},
    {"std::basic_string_view<", open_string_view},
    {"std::vector<bool,", open_bits},
    {"std::vector<", open_vector},
    {"std::deque<", open_deque},
    {"std::__cxx11::list<", open_list},
    {"std::set<", open_set},
    {"std::multiset<", open_set},
    {"std::unordered_set<", open_hash_set},
    {"std::unordered_multiset<", open_hash_set},
    {"std::map<", open_map},
    {"std::multimap<", open_map},
    {"std::unordered_map<", open_map},
    {"std::unordered_multimap<", open_map},
    {"std::unique_ptr<", open_unique_pointer},
    {"std::shared_ptr<", open_shared_pointer},
    {"std::weak_ptr<", open_shared_pointer},
    {"std::optional<", open_optional},
    {"std::array<", open_adaptor},
    {"std::stack<", open_adaptor},
    {"std::queue<", open_adaptor},
    {"std::priority_queue<", open_adaptor},
    {"std::atomic<", open_adaptor},
    {0},
};
