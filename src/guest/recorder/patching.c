#include "guest/recorder/patching.h"

#include <sys/mman.h>

#include "guest/recorder/chaos/breakpoints.h"
#include "guest/recorder/events.h"
#include "guest/recorder/jump_pages.h"
#include "guest/recorder/mappings.h"
#include "guest/recorder/protection_keys.h"
#include "guest/recorder/user_memory.h"

#define MAX_DETOURS 4096
/* Patching costs about as much as this many traps, and most sites in a short program run less often. */
#define TRAPS_BEFORE_DETOUR 4

#define OPCODE_JUMP 0xe9
#define OPCODE_SHORT_JUMP 0xeb

struct detour {
    uint64_t address; /* of the site; 0 once forgotten */
    const struct site *site;
    uint8_t under_jump[JUMP_BYTES];
    uint8_t under_short_jump[SHORT_JUMP_BYTES];
};

static struct detour detours[MAX_DETOURS];
static uint32_t detour_count;

static uint8_t trap_counts[1024];
static uint64_t wanted[16];
static size_t wanted_count;

bool patching_accepts(const struct mapping *mapping) {
    return mapping->kind == MAPPING_FILE && !(mapping->flags & (MAPPING_IS_SHARED | MAPPING_WAS_WRITABLE));
}

/* The first of the file's sites at or after an address in a mapping of it, and the end of them. */
static const struct site *sites_from(const struct mapping *mapping, uint64_t address,
                                     const struct site **end) {
    const struct stored_file *file = &ARENA->files[mapping->id];
    const struct site *low = ARENA->sites + file->first_site;
    const struct site *high = *end = low + file->site_count;
    while (low < high) {
        const struct site *middle = low + (high - low) / 2;
        if (middle->offset < address - mapping->start + mapping->offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static uint64_t address_of(const struct site *site, const struct mapping *mapping) {
    return site->offset - mapping->offset + mapping->start;
}

static const struct site *site_at(const struct mapping *mapping, uint64_t pc) {
    if (mapping == NULL || mapping->kind != MAPPING_FILE) {
        return NULL;
    }
    const struct site *end;
    const struct site *site = sites_from(mapping, pc, &end);
    return site < end && address_of(site, mapping) == pc ? site : NULL;
}

/* The whole mapping changes, since the kernel will not split the vDSO. */
bool patching_set_writable(const struct mapping *mapping, bool is_writable) {
    int protection = mapping->protection | (is_writable ? PROT_READ | PROT_WRITE : 0);
    return sys(SYS_mprotect, mapping->start, mapping->end - mapping->start, protection) == 0;
}

void patching_write_code(uint64_t address, const uint8_t *bytes, size_t size) {
    struct patch_record record = {.address = address, .size = size};
    memcpy(record.patched, bytes, size);
    if (user_read(record.original, address, size) && user_write(address, bytes, size)) {
        EVENT_ADD(RECORD_PATCH, &record);
    }
}

void patching_add_traps(const struct mapping *mapping) {
    const uint8_t trap = OPCODE_HLT;
    bool is_writable = false;
    const struct site *end;
    for (const struct site *site = sites_from(mapping, mapping->start, &end);
         site < end && address_of(site, mapping) < mapping->end; site++) {
        if (site->kind < SITE_FIRST_UNTRAPPED || !(is_writable || patching_set_writable(mapping, true))) {
            continue;
        }
        is_writable = true;
        uint8_t present;
        if (user_read(&present, address_of(site, mapping), 1) && present == site->first_byte) {
            patching_write_code(address_of(site, mapping), &trap, 1);
        }
    }
    if (is_writable) {
        patching_set_writable(mapping, false);
    }
}

const struct site *patching_trap_at(uint64_t pc) {
    const struct site *site = site_at(address_map_find(&mappings, pc), pc);
    return site != NULL && site->kind >= SITE_FIRST_UNTRAPPED ? site : NULL;
}

void patching_count_trap(uint64_t pc) {
    uint8_t *count = &trap_counts[digest_crc(0, pc) % COUNT_OF(trap_counts)];
    if (++*count < TRAPS_BEFORE_DETOUR || runtime_has_option(OPTION_NO_PATCHING)) {
        return;
    }
    *count = 0;
    const struct site *site = site_at(address_map_find(&mappings, pc), pc);
    if (site != NULL && site->detour != DETOUR_NONE && wanted_count < COUNT_OF(wanted)) {
        wanted[wanted_count++] = pc;
    }
}

bool patching_has_detours_to_add(void) {
    return wanted_count > 0;
}

static uint64_t jump_address(const struct detour *detour) {
    int64_t distance = detour->site->distance;
    return detour->address + (uint64_t)(detour->site->detour == DETOUR_LEAD ? -distance : distance);
}

static void install(struct detour *detour) {
    const struct site *site = detour->site;
    uint64_t jump = jump_address(detour);
    uint8_t lead[SITE_MAX_LEAD];
    size_t lead_size = site->detour == DETOUR_LEAD ? min_u64((size_t)site->distance, sizeof lead) : 0;
    if (!user_read(detour->under_jump, jump, JUMP_BYTES) || detour->under_jump[0] == OPCODE_JUMP ||
        !user_read(detour->under_short_jump, detour->address, SHORT_JUMP_BYTES) ||
        !user_read(lead, jump, lead_size)) {
        return;
    }
    uint64_t target = jump_pages_add(jump, lead, lead_size, detour_count);
    if (target == 0) {
        return;
    }
    detour_count++;
    uint8_t long_jump[JUMP_BYTES] = {OPCODE_JUMP};
    const uint32_t displacement = (uint32_t)(target - (jump + JUMP_BYTES));
    memcpy(long_jump + 1, &displacement, sizeof displacement);
    patching_write_code(jump, long_jump, JUMP_BYTES);
    if (site->detour == DETOUR_HOP) {
        const uint8_t short_jump[] = {OPCODE_SHORT_JUMP, (uint8_t)(site->distance - SHORT_JUMP_BYTES)};
        patching_write_code(detour->address, short_jump, SHORT_JUMP_BYTES);
    }
}

void patching_add_detours(void) {
    for (; wanted_count > 0; wanted_count--) {
        uint64_t pc = wanted[wanted_count - 1];
        const struct mapping *mapping = address_map_find(&mappings, pc);
        const struct site *site = site_at(mapping, pc);
        if (site == NULL || site->detour == DETOUR_NONE || !patching_accepts(mapping) ||
            detour_count == MAX_DETOURS) {
            continue;
        }
        struct detour *detour = &detours[detour_count];
        *detour = (struct detour){.address = pc, .site = site};
        uint64_t jump = jump_address(detour);
        if (jump >= mapping->start && max_u64(jump + JUMP_BYTES, pc + site->length) <= mapping->end &&
            patching_set_writable(mapping, true)) {
            install(detour);
            patching_set_writable(mapping, false);
        }
    }
}

const struct site *patching_site_of_detour(uint32_t detour, uint64_t *address) {
    *address = detours[detour].address;
    return detours[detour].site;
}

bool patching_is_in_detour(uint64_t pc) {
    for (const struct detour *detour = detours; detour < detours + detour_count; detour++) {
        if (detour->address != 0 && detour->site->detour == DETOUR_HOP && jump_address(detour) == pc) {
            return true;
        }
    }
    return jump_pages_overlap(pc, pc + 1);
}

static void restate_patch(uint64_t address, const uint8_t *original, size_t size) {
    struct patch_record record = {.address = address, .size = size};
    memcpy(record.original, original, size);
    if (user_read(record.patched, address, size) && memcmp(record.patched, original, size) != 0) {
        EVENT_ADD(RECORD_PATCH, &record);
    }
}

typedef void patch_visitor(uint64_t address, const uint8_t *original, size_t size);

static void visit_traps(const struct mapping *mapping, patch_visitor *visit) {
    const struct site *end;
    for (const struct site *site = sites_from(mapping, mapping->start, &end);
         site < end && address_of(site, mapping) < mapping->end; site++) {
        uint8_t present;
        if (site->kind >= SITE_FIRST_UNTRAPPED && user_read(&present, address_of(site, mapping), 1) &&
            present == OPCODE_HLT) {
            visit(address_of(site, mapping), &site->first_byte, 1);
        }
    }
}

static void visit_detour(const struct detour *detour, patch_visitor *visit) {
    visit(jump_address(detour), detour->under_jump, JUMP_BYTES);
    if (detour->site->detour == DETOUR_HOP) {
        visit(detour->address, detour->under_short_jump, SHORT_JUMP_BYTES);
    }
}

void patching_restate(void) {
    uint32_t rights = keys_exchange(0);
    for (const struct detour *detour = detours; detour < detours + detour_count; detour++) {
        if (detour->address != 0) {
            /* A hop may lie over a trap, whose original is the site's. */
            struct detour whole = *detour;
            whole.under_short_jump[0] = detour->site->first_byte;
            visit_detour(&whole, restate_patch);
        }
    }
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        if (entry->kind == MAPPING_FILE) {
            visit_traps(entry, restate_patch);
        }
    }
    keys_exchange(rights);
}

void patching_remove_detours(void) {
    breakpoints_remove_all();
    for (; detour_count > 0; detour_count--) {
        const struct detour *detour = &detours[detour_count - 1];
        const struct mapping *mapping = address_map_find(&mappings, detour->address);
        if (detour->address != 0 && mapping != NULL && patching_set_writable(mapping, true)) {
            visit_detour(detour, patching_write_code);
            patching_set_writable(mapping, false);
        }
    }
    jump_pages_unmap_all();
}

static void remove_trap(uint64_t address, const uint8_t *original, size_t size) {
    const struct mapping *mapping = address_map_find(&mappings, address);
    if (patching_set_writable(mapping, true)) {
        patching_write_code(address, original, size);
        patching_set_writable(mapping, false);
    }
}

void patching_remove_all(void) {
    uint32_t rights = keys_exchange(0);
    patching_remove_detours();
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        if (entry->kind == MAPPING_FILE) {
            visit_traps(entry, remove_trap);
        }
    }
    keys_exchange(rights);
}

bool patching_has_detours_in(uint64_t start, uint64_t end) {
    for (const struct detour *detour = detours; detour < detours + detour_count; detour++) {
        if (detour->address != 0 && detour->address >= start && detour->address < end) {
            return true;
        }
    }
    return breakpoints_are_in(start, end);
}

void patching_forget(uint64_t start, uint64_t end) {
    breakpoints_forget(start, end);
    for (struct detour *detour = detours; detour < detours + detour_count; detour++) {
        if (detour->address >= start && detour->address < end) {
            detour->address = 0;
        }
    }
}
