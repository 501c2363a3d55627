/* In 3.10 only its module knows which class a function is in, so that is noted as the module runs. */
#pragma once

#include "host/languages/python_code.h"

/* Begin with all zeros. */
struct full_names {
    struct table table;
    struct pool pool;
};

/* For each code object as it is met. The modules of libraries are searched only if that is wanted. */
void full_names_qualify(struct full_names *names, const struct python *python, struct python_code *code,
                        bool wants_libraries);
void full_names_free(struct full_names *names);
