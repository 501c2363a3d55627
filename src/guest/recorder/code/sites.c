#include "guest/recorder/code/sites.h"

const struct site *sites_from(const struct mapping *mapping, uint64_t address, const struct site **end) {
    const struct stored_file *file = &TABLES->files[mapping->id];
    const struct site *low = TABLES->sites + file->first_site;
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

const struct site *sites_at(const struct mapping *mapping, uint64_t pc) {
    if (mapping == NULL || mapping->kind != MAPPING_FILE) {
        return NULL;
    }
    const struct site *end;
    const struct site *site = sites_from(mapping, pc, &end);
    return site < end && site_address(site, mapping) == pc ? site : NULL;
}
