// Code runs from one view while it is written through another, here and by a child.
#include "support/mapping.h"
#include "support/process.h"

static char *writable;

static void emit_own_id(void) {
    emit_return(writable, getpid());
}

int main(void) {
    int fd = create_memfd(PAGE);
    writable = map_file(fd, PAGE, MAP_SHARED);
    char *executable = map_checked(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
    int value = random_value();
    for (int i = 0; i < 100; i++) {
        emit_return(writable, value + i);
        CHECK(call_code(executable) == value + i);
    }
    SAY("%d", call_code(executable));
    pid_t child = start_child(emit_own_id);
    expect_exit(child, 0);
    CHECK(call_code(executable) == child);
    CHECK(pwrite(fd, &value, sizeof value, 1) == sizeof value && call_code(executable) == value);
}
