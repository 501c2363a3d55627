#include "host/languages/interpreter.h"

#include "host/languages/python_dispatch.h"
#include "host/languages/python_expression.h"
#include "host/languages/python_repr.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct interpreter {
    struct python python;
    bool has_sought_handlers;
};

struct interpreter *interpreter_open(struct modules *modules, const struct program *program,
                                     bool *is_unknown) {
    *is_unknown = false;
    for (size_t index = 0; index < program->mappings->count; index++) {
        const struct mapping *mapping = &program->mappings->entries[index];
        if (mapping->kind != MAPPING_FILE || (mapping->protection & PROT_EXEC) == 0 ||
            !python_is_in(modules_get(modules, mapping->id))) {
            continue;
        }
        struct interpreter *interpreter = heap_allocate(sizeof *interpreter);
        if (python_open(&interpreter->python, program, modules_place(modules, mapping))) {
            return interpreter;
        }
        interpreter_close(interpreter);
        *is_unknown = true;
        break;
    }
    return NULL;
}

void interpreter_close(struct interpreter *interpreter) {
    if (interpreter != NULL) {
        python_close(&interpreter->python);
        free(interpreter);
    }
}

bool interpreter_file_is_of_system(const char *file) {
    return strstr(file, "/lib/python3") != NULL || strstr(file, "/lib64/python3") != NULL ||
           strncmp(file, "<frozen ", strlen("<frozen ")) == 0;
}

struct python *interpreter_python(struct interpreter *interpreter) {
    return &interpreter->python;
}

static uint32_t innermost_unit(struct interpreter *interpreter, uint64_t thread,
                               const struct registers *registers) {
    struct python *python = &interpreter->python;
    if (!interpreter->has_sought_handlers) {
        interpreter->has_sought_handlers = true;
        (void)python_find_handlers(python);
    }
    return python_unit_being_dispatched(python, python_thread_frame(python, thread), registers);
}

/* What starts a thread or the program lies outside every interpreted frame, and is as dull as the
 * interpreter. */
static bool is_plumbing(const struct python *python, const struct frame *frame, bool is_outside) {
    return frame->code.module == python->code.module ||
           (is_outside && frame->code.module != NULL && module_is_of_system(frame->code.module));
}

void interpreter_merge_frames(struct interpreter *interpreter, const struct registers *registers,
                              bool keeps_own, size_t most, struct frames *frames) {
    struct python *python = &interpreter->python;
    const uint64_t thread = python_thread(python, registers->value[FS_BASE]);
    struct frames interpreted = {0};
    if (thread != 0) {
        python_thread_frames(python, thread, innermost_unit(interpreter, thread, registers), most,
                             &interpreted);
    }
    if (interpreted.count == 0) {
        frames->is_cut |= frames->count > most;
        frames->count = min_u64(frames->count, most);
        return;
    }
    struct frames merged = {0};
    size_t next = 0;
    VECTOR_EACH(frame, frames) {
        /* Frames whose place is not known, as past the limit, go with the next call of the interpreter. */
        while (next < interpreted.count && frame->code.module == python->code.module &&
               interpreted.items[next].cfa < frame->cfa) {
            VECTOR_PUSH(&merged, interpreted.items[next++]);
        }
        if (keeps_own || !is_plumbing(python, frame, next == interpreted.count)) {
            VECTOR_PUSH(&merged, *frame);
        }
    }
    while (next < interpreted.count) {
        VECTOR_PUSH(&merged, interpreted.items[next++]);
    }
    merged.is_cut = frames->is_cut || interpreted.is_cut || merged.count > most;
    merged.count = min_u64(merged.count, most);
    /* A native frame's caller is for finding its arguments, and must be its real one. */
    for (size_t index = 0; index < merged.count; index++) {
        struct frame *frame = &merged.items[index];
        frame->caller = index + 1 < merged.count && frame->caller != NULL &&
                                frame->caller->address == frame[1].address &&
                                frame->caller->cfa == frame[1].cfa
                            ? frame + 1
                            : NULL;
    }
    free(frames->items);
    free(interpreted.items);
    *frames = merged;
}

void interpreter_variables(struct interpreter *interpreter, const struct frame *frame,
                           struct named_objects *variables) {
    python_frame_variables(&interpreter->python, frame->activation, PYTHON_BOUND_VARIABLES, variables);
}

void interpreter_children(struct interpreter *interpreter, struct language_object object, size_t most,
                          struct named_objects *children) {
    const struct python *python = &interpreter->python;
    const struct python_entries entries = python_entries_of(python, object.address, most);
    VECTOR_EACH(entry, &entries) {
        struct byte_buffer name = {0};
        VECTOR_PUSH(&name, '[');
        python_repr(python,
                    (struct language_object){entry->key != 0 ? OBJECT_IN_MEMORY : OBJECT_INTEGER,
                                             .address = entry->key, .integer = entry - entries.items},
                    &name);
        byte_buffer_append(&name, "]", sizeof "]");
        named_objects_add(children, (char *)name.items, python_object_in(python, entry->slot));
    }
    free(entries.items);
    python_attributes(python, object.address, children);
}

bool interpreter_evaluate(struct interpreter *interpreter, const struct frame *frame, const char *expression,
                          struct language_object *result) {
    return python_evaluate(&interpreter->python, frame->activation, expression, result);
}

bool interpreter_is_true(struct interpreter *interpreter, struct language_object object) {
    return python_is_true(&interpreter->python, object);
}

struct language_object interpreter_object_of_word(struct interpreter *interpreter, uint64_t word) {
    (void)interpreter;
    return (struct language_object){.address = word & ~3UL};
}

void interpreter_print(struct interpreter *interpreter, struct language_object object,
                       struct byte_buffer *text) {
    python_repr(&interpreter->python, object, text);
}

char *interpreter_type_name(struct interpreter *interpreter, struct language_object object) {
    static const char *const names[] = {[OBJECT_INTEGER] = "int",
                                        [OBJECT_REAL] = "float",
                                        [OBJECT_TEXT] = "str",
                                        [OBJECT_TRUTH] = "bool",
                                        [OBJECT_NOTHING] = "NoneType"};
    const struct python *python = &interpreter->python;
    return object.kind == OBJECT_IN_MEMORY
               ? python_type_name(python, python_type_of(python, object.address), false)
               : heap_format("%s", names[object.kind]);
}

uint64_t interpreter_instruction_pointer(struct interpreter *interpreter, const struct frame *frame,
                                         size_t *size) {
    return python_frame_pointer(&interpreter->python, frame->activation, size);
}

uint32_t interpreter_line_of_pointer(struct interpreter *interpreter, const struct frame *frame,
                                     uint64_t value) {
    const struct python *python = &interpreter->python;
    struct python_code code;
    uint32_t line = 0;
    if (python_code_read(python, python_frame_code(python, frame->activation), &code)) {
        python_code_read_lines(python, &code);
        line = code.lines[python_unit_of_pointer(python, &code, value)];
    }
    python_code_free(&code);
    return line;
}
