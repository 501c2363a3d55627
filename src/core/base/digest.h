/* The hashes by which a trace describes registers and memory without storing them. They are part of the
 * trace format: changing one makes a new format. */
#pragma once

#include "core/base/registers.h"

#define LINE_BYTES 256UL
#define LINES_PER_PAGE (PAGE_BYTES / LINE_BYTES)

/* The page hash decides; the short line hashes say where to look, and reject most states cheaply. */
struct page_digest {
    uint64_t address;
    uint64_t hash;
    uint16_t lines[LINES_PER_PAGE];
};

/* XXH3. It uses vector registers, so a guest must have saved the program's first. */
uint64_t digest_page(const void *page);

static inline uint64_t digest_crc(uint64_t crc, uint64_t word) {
    __asm__("crc32q %1, %0" : "+r"(crc) : "rm"(word));
    return crc;
}

/* Four chains, since the instruction has a latency of three cycles and issues in one. */
static inline uint16_t digest_line(const void *line) {
    const uint8_t *bytes = line;
    uint64_t a = 0;
    uint64_t b = 0;
    uint64_t c = 0;
    uint64_t d = 0;
#pragma GCC unroll 8
    for (size_t at = 0; at < LINE_BYTES; at += 32) {
        a = digest_crc(a, load_u64(bytes + at));
        b = digest_crc(b, load_u64(bytes + at + 8));
        c = digest_crc(c, load_u64(bytes + at + 16));
        d = digest_crc(d, load_u64(bytes + at + 24));
    }
    return (uint16_t)digest_crc(digest_crc(0, a << 32 | b), c << 32 | d);
}

/* For any number of bytes, without vector registers. */
static inline uint64_t digest_bytes(const uint8_t *bytes, size_t size) {
    uint64_t chains[4] = {size};
    size_t at = 0;
    for (; at + sizeof chains <= size; at += sizeof chains) {
#pragma GCC unroll 4
        for (size_t chain = 0; chain < COUNT_OF(chains); chain++) {
            chains[chain] = digest_crc(chains[chain], load_u64(bytes + at + chain * sizeof *chains));
        }
    }
    for (; at < size; at++) {
        chains[0] = digest_crc(chains[0], bytes[at]);
    }
    return digest_crc(chains[0], chains[1] << 32) << 32 | digest_crc(chains[2], chains[3] << 32);
}

/* One byte a register, so that a mismatch can name it. */
static inline uint8_t digest_register(uint64_t value) {
    return (uint8_t)digest_crc(0, value);
}
