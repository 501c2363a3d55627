/* Every syscall that the recorder knows. One without a row is recorded by comparing memory. */
#pragma once

#include "guest/recorder/syscalls/row.h"

/* NULL if the table has no row. */
const struct syscall_row *syscall_row(uint64_t number);
