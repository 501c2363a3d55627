#include "host/dap/python_values.h"

#include "host/base/report.h"
#include "host/dap/present.h"
#include "host/dap/python_side.h"
#include "host/languages/python_expression.h"

#include <stdlib.h>
#include <string.h>

/* What the editor can open: an object, or a frame's locals or globals. */
struct parent {
    struct adapter *adapter;
    enum { PARENT_OBJECT, PARENT_LOCALS, PARENT_GLOBALS } kind;
    uint64_t address;
    char *expression; /* that gives the object, or NULL */
};

static struct interpreter *interpreter_of(struct adapter *adapter) {
    python_side_find(adapter);
    return adapter->python->interpreter;
}

static uint64_t count_items(const struct python *python, uint64_t object) {
    const enum python_kind kind = python_kind_of(python, object);
    const int64_t length = python_length(python, object);
    return length > 0 &&
                   (kind == PYTHON_TUPLE || kind == PYTHON_LIST || kind == PYTHON_DICT || kind == PYTHON_SET)
               ? min_u64((uint64_t)length, PYTHON_MOST_ITEMS)
               : 0;
}

/* Its first `most` items, and then all that have names. */
static struct named_objects children_of(const struct parent *parent, size_t most) {
    const struct python *python = python_side_find(parent->adapter);
    struct named_objects children = {0};
    if (parent->kind == PARENT_OBJECT) {
        interpreter_children(interpreter_of(parent->adapter),
                             (struct language_object){.address = parent->address}, most, &children);
    } else if (parent->kind == PARENT_LOCALS) {
        python_frame_variables(python, parent->address, PYTHON_BOUND_VARIABLES, &children);
    } else {
        python_frame_globals(python, parent->address, &children);
    }
    return children;
}

static bool locate_slot(uint64_t slot, struct value_location *location) {
    *location = (struct value_location){.address = slot, .size = sizeof slot};
    return slot != 0 || failure("only a variable, an attribute or an item can be watched");
}

static bool locate_child(void *parent, const char *name, struct value_location *location) {
    struct named_objects children = children_of(parent, PYTHON_MOST_ITEMS);
    uint64_t slot = 0;
    VECTOR_EACH(child, &children) {
        slot = slot == 0 && strcmp(child->name, name) == 0 ? child->object.slot : slot;
    }
    named_objects_free(&children);
    return slot != 0 ? locate_slot(slot, location) : failure("there is no `%s` in it", name);
}

static void release(void *parent) {
    free(((struct parent *)parent)->expression);
    free(parent);
}

static void list_children(struct adapter *adapter, void *object, const json_t *arguments, json_t *variables);

static json_int_t keep(struct parent parent) {
    parent.expression = parent.expression == NULL ? NULL : heap_format("%s", parent.expression);
    return present_keep(parent.adapter, (struct handle){heap_copy(&parent, sizeof parent), list_children,
                                                        locate_child, release});
}

static json_t *describe(struct adapter *adapter, const char *name, struct language_object object,
                        char *expression) {
    struct interpreter *interpreter = interpreter_of(adapter);
    const struct parent parent = {adapter, PARENT_OBJECT,
                                  object.kind == OBJECT_IN_MEMORY ? object.address : 0, expression};
    struct named_objects children = children_of(&parent, 1);
    struct byte_buffer text = {0};
    interpreter_print(interpreter, object, &text);
    char *type = interpreter_type_name(interpreter, object);
    json_t *variable =
        json_pack("{so so so sI so*}", "name", json_text(name), "value", wire_text(text.items, text.count),
                  "type", json_text(type), "variablesReference", children.count > 0 ? keep(parent) : 0,
                  "evaluateName", expression == NULL ? NULL : json_text(expression));
    const uint64_t items = count_items(interpreter_python(interpreter), parent.address);
    if (items > 0) {
        json_object_set_new(variable, "indexedVariables", json_integer((json_int_t)items));
    }
    named_objects_free(&children);
    free(text.items);
    free(type);
    free(expression);
    return variable;
}

static char *expression_of(const struct parent *parent, const char *name) {
    if (parent->kind != PARENT_OBJECT) {
        return heap_format("%s", name);
    }
    const bool is_in_set =
        *name == '[' && python_kind_of(python_side_find(parent->adapter), parent->address) == PYTHON_SET;
    return parent->expression == NULL || is_in_set
               ? NULL
               : heap_format("%s%s%s", parent->expression, *name == '[' ? "" : ".", name);
}

static void list_children(struct adapter *adapter, void *object, const json_t *arguments, json_t *variables) {
    const struct parent *parent = object;
    const uint64_t items =
        parent->kind == PARENT_OBJECT ? count_items(python_side_find(adapter), parent->address) : 0;
    const uint64_t start = min_u64((uint64_t)field_number(arguments, "start", 0), PYTHON_MOST_ITEMS);
    const uint64_t wanted = (uint64_t)field_number(arguments, "count", 0);
    const bool is_cut = wanted == 0 || wanted > MOST_CHILDREN;
    const uint64_t end = start + (is_cut ? MOST_CHILDREN : wanted);
    const uint64_t listed = field_is(arguments, "filter", "named") ? 0 : min_u64(items, end);
    struct named_objects children = children_of(parent, listed);
    const size_t count = min_u64(children.count, field_is(arguments, "filter", "indexed") ? listed : end);
    for (size_t index = start; index < count; index++) {
        const struct named_object *child = &children.items[index];
        json_array_append_new(
            variables, describe(adapter, child->name, child->object, expression_of(parent, child->name)));
    }
    if (is_cut && listed == end && end < items) {
        json_array_append_new(variables,
                              json_pack("{ss so si}", "name", "...", "value",
                                        json_sprintf("%lu more", items - end), "variablesReference", 0));
    }
    named_objects_free(&children);
}

void python_list_scopes(struct adapter *adapter, const struct shown_frame *frame, json_t *scopes) {
    const uint64_t address = frame->native->activation;
    json_array_append_new(scopes, json_pack("{ss ss sI sb}", "name", "Locals", "presentationHint", "locals",
                                            "variablesReference",
                                            keep((struct parent){adapter, PARENT_LOCALS, address, NULL}),
                                            "expensive", false));
    json_array_append_new(scopes, json_pack("{ss sI sb}", "name", "Globals", "variablesReference",
                                            keep((struct parent){adapter, PARENT_GLOBALS, address, NULL}),
                                            "expensive", false));
}

json_t *python_show_value(struct adapter *adapter, const struct shown_frame *frame, const char *text) {
    struct language_object object;
    return interpreter_evaluate(interpreter_of(adapter), frame->native, text, &object)
               ? describe(adapter, text, object, heap_format("%s", text))
               : NULL;
}

/* As in `reprise ask --if`, what cannot be evaluated, as with a name that is not yet bound, is false. */
bool python_test(struct adapter *adapter, const struct shown_frame *frame, const char *text, bool *is_true) {
    struct interpreter *interpreter = interpreter_of(adapter);
    struct language_object object;
    *is_true = interpreter_evaluate(interpreter, frame->native, text, &object) &&
               interpreter_is_true(interpreter, object);
    return python_expression_check(text);
}

bool python_locate(struct adapter *adapter, const struct shown_frame *frame, const char *text,
                   struct value_location *location) {
    struct language_object object;
    return interpreter_evaluate(interpreter_of(adapter), frame->native, text, &object) &&
           locate_slot(object.slot, location);
}
