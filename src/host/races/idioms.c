#include "host/races/idioms.h"

#include "core/base/registers.h"
#include "host/translate/decode.h"

#include <string.h>

#define MOST_BEFORE_BRANCH 6
#define MOST_BEFORE_EXCHANGE 20

struct decoded {
    struct instruction instruction;
    struct operands operands;
};

static bool decode_next(uint64_t pc, struct file_view *code, struct decoded *next) {
    if (code->size == 0 ||
        !decode_instruction(pc, code->bytes, min_u64(code->size, ZYDIS_MAX_INSTRUCTION_LENGTH),
                            &next->instruction) ||
        next->instruction.class >= CLASS_EXIT) {
        return false;
    }
    decode_operands(&next->instruction, &next->operands);
    code->bytes += next->instruction.length;
    code->size -= next->instruction.length;
    return true;
}

static uint8_t register_of(const ZydisDecodedOperand *operand) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? decode_register(operand->reg.value) : NO_REGISTER;
}

static bool mentions(const struct decoded *decoded, uint8_t index) {
    for (const ZydisDecodedOperand *operand = decoded->operands.items;
         operand < decoded->operands.items + decoded->operands.count; operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY
                ? decode_register(operand->mem.base) == index || decode_register(operand->mem.index) == index
                : register_of(operand) == index) {
            return true;
        }
    }
    return false;
}

static bool stores_outside_frame(const struct decoded *decoded) {
    const ZydisDecodedOperand *target = &decoded->operands.items[0];
    return decoded->operands.count > 0 && target->type == ZYDIS_OPERAND_TYPE_MEMORY &&
           (target->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) && target->mem.base != ZYDIS_REGISTER_RBP &&
           target->mem.base != ZYDIS_REGISTER_RSP;
}

/* The bytes that an `and` or a `test` with a constant keeps, or 0. */
static uint8_t bytes_kept(const struct decoded *decoded) {
    const ZydisMnemonic mnemonic = decoded->instruction.decoded.mnemonic;
    const ZydisDecodedOperand *mask = &decoded->operands.items[1];
    uint8_t bytes = 0;
    if ((mnemonic == ZYDIS_MNEMONIC_AND || mnemonic == ZYDIS_MNEMONIC_TEST) &&
        mask->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        for (unsigned byte = 0; byte < sizeof(uint64_t); byte++) {
            bytes |= (uint8_t)(((mask->imm.value.u >> byte * 8 & 0xff) != 0) << byte);
        }
    }
    return bytes;
}

static void read_first_use(struct idiom *idiom, const struct decoded *use, uint8_t loaded) {
    idiom->is_speculated = use->instruction.decoded.meta.category == ZYDIS_CATEGORY_CMOV;
    if (use->instruction.decoded.mnemonic == ZYDIS_MNEMONIC_AND &&
        register_of(&use->operands.items[0]) == loaded) {
        idiom->used_bytes = bytes_kept(use);
    }
}

/* `loaded` is the register that the load fills, or NO_REGISTER. */
static void follow_load(struct idiom *idiom, uint64_t pc, struct file_view code, uint8_t loaded) {
    struct decoded next;
    bool is_straight = true;
    for (unsigned count = 0; count < MOST_BEFORE_EXCHANGE && decode_next(pc, &code, &next); count++) {
        const ZydisDecodedInstruction *decoded = &next.instruction.decoded;
        if (loaded != NO_REGISTER && mentions(&next, loaded)) {
            read_first_use(idiom, &next, loaded);
            loaded = NO_REGISTER;
        }
        idiom->is_polled |=
            is_straight && count < MOST_BEFORE_BRANCH && next.instruction.class == CLASS_JUMP_IF;
        idiom->begins_exchange |=
            decoded->mnemonic == ZYDIS_MNEMONIC_CMPXCHG && (decoded->attributes & ZYDIS_ATTRIB_HAS_LOCK);
        is_straight &= next.instruction.class == CLASS_PLAIN && !stores_outside_frame(&next);
        loaded = next.instruction.class == CLASS_PLAIN ? loaded : NO_REGISTER;
    }
}

static bool is_masked(const ZydisDecodedInstruction *decoded) {
    return (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && decoded->raw.evex.aaa != 0) ||
           strstr(ZydisMnemonicGetString(decoded->mnemonic), "maskmov") != NULL;
}

struct idiom idiom_at(uint64_t pc, struct file_view code) {
    struct idiom idiom = {.is_move = true, .base = NO_REGISTER};
    struct decoded access;
    if (!decode_next(pc, &code, &access)) {
        return idiom;
    }
    const ZydisDecodedInstruction *decoded = &access.instruction.decoded;
    const ZydisDecodedOperand *operands = access.operands.items;
    const ZydisDecodedOperand *memory =
        operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ? &operands[0] : &operands[1];
    const bool is_transfer = decoded->meta.category == ZYDIS_CATEGORY_DATAXFER;
    idiom.is_masked = is_masked(decoded);
    if (access.operands.count < 2 || memory->type != ZYDIS_OPERAND_TYPE_MEMORY) {
        return idiom;
    }
    idiom.base = decode_register(memory->mem.base);
    if (memory->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
        idiom.is_move = is_transfer;
        return idiom;
    }
    follow_load(&idiom, pc, code, is_transfer ? register_of(&operands[0]) : NO_REGISTER);
    idiom.is_speculated |= decoded->meta.category == ZYDIS_CATEGORY_CMOV;
    idiom.used_bytes = is_transfer ? idiom.used_bytes : bytes_kept(&access);
    return idiom;
}
