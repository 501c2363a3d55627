/* A reset clears more of a structure than it should.
 * Expect: null-pointer */
#include <stdio.h>
#include <string.h>

struct parser {
    long position, line;
    int (*on_token)(int);
};
static struct parser parser;
static volatile size_t state_bytes = sizeof parser;

static int on_token(int token) {
    return token;
}

__attribute__((noinline)) static void reset(void) {
    memset(&parser, 0, state_bytes); /* guilty */
}

int main(void) {
    parser.on_token = on_token;
    reset();
    for (int i = 0; i < 200; i++)
        printf("%ld\n", parser.position++);
    return parser.on_token(0) + 1;
}
