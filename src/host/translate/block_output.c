#include "host/translate/block_output.h"

uint64_t block_add_exit(const struct block *block, struct exit_note value, uint16_t spilled,
                        struct exit_note **note) {
    struct emitter *cold = &block->request->area->cold;
    uint64_t address = cache_address(cold->offset);
    for (unsigned left = spilled; left != 0; left &= left - 1) {
        emit_unspill(cold, (unsigned)__builtin_ctz(left));
    }
    struct emitter store = *cold;
    emit_store_constant(cold, CONTEXT_ADDRESS(exit), 0);
    emit_jump(cold, block->request->routines->exit);
    emit_align(cold, _Alignof(struct exit_note));
    emit_store_constant(&store, CONTEXT_ADDRESS(exit), (int32_t)cold->offset);
    if (note != NULL) {
        *note = (struct exit_note *)(cold->cache + cold->offset);
    }
    value.correction = (int8_t)block->correction;
    emit_bytes(cold, &value, sizeof value);
    return address;
}

void block_mark(const struct block *block, uint64_t pc, uint16_t spilled) {
    VECTOR_PUSH(&block->request->area->sites,
                (struct fault_site){pc, block->out->offset, spilled, (int8_t)block->correction, false});
}
