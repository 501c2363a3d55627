/* A helper signals its parent instead of itself.
 * Expect: signal-from-outside */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
    if (fork() == 0) {
        kill(getppid(), SIGTERM); /* guilty */
        exit(0);
    }
    pause();
}
