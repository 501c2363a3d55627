/* A race between processes: each looks for a lock file and then creates it, and both think that they have
 * won. */
#include <fcntl.h>
#include <sys/wait.h>

#include "race.h"

static bool claim(int directory) {
    if (faccessat(directory, "lock", F_OK, 0) == 0) {
        return false;
    }
    return openat(directory, "lock", O_WRONLY | O_CREAT | (IS_FIXED ? O_EXCL : 0), 0600) >= 0;
}

int main(void) {
    char path[] = "lock-file-XXXXXX";
    expect(mkdtemp(path) != NULL, "no directory could be made");
    int directory = open(path, O_RDONLY | O_DIRECTORY);
    if (fork() == 0) {
        work(1000000);
        _exit(claim(directory));
    }
    int winners = claim(directory);
    int status = 0;
    wait(&status);
    winners += WEXITSTATUS(status);
    unlinkat(directory, "lock", 0);
    rmdir(path);
    expect(winners == 1, "two processes hold the lock");
    return 0;
}
