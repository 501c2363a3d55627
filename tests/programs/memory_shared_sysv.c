// A System V segment, attached twice by the parent and afresh by its child.
#include "support/mapping.h"
#include "support/process.h"
#include "support/thread.h"

#include <sys/shm.h>

static int segment;

static atomic_int *attach(int flags) {
    void *memory = shmat(segment, NULL, flags);
    CHECK(memory != (void *)-1);
    return memory;
}

static void reply(void) {
    atomic_int *words = attach(0);
    words[1] = getpid();
    words[0] = 1;
    CHECK(shmdt(words) == 0);
}

int main(void) {
    segment = shmget(IPC_PRIVATE, 2 * PAGE, 0600);
    atomic_int *writable = attach(0);
    // Linux keeps a removed segment usable until its last detach, so no failure leaks it.
    CHECK(shmctl(segment, IPC_RMID, NULL) == 0);
    atomic_int *readable = attach(SHM_RDONLY);
    pid_t child = start_child(reply);
    SAY("%ld laps", spin_until(readable, 1));
    expect_exit(child, 0);
    struct shmid_ds status;
    CHECK(writable[1] == child && shmctl(segment, IPC_STAT, &status) == 0 && status.shm_nattch == 2);
    SAY_BYTES(status);
}
