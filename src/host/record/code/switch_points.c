#include "host/record/code/switch_points.h"

#include <Zydis/Zydis.h>
#include <sys/syscall.h>

/* What a byte of a function is known to be. Code may jump past a prefix, and then one is both. */
enum { BYTE_STARTS = 1, BYTE_CONTINUES = 2, BYTE_MATTERS = 4 };

enum { RM_HAS_SIB = 4, BASE_STACK_POINTER = 4, BASE_FRAME_POINTER = 5 };

struct walk {
    ZydisDecoder decoder;
    const uint8_t *code;
    uint64_t size;
    uint8_t *roles;
    VECTOR(uint64_t) pending;
};

/* Locals of unoptimised code lie below the frame pointer. */
static bool is_private(const ZydisDecodedInstruction *instruction) {
    bool has_sib = instruction->raw.modrm.rm == RM_HAS_SIB;
    uint8_t base = has_sib ? instruction->raw.sib.base : instruction->raw.modrm.rm;
    bool is_local =
        base == BASE_STACK_POINTER ||
        (base == BASE_FRAME_POINTER && instruction->raw.modrm.mod != 0 && instruction->raw.disp.value < 0);
    return (is_local && !instruction->raw.rex.B) || (instruction->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS);
}

static bool matters(const ZydisDecodedInstruction *instruction) {
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_STRINGOP:
        return true;
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_UNCOND_BR: /* mostly a stub, and the call of it came first */
        return false;
    default:
        return (instruction->attributes & ZYDIS_ATTRIB_HAS_MODRM) && instruction->raw.modrm.mod != 3 &&
               instruction->mnemonic != ZYDIS_MNEMONIC_LEA && !is_private(instruction);
    }
}

static bool goes_on(const ZydisDecodedInstruction *instruction) {
    return instruction->meta.category != ZYDIS_CATEGORY_UNCOND_BR &&
           instruction->meta.category != ZYDIS_CATEGORY_RET && instruction->mnemonic != ZYDIS_MNEMONIC_UD2 &&
           instruction->mnemonic != ZYDIS_MNEMONIC_HLT && instruction->mnemonic != ZYDIS_MNEMONIC_INT3;
}

/* Returns false if control runs into something that is no instruction. */
static bool follow(struct walk *walk, uint64_t at) {
    ZydisDecodedInstruction instruction;
    for (; at < walk->size && !(walk->roles[at] & BYTE_STARTS); at += instruction.length) {
        if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&walk->decoder, NULL, walk->code + at,
                                                        walk->size - at, &instruction))) {
            return false;
        }
        walk->roles[at] |= BYTE_STARTS | (matters(&instruction) ? BYTE_MATTERS : 0);
        for (uint64_t inside = 1; inside < instruction.length; inside++) {
            walk->roles[at + inside] |= BYTE_CONTINUES;
        }
        if (instruction.raw.imm[0].is_relative) {
            uint64_t next = at + instruction.length;
            VECTOR_PUSH(&walk->pending, next + instruction.raw.imm[0].value.u);
            /* A call within the function may be a way to get the address of the data that follows it. */
            if (instruction.meta.category == ZYDIS_CATEGORY_CALL &&
                next + instruction.raw.imm[0].value.u - 1 < walk->size - 1) {
                break;
            }
        }
        if (!goes_on(&instruction)) {
            break;
        }
    }
    return true;
}

/* The unwind entry of the code that a signal handler returns to begins a byte early, inside other padding. */
static bool returns_from_signal(const struct walk *walk) {
    static const uint8_t number_then_syscall[] = {SYS_rt_sigreturn, 0, 0, 0, 0x0f, 0x05};
    return memmem(walk->code, walk->size, number_then_syscall, sizeof number_then_syscall) != NULL;
}

static void mark_function(struct walk *walk, struct code_range function, struct code_stretch *stretch) {
    walk->size = function.end - function.start;
    walk->roles = heap_allocate(walk->size);
    walk->pending.count = 0;
    bool is_code = !returns_from_signal(walk) && follow(walk, 0);
    while (is_code && walk->pending.count > 0) {
        is_code = follow(walk, walk->pending.items[--walk->pending.count]);
    }
    for (uint64_t at = 0; is_code && at < walk->size; at++) {
        uint64_t offset = function.start + at - stretch->number * STRETCH_BYTES;
        if (offset < STRETCH_BYTES && walk->roles[at] == (BYTE_STARTS | BYTE_MATTERS)) {
            stretch->switch_points[offset / 64] |= 1UL << offset % 64;
        }
    }
    free(walk->roles);
}

void switch_points_find(const uint8_t *file, const struct code_layout *layout, struct code_stretch *stretch) {
    struct walk walk = {0};
    ZydisDecoderInit(&walk.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    uint64_t start = stretch->number * STRETCH_BYTES;
    VECTOR_EACH(function, &layout->functions) {
        if (function->end > start && function->start < start + STRETCH_BYTES) {
            walk.code = file + function->start;
            mark_function(&walk, *function, stretch);
        }
    }
    free(walk.pending.items);
}
