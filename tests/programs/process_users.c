// Processes that change their user, in each of the usual ways, go on being recorded.
#include "support/process.h"

#include <pthread.h>
#include <sys/mman.h>

#define NOBODY 65534

static int *shared;

static void speak(void) {
    SAY("%d and %d: %d", getuid(), geteuid(), random_value());
}

static void drop_then_fork(void) {
    speak();
    CHECK(setuid(NOBODY) == 0);
    *shared = random_value();
    expect_exit(start_child(speak), 0);
    speak();
}

static void *read_value(void *descriptor) {
    SAY("thread %d", receive_value(*(int *)descriptor));
    return NULL;
}

static void drop_with_thread(void) {
    struct pipe_ends ends = make_pipe();
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, read_value, &ends.read) == 0 && setuid(NOBODY - 1) == 0);
    send_value(ends.write, random_value());
    CHECK(pthread_join(thread, NULL) == 0);
    speak();
}

static void drop_then_exec(void) {
    CHECK(setuid(NOBODY - 2) == 0);
    exec_self("dropped");
}

static void lend_then_exec(void) {
    CHECK(seteuid(NOBODY) == 0);
    exec_self("lent");
}

static void drop_in_vfork(void) {
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): it is what is tested
    if (child == 0) {
        syscall(SYS_setuid, NOBODY); // NOLINT(clang-analyzer-unix.Vfork): as posix_spawn does
        exec_self("dropped");
    }
    expect_exit(child, 0);
    speak();
}

int main(int count, char **words) {
    if (count > 1) {
        CHECK(geteuid() != 0 && (getuid() == 0) == (strcmp(words[1], "lent") == 0));
        expect_exit(start_child(speak), 0);
        return 0;
    }
    skip_unless(geteuid() == 0, "a root user to run the test");
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(shared != MAP_FAILED);
    void (*const ways[])(void) = {drop_then_fork, drop_with_thread, drop_then_exec, lend_then_exec,
                                  drop_in_vfork};
    for (size_t index = 0; index < COUNT(ways); index++) {
        expect_exit(start_child(ways[index]), 0);
    }
    SAY("shared %d", *shared);
    return 0;
}
