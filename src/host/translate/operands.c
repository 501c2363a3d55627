#include "host/translate/operands.h"

#define MODRM_REG_MASK 0x38
#define MODRM_BASE_AND_DISPLACEMENT 0x80
#define MODRM_HAS_SIB 0x04
#define SIB_ABSOLUTE 0x25

struct extension_bits {
    bool index;
    bool base;
};

/* A rip-relative operand ignores these bits, so they may be set. */
static struct extension_bits extension_bits_of(const ZydisDecodedInstruction *decoded) {
    switch (decoded->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return (struct extension_bits){!decoded->raw.vex.X, !decoded->raw.vex.B};
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        return (struct extension_bits){!decoded->raw.xop.X, !decoded->raw.xop.B};
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
    case ZYDIS_INSTRUCTION_ENCODING_MVEX:
        return (struct extension_bits){!decoded->raw.evex.X, !decoded->raw.evex.B};
    default:
        return (struct extension_bits){decoded->raw.rex.X, decoded->raw.rex.B};
    }
}

/* Copies the instruction with another ModRM form and displacement. */
static void emit_with_operand(struct emitter *out, const struct instruction *instruction, uint8_t form,
                              uint32_t displacement) {
    size_t modrm = instruction->decoded.raw.modrm.offset;
    size_t rest = modrm + 1 + sizeof displacement;
    emit_bytes(out, instruction->bytes, modrm);
    emit_byte(out, (instruction->bytes[modrm] & MODRM_REG_MASK) | form);
    if (form == MODRM_HAS_SIB) {
        emit_byte(out, SIB_ABSOLUTE);
    }
    emit_bytes(out, &displacement, sizeof displacement);
    emit_bytes(out, instruction->bytes + rest, instruction->length - rest);
}

static unsigned unused_register(const struct instruction *instruction, bool is_extended) {
    static const uint8_t candidates[] = {RSI, RDI, RBX, RBP, RDX};
    struct operands operands;
    decode_operands(instruction, &operands);
    uint32_t used = 0;
    for (const ZydisDecodedOperand *operand = operands.items; operand < operands.items + operands.count;
         operand++) {
        uint8_t index = NO_REGISTER;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            index = decode_register(operand->reg.value);
        }
        used |= index == NO_REGISTER ? 0 : REGISTER_BIT(index);
    }
    const uint8_t *candidate = candidates;
    unsigned extension = is_extended ? R8 : 0;
    while (candidate + 1 < candidates + COUNT_OF(candidates) &&
           (used & REGISTER_BIT(*candidate + extension))) {
        candidate++;
    }
    return *candidate + extension;
}

/* The program's instruction, in whatever form, comes next. */
static void introduce(const struct block *block, const struct instruction *instruction, uint16_t spilled) {
    if (decode_is_x87(instruction)) {
        struct emitter *cold = &block->request->area->cold;
        const struct x87_origin origin = {instruction->pc, instruction->is_rip_relative};
        emit_bytes(block->out, x87_marker, sizeof x87_marker);
        emit_bytes(block->out, &cold->offset, sizeof cold->offset);
        emit_bytes(cold, &origin, sizeof origin);
    }
    block_mark(block, instruction->pc, spilled);
}

void operands_emit_instruction(const struct block *block, const struct instruction *instruction) {
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    struct emitter *out = block->out;
    if (!instruction->is_rip_relative) {
        introduce(block, instruction, 0);
        emit_bytes(out, instruction->bytes, instruction->length);
        return;
    }
    struct extension_bits extension = extension_bits_of(decoded);
    if (decoded->mnemonic == ZYDIS_MNEMONIC_LEA && decoded->operand_width == 64) {
        emit_constant(out, decoded->raw.modrm.reg + decoded->raw.rex.R * 8U, instruction->target);
    } else if (instruction->target <= INT32_MAX && !extension.index &&
               instruction->length < ZYDIS_MAX_INSTRUCTION_LENGTH) {
        introduce(block, instruction, 0);
        emit_with_operand(out, instruction, MODRM_HAS_SIB, (uint32_t)instruction->target);
    } else {
        unsigned scratch = unused_register(instruction, extension.base);
        emit_spill(out, scratch);
        emit_constant(out, scratch, instruction->target);
        introduce(block, instruction, (uint16_t)REGISTER_BIT(scratch));
        emit_with_operand(out, instruction, (uint8_t)(MODRM_BASE_AND_DISPLACEMENT | (scratch & 7)), 0);
        emit_unspill(out, scratch);
    }
}

static bool is_rip_relative(const ZydisDecodedOperand *operand) {
    return operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP;
}

void operands_load_address(const struct block *block, const struct instruction *instruction,
                           const ZydisDecodedOperand *operand) {
    if (is_rip_relative(operand)) {
        emit_constant(block->out, RCX, instruction->target);
    } else if (operand->mem.base == ZYDIS_REGISTER_NONE && operand->mem.index == ZYDIS_REGISTER_NONE) {
        emit_constant(block->out, RCX,
                      (uint64_t)operand->mem.disp.value &
                          (instruction->decoded.address_width == 32 ? UINT32_MAX : UINT64_MAX));
    } else {
        emit_lea(block->out, RCX, decode_memory(instruction, operand));
    }
}

void operands_load_access(const struct block *block, const struct instruction *instruction,
                          const ZydisDecodedOperand *operand, uint16_t access) {
    operands_load_address(block, instruction, operand);
    if (decode_is_push_or_pop(operand) && (access & ACCESS_WRITES)) {
        emit_lea(block->out, RCX, at_register(RCX, -(int32_t)(access & ACCESS_SIZE_MASK)));
    }
}

void operands_load_branch_target(const struct block *block, const struct instruction *instruction) {
    struct operands operands;
    decode_operands(instruction, &operands);
    const ZydisDecodedOperand *operand = &operands.items[0];
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        emit_move(block->out, RCX, decode_register(operand->reg.value));
        return;
    }
    struct memory_operand place = at_register(RCX, 0);
    if (is_rip_relative(operand)) {
        emit_constant(block->out, RCX, instruction->target);
    } else {
        place = decode_memory(instruction, operand);
    }
    emit_load_from(block->out, RCX, place, decode_segment(operand));
}
