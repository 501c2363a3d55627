#include "core/base/cpu_levels.h"

#include "core/base/xstate.h"

#define EXTENDED 0x80000001
#define SIZES 0x80000008
#define XSAVE_LEAF 0xd
#define V2_COMPONENTS 3U
#define V3_COMPONENTS 7U
#define MPX_COMPONENTS 0x18U
#define BIT(number) (1U << (number))

/* An instruction is shown only if it is here. Each is one that Zydis 4.0 decodes, and whose result depends on
 * nothing but the registers that a trace holds and the program's memory. So these stay out, among others:
 * RDRAND, RDSEED, RDPID, RDPRU, WAITPKG, transactions, MPX, CET, AMX, APX, AVX10, AVX-IFMA and SHA512. */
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
    {"AVX512PF", 7, 0, RBX, 26, LEVEL_NONE},
    {"AVX512ER", 7, 0, RBX, 27, LEVEL_NONE},
    {"ADX", 7, 0, RBX, 19, LEVEL_NONE},
    {"AVX512IFMA", 7, 0, RBX, 21, LEVEL_NONE},
    {"CLFLUSHOPT", 7, 0, RBX, 23, LEVEL_NONE},
    {"CLWB", 7, 0, RBX, 24, LEVEL_NONE},
    {"SHA", 7, 0, RBX, 29, LEVEL_NONE},
    {"AVX512VBMI", 7, 0, RCX, 1, LEVEL_NONE},
    {"PKU", 7, 0, RCX, 3, LEVEL_NONE},
    {"OSPKE", 7, 0, RCX, 4, LEVEL_NONE},
    {"AVX512VBMI2", 7, 0, RCX, 6, LEVEL_NONE},
    {"GFNI", 7, 0, RCX, 8, LEVEL_NONE},
    {"VAES", 7, 0, RCX, 9, LEVEL_NONE},
    {"VPCLMULQDQ", 7, 0, RCX, 10, LEVEL_NONE},
    {"AVX512VNNI", 7, 0, RCX, 11, LEVEL_NONE},
    {"AVX512BITALG", 7, 0, RCX, 12, LEVEL_NONE},
    {"AVX512VPOPCNT", 7, 0, RCX, 14, LEVEL_NONE},
    {"CLDEMOTE", 7, 0, RCX, 25, LEVEL_NONE},
    {"MOVDIRI", 7, 0, RCX, 27, LEVEL_NONE},
    {"MOVDIR64B", 7, 0, RCX, 28, LEVEL_NONE},
    {"AVX512VP2", 7, 0, RDX, 8, LEVEL_NONE},
    {"SERIALIZE", 7, 0, RDX, 14, LEVEL_NONE},
    {"AVX512FP16", 7, 0, RDX, 23, LEVEL_NONE},
    {"AVXVNNI", 7, 1, RAX, 4, LEVEL_NONE},
    {"AVX512BF16", 7, 1, RAX, 5, LEVEL_NONE},
    {"SSE4A", EXTENDED, 0, RCX, 6, LEVEL_NONE},
    {"PREFETCHW", EXTENDED, 0, RCX, 8, LEVEL_NONE},
    {"XOP", EXTENDED, 0, RCX, 11, LEVEL_NONE},
    {"FMA4", EXTENDED, 0, RCX, 16, LEVEL_NONE},
    {"TBM", EXTENDED, 0, RCX, 21, LEVEL_NONE},
    {"MMXEXT", EXTENDED, 0, RDX, 22, LEVEL_NONE},
    {"CLZERO", SIZES, 0, RBX, 0, LEVEL_NONE},
};

/* The words that list instructions, and in each the bits that stay because they name none. */
static const struct cpuid_entry traits[] = {
    /* x2APIC and a hypervisor; all that every x86-64 processor has */
    {1, 0, UINT32_MAX, UINT32_MAX, BIT(21) | BIT(31), UINT32_MAX},
    /* FSGSBASE, which replay needs, and fast rep movsb; 57-bit addresses; fast short movsb, and two kinds of
     * core */
    {7, 0, UINT32_MAX, BIT(0) | BIT(9), BIT(16), BIT(4) | BIT(15)},
    {7, 1, BIT(10) | BIT(11) | BIT(12), 0, 0, 0}, /* more fast string instructions */
    /* XSAVEOPT, XSAVEC, XGETBV1 and XSAVES all expose the processor's tracking of what is in use. */
    {XSAVE_LEAF, 1, 0, 0, 0, 0},
    /* topology; all but MMXEXT and 3DNow! */
    {EXTENDED, 0, UINT32_MAX, UINT32_MAX, BIT(1) | BIT(22), ~(BIT(22) | BIT(30) | BIT(31))},
    {SIZES, 0, UINT32_MAX, 0, UINT32_MAX, 0},
};

size_t cpu_features(const struct cpu_feature **list) {
    *list = features;
    return COUNT_OF(features);
}

bool cpu_has_feature(const struct cpuid_table *table, const struct cpu_feature *feature) {
    struct registers registers = {.value = {[RAX] = feature->leaf, [RCX] = feature->subleaf}};
    cpuid_table_answer(table, &registers);
    return (registers.value[feature->word] & BIT(feature->bit)) != 0;
}

static bool is_allowed(const struct cpu_feature *feature, enum cpu_level level, bool with_avx_512) {
    return feature->level <= level &&
           (with_avx_512 || memcmp(feature->name, "AVX512", sizeof "AVX512" - 1) != 0);
}

static void keep_features(struct cpuid_table *table, enum cpu_level level, bool with_avx_512) {
    for (const struct cpuid_entry *kept = traits; kept < traits + COUNT_OF(traits); kept++) {
        uint32_t bits[4] = {[RAX] = kept->eax, [RBX] = kept->ebx, [RCX] = kept->ecx, [RDX] = kept->edx};
        for (const struct cpu_feature *feature = features; feature < features + COUNT_OF(features);
             feature++) {
            if (feature->leaf == kept->leaf && feature->subleaf == kept->subleaf &&
                is_allowed(feature, level, with_avx_512)) {
                bits[feature->word] |= BIT(feature->bit);
            }
        }
        struct cpuid_entry *entry = cpuid_table_find(table, kept->leaf, kept->subleaf);
        if (entry != NULL) {
            entry->eax &= bits[RAX];
            entry->ebx &= bits[RBX];
            entry->ecx &= bits[RCX];
            entry->edx &= bits[RDX];
        }
    }
}

/* libc takes as much stack as the size says, each time that it binds a symbol. */
static void keep_components(struct cpuid_table *table, uint32_t components) {
    struct cpuid_entry *summary = cpuid_table_find(table, XSAVE_LEAF, 0);
    if (summary == NULL) {
        return;
    }
    *summary = (struct cpuid_entry){
        XSAVE_LEAF, summary->subleaf, summary->eax & components, XSTATE_HEADER_END, 0, 0};
    for (uint32_t number = 2; number < XSTATE_COMPONENTS; number++) {
        struct cpuid_entry *part = cpuid_table_find(table, XSAVE_LEAF, number);
        if (part != NULL && (summary->eax & BIT(number))) {
            summary->ebx = (uint32_t)max_u64(summary->ebx, part->eax + part->ebx);
        } else if (part != NULL) {
            *part = (struct cpuid_entry){.leaf = part->leaf, .subleaf = part->subleaf};
        }
    }
    summary->ecx = summary->ebx;
}

void cpu_level_impose(struct cpuid_table *table, enum cpu_level level, bool with_avx_512) {
    keep_features(table, level == LEVEL_OF_THIS_CPU ? LEVEL_NONE : level, with_avx_512);
    if (level == LEVEL_V2 || level == LEVEL_V3) {
        keep_components(table, level == LEVEL_V2 ? V2_COMPONENTS : V3_COMPONENTS);
    } else {
        keep_components(table, XSTATE_SUPPORTED & ~MPX_COMPONENTS);
    }
}

uint64_t cpu_xsave_components(const struct cpuid_table *table) {
    return cpuid_table_ask(table, XSAVE_LEAF, 0).eax;
}
