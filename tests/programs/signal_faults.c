// Each kind of fault reports the right signal, code, address and pc.
#include "support/mapping.h"
#include "support/signals.h"

static sigjmp_buf recover;
static siginfo_t reported;
static char *reported_pc;

CODE_TEMPLATE(load, "mov (%rdi), %eax");
CODE_TEMPLATE(store, "mov %eax, (%rdi)");
CODE_TEMPLATE(divide, "div %edi");
CODE_TEMPLATE(undefined, "ud2");
CODE_TEMPLATE(privileged, "hlt");
CODE_TEMPLATE(misaligned, "movaps (%rdi), %xmm0");
CODE_TEMPLATE(breakpoint, "int3");

HANDLER(note) {
    reported = *info;
    reported_pc = (char *)SAVED(RIP);
    SAY("signal %d, trap %lld, error %llx, at %p", number, SAVED(TRAPNO), SAVED(ERR), info->si_addr);
    siglongjmp(recover, 1);
}

static void expect_fault(const char *code, void *operand, int number, int reason) {
    handle(number, note, 0);
    if (sigsetjmp(recover, 1) == 0) {
        ((void (*)(void *))code)(operand);
        CHECK(!"there was no fault");
    }
    // A trap is reported after its instruction.
    CHECK(reported.si_signo == number && reported.si_code == reason &&
          reported_pc == code + (number == SIGTRAP));
}

int main(void) {
    char *code = map_code(PAGE);
    char *data = map_checked(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *past_end = map_file(create_file("empty", 0), PAGE, MAP_SHARED);

    expect_fault(COPY_TEMPLATE(code, load), (void *)24, SIGSEGV, SEGV_MAPERR);
    CHECK(reported.si_addr == (void *)24);
    expect_fault(code, (void *)(1UL << 63), SIGSEGV, SI_KERNEL);
    expect_fault(code, past_end, SIGBUS, BUS_ADRERR);
    CHECK(reported.si_addr == past_end);
    expect_fault(COPY_TEMPLATE(code, store), data + 8, SIGSEGV, SEGV_ACCERR);
    CHECK(reported.si_addr == data + 8);
    expect_fault(COPY_TEMPLATE(code, divide), NULL, SIGFPE, FPE_INTDIV);
    CHECK(reported.si_addr == code);
    expect_fault(COPY_TEMPLATE(code, undefined), NULL, SIGILL, ILL_ILLOPN);
    expect_fault(COPY_TEMPLATE(code, privileged), NULL, SIGSEGV, SI_KERNEL);
    expect_fault(COPY_TEMPLATE(code, misaligned), data + 1, SIGSEGV, SI_KERNEL);
    expect_fault(COPY_TEMPLATE(code, breakpoint), NULL, SIGTRAP, SI_KERNEL);
    expect_fault(data, NULL, SIGSEGV, SEGV_ACCERR);
    expect_fault((char *)24, NULL, SIGSEGV, SEGV_MAPERR);
    SAY("%d survived", getpid());
}
