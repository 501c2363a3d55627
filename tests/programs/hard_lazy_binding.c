// A timer strikes just after lazy binding, while the registers that the binder saved lie in dead stack.
// test: both-levels
#include "support/signals.h"

#include <math.h>

static volatile double value;
static unsigned long laps;

static void await_tick(void) {
    laps += spin_until_counted(signals_counted + 1);
}

int main(void) {
    value = random_value();
    // Signal frames on the main stack would overwrite what the binder left there.
    use_alternate_stack(0);
    start_ticking(count_signal, SA_ONSTACK, 2000);

    // Each function is called for the first time, with a different part of the vector state in use.
    value = cbrt(value);
    await_tick();
    value = (double)log1pl(value);
    await_tick();
    if (__builtin_cpu_supports("avx")) {
        __asm__ volatile("vcmpeqps %%ymm5, %%ymm5, %%ymm5" ::: "xmm5");
    }
    value = atan(value);
    await_tick();
    if (__builtin_cpu_supports("avx")) {
        __asm__ volatile("vzeroupper");
    }
    value = tanh(value);
    await_tick();
    __asm__ volatile("fninit");
    value = erf(value);
    await_tick();

    stop_ticking();
    CHECK(value > 0 && value < 1);
    SAY("%a after %lu laps", value, laps);
}
