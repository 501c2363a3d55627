// A process that has made no child finds no sign of one, whatever the recorder has done meanwhile.
#include "support/process.h"

#include <sys/resource.h>
#include <sys/times.h>

int main(void) {
    for (int lap = 0; lap < 10; lap++) {
        usleep(3000);
        const struct rusage nothing = {0};
        struct rusage usage;
        struct tms spent;
        CHECK(getrusage(RUSAGE_CHILDREN, &usage) == 0 && memcmp(&usage, &nothing, sizeof usage) == 0);
        CHECK(times(&spent) != (clock_t)-1 && spent.tms_cutime == 0 && spent.tms_cstime == 0);
        CHECK_FAILS(wait(NULL), ECHILD);
        SAY("lap %d: %d", lap, random_value());
    }
}
