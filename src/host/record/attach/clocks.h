/* A running program has already looked up the functions of its vDSO, so that cannot be replaced whole. Each
 * function gets a jump to a syscall instead, in the spare bytes at the end. */
#pragma once

#include "host/record/attach/freezing.h"
#include "host/record/session.h"

/* Rewrites the vDSO at [start, end). Returns its file id, or 0. No thread may be inside it. */
uint32_t clocks_redirect(struct session *session, const struct frozen_process *process, uint64_t start,
                         uint64_t end);

/* Takes the jumps out. What they led to stays, since a thread or a signal frame may still point there. */
void clocks_restore(const struct frozen_process *process, uint64_t start, uint64_t end);
