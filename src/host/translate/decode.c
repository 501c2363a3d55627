#include "host/translate/decode.h"

#include <string.h>

#define LEGACY_SYSCALL_VECTOR 0x80
#define FIRST_X87_OPCODE 0xd8

static const ZydisDecoder *decoder(void) {
    static ZydisDecoder instance;
    static bool is_ready;
    if (!is_ready) {
        ZydisDecoderInit(&instance, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        is_ready = true;
    }
    return &instance;
}

static void set_exit(struct instruction *instruction, enum instruction_class class, enum exit_kind kind) {
    instruction->class = (uint8_t) class;
    instruction->exit_kind = (uint8_t)kind;
}

static enum exit_kind exit_of_interrupt(uint64_t vector) {
    return vector == LEGACY_SYSCALL_VECTOR ? EXIT_INPUT : EXIT_TRAP;
}

static void classify_special(struct instruction *instruction) {
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_COMISD:
    case ZYDIS_MNEMONIC_UCOMISD:
    case ZYDIS_MNEMONIC_COMISS:
    case ZYDIS_MNEMONIC_UCOMISS:
        instruction->overwrites_flags = true;
        break;
    case ZYDIS_MNEMONIC_SYSCALL:
        set_exit(instruction, CLASS_EXIT,
                 decoded->length == SYSCALL_INSTRUCTION_BYTES ? EXIT_SYSCALL : EXIT_UNSUPPORTED);
        break;
    case ZYDIS_MNEMONIC_CPUID:
        set_exit(instruction, CLASS_EXIT, EXIT_CPUID);
        break;
    case ZYDIS_MNEMONIC_RDTSC:
    case ZYDIS_MNEMONIC_RDTSCP:
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED:
    case ZYDIS_MNEMONIC_RDPID:
        set_exit(instruction, CLASS_EXIT, EXIT_INPUT);
        break;
    case ZYDIS_MNEMONIC_INT:
        set_exit(instruction, CLASS_EXIT, exit_of_interrupt(decoded->raw.imm[0].value.u));
        break;
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3:
        set_exit(instruction, CLASS_EXIT, EXIT_TRAP);
        break;
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_XBEGIN:
        set_exit(instruction, CLASS_EXIT, EXIT_UNSUPPORTED);
        break;
    case ZYDIS_MNEMONIC_XSAVE:
    case ZYDIS_MNEMONIC_XSAVE64:
    case ZYDIS_MNEMONIC_XSAVEOPT:
    case ZYDIS_MNEMONIC_XSAVEOPT64:
        set_exit(instruction, CLASS_NORMALISED, EXIT_XSAVE);
        break;
    case ZYDIS_MNEMONIC_XSAVEC:
    case ZYDIS_MNEMONIC_XSAVEC64:
        set_exit(instruction, CLASS_NORMALISED, EXIT_XSAVEC);
        break;
    case ZYDIS_MNEMONIC_XGETBV:
        set_exit(instruction, CLASS_NORMALISED, EXIT_XGETBV);
        break;
    case ZYDIS_MNEMONIC_FXSAVE:
    case ZYDIS_MNEMONIC_FXSAVE64:
        set_exit(instruction, CLASS_NORMALISED, EXIT_FXSAVE);
        break;
    case ZYDIS_MNEMONIC_FNSTENV:
    case ZYDIS_MNEMONIC_FNSAVE:
        set_exit(instruction, CLASS_NORMALISED, EXIT_FNSTENV);
        break;
    default:
        break;
    }
}

static void classify_branch(struct instruction *instruction) {
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    bool is_direct = decoded->raw.imm[0].is_relative;
    if (is_direct) {
        instruction->target = instruction->pc + decoded->length + decoded->raw.imm[0].value.u;
    }
    if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) {
        set_exit(instruction, CLASS_EXIT, EXIT_UNSUPPORTED);
    } else if (decoded->mnemonic == ZYDIS_MNEMONIC_RET) {
        instruction->class = CLASS_RETURN;
    } else if (decoded->mnemonic == ZYDIS_MNEMONIC_CALL) {
        instruction->class = is_direct ? CLASS_CALL : CLASS_CALL_INDIRECT;
    } else if (decoded->mnemonic == ZYDIS_MNEMONIC_JMP) {
        instruction->class = is_direct ? CLASS_JUMP : CLASS_JUMP_INDIRECT;
    } else {
        instruction->class = decoded->opcode >= 0xe0 ? CLASS_SHORT_BRANCH : CLASS_JUMP_IF;
    }
}

bool decode_instruction(uint64_t pc, const uint8_t *bytes, size_t size, struct instruction *instruction) {
    ZydisDecodedInstruction *decoded = &instruction->decoded;
    ZyanStatus status = ZydisDecoderDecodeInstruction(decoder(), &instruction->context, bytes, size, decoded);
    memset(instruction, 0, offsetof(struct instruction, decoded));
    instruction->pc = pc;
    instruction->bytes = bytes;
    if (!ZYAN_SUCCESS(status)) {
        instruction->class = CLASS_UNDEFINED;
        instruction->length = (uint8_t)min_u64(size, ZYDIS_MAX_INSTRUCTION_LENGTH);
        return status != ZYDIS_STATUS_NO_MORE_DATA;
    }
    instruction->length = decoded->length;
    instruction->is_rip_relative = (decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM) &&
                                   decoded->raw.modrm.mod == 0 && decoded->raw.modrm.rm == RBP &&
                                   decoded->raw.disp.size != 0;
    if (instruction->is_rip_relative) {
        instruction->target = pc + decoded->length + (uint64_t)decoded->raw.disp.value;
        instruction->target &= decoded->address_width == 32 ? UINT32_MAX : UINT64_MAX;
    }
    classify_special(instruction);
    if (instruction->class == CLASS_PLAIN && decoded->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE) {
        classify_branch(instruction);
    }
    return true;
}

void decode_operands(const struct instruction *instruction, struct operands *operands) {
    operands->count = instruction->class == CLASS_UNDEFINED ? 0 : instruction->decoded.operand_count;
    if (operands->count > 0) {
        ZydisDecoderDecodeOperands(decoder(), &instruction->context, &instruction->decoded, operands->items,
                                   operands->count);
    }
}

uint8_t decode_register(ZydisRegister name) {
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? (uint8_t)ZydisRegisterGetId(whole)
                                                                : NO_REGISTER;
}

struct memory_operand decode_memory(const struct instruction *instruction,
                                    const ZydisDecodedOperand *operand) {
    return (struct memory_operand){.base = decode_register(operand->mem.base),
                                   .index = decode_register(operand->mem.index),
                                   .scale = operand->mem.scale == 0 ? 1 : operand->mem.scale,
                                   .is_32_bit = instruction->decoded.address_width == 32,
                                   .displacement = (int32_t)operand->mem.disp.value};
}

enum segment decode_segment(const ZydisDecodedOperand *operand) {
    if (operand->mem.segment == ZYDIS_REGISTER_FS) {
        return SEGMENT_FS;
    }
    return operand->mem.segment == ZYDIS_REGISTER_GS ? SEGMENT_GS : SEGMENT_NONE;
}

uint16_t decode_segment_access(const ZydisDecodedOperand *operand) {
    return (decode_segment(operand) == SEGMENT_FS ? ACCESS_THROUGH_FS : 0) |
           (decode_segment(operand) == SEGMENT_GS ? ACCESS_THROUGH_GS : 0);
}

bool decode_is_x87(const struct instruction *instruction) {
    return instruction->decoded.opcode_map == ZYDIS_OPCODE_MAP_DEFAULT &&
           (instruction->decoded.opcode & 0xf8) == FIRST_X87_OPCODE;
}

uint16_t decode_repetition(const struct instruction *instruction) {
    const ZydisDecodedInstruction *decoded = &instruction->decoded;
    if (instruction->class != CLASS_PLAIN || decoded->meta.category != ZYDIS_CATEGORY_STRINGOP ||
        !(decoded->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))) {
        return 0;
    }
    /* cmps is a6 or a7, and scas ae or af. */
    bool compares = (decoded->opcode & 0xf6) == 0xa6;
    unsigned condition =
        decoded->attributes & ZYDIS_ATTRIB_HAS_REPNE ? REPEAT_WHILE_UNEQUAL : REPEAT_WHILE_EQUAL;
    return (uint16_t)(decoded->operand_width / 8U | (compares ? condition : 0));
}

bool decode_may_write_code(const struct instruction *instruction) {
    struct operands operands;
    decode_operands(instruction, &operands);
    for (const ZydisDecodedOperand *operand = operands.items; operand < operands.items + operands.count;
         operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) && operand->mem.base != ZYDIS_REGISTER_RSP) {
            return true;
        }
    }
    return false;
}

uint16_t decode_access(const struct instruction *instruction, const ZydisDecodedOperand *operand) {
    ZydisInstructionCategory category = instruction->decoded.meta.category;
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || instruction->class >= CLASS_EXIT ||
        category == ZYDIS_CATEGORY_WIDENOP || category == ZYDIS_CATEGORY_NOP ||
        category == ZYDIS_CATEGORY_PREFETCH) {
        return 0;
    }
    unsigned size = operand->size / 8U;
    bool is_known = operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
                    size <= watch_class_sizes[WATCH_CLASS_COUNT - 1] &&
                    instruction->class != CLASS_NORMALISED;
    const bool is_masked = instruction->decoded.avx.mask.reg > ZYDIS_REGISTER_K0 ||
                           strstr(ZydisMnemonicGetString(instruction->decoded.mnemonic), "maskmov") != NULL;
    return (
        uint16_t)((is_known ? size : 0) |
                  (is_masked && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) ? ACCESS_MAY_SKIP : 0) |
                  (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? ACCESS_READS : 0) |
                  (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? ACCESS_WRITES : 0) |
                  (decode_repetition(instruction) != 0 ? ACCESS_REPEATS : 0) |
                  decode_segment_access(operand));
}

bool decode_is_push_or_pop(const ZydisDecodedOperand *operand) {
    return operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && operand->mem.base == ZYDIS_REGISTER_RSP;
}
