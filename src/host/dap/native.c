#include "host/dap/native.h"

#include <stdlib.h>
#include <string.h>

#include "host/base/report.h"
#include "host/dap/native_steps.h"
#include "host/dap/native_values.h"
#include "host/dap/paths.h"
#include "host/dap/placements.h"
#include "host/dap/strides.h"
#include "host/values/capture.h"

/* At the first instruction of an inlined call, the user has yet to step into it. */
static const struct frame *first_entered(const struct adapter *adapter, const struct stack *stack) {
    const struct frame *frame = stack->native.items;
    while (frame->place->instance != adapter->stop.instance && frame->place->outer != NULL &&
           frame->caller != NULL) {
        frame = frame->caller;
    }
    const bool is_meant = adapter->stop.tid == stack->thread.tid && adapter->stop.instance != 0 &&
                          frame->place->instance == adapter->stop.instance;
    return is_meant ? frame : stack->native.items;
}

static void show_frames(struct adapter *adapter, struct stack *stack) {
    for (const struct frame *frame = first_entered(adapter, stack); frame != NULL; frame = frame->caller) {
        VECTOR_PUSH(&stack->shown, (struct shown_frame){.language = &native_language,
                                                        .native = frame,
                                                        .tid = stack->thread.tid,
                                                        .name = frame->is_signal ? "<signal handler called>"
                                                                                 : frame->place->function,
                                                        .file = frame->place->file,
                                                        .line = frame->place->line,
                                                        .is_foreign = !strides_is_users(adapter, frame)});
    }
}

static void search(struct adapter *adapter, struct user_breakpoint *breakpoint, struct module *module) {
    struct code_points points = {0};
    if (breakpoint->kind == BREAK_AT_LINE) {
        lookup_line(module, breakpoint->name, breakpoint->line, &points);
        if (points.count == 0) {
            lookup_line(module, basename(breakpoint->name), breakpoint->line, &points);
        }
    } else if (!module_is_of_system(module) || lookup_has_symbol(module, breakpoint->name)) {
        lookup_functions(module, breakpoint->name, &points);
    }
    VECTOR_EACH(point, &points) {
        if (breakpoint->kind != BREAK_AT_LINE || point->place->file == NULL ||
            paths_are_same(adapter, breakpoint->name, point->place->file)) {
            VECTOR_PUSH(&breakpoint->sites, (struct code_site){module, *point});
        }
    }
    free(points.items);
}

static bool has_sites_in(const struct user_breakpoint *breakpoint, const struct module *module) {
    VECTOR_EACH(site, &breakpoint->sites) {
        if (site->module == module) {
            return true;
        }
    }
    return false;
}

static struct binding *bind_condition(struct adapter *adapter, const struct user_breakpoint *breakpoint,
                                      const struct code_site *site, struct placed_module code) {
    const uint64_t offset = breakpoint->kind == BREAK_AT_LINE ? site->point.offset : site->point.body;
    const struct scope scope = {adapter->modules, session_program(adapter->session)->mappings, code, offset,
                                site->point.place};
    return native_bind(&scope, field_text(breakpoint->request, "condition"));
}

static bool has_condition(const struct user_breakpoint *breakpoint) {
    const char *text = field_text(breakpoint->request, "condition");
    return text != NULL && *text != '\0';
}

/* Names can be checked only in a module that is mapped now. It is enough that they make sense somewhere. */
static bool check_condition(struct adapter *adapter, const struct user_breakpoint *breakpoint) {
    struct expression *expression = expression_parse(field_text(breakpoint->request, "condition"));
    bool is_sound = expression != NULL;
    expression_free(expression);
    struct placed_module code;
    for (size_t index = 0; placements_next_module(adapter, &index, &code);) {
        VECTOR_EACH(site, &breakpoint->sites) {
            if (site->module == code.module) {
                struct binding *binding = bind_condition(adapter, breakpoint, site, code);
                is_sound = binding != NULL;
                binding_free(binding);
            }
            if (site->module == code.module && is_sound) {
                return true;
            }
        }
    }
    return is_sound;
}

/* A module that has no code for the line offers a later one, which will do only if no module has. */
static void keep_nearest_line(struct user_breakpoint *breakpoint) {
    breakpoint->line = UINT32_MAX;
    VECTOR_EACH(site, &breakpoint->sites) {
        breakpoint->line = (uint32_t)min_u64(breakpoint->line, site->point.line);
    }
    for (size_t index = breakpoint->sites.count; index-- > 0;) {
        if (breakpoint->sites.items[index].point.line != breakpoint->line) {
            VECTOR_REMOVE(&breakpoint->sites, index);
        }
    }
}

/* The distribution's debug information is slow to unpack, so no line is sought in it. */
static bool resolve(struct adapter *adapter, struct user_breakpoint *breakpoint) {
    const bool is_line = breakpoint->kind == BREAK_AT_LINE;
    for (uint32_t id = 1; id <= adapter->trace->files.count; id++) {
        struct module *module = modules_get(adapter->modules, id);
        if (module != NULL && !(is_line && module_is_of_system(module)) &&
            !has_sites_in(breakpoint, module)) {
            search(adapter, breakpoint, module);
        }
    }
    if (breakpoint->sites.count == 0) {
        return false;
    }
    if (is_line) {
        keep_nearest_line(breakpoint);
    }
    if (has_condition(breakpoint) && !check_condition(adapter, breakpoint)) {
        breakpoint->problem = heap_format("%s", failure_text());
    }
    return true;
}

static void place_site(struct adapter *adapter, struct user_breakpoint *breakpoint,
                       const struct code_site *site, struct placed_module code) {
    const uint64_t offset = breakpoint->kind == BREAK_AT_LINE ? site->point.offset : site->point.body;
    struct binding *binding =
        has_condition(breakpoint) ? bind_condition(adapter, breakpoint, site, code) : NULL;
    struct byte_buffer conditions = {0};
    if (binding != NULL && !capture_condition(binding, &conditions)) {
        conditions.count = 0;
    }
    placements_add(adapter, (struct placement){code.bias + offset, breakpoint, site->point.place->instance},
                   &conditions);
    binding_free(binding);
    free(conditions.items);
}

static void place(struct adapter *adapter, struct user_breakpoint *breakpoint) {
    struct placed_module code;
    for (size_t index = 0; placements_next_module(adapter, &index, &code);) {
        VECTOR_EACH(site, &breakpoint->sites) {
            if (site->module == code.module) {
                place_site(adapter, breakpoint, site, code);
            }
        }
    }
}

const struct language native_language = {.show_frames = show_frames,
                                         .resolve = resolve,
                                         .place = place,
                                         .step = native_step,
                                         .list_scopes = native_list_scopes,
                                         .evaluate = native_evaluate,
                                         .test = native_test,
                                         .locate = native_locate};
