/* Where addresses stay randomised, or the stack's limit is huge, the kernel can put a new image's loader and
 * vDSO inside the reserved range. Nothing has run yet, so they can be moved out. */
#pragma once

#include "host/process/proc_maps.h"
#include "host/record/supervisor/stepper.h"

bool relocation_is_needed(const struct proc_maps *maps);

/* `directory` is the process's in /proc, and `registers` are those that the program is to start with. If this
 * fails, it can still start, unless it has ended. */
bool relocation_move(struct stepper *stepper, int directory, const struct proc_maps *maps,
                     struct user_regs_struct *registers, struct byte_buffer *auxiliary_vector);
