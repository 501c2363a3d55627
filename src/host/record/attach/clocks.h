/* A running program has already looked up the functions of its vDSO, so that cannot be replaced whole. Each
 * function gets a jump to a syscall instead, in the spare bytes at the end. */
#pragma once

#include "host/record/attach/freezing.h"
#include "host/record/supervisor/recorder.h"

enum { OPCODE_LOAD_EAX = 0xb8, OPCODE_JUMP = 0xe9, OPCODE_RETURN = 0xc3 };

struct __attribute__((packed)) long_instruction {
    uint8_t opcode;
    uint32_t operand;
};

/* Rewrites the vDSO at [start, end). Returns its file id, or 0. No thread may be inside it. */
uint32_t clocks_redirect(struct recorder *recorder, const struct frozen_process *process, uint64_t start,
                         uint64_t end);

/* Takes the jumps out. What they led to stays, since a thread or a signal frame may still point there. */
void clocks_restore(const struct frozen_process *process, uint64_t start, uint64_t end);
