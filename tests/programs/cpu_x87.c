// Rounding modes and exception flags, and the x87 environment, which holds an instruction's address.
// test: both-levels
#include "support/check.h"

#include <fenv.h>
#include <math.h>

int main(void) {
    volatile long double one = 1;
    volatile long double seed = random_value();
    CHECK(fesetround(FE_UPWARD) == 0);
    volatile long double above = one / 3;
    CHECK(getpid() > 0 && fegetround() == FE_UPWARD && fesetround(FE_DOWNWARD) == 0);
    volatile long double below = one / 3;
    CHECK(above > below && fetestexcept(FE_INEXACT) != 0);

    fenv_t environment = {0};
    CHECK(feholdexcept(&environment) == 0 && fetestexcept(FE_ALL_EXCEPT) == 0);
    SAY("%La %La %La", sinl(seed), logl(seed), nearbyintl(seed / 7));
    CHECK(feupdateenv(&environment) == 0);
    SAY_BYTES(environment);

    static _Alignas(16) char saved[512];
    __asm__ volatile("fld1; fldpi; faddp; fstp %%st(0); fxsave64 %0" : "=m"(saved));
    SAY_BYTES(saved);
}
