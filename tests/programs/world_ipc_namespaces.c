// Programs start in two IPC namespaces, where their own segments have the same id.
#include "support/namespaces.h"

#include <sys/shm.h>

enum { TO_OTHER = 20, FROM_OTHER };

static void use_segment(void) {
    int id = shmget(IPC_PRIVATE, 1, IPC_CREAT | 0600);
    volatile int *memory = shmat(id, NULL, 0);
    CHECK(id == 0 && memory != (void *)-1);
    int value = *memory = random_value();
    send_value(TO_OTHER, 1);
    receive_value(FROM_OTHER);
    SAY("%d", *memory);
    CHECK(*memory == value);
}

static void start_again(void) {
    exec_self("inside");
}

int main(int count, char **words) {
    (void)words;
    if (count > 1) {
        use_segment();
        return 0;
    }
    become_root_inside();
    struct pipe_ends pipes[2] = {make_pipe(), make_pipe()};
    pid_t children[2];
    for (int index = 0; index < 2; index++) {
        CHECK(dup2(pipes[index].write, TO_OTHER) >= 0 && dup2(pipes[!index].read, FROM_OTHER) >= 0);
        children[index] = start_child_in(CLONE_NEWIPC | CLONE_NEWNET | CLONE_NEWNS, start_again);
    }
    expect_exit(children[0], 0);
    expect_exit(children[1], 0);
}
