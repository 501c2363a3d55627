// Forks a child that only prints, and then one that runs the command that it was given.
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int role;

void announce(void) {
    dprintf(1, "role %d is here\n", role);
}

int main(int count, char **words) {
    (void)count;
    if (fork() == 0) {
        role = 1;
        announce();
        return 0;
    }
    wait(NULL);
    if (fork() == 0) {
        execv(words[1], words + 1);
        return 1;
    }
    wait(NULL);
    announce();
    return 0;
}
