/* The kernel's own vDSO, which is the same in all 64-bit processes. */
#pragma once

#include "core/base/bytes.h"

const uint8_t *kernel_vdso(void);

/* Where a function is in it, or 0. */
size_t kernel_vdso_offset(const char *name);
