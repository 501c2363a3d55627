/* An explanation for scripts. */
#pragma once

#include "host/why/explanation.h"

json_t *explanation_json(const struct explanation *explanation);
