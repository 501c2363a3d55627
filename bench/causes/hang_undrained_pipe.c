/* A parent waits for its child before it reads the child's output.
 * Expect: deadlock
 * Hangs: 1 */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
    int ends[2];
    if (pipe(ends) == 0 && fork() == 0) {
        dup2(ends[1], STDOUT_FILENO);
        close(ends[0]);
        execlp("seq", "seq", "1000000", NULL);
    }
    close(ends[1]);
    wait(NULL); /* guilty */
    char first = 0;
    return read(ends[0], &first, 1) != 1;
}
