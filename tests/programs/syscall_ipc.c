// System V message queues and semaphores.
#include "support/process.h"

#include <sys/msg.h>
#include <sys/sem.h>

int main(void) {
    int queue = msgget(IPC_PRIVATE, 0600);
    int semaphores = semget(IPC_PRIVATE, 2, 0600);
    CHECK(queue >= 0 && semaphores >= 0);
    struct {
        long type;
        char text[32];
    } message = {0};
    pid_t child = fork_checked();
    if (child == 0) {
        message.type = 7;
        fill_random(message.text, sizeof message.text);
        CHECK(msgsnd(queue, &message, sizeof message.text, 0) == 0);
        CHECK(semop(semaphores, &(struct sembuf){1, 5, 0}, 1) == 0);
        return 0;
    }
    CHECK(msgrcv(queue, &message, sizeof message.text, 0, 0) == sizeof message.text && message.type == 7);
    CHECK(semop(semaphores, &(struct sembuf){1, -2, 0}, 1) == 0);
    unsigned short values[2] = {9, 9};
    CHECK(semctl(semaphores, 0, GETALL, values) == 0 && values[0] == 0 && values[1] == 3);
    struct msqid_ds status;
    CHECK(msgctl(queue, IPC_STAT, &status) == 0 && status.msg_lspid == child);
    CHECK(msgctl(queue, IPC_RMID, NULL) == 0 && semctl(semaphores, 0, IPC_RMID) == 0);
    SAY_BYTES(message);
    SAY_BYTES(values);
    SAY_BYTES(status);
    expect_exit(child, 0);
}
