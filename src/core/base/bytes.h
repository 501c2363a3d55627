/* Sizes, alignment and the conversions between addresses and pointers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define KIB 1024UL
#define MIB (1024UL * KIB)
#define GIB (1024UL * MIB)
#define PAGE_BYTES 4096UL
#define CACHE_LINE_BYTES 64

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline uint64_t align_down(uint64_t value, uint64_t unit) {
    return value & ~(unit - 1);
}

static inline uint64_t align_up(uint64_t value, uint64_t unit) {
    return align_down(value + unit - 1, unit);
}

static inline uint64_t page_down(uint64_t address) {
    return align_down(address, PAGE_BYTES);
}

static inline uint64_t page_up(uint64_t address) {
    return align_up(address, PAGE_BYTES);
}

static inline uint64_t min_u64(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline void *as_pointer(uint64_t address) {
    return (void *)address;
}

static inline uint64_t as_address(const volatile void *pointer) {
    return (uint64_t)pointer;
}

/* The loads below take any alignment. */

static inline uint32_t load_u32(const void *bytes) {
    uint32_t value;
    __builtin_memcpy(&value, bytes, sizeof value);
    return value;
}

static inline uint64_t load_u64(const void *bytes) {
    uint64_t value;
    __builtin_memcpy(&value, bytes, sizeof value);
    return value;
}

static inline bool bytes_are_zero(const void *bytes, size_t size) {
    const uint8_t *at = bytes;
    size_t done = 0;
    for (; done + 8 <= size; done += 8) {
        if (load_u64(at + done) != 0) {
            return false;
        }
    }
    for (; done < size; done++) {
        if (at[done] != 0) {
            return false;
        }
    }
    return true;
}
