/* The answers of the cpuid instruction, as one core gave them. */
#pragma once

#include "core/base/registers.h"

#define CPUID_TABLE_CAPACITY 256
#define CPUID_ANY UINT32_MAX
#define CPUID_HYPERVISOR 0x40000000U
#define CPUID_EXTENDED 0x80000000U

/* The first entry that fits a question answers it. One for any leaf stands for those that the table lacks,
 * and whose top four bits are its subleaf: they are answered like the leaf in its eax. */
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

/* Each question is slow in a virtual machine, so there are three sizes: the maker and the instructions; the
 * leaves that a program is shown; and whatever code could ask, for which the caller stays on one core. */
void cpuid_table_capture_features(struct cpuid_table *table);
void cpuid_table_capture_known(struct cpuid_table *table);
void cpuid_table_capture_all(struct cpuid_table *table);

/* The entry for a leaf that the table has, or NULL. */
struct cpuid_entry *cpuid_table_find(struct cpuid_table *table, uint32_t leaf, uint32_t subleaf);

/* Zeros, if nothing in the table fits. */
struct cpuid_entry cpuid_table_ask(const struct cpuid_table *table, uint32_t leaf, uint32_t subleaf);

/* Does to the registers, rip apart, what cpuid would. */
void cpuid_table_answer(const struct cpuid_table *table, struct registers *registers);

bool cpuid_table_is_of_intel(const struct cpuid_table *table);
