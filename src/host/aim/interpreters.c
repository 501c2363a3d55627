#include "host/aim/interpreters.h"

#include "host/languages/python_dispatch.h"
#include "host/replay/engine/memory.h"

static size_t read_replica(void *replica, uint64_t address, void *bytes, size_t size) {
    return memory_read(replica, address, bytes, size);
}

/* CPython gives its lock up only as a function begins, after a call of C, and as a loop goes round. */
static bool leads_to_switch(const struct python_layout *layout, size_t opcode) {
    const char role = layout->roles[opcode];
    return layout->actions[opcode] == ACTION_CALL || layout->actions[opcode] == ACTION_PREPARE_CALL ||
           role == ROLE_JUMP_BACKWARD || role == ROLE_JUMP_ABSOLUTE;
}

static void add_place(struct interpreter_places *places, uint64_t offset) {
    for (uint32_t index = 0; index < places->count; index++) {
        if (places->offsets[index] == offset) {
            return;
        }
    }
    places->offsets[places->count++] = offset;
}

bool interpreters_meet(struct lesson *lesson, struct hooks *hooks, const struct code_group *group,
                       struct placed_module code) {
    _Static_assert(PYTHON_OPCODES <= MAX_AIMS, "each opcode may have a place");
    if (!python_is_in(code.module)) {
        return false;
    }
    const struct program program = {read_replica, hooks->replica, &hooks->replica->auxiliary_vector,
                                    &hooks->replica->map};
    const struct mapping *text = &group->mapping;
    struct python python;
    const bool is_known = python_open(&python, &program, code) && python_find_handlers(&python);
    if (is_known && lesson->interpreter.count == 0) {
        lesson->interpreter.file = group->file;
        for (size_t opcode = 0; opcode < PYTHON_OPCODES; opcode++) {
            if (leads_to_switch(python.layout, opcode) &&
                python.handlers[opcode] - text->start < text->end - text->start) {
                add_place(&lesson->interpreter, text->offset + (python.handlers[opcode] - text->start));
            }
        }
    }
    python_close(&python);
    return is_known;
}
