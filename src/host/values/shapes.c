#include "host/values/shapes.h"

#include <stdlib.h>

#include "host/values/containers_cpp.h"
#include "host/values/containers_rust.h"
#include "host/values/layouts.h"
#include "host/values/print.h"
#include "host/values/spelling.h"

/* No further element or member is begun once a summary is this long, or this deep. */
#define SUMMARY_BYTES 160
#define SUMMARY_DEPTH 8
#define SUMMARY_ELEMENTS 64
/* Of a string that is the whole value. */
#define MOST_CHARACTERS 4096

static void walk_own_array(struct viewer *viewer, const struct contents *contents, uint64_t start,
                           uint64_t count, struct value_list *elements) {
    const uint64_t size = viewer_size(viewer, contents->element);
    for (uint64_t index = start; index < start + count; index++) {
        VECTOR_PUSH(elements, (struct value){.type = contents->element,
                                             .storage = storage_advance(
                                                 &viewer->arena, contents->inner.storage, index * size)});
    }
}

bool shapes_open(struct viewer *viewer, const struct value *value, struct contents *contents) {
    const struct type *type = layout_load(&viewer->binder.types, value->type);
    *contents = (struct contents){.kind = CONTENTS_SEQUENCE};
    if (type->kind == TYPE_ARRAY) {
        contents->element = type->target;
        contents->inner = *value;
        contents->walk = walk_own_array;
        return type->length != NULL && viewer_evaluate(viewer, type->length, &contents->count) &&
               contents->count > 0 && viewer_size(viewer, type->target) > 0;
    }
    if (type->kind != TYPE_STRUCTURE || type->name == NULL) {
        return false;
    }
    if (type->is_slice) {
        return rust_open_slice(viewer, value, contents);
    }
    const struct container *container = type->language == LANGUAGE_RUST ? rust_containers : cpp_containers;
    while (container->prefix != NULL &&
           strncmp(type->name, container->prefix, strlen(container->prefix)) != 0) {
        container++;
    }
    uint8_t byte;
    return container->prefix != NULL && container->open(viewer, value, contents) &&
           (contents->count == 0 || viewer_size(viewer, contents->element) == 0 ||
            program_read(viewer->program, contents->first, &byte, 1));
}

struct value_list shapes_elements(struct viewer *viewer, const struct contents *contents, uint64_t start,
                                  uint64_t count) {
    struct value_list elements = {0};
    if (start < contents->count) {
        contents->walk(viewer, contents, start, min_u64(count, contents->count - start), &elements);
    }
    return elements;
}

bool shapes_split_entry(struct viewer *viewer, const struct value *entry, struct value *key,
                        struct value *value) {
    const bool is_rust = entry->type->real->language == LANGUAGE_RUST;
    return viewer_select(viewer, entry, is_rust ? "0" : "first", key) &&
           viewer_select(viewer, entry, is_rust ? "1" : "second", value);
}

const char *shapes_choose_variant(struct viewer *viewer, struct value *value) {
    const struct type *type = layout_load(&viewer->binder.types, value->type);
    for (size_t index = 0; type->has_variants && index < type->members.count; index++) {
        const struct member *member = &type->members.items[index];
        struct value variant;
        uint64_t address;
        /* The address of a variant can be had only while it is held. */
        if (member->name != NULL && viewer_select(viewer, value, member->name, &variant) &&
            viewer_evaluate(viewer, variant.storage.address, &address)) {
            *value = variant;
            return member->name;
        }
    }
    return NULL;
}

bool shapes_follow(struct viewer *viewer, struct value *value) {
    const struct type *type = value->type->real;
    if (type->kind != TYPE_POINTER && type->kind != TYPE_REFERENCE) {
        return false;
    }
    const struct type *target = layout_load(&viewer->binder.types, type->target);
    const struct storage storage = storage_at(&viewer->arena, value_load(&viewer->binder, value));
    uint64_t address;
    uint8_t byte;
    if (target->kind == TYPE_VOID || target->kind == TYPE_FUNCTION || target->is_incomplete ||
        !viewer_evaluate(viewer, storage.address, &address) ||
        (storage.pieces == NULL && !program_read(viewer->program, address, &byte, 1))) {
        return false;
    }
    *value = storage.pieces == NULL ? viewer_value_at(viewer, type->target, address)
                                    : (struct value){.type = type->target, .storage = storage};
    return true;
}

struct summary {
    struct viewer *viewer;
    struct byte_buffer text;
    unsigned depth;
};

static void summarise(struct summary *summary, struct value value);

static void summarise_plainly(struct summary *summary, const struct value *value) {
    struct viewer *viewer = summary->viewer;
    struct printer printer = {.evaluation = {.program = viewer->program, .frame = viewer->frame},
                              .modules = viewer->scope.modules,
                              .text = &summary->text,
                              .start = summary->text.count};
    layout_prepare(&viewer->binder.types, value->type);
    if (!type_has_format(value->type)) {
        print_storage(&printer, value->type, value->storage);
        return;
    }
    const number_bits bits = evaluate_term(&printer.evaluation, value_load(&viewer->binder, value));
    if (!print_problem(&printer)) {
        print_number(&printer, value->type, bits);
    }
}

static void summarise_text(struct summary *summary, const struct contents *contents) {
    struct viewer *viewer = summary->viewer;
    const uint64_t width = viewer_size(viewer, contents->element);
    const uint64_t count = min_u64(contents->count, summary->depth > 1 ? SUMMARY_BYTES : MOST_CHARACTERS);
    uint8_t bytes[MOST_CHARACTERS * sizeof(uint32_t)];
    if (width == 0 || width > sizeof(uint32_t) ||
        (count > 0 && !program_read(viewer->program, contents->first, bytes, count * width))) {
        byte_buffer_format(&summary->text, "<error: cannot read %lu characters at 0x%lx>", contents->count,
                           contents->first);
    } else {
        spell_string(&summary->text, contents->element->real, bytes, count, count < contents->count);
    }
}

/* Returns false, having ended the list, if there is no room for another of its items. */
static bool begin_item(struct summary *summary, size_t index) {
    const bool has_room = summary->text.count < SUMMARY_BYTES && summary->depth < SUMMARY_DEPTH;
    spell_word(&summary->text, index > 0 ? ", " : "");
    spell_word(&summary->text, has_room ? "" : "...");
    return has_room;
}

static void summarise_elements(struct summary *summary, const struct type *type,
                               const struct contents *contents) {
    const bool is_list = type->language == LANGUAGE_RUST && contents->kind != CONTENTS_MAP;
    const struct value_list elements = shapes_elements(summary->viewer, contents, 0, SUMMARY_ELEMENTS);
    if (type->kind != TYPE_ARRAY && summary->depth == 1) {
        byte_buffer_format(&summary->text, "size=%lu ", contents->count);
    }
    spell_word(&summary->text, is_list ? "[" : "{");
    for (size_t index = 0; index < contents->count && begin_item(summary, index); index++) {
        struct value key;
        struct value value;
        if (index == elements.count) {
            spell_word(&summary->text, "...");
            break;
        }
        if (contents->kind == CONTENTS_MAP &&
            shapes_split_entry(summary->viewer, &elements.items[index], &key, &value)) {
            summarise(summary, key);
            spell_word(&summary->text, ": ");
            summarise(summary, value);
        } else {
            summarise(summary, elements.items[index]);
        }
    }
    spell_word(&summary->text, is_list ? "]" : "}");
    free(elements.items);
}

static void summarise_members(struct summary *summary, const struct value *value, const char *variant) {
    const struct type *type = layout_load(&summary->viewer->binder.types, value->type);
    const bool is_rust = type->language == LANGUAGE_RUST;
    const struct member *members = type->members.items;
    const bool is_tuple =
        is_rust && type->members.count > 0 && members->name != NULL && strcmp(members->name, "__0") == 0;
    if (variant != NULL) {
        spell_name(&summary->text, variant);
        if (type->members.count == 0) {
            return;
        }
        spell_word(&summary->text, is_tuple ? "" : " ");
    }
    spell_word(&summary->text, is_tuple ? "(" : "{");
    for (size_t index = 0, shown = 0; index < type->members.count; index++) {
        if (members[index].is_base &&
            layout_load(&summary->viewer->binder.types, members[index].type)->members.count == 0) {
            continue;
        }
        if (!begin_item(summary, shown++)) {
            break;
        }
        if (!is_tuple && members[index].name != NULL) {
            spell_name(&summary->text, members[index].name);
            spell_word(&summary->text, is_rust ? ": " : " = ");
        }
        summarise(summary, viewer_member(summary->viewer, value, &members[index]));
    }
    spell_word(&summary->text, is_tuple ? ")" : "}");
}

static void summarise_contents(struct summary *summary, const struct type *type,
                               const struct contents *contents) {
    spell_word(&summary->text, contents->label != NULL ? contents->label : "");
    if (contents->kind == CONTENTS_TEXT) {
        summarise_text(summary, contents);
    } else if (contents->kind == CONTENTS_WRAPPER) {
        summarise(summary, contents->inner);
    } else if (contents->kind != CONTENTS_EMPTY) {
        summarise_elements(summary, type, contents);
    }
}

/* Rust's references and boxes stand for what they lead to, and its raw pointers do not. */
static bool is_transparent(const struct type *type) {
    return type->kind == TYPE_REFERENCE || (type->kind == TYPE_POINTER && type->language == LANGUAGE_RUST &&
                                            type->name != NULL && *type->name != '*');
}

static void summarise(struct summary *summary, struct value value) {
    struct viewer *viewer = summary->viewer;
    for (unsigned hops = 0;
         hops < SUMMARY_DEPTH && is_transparent(value.type->real) && shapes_follow(viewer, &value); hops++) {
    }
    const struct type *type = layout_load(&viewer->binder.types, value.type);
    const bool is_gone = value.storage.pieces != NULL && value.storage.pieces->count == 0;
    const bool is_plain =
        is_gone || type->is_incomplete || (type->kind == TYPE_ARRAY && type_is_text(type->target));
    const char *variant = is_plain ? NULL : shapes_choose_variant(viewer, &value);
    struct contents contents;
    uint64_t address;
    uint8_t byte;
    if (++summary->depth > SUMMARY_DEPTH) {
        spell_word(&summary->text, "...");
    } else if (!is_plain && variant == NULL && shapes_open(viewer, &value, &contents)) {
        summarise_contents(summary, type, &contents);
    } else if (!is_plain && type->kind == TYPE_STRUCTURE && (variant != NULL || !type->has_variants) &&
               (value.storage.pieces != NULL || type->size == 0 ||
                (viewer_address(viewer, &value, &address) &&
                 program_read(viewer->program, address, &byte, 1)))) {
        summarise_members(summary, &value, variant);
    } else {
        summarise_plainly(summary, &value);
    }
    summary->depth--;
}

const char *shapes_summarise(struct viewer *viewer, const struct value *value) {
    struct summary summary = {.viewer = viewer};
    summarise(&summary, *value);
    VECTOR_PUSH(&summary.text, 0);
    return arena_adopt(&viewer->arena, summary.text.items);
}
