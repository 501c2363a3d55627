/* The sites of a mapped file, by address. */
#pragma once

#include "guest/recorder/memory/mappings.h"

/* The first of the file's sites at or after an address in a mapping of it, and the end of them. */
const struct site *sites_from(const struct mapping *mapping, uint64_t address, const struct site **end);

/* NULL if there is none, or no mapping. */
const struct site *sites_at(const struct mapping *mapping, uint64_t pc);

static inline uint64_t site_address(const struct site *site, const struct mapping *mapping) {
    return site->offset - mapping->offset + mapping->start;
}
