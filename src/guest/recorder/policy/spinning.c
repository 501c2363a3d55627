#include "guest/recorder/policy/spinning.h"

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/policy/chaos_state.h"

#define PAUSE_INSTRUCTION 0x90f3

/* Unoptimised code counts on its stack, perhaps below the stack pointer. */
static uint64_t take_look(const uint64_t *registers) {
    uint64_t stack[32] = {0};
    user_read(stack, registers[RSP] - sizeof stack / 2, sizeof stack);
    uint64_t look = 0;
    for (unsigned index = 0; index < GENERAL_REGISTER_COUNT; index++) {
        look = digest_crc(look, registers[index]);
    }
    for (size_t index = 0; index < COUNT_OF(stack); index++) {
        look = digest_crc(look, stack[index]);
    }
    return look;
}

bool spinning_is_likely(void) {
    struct thread *thread = thread_current();
    struct chaos_state *state = chaos_of(thread);
    uint64_t *last = state->last_looks;
    uint64_t look = take_look(thread->registers.value);
    /* One repeat may only mean that the kernel did not run the thread in between. */
    state->repeats = look == last[0] || look == last[1] ? state->repeats + 1 : 0;
    last[1] = last[0];
    last[0] = look;
    /* A pause is slow, so a timer mostly strikes just after it. */
    uint16_t before = 0;
    user_read(&before, thread->registers.value[RIP] - sizeof before, sizeof before);
    return state->repeats > 1 || before == PAUSE_INSTRUCTION;
}
