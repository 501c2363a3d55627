/* Writes x86-64 instructions into the code cache. Unless its name says so, none of them changes the flags. */
#pragma once

#include "core/channel/cache.h"

#define NO_REGISTER 0xff
#define CONTEXT_ADDRESS(field) (CHANNEL_START + offsetof(struct cache_context, field))

enum condition { CONDITION_NOT_SIGN = 9 };
enum segment { SEGMENT_NONE, SEGMENT_FS, SEGMENT_GS };

/* A place in the cache. */
struct emitter {
    uint8_t *cache;
    uint32_t offset;
};

struct memory_operand {
    uint8_t base;
    uint8_t index;
    uint8_t scale; /* 1, 2, 4 or 8 */
    bool is_32_bit;
    int32_t displacement;
};

static inline uint64_t cache_address(uint32_t offset) {
    return CODE_CACHE_START + offset;
}

static inline struct memory_operand at_register(unsigned base, int32_t displacement) {
    return (struct memory_operand){(uint8_t)base, NO_REGISTER, 1, false, displacement};
}

static inline struct memory_operand at_sum(unsigned base, unsigned index, uint8_t scale) {
    return (struct memory_operand){(uint8_t)base, (uint8_t)index, scale, false, 0};
}

void emit_bytes(struct emitter *out, const void *bytes, size_t size);
void emit_byte(struct emitter *out, uint8_t byte);
void emit_align(struct emitter *out, uint32_t unit);

/* These take an address within reach of the cache. */
void emit_load(struct emitter *out, unsigned destination, uint64_t address);
void emit_store(struct emitter *out, uint64_t address, unsigned source);
void emit_store_constant(struct emitter *out, uint64_t address, int32_t value);
void emit_add_setting_flags(struct emitter *out, uint64_t address, int8_t value);
void emit_load_byte(struct emitter *out, unsigned destination, uint64_t address);
void emit_load_low_16(struct emitter *out, unsigned destination, uint64_t address);
void emit_push_from(struct emitter *out, uint64_t address);
void emit_address(struct emitter *out, unsigned destination, uint64_t address);

void emit_spill(struct emitter *out, unsigned index);
void emit_unspill(struct emitter *out, unsigned index);

void emit_constant(struct emitter *out, unsigned destination, uint64_t value);
void emit_move(struct emitter *out, unsigned destination, unsigned source);
void emit_move_low_16(struct emitter *out, unsigned destination, unsigned source);
void emit_lea(struct emitter *out, unsigned destination, struct memory_operand operand);
void emit_load_from(struct emitter *out, unsigned destination, struct memory_operand operand,
                    enum segment segment);
/* Each stores `size` bytes, which is 4 or 8. */
void emit_store_to(struct emitter *out, struct memory_operand operand, unsigned source, size_t size);
void emit_store_constant_to(struct emitter *out, struct memory_operand operand, int32_t value, size_t size);
void emit_load_byte_from(struct emitter *out, unsigned destination, struct memory_operand operand);
void emit_crc(struct emitter *out, unsigned destination, struct memory_operand operand, size_t size);
void emit_and_by_way_of_rax(struct emitter *out, unsigned destination, uint64_t address);
void emit_xsave(struct emitter *out, struct memory_operand operand, enum segment segment, bool is_compact,
                bool is_wide);
void emit_push_constant(struct emitter *out, int32_t value);
void emit_pop(struct emitter *out, unsigned destination);
void emit_return(struct emitter *out);
void emit_nothing(struct emitter *out);
void emit_undefined(struct emitter *out);

/* Each returns the offset of its 32-bit displacement. */
uint32_t emit_jump(struct emitter *out, uint64_t target);
uint32_t emit_jump_if(struct emitter *out, unsigned condition, uint64_t target);
uint32_t emit_jump_if_rcx_zero(struct emitter *out, uint64_t target);
uint32_t emit_jump_unless_rcx_zero(struct emitter *out, uint64_t target);
void emit_jump_through(struct emitter *out, struct memory_operand operand);

/* Returns the offset of its 8-bit displacement, with which emit_land_short_jump points it at the present
 * place. */
uint32_t emit_short_jump_if_rcx_zero(struct emitter *out);
void emit_land_short_jump(const struct emitter *out, uint32_t displacement);

/* Follows the opcode of an instruction that has only an 8-bit displacement, and gives it a long one. */
uint32_t emit_short_branch_tail(struct emitter *out, uint64_t target);

void emit_retarget(uint8_t *cache, uint32_t displacement, uint64_t target);
