// record --env adds to the environment, and overrides it.
// test: no-native flag=--env=ADDED=a=b flag=--env=LC_ALL=POSIX
#include "support/check.h"

static void expect_variable(const char *name, const char *expected) {
    const char *value = getenv(name);
    CHECK(value != NULL && strcmp(value, expected) == 0);
    SAY("%s=%s", name, value);
}

int main(void) {
    expect_variable("ADDED", "a=b");
    expect_variable("LC_ALL", "POSIX");
}
