#include "host/races/idioms.h"

#include "core/base/registers.h"
#include "host/translate/decode.h"

#include <string.h>

#define MOST_BEFORE_BRANCH 6
#define MOST_BEFORE_EXCHANGE 20
#define MOST_BEFORE_CHOICE 16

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

static uint32_t bit_of(uint8_t index) {
    return index == NO_REGISTER ? 0 : REGISTER_BIT(index);
}

static uint32_t registers_read(const struct decoded *decoded) {
    uint32_t read = 0;
    for (const ZydisDecodedOperand *operand = decoded->operands.items;
         operand < decoded->operands.items + decoded->operands.count; operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            read |= bit_of(decode_register(operand->mem.base)) | bit_of(decode_register(operand->mem.index));
        } else if (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE)) {
            read |= bit_of(register_of(operand));
        }
    }
    return read;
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

/* Whether all that is worked out from the loaded register, before the next branch that is not a loop's, goes
 * into conditional moves. */
static bool only_feeds_choice(uint64_t pc, struct file_view code, uint8_t loaded) {
    const struct file_view start = code;
    uint32_t derived = REGISTER_BIT(loaded);
    bool has_looped = false;
    struct decoded next;
    for (unsigned count = 0;
         count < MOST_BEFORE_CHOICE && decode_next(pc + start.size - code.size, &code, &next); count++) {
        const uint8_t target =
            next.operands.count > 0 && (next.operands.items[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
                ? register_of(&next.operands.items[0])
                : NO_REGISTER;
        const uint64_t back = next.instruction.target - pc;
        const bool is_address = next.operands.count > 1 &&
                                next.operands.items[1].type == ZYDIS_OPERAND_TYPE_MEMORY &&
                                next.instruction.decoded.mnemonic != ZYDIS_MNEMONIC_LEA;
        if (next.instruction.class == CLASS_JUMP_IF && !has_looped && back < start.size - code.size) {
            code = (struct file_view){start.bytes + back, start.size - back};
            has_looped = true;
        } else if (next.instruction.class != CLASS_PLAIN) {
            return false;
        } else if (registers_read(&next) & derived) {
            if (next.instruction.decoded.meta.category == ZYDIS_CATEGORY_CMOV || target == NO_REGISTER ||
                is_address) {
                return next.instruction.decoded.meta.category == ZYDIS_CATEGORY_CMOV;
            }
            derived |= REGISTER_BIT(target);
        } else if (target != NO_REGISTER) {
            derived &= ~REGISTER_BIT(target);
        }
    }
    return false;
}

/* `loaded` is the register that the load fills, or NO_REGISTER. */
static void follow_load(struct idiom *idiom, uint64_t pc, struct file_view code, uint8_t loaded) {
    struct decoded next;
    bool is_straight = true;
    for (unsigned count = 0; count < MOST_BEFORE_EXCHANGE && decode_next(pc, &code, &next); count++) {
        const ZydisDecodedInstruction *decoded = &next.instruction.decoded;
        if (registers_read(&next) & bit_of(loaded)) {
            idiom->used_bytes =
                decoded->mnemonic == ZYDIS_MNEMONIC_AND && register_of(&next.operands.items[0]) == loaded
                    ? bytes_kept(&next)
                    : 0;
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
    const uint8_t loaded = is_transfer ? register_of(&operands[0]) : NO_REGISTER;
    follow_load(&idiom, pc, code, loaded);
    idiom.is_speculated = decoded->meta.category == ZYDIS_CATEGORY_CMOV ||
                          (loaded != NO_REGISTER && only_feeds_choice(pc + decoded->length, code, loaded));
    idiom.used_bytes = is_transfer ? idiom.used_bytes : bytes_kept(&access);
    return idiom;
}
