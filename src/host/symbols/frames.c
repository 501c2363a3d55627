#include "host/symbols/frames.h"

#include <sys/mman.h>
#include <ucontext.h>

#include "host/symbols/module_state.h"
#include "host/symbols/stubs.h"
#include "host/symbols/tail_calls.h"
#include "host/symbols/unwind_rules.h"

/* A caller lies below its callee only where a thread has changed stacks, or memory is corrupt. */
#define MOST_STACK_CHANGES 64

/* mov $SYS_rt_sigreturn, %rax; syscall */
static const uint8_t signal_return_code[] = {0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05};

/* push %rbp; mov %rsp, %rbp */
static const uint8_t frame_setup_code[] = {0x55, 0x48, 0x89, 0xe5};
/* endbr64 */
static const uint8_t branch_target_code[] = {0xf3, 0x0f, 0x1e, 0xfa};
/* ret */
static const uint8_t return_code[] = {0xc3};

static const struct place signal_place = {.function = "<signal handler called>"};

/* A frame that is not at a return address is `is_exact`: it is the innermost, or was interrupted. */
static void locate(struct modules *modules, const struct address_map *mappings, struct frame *frame,
                   bool is_exact) {
    const uint64_t within = frame->address - !is_exact;
    frame->code = modules_place(modules, address_map_find(mappings, within));
    frame->offset = within - frame->code.bias;
    frame->place = places_at(frame->code.module, frame->offset);
}

static bool is_code(const struct address_map *mappings, uint64_t address) {
    const struct mapping *mapping = address_map_find(mappings, address);
    return mapping != NULL && (mapping->protection & PROT_EXEC) != 0;
}

static bool is_main(const struct place *place) {
    return place->function != NULL && strcmp(place->function, "main") == 0;
}

/* Adds a frame for each function that is inlined there. Returns false if the stack ends with them. */
static bool add_frames(struct frames *frames, const struct frame *frame, size_t most) {
    for (const struct place *place = frame->place; place != NULL; place = place->outer) {
        if (frames->count == most) {
            frames->is_cut = true;
            return false;
        }
        VECTOR_PUSH(frames, *frame);
        frames->items[frames->count - 1].place = place;
        if (is_main(place)) {
            return false;
        }
    }
    return true;
}

/* A function that has jumped away had already given its caller's registers back. */
static bool add_tail_callers(struct frames *frames, const struct frame *caller, const struct frame *callee,
                             size_t most) {
    const struct tail_chain *chain = tail_calls_between(caller, callee);
    for (size_t count = chain == NULL ? 0 : chain->count; count > 0; count--) {
        const struct tail_call *call = &chain->calls[count - 1];
        struct frame frame = *caller;
        frame.code = call->is_in_callee_module ? callee->code : caller->code;
        frame.address = frame.registers.value[RIP] = frame.code.bias + call->return_offset;
        frame.registers.value[RSP] -= sizeof(uint64_t);
        frame.offset = call->return_offset - 1;
        frame.place = places_at(frame.code.module, frame.offset);
        frame.cfa = callee->cfa;
        frame.is_tail_caller = true;
        if (!add_frames(frames, &frame, most)) {
            return false;
        }
    }
    return true;
}

static void link_callers(struct frames *frames) {
    for (size_t index = 0; index < frames->count; index++) {
        frames->items[index].caller = index + 1 < frames->count ? &frames->items[index + 1] : NULL;
    }
}

static bool has_register(const struct frame *frame, unsigned index) {
    return (frame->known & REGISTER_BIT(index)) != 0;
}

/* Not every C library has unwind tables for the code that a handler returns to. */
static bool is_signal_frame(const struct frame *frame, const struct unwind_rule *rule) {
    if (rule != NULL || frame->code.module == NULL) {
        return rule != NULL && unwind_rule_is_for_signal(rule);
    }
    const struct file_view code = module_bytes_at(frame->code.module, frame->address - frame->code.bias);
    return code.size >= sizeof signal_return_code &&
           memcmp(code.bytes, signal_return_code, sizeof signal_return_code) == 0;
}

static void step_through_signal(const struct program *program, struct frame *frame, struct frame *caller) {
    gregset_t slots;
    if (has_register(frame, RSP) &&
        program_read(program, frame->registers.value[RSP] + offsetof(ucontext_t, uc_mcontext.gregs), slots,
                     sizeof slots)) {
        registers_from_context(&caller->registers, slots);
        caller->known |= REGISTER_BIT(RFLAGS + 1) - 1;
        frame->cfa = caller->registers.value[RSP];
    }
}

/* The rest are guesses, which stand only if they lead to code. */
static bool try_cfa(struct stack_memory *memory, uint64_t cfa, struct frame *frame, struct frame *caller) {
    uint64_t address;
    if (!stack_memory_read(memory, cfa - sizeof address, &address) ||
        !is_code(memory->program->mappings, address - 1)) {
        return false;
    }
    frame->cfa = caller->registers.value[RSP] = cfa;
    caller->registers.value[RIP] = address;
    caller->known |= REGISTER_BIT(RSP) | REGISTER_BIT(RIP);
    return true;
}

static bool has_code(const struct program *program, uint64_t address, const uint8_t *code, size_t size) {
    uint8_t bytes[LONGEST_INSTRUCTION];
    return program_read(program, address, bytes, size) && memcmp(bytes, code, size) == 0;
}

#define HAS_CODE(program, address, code) has_code(program, address, code, sizeof(code))

/* Whether rbp is still, or again, the caller's. */
static bool is_frameless(const struct program *program, const struct frame *frame) {
    struct symbol symbol;
    if (!is_code(program->mappings, frame->address) || HAS_CODE(program, frame->address, return_code) ||
        HAS_CODE(program, frame->address, frame_setup_code)) {
        return true;
    }
    if (!places_symbol_at(frame->code.module, frame->offset, &symbol)) {
        return false;
    }
    uint64_t start = frame->code.bias + symbol.offset;
    start += HAS_CODE(program, start, branch_target_code) ? sizeof branch_target_code : 0;
    return frame->address <= start || !HAS_CODE(program, start, frame_setup_code);
}

/* Tries for a return address at the top of the stack, or under the two words that a PLT may push. */
static bool step_from_top(struct stack_memory *memory, struct frame *frame, struct frame *caller) {
    const uint64_t cfa = frame->registers.value[RSP] + sizeof(uint64_t);
    if (stubs_are_at(frame->code.module, frame->offset)) {
        return try_cfa(memory, cfa, frame, caller) ||
               try_cfa(memory, cfa + sizeof(uint64_t), frame, caller) ||
               try_cfa(memory, cfa + 2 * sizeof(uint64_t), frame, caller);
    }
    if (HAS_CODE(memory->program, frame->address - 1, frame_setup_code)) {
        return try_cfa(memory, cfa + sizeof(uint64_t), frame, caller);
    }
    return is_frameless(memory->program, frame) && try_cfa(memory, cfa, frame, caller);
}

static void step_without_rule(struct stack_memory *memory, bool is_exact, struct frame *frame,
                              struct frame *caller) {
    const uint64_t *registers = frame->registers.value;
    if (is_exact && step_from_top(memory, frame, caller)) {
        return;
    }
    caller->known &= THREAD_REGISTERS;
    if (has_register(frame, RBP) && registers[RBP] >= registers[RSP] &&
        is_code(memory->program->mappings, frame->address - !is_exact) &&
        stack_memory_read(memory, registers[RBP], &caller->registers.value[RBP]) &&
        try_cfa(memory, registers[RBP] + 2 * sizeof(uint64_t), frame, caller)) {
        caller->known |= REGISTER_BIT(RBP);
    }
}

/* Completes `frame`, and gives the caller its registers. */
static void step(struct stack_memory *memory, bool is_exact, struct frame *frame, struct frame *caller) {
    *caller = (struct frame){.registers = frame->registers,
                             .known = frame->known & (CALLEE_SAVED | THREAD_REGISTERS)};
    const struct unwind_rule *rule = unwind_rule_at(frame->code.module, frame->offset);
    if (is_signal_frame(frame, rule)) {
        frame->is_signal = true;
        frame->place = &signal_place;
        step_through_signal(memory->program, frame, caller);
    } else if (rule != NULL) {
        unwind_rule_apply(rule, memory, frame, caller);
    } else {
        step_without_rule(memory, is_exact, frame, caller);
    }
    caller->address = caller->registers.value[RIP];
}

void frames_unwind(struct modules *modules, const struct program *program, const struct registers *registers,
                   const struct xstate *xstate, size_t most, struct frames *frames) {
    frames->count = 0;
    frames->is_cut = false;
    struct stack_memory memory;
    memory.program = program;
    memory.start = memory.size = 0;
    struct frame frame = {
        .address = registers->value[RIP], .registers = *registers, .known = ALL_REGISTERS, .xstate = xstate};
    locate(modules, program->mappings, &frame, true);
    bool is_exact = true;
    for (unsigned stack_changes = 0; stack_changes < MOST_STACK_CHANGES;) {
        struct frame caller;
        step(&memory, is_exact, &frame, &caller);
        is_exact = frame.is_signal;
        if (!add_frames(frames, &frame, most) || !has_register(&caller, RIP) ||
            (caller.address == 0 && !is_exact) ||
            (caller.address == frame.address && caller.registers.value[RSP] == frame.registers.value[RSP])) {
            break;
        }
        stack_changes += caller.registers.value[RSP] <= frame.registers.value[RSP];
        locate(modules, program->mappings, &caller, is_exact);
        if (!is_exact && !add_tail_callers(frames, &caller, &frame, most)) {
            break;
        }
        frame = caller;
    }
    link_callers(frames);
}

void frames_from_addresses(struct modules *modules, const struct address_map *mappings,
                           const uint64_t *addresses, size_t count, struct frames *frames) {
    frames->count = 0;
    frames->is_cut = false;
    struct frame callee = {0};
    for (size_t index = 0; index < count; index++) {
        struct frame frame = {.address = addresses[index]};
        const bool is_exact = index == 0 || callee.is_signal;
        locate(modules, mappings, &frame, is_exact);
        frame.is_signal = is_signal_frame(&frame, unwind_rule_at(frame.code.module, frame.offset));
        frame.place = frame.is_signal ? &signal_place : frame.place;
        if ((!is_exact && !add_tail_callers(frames, &frame, &callee, SIZE_MAX)) ||
            !add_frames(frames, &frame, SIZE_MAX)) {
            break;
        }
        callee = frame;
    }
    link_callers(frames);
}

bool frames_rule_at(struct module *module, uint64_t offset, struct frame_rule *rule) {
    const struct frame_rule *simple = unwind_rule_simplified(unwind_rule_at(module, offset));
    if (simple != NULL) {
        *rule = *simple;
    }
    return simple != NULL;
}
