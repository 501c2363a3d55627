#include "host/translate/trail.h"

#include "core/channel/hook_log.h"
#include "host/translate/operands.h"

/* No instruction has more than two operands in memory. */
_Static_assert((COUNTER_COUNT * (TRAIL_SHARE + 1) + BLOCK_MAX_INSTRUCTIONS) *
                           (sizeof(struct logged_block) + 2 * sizeof(struct logged_access)) +
                       2 * MOST_COLLECTED_BYTES <=
                   LOG_MARGIN_BYTES,
               "the log has room for all that can come between two looks");

static uint32_t add_site(const struct block *block, const struct trail_site *site) {
    const struct instrumentation *wanted = block->request->instrumentation;
    return wanted->add_site(wanted->context, block->request->region.id, site);
}

static void begin_entry(struct emitter *out, unsigned cursor, uint32_t tag) {
    emit_spill(out, cursor);
    emit_load(out, cursor, CONTEXT_ADDRESS(log_cursor));
    emit_store_constant_to(out, at_register(cursor, 0), (int32_t)tag, sizeof tag);
}

static void end_entry(struct emitter *out, unsigned cursor, size_t size) {
    emit_lea(out, cursor, at_register(cursor, (int32_t)size));
    emit_store(out, CONTEXT_ADDRESS(log_cursor), cursor);
    emit_unspill(out, cursor);
}

static enum site_kind kind_of_block(const struct instruction *last) {
    switch (last->class) {
    case CLASS_CALL:
    case CLASS_CALL_INDIRECT:
        return SITE_CALLING_BLOCK;
    case CLASS_RETURN:
        return SITE_RETURNING_BLOCK;
    case CLASS_JUMP_INDIRECT:
        return SITE_JUMPING_BLOCK;
    default:
        return SITE_BLOCK;
    }
}

void trail_emit_block(const struct block *block, const struct instruction *instructions, unsigned count) {
    const struct instruction *last = &instructions[count - 1];
    const struct trail_site site = {.pc = instructions->pc,
                                    .kind = (uint8_t)kind_of_block(last),
                                    .instructions = (uint8_t)count,
                                    .bytes = (uint16_t)(last->pc + last->length - instructions->pc)};
    begin_entry(block->out, RCX, add_site(block, &site));
    emit_store_to(block->out, at_register(RCX, offsetof(struct logged_block, stack_pointer)), RSP,
                  sizeof(uint32_t));
    end_entry(block->out, RCX, sizeof(struct logged_block));
}

static void emit_access(const struct block *block, const struct instruction *instruction,
                        const ZydisDecodedOperand *operand, uint16_t access, uint32_t tag) {
    struct emitter *out = block->out;
    emit_spill(out, RCX);
    operands_load_access(block, instruction, operand, access);
    begin_entry(out, RAX, tag);
    emit_store_to(out, at_register(RAX, offsetof(struct logged_access, address)), RCX, sizeof(uint64_t));
    emit_unspill(out, RCX);
    if (access & ACCESS_REPEATS) {
        emit_store_to(out, at_register(RAX, offsetof(struct logged_access, repetitions)), RCX,
                      sizeof(uint32_t));
    }
    end_entry(out, RAX, sizeof(struct logged_access));
}

_Static_assert(sizeof(struct logged_registers) <= 2 * sizeof(struct logged_access), "it takes their room");

static bool emit_registers(const struct block *block, const struct instruction *instruction, unsigned index) {
    const struct instrumentation *wanted = block->request->instrumentation;
    uint8_t registers[LOGGED_REGISTERS];
    const unsigned count =
        wanted->choose_registers == NULL
            ? 0
            : wanted->choose_registers(wanted->context, block->request->region.id, instruction, registers);
    if (count == 0) {
        return false;
    }
    unsigned cursor = RAX;
    while (memchr(registers, (int)cursor, count) != NULL) {
        cursor++;
    }
    const struct trail_site site = {.pc = instruction->pc,
                                    .kind = SITE_REGISTERS,
                                    .instructions = (uint8_t)index,
                                    .bytes = instruction->length};
    begin_entry(block->out, cursor, add_site(block, &site));
    emit_store_to(block->out, at_register(cursor, offsetof(struct logged_registers, stack_pointer)), RSP,
                  sizeof(uint32_t));
    for (unsigned place = 0; place < count; place++) {
        const size_t offset = offsetof(struct logged_registers, values) + place * sizeof(uint64_t);
        emit_store_to(block->out, at_register(cursor, (int32_t)offset), registers[place], sizeof(uint64_t));
    }
    end_entry(block->out, cursor, sizeof(struct logged_registers));
    return true;
}

void trail_emit_accesses(const struct block *block, const struct instruction *instruction, unsigned index) {
    if (emit_registers(block, instruction, index)) {
        return;
    }
    struct operands operands;
    decode_operands(instruction, &operands);
    for (const ZydisDecodedOperand *operand = operands.items; operand < operands.items + operands.count;
         operand++) {
        const uint16_t access = decode_access(instruction, operand);
        if (!(access & (ACCESS_READS | ACCESS_WRITES))) {
            continue;
        }
        const struct trail_site site = {.pc = instruction->pc,
                                        .kind = SITE_ACCESS,
                                        .instructions = (uint8_t)index,
                                        .bytes = instruction->length,
                                        .access = access,
                                        .is_atomic =
                                            (instruction->decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
                                            instruction->decoded.mnemonic == ZYDIS_MNEMONIC_XCHG,
                                        .is_push_or_pop = decode_is_push_or_pop(operand),
                                        .is_call = kind_of_block(instruction) == SITE_CALLING_BLOCK};
        const uint32_t tag = add_site(block, &site);
        if (tag != 0) {
            emit_access(block, instruction, operand, access, tag);
        }
    }
}
