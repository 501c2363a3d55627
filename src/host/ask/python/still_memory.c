#include "host/ask/python/still_memory.h"

#include <string.h>

static size_t read_blocks(void *context, uint64_t address, void *bytes, size_t size) {
    struct still_memory *memory = context;
    if (size > STILL_BLOCK_BYTES) {
        return memory->source.read(memory->source.context, address, bytes, size);
    }
    size_t done = 0;
    while (done < size && address >= PAGE_BYTES) {
        const size_t skipped = (address + done) % STILL_BLOCK_BYTES;
        const uint64_t start = address + done - skipped;
        struct still_block *block = &memory->blocks[start / STILL_BLOCK_BYTES % STILL_BLOCKS];
        if (block->address != start || block->epoch != memory->epoch) {
            block->address = start;
            block->epoch = memory->epoch;
            block->size =
                memory->source.read(memory->source.context, start, block->bytes, sizeof block->bytes);
        }
        if (block->size <= skipped) {
            break;
        }
        const size_t part = min_u64(size - done, block->size - skipped);
        memcpy((uint8_t *)bytes + done, block->bytes + skipped, part);
        done += part;
    }
    return done;
}

void still_memory_renew(struct still_memory *memory, struct program source) {
    memory->source = source;
    memory->program = (struct program){read_blocks, memory, source.auxiliary_vector, source.mappings};
    memory->epoch++;
}
