#include "guest/recorder/code/jump_pages.h"

#include <sys/mman.h>

#include "guest/recorder/base/entry.h"

#define AREA_BYTES (64 * KIB)
#define PIECE_BYTES 64
#define MAX_AREAS 64
#define REACH (2 * GIB - 2 * AREA_BYTES)
/* Far enough from a library or an executable that ordinary mappings and the heap seldom come there. */
#define PREFERRED_DISTANCE (1536 * MIB)
#define DISTANCE_STEP (96 * MIB)

struct area {
    uint64_t start;
    uint64_t used;
};

static struct area areas[MAX_AREAS];
static size_t area_count;

static bool map_area(uint64_t start) {
    long result = sys(SYS_mmap, start, AREA_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1);
    return (uint64_t)result == start;
}

static struct area *area_near(uint64_t near) {
    for (struct area *area = areas; area < areas + area_count; area++) {
        if (area->start - near + REACH < 2 * REACH && area->used + PIECE_BYTES <= AREA_BYTES) {
            return area;
        }
    }
    for (uint64_t distance = PREFERRED_DISTANCE; distance > 0 && area_count < MAX_AREAS;
         distance -= DISTANCE_STEP) {
        uint64_t start = page_down(near > PREFERRED_DISTANCE + MIB ? near - distance : near + distance);
        if (map_area(start)) {
            areas[area_count] = (struct area){start, 0};
            return &areas[area_count++];
        }
    }
    return NULL;
}

static uint8_t *emit(uint8_t *at, const void *bytes, size_t size) {
    memcpy(at, bytes, size);
    return at + size;
}

static uint8_t *emit_spill_rax(uint8_t *at, uint64_t address) {
    const uint8_t opcode[] = {0x48, 0xa3};
    return emit(emit(at, opcode, sizeof opcode), &address, sizeof address);
}

static uint8_t *emit_set_eax(uint8_t *at, uint32_t value) {
    const uint8_t opcode = 0xb8;
    return emit(emit(at, &opcode, sizeof opcode), &value, sizeof value);
}

/* It goes through the word that follows it. */
static uint8_t *emit_far_jump(uint8_t *at, uint64_t target) {
    const uint8_t instruction[] = {0xff, 0x25, 0, 0, 0, 0};
    return emit(emit(at, instruction, sizeof instruction), &target, sizeof target);
}

uint64_t jump_pages_add(uint64_t near, const uint8_t *lead, size_t lead_size, uint32_t patch) {
    struct area *area = area_near(near);
    if (area == NULL) {
        return 0;
    }
    uint64_t address = area->start + area->used;
    area->used += PIECE_BYTES;
    uint8_t *at = emit(as_pointer(address), lead, lead_size);
    at = emit_spill_rax(at, as_address(&entry_spilled_rax));
    at = emit_set_eax(at, patch);
    emit_far_jump(at, (uint64_t)entry_from_patch);
    return address;
}

bool jump_pages_overlap(uint64_t start, uint64_t end) {
    for (const struct area *area = areas; area < areas + area_count; area++) {
        if (start < end && start < area->start + AREA_BYTES && end > area->start) {
            return true;
        }
    }
    return false;
}

void jump_pages_unmap_all(void) {
    while (area_count > 0) {
        sys(SYS_munmap, areas[--area_count].start, AREA_BYTES);
    }
}
