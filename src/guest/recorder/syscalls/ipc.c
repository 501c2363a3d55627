/* The System V calls whose outputs depend on a command. */
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"

static uint64_t semaphore_output_size(const struct call *call) {
    struct semid_ds set = {0};
    switch ((int)call->argument[2]) {
    case GETALL:
        sys(SYS_semctl, call->argument[0], 0, IPC_STAT, &set);
        return set.sem_nsems * sizeof(unsigned short);
    case IPC_STAT:
    case SEM_STAT:
    case SEM_STAT_ANY:
    case IPC_INFO:
    case SEM_INFO:
        return sizeof set;
    default:
        return 0;
    }
}

/* Each structure that msgctl and shmctl fill is at most as large as the one that IPC_STAT gives. */
void perform_ipc_control(struct call *call) {
    int command = (int)call->argument[1];
    if (call->number == SYS_semctl) {
        buffers_declare(call, &call->argument[3], semaphore_output_size(call), EXTENT_WHOLE);
    } else if (command != IPC_SET && command != IPC_RMID) {
        uint64_t size = call->number == SYS_msgctl ? sizeof(struct msqid_ds) : sizeof(struct shmid_ds);
        buffers_declare(call, &call->argument[2], size, EXTENT_WHOLE);
    }
    call_perform(call);
}

void perform_msgrcv(struct call *call) {
    buffers_declare(call, &call->argument[1], sizeof(long) + call->argument[2], EXTENT_RESULT);
    call_perform(call);
    buffers_count(call, 0, call->buffer_count,
                  call_succeeded(call) ? sizeof(long) + (uint64_t)call->result : 0);
}
