#include "host/why/past/operation.h"

static uint8_t holder_of(ZydisRegister name) {
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_XMM:
    case ZYDIS_REGCLASS_YMM:
    case ZYDIS_REGCLASS_ZMM:
        return (uint8_t)(FIRST_VECTOR + ZydisRegisterGetId(name));
    case ZYDIS_REGCLASS_MASK:
        return (uint8_t)(FIRST_MASK + ZydisRegisterGetId(name));
    case ZYDIS_REGCLASS_FLAGS:
        return THE_FLAGS;
    case ZYDIS_REGCLASS_X87:
    case ZYDIS_REGCLASS_MMX:
        return THE_X87;
    default:
        return decode_register(name) == NO_REGISTER ? UNFOLLOWED : decode_register(name);
    }
}

static void describe_memory(const struct instruction *instruction, const ZydisDecodedOperand *from,
                            struct operand *operand) {
    const bool is_address = from->mem.type == ZYDIS_MEMOP_TYPE_AGEN;
    operand->holder = is_address                              ? AN_ADDRESS
                      : decode_access(instruction, from) != 0 ? IN_MEMORY
                                                              : UNFOLLOWED;
    operand->is_read |= is_address;
    operand->base = decode_register(from->mem.base);
    operand->index = decode_register(from->mem.index);
    operand->scale = from->mem.scale;
    operand->segment = from->mem.segment == ZYDIS_REGISTER_FS   ? FS_BASE
                       : from->mem.segment == ZYDIS_REGISTER_GS ? GS_BASE
                                                                : 0;
    operand->number = (uint64_t)from->mem.disp.value +
                      (from->mem.base == ZYDIS_REGISTER_RIP ? instruction->pc + instruction->length : 0);
}

static struct operand describe(const struct instruction *instruction, const ZydisDecodedOperand *from) {
    struct operand operand = {.holder = UNFOLLOWED,
                              .size = (uint8_t)min_u64(from->size / 8U, UINT8_MAX),
                              .is_read = from->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
                              .is_written = from->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
                              .is_hidden = from->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN,
                              .base = NO_REGISTER,
                              .index = NO_REGISTER};
    if (from->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        operand.holder = holder_of(from->reg.value);
        operand.offset = from->reg.value >= ZYDIS_REGISTER_AH && from->reg.value <= ZYDIS_REGISTER_BH;
    } else if (from->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        describe_memory(instruction, from, &operand);
    } else if (from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        operand.holder = A_CONSTANT;
        operand.number = from->imm.value.u;
    }
    return operand;
}

void operation_decode(uint64_t pc, const uint8_t *bytes, size_t size, struct machine_operation *operation) {
    struct instruction instruction;
    struct operands operands;
    *operation = (struct machine_operation){.pc = pc};
    if (!decode_instruction(pc, bytes, size, &instruction) || instruction.class == CLASS_UNDEFINED) {
        return;
    }
    decode_operands(&instruction, &operands);
    const ZydisDecodedInstruction *decoded = &instruction.decoded;
    operation->mnemonic = (uint16_t)decoded->mnemonic;
    operation->category = (uint8_t)decoded->meta.category;
    operation->class = instruction.class;
    operation->length = instruction.length;
    operation->element_size = operands.count > 0 ? (uint8_t)(operands.items->element_size / 8U) : 0;
    operation->is_atomic =
        (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK) || decoded->mnemonic == ZYDIS_MNEMONIC_XCHG;
    operation->is_masked = strstr(ZydisMnemonicGetString(decoded->mnemonic), "maskmov") != NULL;
    operation->is_repeated = decode_repetition(&instruction) != 0;
    for (const ZydisDecodedOperand *from = operands.items; from < operands.items + operands.count; from++) {
        const struct operand operand = describe(&instruction, from);
        if (from->encoding == ZYDIS_OPERAND_ENCODING_MASK) {
            operation->mask = operand.holder == FIRST_MASK ? 0 : operand.holder;
            operation->is_masked |= operation->mask != 0;
        } else if (operand.holder != UNFOLLOWED && operation->operand_count < MOST_OPERANDS) {
            operation->operands[operation->operand_count++] = operand;
            operation->written |=
                operand.is_written && operand.holder < IN_MEMORY ? 1UL << operand.holder : 0;
        }
    }
}

const struct operand *operation_memory(const struct machine_operation *operation, bool is_written) {
    EACH_OPERAND(operand, operation) {
        if (operand->holder == IN_MEMORY && (is_written ? operand->is_written : operand->is_read)) {
            return operand;
        }
    }
    return NULL;
}
