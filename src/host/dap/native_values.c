#include "host/dap/native_values.h"

#include <stdlib.h>
#include <string.h>

#include "host/base/report.h"
#include "host/dap/present.h"
#include "host/values/items.h"

static const char *const register_names[] = {"$rip", "$rsp", "$rbp", "$rax", "$rbx", "$rcx",
                                             "$rdx", "$rsi", "$rdi", "$r8",  "$r9",  "$r10",
                                             "$r11", "$r12", "$r13", "$r14", "$r15", "$eflags"};

static struct scope scope_of(struct adapter *adapter, const struct shown_frame *frame) {
    return scope_of_frame(adapter->modules, session_program(adapter->session)->mappings, frame->native);
}

struct binding *native_bind(const struct scope *scope, const char *text) {
    struct expression *expression = expression_parse(text);
    struct binding *binding = expression == NULL ? NULL : binding_of_expression(expression, scope);
    expression_free(expression);
    return binding;
}

static struct binding *bind_in(struct adapter *adapter, const struct shown_frame *frame, const char *text) {
    const struct scope scope = scope_of(adapter, frame);
    return native_bind(&scope, text);
}

static void close_viewer(void *viewer) {
    viewer_close(viewer);
}

static struct viewer *open_viewer(struct adapter *adapter, const struct shown_frame *frame) {
    const struct scope scope = scope_of(adapter, frame);
    struct viewer *viewer = viewer_open(&scope, session_program(adapter->session), frame->native);
    present_keep(adapter, (struct handle){.object = viewer, .release = close_viewer});
    return viewer;
}

static void list_children(struct adapter *adapter, void *item, const json_t *arguments, json_t *variables);

static bool locate_child(void *item, const char *name, struct value_location *location) {
    const struct item *child = item_find_child(item, name);
    return child != NULL ? item_locate(child, location) : failure("there is no `%s` in it", name);
}

static json_int_t keep_item(struct adapter *adapter, struct item *item) {
    return present_keep(adapter,
                        (struct handle){.object = item, .list = list_children, .locate = locate_child});
}

static json_t *describe(struct adapter *adapter, struct item *item) {
    const struct item_outline outline = item_outline(item);
    json_t *variable =
        json_pack("{so so so sI}", "name", json_text(outline.name), "value", json_text(outline.summary),
                  "type", json_text(outline.type), "variablesReference",
                  outline.elements > 0 || outline.has_members ? keep_item(adapter, item) : 0);
    if (outline.elements > 0) {
        json_object_set_new(variable, "indexedVariables",
                            json_integer((json_int_t)min_u64(outline.elements, INT32_MAX)));
    }
    if (outline.expression != NULL) {
        json_object_set_new(variable, "evaluateName", json_text(outline.expression));
    }
    if (outline.address != 0) {
        json_object_set_new(variable, "memoryReference", wire_address(outline.address));
    }
    return variable;
}

static void list_children(struct adapter *adapter, void *item, const json_t *arguments, json_t *variables) {
    const uint64_t elements = item_outline(item).elements;
    if (field_is(arguments, "filter", elements > 0 ? "named" : "indexed")) {
        return;
    }
    const uint64_t start = (uint64_t)field_number(arguments, "start", 0);
    const uint64_t wanted = (uint64_t)field_number(arguments, "count", 0);
    const bool is_cut = wanted == 0 || wanted > MOST_CHILDREN;
    const struct item_list children = item_children(item, start, is_cut ? MOST_CHILDREN : wanted);
    VECTOR_EACH(child, &children) {
        json_array_append_new(variables, describe(adapter, *child));
    }
    if (is_cut && children.count == MOST_CHILDREN && start + MOST_CHILDREN < elements) {
        json_array_append_new(variables, json_pack("{ss so si}", "name", "...", "value",
                                                   json_sprintf("%lu more", elements - start - MOST_CHILDREN),
                                                   "variablesReference", 0));
    }
    free(children.items);
}

static json_t *describe_scope(struct adapter *adapter, const char *name, const char *hint,
                              struct item *group) {
    return json_pack("{ss ss sI sb}", "name", name, "presentationHint", hint, "variablesReference",
                     keep_item(adapter, group), "expensive", false);
}

void native_list_scopes(struct adapter *adapter, const struct shown_frame *frame, json_t *scopes) {
    const struct scope scope = scope_of(adapter, frame);
    struct viewer *viewer = open_viewer(adapter, frame);
    struct named_bindings bindings = bindings_of_variables(&scope, true);
    json_array_append_new(scopes,
                          describe_scope(adapter, "Locals", "locals", item_of_bindings(viewer, &bindings)));
    bindings.count = 0;
    for (size_t index = 0; index < COUNT_OF(register_names); index++) {
        struct binding *binding = native_bind(&scope, register_names[index]);
        if (binding != NULL) {
            VECTOR_PUSH(&bindings, (struct named_binding){register_names[index], binding});
        }
    }
    json_array_append_new(
        scopes, describe_scope(adapter, "Registers", "registers", item_of_bindings(viewer, &bindings)));
    free(bindings.items);
}

json_t *native_evaluate(struct adapter *adapter, const struct shown_frame *frame, const char *text) {
    struct binding *binding = bind_in(adapter, frame, text);
    return binding == NULL ? NULL
                           : describe(adapter, item_of_binding(open_viewer(adapter, frame), text, binding));
}

/* As in `reprise ask --if`, what cannot be evaluated, as through a null pointer, is false. */
bool native_test(struct adapter *adapter, const struct shown_frame *frame, const char *text, bool *is_true) {
    struct binding *binding = bind_in(adapter, frame, text);
    const bool is_bound = binding != NULL;
    bool truth = false;
    *is_true =
        is_bound && binding_truth(binding, session_program(adapter->session), frame->native, &truth) && truth;
    binding_free(binding);
    return is_bound;
}

bool native_locate(struct adapter *adapter, const struct shown_frame *frame, const char *text,
                   struct value_location *location) {
    struct binding *binding = bind_in(adapter, frame, text);
    const bool is_found = binding != NULL &&
                          binding_locate(binding, session_program(adapter->session), frame->native, location);
    binding_free(binding);
    return is_found;
}
