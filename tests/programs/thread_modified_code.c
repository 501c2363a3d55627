// One thread rewrites a function that another is calling in a loop.
#include "support/mapping.h"
#include "support/thread.h"

static char *code;
static atomic_int acknowledged;

THREAD(rewrite) {
    for (int value = 1; value <= 3; value++) {
        // The immediate is aligned, so a caller sees the old one or the new.
        *(atomic_int *)(code + 1) = value;
        spin_until(&acknowledged, value);
    }
    return NULL;
}

int main(void) {
    code = (char *)map_code(PAGE) + 3;
    emit_return(code, 0);
    CHECK(call_code(code) == 0);
    pthread_t thread = start_thread(rewrite, 0);
    for (int value = 1; value <= 3; value++) {
        long calls = 0;
        while (call_code(code) == value - 1) {
            calls++;
        }
        CHECK(call_code(code) == value);
        acknowledged = value;
        SAY("%ld calls until %d", calls, value);
    }
    join_thread(thread);
}
