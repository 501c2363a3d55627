#include "host/translate/emit.h"

#include <assert.h>

#define PREFIX_OPERAND_SIZE 0x66
#define PREFIX_ADDRESS_SIZE 0x67
#define PREFIX_FS 0x64
#define PREFIX_GS 0x65
#define PREFIX_REPNE 0xf2

#define LONG_JUMP_BYTES 5

/* An opcode of up to three bytes, the first of which is highest. */
enum opcode {
    OP_ADD_TO_AL = 0x04,
    OP_AND = 0x23,
    OP_ADD_IMMEDIATE_8 = 0x83,
    OP_STORE = 0x89,
    OP_LOAD = 0x8b,
    OP_LEA = 0x8d,
    OP_NOP = 0x90,
    OP_SAHF = 0x9e,
    OP_LAHF = 0x9f,
    OP_POP = 0x58,
    OP_PUSH_IMMEDIATE = 0x68,
    OP_CONSTANT = 0xb8,
    OP_RETURN = 0xc3,
    OP_STORE_IMMEDIATE = 0xc7,
    OP_JRCXZ = 0xe3,
    OP_JUMP = 0xe9,
    OP_SHORT_JUMP = 0xeb,
    OP_GROUP_5 = 0xff,
    OP_UNDEFINED = 0x0f0b,
    OP_JUMP_IF = 0x0f80,
    OP_SET_IF_OVERFLOW = 0x0f90,
    OP_GROUP_15 = 0x0fae,
    OP_EXTEND_8 = 0x0fb6,
    OP_GROUP_9 = 0x0fc7,
    OP_CRC_8 = 0x0f38f0,
    OP_CRC = 0x0f38f1,
};

enum { GROUP_5_JUMP = 4, GROUP_5_PUSH = 6, GROUP_XSAVE = 4 };
enum width { NARROW, WIDE };

void emit_bytes(struct emitter *out, const void *bytes, size_t size) {
    memcpy(out->cache + out->offset, bytes, size);
    out->offset += (uint32_t)size;
}

void emit_byte(struct emitter *out, uint8_t byte) {
    out->cache[out->offset++] = byte;
}

static void emit_u32(struct emitter *out, uint32_t value) {
    emit_bytes(out, &value, sizeof value);
}

void emit_align(struct emitter *out, uint32_t unit) {
    out->offset = (uint32_t)align_up(out->offset, unit);
}

static unsigned high_bit(unsigned index) {
    return index == NO_REGISTER ? 0 : index >> 3;
}

static void emit_opcode(struct emitter *out, enum width width, unsigned opcode, unsigned reg, unsigned index,
                        unsigned base) {
    unsigned rex = (unsigned)width << 3 | high_bit(reg) << 2 | high_bit(index) << 1 | high_bit(base);
    if (rex != 0) {
        emit_byte(out, (uint8_t)(0x40 | rex));
    }
    for (int shift = 16; shift >= 0; shift -= 8) {
        if (opcode >> shift != 0) {
            emit_byte(out, (uint8_t)(opcode >> shift));
        }
    }
}

static void emit_fields(struct emitter *out, unsigned high, unsigned middle, unsigned low) {
    emit_byte(out, (uint8_t)(high << 6 | (middle & 7) << 3 | (low & 7)));
}

static void emit_on_register(struct emitter *out, enum width width, unsigned opcode, unsigned reg,
                             unsigned other) {
    emit_opcode(out, width, opcode, reg, NO_REGISTER, other);
    emit_fields(out, 3, reg, other);
}

/* `trailing` is the size of the immediate that will follow. */
static void emit_on_address(struct emitter *out, enum width width, unsigned opcode, unsigned reg,
                            uint64_t address, uint32_t trailing) {
    emit_opcode(out, width, opcode, reg, NO_REGISTER, NO_REGISTER);
    emit_fields(out, 0, reg, RBP);
    emit_u32(out, (uint32_t)(address - cache_address(out->offset + 4 + trailing)));
}

static void emit_on_memory(struct emitter *out, enum width width, unsigned opcode, unsigned reg,
                           struct memory_operand operand) {
    if (operand.is_32_bit) {
        emit_byte(out, PREFIX_ADDRESS_SIZE);
    }
    emit_opcode(out, width, opcode, reg, operand.index, operand.base);
    bool has_base = operand.base != NO_REGISTER;
    unsigned mode = operand.displacement == (int8_t)operand.displacement ? 1 : 2;
    if (!has_base || (operand.displacement == 0 && (operand.base & 7) != RBP)) {
        mode = 0;
    }
    if (has_base && operand.index == NO_REGISTER && (operand.base & 7) != RSP) {
        emit_fields(out, mode, reg, operand.base);
    } else {
        emit_fields(out, mode, reg, RSP);
        emit_fields(out, (unsigned)__builtin_ctz(operand.scale),
                    operand.index == NO_REGISTER ? RSP : operand.index, has_base ? operand.base : RBP);
    }
    if (mode == 1) {
        emit_byte(out, (uint8_t)operand.displacement);
    } else if (mode == 2 || !has_base) {
        emit_u32(out, (uint32_t)operand.displacement);
    }
}

void emit_load(struct emitter *out, unsigned destination, uint64_t address) {
    emit_on_address(out, WIDE, OP_LOAD, destination, address, 0);
}

void emit_store(struct emitter *out, uint64_t address, unsigned source) {
    emit_on_address(out, WIDE, OP_STORE, source, address, 0);
}

void emit_store_constant(struct emitter *out, uint64_t address, int32_t value) {
    emit_on_address(out, WIDE, OP_STORE_IMMEDIATE, 0, address, sizeof value);
    emit_u32(out, (uint32_t)value);
}

void emit_add_setting_flags(struct emitter *out, uint64_t address, int8_t value) {
    emit_on_address(out, WIDE, OP_ADD_IMMEDIATE_8, 0, address, sizeof value);
    emit_byte(out, (uint8_t)value);
}

void emit_load_byte(struct emitter *out, unsigned destination, uint64_t address) {
    emit_on_address(out, NARROW, OP_EXTEND_8, destination, address, 0);
}

void emit_push_from(struct emitter *out, uint64_t address) {
    emit_on_address(out, NARROW, OP_GROUP_5, GROUP_5_PUSH, address, 0);
}

void emit_address(struct emitter *out, unsigned destination, uint64_t address) {
    emit_on_address(out, WIDE, OP_LEA, destination, address, 0);
}

void emit_spill(struct emitter *out, unsigned index) {
    emit_store(out, CONTEXT_ADDRESS(spill) + index * sizeof(uint64_t), index);
}

void emit_unspill(struct emitter *out, unsigned index) {
    emit_load(out, index, CONTEXT_ADDRESS(spill) + index * sizeof(uint64_t));
}

void emit_constant(struct emitter *out, unsigned destination, uint64_t value) {
    bool is_wide = value > UINT32_MAX;
    emit_opcode(out, is_wide ? WIDE : NARROW, OP_CONSTANT + (destination & 7), NO_REGISTER, NO_REGISTER,
                destination);
    emit_bytes(out, &value, is_wide ? sizeof(uint64_t) : sizeof(uint32_t));
}

void emit_move(struct emitter *out, unsigned destination, unsigned source) {
    emit_on_register(out, WIDE, OP_LOAD, destination, source);
}

void emit_move_low_16(struct emitter *out, unsigned destination, unsigned source) {
    emit_byte(out, PREFIX_OPERAND_SIZE);
    emit_on_register(out, NARROW, OP_LOAD, destination, source);
}

void emit_load_low_16(struct emitter *out, unsigned destination, uint64_t address) {
    emit_byte(out, PREFIX_OPERAND_SIZE);
    emit_on_address(out, NARROW, OP_LOAD, destination, address, 0);
}

void emit_lea(struct emitter *out, unsigned destination, struct memory_operand operand) {
    emit_on_memory(out, WIDE, OP_LEA, destination, operand);
}

static void emit_segment(struct emitter *out, enum segment segment) {
    if (segment != SEGMENT_NONE) {
        emit_byte(out, segment == SEGMENT_FS ? PREFIX_FS : PREFIX_GS);
    }
}

void emit_load_from(struct emitter *out, unsigned destination, struct memory_operand operand,
                    enum segment segment) {
    emit_segment(out, segment);
    emit_on_memory(out, WIDE, OP_LOAD, destination, operand);
}

void emit_store_to(struct emitter *out, struct memory_operand operand, unsigned source, size_t size) {
    emit_on_memory(out, size == sizeof(uint64_t) ? WIDE : NARROW, OP_STORE, source, operand);
}

void emit_store_constant_to(struct emitter *out, struct memory_operand operand, int32_t value, size_t size) {
    emit_on_memory(out, size == sizeof(uint64_t) ? WIDE : NARROW, OP_STORE_IMMEDIATE, 0, operand);
    emit_u32(out, (uint32_t)value);
}

void emit_load_byte_from(struct emitter *out, unsigned destination, struct memory_operand operand) {
    emit_on_memory(out, NARROW, OP_EXTEND_8, destination, operand);
}

void emit_crc(struct emitter *out, unsigned destination, struct memory_operand operand, size_t size) {
    emit_byte(out, PREFIX_REPNE);
    emit_on_memory(out, size == sizeof(uint64_t) ? WIDE : NARROW, size == 1 ? OP_CRC_8 : OP_CRC, destination,
                   operand);
}

/* The flags wait in rax. */
void emit_and_by_way_of_rax(struct emitter *out, unsigned destination, uint64_t address) {
    emit_byte(out, OP_LAHF);
    emit_on_register(out, NARROW, OP_SET_IF_OVERFLOW, 0, RAX);
    emit_on_address(out, WIDE, OP_AND, destination, address, 0);
    const uint8_t restore[] = {OP_ADD_TO_AL, INT8_MAX, OP_SAHF};
    emit_bytes(out, restore, sizeof restore);
}

void emit_xsave(struct emitter *out, struct memory_operand operand, enum segment segment, bool is_compact,
                bool is_wide) {
    emit_segment(out, segment);
    emit_on_memory(out, is_wide ? WIDE : NARROW, is_compact ? OP_GROUP_9 : OP_GROUP_15, GROUP_XSAVE, operand);
}

void emit_push_constant(struct emitter *out, int32_t value) {
    emit_byte(out, OP_PUSH_IMMEDIATE);
    emit_u32(out, (uint32_t)value);
}

void emit_pop(struct emitter *out, unsigned destination) {
    emit_opcode(out, NARROW, OP_POP + (destination & 7), NO_REGISTER, NO_REGISTER, destination);
}

void emit_return(struct emitter *out) {
    emit_byte(out, OP_RETURN);
}

void emit_nothing(struct emitter *out) {
    emit_byte(out, OP_NOP);
}

void emit_undefined(struct emitter *out) {
    emit_opcode(out, NARROW, OP_UNDEFINED, NO_REGISTER, NO_REGISTER, NO_REGISTER);
}

void emit_retarget(uint8_t *cache, uint32_t displacement, uint64_t target) {
    uint32_t distance = (uint32_t)(target - cache_address(displacement + 4));
    memcpy(cache + displacement, &distance, sizeof distance);
}

static uint32_t emit_branch(struct emitter *out, unsigned opcode, uint64_t target) {
    emit_opcode(out, NARROW, opcode, NO_REGISTER, NO_REGISTER, NO_REGISTER);
    uint32_t displacement = out->offset;
    out->offset += sizeof(uint32_t);
    emit_retarget(out->cache, displacement, target);
    return displacement;
}

uint32_t emit_jump(struct emitter *out, uint64_t target) {
    return emit_branch(out, OP_JUMP, target);
}

uint32_t emit_jump_if(struct emitter *out, unsigned condition, uint64_t target) {
    return emit_branch(out, OP_JUMP_IF + condition, target);
}

uint32_t emit_short_branch_tail(struct emitter *out, uint64_t target) {
    const uint8_t over_short_jump[] = {2, OP_SHORT_JUMP, LONG_JUMP_BYTES};
    emit_bytes(out, over_short_jump, sizeof over_short_jump);
    return emit_jump(out, target);
}

uint32_t emit_jump_if_rcx_zero(struct emitter *out, uint64_t target) {
    emit_byte(out, OP_JRCXZ);
    return emit_short_branch_tail(out, target);
}

uint32_t emit_short_jump_if_rcx_zero(struct emitter *out) {
    emit_byte(out, OP_JRCXZ);
    return out->offset++;
}

void emit_land_short_jump(const struct emitter *out, uint32_t displacement) {
    uint32_t distance = out->offset - (displacement + 1);
    assert(distance <= INT8_MAX);
    out->cache[displacement] = (uint8_t)distance;
}

uint32_t emit_jump_unless_rcx_zero(struct emitter *out, uint64_t target) {
    emit_byte(out, OP_JRCXZ);
    emit_byte(out, LONG_JUMP_BYTES);
    return emit_jump(out, target);
}

void emit_jump_through(struct emitter *out, struct memory_operand operand) {
    emit_on_memory(out, NARROW, OP_GROUP_5, GROUP_5_JUMP, operand);
}
