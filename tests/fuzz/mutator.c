/* Inserting a byte into a series of records, or into an ELF file, spoils all that follows. So most mutations
 * are libFuzzer's own, applied to a small window whose size stays the same. */
#include "core/base/bytes.h"
#include "unit/unit.h"

#define WINDOW_BYTES 16

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed);

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed) {
    uint64_t random = seed;
    if (size < PAGE_BYTES || random_below(&random, 4) == 0) {
        return LLVMFuzzerMutate(bytes, size, most);
    }
    /* Most of a page that was recorded, or of a table with room to spare, is zeros that mean nothing. */
    uint8_t *window;
    do {
        window = bytes + random_below(&random, size - WINDOW_BYTES);
    } while (bytes_are_zero(window, WINDOW_BYTES) && random_below(&random, 64) != 0);
    LLVMFuzzerMutate(window, WINDOW_BYTES, WINDOW_BYTES);
    return size;
}
