#include "core/base/cpuid_table.h"

#include <cpuid.h>

#include "core/base/xstate.h"

#define MAX_LEAVES_IN_RANGE 0x40
#define MAX_SUBLEAVES 64
#define FAR_SUBLEAF 0xff
#define CLASS_SHIFT 28
#define CLASS_COUNT 16
#define FAR_LEAF_IN_CLASS 0x0fffff80

/* Hypervisors that pose as others keep their own leaves at one of these steps. */
#define HYPERVISOR_STEP 0x100
#define HYPERVISORS_END (CPUID_HYPERVISOR + 0x10000)

/* The leaves that a program is shown: those that describe the processor, and offer no instruction that
 * cpu_levels.c does not know. Without a count, a leaf has no subleaves. */
static const struct {
    uint32_t leaf;
    uint32_t subleaves;
} known_leaves[] = {
    {0x1, 0},        {0x2, 0},        {0x4, 6},
    {0x5, 0},        {0x6, 0},        {0x7, 2},
    {0xa, 0},        {0xb, 3},        {0xd, XSTATE_COMPONENTS},
    {0x15, 0},       {0x16, 0},       {0x18, 10},
    {0x1a, 0},       {0x1f, 6},       {0x80000001, 0},
    {0x80000002, 0}, {0x80000003, 0}, {0x80000004, 0},
    {0x80000005, 0}, {0x80000006, 0}, {0x80000007, 0},
    {0x80000008, 0}, {0x80000019, 0}, {0x8000001a, 0},
    {0x8000001d, 6}, {0x8000001e, 0}, {0x80000026, 6},
};

static struct cpuid_entry ask(uint32_t leaf, uint32_t subleaf) {
    struct cpuid_entry entry = {.leaf = leaf, .subleaf = subleaf};
    __cpuid_count(leaf, subleaf, entry.eax, entry.ebx, entry.ecx, entry.edx);
    return entry;
}

static bool have_same_answer(struct cpuid_entry a, struct cpuid_entry b) {
    return a.eax == b.eax && a.ebx == b.ebx && a.ecx == b.ecx && a.edx == b.edx;
}

static void add(struct cpuid_table *table, struct cpuid_entry entry) {
    if (table->count < CPUID_TABLE_CAPACITY) {
        table->entries[table->count++] = entry;
    }
}

/* The leaves for topology answer a level that does not exist with its number. */
static struct cpuid_entry apply_to_subleaf(struct cpuid_entry entry, uint32_t subleaf) {
    bool is_topology = entry.leaf == 0xb || entry.leaf == 0x1f || entry.leaf == 0x80000026;
    if (is_topology && entry.subleaf == CPUID_ANY && (uint8_t)entry.ecx == FAR_SUBLEAF) {
        entry.ecx ^= FAR_SUBLEAF ^ (uint8_t)subleaf;
    }
    return entry;
}

/* Returns eax for the subleaves that are not listed. */
static uint32_t capture_leaf(struct cpuid_table *table, uint32_t leaf, uint32_t subleaves) {
    struct cpuid_entry rest = ask(leaf, subleaves == 0 ? 0 : FAR_SUBLEAF);
    rest.subleaf = CPUID_ANY;
    for (uint32_t subleaf = 0; subleaf < subleaves; subleaf++) {
        const struct cpuid_entry entry = ask(leaf, subleaf);
        if (!have_same_answer(entry, apply_to_subleaf(rest, subleaf))) {
            add(table, entry);
        }
    }
    add(table, rest);
    return rest.eax;
}

static bool is_in_range(uint32_t leaf, uint32_t first) {
    return leaf - first < MAX_LEAVES_IN_RANGE;
}

/* The caller has made sure that the first leaf names the last. */
static void capture_range(struct cpuid_table *table, uint32_t first, uint32_t last) {
    for (uint32_t leaf = first; leaf <= last; leaf++) {
        const struct cpuid_entry far = ask(leaf, FAR_SUBLEAF);
        bool has_subleaves = !have_same_answer(ask(leaf, 0), far) || !have_same_answer(ask(leaf, 1), far);
        capture_leaf(table, leaf, has_subleaves ? MAX_SUBLEAVES : 0);
    }
}

void cpuid_table_capture_known(struct cpuid_table *table) {
    table->count = 0;
    const uint32_t last_basic = capture_leaf(table, 0, 0);
    const uint32_t last_extended = capture_leaf(table, CPUID_EXTENDED, 0);
    for (size_t index = 0; index < COUNT_OF(known_leaves); index++) {
        const uint32_t leaf = known_leaves[index].leaf;
        if (leaf <= (leaf < CPUID_EXTENDED ? last_basic : last_extended)) {
            capture_leaf(table, leaf, known_leaves[index].subleaves);
        }
    }
    const uint32_t last = capture_leaf(table, CPUID_HYPERVISOR, 0);
    for (uint32_t leaf = CPUID_HYPERVISOR + 1; is_in_range(last, CPUID_HYPERVISOR) && leaf <= last; leaf++) {
        capture_leaf(table, leaf, 0);
    }
}

/* Intel's processors answer a leaf that they lack as they do their last basic one, and AMD's with zeros. */
static void capture_missing_leaves(struct cpuid_table *table, uint32_t last_basic) {
    for (uint32_t top = 0; top < CLASS_COUNT; top++) {
        const uint32_t missing = top << CLASS_SHIFT | FAR_LEAF_IN_CLASS;
        if (have_same_answer(ask(missing, 0), ask(last_basic, 0)) &&
            have_same_answer(ask(missing, 1), ask(last_basic, 1))) {
            add(table, (struct cpuid_entry){CPUID_ANY, top, .eax = last_basic});
        }
    }
}

static void capture_range_if_any(struct cpuid_table *table, uint32_t first) {
    const uint32_t last = ask(first, 0).eax;
    if (is_in_range(last, first)) {
        capture_range(table, first, last);
    }
}

void cpuid_table_capture_all(struct cpuid_table *table) {
    table->count = 0;
    capture_missing_leaves(table, ask(0, 0).eax);
    capture_range_if_any(table, 0);
    capture_range_if_any(table, CPUID_EXTENDED);
    for (uint32_t first = CPUID_HYPERVISOR; first < HYPERVISORS_END; first += HYPERVISOR_STEP) {
        capture_range_if_any(table, first);
    }
}

void cpuid_table_capture_features(struct cpuid_table *table) {
    table->count = 0;
    capture_leaf(table, 1, 0);
    capture_leaf(table, CPUID_EXTENDED + 1, 0);
    capture_leaf(table, CPUID_EXTENDED + 8, 0);
    if (capture_leaf(table, 0, 0) >= 7) {
        add(table, ask(7, 0));
        add(table, ask(7, 1));
    }
}

static size_t find(const struct cpuid_table *table, uint32_t leaf, uint32_t subleaf) {
    size_t index = 0;
    for (; index < table->count; index++) {
        const struct cpuid_entry *entry = &table->entries[index];
        if (entry->leaf == leaf && (entry->subleaf == subleaf || entry->subleaf == CPUID_ANY)) {
            break;
        }
    }
    return index;
}

struct cpuid_entry *cpuid_table_find(struct cpuid_table *table, uint32_t leaf, uint32_t subleaf) {
    size_t index = find(table, leaf, subleaf);
    return index < table->count ? &table->entries[index] : NULL;
}

struct cpuid_entry cpuid_table_ask(const struct cpuid_table *table, uint32_t leaf, uint32_t subleaf) {
    size_t index = leaf == CPUID_ANY ? table->count : find(table, leaf, subleaf);
    if (index == table->count && (index = find(table, CPUID_ANY, leaf >> CLASS_SHIFT)) < table->count) {
        index = find(table, table->entries[index].eax, subleaf);
    }
    return index < table->count ? apply_to_subleaf(table->entries[index], subleaf) : (struct cpuid_entry){0};
}

void cpuid_table_answer(const struct cpuid_table *table, struct registers *registers) {
    const struct cpuid_entry entry =
        cpuid_table_ask(table, (uint32_t)registers->value[RAX], (uint32_t)registers->value[RCX]);
    registers->value[RAX] = entry.eax;
    registers->value[RBX] = entry.ebx;
    registers->value[RCX] = entry.ecx;
    registers->value[RDX] = entry.edx;
}

bool cpuid_table_is_of_intel(const struct cpuid_table *table) {
    return cpuid_table_ask(table, 0, 0).ebx == signature_INTEL_ebx;
}
