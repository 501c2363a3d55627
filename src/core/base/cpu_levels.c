#include "core/base/cpu_levels.h"

#define EXTENDED 0x80000001
#define XSAVE_LEAF 0xd
#define V2_COMPONENTS 3U
#define V3_COMPONENTS 7U
#define BIT(number) (1U << (number))

static const struct cpu_feature features[] = {
    {"SSE3", 1, 0, RCX, 0, LEVEL_V2},
    {"SSSE3", 1, 0, RCX, 9, LEVEL_V2},
    {"CMPXCHG16B", 1, 0, RCX, 13, LEVEL_V2},
    {"SSE4.1", 1, 0, RCX, 19, LEVEL_V2},
    {"SSE4.2", 1, 0, RCX, 20, LEVEL_V2},
    {"POPCNT", 1, 0, RCX, 23, LEVEL_V2},
    {"LAHF", EXTENDED, 0, RCX, 0, LEVEL_V2},
    {"FMA", 1, 0, RCX, 12, LEVEL_V3},
    {"MOVBE", 1, 0, RCX, 22, LEVEL_V3},
    {"XSAVE", 1, 0, RCX, 26, LEVEL_V3},
    {"OSXSAVE", 1, 0, RCX, 27, LEVEL_V3},
    {"AVX", 1, 0, RCX, 28, LEVEL_V3},
    {"F16C", 1, 0, RCX, 29, LEVEL_V3},
    {"BMI1", 7, 0, RBX, 3, LEVEL_V3},
    {"AVX2", 7, 0, RBX, 5, LEVEL_V3},
    {"BMI2", 7, 0, RBX, 8, LEVEL_V3},
    {"LZCNT", EXTENDED, 0, RCX, 5, LEVEL_V3},
    {"AVX512F", 7, 0, RBX, 16, LEVEL_V4},
    {"AVX512DQ", 7, 0, RBX, 17, LEVEL_V4},
    {"AVX512CD", 7, 0, RBX, 28, LEVEL_V4},
    {"AVX512BW", 7, 0, RBX, 30, LEVEL_V4},
    {"AVX512VL", 7, 0, RBX, 31, LEVEL_V4},
    {"PCLMULQDQ", 1, 0, RCX, 1, LEVEL_NONE},
    {"AES", 1, 0, RCX, 25, LEVEL_NONE},
    {"ADX", 7, 0, RBX, 19, LEVEL_NONE},
    {"AVX512IFMA", 7, 0, RBX, 21, LEVEL_NONE},
    {"CLFLUSHOPT", 7, 0, RBX, 23, LEVEL_NONE},
    {"CLWB", 7, 0, RBX, 24, LEVEL_NONE},
    {"SHA", 7, 0, RBX, 29, LEVEL_NONE},
    {"AVX512VBMI", 7, 0, RCX, 1, LEVEL_NONE},
    {"PKU", 7, 0, RCX, 4, LEVEL_NONE},
    {"AVX512VBMI2", 7, 0, RCX, 6, LEVEL_NONE},
    {"GFNI", 7, 0, RCX, 8, LEVEL_NONE},
    {"VAES", 7, 0, RCX, 9, LEVEL_NONE},
    {"VPCLMULQDQ", 7, 0, RCX, 10, LEVEL_NONE},
    {"AVX512VNNI", 7, 0, RCX, 11, LEVEL_NONE},
    {"AVX512BITALG", 7, 0, RCX, 12, LEVEL_NONE},
    {"AVX512VPOPCNT", 7, 0, RCX, 14, LEVEL_NONE},
    {"SERIALIZE", 7, 0, RDX, 14, LEVEL_NONE},
    {"AVX512FP16", 7, 0, RDX, 23, LEVEL_NONE},
    {"AVXVNNI", 7, 1, RAX, 4, LEVEL_NONE},
    {"AVX512BF16", 7, 1, RAX, 5, LEVEL_NONE},
    {"SSE4A", EXTENDED, 0, RCX, 6, LEVEL_NONE},
    {"XOP", EXTENDED, 0, RCX, 11, LEVEL_NONE},
    {"FMA4", EXTENDED, 0, RCX, 16, LEVEL_NONE},
};

/* The words that list instructions, and in each the bits that stay because they name none. */
static const struct cpuid_entry kept_always[] = {
    {1, 0, UINT32_MAX, UINT32_MAX, BIT(31), UINT32_MAX}, /* a hypervisor */
    {7, 0, UINT32_MAX, BIT(0) | BIT(9), 0, BIT(4)},      /* FSGSBASE, which replay needs; fast rep movsb */
    {7, 1, 0, 0, 0, 0},
    {EXTENDED, 0, UINT32_MAX, UINT32_MAX, BIT(22),
     ~(BIT(22) | BIT(30) | BIT(31))}, /* topology; all but MMXEXT and 3DNow! */
    {0x80000008, 0, UINT32_MAX, 0, UINT32_MAX, UINT32_MAX},
};

size_t cpu_features(const struct cpu_feature **list) {
    *list = features;
    return COUNT_OF(features);
}

static uint32_t word_of(const struct cpuid_table *table, uint32_t leaf, uint32_t subleaf, unsigned word) {
    struct registers registers = {.value = {[RAX] = leaf, [RCX] = subleaf}};
    cpuid_table_answer(table, &registers);
    return (uint32_t)registers.value[word];
}

bool cpu_has_feature(const struct cpuid_table *table, const struct cpu_feature *feature) {
    return (word_of(table, feature->leaf, feature->subleaf, feature->word) & BIT(feature->bit)) != 0;
}

void cpu_level_impose(struct cpuid_table *table, enum cpu_level level) {
    for (const struct cpuid_entry *kept = kept_always; kept < kept_always + COUNT_OF(kept_always); kept++) {
        uint32_t bits[4] = {[RAX] = kept->eax, [RBX] = kept->ebx, [RCX] = kept->ecx, [RDX] = kept->edx};
        for (const struct cpu_feature *feature = features; feature < features + COUNT_OF(features);
             feature++) {
            if (feature->leaf == kept->leaf && feature->subleaf == kept->subleaf && feature->level <= level) {
                bits[feature->word] |= BIT(feature->bit);
            }
        }
        cpuid_table_clear(
            table,
            &(struct cpuid_entry){kept->leaf, kept->subleaf, ~bits[RAX], ~bits[RBX], ~bits[RCX], ~bits[RDX]},
            1);
    }
    cpuid_table_clear(
        table,
        &(struct cpuid_entry){XSAVE_LEAF, 0, .eax = ~(level == LEVEL_V2 ? V2_COMPONENTS : V3_COMPONENTS)}, 1);
}

uint64_t cpu_xsave_components(const struct cpuid_table *table) {
    return word_of(table, XSAVE_LEAF, 0, RAX);
}
