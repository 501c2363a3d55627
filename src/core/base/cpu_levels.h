/* The levels of the x86-64 psABI, and the optional instructions that a program may have been told of. */
#pragma once

#include "core/base/cpuid_table.h"

enum cpu_level { LEVEL_OF_THIS_CPU = 0, LEVEL_V2 = 2, LEVEL_V3 = 3, LEVEL_V4 = 4, LEVEL_NONE = 5 };

struct cpu_feature {
    char name[16];
    uint32_t leaf;
    uint8_t subleaf;
    uint8_t word; /* RAX, RBX, RCX or RDX */
    uint8_t bit;
    uint8_t level; /* the lowest that has it */
};

/* Returns how many there are. */
size_t cpu_features(const struct cpu_feature **list);
bool cpu_has_feature(const struct cpuid_table *table, const struct cpu_feature *feature);

/* Makes the table what a program is shown: hides every instruction that is beyond the level, or has no name
 * here. */
void cpu_level_impose(struct cpuid_table *table, enum cpu_level level, bool with_avx_512);

/* The components that the program is told of, and so may ask xsave to store. */
uint64_t cpu_xsave_components(const struct cpuid_table *table);
