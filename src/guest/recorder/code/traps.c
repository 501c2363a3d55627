#include "guest/recorder/code/traps.h"

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/code/affinity.h"
#include "guest/recorder/code/patching.h"
#include "guest/recorder/code/sites.h"
#include "guest/recorder/code/timestamp.h"

void traps_add(const struct mapping *mapping) {
    const uint8_t trap = OPCODE_HLT;
    bool is_writable = false;
    bool has_failed = false;
    const struct site *end;
    for (const struct site *site = sites_from(mapping, mapping->start, &end);
         site < end && site_address(site, mapping) < mapping->end && !has_failed; site++) {
        if (site->kind < SITE_FIRST_UNTRAPPED) {
            continue;
        }
        is_writable = is_writable || patching_set_writable(mapping, true);
        uint8_t present;
        has_failed = !is_writable ||
                     (user_read(&present, site_address(site, mapping), 1) && present == site->first_byte &&
                      !patching_write_code(site_address(site, mapping), &trap, 1));
    }
    if (is_writable) {
        patching_set_writable(mapping, false);
    }
    if (has_failed) {
        messages_warn(WARNING_UNPATCHED, 0);
        affinity_guard_cpuid();
        timestamp_require_traps();
    }
}

const struct site *traps_site_at(uint64_t pc) {
    const struct site *site = sites_at(address_map_find(&mappings, pc), pc);
    return site != NULL && site->kind >= SITE_FIRST_UNTRAPPED ? site : NULL;
}

static void visit_traps(const struct mapping *mapping, patch_visitor *visit) {
    const struct site *end;
    for (const struct site *site = sites_from(mapping, mapping->start, &end);
         site < end && site_address(site, mapping) < mapping->end; site++) {
        uint8_t present;
        if (site->kind >= SITE_FIRST_UNTRAPPED && user_read(&present, site_address(site, mapping), 1) &&
            present == OPCODE_HLT) {
            visit(site_address(site, mapping), &site->first_byte, 1);
        }
    }
}

static void visit_all(patch_visitor *visit) {
    FOR_EACH_MAPPING(entry, &mappings, 0, UINT64_MAX) {
        if (entry->kind == MAPPING_FILE) {
            visit_traps(entry, visit);
        }
    }
}

void traps_restate(void) {
    visit_all(patching_restate);
}

static void remove_trap(uint64_t address, const uint8_t *original, size_t size) {
    const struct mapping *mapping = address_map_find(&mappings, address);
    if (patching_set_writable(mapping, true)) {
        patching_write_code(address, original, size);
        patching_set_writable(mapping, false);
    }
}

void traps_remove_all(void) {
    visit_all(remove_trap);
}
