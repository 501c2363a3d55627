// A program reads back the personality that it set, also after an exec.
#include "support/process.h"

#include <sys/personality.h>
#include <sys/utsname.h>

#define QUERY 0xffffffff

static unsigned long current(void) {
    return (unsigned long)personality(QUERY);
}

int main(int count, char **arguments) {
    if (count > 1) {
        CHECK(current() == strtoul(arguments[1], NULL, 16));
        SAY("%s kept, stack near %p, %d", arguments[1], (void *)&count, random_value());
        return 0;
    }
    static const unsigned long choices[] = {PER_LINUX, ADDR_NO_RANDOMIZE, UNAME26 | STICKY_TIMEOUTS,
                                            ADDR_COMPAT_LAYOUT, PER_LINUX32 | ADDR_NO_RANDOMIZE};
    // Whoever runs the tests does not turn randomisation off.
    CHECK(!(current() & ADDR_NO_RANDOMIZE));
    skip_unless(personality(STICKY_TIMEOUTS) >= 0 && personality(PER_LINUX) >= 0,
                "a free choice of personality");
    for (size_t i = 0; i < COUNT(choices); i++) {
        unsigned long before = current();
        CHECK((unsigned long)personality(choices[i]) == before && current() == choices[i]);
        struct utsname system;
        CHECK(uname(&system) == 0);
        SAY("%s %s", system.machine, system.release);
        pid_t child = fork_checked();
        if (child == 0) {
            char text[16];
            snprintf(text, sizeof text, "%lx", choices[i]);
            exec_self(text);
        }
        expect_exit(child, 0);
    }
}
