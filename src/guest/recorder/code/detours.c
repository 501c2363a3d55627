#include "guest/recorder/code/detours.h"

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/code/jump_pages.h"
#include "guest/recorder/code/patching.h"
#include "guest/recorder/code/sites.h"

#define MAX_DETOURS 4096
/* Patching costs about as much as this many traps, and most sites in a short program run less often. */
#define TRAPS_BEFORE_DETOUR 4

#define OPCODE_JUMP 0xe9
#define OPCODE_SHORT_JUMP 0xeb

struct detour {
    uint64_t address; /* of the site; 0 once forgotten */
    const struct site *site;
    uint64_t piece; /* in a jump page */
    uint8_t under_jump[JUMP_BYTES];
    uint8_t under_short_jump[SHORT_JUMP_BYTES];
};

static struct detour detours[MAX_DETOURS];
static uint32_t detour_count;

static uint8_t trap_counts[1024];
static uint64_t wanted[16];
static size_t wanted_count;

void detours_count_trap(uint64_t pc) {
    uint8_t *count = &trap_counts[digest_crc(0, pc) % COUNT_OF(trap_counts)];
    if (++*count < TRAPS_BEFORE_DETOUR || runtime_has_option(OPTION_NO_PATCHING) || runtime.has_tracee) {
        return;
    }
    *count = 0;
    const struct site *site = sites_at(address_map_find(&mappings, pc), pc);
    if (site != NULL && site->detour != DETOUR_NONE && wanted_count < COUNT_OF(wanted)) {
        wanted[wanted_count++] = pc;
    }
}

bool detours_are_wanted(void) {
    return wanted_count > 0;
}

static uint64_t jump_address(const struct detour *detour) {
    int64_t distance = detour->site->distance;
    return detour->address + (uint64_t)(detour->site->detour == DETOUR_LEAD ? -distance : distance);
}

static size_t lead_bytes(const struct detour *detour) {
    return detour->site->detour == DETOUR_LEAD ? min_u64((size_t)detour->site->distance, SITE_MAX_LEAD) : 0;
}

static void install(struct detour *detour) {
    const struct site *site = detour->site;
    uint64_t jump = jump_address(detour);
    uint8_t lead[SITE_MAX_LEAD];
    size_t lead_size = lead_bytes(detour);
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
    detour->piece = target;
    uint8_t long_jump[JUMP_BYTES] = {OPCODE_JUMP};
    const uint32_t displacement = (uint32_t)(target - (jump + JUMP_BYTES));
    memcpy(long_jump + 1, &displacement, sizeof displacement);
    patching_write_code(jump, long_jump, JUMP_BYTES);
    if (site->detour == DETOUR_HOP) {
        const uint8_t short_jump[] = {OPCODE_SHORT_JUMP, (uint8_t)(site->distance - SHORT_JUMP_BYTES)};
        patching_write_code(detour->address, short_jump, SHORT_JUMP_BYTES);
    }
}

void detours_add(void) {
    for (; wanted_count > 0; wanted_count--) {
        uint64_t pc = wanted[wanted_count - 1];
        const struct mapping *mapping = address_map_find(&mappings, pc);
        const struct site *site = sites_at(mapping, pc);
        if (site == NULL || site->detour == DETOUR_NONE || !patching_accepts(mapping) || runtime.has_tracee ||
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

const struct site *detours_site(uint32_t detour, uint64_t *address) {
    *address = detours[detour].address;
    return detours[detour].site;
}

bool detours_hold(uint64_t pc) {
    for (const struct detour *detour = detours; detour < detours + detour_count; detour++) {
        if (detour->address != 0 && detour->site->detour == DETOUR_HOP && jump_address(detour) == pc) {
            return true;
        }
    }
    return jump_pages_overlap(pc, pc + 1);
}

static const struct detour *find_by_path(uint64_t pc) {
    for (const struct detour *detour = detours; detour < detours + detour_count; detour++) {
        if (detour->address != 0 && (pc - detour->piece <= lead_bytes(detour) ||
                                     (detour->site->detour == DETOUR_HOP && jump_address(detour) == pc))) {
            return detour;
        }
    }
    return NULL;
}

bool detours_begin_lead(uint64_t pc) {
    const struct detour *detour = find_by_path(pc);
    return detour != NULL && pc == detour->piece && lead_bytes(detour) > 0;
}

const struct site *detours_turn_back(uint64_t *pc) {
    const struct detour *detour = find_by_path(*pc);
    if (detour == NULL) {
        return NULL;
    }
    bool has_lead = lead_bytes(detour) > 0;
    *pc = has_lead ? jump_address(detour) + (*pc - detour->piece) : detour->address;
    return has_lead ? NULL : detour->site;
}

static void visit_detour(const struct detour *detour, patch_visitor *visit) {
    visit(jump_address(detour), detour->under_jump, JUMP_BYTES);
    if (detour->site->detour == DETOUR_HOP) {
        visit(detour->address, detour->under_short_jump, SHORT_JUMP_BYTES);
    }
}

void detours_restate(void) {
    for (const struct detour *detour = detours; detour < detours + detour_count; detour++) {
        if (detour->address != 0) {
            /* A hop may lie over a trap, whose original is the site's. */
            struct detour whole = *detour;
            whole.under_short_jump[0] = detour->site->first_byte;
            visit_detour(&whole, patching_restate);
        }
    }
}

static void put_back(uint64_t address, const uint8_t *original, size_t size) {
    patching_write_code(address, original, size);
}

void detours_remove_all(void) {
    for (; detour_count > 0; detour_count--) {
        const struct detour *detour = &detours[detour_count - 1];
        const struct mapping *mapping = address_map_find(&mappings, detour->address);
        if (detour->address != 0 && mapping != NULL && patching_set_writable(mapping, true)) {
            visit_detour(detour, put_back);
            patching_set_writable(mapping, false);
        }
    }
    jump_pages_unmap_all();
}

bool detours_are_in(uint64_t start, uint64_t end) {
    for (const struct detour *detour = detours; detour < detours + detour_count; detour++) {
        if (detour->address != 0 && detour->address >= start && detour->address < end) {
            return true;
        }
    }
    return false;
}

void detours_forget(uint64_t start, uint64_t end) {
    for (struct detour *detour = detours; detour < detours + detour_count; detour++) {
        if (detour->address >= start && detour->address < end) {
            detour->address = 0;
        }
    }
}
