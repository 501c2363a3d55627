/* The answers of the cpuid instruction, as one core gave them. */
#pragma once

#include "core/base/registers.h"

#define CPUID_TABLE_CAPACITY 256
#define CPUID_ANY_SUBLEAF UINT32_MAX

struct cpuid_entry {
    uint32_t leaf;
    uint32_t subleaf;
    uint32_t eax, ebx, ecx, edx;
};

struct cpuid_table {
    uint32_t count;
    uint32_t mxcsr_mask; /* which xsave and fxsave store; 0 if it is not known */
    struct cpuid_entry entries[CPUID_TABLE_CAPACITY];
};

/* The caller holds itself to one core if the table must be consistent. */
void cpuid_table_capture(struct cpuid_table *table);

/* Only the maker and the instructions, as each question is slow in a virtual machine. */
void cpuid_table_capture_features(struct cpuid_table *table);

/* Clears the bits that are set in the list. */
void cpuid_table_clear(struct cpuid_table *table, const struct cpuid_entry *list, size_t count);

/* Clears the features whose results cannot be replayed. */
void cpuid_table_hide_features(struct cpuid_table *table);
void cpuid_table_hide_avx_512(struct cpuid_table *table);

/* Does to the registers, rip apart, what cpuid would. A leaf that the table lacks gives zeros. */
void cpuid_table_answer(const struct cpuid_table *table, struct registers *registers);

bool cpuid_table_is_of_intel(const struct cpuid_table *table);
