/* Tells the user what could not be done as the program asked. */
#pragma once

#include "core/channel/mailbox.h"

/* Prints each warning once. `detail` is a syscall or an ioctl, for those that name one. */
void warnings_print(uint32_t pid, enum warning warning, uint64_t detail);
