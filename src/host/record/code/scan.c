#include "host/record/code/scan.h"

#include <Zydis/Zydis.h>
#include <sys/syscall.h>

#include "core/base/registers.h"
#include "core/base/vsyscall.h"
#include "host/record/code/functions.h"

#define NOT_A_SITE (-1)
#define ESCAPE_BYTE 0x0f /* begins every two-byte opcode */
#define SHORT_JUMP_REACH 127
/* A prefix, the opcode, ModRM, SIB and a displacement. */
#define LONGEST_MOVE_HEAD 8

enum role {
    ROLE_OTHER,
    ROLE_MOVABLE,    /* uses only registers, so it runs the same anywhere and cannot fault */
    ROLE_TERMINATOR, /* control does not go on to the next instruction */
    ROLE_PADDING,    /* a long nop after a terminator */
    ROLE_SIGRETURN_NUMBER,
};

struct step {
    uint64_t offset;
    uint8_t length;
    uint8_t role;
};

struct scanner {
    const uint8_t *file;
    ZydisDecoder decoder;
    struct scan result;
    VECTOR(struct step) steps; /* of the function in hand */
};

static bool is_cpuid(const uint8_t *at) {
    return at[0] == 0x0f && at[1] == 0xa2;
}

static bool is_timestamp(const uint8_t *at) {
    return at[0] == 0x0f && (at[1] == 0x31 || (at[1] == 0x01 && at[2] == 0xf9));
}

/* Whether three bytes could begin a site, prefixes apart. This spares decoding most functions. */
static bool could_be_site(const uint8_t *at) {
    if (at[0] == 0xd9 || at[0] == 0xdd) {
        return (at[1] & 0x38) == 0x30 && at[1] < 0xc0;
    }
    return at[0] == 0x0f &&
           (at[1] == 0x05 || is_cpuid(at) || is_timestamp(at) ||
            (at[1] == 0xc7 && (at[2] >= 0xf0 || (at[2] & 0x38) == 0x20)) ||
            (at[1] == 0xae && ((at[2] & 0x18) == 0 || (at[2] & 0x38) == 0x30) && at[2] < 0xc0));
}

static int kind_of(const ZydisDecodedInstruction *instruction) {
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL:
        return instruction->length == 2 ? SITE_SYSCALL : NOT_A_SITE;
    case ZYDIS_MNEMONIC_RDTSC:
        return SITE_RDTSC;
    case ZYDIS_MNEMONIC_RDTSCP:
        return SITE_RDTSCP;
    case ZYDIS_MNEMONIC_CPUID:
        return SITE_CPUID;
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED:
        return SITE_RANDOM;
    case ZYDIS_MNEMONIC_RDPID:
        return SITE_RDPID;
    case ZYDIS_MNEMONIC_XSAVE:
    case ZYDIS_MNEMONIC_XSAVE64:
    case ZYDIS_MNEMONIC_XSAVEOPT:
    case ZYDIS_MNEMONIC_XSAVEOPT64:
        return SITE_XSAVE;
    case ZYDIS_MNEMONIC_XSAVEC:
    case ZYDIS_MNEMONIC_XSAVEC64:
        return SITE_XSAVEC;
    case ZYDIS_MNEMONIC_FXSAVE:
    case ZYDIS_MNEMONIC_FXSAVE64:
        return SITE_FXSAVE;
    case ZYDIS_MNEMONIC_FNSTENV:
        return SITE_FNSTENV;
    case ZYDIS_MNEMONIC_FNSAVE:
        return SITE_FNSAVE;
    default:
        return NOT_A_SITE;
    }
}

static enum role role_of(const ZydisDecodedInstruction *instruction, enum role previous) {
    bool has_memory = (instruction->attributes & ZYDIS_ATTRIB_HAS_MODRM) ? instruction->raw.modrm.mod != 3
                                                                         : instruction->raw.disp.size != 0;
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_JMP:
        return ROLE_TERMINATOR;
    case ZYDIS_MNEMONIC_NOP:
        return previous == ROLE_TERMINATOR && instruction->length >= JUMP_BYTES ? ROLE_PADDING : ROLE_OTHER;
    case ZYDIS_MNEMONIC_LEA:
        return instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE ? ROLE_OTHER : ROLE_MOVABLE;
    case ZYDIS_MNEMONIC_MOV:
        /* Unwinders know a signal frame by the bytes of the code that it returns to. */
        if (instruction->raw.imm[0].value.u == SYS_rt_sigreturn) {
            return ROLE_SIGRETURN_NUMBER;
        }
        return has_memory || instruction->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT ||
                       instruction->opcode == 0x8e
                   ? ROLE_OTHER
                   : ROLE_MOVABLE;
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        return has_memory ? ROLE_OTHER : ROLE_MOVABLE;
    default:
        return ROLE_OTHER;
    }
}

static uint8_t index_of(ZydisRegister name) {
    switch (name) {
    case ZYDIS_REGISTER_RIP:
    case ZYDIS_REGISTER_EIP:
        return RIP;
    case ZYDIS_REGISTER_FS:
        return FS_BASE;
    case ZYDIS_REGISTER_GS:
        return GS_BASE;
    default:
        name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
        return ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_GPR64 ? (uint8_t)ZydisRegisterGetId(name)
                                                                   : SITE_NO_REGISTER;
    }
}

static void describe_operand(const struct scanner *scanner, struct site *site) {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderDecodeFull(&scanner->decoder, scanner->file + site->offset, site->length, &instruction,
                           operands);
    const ZydisDecodedOperand *operand = &operands[0];
    site->operand_bytes = instruction.operand_width / 8;
    if (site->kind < SITE_XSAVE) {
        site->operand = index_of(operand->reg.value);
        return;
    }
    site->memory = (struct site_memory){.displacement = (int32_t)operand->mem.disp.value,
                                        .base = index_of(operand->mem.base),
                                        .index = index_of(operand->mem.index),
                                        .segment = index_of(operand->mem.segment),
                                        .scale = operand->mem.scale & 0xfU,
                                        .is_32_bit = instruction.address_width == 32};
}

static void add_site(struct scanner *scanner, uint64_t offset, const ZydisDecodedInstruction *instruction) {
    int kind = kind_of(instruction);
    struct site site = {.offset = (uint32_t)offset,
                        .kind = (uint8_t)kind,
                        .length = instruction->length,
                        .first_byte = scanner->file[offset]};
    if (kind > SITE_CPUID) {
        describe_operand(scanner, &site);
    }
    if (kind != NOT_A_SITE) {
        VECTOR_PUSH(&scanner->result.sites, site);
    }
}

static bool find_lead(const struct scanner *scanner, size_t index, struct site *site) {
    const struct step *steps = scanner->steps.items;
    while (steps[index].length < JUMP_BYTES) {
        if (index == 0 || steps[--index].role != ROLE_MOVABLE ||
            site->offset - steps[index].offset > SITE_MAX_LEAD) {
            return false;
        }
    }
    site->detour = DETOUR_LEAD;
    site->distance = (int16_t)(site->offset - steps[index].offset);
    return true;
}

static void find_hop(struct scanner *scanner, struct site *site) {
    VECTOR_EACH(step, &scanner->steps) {
        int64_t distance = (int64_t)step->offset - site->offset;
        if (step->role == ROLE_PADDING && llabs(distance - SHORT_JUMP_BYTES) <= SHORT_JUMP_REACH) {
            step->role = ROLE_OTHER;
            site->detour = DETOUR_HOP;
            site->distance = (int16_t)distance;
            return;
        }
    }
}

static void find_detours(struct scanner *scanner, size_t first_site) {
    size_t index = 0;
    for (size_t number = first_site; number < scanner->result.sites.count; number++) {
        struct site *site = &scanner->result.sites.items[number];
        while (scanner->steps.items[index].offset < site->offset) {
            index++;
        }
        bool is_sigreturn = index > 0 && scanner->steps.items[index - 1].role == ROLE_SIGRETURN_NUMBER;
        if (!is_sigreturn && !find_lead(scanner, index, site)) {
            find_hop(scanner, site);
        }
    }
}

/* Returns the instruction's length, or 0 if there is none that ends by `limit`. */
static uint8_t add_step(struct scanner *scanner, uint64_t offset, uint64_t limit,
                        ZydisDecodedInstruction *instruction) {
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&scanner->decoder, NULL, scanner->file + offset,
                                                    limit - offset, instruction))) {
        return 0;
    }
    enum role previous =
        scanner->steps.count == 0 ? ROLE_OTHER : scanner->steps.items[scanner->steps.count - 1].role;
    VECTOR_PUSH(&scanner->steps,
                (struct step){offset, instruction->length, (uint8_t)role_of(instruction, previous)});
    return instruction->length;
}

/* Nothing else begins before `gap_end`. Returns false if the function does not decode. */
static bool scan_function(struct scanner *scanner, struct code_range function, uint64_t gap_end) {
    size_t first_site = scanner->result.sites.count;
    ZydisDecodedInstruction instruction;
    scanner->steps.count = 0;
    for (uint64_t offset = function.start; offset < function.end; offset += instruction.length) {
        if (add_step(scanner, offset, function.end, &instruction) == 0) {
            scanner->result.sites.count = first_site;
            return false;
        }
        add_site(scanner, offset, &instruction);
    }
    add_step(scanner, function.end, gap_end, &instruction);
    find_detours(scanner, first_site);
    return true;
}

static bool could_have_site(const uint8_t *file, uint64_t start, uint64_t end) {
    for (uint64_t offset = start; offset < end; offset++) {
        if (could_be_site(file + offset)) {
            return true;
        }
    }
    return false;
}

static void note_unexplained(struct scanner *scanner, uint64_t start, uint64_t end) {
    const uint8_t *limit = scanner->file + end;
    for (const uint8_t *at = scanner->file + start;
         at < limit && (at = memchr(at, ESCAPE_BYTE, (size_t)(limit - at))) != NULL; at++) {
        scanner->result.may_hide_cpuid |= is_cpuid(at);
        scanner->result.may_hide_rdtsc |= is_timestamp(at);
    }
}

/* `code` stops two bytes short of the file's end, as far as a match looks ahead. */
static void scan_code(struct scanner *scanner, const struct code_layout *layout, struct code_range code) {
    uint64_t accounted = code.start;
    VECTOR_EACH(function, &layout->functions) {
        if (function->start < accounted || function->start >= code.end) {
            continue;
        }
        bool has_next = function + 1 < layout->functions.items + layout->functions.count;
        uint64_t gap_end = max_u64(function->end, has_next ? min_u64(function[1].start, code.end) : code.end);
        if (!could_have_site(scanner->file, function->start, min_u64(function->end, code.end)) ||
            scan_function(scanner, *function, gap_end)) {
            note_unexplained(scanner, accounted, function->start);
            accounted = function->end;
        }
    }
    note_unexplained(scanner, accounted, code.end);
}

/* Whether an immediate that starts here could be that of a 64-bit move, which extends its sign. */
static bool follows_wide_move(const uint8_t *file, const uint8_t *immediate) {
    for (ptrdiff_t back = 3; back <= LONGEST_MOVE_HEAD && back <= immediate - file; back++) {
        if ((immediate[-back] & 0xf8) == 0x48 && immediate[1 - back] == 0xc7) {
            return true;
        }
    }
    return false;
}

static bool has_vsyscall_address(const uint8_t *file, size_t size) {
    const uint16_t page = (uint16_t)(VSYSCALL_START >> 16);
    const uint8_t *end = file + size;
    for (const uint8_t *at = file + 2;
         end - at >= 6 && (at = memmem(at, (size_t)(end - at) - 4, &page, sizeof page)) != NULL; at++) {
        uint64_t extended = (uint64_t)(int64_t)(int32_t)load_u32(at - 2);
        if (vsyscall_is_entry(extended) &&
            (load_u64(at - 2) == extended || follows_wide_move(file, at - 2))) {
            return true;
        }
    }
    return false;
}

struct scan scan_file(const uint8_t *file, size_t size) {
    struct scanner scanner = {.file = file};
    struct code_layout layout = {0};
    if (size > UINT32_MAX || !functions_find(file, size, &layout)) {
        scanner.result.may_hide_cpuid = scanner.result.may_hide_rdtsc = true;
    }
    ZydisDecoderInit(&scanner.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    uint64_t scanned = 0;
    VECTOR_EACH(code, &layout.code) {
        /* Sites must come out sorted, and once each. */
        if (code->start < scanned) {
            scanner.result.may_hide_cpuid = scanner.result.may_hide_rdtsc = true;
        } else {
            scan_code(&scanner, &layout, (struct code_range){code->start, min_u64(code->end, size - 2)});
            scanned = code->end;
        }
    }
    scanner.result.may_use_vsyscall = layout.code.count > 0 && has_vsyscall_address(file, size);
    functions_free(&layout);
    free(scanner.steps.items);
    return scanner.result;
}
