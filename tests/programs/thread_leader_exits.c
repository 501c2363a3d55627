// The process carries on after its first thread has gone, and can still map, fork and be preempted.
#include "support/mapping.h"
#include "support/process.h"
#include "support/thread.h"

static atomic_int turn;

THREAD(play) {
    return (void *)take_turns(&turn, (int)(long)argument);
}

static void say_pid(void) {
    SAY("child %d", getpid());
}

THREAD(outlive) {
    CHECK(join_thread((pthread_t)argument) == 42);
    int *mapped = map_file(create_file("data", PAGE), PAGE, MAP_PRIVATE);
    *mapped = random_value();
    SAY("%ld laps", run_threads(2, play));
    expect_exit(start_child(say_pid), 0);
    SAY("%d", *mapped);
    return NULL;
}

int main(void) {
    start_thread(outlive, (long)pthread_self());
    pthread_exit((void *)42);
}
