// A code page that is never writable and executable at once, and is later replaced outright.
#include "support/mapping.h"
#include "support/process.h"

static char *code;

static void run_code(void) {
    SAY("%d", call_code(code));
}

int main(void) {
    code = map_private(PAGE);
    for (int i = 0; i < 20; i++) {
        int value = random_value();
        emit_return(code, value);
        protect(code, PAGE, PROT_READ | PROT_EXEC);
        CHECK(call_code(code) == value);
        run_code();
        if (i % 2 == 0) {
            protect(code, PAGE, READ_WRITE);
        } else {
            map_checked(code, PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
        }
    }
    // Code that has run stops being runnable with its permission.
    emit_return(code, 1);
    protect(code, PAGE, PROT_READ | PROT_EXEC);
    run_code();
    protect(code, PAGE, PROT_READ);
    expect_killed(start_child(run_code), SIGSEGV);
}
