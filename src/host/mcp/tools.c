#include "host/mcp/tools.h"

#include "host/base/report.h"
#include "host/base/suggest.h"

#include <stdlib.h>
#include <string.h>

#define USUAL_ROWS 50
#define MOST_ROWS 1000
#define USUAL_SECONDS 60
#define MOST_TEXTS 4096

#define FOR_EACH_PARAMETER(item, tool)                                                                       \
    for (const struct parameter *const *item /* NOLINT(bugprone-macro-parentheses) */ = (tool)->parameters;  \
         (item) < (tool)->parameters + MOST_PARAMETERS && *(item) != NULL; (item)++)

static const char *const type_names[] = {
    [TYPE_TEXT] = "string", [TYPE_TEXTS] = "array", [TYPE_NUMBER] = "integer", [TYPE_SWITCH] = "boolean"};

static json_t *describe_tool(const struct tool *tool) {
    json_t *properties = json_object();
    json_t *required = json_array();
    FOR_EACH_PARAMETER(item, tool) {
        const struct parameter *parameter = *item;
        json_object_set_new(
            properties, parameter->name,
            json_pack("{ss ss so*}", "type", type_names[parameter->type], "description",
                      parameter->description, "items",
                      parameter->type == TYPE_TEXTS ? json_pack("{ss}", "type", "string") : NULL));
        if (parameter->is_required) {
            json_array_append_new(required, json_string(parameter->name));
        }
    }
    return json_pack("{ss ss s{ss so so sb} s{sb sb}}", "name", tool->name, "description", tool->description,
                     "inputSchema", "type", "object", "properties", properties, "required", required,
                     "additionalProperties", false, "annotations", "readOnlyHint", !tool->runs_program,
                     "openWorldHint", tool->runs_program);
}

json_t *tools_list(bool may_run_programs) {
    json_t *tools = json_array();
    for (const struct tool *tool = catalog_of_tools; tool->name != NULL; tool++) {
        if (may_run_programs || !tool->runs_program) {
            json_array_append_new(tools, describe_tool(tool));
        }
    }
    return tools;
}

static bool is_of_type(json_t *value, enum parameter_type type) {
    switch (type) {
    case TYPE_TEXT: /* a pid is often given as a number */
        return json_is_string(value) || json_is_integer(value);
    case TYPE_NUMBER:
        return json_is_integer(value) && json_integer_value(value) >= 0 &&
               json_integer_value(value) <= INT32_MAX;
    case TYPE_SWITCH:
        return json_is_boolean(value);
    default:
        for (size_t index = 0; index < json_array_size(value); index++) {
            if (!json_is_string(json_array_get(value, index))) {
                return false;
            }
        }
        return json_is_array(value) && json_array_size(value) <= MOST_TEXTS;
    }
}

static bool check_argument(const struct tool *tool, const char *name, json_t *value) {
    static const char *const expectations[] = {[TYPE_TEXT] = "a string",
                                               [TYPE_TEXTS] = "an array of strings",
                                               [TYPE_NUMBER] = "a whole number that is not negative",
                                               [TYPE_SWITCH] = "true or false"};
    struct suggestion suggestion = {.typed = name};
    FOR_EACH_PARAMETER(item, tool) {
        if (strcmp((*item)->name, name) == 0) {
            return json_is_null(value) || is_of_type(value, (*item)->type) ||
                   failure("`%s` must be %s", name, expectations[(*item)->type]);
        }
        suggestion_consider(&suggestion, (*item)->name);
    }
    return suggestion.best != NULL
               ? failure("`%s` has no parameter `%.100s`; did you mean `%s`?", tool->name, name,
                         suggestion.best)
               : failure("`%s` has no parameter `%.100s`; see its input schema", tool->name, name);
}

static json_t *given(json_t *arguments, const char *name) {
    json_t *value = json_object_get(arguments, name);
    return json_is_null(value) ? NULL : value;
}

static bool check_arguments(const struct tool *tool, json_t *arguments) {
    const char *name;
    json_t *value;
    json_object_foreach(arguments, name, value) {
        if (!check_argument(tool, name, value)) {
            return false;
        }
    }
    FOR_EACH_PARAMETER(item, tool) {
        if ((*item)->is_required && given(arguments, (*item)->name) == NULL) {
            return failure("`%s` needs `%s`: %s", tool->name, (*item)->name, (*item)->description);
        }
    }
    return true;
}

static char *text_of(json_t *value) {
    return json_is_integer(value) ? heap_format("%lld", json_integer_value(value))
                                  : heap_format("%s", json_string_value(value));
}

/* A value is joined to its flag, and operands follow `--`, so none can pass for a flag. */
static void add_words(struct tool_call *call, const struct parameter *parameter, json_t *value) {
    if (parameter->type == TYPE_SWITCH) {
        if (json_is_true(value)) {
            VECTOR_PUSH(&call->words, heap_format("%s", parameter->flag));
        }
        return;
    }
    for (size_t index = 0; index < (json_is_array(value) ? json_array_size(value) : 1); index++) {
        char *text = text_of(json_is_array(value) ? json_array_get(value, index) : value);
        VECTOR_PUSH(&call->words, heap_format("%s%s%s", parameter->flag != NULL ? parameter->flag : "",
                                              parameter->flag != NULL ? "=" : "", text));
        free(text);
    }
}

static bool choose_page(json_t *arguments, struct tool_call *call) {
    json_t *limit = given(arguments, "limit");
    char *cursor =
        given(arguments, "cursor") != NULL ? text_of(given(arguments, "cursor")) : heap_format("0");
    char *end;
    call->first_row = strtoul(cursor, &end, 10);
    call->row_count = limit != NULL ? (uint64_t)json_integer_value(limit) : USUAL_ROWS;
    const bool is_sound = *cursor >= '0' && *cursor <= '9' && *end == '\0' && call->first_row <= INT32_MAX;
    free(cursor);
    call->row_count = call->row_count < MOST_ROWS ? call->row_count : MOST_ROWS;
    return (is_sound ||
            failure("that cursor is not one of ours; give the `nextCursor` of the page before, or none")) &&
           (call->row_count > 0 || failure("`limit` must be at least 1"));
}

static bool make_call(const struct tool *tool, json_t *arguments, struct tool_call *call) {
    call->output = json_is_true(given(arguments, "leaks")) ? OUTPUT_LIMITED_ROWS : tool->output;
    call->runs_program = tool->runs_program;
    call->directory = given(arguments, "directory") != NULL ? text_of(given(arguments, "directory")) : NULL;
    if (call->output == OUTPUT_OF_PROGRAM) {
        call->seconds = given(arguments, "seconds") != NULL
                            ? (uint64_t)json_integer_value(given(arguments, "seconds"))
                            : USUAL_SECONDS;
    }
    if (strcmp(tool->name, "heap") == 0 &&
        (given(arguments, "expression") == NULL) == (call->output == OUTPUT_OBJECT)) {
        return failure("`heap` takes either `expression` or `leaks`");
    }
    if (!choose_page(arguments, call)) {
        return false;
    }
    for (const char *const *word = tool->command; *word != NULL; word++) {
        VECTOR_PUSH(&call->words, heap_format("%s", *word));
    }
    if (call->output == OUTPUT_LIMITED_ROWS) {
        VECTOR_PUSH(&call->words, heap_format("--limit=%lu", call->first_row + call->row_count + 1));
    }
    FOR_EACH_PARAMETER(item, tool) {
        if ((*item)->flag != NULL && *(*item)->flag != '\0' && given(arguments, (*item)->name) != NULL) {
            add_words(call, *item, given(arguments, (*item)->name));
        }
    }
    VECTOR_PUSH(&call->words, heap_format("--"));
    FOR_EACH_PARAMETER(item, tool) {
        if ((*item)->flag == NULL && given(arguments, (*item)->name) != NULL) {
            add_words(call, *item, given(arguments, (*item)->name));
        }
    }
    return true;
}

enum tool_verdict tools_prepare(const char *name, json_t *arguments, bool may_run_programs,
                                struct tool_call *call) {
    *call = (struct tool_call){0};
    for (const struct tool *tool = catalog_of_tools; tool->name != NULL; tool++) {
        if (strcmp(tool->name, name) == 0 && tool->runs_program && !may_run_programs) {
            failure_note("`%s` runs a program, and is offered only by `reprise ask --mcp --allow-run`", name);
            return TOOL_IS_UNKNOWN;
        }
        if (strcmp(tool->name, name) == 0) {
            return check_arguments(tool, arguments) && make_call(tool, arguments, call)
                       ? TOOL_IS_READY
                       : TOOL_HAS_BAD_ARGUMENTS;
        }
    }
    failure_note("there is no tool '%.100s'; tools/list has them all", name);
    return TOOL_IS_UNKNOWN;
}

void tool_call_free(struct tool_call *call) {
    name_list_free(&call->words);
    free(call->directory);
}
