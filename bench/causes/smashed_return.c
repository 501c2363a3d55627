/* A path is joined in a buffer on the stack that is too short.
 * Expect: stack-overflow */
#include <stdio.h>

static const char *volatile directory =
    "/a/directory/whose/name/is/much/longer/than/anyone/had/expected/it/to/be";

__attribute__((noinline)) static int depth_of(const char *file) {
    char path[32];
    sprintf(path, "%s/%s", directory, file); /* guilty */
    puts(path);
    return path[0] == '/';
}

int main(void) {
    return depth_of("notes") - 1;
}
