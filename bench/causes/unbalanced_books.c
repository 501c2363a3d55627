/* One rare path forgets a sign, and an assertion notices at the end.
 * Expect: bad-value */
#include <assert.h>

static long balance;

__attribute__((noinline)) static void deposit(long amount) {
    balance += amount;
}

__attribute__((noinline)) static void withdraw(long amount) {
    balance -= amount;
}

__attribute__((noinline)) static void refund(long amount) {
    balance += 2 * amount; /* guilty */
}

int main(void) {
    for (long i = 0; i < 20000; i++) {
        deposit(i);
        if (i == 777)
            refund(i);
        withdraw(i);
    }
    assert(balance == 0);
}
