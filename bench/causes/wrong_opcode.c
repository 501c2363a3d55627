/* An assembler encodes a jump wrongly, and the interpreter calls a wild handler.
 * Expect: bad-value */

struct machine {
    long stack[16];
    int top, pc;
};
static unsigned char code[64];
static int length;

static void push(struct machine *m) {
    m->stack[m->top++ & 15] = code[m->pc++];
}
static void add(struct machine *m) {
    m->top--;
}
static void jump(struct machine *m) {
    m->pc = code[m->pc];
}
static void (*handlers[256])(struct machine *) = {push, add, jump, [200] = (void *)0x4444};

__attribute__((noinline)) static void emit(int byte) {
    code[length++] = byte;
}

int main(int count, char **words) {
    emit(2);
    emit(count + 2); /* guilty */
    emit(0);
    emit(200);
    struct machine machine = {0};
    for (;;)
        handlers[code[machine.pc++]](&machine);
}
