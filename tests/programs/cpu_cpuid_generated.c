// Generated code asks cpuid for leaves that no processor has, as a JVM's does, from two threads.
// test: also=--without=cpuid-faulting
#include "support/mapping.h"
#include "support/process.h"

#include <pthread.h>

CODE_TEMPLATE(ask, "push %rbx; mov %rdx, %r8; mov %edi, %eax; mov %esi, %ecx; cpuid;"
                   "mov %eax, (%r8); mov %ebx, 4(%r8); mov %ecx, 8(%r8); mov %edx, 12(%r8); pop %rbx; ret");

static void (*generated_ask)(unsigned leaf, unsigned subleaf, unsigned answer[4]);
static struct pipe_ends gate;

static void ask_all(int core) {
    static const unsigned questions[][2] = {{1, 0},          {0xb, 3},        {0xd, 11},
                                            {0xd, 17},       {0x3f, 1},       {0x40000100, 0},
                                            {0x4000ff00, 0}, {0x80000008, 0}, {0xc0000000, 0}};
    unsigned answers[COUNT(questions)][4];
    for (size_t index = 0; index < COUNT(questions); index++) {
        generated_ask(questions[index][0], questions[index][1], answers[index]);
    }
    SAY("core %d has APIC id %u", core, answers[0][1] >> 24);
    SAY_BYTES(answers);
}

static void *ask_later(void *unused) {
    receive_value(gate.read);
    on_each_core(ask_all);
    return unused;
}

int main(void) {
    gate = make_pipe();
    pthread_t older_than_the_code;
    CHECK(pthread_create(&older_than_the_code, NULL, ask_later, NULL) == 0);
    usleep(1000);
    void *code = map_code(PAGE);
    COPY_TEMPLATE(code, ask);
    generated_ask = code;
    on_each_core(ask_all);
    send_value(gate.write, 1);
    CHECK(pthread_join(older_than_the_code, NULL) == 0);
}
