/* The checks that go in among the program's instructions. None may change the flags, so each works in rcx and
 * ends in jrcxz. */
#pragma once

#include "host/translate/block_output.h"
#include "host/translate/decode.h"

void checks_emit_self_check(const struct block *block, uint64_t pc, const uint8_t *bytes, size_t size);
void checks_emit_probes(const struct block *block, const struct instruction *instruction);
void checks_emit_hook(const struct block *block, struct hook_place hook);
void checks_emit_watches(const struct block *block, const struct instruction *instruction);
