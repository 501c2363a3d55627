#include "guest/recorder/code/breakpoints.h"

#include "core/base/random.h"
#include "guest/recorder/base/failure.h"
#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/code/patching.h"
#include "guest/recorder/code/traps.h"
#include "guest/recorder/memory/mappings.h"
#include "guest/recorder/turns/events.h"

#define MAX_AREAS 32
/* How much of the code after a breakpoint tells a copy of it from any other hlt. */
#define LIKENESS_BYTES 16

/* A stretch, where it is mapped. */
struct area {
    const struct code_stretch *stretch;
    uint64_t base; /* the address of the stretch's first byte, which may lie outside the mapping */
    bool is_gone;
    uint32_t count;
    uint64_t placed[STRETCH_BYTES / 64];
    uint8_t original[STRETCH_BYTES + LIKENESS_BYTES];
};

static struct area areas[MAX_AREAS];
static size_t area_count;

#define FOR_EACH_AREA(item) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                 \
    for (struct area *item = areas; (item) < areas + area_count; (item)++)

static bool is_set_at(const struct area *area, uint64_t address) {
    uint64_t offset = address - area->base;
    return offset < STRETCH_BYTES && (area->placed[offset / 64] >> (offset % 64) & 1);
}

static void mark(struct area *area, uint64_t address, bool is_set) {
    uint64_t offset = address - area->base;
    area->placed[offset / 64] ^= 1UL << offset % 64;
    area->count += is_set ? 1 : UINT32_MAX;
}

const struct mapping *breakpoints_code_at(uint64_t address) {
    const struct mapping *mapping = address_map_find(&mappings, address);
    bool is_code = mapping != NULL && mapping->protection == (PROT_READ | PROT_EXEC);
    return is_code && patching_accepts(mapping) && !runtime.has_tracee ? mapping : NULL;
}

static const struct code_stretch *find_stretch(uint32_t file, uint32_t number) {
    for (uint32_t index = 0; index < TABLES->stretch_count; index++) {
        if (TABLES->stretches[index].file == file && TABLES->stretches[index].number == number) {
            return &TABLES->stretches[index];
        }
    }
    int64_t index = MESSAGES_ASK(MESSAGE_STRETCH, .value = file, .detail = number);
    return index < 0 ? NULL : &TABLES->stretches[index];
}

static struct area *unused_area(void) {
    if (area_count < MAX_AREAS) {
        return &areas[area_count++];
    }
    FOR_EACH_AREA(area) {
        if (area->is_gone && area->count == 0) {
            return area;
        }
    }
    return NULL;
}

static struct area *area_around(const struct mapping *mapping, uint64_t address) {
    uint64_t offset = address - mapping->start + mapping->offset;
    uint64_t base = address - offset % STRETCH_BYTES;
    FOR_EACH_AREA(area) {
        if (area->base == base && (!area->is_gone || area->count > 0)) {
            return area->is_gone || area->stretch->file != mapping->id ? NULL : area;
        }
    }
    const struct code_stretch *stretch = find_stretch(mapping->id, (uint32_t)(offset / STRETCH_BYTES));
    struct area *area = stretch == NULL ? NULL : unused_area();
    if (area != NULL) {
        struct mapping part = mapping_clip(mapping, base, base + sizeof area->original);
        memset(area, 0, sizeof *area);
        area->stretch = stretch;
        area->base = base;
        user_read(area->original + (part.start - base), part.start, part.end - part.start);
    }
    return area;
}

/* The recorder's own traps and jumps are left alone. */
static bool is_free_place(const struct area *area, uint64_t address) {
    uint8_t present;
    return user_read(&present, address, 1) && present == area->original[address - area->base] &&
           present != OPCODE_HLT && traps_site_at(address) == NULL;
}

static void place(struct area *area, uint64_t address) {
    const uint8_t trap = OPCODE_HLT;
    if (!is_set_at(area, address) && is_free_place(area, address)) {
        patching_write_code(address, &trap, 1);
        mark(area, address, true);
    }
}

void breakpoints_add_around(uint64_t origin, uint64_t odds, uint64_t *random) {
    const struct mapping *mapping = breakpoints_code_at(origin);
    struct area *area = mapping == NULL ? NULL : area_around(mapping, origin);
    if (area == NULL || !patching_set_writable(mapping, true)) {
        return;
    }
    struct mapping part = mapping_clip(mapping, area->base, area->base + STRETCH_BYTES);
    for (uint64_t address = part.start; address < part.end; address++) {
        if (stretch_has_switch_point(area->stretch, address - area->base) && random_one_in(random, odds)) {
            place(area, address);
        }
    }
    patching_set_writable(mapping, false);
}

void breakpoints_add(uint64_t address) {
    const struct mapping *mapping = breakpoints_code_at(address);
    struct area *area = mapping == NULL ? NULL : area_around(mapping, address);
    if (area != NULL && stretch_has_switch_point(area->stretch, address - area->base) &&
        patching_set_writable(mapping, true)) {
        place(area, address);
        patching_set_writable(mapping, false);
    }
}

static struct area *area_with(uint64_t address) {
    FOR_EACH_AREA(area) {
        if (is_set_at(area, address)) {
            return area;
        }
    }
    return NULL;
}

static bool overwrite(uint64_t pc, uint8_t byte) {
    const struct mapping page =
        mapping_clip(address_map_find(&mappings, pc), page_down(pc), page_down(pc) + PAGE_BYTES);
    if (!patching_set_writable(&page, true)) {
        return false;
    }
    const bool is_written = patching_write_unrecorded(pc, &byte, 1);
    patching_set_writable(&page, false);
    return is_written;
}

bool breakpoints_lift(uint64_t pc) {
    const struct area *area = area_with(pc);
    return area != NULL && overwrite(pc, area->original[pc - area->base]);
}

void breakpoints_put_back(uint64_t pc) {
    if (!overwrite(pc, OPCODE_HLT)) {
        runtime_fail("its code can no longer be changed; record it --without breakpoints");
    }
}

static bool is_alike(const struct area *area, uint64_t offset, const uint8_t copy[LIKENESS_BYTES]) {
    for (uint64_t at = 0; at < LIKENESS_BYTES; at++) {
        bool may_be_trap =
            offset + at >= STRETCH_BYTES || stretch_has_switch_point(area->stretch, offset + at);
        if (copy[at] != area->original[offset + at] && !(copy[at] == OPCODE_HLT && may_be_trap)) {
            return false;
        }
    }
    return true;
}

/* A program may copy its own code, breakpoints and all, and run the copy. Returns the byte that belongs at
 * `pc`, or NULL if that is not what has happened. */
static const uint8_t *original_of_copy(uint64_t pc) {
    const struct mapping *mapping = address_map_find(&mappings, pc);
    uint8_t copy[LIKENESS_BYTES];
    if (mapping == NULL || patching_accepts(mapping) || !user_read(copy, pc, sizeof copy) ||
        copy[0] != OPCODE_HLT) {
        return NULL;
    }
    FOR_EACH_AREA(area) {
        for (uint64_t offset = 0; offset < STRETCH_BYTES; offset++) {
            if (stretch_has_switch_point(area->stretch, offset) && area->original[offset] != OPCODE_HLT &&
                is_alike(area, offset, copy)) {
                return &area->original[offset];
            }
        }
    }
    return NULL;
}

bool breakpoints_is_at(uint64_t pc) {
    return area_count > 0 && (area_with(pc) != NULL || original_of_copy(pc) != NULL);
}

static bool has_any_in(const struct area *area, const struct mapping *part) {
    for (uint64_t address = part->start; area->count > 0 && address < part->end; address++) {
        if (is_set_at(area, address)) {
            return true;
        }
    }
    return false;
}

/* The program may have written over it, through /proc. */
static void restore(struct area *area, uint64_t address) {
    uint8_t present;
    if (user_read(&present, address, 1) && present == OPCODE_HLT) {
        patching_write_code(address, &area->original[address - area->base], 1);
    }
    mark(area, address, false);
}

static void remove_range(struct area *area, uint64_t start, uint64_t end) {
    FOR_EACH_MAPPING(mapping, &mappings, start, end) {
        struct mapping part = mapping_clip(mapping, start, end);
        if (!has_any_in(area, &part)) {
            continue;
        }
        if (!patching_set_writable(mapping, true)) {
            runtime_fail("its code can no longer be changed; record it --without breakpoints");
        }
        for (uint64_t address = part.start; address < part.end; address++) {
            if (is_set_at(area, address)) {
                restore(area, address);
            }
        }
        patching_set_writable(mapping, false);
    }
}

void breakpoints_remove(uint64_t pc) {
    struct area *area = area_with(pc);
    if (area != NULL) {
        remove_range(area, pc, pc + 1);
        return;
    }
    const struct mapping *mapping = address_map_find(&mappings, pc);
    const uint8_t *original = original_of_copy(pc);
    if (original == NULL || !patching_set_writable(mapping, true)) {
        runtime_fail("it has copied its own code; record it --without breakpoints");
    }
    event_store(pc, original, 1);
    patching_set_writable(mapping, false);
}

void breakpoints_remove_all(void) {
    FOR_EACH_AREA(area) {
        remove_range(area, area->base, area->base + STRETCH_BYTES);
    }
}

static bool overlaps(const struct area *area, uint64_t start, uint64_t end) {
    return start < area->base + STRETCH_BYTES && end > area->base;
}

bool breakpoints_are_in(uint64_t start, uint64_t end) {
    FOR_EACH_AREA(area) {
        if (area->count > 0 && overlaps(area, start, end)) {
            return true;
        }
    }
    return false;
}

void breakpoints_forget(uint64_t start, uint64_t end) {
    FOR_EACH_AREA(area) {
        area->is_gone |= overlaps(area, start, end);
        for (uint64_t at = max_u64(start, area->base); at < min_u64(end, area->base + STRETCH_BYTES); at++) {
            if (is_set_at(area, at)) {
                mark(area, at, false);
            }
        }
    }
}
