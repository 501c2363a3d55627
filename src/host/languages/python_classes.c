#include "host/languages/python_classes.h"

#include <stdlib.h>

static const char enumeration_mark[] = "_member_map_";

bool python_is_enumeration(const struct python *python, uint64_t type) {
    return python_find_in_class(python, type, enumeration_mark) != 0;
}

static uint64_t attribute_of(const struct python *python, uint64_t object, const char *name) {
    return python_word(python, python_find_attribute(python, object, name));
}

bool python_dataclass_fields(const struct python *python, uint64_t type, struct named_objects *fields) {
    const struct python_class *known = python_known_class(python, type);
    if (known != NULL) {
        if (known->is_dataclass) {
            named_objects_copy(fields, &known->fields);
        }
        return known->is_dataclass;
    }
    const uint64_t all = python_word(python, python_find_in_class(python, type, "__dataclass_fields__"));
    const struct python_entries entries = python_entries_of(python, all, PYTHON_MOST_SHOWN + 1);
    VECTOR_EACH(field, &entries) {
        const uint64_t sort = attribute_of(python, attribute_of(python, field->value, "_field_type"), "name");
        if (python_text_is(python, sort, "_FIELD") &&
            python_digit_count(python, attribute_of(python, field->value, "repr")) != 0) {
            named_objects_add(fields, python_text(python, field->key), (struct language_object){0});
        }
    }
    free(entries.items);
    return all != 0;
}

static void inherit(const struct python *python, struct python_class *class, const char *name) {
    named_objects_add(&class->inherited, heap_copy_text(name),
                      (struct language_object){.slot = python_find_in_class(python, class->address, name)});
}

struct python_class *python_class_read(const struct python *python, uint64_t type,
                                       const struct named_objects *asked) {
    struct python_class *class = heap_allocate(sizeof *class);
    *class = (struct python_class){
        .address = type,
        .kind = python_kind_of_instances(python, type),
        .names = {python_type_name(python, type, false), python_type_name(python, type, true)}};
    python_class_members(python, type, &class->members);
    if (class->kind == PYTHON_TUPLE) {
        class->is_named_tuple = python_tuple_fields(python, type, &class->fields);
    } else {
        class->is_dataclass = python_dataclass_fields(python, type, &class->fields);
    }
    inherit(python, class, enumeration_mark);
    if (class->inherited.items[0].object.slot != 0) {
        inherit(python, class, "_name_");
        inherit(python, class, "_value_");
    }
    if (class->kind == PYTHON_MODULE) {
        inherit(python, class, "__name__");
    }
    for (size_t index = 0; class->is_dataclass && index < class->fields.count; index++) {
        inherit(python, class, class->fields.items[index].name);
    }
    VECTOR_EACH(each, asked) {
        inherit(python, class, each->name);
    }
    return class;
}

void python_class_free(struct python_class *class) {
    if (class != NULL) {
        free(class->names[0]);
        free(class->names[1]);
        named_objects_free(&class->members);
        named_objects_free(&class->inherited);
        named_objects_free(&class->fields);
        free(class);
    }
}
