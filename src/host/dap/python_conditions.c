#include "host/dap/python_conditions.h"

#include "core/base/agent_opcodes.h"

#include <stdlib.h>
#include <string.h>

#define MOST_LIBRARY_OFFSETS 16

/* In a str's header, in every version. */
enum { TEXT_STATE = 32, TEXT_IS_ASCII = 0x40 };

#define EMIT(code, ...) byte_buffer_append(code, (uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void push(struct byte_buffer *code, uint64_t number) {
    const uint64_t big_endian = __builtin_bswap64(number);
    EMIT(code, OP_CONSTANT_64);
    byte_buffer_append(code, &big_endian, sizeof big_endian);
}

static void push_register(struct byte_buffer *code, enum register_index index) {
    static const uint8_t first_eight[] = AGENT_FIRST_EIGHT_REGISTERS;
    const uint8_t *found = memchr(first_eight, (int)index, sizeof first_eight);
    EMIT(code, OP_REGISTER, 0, (uint8_t)(found != NULL ? found - first_eight : AGENT_FS_BASE));
}

static void load(struct byte_buffer *code, uint64_t offset, enum agent_opcode how) {
    push(code, offset);
    EMIT(code, OP_ADD, (uint8_t)how);
}

/* Pops a value, and unless that is true ends with `answer`. */
static void end_unless(struct byte_buffer *code, bool answer) {
    const size_t next = code->count + sizeof((uint8_t[]){OP_IF_GOTO, 0, 0, OP_CONSTANT_8, 0, OP_END});
    EMIT(code, OP_IF_GOTO, (uint8_t)(next >> 8), (uint8_t)next, OP_CONSTANT_8, answer, OP_END);
}

static void finish(struct byte_buffer *code, struct byte_buffer *conditions) {
    EMIT(code, OP_END);
    byte_buffer_append(conditions, &(uint32_t){(uint32_t)code->count}, sizeof(uint32_t));
    byte_buffer_append(conditions, code->items, code->count);
    free(code->items);
}

/* Replaces a code object with one of its strings. Only ASCII is looked into. */
static void load_text(struct byte_buffer *code, uint32_t member) {
    load(code, member, OP_LOAD_64);
    EMIT(code, OP_DUPLICATE);
    load(code, TEXT_STATE, OP_LOAD_8);
    EMIT(code, OP_CONSTANT_8, TEXT_IS_ASCII, OP_AND);
    end_unless(code, true);
}

static void require_thread(const struct python *python, uint64_t thread, struct byte_buffer *code) {
    push_register(code, FS_BASE);
    push(code, python_word(python, thread + python->layout->thread_id));
    EMIT(code, OP_EQUAL);
    end_unless(code, false);
}

/* Of the frame object in a register. */
static void push_frame(const struct python *python, enum register_index holder, struct byte_buffer *code) {
    push_register(code, holder);
    if (python->layout->minor > 10) {
        load(code, PYTHON_FRAME_OF_OBJECT, OP_LOAD_64);
    }
}

/* Replaces a frame with its code object. */
static void load_code(const struct python *python, struct byte_buffer *code) {
    load(code, python->layout->frame_code, OP_LOAD_64);
    push(code, ~3UL);
    EMIT(code, OP_AND);
}

/* Replaces a frame with whether it may be the user's. */
static void test_frame(struct adapter *adapter, struct byte_buffer *code) {
    const struct python *python = python_side_find(adapter);
    const struct python_layout *layout = python->layout;
    const struct python_side *side = adapter->python;
    if (layout->minor >= 13) { /* the frame that is hidden under an __init__ */
        EMIT(code, OP_DUPLICATE);
        load(code, PYTHON_FUNCTION_OF_FRAME, OP_LOAD_64);
        push(code, ~3UL);
        EMIT(code, OP_AND);
        push(code, python_symbol(python, "_Py_NoneStruct"));
        EMIT(code, OP_XOR);
        end_unless(code, false);
    }
    load_code(python, code);
    load_text(code, layout->code_file);
    for (size_t index = 0; index < min_u64(side->library_offsets.count, MOST_LIBRARY_OFFSETS); index++) {
        const uint64_t offset = side->library_offsets.items[index];
        EMIT(code, OP_DUPLICATE);
        load(code, layout->ascii_bytes + offset, OP_LOAD_32);
        push(code, load_u32("/lib"));
        EMIT(code, OP_XOR, OP_PICK, 1);
        load(code, layout->ascii_bytes + offset + strlen("/lib"), OP_LOAD_64);
        push(code, load_u64("/python3"));
        EMIT(code, OP_XOR, OP_OR, OP_PICK, 1);
        load(code, PYTHON_OBJECT_SIZE, OP_LOAD_64);
        push(code, offset);
        EMIT(code, OP_LESS_UNSIGNED, OP_OR);
        end_unless(code, false);
    }
    load(code, layout->ascii_bytes, OP_LOAD_8);
    EMIT(code, OP_CONSTANT_8, '<', OP_XOR);
}

void python_require_own_thread(struct adapter *adapter, uint64_t thread, struct byte_buffer *conditions) {
    const struct python *python = python_side_find(adapter);
    const struct python_layout *layout = python->layout;
    struct byte_buffer code = {0};
    require_thread(python, thread, &code);
    push(&code, thread);
    if (layout->thread_frame == 0) {
        load(&code, layout->thread_cframe, OP_LOAD_64);
    }
    load(&code, layout->thread_frame != 0 ? layout->thread_frame : layout->cframe_frame, OP_LOAD_64);
    test_frame(adapter, &code);
    finish(&code, conditions);
}

void python_require_own_frame(struct adapter *adapter, uint64_t thread, enum register_index holder,
                              struct byte_buffer *conditions) {
    const struct python *python = python_side_find(adapter);
    struct byte_buffer code = {0};
    if (thread != 0) {
        require_thread(python, thread, &code);
    }
    push_frame(python, holder, &code);
    test_frame(adapter, &code);
    finish(&code, conditions);
}

/* Replaces a code object with whether one of its strings may end as `text` does. The last eight bytes of a
 * short string begin in its header. */
static void test_ending(const struct python *python, uint32_t member, const char *text,
                        struct byte_buffer *code) {
    const size_t length = min_u64(strlen(text), sizeof(uint64_t));
    uint64_t tail = 0;
    if (length == 0) {
        return;
    }
    memcpy(&tail, text + strlen(text) - length, length);
    load_text(code, member);
    EMIT(code, OP_DUPLICATE);
    load(code, PYTHON_OBJECT_SIZE, OP_LOAD_64);
    EMIT(code, OP_ADD);
    load(code, python->layout->ascii_bytes - sizeof tail, OP_LOAD_64);
    EMIT(code, OP_CONSTANT_8, (uint8_t)((sizeof tail - length) * 8), OP_SHIFT_RIGHT_UNSIGNED);
    push(code, tail);
    EMIT(code, OP_EQUAL);
}

void python_require_code(const struct python *python, uint32_t member, const char *text, uint32_t line,
                         struct byte_buffer *conditions) {
    struct byte_buffer code = {0};
    push_register(&code, RDI);
    load(&code, python->layout->code_first_line, OP_LOAD_32);
    push(&code, line + 1UL);
    EMIT(&code, OP_LESS_UNSIGNED);
    end_unless(&code, false);
    push_register(&code, RDI);
    test_ending(python, member, text, &code);
    finish(&code, conditions);
}
