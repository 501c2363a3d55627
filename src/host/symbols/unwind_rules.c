#include "host/symbols/unwind_rules.h"

#include <dwarf.h>

#include "host/symbols/debug_information.h"

#define DWARF_REGISTERS 17
#define EXPRESSION_DEPTH 16

static const uint8_t register_of_number[DWARF_REGISTERS] = {RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8,
                                                            R9,  R10, R11, R12, R13, R14, R15, RIP};

struct expression {
    const Dwarf_Op *operations;
    size_t count;
};

/* Where the caller's value of a register is. */
struct saved_register {
    uint8_t index;
    int32_t offset;               /* from the cfa, unless there is an expression */
    struct expression expression; /* usually empty */
};

struct unwind_rule {
    uint64_t offset;
    bool is_known;
    bool is_for_signal;
    bool is_simple;
    struct frame_rule simple;
    struct expression cfa;
    size_t saved_count;
    struct saved_register saved[];
};

bool stack_memory_read(struct stack_memory *memory, uint64_t address, uint64_t *word) {
    const struct program *program = memory->program;
    if (memory->size < sizeof *word || address - memory->start > memory->size - sizeof *word) {
        /* A frame's saved registers lie just below its return address, and are read in no order. */
        memory->start = address - min_u64(address % PAGE_BYTES, CACHE_LINE_BYTES);
        memory->size = program->read(program->context, memory->start, memory->bytes, sizeof memory->bytes);
        if (memory->size < address - memory->start + sizeof *word) {
            return program_read(program, address, word, sizeof *word);
        }
    }
    *word = load_u64(memory->bytes + (address - memory->start));
    return true;
}

Dwarf_Frame *module_frame_at(struct module *module, uint64_t offset) {
    if (!module->has_sought_cfi) {
        module->has_sought_cfi = true;
        module->cfi = dwarf_getcfi_elf(module->file.elf);
    }
    Dwarf_Frame *frame;
    if (module->cfi != NULL && dwarf_cfi_addrframe(module->cfi, offset, &frame) == 0) {
        return frame;
    }
    /* A separate file is not unpacked for nothing. */
    Elf *separate = module_separate_file(module);
    const bool has_table = separate == NULL || elf_section_named(separate, ".debug_frame") != NULL;
    Dwarf_CFI *cfi = has_table && module_dwarf(module) != NULL ? dwarf_getcfi(module->dwarf) : NULL;
    return cfi != NULL && dwarf_cfi_addrframe(cfi, offset, &frame) == 0 ? frame : NULL;
}

static struct expression keep(struct module *module, const Dwarf_Op *operations, size_t count) {
    void *copy = pool_allocate(&module->pool, count * sizeof *operations);
    return (struct expression){memcpy(copy, operations, count * sizeof *operations), count};
}

static bool fits_offset(uint64_t number) {
    return (int64_t)number == (int32_t)number;
}

/* Returns false if the register is not saved. */
static bool read_saved(struct module *module, Dwarf_Frame *frame, int number, struct saved_register *saved) {
    Dwarf_Op room[3];
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &operations, &count) != 0 || count == 0) {
        return false;
    }
    *saved = (struct saved_register){.index = register_of_number[number]};
    if (count == 2 && operations[0].atom == DW_OP_call_frame_cfa && operations[1].atom == DW_OP_plus_uconst &&
        fits_offset(operations[1].number)) {
        saved->offset = (int32_t)operations[1].number;
        return true;
    }
    if (saved->index == RSP && count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
        operations[1].atom == DW_OP_stack_value) {
        return false;
    }
    saved->expression = keep(module, operations, count);
    return true;
}

static void simplify(struct unwind_rule *rule) {
    const Dwarf_Op *cfa = rule->cfa.operations;
    rule->is_simple = !rule->is_for_signal && rule->cfa.count == 1 && cfa->atom == DW_OP_bregx &&
                      cfa->number < DWARF_REGISTERS && fits_offset(cfa->number2);
    if (!rule->is_simple) {
        return;
    }
    rule->simple = (struct frame_rule){
        .is_outermost = true, .base = register_of_number[cfa->number], .cfa_offset = (int32_t)cfa->number2};
    rule->is_simple = rule->simple.base == RSP || rule->simple.base == RBP;
    for (const struct saved_register *saved = rule->saved; saved < rule->saved + rule->saved_count; saved++) {
        if (saved->index == RIP) {
            rule->simple.is_outermost = false;
            rule->is_simple &= saved->offset == -(int32_t)sizeof(uint64_t);
        } else if (saved->index == RBP) {
            rule->simple.rbp_offset = saved->offset;
            rule->is_simple &= saved->offset != 0;
        } else if (saved->index == RSP) {
            rule->is_simple = false;
        }
    }
}

static struct unwind_rule *make_rule(struct module *module, uint64_t offset) {
    Dwarf_Frame *frame = module_frame_at(module, offset);
    Dwarf_Op *cfa = NULL;
    size_t cfa_count = 0;
    const bool is_known = frame != NULL && dwarf_frame_cfa(frame, &cfa, &cfa_count) == 0 && cfa_count > 0;
    struct saved_register saved[DWARF_REGISTERS];
    size_t count = 0;
    for (int number = 0; is_known && number < DWARF_REGISTERS; number++) {
        count += read_saved(module, frame, number, &saved[count]);
    }
    struct unwind_rule *rule = pool_allocate(&module->pool, sizeof *rule + count * sizeof *saved);
    rule->offset = offset;
    rule->is_known = is_known;
    if (is_known) {
        dwarf_frame_info(frame, NULL, NULL, &rule->is_for_signal);
        rule->cfa = keep(module, cfa, cfa_count);
        rule->saved_count = count;
        memcpy(rule->saved, saved, count * sizeof *saved);
        simplify(rule);
    }
    free(frame);
    return rule;
}

const struct unwind_rule *unwind_rule_at(struct module *module, uint64_t offset) {
    if (module == NULL) {
        return NULL;
    }
    struct unwind_rule *rule = table_find_number(&module->unwind_rules, offset);
    if (rule == NULL) {
        rule = make_rule(module, offset);
        table_put_numbered(&module->unwind_rules, rule);
    }
    return rule->is_known ? rule : NULL;
}

bool unwind_rule_is_for_signal(const struct unwind_rule *rule) {
    return rule->is_for_signal;
}

const struct frame_rule *unwind_rule_simplified(const struct unwind_rule *rule) {
    return rule != NULL && rule->is_simple ? &rule->simple : NULL;
}

/* Evaluates the few operations that unwind tables use: for the PLT, signals and realigned stacks. */
struct machine {
    const struct frame *frame;
    struct stack_memory *memory;
    uint64_t stack[EXPRESSION_DEPTH];
    size_t depth;
    bool is_value; /* and not the address of one */
};

static bool push(struct machine *machine, uint64_t value) {
    if (machine->depth == EXPRESSION_DEPTH) {
        return false;
    }
    machine->stack[machine->depth++] = value;
    return true;
}

static bool push_register(struct machine *machine, uint64_t number, uint64_t offset) {
    return number < DWARF_REGISTERS &&
           (machine->frame->known & REGISTER_BIT(register_of_number[number])) != 0 &&
           push(machine, machine->frame->registers.value[register_of_number[number]] + offset);
}

static bool combine(struct machine *machine, uint8_t atom) {
    if (machine->depth < 2) {
        return false;
    }
    const uint64_t right = machine->stack[--machine->depth];
    const uint64_t left = machine->stack[--machine->depth];
    switch (atom) {
    case DW_OP_plus:
        return push(machine, left + right);
    case DW_OP_minus:
        return push(machine, left - right);
    case DW_OP_mul:
        return push(machine, left * right);
    case DW_OP_and:
        return push(machine, left & right);
    case DW_OP_shl:
        return right < 64 && push(machine, left << right);
    case DW_OP_ge:
        return push(machine, (int64_t)left >= (int64_t)right);
    case DW_OP_drop:
        return push(machine, left);
    default:
        return false;
    }
}

static bool operate(struct machine *machine, const Dwarf_Op *operation) {
    uint64_t *top = machine->depth == 0 ? NULL : &machine->stack[machine->depth - 1];
    switch (operation->atom) {
    case DW_OP_bregx:
        return push_register(machine, operation->number, operation->number2);
    case DW_OP_breg0 ... DW_OP_breg31:
        return push_register(machine, operation->atom - DW_OP_breg0, operation->number);
    case DW_OP_regx:
        machine->is_value = true;
        return push_register(machine, operation->number, 0);
    case DW_OP_lit0 ... DW_OP_lit31:
        return push(machine, operation->atom - DW_OP_lit0);
    case DW_OP_const1u ... DW_OP_consts:
        return push(machine, operation->number);
    case DW_OP_call_frame_cfa:
        return push(machine, machine->frame->cfa);
    case DW_OP_plus_uconst:
        return push(machine, operation->number) && combine(machine, DW_OP_plus);
    case DW_OP_deref:
        return top != NULL && stack_memory_read(machine->memory, *top, top);
    case DW_OP_stack_value:
        machine->is_value = true;
        return true;
    default:
        return combine(machine, operation->atom);
    }
}

static bool evaluate(struct machine *machine, struct expression expression, uint64_t *result) {
    machine->depth = 0;
    machine->is_value = false;
    for (size_t index = 0; index < expression.count; index++) {
        if (!operate(machine, &expression.operations[index])) {
            return false;
        }
    }
    *result = machine->depth == 0 ? 0 : machine->stack[machine->depth - 1];
    return machine->depth > 0;
}

static bool recover(struct machine *machine, const struct saved_register *saved, uint64_t *value) {
    if (saved->expression.count == 0) {
        return stack_memory_read(machine->memory, machine->frame->cfa + (uint64_t)(int64_t)saved->offset,
                                 value);
    }
    return evaluate(machine, saved->expression, value) &&
           (machine->is_value || stack_memory_read(machine->memory, *value, value));
}

void unwind_rule_apply(const struct unwind_rule *rule, struct stack_memory *memory, struct frame *frame,
                       struct frame *caller) {
    struct machine machine = {.frame = frame, .memory = memory};
    if (!evaluate(&machine, rule->cfa, &frame->cfa)) {
        return;
    }
    caller->registers.value[RSP] = frame->cfa;
    caller->known |= REGISTER_BIT(RSP);
    for (const struct saved_register *saved = rule->saved; saved < rule->saved + rule->saved_count; saved++) {
        if (recover(&machine, saved, &caller->registers.value[saved->index])) {
            caller->known |= REGISTER_BIT(saved->index);
        } else {
            caller->known &= ~REGISTER_BIT(saved->index);
        }
    }
}
