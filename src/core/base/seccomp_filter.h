/* Works out what a seccomp filter says of a syscall. */
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>

#include "core/base/bytes.h"

/* The kernel must have accepted the filter that begins at `step`, as nothing is checked here. */
uint32_t seccomp_filter_run(const struct sock_filter *step, const struct seccomp_data *data);
