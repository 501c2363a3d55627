#include "host/dap/strides.h"

#include <stdlib.h>
#include <string.h>

#include "host/dap/journey.h"
#include "host/dap/placements.h"
#include "host/session/lines.h"
#include "host/translate/decode.h"
#include "host/values/capture.h"
#include "host/why/explanation.h"

#define MOST_INSTRUCTIONS_IN_STRIDE 256
#define MOST_INSTRUCTIONS_OF_LONGJMP 1000
#define STUB_SUFFIX "@plt"

struct marks {
    VECTOR(struct breakpoint) at;
    struct byte_buffer condition;
};

/* A stack that is being cut back comes through one of these. The first few are called where it lands. */
static const char *const escapes[] = {"__cxa_begin_catch", "longjmp", "_longjmp", "siglongjmp",
                                      "__longjmp_chk"};
#define CATCHES 1

bool strides_is_users(struct adapter *adapter, const struct frame *frame) {
    return frame_is_own(frame) && frame->place->file != NULL &&
           !adapter->interpreted->owns(adapter, frame->code.module);
}

static bool decode_at(struct adapter *adapter, uint64_t pc, struct instruction *instruction) {
    static uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    const size_t size = session_read(adapter->session, pc, bytes, sizeof bytes);
    return size > 0 && decode_instruction(pc, bytes, size, instruction) && instruction->length > 0;
}

static bool is_call(const struct instruction *instruction) {
    return instruction->class == CLASS_CALL || instruction->class == CLASS_CALL_INDIRECT;
}

static struct registers registers_of(struct adapter *adapter, uint32_t tid) {
    struct thread_view thread = {0};
    session_find_thread(adapter->session, tid, &thread);
    return thread.registers;
}

static void mark(struct marks *marks, uint64_t address) {
    VECTOR_PUSH(&marks->at, (struct breakpoint){address, marks->condition.items, marks->condition.count});
}

static struct stop run_to(struct adapter *adapter, uint32_t tid, bool is_reverse, const struct marks *marks) {
    return journey_run(adapter, tid, is_reverse, (struct waymarks){marks->at.items, marks->at.count});
}

static void free_marks(struct marks *marks) {
    free(marks->at.items);
    free(marks->condition.items);
}

/* Returns how many of them, from the first, are catches. */
static size_t mark_escapes(struct adapter *adapter, struct marks *marks) {
    size_t catches = 0;
    for (size_t which = 0; which < COUNT_OF(escapes); which++) {
        struct placed_module code;
        struct symbol symbol;
        for (size_t index = 0; placements_next_module(adapter, &index, &code);) {
            if (places_find_symbol(code.module, escapes[which], &symbol)) {
                VECTOR_PUSH(&marks->at, (struct breakpoint){.address = code.bias + symbol.offset});
                catches += which < CATCHES;
            }
        }
    }
    return catches;
}

/* From the first instruction of an escape to the code that goes on after it. */
static struct stop follow_escape(struct adapter *adapter, uint32_t tid, bool is_catch) {
    const uint64_t stack = registers_of(adapter, tid).value[RSP];
    if (is_catch) {
        const struct breakpoint back = {.address = program_word(session_program(adapter->session), stack)};
        return journey_run(adapter, tid, false, (struct waymarks){&back, 1});
    }
    struct stop stop = {.tid = tid};
    struct instruction last = {0};
    for (unsigned count = 0; count < MOST_INSTRUCTIONS_OF_LONGJMP && stop.kind == STOP_ARRIVED; count++) {
        const struct registers now = registers_of(adapter, tid);
        if ((now.value[RSP] > stack && last.class == CLASS_JUMP_INDIRECT) ||
            !decode_at(adapter, now.value[RIP], &last)) {
            break;
        }
        stop = journey_instruction(adapter, tid, false);
    }
    return stop;
}

/* Runs forwards to the marks that follow the escapes, or until an escape lands at `floor` or above. */
static struct stop run_or_escape(struct adapter *adapter, uint32_t tid, const struct marks *marks,
                                 size_t catches, size_t escape_count, uint64_t floor) {
    for (;;) {
        struct stop stop = run_to(adapter, tid, false, marks);
        const uint64_t pc = registers_of(adapter, tid).value[RIP];
        size_t index = 0;
        while (index < escape_count && marks->at.items[index].address != pc) {
            index++;
        }
        if (stop.kind == STOP_ARRIVED && index < escape_count) {
            stop = follow_escape(adapter, tid, index < catches);
        }
        if (stop.kind != STOP_ARRIVED || index == escape_count ||
            registers_of(adapter, tid).value[RSP] >= floor) {
            return stop;
        }
    }
}

static bool is_of_line(const struct frame *top, uint64_t pc) {
    const struct place *place = places_at(top->code.module, pc - top->code.bias);
    return place->line == top->place->line && place->instance == top->place->instance;
}

struct stop strides_over_line(struct adapter *adapter, uint32_t tid, const struct frame *top,
                              bool enters_calls) {
    VECTOR(uint64_t) targets = {0};
    struct instruction instruction;
    bool has_calls = false;
    uint64_t end = top->address;
    for (unsigned count = 0;
         count < MOST_INSTRUCTIONS_IN_STRIDE && is_of_line(top, end) &&
         decode_at(adapter, end, &instruction) && instruction.class != CLASS_RETURN &&
         instruction.class != CLASS_JUMP_INDIRECT && !(enters_calls && is_call(&instruction));
         count++, end += instruction.length) {
        has_calls |= is_call(&instruction);
        if (instruction.class >= CLASS_JUMP_IF && instruction.class <= CLASS_JUMP) {
            VECTOR_PUSH(&targets, instruction.target);
        }
    }
    struct marks marks = {0};
    const size_t catches = has_calls ? mark_escapes(adapter, &marks) : 0;
    const size_t escape_count = marks.at.count;
    mark(&marks, end);
    VECTOR_EACH(target, &targets) {
        if (*target < top->address || *target > end) {
            mark(&marks, *target);
        }
    }
    const struct stop stop = end == top->address ? journey_instruction(adapter, tid, false)
                                                 : run_or_escape(adapter, tid, &marks, catches, escape_count,
                                                                 top->registers.value[RSP]);
    free(targets.items);
    free_marks(&marks);
    return stop;
}

/* So that the stub passes over deeper calls of the same function by itself. */
static void require_stack(struct adapter *adapter, const struct frame *frame, struct marks *marks) {
    char *text = heap_format("$rsp == 0x%lx", frame->registers.value[RSP]);
    const struct scope scope =
        scope_of_frame(adapter->modules, session_program(adapter->session)->mappings, frame);
    struct expression *expression = expression_parse(text);
    struct binding *binding = binding_of_expression(expression, &scope);
    if (binding == NULL || !capture_condition(binding, &marks->condition)) {
        marks->condition.count = 0;
    }
    binding_free(binding);
    expression_free(expression);
    free(text);
}

/* Code cannot be decoded backwards for certain, but a breakpoint within an instruction is never hit. */
static void mark_calls_before(struct adapter *adapter, uint64_t address, struct marks *marks) {
    struct instruction call;
    for (unsigned length = 2; length <= ZYDIS_MAX_INSTRUCTION_LENGTH; length++) {
        if (decode_at(adapter, address - length, &call) && call.length == length && is_call(&call)) {
            mark(marks, address - length);
        }
    }
}

struct stop strides_to_frame(struct adapter *adapter, uint32_t tid, const struct frame *frame,
                             bool is_reverse, bool is_interrupted) {
    const uint64_t stack = frame->registers.value[RSP];
    struct marks marks = {0};
    const size_t catches = is_reverse ? 0 : mark_escapes(adapter, &marks);
    const size_t escape_count = marks.at.count;
    require_stack(adapter, frame, &marks);
    if (is_reverse && !is_interrupted) {
        mark_calls_before(adapter, frame->address, &marks);
    } else {
        mark(&marks, frame->address);
    }
    struct stop stop;
    do {
        stop = is_reverse ? run_to(adapter, tid, true, &marks)
                          : run_or_escape(adapter, tid, &marks, catches, escape_count, stack);
    } while (stop.kind == STOP_ARRIVED && registers_of(adapter, tid).value[RSP] < stack);
    free_marks(&marks);
    return stop;
}

static void mark_body(struct adapter *adapter, struct marks *marks, struct placed_module code,
                      uint64_t entry) {
    struct frame frame = {.code = code, .place = places_at(code.module, entry)};
    if (strides_is_users(adapter, &frame)) {
        mark(marks, code.bias + max_u64(places_body_at(code.module, entry), entry));
    }
}

static void mark_targets_of_stub(struct adapter *adapter, const char *stub, struct marks *marks) {
    char *name = heap_format("%.*s", (int)(strlen(stub) - strlen(STUB_SUFFIX)), stub);
    struct placed_module code;
    for (size_t index = 0; placements_next_module(adapter, &index, &code);) {
        struct code_points points = {0};
        if (!module_is_of_system(code.module)) {
            lookup_functions(code.module, name, &points);
        }
        VECTOR_EACH(point, &points) {
            if (!point->is_inlined) {
                mark_body(adapter, marks, code, point->offset);
            }
        }
        free(points.items);
    }
    free(name);
}

bool strides_into_function(struct adapter *adapter, uint32_t tid, const struct frame *top,
                           struct stop *stop) {
    const char *name = top->place->function;
    const char *suffix = name == NULL ? NULL : strrchr(name, '@');
    struct marks marks = {0};
    if (suffix != NULL && strcmp(suffix, STUB_SUFFIX) == 0) {
        mark_targets_of_stub(adapter, name, &marks);
    } else {
        mark_body(adapter, &marks, top->code, top->offset);
    }
    const bool is_users = marks.at.count > 0;
    *stop = (struct stop){.tid = tid};
    if (is_users && marks.at.items[0].address != top->address) {
        mark(&marks, program_word(session_program(adapter->session), top->cfa - sizeof(uint64_t)));
        *stop = run_to(adapter, tid, false, &marks);
    }
    free_marks(&marks);
    return is_users;
}

void strides_back_from_jump(struct adapter *adapter, uint32_t tid, const struct frame *top,
                            struct stop *stop) {
    struct instruction next;
    if (!decode_at(adapter, registers_of(adapter, tid).value[RIP], &next) ||
        next.class != CLASS_JUMP_INDIRECT) {
        return;
    }
    struct symbol function;
    if (top->code.module != NULL && places_symbol_at(top->code.module, top->offset, &function) &&
        function.offset != top->offset) {
        const struct breakpoint entry = {.address = top->code.bias + function.offset};
        *stop = journey_run(adapter, tid, true, (struct waymarks){&entry, 1});
        return;
    }
    for (unsigned count = 0; count < MOST_INSTRUCTIONS_OF_LONGJMP && !is_call(&next); count++) {
        *stop = journey_instruction(adapter, tid, true);
        if (stop->kind != STOP_ARRIVED || !decode_at(adapter, registers_of(adapter, tid).value[RIP], &next)) {
            break;
        }
    }
}

struct stop strides_back_in_line(struct adapter *adapter, uint32_t tid, const struct frame *top) {
    struct symbol function;
    if (top->code.module == NULL || !places_symbol_at(top->code.module, top->offset, &function)) {
        return (struct stop){.tid = tid};
    }
    struct line_code line = {top->address, top->address, top->code.bias + function.offset,
                             top->code.bias + function.offset + function.size};
    while (line.start > line.function_start && is_of_line(top, line.start - 1)) {
        line.start--;
    }
    while (line.end < line.function_end && is_of_line(top, line.end)) {
        line.end++;
    }
    if (line.start == top->address) {
        return (struct stop){.tid = tid};
    }
    placements_update(adapter);
    return journey_conclude(adapter, session_skip_back_in_line(adapter->session, &adapter->traps, tid, line),
                            true);
}
