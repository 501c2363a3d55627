#include "guest/recorder/policy/policy.h"

#include "guest/recorder/policy/chaos.h"
#include "guest/recorder/policy/scheduler.h"

static bool is_chaotic(void) {
    return __builtin_expect(runtime_has_option(OPTION_CHAOS), false);
}

void policy_start_image(uint32_t executable) {
    if (is_chaotic()) {
        chaos_start_image(executable);
    }
}

void policy_end_thread(const struct thread *thread) {
    if (is_chaotic()) {
        chaos_end_thread(thread);
    }
}

void policy_before_syscall(const struct call *call) {
    if (is_chaotic()) {
        chaos_before_syscall(call);
    }
}

bool policy_claims_trap(void) {
    return is_chaotic() && chaos_claims_trap();
}

void policy_intervene(void) {
    if (is_chaotic()) {
        chaos_intervene();
    }
}

bool policy_attend(void) {
    return scheduler_attend();
}

void policy_resume(void) {
    if (is_chaotic()) {
        chaos_resume();
    }
    scheduler_resume();
}
