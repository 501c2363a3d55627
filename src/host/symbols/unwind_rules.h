/* From a frame's registers to its caller's, by the module's call frame information. Private to host/symbols.
 */
#pragma once

#include "host/symbols/frame.h"
#include "host/symbols/program.h"

#define CALLEE_SAVED                                                                                         \
    (REGISTER_BIT(RBX) | REGISTER_BIT(RBP) | REGISTER_BIT(R12) | REGISTER_BIT(R13) | REGISTER_BIT(R14) |     \
     REGISTER_BIT(R15))
#define THREAD_REGISTERS (REGISTER_BIT(FS_BASE) | REGISTER_BIT(GS_BASE))

/* A program's memory, read a stretch at a time, since each read may be a syscall. */
struct stack_memory {
    const struct program *program;
    uint64_t start;
    size_t size;
    uint8_t bytes[2 * KIB];
};

bool stack_memory_read(struct stack_memory *memory, uint64_t address, uint64_t *word);

struct unwind_rule;

/* NULL if the module says nothing of that instruction. */
const struct unwind_rule *unwind_rule_at(struct module *module, uint64_t offset);
bool unwind_rule_is_for_signal(const struct unwind_rule *rule);

/* NULL if it is not that simple, or is NULL itself. */
const struct frame_rule *unwind_rule_simplified(const struct unwind_rule *rule);

/* Sets the frame's cfa, and those of the caller's registers that can be recovered. `caller` begins with those
 * that a call preserves. RIP is not known if there is no caller. */
void unwind_rule_apply(const struct unwind_rule *rule, struct stack_memory *memory, struct frame *frame,
                       struct frame *caller);
