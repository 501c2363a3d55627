#include "host/values/items.h"

#include <stdlib.h>

#include "host/values/binding_state.h"
#include "host/values/layouts.h"
#include "host/values/shapes.h"
#include "host/values/type_names.h"

#define MOST_CHILDREN_SEARCHED 1000
#define MOST_WRAPPERS 8

struct item {
    struct viewer *viewer;
    struct value value; /* has no type in a group */
    struct item_outline outline;
    struct item *children; /* those that have been listed, the latest first; in a group, all in order */
    struct item *next;
};

/* What an item's children are found in, once pointers and wrappers have been seen through. */
struct inside {
    enum { INSIDE_NOTHING, INSIDE_ELEMENTS, INSIDE_MEMBERS, INSIDE_ONE } kind;
    struct value value;
    struct contents contents;
};

struct viewer *viewer_open(const struct scope *scope, const struct program *program,
                           const struct frame *frame) {
    struct viewer *viewer = heap_allocate(sizeof *viewer);
    *viewer = (struct viewer){.scope = *scope, .program = program, .frame = frame};
    viewer->binder = (struct binder){.arena = &viewer->arena,
                                     .scope = &viewer->scope,
                                     .site = site_of_scope(&viewer->arena, &viewer->scope),
                                     .types.site = &viewer->binder.site};
    return viewer;
}

void viewer_close(struct viewer *viewer) {
    types_close(&viewer->binder.types);
    VECTOR_EACH(binding, &viewer->bindings) {
        binding_free(*binding);
    }
    free(viewer->bindings.items);
    arena_free(&viewer->arena);
    free(viewer);
}

static struct item *make_item(struct viewer *viewer, const char *name, struct value value) {
    const struct item item = {.viewer = viewer, .value = value, .outline.name = name};
    return ARENA_COPY(&viewer->arena, &item);
}

struct item *item_of_binding(struct viewer *viewer, const char *expression, struct binding *binding) {
    struct item *item = make_item(viewer, ARENA_FORMAT(&viewer->arena, "%s", expression), binding->value);
    item->outline.expression = item->outline.name;
    VECTOR_PUSH(&viewer->bindings, binding);
    return item;
}

struct item *item_of_bindings(struct viewer *viewer, const struct named_bindings *bindings) {
    struct item *group = make_item(viewer, "", (struct value){0});
    struct item **end = &group->children;
    VECTOR_EACH(each, bindings) {
        *end = item_of_binding(viewer, each->name, each->binding);
        end = &(*end)->next;
    }
    return group;
}

/* An enum becomes its variant. Returns whether there are any members to show. */
static bool open_members(struct viewer *viewer, struct value *value) {
    return (!value->type->real->has_variants || shapes_choose_variant(viewer, value) != NULL) &&
           layout_load(&viewer->binder.types, value->type)->members.count > 0;
}

static struct inside look_inside(const struct item *item) {
    struct viewer *viewer = item->viewer;
    struct inside inside = {.value = item->value};
    bool is_behind_pointer = false;
    for (unsigned count = 0; count < MOST_WRAPPERS; count++) {
        const struct type *type = layout_load(&viewer->binder.types, inside.value.type);
        const bool is_c_pointer = type->kind == TYPE_POINTER && type->language != LANGUAGE_RUST;
        if (is_c_pointer && (is_behind_pointer || type_is_text(type->target))) {
            break;
        }
        if (shapes_follow(viewer, &inside.value)) {
            is_behind_pointer |= type->kind == TYPE_POINTER && (type->name == NULL || *type->name == '*');
        } else if (shapes_open(viewer, &inside.value, &inside.contents)) {
            if (inside.contents.kind == CONTENTS_SEQUENCE || inside.contents.kind == CONTENTS_MAP) {
                inside.kind = INSIDE_ELEMENTS;
                return inside;
            }
            if (inside.contents.kind != CONTENTS_WRAPPER) {
                break;
            }
            inside.value = inside.contents.inner;
        } else if (type->kind == TYPE_STRUCTURE) {
            inside.kind = open_members(viewer, &inside.value) ? INSIDE_MEMBERS : INSIDE_NOTHING;
            return inside;
        } else {
            break;
        }
    }
    inside.kind = is_behind_pointer ? INSIDE_ONE : INSIDE_NOTHING;
    return inside;
}

/* An expression cannot look into a container, so what has an address is named by that. */
static const char *expression_by_address(struct item *item, uint64_t address) {
    const char *type = item->outline.type;
    const bool is_simple = item->value.bits == 0 && strpbrk(type, "<[(&{") == NULL;
    return is_simple ? ARENA_FORMAT(&item->viewer->arena, "*(%s *)0x%lx", type, address) : NULL;
}

struct item_outline item_outline(struct item *item) {
    struct viewer *viewer = item->viewer;
    struct item_outline *outline = &item->outline;
    if (item->value.type == NULL || outline->summary != NULL) {
        return *outline;
    }
    const struct inside inside = look_inside(item);
    outline->type = type_name(&viewer->arena, item->value.type);
    outline->summary = shapes_summarise(viewer, &item->value);
    outline->elements = inside.kind == INSIDE_ELEMENTS ? inside.contents.count : 0;
    outline->has_members = inside.kind == INSIDE_MEMBERS || inside.kind == INSIDE_ONE;
    uint64_t address;
    if (viewer_address(viewer, &item->value, &address)) {
        outline->address = address;
        outline->expression =
            outline->expression != NULL ? outline->expression : expression_by_address(item, address);
    }
    const enum type_kind kind = item->value.type->real->kind;
    if ((kind == TYPE_POINTER || kind == TYPE_REFERENCE) &&
        viewer_number(viewer, &item->value, "", &address)) {
        outline->address = address;
    }
    return *outline;
}

/* The parent's expression, fit to have a member or an index after it; or NULL. */
static const char *operand_of(const struct item *parent) {
    const char *text = parent->outline.expression;
    const bool is_simple = text == NULL || strpbrk(text, " *&+!~?/%^|") == NULL;
    return is_simple ? text : ARENA_FORMAT(&parent->viewer->arena, "(%s)", text);
}

static void list_elements(struct item *item, const struct contents *contents, uint64_t start, uint64_t count,
                          struct item_list *children) {
    struct viewer *viewer = item->viewer;
    const char *operand = item->value.type->real->kind == TYPE_ARRAY ? operand_of(item) : NULL;
    const struct value_list elements = shapes_elements(viewer, contents, start, count);
    for (size_t index = 0; index < elements.count; index++) {
        struct value key;
        struct value value;
        const bool has_key = contents->kind == CONTENTS_MAP &&
                             shapes_split_entry(viewer, &elements.items[index], &key, &value);
        struct item *child =
            has_key ? make_item(viewer, ARENA_FORMAT(&viewer->arena, "[%s]", shapes_summarise(viewer, &key)),
                                value)
                    : make_item(viewer, ARENA_FORMAT(&viewer->arena, "[%lu]", start + index),
                                elements.items[index]);
        child->outline.expression =
            operand == NULL ? NULL : ARENA_FORMAT(&viewer->arena, "%s%s", operand, child->outline.name);
        VECTOR_PUSH(children, child);
    }
    free(elements.items);
}

static const char *name_member(struct arena *arena, const struct type *whole, const struct member *member) {
    if (member->name == NULL) {
        return member->is_base ? ARENA_FORMAT(arena, "<%s>", type_name(arena, member->type)) : "<anonymous>";
    }
    const bool is_numbered = whole->language == LANGUAGE_RUST && strncmp(member->name, "__", 2) == 0;
    return member->name + (is_numbered ? 2 : 0);
}

static void list_members(struct item *item, const struct value *whole, uint64_t start, uint64_t count,
                         struct item_list *children) {
    struct viewer *viewer = item->viewer;
    const struct type *type = whole->type->real;
    const struct type *own = item->value.type->real;
    const bool is_pointed_to = own->kind == TYPE_POINTER && own->target->real == type;
    const char *operand = own == type || is_pointed_to ? operand_of(item) : NULL;
    const char *sign = is_pointed_to && type->language != LANGUAGE_RUST ? "->" : ".";
    for (size_t index = start; index < type->members.count && index - start < count; index++) {
        const struct member *member = &type->members.items[index];
        struct item *child = make_item(viewer, name_member(&viewer->arena, type, member),
                                       viewer_member(viewer, whole, member));
        if (operand != NULL && member->name != NULL) {
            child->outline.expression =
                ARENA_FORMAT(&viewer->arena, "%s%s%s", operand, sign, child->outline.name);
        }
        VECTOR_PUSH(children, child);
    }
}

struct item_list item_children(struct item *item, uint64_t start, uint64_t count) {
    struct item_list children = {0};
    if (item->value.type == NULL) {
        uint64_t index = 0;
        for (struct item *child = item->children; child != NULL && children.count < count;
             child = child->next) {
            if (index++ >= start) {
                VECTOR_PUSH(&children, child);
            }
        }
        return children;
    }
    const struct inside inside = look_inside(item);
    if (inside.kind == INSIDE_ELEMENTS) {
        list_elements(item, &inside.contents, start, count, &children);
    } else if (inside.kind == INSIDE_MEMBERS) {
        list_members(item, &inside.value, start, count, &children);
    } else if (inside.kind == INSIDE_ONE && start == 0) {
        VECTOR_PUSH(&children,
                    make_item(item->viewer, ARENA_FORMAT(&item->viewer->arena, "*%s", item->outline.name),
                              inside.value));
    }
    VECTOR_EACH(child, &children) {
        (*child)->next = item->children;
        item->children = *child;
    }
    return children;
}

const struct item *item_find_child(struct item *item, const char *name) {
    if (item->children == NULL) {
        free(item_children(item, 0, MOST_CHILDREN_SEARCHED).items);
    }
    const struct item *child = item->children;
    while (child != NULL && strcmp(child->outline.name, name) != 0) {
        child = child->next;
    }
    return child;
}

bool item_locate(const struct item *item, struct value_location *location) {
    struct viewer *viewer = item->viewer;
    struct binding binding = {.type_name = type_name(&viewer->arena, item->value.type),
                              .referent = item->value};
    value_follow_reference(&viewer->binder, &binding.referent);
    binding.size = operator_size(&viewer->binder, binding.referent.type);
    return binding_locate(&binding, viewer->program, viewer->frame, location);
}
