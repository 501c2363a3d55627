#include "unit/random_program.h"

#include "host/translate/decode.h"
#include "unit/unit.h"

#define PIECES 160
#define LAPS 3
#define NOP 0x90
#define DATA_OFFSET PROGRAM_CODE_BYTES
#define SCRIBBLED_BYTES 2048
#define LAP_COUNTER (DATA_OFFSET + 3072)
#define POINTER_SLOT (LAP_COUNTER + 8)

struct generator {
    struct program *program;
    struct emitter out;
    uint64_t random;
};

#define EMIT(generator, ...)                                                                                 \
    emit_bytes(&(generator)->out, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* The displacement that ends an instruction, and leads to an offset in the program. */
static void emit_distance(struct generator *generator, uint32_t target) {
    uint32_t distance = target - (generator->out.offset + 4);
    emit_bytes(&generator->out, &distance, sizeof distance);
}

static bool is_safe_kind(const ZydisDecodedInstruction *decoded) {
    static const ZydisInstructionCategory categories[] = {
        ZYDIS_CATEGORY_SYSTEM,  ZYDIS_CATEGORY_SEGOP,    ZYDIS_CATEGORY_RDWRFSGS, ZYDIS_CATEGORY_RDPRU,
        ZYDIS_CATEGORY_XSAVE,   ZYDIS_CATEGORY_XSAVEOPT, ZYDIS_CATEGORY_PKU,      ZYDIS_CATEGORY_VTX,
        ZYDIS_CATEGORY_WAITPKG, ZYDIS_CATEGORY_CLZERO,   ZYDIS_CATEGORY_AMX_TILE, ZYDIS_CATEGORY_CET};
    static const ZydisMnemonic mnemonics[] = {
        ZYDIS_MNEMONIC_BT,     ZYDIS_MNEMONIC_BTC,     ZYDIS_MNEMONIC_BTR,      ZYDIS_MNEMONIC_BTS,
        ZYDIS_MNEMONIC_FNSAVE, ZYDIS_MNEMONIC_FNSTENV, ZYDIS_MNEMONIC_FLDCW,    ZYDIS_MNEMONIC_FLDENV,
        ZYDIS_MNEMONIC_FRSTOR, ZYDIS_MNEMONIC_FXRSTOR, ZYDIS_MNEMONIC_FXRSTOR64};
    bool is_safe = !(decoded->attributes & ZYDIS_ATTRIB_HAS_SEGMENT);
    for (size_t index = 0; index < COUNT_OF(categories); index++) {
        is_safe &= decoded->meta.category != categories[index];
    }
    for (size_t index = 0; index < COUNT_OF(mnemonics); index++) {
        is_safe &= decoded->mnemonic != mnemonics[index];
    }
    return is_safe;
}

static bool is_safe(const struct instruction *instruction) {
    struct operands operands;
    decode_operands(instruction, &operands);
    bool is_safe = instruction->class == CLASS_PLAIN && is_safe_kind(&instruction->decoded);
    for (const ZydisDecodedOperand *operand = operands.items; operand < operands.items + operands.count;
         operand++) {
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            is_safe &= operand->mem.base == ZYDIS_REGISTER_RIP;
        } else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            is_safe &= decode_register(operand->reg.value) != RSP &&
                       ZydisRegisterGetClass(operand->reg.value) != ZYDIS_REGCLASS_SEGMENT;
        }
    }
    return is_safe;
}

/* Random bytes, shaped so that each encoding and opcode map comes up, half the time with a rip-relative
 * operand. */
static void draw_bytes(uint64_t *random, uint8_t *bytes) {
    static const uint8_t prefixes[] = {0x66, 0xf2, 0xf3, 0xf0};
    random_fill(random, bytes, ZYDIS_MAX_INSTRUCTION_LENGTH);
    uint8_t *at = bytes;
    uint64_t form = random_below(random, 8);
    if (form == 0 || form == 1) {
        at[0] = form == 0 ? 0xc4 : 0x62;
        at[1] = (uint8_t)((at[1] & 0xf0U) | (1 + random_below(random, 3)));
        at += 4 - (form == 0);
    } else {
        *at = prefixes[*at % COUNT_OF(prefixes)];
        at += random_below(random, 3) == 0;
        *at = (uint8_t)(0x40 | random_below(random, 16));
        at += random_below(random, 2);
        at[0] = form <= 4 ? 0x0f : at[0];
        at[1] = form == 2 ? (at[1] & 2) | 0x38 : at[1];
        at += (form <= 4) + (form == 2);
    }
    at[1] = random_below(random, 2) == 0 ? (at[1] & 0x38) | RBP : at[1] | 0xc0;
}

static void add_random_instruction(struct generator *generator) {
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    struct instruction instruction;
    do {
        draw_bytes(&generator->random, bytes);
    } while (!decode_instruction(0, bytes, sizeof bytes, &instruction) || !is_safe(&instruction));
    if (instruction.is_rip_relative) {
        uint64_t target = DATA_OFFSET + align_down(random_below(&generator->random, SCRIBBLED_BYTES), 64);
        uint32_t distance = (uint32_t)(target - generator->out.offset - instruction.length);
        memcpy(bytes + instruction.decoded.raw.disp.offset, &distance, sizeof distance);
    }
    emit_bytes(&generator->out, bytes, instruction.length);
}

/* Ends a forward branch whose one-byte displacement comes next, with an instruction to skip. */
static void add_skipped(struct generator *generator) {
    uint32_t displacement = generator->out.offset++;
    add_random_instruction(generator);
    generator->program->memory[displacement] = (uint8_t)(generator->out.offset - displacement - 1);
}

static void add_call(struct generator *generator, uint32_t function) {
    uint64_t form = random_below(&generator->random, 3);
    unsigned scratch = (unsigned)(RBP + random_below(&generator->random, 11));
    if (form == 0) {
        EMIT(generator, 0xe8); /* call function */
        emit_distance(generator, function);
        return;
    }
    emit_constant(&generator->out, scratch, generator->program->base + function);
    EMIT(generator, (uint8_t)(0x48 | scratch >> 3 << 2), 0x89,
         (uint8_t)(scratch % 8 << 3 | RBP)); /* mov scratch, slot(%rip) */
    emit_distance(generator, POINTER_SLOT);
    if (form == 1) {
        EMIT(generator, (uint8_t)(0x40 | scratch >> 3), 0xff,
             (uint8_t)(0xd0 | scratch % 8)); /* call *scratch */
    } else {
        EMIT(generator, 0xff, 0x15); /* call *slot(%rip) */
        emit_distance(generator, POINTER_SLOT);
    }
}

static void add_string_instruction(struct generator *generator) {
    static const uint8_t opcodes[] = {0xa4, 0xa5, 0xa6, 0xaa, 0xab, 0xac, 0xae};
    uint64_t data = generator->program->base + DATA_OFFSET + 256;
    emit_constant(&generator->out, RSI, data + random_below(&generator->random, 1024));
    emit_constant(&generator->out, RDI, data + random_below(&generator->random, 1024));
    emit_constant(&generator->out, RCX, random_below(&generator->random, 8));
    EMIT(generator, 0xf3, opcodes[random_below(&generator->random, COUNT_OF(opcodes))]);
}

static void add_piece(struct generator *generator, uint32_t function) {
    switch (random_below(&generator->random, 24)) {
    case 0:
    case 1:
    case 2:
        EMIT(generator, (uint8_t)(0x70 | random_below(&generator->random, 16))); /* jcc */
        add_skipped(generator);
        break;
    case 3:
        EMIT(generator,
             (uint8_t)(0xe0 | random_below(&generator->random, 4))); /* loopne, loope, loop or jrcxz */
        add_skipped(generator);
        break;
    case 4:
        add_call(generator, function);
        break;
    case 5:
        add_string_instruction(generator);
        break;
    default:
        add_random_instruction(generator);
    }
}

void program_generate(struct program *program, uint64_t base, uint64_t seed) {
    struct generator generator = {program, {program->memory, 0}, seed};
    *program = (struct program){.base = base};
    random_fill(&generator.random, program->memory + DATA_OFFSET, SCRIBBLED_BYTES);
    random_fill(&generator.random, program->registers.value, GENERAL_REGISTER_COUNT * sizeof(uint64_t));
    program->memory[LAP_COUNTER] = LAPS;

    add_random_instruction(&generator);
    emit_return(&generator.out);
    uint32_t start = generator.out.offset;
    for (int piece = 0; piece < PIECES; piece++) {
        add_piece(&generator, 0);
    }
    EMIT(&generator, 0xfe, 0x0d); /* decb laps(%rip) */
    emit_distance(&generator, LAP_COUNTER);
    EMIT(&generator, 0x0f, 0x85); /* jnz start */
    emit_distance(&generator, start);
    program->end = base + generator.out.offset;
    EMIT(&generator, 0x48, 0x89, 0x35); /* mov %rsi, code(%rip) */
    emit_distance(&generator, 0);

    program->registers.value[RIP] = base + start;
    program->registers.value[RSP] = base + PROGRAM_BYTES;
    program->registers.value[RFLAGS] = FLAGS_ALWAYS_SET;
}

void program_blank_out(struct program *program, uint64_t pc) {
    struct instruction instruction;
    uint8_t *bytes = program->memory + (pc - program->base);
    assert_in_range(pc, program->base, program->end);
    assert_true(decode_instruction(pc, bytes, ZYDIS_MAX_INSTRUCTION_LENGTH, &instruction));
    memset(bytes, NOP, instruction.length);
}
