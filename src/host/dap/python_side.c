#include "host/dap/python_side.h"

#include "host/base/report.h"

#include <stdlib.h>
#include <string.h>

#define LIBRARY_DIRECTORY "/lib/python3"

static bool is_still_mapped(struct adapter *adapter, const struct program *program) {
    const struct python *python = interpreter_python(adapter->python->interpreter);
    const struct mapping *mapping = address_map_find(program->mappings, adapter->python->landmark);
    if (mapping == NULL || mapping->kind != MAPPING_FILE) {
        return false;
    }
    const struct placed_module code = modules_place(adapter->modules, mapping);
    return code.module == python->code.module && code.bias == python->code.bias;
}

struct python *python_side_find(struct adapter *adapter) {
    if (adapter->wants_native) {
        return NULL;
    }
    if (adapter->python == NULL) {
        adapter->python = heap_allocate(sizeof *adapter->python);
    }
    struct python_side *side = adapter->python;
    const struct program *program = session_program(adapter->session);
    if (side->interpreter != NULL && !is_still_mapped(adapter, program)) {
        interpreter_close(side->interpreter);
        side->interpreter = NULL;
        side->has_sought_handlers = false;
        side->marks.count = side->followed.count = 0;
    }
    if (side->interpreter == NULL) {
        bool is_unknown;
        side->interpreter = interpreter_open(adapter->modules, program, &is_unknown);
        if (is_unknown && !side->has_complained) {
            side->has_complained = true;
            report("%s", failure_text());
        }
        if (side->interpreter == NULL) {
            return NULL;
        }
        side->landmark = python_symbol(interpreter_python(side->interpreter), "PyEval_EvalCode");
    }
    struct python *python = interpreter_python(side->interpreter);
    if (!python_side_is_now(adapter, side->read_at) || side->memory.program.mappings != program->mappings) {
        still_memory_renew(&side->memory, *program);
        side->read_at = session_moment(adapter->session);
    }
    python->program = &side->memory.program;
    return python;
}

void python_side_close(struct adapter *adapter) {
    struct python_side *side = adapter->python;
    if (side != NULL) {
        interpreter_close(side->interpreter);
        trap_set_clear(&side->traps);
        free(side->library_offsets.items);
        free(side->marks.items);
        free(side->codes.items);
        free(side->followed.items);
        free(side);
        adapter->python = NULL;
    }
}

bool python_side_is_in_trace(struct adapter *adapter) {
    bool is_in = python_side_find(adapter) != NULL;
    for (uint32_t id = 1; !is_in && id <= adapter->trace->files.count; id++) {
        is_in = python_is_in(modules_get(adapter->modules, id));
    }
    return is_in && !adapter->wants_native;
}

uint64_t python_side_register(struct adapter *adapter, uint32_t tid, enum register_index index) {
    struct thread_view thread;
    return session_find_thread(adapter->session, tid, &thread) ? thread.registers.value[index] : 0;
}

uint64_t python_side_thread(struct adapter *adapter, uint32_t tid) {
    const struct python *python = python_side_find(adapter);
    const uint64_t base = python_side_register(adapter, tid, FS_BASE);
    return python == NULL || base == 0 ? 0 : python_thread(python, base);
}

uint64_t python_side_frame(struct adapter *adapter, uint32_t tid) {
    const uint64_t thread = python_side_thread(adapter, tid);
    return thread == 0 ? 0 : python_thread_frame(python_side_find(adapter), thread);
}

bool python_side_is_now(const struct adapter *adapter, struct moment moment) {
    const struct moment now = session_moment(adapter->session);
    return now.pid == moment.pid && now.time == moment.time;
}

bool python_side_is_foreign(const char *file) {
    return file == NULL || *file == '<' || interpreter_file_is_of_system(file);
}

static void learn_offset(struct adapter *adapter, uint64_t offset) {
    VECTOR_EACH(known, &adapter->python->library_offsets) {
        if (*known == offset) {
            return;
        }
    }
    VECTOR_PUSH(&adapter->python->library_offsets, offset);
    adapter->are_placed = false;
}

bool python_side_frame_is_foreign(struct adapter *adapter, uint64_t frame) {
    const struct python *python = python_side_find(adapter);
    char *file = python_text(
        python, python_word(python, python_frame_code(python, frame) + python->layout->code_file));
    const char *directory = strstr(file, LIBRARY_DIRECTORY);
    if (directory != NULL) {
        learn_offset(adapter, (uint64_t)(directory - file));
    }
    const bool is_foreign = python_side_is_foreign(file);
    free(file);
    return is_foreign;
}

/* An environment such as conda's has its own copies of the system's libraries. */
bool python_side_is_extension(const struct python *python, struct module *module) {
    if (module == NULL || module == python->code.module || module_is_of_system(module)) {
        return false;
    }
    const char *interpreter = module_path(python->code.module);
    const char *path = module_path(module);
    size_t prefix = 0;
    for (size_t index = 0; path[index] != '\0' && path[index] == interpreter[index]; index++) {
        prefix = path[index] == '/' ? index : prefix;
    }
    const bool is_beside = strncmp(path + prefix, "/lib/", strlen("/lib/")) == 0 &&
                           strncmp(interpreter + prefix, "/bin/", strlen("/bin/")) == 0;
    return !is_beside && !interpreter_file_is_of_system(path);
}

void python_side_follow(struct adapter *adapter, uint64_t frame, enum follow_reason reason) {
    const struct followed_frame added = {frame, python_frame_code(python_side_find(adapter), frame), 0,
                                         reason};
    VECTOR_EACH(known, &adapter->python->followed) {
        if (known->frame == frame) {
            *known = reason < known->reason && reason <= FOLLOW_TWICE && known->code == added.code ? *known
                                                                                                   : added;
            return;
        }
    }
    VECTOR_PUSH(&adapter->python->followed, added);
}
