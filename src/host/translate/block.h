/* The translation of one block: straight-line code, up to and including its first branch. */
#pragma once

#include "host/base/heap.h"
#include "host/translate/decode.h"
#include "host/translate/translator.h"

#define BLOCK_MAX_BYTES 192

/* Where translations go. Exits and their notes are kept away from the code that runs. */
struct code_area {
    struct emitter hot;
    struct emitter cold;
    VECTOR(struct fault_site) sites; /* in the order of their code */
};

struct block_request {
    struct code_area *area;
    const struct cache_routines *routines;
    const struct code_source *source;
    struct code_region region;
    enum watch_mode mode;
    unsigned counter;
    unsigned limit; /* if not 0, this is a limited block */
    /* The block ends before any of these but at its start. */
    const struct probe *probes;
    size_t probe_count;
    /* The body of an existing block of this region, or 0. */
    uint32_t (*find_body)(void *context, const struct block_request *request, uint64_t pc);
    void *context;
};

enum block_end {
    BLOCK_MISSING,       /* there is no code here, and nothing was emitted */
    BLOCK_FALLS_THROUGH, /* the caller must emit the next block, or a branch to it */
    BLOCK_CALLS,         /* control is likely to come back to the end, by an indirect branch */
    BLOCK_LEAVES,
};

struct block_result {
    enum block_end end;
    uint64_t end_pc;
};

struct block_result block_translate(const struct block_request *request, uint64_t pc);

/* A branch to a known address. */
void block_emit_goto(const struct block_request *request, uint64_t target);

/* What an indirect branch to `pc` lands on. The block's body, or a jump to it, must follow. */
void block_emit_header(const struct block_request *request, uint64_t pc);

/* The parts of a translation that the files of this directory share. */

struct block {
    const struct block_request *request;
    struct emitter *out;
    int correction; /* instructions before this point, less those counted */
};

/* Emits code in the cold part that restores the `spilled` registers and leaves. Returns its address, and in
 * *note where the note is. */
uint64_t block_add_exit(const struct block *block, struct exit_note value, uint16_t spilled,
                        struct exit_note **note);

/* Says that a fault from here on belongs to the instruction at `pc`. */
void block_mark(const struct block *block, uint64_t pc, uint16_t spilled);

/* operands.c */
void operands_emit_instruction(const struct block *block, const struct instruction *instruction);
/* These two expect rcx to be spilled, but still to hold its value. */
void operands_load_address(const struct block *block, const struct instruction *instruction,
                           const ZydisDecodedOperand *operand);
void operands_load_branch_target(const struct block *block, const struct instruction *instruction);

/* checks.c */
void checks_emit_self_check(const struct block *block, uint64_t pc, const uint8_t *bytes, size_t size);
void checks_emit_probes(const struct block *block, const struct instruction *instruction);
void checks_emit_watches(const struct block *block, const struct instruction *instruction);
