#include "unit/native_run.h"

#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "unit/unit.h"

static const int signals[] = {SIGUSR1, SIGTRAP, SIGILL, SIGSEGV, SIGBUS, SIGFPE};

static struct registers start;
static struct native_run *result;
static uint64_t fault_pc;
static sigjmp_buf finish;

/* SIGUSR1 enters the program, SIGTRAP follows each step, and a fault ends it. */
static void on_signal(int number, siginfo_t *info, void *any) {
    (void)info;
    mcontext_t *context = &((ucontext_t *)any)->uc_mcontext;
    if (number == SIGUSR1) {
        registers_to_context(&start, context->gregs);
        context->fpregs = NULL;
    } else if (number != SIGTRAP) {
        struct xstate_layout layout;
        xstate_layout_of_this_cpu(&layout);
        memcpy(&result->xstate, context->fpregs, layout.size);
        fault_pc = (uint64_t)context->gregs[REG_RIP];
        siglongjmp(finish, 1);
    } else if ((uint64_t)context->gregs[REG_RIP] != result->before[result->count].value[RIP] &&
               result->count + 1 < MAX_NATIVE_STEPS) {
        /* Each lap of a rep instruction traps too, without moving. */
        registers_from_context(&result->before[++result->count], context->gregs);
        result->before[result->count].value[RFLAGS] &= ~(uint64_t)FLAG_TRAP;
    }
}

static void run_once(const struct program *program, uint64_t extra_flags) {
    uint8_t *memory = mmap(as_pointer(program->base), PROGRAM_BYTES, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    assert_ptr_equal(memory, as_pointer(program->base));
    memcpy(memory, program->memory, PROGRAM_BYTES);
    assert_int_equal(mprotect(memory, PROGRAM_CODE_BYTES, PROT_READ | PROT_EXEC), 0);
    result->count = 0;
    result->before[0] = start = program->registers;
    start.value[RFLAGS] |= extra_flags;
    if (sigsetjmp(finish, 1) == 0) {
        raise(SIGUSR1);
    }
    memcpy(result->memory, memory, PROGRAM_BYTES);
    munmap(memory, PROGRAM_BYTES);
}

void native_run(struct program *program, struct native_run *run) {
    static uint8_t signal_stack[256 * KIB];
    const struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    struct sigaction earlier[COUNT_OF(signals)];
    stack_t earlier_stack;
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, &earlier_stack);
    for (size_t index = 0; index < COUNT_OF(signals); index++) {
        sigaction(signals[index], &action, &earlier[index]);
    }
    result = run;
    for (run_once(program, 0); fault_pc != program->end; run_once(program, 0)) {
        program_blank_out(program, fault_pc);
    }
    run_once(program, FLAG_TRAP);
    for (size_t index = 0; index < COUNT_OF(signals); index++) {
        sigaction(signals[index], &earlier[index], NULL);
    }
    sigaltstack(&earlier_stack, NULL);
    assert_int_equal(fault_pc, program->end);
}
