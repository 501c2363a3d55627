#include "host/translate/checks.h"

#include <nmmintrin.h>

#include "core/channel/replay_channel.h"
#include "host/translate/operands.h"

#define BOTH_SPILLED (REGISTER_BIT(RAX) | REGISTER_BIT(RCX))

static void spill_both(struct emitter *out) {
    emit_spill(out, RAX);
    emit_spill(out, RCX);
}

static void unspill_both(struct emitter *out) {
    emit_unspill(out, RAX);
    emit_unspill(out, RCX);
}

static uint32_t add_to_crc(uint32_t crc, const uint8_t *bytes, size_t size) {
    for (size_t index = 0; index < size; index++) {
        crc = _mm_crc32_u8(crc, bytes[index]);
    }
    return crc;
}

/* The last piece overlaps the one before, so that no byte beyond the block is read. */
void checks_emit_self_check(const struct block *block, uint64_t pc, const uint8_t *bytes, size_t size) {
    struct emitter *out = block->out;
    size_t piece = size >= sizeof(uint32_t) ? sizeof(uint32_t) : 1;
    piece = size >= sizeof(uint64_t) ? sizeof(uint64_t) : piece;
    uint32_t crc = UINT32_MAX;
    spill_both(out);
    emit_constant(out, RAX, pc);
    emit_constant(out, RCX, crc);
    VECTOR_PUSH(&block->request->area->sites, (struct fault_site){pc, out->offset, BOTH_SPILLED, 0, true});
    for (size_t done = 0; done < size; done += piece) {
        size_t at = min_u64(done, size - piece);
        emit_crc(out, RCX, at_register(RAX, (int32_t)at), piece);
        crc = add_to_crc(crc, bytes + at, piece);
    }
    struct memory_operand difference = at_register(RCX, (int32_t)-crc);
    difference.is_32_bit = true;
    emit_lea(out, RCX, difference);
    emit_jump_unless_rcx_zero(
        out, block_add_exit(block, (struct exit_note){.pc = pc, .kind = EXIT_STALE}, BOTH_SPILLED, NULL));
    unspill_both(out);
}

static void emit_plain_exit(const struct block *block, struct exit_note value) {
    struct exit_note *note;
    emit_jump(block->out, block_add_exit(block, value, 0, &note));
    note->host = block->out->offset;
}

static void emit_search_sum(struct emitter *out) {
    for (unsigned index = 0; index < GENERAL_REGISTER_COUNT; index++) {
        if (index != RCX) {
            emit_lea(out, RCX, at_sum(index, RCX, 2));
        }
    }
    emit_load(out, RAX, CONTEXT_ADDRESS(word_address));
    emit_load_from(out, RAX, at_register(RAX, 0), SEGMENT_NONE);
    emit_lea(out, RCX, at_sum(RAX, RCX, 2));
    emit_load(out, RAX, CONTEXT_ADDRESS(search_key));
    emit_lea(out, RCX, at_sum(RAX, RCX, 1));
}

static void emit_search(const struct block *block, const struct instruction *instruction) {
    struct emitter *cold = &block->request->area->cold;
    struct exit_note value = {
        .pc = instruction->pc, .detail = decode_repetition(instruction), .kind = EXIT_SEARCH};
    if (value.detail != 0) {
        emit_plain_exit(block, value);
        emit_bytes(cold, instruction->bytes, instruction->length);
        emit_return(cold);
        return;
    }
    struct exit_note *note;
    block_add_exit(block, value, 0, &note);
    spill_both(block->out);
    emit_search_sum(block->out);
    emit_jump_if_rcx_zero(block->out, cache_address(cold->offset));
    emit_store_constant(cold, CONTEXT_ADDRESS(exit), (int32_t)((uint8_t *)note - cold->cache));
    emit_address(cold, RAX, cache_address(block->out->offset));
    emit_jump(cold, block->request->routines->check_line);
    unspill_both(block->out);
    note->host = block->out->offset;
}

/* A search comes first: a thread that stops at a fingerprint does not yet run the instruction. */
void checks_emit_probes(const struct block *block, const struct instruction *instruction) {
    bool searches = false;
    bool breaks = false;
    for (size_t index = 0; index < block->request->probe_count; index++) {
        const struct probe *probe = &block->request->probes[index];
        searches |= probe->pc == instruction->pc && probe->kind == EXIT_SEARCH;
        breaks |= probe->pc == instruction->pc && probe->kind == EXIT_BREAKPOINT;
    }
    if (searches) {
        emit_search(block, instruction);
    }
    if (breaks && instruction->class != CLASS_EXIT) {
        emit_plain_exit(block, (struct exit_note){.pc = instruction->pc, .kind = EXIT_BREAKPOINT});
    }
}

/* A key in memory is on the stack, so reading it cannot fault. */
static void emit_sieved_exit(const struct block *block, struct exit_note value, struct hook_key key) {
    struct emitter *out = block->out;
    struct exit_note *note;
    const uint64_t exit = block_add_exit(block, value, REGISTER_BIT(RCX), &note);
    emit_spill(out, RCX);
    if (key.kind == KEY_IS_IN_MEMORY) {
        emit_load_from(out, RCX, at_register(key.base, key.offset), SEGMENT_NONE);
        emit_store(out, CONTEXT_ADDRESS(target), RCX);
    }
    emit_constant(out, RCX, CHANNEL_START + offsetof(struct replay_channel, hooks.sieve));
    if (key.kind == KEY_IS_IN_MEMORY) {
        emit_load_low_16(out, RCX, CONTEXT_ADDRESS(target));
    } else {
        emit_move_low_16(out, RCX, key.base);
    }
    emit_load_byte_from(out, RCX, at_register(RCX, 0));
    emit_jump_unless_rcx_zero(out, exit);
    emit_unspill(out, RCX);
    note->host = out->offset;
}

void checks_emit_hook(const struct block *block, struct hook_place hook) {
    const struct exit_note note = {.pc = hook.pc, .kind = EXIT_HOOK};
    emit_store_constant(block->out, CONTEXT_ADDRESS(operand), (int32_t)hook.id);
    if (hook.sieved_by.kind != KEY_NONE) {
        emit_sieved_exit(block, note, hook.sieved_by);
    } else {
        emit_plain_exit(block, note);
    }
}

static void emit_watch(const struct block *block, const struct instruction *instruction,
                       const ZydisDecodedOperand *operand, uint16_t access) {
    struct emitter *out = block->out;
    unsigned size = access & ACCESS_SIZE_MASK;
    emit_spill(out, RCX);
    operands_load_access(block, instruction, operand, access);
    emit_store(out, CONTEXT_ADDRESS(operand), RCX);
    struct exit_note *note;
    uint64_t exit =
        block_add_exit(block, (struct exit_note){.pc = instruction->pc, .detail = access, .kind = EXIT_WATCH},
                       REGISTER_BIT(RCX), &note);
    if (size == 0 || (access & (ACCESS_REPEATS | ACCESS_THROUGH_FS | ACCESS_THROUGH_GS))) {
        emit_jump(out, exit);
    } else {
        unsigned class = 0;
        while (class + 1 < WATCH_CLASS_COUNT && watch_class_sizes[class] < size) {
            class ++;
        }
        emit_constant(out, RCX, WATCH_TABLES_START + class * WATCH_TABLE_BYTES);
        emit_load_low_16(out, RCX, CONTEXT_ADDRESS(operand));
        emit_load_byte_from(out, RCX, at_register(RCX, 0));
        emit_jump_unless_rcx_zero(out, exit);
        emit_unspill(out, RCX);
    }
    note->host = out->offset;
}

void checks_emit_watches(const struct block *block, const struct instruction *instruction) {
    unsigned watched = block->request->mode == WATCH_WRITES ? ACCESS_WRITES : ACCESS_READS | ACCESS_WRITES;
    struct operands operands;
    decode_operands(instruction, &operands);
    for (const ZydisDecodedOperand *operand = operands.items; operand < operands.items + operands.count;
         operand++) {
        const uint16_t access = decode_access(instruction, operand);
        if (access & watched) {
            emit_watch(block, instruction, operand, access);
        }
    }
}
