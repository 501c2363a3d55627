/* Shows a replica's code to the translator, as it was before the recorder patched it. */
#pragma once

#include "host/replay/engine/replica.h"

struct code_source code_source_of(struct replica *replica);
