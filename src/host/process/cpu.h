/* What recording and replaying both need of the machine. */
#pragma once

#include <stdbool.h>

bool cpu_is_supported(void);
