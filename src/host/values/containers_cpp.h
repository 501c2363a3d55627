/* The containers of libstdc++. Private to host/values. */
#pragma once

#include "host/values/contents.h"

extern const struct container cpp_containers[];
