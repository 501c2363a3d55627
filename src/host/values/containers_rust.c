#include "host/values/containers_rust.h"

#include "host/values/layouts.h"

/* A hash table has a control byte for each bucket, with this bit set unless the bucket is in use. */
#define BUCKET_IS_FREE 0x80
#define MOST_BUCKETS (1UL << 26)

/* Each release wraps a pointer or a capacity in other layers, so it is sought by its kind. */
static bool find_within(struct viewer *viewer, const struct value *value, enum type_kind kind,
                        unsigned *budget, struct value *found) {
    const struct type *type = layout_load(&viewer->binder.types, value->type);
    *found = *value;
    for (size_t index = 0; type->kind == TYPE_STRUCTURE && index<type->members.count && * budget> 0;
         index++) {
        const struct value part = viewer_member(viewer, value, &type->members.items[index]);
        --*budget;
        if (find_within(viewer, &part, kind, budget, found)) {
            return true;
        }
    }
    return type->kind == kind;
}

static bool find(struct viewer *viewer, const struct value *value, const char *path, enum type_kind kind,
                 struct value *found) {
    struct value part;
    unsigned budget = DIE_MOST_DEPTH;
    return viewer_select(viewer, value, path, &part) && find_within(viewer, &part, kind, &budget, found);
}

static bool find_number(struct viewer *viewer, const struct value *value, const char *path,
                        enum type_kind kind, uint64_t *number) {
    struct value found;
    return find(viewer, value, path, kind, &found) && viewer_number(viewer, &found, "", number);
}

bool rust_open_slice(struct viewer *viewer, const struct value *value, struct contents *contents) {
    const struct type *type = value->type->real;
    contents->kind = type_is_rust_string(type) || strstr(type->name, "Box<str,") != NULL ? CONTENTS_TEXT
                                                                                         : CONTENTS_SEQUENCE;
    contents->element = type->members.items[0].type->real->target;
    contents->walk = contents_walk_array;
    return viewer_number(viewer, value, "data_ptr", &contents->first) &&
           viewer_number(viewer, value, "length", &contents->count);
}

static bool open_vector(struct viewer *viewer, const struct value *value, struct contents *contents) {
    contents->element = viewer_type_argument(viewer, value->type, 0);
    contents->walk = contents_walk_array;
    return contents->element != NULL && find_number(viewer, value, "buf", TYPE_POINTER, &contents->first) &&
           viewer_number(viewer, value, "len", &contents->count);
}

static bool open_string(struct viewer *viewer, const struct value *value, struct contents *contents) {
    struct value bytes;
    contents->kind = CONTENTS_TEXT;
    return viewer_select(viewer, value, "vec", &bytes) && open_vector(viewer, &bytes, contents);
}

/* The layout is the index of the first element, and the capacity. */
static void walk_ring(struct viewer *viewer, const struct contents *contents, uint64_t start, uint64_t count,
                      struct value_list *elements) {
    for (uint64_t index = start; index < start + count; index++) {
        contents_walk_array(viewer, contents, (contents->layout[0] + index) % max_u64(contents->layout[1], 1),
                            1, elements);
    }
}

/* Before Rust 1.67 it had no length, `tail` was its first element, and `head` its end. */
static bool open_ring(struct viewer *viewer, const struct value *value, struct contents *contents) {
    uint64_t head;
    if (!find_number(viewer, value, "head", TYPE_INTEGER, &head) ||
        !find_number(viewer, value, "buf", TYPE_INTEGER, &contents->layout[1])) {
        return false;
    }
    const bool has_length = open_vector(viewer, value, contents);
    contents->walk = walk_ring;
    contents->layout[0] = head;
    if (has_length || contents->element == NULL ||
        !viewer_number(viewer, value, "tail", &contents->layout[0])) {
        return has_length;
    }
    contents->count = (head - contents->layout[0]) & (contents->layout[1] - 1);
    return true;
}

/* `first` is the control bytes, below which the buckets run downwards. The layout is how many there are. */
static void walk_table(struct viewer *viewer, const struct contents *contents, uint64_t start, uint64_t count,
                       struct value_list *elements) {
    const uint64_t size = viewer_size(viewer, contents->element);
    const uint64_t buckets = min_u64(contents->layout[0], MOST_BUCKETS);
    uint8_t controls[4 * KIB];
    for (uint64_t bucket = 0, index = 0; bucket < buckets && index < start + count; bucket++) {
        if (bucket % sizeof controls == 0 &&
            !program_read(viewer->program, contents->first + bucket, controls,
                          min_u64(sizeof controls, buckets - bucket))) {
            return;
        }
        if ((controls[bucket % sizeof controls] & BUCKET_IS_FREE) == 0 && index++ >= start) {
            VECTOR_PUSH(elements,
                        viewer_value_at(viewer, contents->element, contents->first - (bucket + 1) * size));
        }
    }
}

static bool open_table(struct viewer *viewer, const struct value *value, const char *path,
                       struct contents *contents) {
    struct value table;
    uint64_t mask;
    if (!viewer_select(viewer, value, path, &table) ||
        !viewer_number(viewer, &table, "table.bucket_mask", &mask)) {
        return false;
    }
    contents->element = viewer_type_argument(viewer, table.type, 0);
    contents->layout[0] = mask + 1;
    contents->walk = walk_table;
    return contents->element != NULL &&
           find_number(viewer, &table, "table.ctrl", TYPE_POINTER, &contents->first) &&
           viewer_number(viewer, &table, "table.items", &contents->count);
}

static bool open_hash_map(struct viewer *viewer, const struct value *value, struct contents *contents) {
    contents->kind = CONTENTS_MAP;
    return open_table(viewer, value, "base.table", contents);
}

/* Its buckets hold a key and nothing, which is laid out as the key is. */
static bool open_hash_set(struct viewer *viewer, const struct value *value, struct contents *contents) {
    return open_table(viewer, value, "base.map.table", contents) &&
           (contents->element = viewer_type_argument(viewer, value->type, 0)) != NULL;
}

static bool open_counted(struct viewer *viewer, const struct value *value, struct contents *contents) {
    struct value pointer;
    uint64_t strong;
    if (!find(viewer, value, "ptr", TYPE_POINTER, &pointer) ||
        viewer_size(viewer, value->type) != sizeof(uint64_t) ||
        !find_number(viewer, &pointer, "strong", TYPE_INTEGER, &strong)) {
        return false;
    }
    contents->kind = CONTENTS_WRAPPER;
    contents->label = ARENA_FORMAT(&viewer->arena, "(strong count %lu) ", strong);
    return viewer_select(viewer, &pointer, "value", &contents->inner) ||
           viewer_select(viewer, &pointer, "data", &contents->inner);
}

static bool open_cell(struct viewer *viewer, const struct value *value, struct contents *contents) {
    contents->kind = CONTENTS_WRAPPER;
    return viewer_select(viewer, value, "value", &contents->inner);
}

const struct container rust_containers[] = {
    {"alloc::string::String", open_string},
    {"alloc::vec::Vec<", open_vector},
    {"alloc::collections::vec_deque::VecDeque<", open_ring},
    {"std::collections::hash::map::HashMap<", open_hash_map},
    {"std::collections::hash::set::HashSet<", open_hash_set},
    {"alloc::rc::Rc<", open_counted},
    {"alloc::sync::Arc<", open_counted},
    {"core::cell::Cell<", open_cell},
    {"core::cell::RefCell<", open_cell},
    {"core::cell::UnsafeCell<", open_cell},
    {0},
};
