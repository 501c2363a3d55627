/* The code with which blocks and accesses note themselves in the log. It leaves the flags alone. */
#pragma once

#include "host/translate/block_output.h"
#include "host/translate/decode.h"

void trail_emit_block(const struct block *block, const struct instruction *instructions, unsigned count);

/* `index` is the instruction's, in its block. */
void trail_emit_accesses(const struct block *block, const struct instruction *instruction, unsigned index);
