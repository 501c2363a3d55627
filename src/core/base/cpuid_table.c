#include "core/base/cpuid_table.h"

#include <cpuid.h>

#include "core/base/xstate.h"

#define MAX_LEAVES_IN_RANGE 0x40

static uint32_t subleaf_count(uint32_t leaf) {
    switch (leaf) {
    case 0xd:
    case 0x18:
        return XSTATE_COMPONENTS;
    case 0x4:
    case 0x1f:
    case 0x8000001d:
    case 0x80000026:
        return 6;
    case 0x7:
    case 0xb:
    case 0x14:
    case 0x24:
        return 3;
    default:
        return 1;
    }
}

static void capture_leaf(struct cpuid_table *table, uint32_t leaf) {
    uint32_t subleaves = subleaf_count(leaf);
    for (uint32_t subleaf = 0; subleaf < subleaves && table->count < CPUID_TABLE_CAPACITY; subleaf++) {
        struct cpuid_entry *entry = &table->entries[table->count++];
        entry->leaf = leaf;
        entry->subleaf = subleaves == 1 ? CPUID_ANY_SUBLEAF : subleaf;
        __cpuid_count(leaf, subleaf, entry->eax, entry->ebx, entry->ecx, entry->edx);
    }
}

void cpuid_table_capture(struct cpuid_table *table) {
    static const uint32_t ranges[] = {0, 0x40000000, 0x80000000};
    table->count = 0;
    for (size_t range = 0; range < COUNT_OF(ranges); range++) {
        capture_leaf(table, ranges[range]);
        uint32_t more = table->entries[table->count - 1].eax - ranges[range];
        for (uint32_t leaf = 1; more < MAX_LEAVES_IN_RANGE && leaf <= more; leaf++) {
            capture_leaf(table, ranges[range] + leaf);
        }
    }
}

void cpuid_table_capture_features(struct cpuid_table *table) {
    table->count = 0;
    capture_leaf(table, 0);
    capture_leaf(table, 1);
    capture_leaf(table, 0x80000001);
    if (table->entries[0].eax >= 7) {
        capture_leaf(table, 7);
    }
}

#define BIT(number) (1U << (number))

/* The bits to clear. */
static const struct cpuid_entry hidden[] = {
    {1, CPUID_ANY_SUBLEAF, .ecx = BIT(30)}, /* RDRAND */
    /* HLE, RTM, RDSEED; WAITPKG, RDPID; AMX, whose state a trace has no room for */
    {7, 0, .ebx = BIT(4) | BIT(11) | BIT(18), .ecx = BIT(5) | BIT(22), .edx = BIT(22) | BIT(24) | BIT(25)},
    {7, 1, .edx = BIT(21)}, /* APX */
    {0xd, 0, .eax = ~(uint32_t)XSTATE_SUPPORTED},
    /* XSAVEOPT, XSAVEC, XGETBV1 and XSAVES, which all expose the processor's in-use tracking */
    {0xd, 1, .eax = BIT(0) | BIT(1) | BIT(2) | BIT(3)},
    {0x80000008, CPUID_ANY_SUBLEAF, .ebx = BIT(4)}, /* RDPRU */
};

static const struct cpuid_entry avx_512[] = {
    {7, 0, .ebx = BIT(16) | BIT(17) | BIT(21) | BIT(26) | BIT(27) | BIT(28) | BIT(30) | BIT(31),
     .ecx = BIT(1) | BIT(6) | BIT(11) | BIT(12) | BIT(14), .edx = BIT(2) | BIT(3) | BIT(8) | BIT(23)},
    {7, 1, .eax = BIT(5), .edx = BIT(19)}, /* BF16; AVX10 */
};

static size_t find(const struct cpuid_table *table, uint32_t leaf, uint32_t subleaf) {
    size_t index = 0;
    for (; index < table->count; index++) {
        const struct cpuid_entry *entry = &table->entries[index];
        if (entry->leaf == leaf && (entry->subleaf == subleaf || entry->subleaf == CPUID_ANY_SUBLEAF)) {
            break;
        }
    }
    return index;
}

void cpuid_table_clear(struct cpuid_table *table, const struct cpuid_entry *list, size_t count) {
    for (const struct cpuid_entry *bits = list; bits < list + count; bits++) {
        size_t index = find(table, bits->leaf, bits->subleaf);
        if (index < table->count) {
            table->entries[index].eax &= ~bits->eax;
            table->entries[index].ebx &= ~bits->ebx;
            table->entries[index].ecx &= ~bits->ecx;
            table->entries[index].edx &= ~bits->edx;
        }
    }
}

void cpuid_table_hide_features(struct cpuid_table *table) {
    cpuid_table_clear(table, hidden, COUNT_OF(hidden));
}

void cpuid_table_hide_avx_512(struct cpuid_table *table) {
    cpuid_table_clear(table, avx_512, COUNT_OF(avx_512));
}

void cpuid_table_answer(const struct cpuid_table *table, struct registers *registers) {
    static const struct cpuid_entry zeros;
    size_t index = find(table, (uint32_t)registers->value[RAX], (uint32_t)registers->value[RCX]);
    const struct cpuid_entry *entry = index < table->count ? &table->entries[index] : &zeros;
    registers->value[RAX] = entry->eax;
    registers->value[RBX] = entry->ebx;
    registers->value[RCX] = entry->ecx;
    registers->value[RDX] = entry->edx;
}

bool cpuid_table_is_of_intel(const struct cpuid_table *table) {
    struct registers maker = {0};
    cpuid_table_answer(table, &maker);
    return maker.value[RBX] == signature_INTEL_ebx;
}
