#include "guest/recorder/syscalls/personality.h"

#include <sys/mman.h>
#include <sys/personality.h>

#include "guest/recorder/syscalls/families.h"

#define QUERY UINT32_MAX
/* A flag that means nothing to the kernel, and that it keeps across an exec. It says that the program has
 * asked for ADDR_NO_RANDOMIZE itself. */
#define ASKED_FOR_NO_RANDOMIZE 0x10000000U

/* Whether any thread has asked for READ_IMPLIES_EXEC, which an exec clears. */
static bool may_imply_exec;

uint64_t personality_protection(uint64_t requested) {
    bool is_implied =
        may_imply_exec && (requested & PROT_READ) && (sys(SYS_personality, QUERY) & READ_IMPLIES_EXEC);
    return is_implied ? requested | PROT_EXEC : requested;
}

static uint32_t for_kernel(uint32_t value) {
    return value | (value & ADDR_NO_RANDOMIZE ? ASKED_FOR_NO_RANDOMIZE : ADDR_NO_RANDOMIZE);
}

static uint32_t for_program(uint32_t value) {
    return value & ~(value & ASKED_FOR_NO_RANDOMIZE ? ASKED_FOR_NO_RANDOMIZE : (uint32_t)ADDR_NO_RANDOMIZE);
}

/* A process that was attached to keeps its own, as it will be left again. */
void perform_personality(struct call *call) {
    uint32_t wanted = (uint32_t)call->argument[0];
    bool is_altered = !runtime_has_option(OPTION_ATTACHED);
    if (wanted != QUERY) {
        may_imply_exec |= (wanted & READ_IMPLIES_EXEC) != 0;
        call->argument[0] = is_altered ? for_kernel(wanted) : wanted;
    }
    call_perform(call);
    if (is_altered && call_succeeded(call)) {
        call->result = for_program((uint32_t)call->result);
    }
}
