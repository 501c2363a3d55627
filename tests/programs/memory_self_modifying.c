// Code that is rewritten with no syscall in between: by a store, by itself, and by read().
#include "support/mapping.h"

CODE_TEMPLATE(rewrites_itself, "incl 1f + 1(%rip); 1: mov $0, %eax; ret");

int main(void) {
    char *code = map_code(2 * PAGE);
    int value = random_value();
    // The function straddles two pages.
    char *function = code + PAGE - 3;
    for (int i = 0; i < 100; i++) {
        emit_return(function, value + i);
        CHECK(call_code(function) == value + i);
    }
    COPY_TEMPLATE(code, rewrites_itself);
    for (int i = 1; i <= 100; i++) {
        CHECK(call_code(code) == i);
    }

    struct pipe_ends ends = make_pipe();
    send_value(ends.write, -value);
    CHECK(call_code(function) == value + 99);
    CHECK(read(ends.read, function + 1, sizeof value) == sizeof value && call_code(function) == -value);
    SAY("%d", call_code(function));
}
