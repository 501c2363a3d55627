#include "host/translate/block.h"

#include "host/translate/checks.h"
#include "host/translate/operands.h"
#include "host/translate/trail.h"

#define READ_BYTES (BLOCK_MAX_BYTES + ZYDIS_MAX_INSTRUCTION_LENGTH)

struct listing {
    uint8_t present[READ_BYTES];
    uint8_t original[READ_BYTES];
    struct instruction items[BLOCK_MAX_INSTRUCTIONS];
    unsigned count;
    unsigned run_count; /* leaves out a last instruction that is not run in the cache */
    uint64_t end_pc;
    struct hook_place hook; /* at its start, or else at or past its end */
};

static bool is_volatile(const struct block_request *request) {
    return request->region.id == VOLATILE_REGION;
}

static bool has_probe(const struct block_request *request, uint64_t pc) {
    for (size_t index = 0; index < request->probe_count; index++) {
        if (request->probes[index].pc == pc) {
            return true;
        }
    }
    return false;
}

static bool is_in_region(const struct block_request *request, uint64_t pc) {
    if (is_volatile(request)) {
        return request->source->region_at(request->source->context, pc).id == VOLATILE_REGION;
    }
    return pc >= request->region.start && pc < request->region.end;
}

static struct hook_place next_hook(const struct block_request *request, uint64_t pc) {
    const struct instrumentation *wanted = request->instrumentation;
    return wanted == NULL ? (struct hook_place){.pc = UINT64_MAX}
                          : wanted->next_hook(wanted->context, request->region.id, pc);
}

/* Volatile code ends after a store, so that the next block's check sees whether it changed what follows. */
static void decode_block(const struct block_request *request, uint64_t start, struct listing *listing) {
    const uint8_t *bytes = listing->original;
    size_t size = READ_BYTES;
    uint64_t end = start + BLOCK_MAX_BYTES;
    if (is_volatile(request)) {
        size =
            request->source->read(request->source->context, start, listing->present, listing->original, size);
    } else {
        bytes = request->region.bytes + (start - request->region.start);
        end = min_u64(end, request->region.end);
    }
    unsigned limit = request->limit != 0 ? (unsigned)min_u64(request->limit, BLOCK_MAX_INSTRUCTIONS)
                                         : BLOCK_MAX_INSTRUCTIONS;
    listing->hook = next_hook(request, start);
    end = min_u64(end, listing->hook.pc == start ? next_hook(request, start + 1).pc : listing->hook.pc);
    listing->count = listing->run_count = 0;
    listing->end_pc = start;
    for (bool goes_on = true; goes_on;) {
        struct instruction *instruction = &listing->items[listing->count];
        size_t done = listing->end_pc - start;
        if (!decode_instruction(listing->end_pc, bytes + done,
                                min_u64(size - done, ZYDIS_MAX_INSTRUCTION_LENGTH), instruction)) {
            return;
        }
        instruction->is_generated = is_volatile(request) && listing->present[done] == bytes[done];
        listing->count++;
        listing->run_count += instruction->class != CLASS_EXIT;
        listing->end_pc += instruction->length;
        goes_on = instruction->class <= CLASS_NORMALISED && listing->count < limit && listing->end_pc < end &&
                  !has_probe(request, listing->end_pc) &&
                  !(is_volatile(request) && decode_may_write_code(instruction));
    }
}

/* rcx is spilled, and holds the target. */
static void emit_lookup(const struct block *block) {
    if (block->request->limit != 0) {
        emit_store(block->out, CONTEXT_ADDRESS(operand), RCX);
        emit_jump(block->out, block_add_exit(block, (struct exit_note){.kind = EXIT_STEPPED_TO},
                                             REGISTER_BIT(RCX), NULL));
        return;
    }
    emit_spill(block->out, RAX);
    emit_constant(block->out, RAX, BRANCH_TABLE_START / sizeof(uint64_t));
    emit_move_low_16(block->out, RAX, RCX);
    emit_jump_through(block->out, at_sum(NO_REGISTER, RAX, sizeof(uint64_t)));
}

void block_emit_header(const struct block_request *request, uint64_t pc) {
    struct emitter *out = &request->area->hot;
    emit_constant(out, RAX, -pc);
    emit_lea(out, RCX, at_sum(RCX, RAX, 1));
    emit_jump_unless_rcx_zero(out, request->routines->mismatch);
    emit_unspill(out, RAX);
    emit_unspill(out, RCX);
}

/* Points the branch that has just been emitted at `target`. A branch out of the region goes by the table,
 * since what is there differs between processes. */
static void aim(const struct block *block, uint32_t displacement, uint64_t target) {
    const struct block_request *request = block->request;
    struct exit_note note = {.pc = target, .host = displacement, .kind = EXIT_STEPPED};
    uint64_t destination;
    if (request->limit != 0) {
        destination = block_add_exit(block, note, 0, NULL);
    } else if (!is_in_region(request, target)) {
        struct block far = {request, &request->area->cold, 0};
        destination = cache_address(far.out->offset);
        emit_spill(far.out, RCX);
        emit_constant(far.out, RCX, target);
        emit_lookup(&far);
    } else {
        uint32_t body = request->find_body(request->context, request, target);
        note.kind = EXIT_LINK;
        note.detail = is_volatile(request) ? LINK_IS_VOLATILE : 0;
        destination = body != 0 ? cache_address(body) : block_add_exit(block, note, 0, NULL);
    }
    emit_retarget(block->out->cache, displacement, destination);
}

void block_emit_goto(const struct block_request *request, uint64_t target) {
    const struct block block = {request, &request->area->hot, 0};
    aim(&block, emit_jump(block.out, 0), target);
}

static void emit_push_return_address(const struct block *block, const struct instruction *instruction) {
    uint64_t address = instruction->pc + instruction->length;
    if (address <= INT32_MAX) {
        emit_push_constant(block->out, (int32_t)address);
        return;
    }
    /* Two halves would keep the matching pop from being forwarded the store. */
    struct emitter *cold = &block->request->area->cold;
    emit_align(cold, sizeof address);
    emit_push_from(block->out, cache_address(cold->offset));
    emit_bytes(cold, &address, sizeof address);
}

static void emit_indirect(struct block *block, const struct instruction *instruction) {
    emit_spill(block->out, RCX);
    block_mark(block, instruction->pc, REGISTER_BIT(RCX));
    if (instruction->class == CLASS_RETURN) {
        emit_pop(block->out, RCX);
        if (instruction->decoded.raw.imm[0].size != 0) {
            emit_lea(block->out, RSP, at_register(RSP, (int32_t)instruction->decoded.raw.imm[0].value.u));
        }
    } else {
        operands_load_branch_target(block, instruction);
    }
    if (instruction->class == CLASS_CALL_INDIRECT) {
        emit_push_return_address(block, instruction);
    }
    block->correction++;
    emit_lookup(block);
}

/* This processor may have components that the program was not told of. rcx is spilled, and holds the address.
 */
static void emit_masked_xsave(const struct block *block, const struct instruction *instruction,
                              enum segment segment) {
    struct emitter *out = block->out;
    emit_spill(out, RAX);
    emit_spill(out, RDX);
    emit_move(out, RDX, RAX);
    emit_and_by_way_of_rax(out, RDX,
                           CONTEXT_ADDRESS(xsave_masks) + instruction->is_generated * sizeof(uint64_t));
    emit_move(out, RAX, RDX);
    emit_constant(out, RDX, 0);
    block_mark(block, instruction->pc, REGISTER_BIT(RAX) | REGISTER_BIT(RCX) | REGISTER_BIT(RDX));
    emit_xsave(out, at_register(RCX, 0), segment, instruction->exit_kind == EXIT_XSAVEC,
               instruction->decoded.raw.rex.W);
    emit_unspill(out, RAX);
    emit_unspill(out, RCX);
    emit_unspill(out, RDX);
}

/* Returns the detail for the exit. */
static uint16_t emit_state_store(const struct block *block, const struct instruction *instruction) {
    struct operands operands;
    decode_operands(instruction, &operands);
    const ZydisDecodedOperand *area = &operands.items[0];
    emit_spill(block->out, RCX);
    operands_load_address(block, instruction, area);
    emit_store(block->out, CONTEXT_ADDRESS(operand), RCX);
    if (instruction->exit_kind == EXIT_XSAVE || instruction->exit_kind == EXIT_XSAVEC) {
        emit_masked_xsave(block, instruction, decode_segment(area));
    } else {
        emit_unspill(block->out, RCX);
        operands_emit_instruction(block, instruction);
    }
    return (uint16_t)(instruction->bytes[0] | decode_segment_access(area) |
                      (instruction->is_generated ? STORE_IS_GENERATED : 0) |
                      (instruction->decoded.operand_width == 16 ? STORE_IS_SHORT : 0));
}

static void emit_normalised(const struct block *block, const struct instruction *instruction) {
    struct exit_note value = {.pc = instruction->pc, .kind = instruction->exit_kind};
    if (instruction->exit_kind == EXIT_XGETBV) {
        operands_emit_instruction(block, instruction);
    } else {
        value.detail = emit_state_store(block, instruction);
    }
    struct exit_note *note;
    emit_jump(block->out, block_add_exit(block, value, 0, &note));
    note->host = block->out->offset;
}

static enum block_end emit_direct(struct block *block, const struct instruction *instruction) {
    uint32_t displacement;
    if (instruction->class == CLASS_JUMP_IF) {
        displacement = emit_jump_if(block->out, instruction->decoded.opcode & 0xfU, 0);
    } else if (instruction->class == CLASS_SHORT_BRANCH) {
        emit_bytes(block->out, instruction->bytes, instruction->length - 1U);
        displacement = emit_short_branch_tail(block->out, 0);
    } else {
        if (instruction->class == CLASS_CALL) {
            block_mark(block, instruction->pc, 0);
            emit_push_return_address(block, instruction);
        }
        displacement = emit_jump(block->out, 0);
    }
    block->correction++;
    aim(block, displacement, instruction->target);
    if (instruction->class == CLASS_CALL) {
        return BLOCK_CALLS;
    }
    return instruction->class == CLASS_JUMP ? BLOCK_LEAVES : BLOCK_FALLS_THROUGH;
}

/* If the instruction before has set the trap flag, the trap comes between these two, before the one at `pc`.
 */
static void emit_catch_of_trap_flag(const struct block *block, uint64_t pc) {
    block_mark(block, pc, 0);
    emit_nothing(block->out);
    emit_nothing(block->out);
}

static enum block_end emit_instruction(struct block *block, const struct instruction *instruction) {
    switch (instruction->class) {
    case CLASS_PLAIN:
        operands_emit_instruction(block, instruction);
        block->correction++;
        if (instruction->decoded.mnemonic == ZYDIS_MNEMONIC_POPF ||
            instruction->decoded.mnemonic == ZYDIS_MNEMONIC_POPFQ) {
            emit_catch_of_trap_flag(block, instruction->pc + instruction->length);
        }
        return BLOCK_FALLS_THROUGH;
    case CLASS_NORMALISED:
        emit_normalised(block, instruction);
        block->correction++;
        return BLOCK_FALLS_THROUGH;
    case CLASS_JUMP_INDIRECT:
    case CLASS_CALL_INDIRECT:
    case CLASS_RETURN:
        emit_indirect(block, instruction);
        return instruction->class == CLASS_CALL_INDIRECT ? BLOCK_CALLS : BLOCK_LEAVES;
    case CLASS_EXIT:
        emit_jump(block->out,
                  block_add_exit(block,
                                 (struct exit_note){.pc = instruction->pc, .kind = instruction->exit_kind}, 0,
                                 NULL));
        return instruction->exit_kind <= EXIT_INPUT ? BLOCK_CALLS : BLOCK_LEAVES;
    case CLASS_UNDEFINED:
        block_mark(block, instruction->pc, 0);
        emit_undefined(block->out);
        return BLOCK_LEAVES;
    default:
        return emit_direct(block, instruction);
    }
}

static bool always_jumps(const struct instruction *instruction) {
    return instruction->class >= CLASS_JUMP && instruction->class <= CLASS_RETURN;
}

/* Leaves rcx spilled, and 0 if the budget is spent. */
static void emit_add_keeping_flags(struct emitter *out, uint64_t counter, unsigned count) {
    emit_spill(out, RCX);
    emit_load(out, RCX, counter);
    emit_lea(out, RCX, at_register(RCX, (int32_t)count));
    emit_store(out, counter, RCX);
    emit_load_byte(out, RCX, counter + sizeof(int64_t) - 1);
}

/* Adds `count` to the block's counter, and then runs the instruction. The three ways are in order of speed.
 */
static enum block_end emit_counted(struct block *block, const struct instruction *instruction,
                                   unsigned count) {
    struct emitter *out = block->out;
    uint64_t counter = CONTEXT_ADDRESS(counters) + block->request->counter % COUNTER_COUNT * sizeof(int64_t);
    struct exit_note *note;
    block->correction -= (int)count;
    uint64_t spent = block_add_exit(block, (struct exit_note){.pc = instruction->pc, .kind = EXIT_BUDGET},
                                    instruction->overwrites_flags ? 0 : REGISTER_BIT(RCX), &note);
    uint32_t short_jump = 0;
    if (instruction->overwrites_flags) {
        emit_add_setting_flags(out, counter, (int8_t)count);
        emit_jump_if(out, CONDITION_NOT_SIGN, spent);
    } else if (always_jumps(instruction)) {
        /* jrcxz reaches only 127 bytes. It goes by a jump that follows the instruction, out of the way. */
        emit_add_keeping_flags(out, counter, count);
        short_jump = emit_short_jump_if_rcx_zero(out);
        emit_unspill(out, RCX);
    } else {
        emit_add_keeping_flags(out, counter, count);
        emit_jump_if_rcx_zero(out, spent);
        emit_unspill(out, RCX);
    }
    note->host = out->offset;
    enum block_end end = emit_instruction(block, instruction);
    if (short_jump != 0) {
        emit_land_short_jump(out, short_jump);
        emit_jump(out, spent);
    }
    return end;
}

static unsigned counting_place(const struct listing *listing) {
    for (unsigned index = 0; index < listing->run_count; index++) {
        if (listing->items[index].overwrites_flags || always_jumps(&listing->items[index])) {
            return index;
        }
    }
    return 0;
}

struct block_result block_translate(const struct block_request *request, uint64_t pc) {
    static struct listing listing;
    decode_block(request, pc, &listing);
    struct block_result result = {BLOCK_MISSING, listing.end_pc};
    if (listing.count == 0) {
        return result;
    }
    struct block block = {request, &request->area->hot, 0};
    bool is_limited = request->limit != 0;
    if (is_volatile(request) && !is_limited) {
        checks_emit_self_check(&block, pc, listing.present, listing.end_pc - pc);
    }
    checks_emit_probes(&block, &listing.items[0]);
    if (listing.hook.pc == pc) {
        checks_emit_hook(&block, listing.hook);
    }
    const enum trail trail = request->instrumentation != NULL ? request->instrumentation->trail : TRAIL_NONE;
    if ((trail == TRAIL_BLOCKS || trail == TRAIL_ACCESSES) && listing.run_count > 0) {
        trail_emit_block(&block, listing.items, listing.run_count);
    }
    unsigned place = is_limited || listing.run_count == 0 ? listing.count : counting_place(&listing);
    for (unsigned index = 0; index < listing.count; index++) {
        if (request->mode != WATCH_NOTHING) {
            checks_emit_watches(&block, &listing.items[index]);
        }
        if (trail >= TRAIL_ACCESSES) {
            trail_emit_accesses(&block, &listing.items[index], index);
        }
        result.end = index == place ? emit_counted(&block, &listing.items[index], listing.run_count)
                                    : emit_instruction(&block, &listing.items[index]);
    }
    if (is_limited && result.end == BLOCK_FALLS_THROUGH) {
        aim(&block, emit_jump(block.out, 0), listing.end_pc);
    } else if (result.end != BLOCK_LEAVES && !is_in_region(request, listing.end_pc)) {
        if (result.end == BLOCK_FALLS_THROUGH) {
            block_emit_goto(request, listing.end_pc);
        }
        result.end = BLOCK_LEAVES;
    }
    return result;
}
