#include "host/ask/syscalls/filter.h"

#include "host/base/report.h"
#include "host/base/suggest.h"
#include "host/values/capture.h"
#include "host/values/expression.h"

#include <stdlib.h>
#include <string.h>

#define MOST_PLACES 256

/* The condition as it is bound at one syscall instruction. */
struct placed_condition {
    uint32_t layout;
    uint64_t pc;
    struct binding *binding; /* NULL if its names are not known there */
};

static bool add_name(struct filter *filter, const char *name) {
    struct suggestion suggestion = {.typed = name};
    bool is_known = false;
    for (uint32_t number = 0; number < CAPTURED_SYSCALLS; number++) {
        const bool is_legacy = strcmp(call_name(number | LEGACY_SYSCALL_BIT), name) == 0;
        const char *candidate = call_name(number);
        filter->is_named[number] |= strcmp(candidate, name) == 0;
        filter->is_named_legacy[number] |= is_legacy;
        is_known |= is_legacy || strcmp(candidate, name) == 0;
        if (strncmp(candidate, "syscall_", strlen("syscall_")) != 0) {
            suggestion_consider(&suggestion, candidate);
        }
    }
    if (!is_known && suggestion.best != NULL) {
        return failure("there is no syscall '%s'; did you mean '%s'?", name, suggestion.best);
    }
    return is_known || failure("there is no syscall '%s'; `man 2 syscalls` lists them", name);
}

static bool add_names(struct filter *filter, const char *list) {
    char *copy = heap_format("%s", list);
    bool are_known = true;
    for (char *rest = copy; are_known && rest != NULL;) {
        are_known = add_name(filter, strsep(&rest, ","));
    }
    free(copy);
    return are_known;
}

/* One that needs no names and no memory can be tested from the log. */
static struct binding *bind_to_registers(const struct expression *condition, struct modules *modules) {
    static const struct address_map no_mappings;
    static const struct place nowhere;
    const struct scope scope = {.modules = modules, .mappings = &no_mappings, .place = &nowhere};
    struct binding *binding = binding_of_expression(condition, &scope);
    struct byte_buffer code = {0};
    bool needs_vectors = false;
    if (binding != NULL &&
        (!capture_plan(binding, &code, &needs_vectors) || code.count > 0 || needs_vectors)) {
        binding_free(binding);
        binding = NULL;
    }
    free(code.items);
    return binding;
}

bool filter_open(struct filter *filter, struct inquiry *inquiry) {
    const struct question *question = inquiry->question;
    filter->has_names = question->name != NULL;
    filter->path = question->path != NULL ? files_join(".", question->path) : NULL;
    if ((filter->has_names && !add_names(filter, question->name)) ||
        (question->condition != NULL &&
         (filter->condition = expression_parse(question->condition)) == NULL)) {
        return inquiry_fail(inquiry, INQUIRY_BAD_QUESTION);
    }
    if (filter->condition != NULL) {
        filter->on_registers = bind_to_registers(filter->condition, inquiry->modules);
    }
    return true;
}

static void forget_places(struct filter *filter) {
    VECTOR_EACH(placed, &filter->placed) {
        if (placed->binding != NULL) {
            binding_free(placed->binding);
        }
    }
    filter->placed.count = 0;
}

void filter_close(struct filter *filter, struct inquiry *inquiry) {
    if (filter->binding_error != NULL && filter->was_bound) {
        inquiry_note(inquiry, "calls are left out where the condition has no meaning: %s",
                     filter->binding_error);
    } else if (filter->binding_error != NULL) {
        failure_note("%s", filter->binding_error);
        inquiry_fail(inquiry, INQUIRY_BAD_QUESTION);
    }
    forget_places(filter);
    if (filter->on_registers != NULL) {
        binding_free(filter->on_registers);
    }
    if (filter->condition != NULL) {
        expression_free(filter->condition);
    }
    free(filter->placed.items);
    free(filter->binding_error);
    free(filter->path);
}

bool filter_admits(const struct filter *filter, uint32_t number) {
    const uint32_t index = number & ~LEGACY_SYSCALL_BIT;
    const bool *is_named = index == number ? filter->is_named : filter->is_named_legacy;
    return (!filter->has_names || (index < CAPTURED_SYSCALLS && is_named[index])) &&
           (filter->path == NULL || file_calls_names_files(number));
}

/* Whether one is the other; or is relative, and the other's last components. */
static bool is_ending_of(const char *ending, const char *path) {
    const size_t length = strlen(path);
    const size_t skipped = length - min_u64(strlen(ending), length);
    return strcmp(path + skipped, ending) == 0 &&
           (skipped == 0 || (*ending != '/' && path[skipped - 1] == '/'));
}

static bool matches(const char *wanted, const struct file *file) {
    return file != NULL &&
           (is_ending_of(wanted, file->path) || (*wanted == '/' && is_ending_of(file->path, wanted)));
}

bool filter_matches_files(const struct filter *filter, const struct call *call,
                          const struct call_files *files) {
    bool is_match = filter->path == NULL || matches(filter->path, files->main);
    for (size_t index = 0; !is_match && index < MOST_ARGUMENTS; index++) {
        is_match =
            call->signature.kinds[index] != DIRECTORY && matches(filter->path, files->of_argument[index]);
    }
    return is_match;
}

static struct binding *bind_here(struct filter *filter, struct walk *walk,
                                 const struct registers *registers) {
    struct placed_condition here = {.layout = walk->tour.hooks.layout, .pc = registers->value[RIP]};
    VECTOR_EACH(placed, &filter->placed) {
        if (placed->layout == here.layout && placed->pc == here.pc) {
            return placed->binding;
        }
    }
    if (filter->placed.count == MOST_PLACES) {
        forget_places(filter);
    }
    const struct program program = walk_program(walk);
    struct frames frames = {0};
    frames_unwind(walk->inquiry->modules, &program, registers, NULL, 1, &frames);
    const struct scope scope = scope_of_frame(walk->inquiry->modules, program.mappings, frames.items);
    here.binding = binding_of_expression(filter->condition, &scope);
    free(frames.items);
    filter->was_bound |= here.binding != NULL;
    if (here.binding == NULL) {
        free(filter->binding_error);
        filter->binding_error = heap_format("%s", failure_text());
    }
    VECTOR_PUSH(&filter->placed, here);
    return here.binding;
}

bool filter_holds(struct filter *filter, struct walk *walk, const struct registers *registers) {
    if (filter->condition == NULL) {
        return true;
    }
    const struct binding *binding =
        filter->on_registers != NULL ? filter->on_registers : bind_here(filter, walk, registers);
    const struct program program = walk_program(walk);
    const struct frame frame = {
        .address = registers->value[RIP], .registers = *registers, .known = ALL_REGISTERS};
    bool truth = false;
    if (binding != NULL && !binding_truth(binding, &program, &frame, &truth)) {
        inquiry_note(walk->inquiry, "calls are left out where the condition cannot be evaluated: %s",
                     failure_text());
        return false;
    }
    return truth;
}
