// cpuid, rdtsc and a syscall in code that no scan of a file could have found.
#include "support/mapping.h"
#include "support/process.h"

CODE_TEMPLATE(apic_id, "push %rbx; mov $1, %eax; cpuid; mov %ebx, %eax; shr $24, %eax; pop %rbx; ret");
CODE_TEMPLATE(counter, "rdtsc; ret");
CODE_TEMPLATE(process_id, "mov $39, %eax; syscall; ret");

static char *code;

static void run_all(int core) {
    CHECK(call_code(code + 128) == getpid());
    SAY("core %d has APIC id %d at %u", core, call_code(code), call_code(code + 64));
}

int main(void) {
    code = map_code(PAGE);
    COPY_TEMPLATE(code, apic_id);
    COPY_TEMPLATE(code + 64, counter);
    COPY_TEMPLATE(code + 128, process_id);
    run_all(sched_getcpu());
    on_each_core(run_all);
}
