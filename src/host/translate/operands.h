/* Instructions run far from where they were, so a rip-relative operand has to be written some other way. */
#pragma once

#include "host/translate/block_output.h"
#include "host/translate/decode.h"

void operands_emit_instruction(const struct block *block, const struct instruction *instruction);

/* These expect rcx to be spilled, but still to hold its value. */
void operands_load_address(const struct block *block, const struct instruction *instruction,
                           const ZydisDecodedOperand *operand);
void operands_load_access(const struct block *block, const struct instruction *instruction,
                          const ZydisDecodedOperand *operand, uint16_t access);
void operands_load_branch_target(const struct block *block, const struct instruction *instruction);
