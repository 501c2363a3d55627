#include "host/ask/python/lessons.h"

#include "host/languages/python_classes.h"

#include <stdlib.h>
#include <string.h>

#define WORD sizeof(uint64_t)

/* Checking more would take as long as a live hit. */
#define MOST_GUARDS 16384

/* Reads a program, and notes each byte as a guard. */
struct witness {
    const struct program *program;
    struct table guards;
    struct pool pool;
    size_t count;
    bool is_incomplete;
};

void lessons_teach_recipe(struct walk *walk, const struct python *python, uint64_t key,
                          const struct recipe *recipe) {
    const struct python_layout *layout = python->layout;
    const struct python_recipe head = {{layout->minor, layout->frame_previous, layout->frame_code,
                                        layout->frame_globals, layout->frame_namespace, layout->frame_owner,
                                        layout->first_shim_owner, layout->frame_slots, layout->function_name,
                                        layout->type_keys, layout->tuple_items, layout->ascii_bytes,
                                        layout->compact_bytes, layout->exception_arguments},
                                       (uint32_t)recipe->steps.count};
    struct byte_buffer lesson = {0};
    byte_buffer_append(&lesson, &head, sizeof head);
    byte_buffer_append(&lesson, recipe->steps.items, recipe->steps.count * sizeof *recipe->steps.items);
    hooks_teach_lesson(&walk->tour.hooks, key, &lesson);
    free(lesson.items);
}

static size_t read_and_note(void *context, uint64_t address, void *bytes, size_t size) {
    struct witness *witness = context;
    const size_t done = witness->program->read(witness->program->context, address, bytes, size);
    witness->is_incomplete |= done < size && address >= PAGE_BYTES;
    for (uint64_t at = address; at < address + done && !witness->is_incomplete; at++) {
        struct python_guard *guard = table_find_number(&witness->guards, at - at % WORD);
        if (guard == NULL) {
            guard = pool_allocate(&witness->pool, sizeof *guard);
            guard->address = at - at % WORD;
            table_put_numbered(&witness->guards, guard);
            witness->is_incomplete = ++witness->count > MOST_GUARDS;
        }
        guard->mask |= (uint64_t)UINT8_MAX << at % WORD * 8;
        guard->value |= (uint64_t)((uint8_t *)bytes)[at - address] << at % WORD * 8;
    }
    return done;
}

static void add_guard(void *lesson, void *guard) {
    byte_buffer_append(lesson, guard, sizeof(struct python_guard));
}

static struct python_shape *shape_in(const struct byte_buffer *lesson) {
    return (struct python_shape *)lesson->items;
}

/* Only a field's name needs to be spelt: no recipe asks for another that cannot be. */
static void add_attribute(struct byte_buffer *lesson, enum python_attribute_kind kind, const char *name,
                          uint64_t offset) {
    struct python_attribute attribute = {.kind = kind, .offset = offset};
    if (!recipe_name(name, strlen(name), &attribute.name) && kind == ATTRIBUTE_SHOWN) {
        shape_in(lesson)->kind = PYTHON_UNREADABLE;
    }
    byte_buffer_append(lesson, &attribute, sizeof attribute);
    shape_in(lesson)->attribute_count++;
}

static void add_attributes(struct byte_buffer *lesson, const struct python *python,
                           const struct python_class *class) {
    VECTOR_EACH(member, &class->members) {
        add_attribute(lesson, ATTRIBUTE_MEMBER, member->name, member->object.slot);
    }
    for (size_t index = 0; class->is_named_tuple && index < class->fields.count; index++) {
        add_attribute(lesson, ATTRIBUTE_OF_TUPLE, class->fields.items[index].name,
                      python->layout->tuple_items + index * WORD);
    }
    VECTOR_EACH(each, &class->inherited) {
        if (each->object.slot != 0) {
            add_attribute(lesson, ATTRIBUTE_OF_CLASS, each->name, each->object.slot);
        }
    }
    for (size_t index = 0; class->is_dataclass && index < class->fields.count; index++) {
        add_attribute(lesson, ATTRIBUTE_SHOWN, class->fields.items[index].name, 0);
    }
}

static struct named_objects attributes_asked(const struct question *question) {
    struct named_objects names = {0};
    recipe_find_attributes(question->condition != NULL ? question->condition : "", &names);
    VECTOR_EACH(expression, &question->expressions) {
        recipe_find_attributes(*expression, &names);
    }
    return names;
}

void lessons_teach_class(struct walk *walk, struct python *python, uint64_t type, struct table *classes) {
    struct witness witness = {.program = python->program};
    const struct program noting = {.read = read_and_note, .context = &witness};
    struct named_objects asked = attributes_asked(walk->inquiry->question);
    python->program = &noting;
    struct python_class *class = python_class_read(python, type, &asked);
    python->program = witness.program;
    /* One that a file defines, as int is, cannot change. */
    const bool may_change = program_file_at(python->program, type) == 0;
    const struct python_shape shape = {class->kind, python_is_enumeration(python, type), class->is_dataclass,
                                       may_change ? (uint32_t)witness.count : 0, 0};

    struct byte_buffer lesson = {0};
    byte_buffer_append(&lesson, witness.is_incomplete ? &(struct python_shape){0} : &shape, sizeof shape);
    if (!witness.is_incomplete) {
        if (may_change) {
            table_each(&witness.guards, add_guard, &lesson);
        }
        add_attributes(&lesson, python, class);
    }
    hooks_teach_lesson(&walk->tour.hooks, type, &lesson);
    python_class_free(table_put_numbered(classes, class));
    free(lesson.items);
    named_objects_free(&asked);
    table_free(&witness.guards);
    pool_free(&witness.pool);
}
