/* A parent stops a worker that it then expects to succeed.
 * Expect: signal-from-outside */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
    int status;
    const pid_t worker = fork();
    if (worker == 0) {
        pause();
    }
    kill(worker, SIGTERM); /* guilty */
    wait(&status);
    return status != 0 ? 128 + WTERMSIG(status) : 0;
}
