/* The translation of one block: straight-line code, up to and including its first branch. */
#pragma once

#include "host/translate/block_output.h"

#define BLOCK_MAX_BYTES 192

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
