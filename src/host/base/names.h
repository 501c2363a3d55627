/* What the kernel's numbers are called. A returned string lasts until the thread's next call of that
 * function. */
#pragma once

#include <stdint.h>

const char *syscall_name(uint32_t number);
const char *signal_name(int number);
const char *register_name(unsigned index);
