#include "guest/recorder/signals/stepping.h"

#include "guest/recorder/base/user_memory.h"

enum opcode {
    OPCODE_LOAD_SEGMENT = 0x8e, /* which for ss puts the trap off until after the next instruction */
    OPCODE_PUSH_FLAGS = 0x9c,
    OPCODE_POP_FLAGS = 0x9d,
    OPCODE_INT3 = 0xcc,
    OPCODE_INT = 0xcd,
    OPCODE_IRET = 0xcf,
    OPCODE_INT1 = 0xf1,
};

static bool is_prefix(uint8_t byte) {
    bool is_rex = (byte & 0xf0) == 0x40;
    bool is_old_segment = (byte & 0xe7) == 0x26;
    bool is_segment_or_size = (byte & 0xfc) == 0x64;
    return is_rex || is_old_segment || is_segment_or_size || byte == 0xf0 || byte == 0xf2 || byte == 0xf3;
}

bool stepping_is_possible(void) {
    uint64_t pc = thread_current()->registers.value[RIP];
    uint8_t byte = 0;
    if ((thread_current()->registers.value[RFLAGS] & FLAG_TRAP) || signals_of(thread_current())->is_traced) {
        return false;
    }
    for (uint64_t at = pc; at == pc || is_prefix(byte); at++) {
        if (at - pc == LONGEST_INSTRUCTION || !user_read(&byte, at, 1)) {
            return false;
        }
    }
    return byte != OPCODE_LOAD_SEGMENT && byte != OPCODE_PUSH_FLAGS && byte != OPCODE_POP_FLAGS &&
           byte != OPCODE_INT3 && byte != OPCODE_INT && byte != OPCODE_IRET && byte != OPCODE_INT1;
}

void stepping_take_step(void) {
    signals_of(thread_current())->is_stepping = true;
    entry_step(thread_current()->registers.value[RFLAGS] | FLAG_TRAP);
}
