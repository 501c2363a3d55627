#include "host/why/touches.h"

#include "host/translate/decode.h"

static uint64_t address_of(const struct instruction *instruction, const ZydisDecodedOperand *operand,
                           const uint64_t *value) {
    const enum segment segment = decode_segment(operand);
    if (operand->mem.base == ZYDIS_REGISTER_RIP) {
        return instruction->target;
    }
    const uint8_t base = decode_register(operand->mem.base);
    const uint8_t index = decode_register(operand->mem.index);
    return (uint64_t)operand->mem.disp.value + (base != NO_REGISTER ? value[base] : 0) +
           (index != NO_REGISTER ? value[index] * operand->mem.scale : 0) +
           (segment == SEGMENT_NONE ? 0 : value[segment == SEGMENT_FS ? FS_BASE : GS_BASE]);
}

struct touch touch_of(const struct program *program, const struct registers *registers) {
    uint8_t bytes[LONGEST_INSTRUCTION];
    const uint64_t pc = registers->value[RIP];
    struct instruction instruction;
    struct operands operands;
    if (!decode_instruction(pc, bytes, program->read(program->context, pc, bytes, sizeof bytes),
                            &instruction) ||
        instruction.class == CLASS_UNDEFINED) {
        return (struct touch){0};
    }
    struct touch touch = {.is_syscall = instruction.decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL,
                          .is_branch =
                              instruction.class >= CLASS_JUMP_IF && instruction.class <= CLASS_RETURN};
    decode_operands(&instruction, &operands);
    for (const ZydisDecodedOperand *operand = operands.items; operand < operands.items + operands.count;
         operand++) {
        const uint16_t access = operand->type == ZYDIS_OPERAND_TYPE_MEMORY && !decode_is_push_or_pop(operand)
                                    ? decode_access(&instruction, operand)
                                    : 0;
        if ((access & (ACCESS_READS | ACCESS_WRITES)) != 0 && !touch.writes) {
            touch.address = address_of(&instruction, operand, registers->value);
            touch.size = (uint8_t)(access & ACCESS_SIZE_MASK);
            touch.reads = (access & ACCESS_READS) != 0;
            touch.writes = (access & ACCESS_WRITES) != 0;
        }
    }
    return touch;
}
