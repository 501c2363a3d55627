#include "host/dap/breaking.h"

#include <stdlib.h>
#include <string.h>

#include "host/base/report.h"
#include "host/dap/hits.h"
#include "host/dap/present.h"

#define MOST_IN_REQUEST 1024
#define FAULT_SIGNALS                                                                                        \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |                    \
     SIGNAL_BIT(SIGABRT) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS))

static const struct filter {
    const char *name;
    const char *label;
    uint64_t signals;
    const char *function;
} filters[] = {
    {"faults", "Faults and aborts", FAULT_SIGNALS, NULL},
    {"signals", "All signals", UINT64_MAX, NULL},
    {"throw", "C++ throw", 0, "__cxa_throw"},
    {"panic", "Rust panic", 0, "rust_panic"},
    {"raise", "Python exception", 0, "PyTraceBack_Here"},
};

static void free_breakpoint(struct user_breakpoint *breakpoint) {
    json_decref(breakpoint->request);
    free(breakpoint->name);
    free(breakpoint->problem);
    free(breakpoint->sites.items);
    free(breakpoint);
}

void breaking_free(struct adapter *adapter) {
    VECTOR_EACH(breakpoint, &adapter->breakpoints) {
        free_breakpoint(*breakpoint);
    }
    free(adapter->breakpoints.items);
    free(adapter->placements.items);
    free(adapter->loader_hooks.items);
    trap_set_clear(&adapter->traps);
}

/* A dataId is ADDRESS/SIZE/MASK. */
static bool read_watch(struct user_breakpoint *breakpoint) {
    const char *text = field_text(breakpoint->request, "dataId");
    uint64_t *const parts[] = {&breakpoint->watch.address, &breakpoint->watch.size, &breakpoint->mask};
    for (size_t index = 0; text != NULL && index < COUNT_OF(parts); index++) {
        char *end;
        *parts[index] = strtoull(text, &end, 0);
        text = end > text && *end == (index + 1 < COUNT_OF(parts) ? '/' : '\0') ? end + 1 : NULL;
    }
    if (field_is(breakpoint->request, "accessType", "read")) {
        breakpoint->watch.kind = WATCH_READ;
    } else if (field_is(breakpoint->request, "accessType", "readWrite")) {
        breakpoint->watch.kind = WATCH_ACCESS;
    }
    return (text != NULL && breakpoint->watch.size - 1 < UINT64_MAX - breakpoint->watch.address) ||
           failure("`dataId` must be one that `dataBreakpointInfo` gave");
}

static bool find_code(struct adapter *adapter, struct user_breakpoint *breakpoint) {
    const json_int_t line = field_number(breakpoint->request, "line", -1);
    if (breakpoint->kind == BREAK_AT_LINE && (line < adapter->first_line || line >= INT32_MAX)) {
        return failure("a breakpoint needs the number of a `line`");
    }
    if (*breakpoint->name == '\0') {
        return failure("a breakpoint needs the `name` of a function");
    }
    breakpoint->line = breakpoint->kind == BREAK_AT_LINE ? (uint32_t)(line + 1 - adapter->first_line) : 0;
    if (adapter->session == NULL) {
        return failure("no trace is open yet");
    }
    for (const struct language *const *language = adapter->languages; *language != NULL; language++) {
        if ((*language)->resolve(adapter, breakpoint)) {
            breakpoint->language = *language;
            return true;
        }
    }
    return breakpoint->kind == BREAK_AT_LINE
               ? failure(
                     "the recording has no code for this line or a later one; was the file built with -g?")
               : failure("the recording has no function `%s`", breakpoint->name);
}

static void resolve(struct adapter *adapter, struct user_breakpoint *breakpoint) {
    const char *count = field_text(breakpoint->request, "hitCondition");
    bool is_sound = count == NULL || *count == '\0' || hits_check_count(count);
    free(breakpoint->problem);
    breakpoint->problem = NULL;
    breakpoint->sites.count = 0;
    if (breakpoint->kind == BREAK_ON_DATA) {
        is_sound = is_sound && read_watch(breakpoint);
    } else if (breakpoint->kind == BREAK_AT_ADDRESS) {
        is_sound = is_sound &&
                   field_address(breakpoint->request, "instructionReference", &breakpoint->watch.address);
    } else {
        is_sound = is_sound && find_code(adapter, breakpoint);
    }
    if (!is_sound) {
        breakpoint->problem = heap_format("%s", failure_text());
    }
}

static json_t *describe(const struct adapter *adapter, const struct user_breakpoint *breakpoint) {
    json_t *described =
        json_pack("{sI sb so*}", "id", (json_int_t)breakpoint->id, "verified", breakpoint->problem == NULL,
                  "message", breakpoint->problem == NULL ? NULL : json_text(breakpoint->problem));
    if (breakpoint->line != 0) {
        json_object_set_new(described, "line",
                            json_integer(breakpoint->line - 1 + (uint32_t)adapter->first_line));
        json_object_set_new(
            described, "source",
            json_pack("{ss ss}", "name", basename(breakpoint->name), "path", breakpoint->name));
    }
    return described;
}

void breaking_tell_of_change(struct adapter *adapter, const struct user_breakpoint *breakpoint) {
    wire_event(&adapter->wire, "breakpoint",
               json_pack("{ss so}", "reason", "changed", "breakpoint", describe(adapter, breakpoint)));
}

void breaking_resolve_waiting(struct adapter *adapter) {
    VECTOR_EACH(each, &adapter->breakpoints) {
        resolve(adapter, *each);
        if ((*each)->kind != BREAK_ON_THROW) {
            breaking_tell_of_change(adapter, *each);
        }
    }
}

/* One that the editor sends again is kept, with its count of hits. */
static struct user_breakpoint *obtain(struct adapter *adapter, struct user_breakpoint **old, size_t old_count,
                                      enum breakpoint_kind kind, const char *path, json_t *request) {
    for (size_t index = 0; index < old_count; index++) {
        struct user_breakpoint *kept = old[index];
        if (kept != NULL && json_equal(kept->request, request)) {
            old[index] = NULL;
            return kept;
        }
    }
    const char *name = path != NULL ? path : field_text(request, "name");
    struct user_breakpoint *breakpoint = heap_allocate(sizeof *breakpoint);
    *breakpoint = (struct user_breakpoint){.kind = kind,
                                           .id = ++adapter->last_breakpoint,
                                           .request = json_incref(request),
                                           .name = heap_format("%s", name != NULL ? name : "")};
    resolve(adapter, breakpoint);
    return breakpoint;
}

/* Replaces all of one kind, or for lines all of one file. */
static json_t *replace(struct adapter *adapter, enum breakpoint_kind kind, const char *path,
                       const json_t *requests) {
    if ((requests != NULL && !json_is_array(requests)) || json_array_size(requests) > MOST_IN_REQUEST) {
        failure_note("`breakpoints` must be an array of at most %d", MOST_IN_REQUEST);
        return NULL;
    }
    VECTOR(struct user_breakpoint *) old = {0};
    for (size_t index = adapter->breakpoints.count; index-- > 0;) {
        struct user_breakpoint *each = adapter->breakpoints.items[index];
        if (each->kind == kind && (path == NULL || strcmp(each->name, path) == 0)) {
            VECTOR_PUSH(&old, each);
            VECTOR_REMOVE(&adapter->breakpoints, index);
        }
    }
    json_t *described = json_array();
    for (size_t index = 0; index < json_array_size(requests); index++) {
        struct user_breakpoint *breakpoint =
            obtain(adapter, old.items, old.count, kind, path, json_array_get(requests, index));
        VECTOR_PUSH(&adapter->breakpoints, breakpoint);
        json_array_append_new(described, describe(adapter, breakpoint));
    }
    VECTOR_EACH(each, &old) {
        if (*each != NULL) {
            free_breakpoint(*each);
        }
    }
    free(old.items);
    adapter->are_placed = false;
    return json_pack("{so}", "breakpoints", described);
}

json_t *breaking_set_lines(struct adapter *adapter, const json_t *arguments) {
    const char *path = field_text(json_object_get(arguments, "source"), "path");
    if (path == NULL || *path == '\0') {
        failure_note("`source` needs a `path`");
        return NULL;
    }
    return replace(adapter, BREAK_AT_LINE, path, json_object_get(arguments, "breakpoints"));
}

json_t *breaking_set_functions(struct adapter *adapter, const json_t *arguments) {
    return replace(adapter, BREAK_AT_FUNCTION, NULL, json_object_get(arguments, "breakpoints"));
}

json_t *breaking_set_instructions(struct adapter *adapter, const json_t *arguments) {
    return replace(adapter, BREAK_AT_ADDRESS, NULL, json_object_get(arguments, "breakpoints"));
}

json_t *breaking_set_data(struct adapter *adapter, const json_t *arguments) {
    return replace(adapter, BREAK_ON_DATA, NULL, json_object_get(arguments, "breakpoints"));
}

json_t *breaking_offer_filters(struct adapter *adapter) {
    json_t *offered = json_array();
    for (size_t index = 0; index < COUNT_OF(filters); index++) {
        json_array_append_new(offered, json_pack("{ss ss sb}", "filter", filters[index].name, "label",
                                                 filters[index].label, "default", index == 0));
    }
    adapter->traps.passed_signals = ~filters[0].signals;
    return offered;
}

json_t *breaking_set_exceptions(struct adapter *adapter, const json_t *arguments) {
    const json_t *names = json_object_get(arguments, "filters");
    json_t *functions = json_array();
    adapter->traps.passed_signals = UINT64_MAX;
    for (const struct filter *filter = filters; filter < filters + COUNT_OF(filters); filter++) {
        bool is_wanted = false;
        for (size_t index = 0; index < json_array_size(names); index++) {
            const char *name = json_string_value(json_array_get(names, index));
            is_wanted |= name != NULL && strcmp(name, filter->name) == 0;
        }
        adapter->traps.passed_signals &= is_wanted ? ~filter->signals : UINT64_MAX;
        if (is_wanted && filter->function != NULL) {
            json_array_append_new(functions,
                                  json_pack("{ss ss}", "name", filter->function, "label", filter->label));
        }
    }
    json_decref(replace(adapter, BREAK_ON_THROW, NULL, functions));
    json_decref(functions);
    return json_object();
}

static bool locate(struct adapter *adapter, const json_t *arguments, struct value_location *location) {
    const char *name = field_text(arguments, "name");
    if (name == NULL) {
        return failure("a data breakpoint needs a `name`");
    }
    if (field_flag(arguments, "asAddress")) {
        *location = (struct value_location){.size = (uint64_t)field_number(arguments, "bytes", 1)};
        return field_address(arguments, "name", &location->address);
    }
    if (field_number(arguments, "variablesReference", 0) != 0) {
        struct handle handle;
        return present_handle(adapter, arguments, &handle) &&
               (handle.locate != NULL ? handle.locate(handle.object, name, location)
                                      : failure("this value cannot be watched"));
    }
    const struct shown_frame *frame = present_frame(adapter, arguments);
    return frame != NULL &&
           (frame->language->locate != NULL ? frame->language->locate(adapter, frame, name, location)
                                            : failure("this value cannot be watched"));
}

json_t *breaking_describe_data(struct adapter *adapter, const json_t *arguments) {
    struct value_location location;
    if (!locate(adapter, arguments, &location) ||
        !(location.kind == VALUE_IN_MEMORY ||
          failure("the value is in a register, and only memory can be watched"))) {
        return json_pack("{sn so}", "dataId", "description", json_text(failure_text()));
    }
    return json_pack("{so so s[sss] sb}", "dataId",
                     json_sprintf("0x%lx/%lu/0x%lx", location.address, location.size, location.mask),
                     "description",
                     json_sprintf("%s (%lu bytes at 0x%lx)", field_text(arguments, "name"), location.size,
                                  location.address),
                     "accessTypes", "write", "read", "readWrite", "canPersist", false);
}
