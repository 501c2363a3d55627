// mlockall locks the program's memory and no more, and counts no more against its limit.
#include "support/mapping.h"
#include "support/process.h"
#include "support/thread.h"

#include <sys/resource.h>
#include <sys/shm.h>

#define LIMIT (7L << 20)
#define NOBODY 65534

static long locked_bytes(void) {
    char status[4096];
    read_file("/proc/self/status", status, sizeof status);
    return strtol(strstr(status, "VmLck:") + strlen("VmLck:"), NULL, 10) * 1024;
}

static bool is_locked(void *page) {
    return msync(page, PAGE, MS_ASYNC | MS_INVALIDATE) == -1 && errno == EBUSY;
}

static bool is_resident(void *page) {
    unsigned char answer = 0;
    CHECK(mincore(page, PAGE, &answer) == 0);
    return answer & 1;
}

static void expect_no_locks(void) {
    CHECK(!is_locked(map_private(PAGE)) && locked_bytes() == 0);
}

static void *do_nothing(void *argument) {
    return argument;
}

static void start_small_thread(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, 32 * PAGE) == 0);
    CHECK(pthread_create(&thread, &attributes, do_nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void lock_future(void) {
    CHECK(mlockall(MCL_FUTURE) == 0);
    void *page = map_private(PAGE);
    CHECK(is_locked(page) && is_resident(page) && locked_bytes() == PAGE);
    CHECK(is_locked((char *)((uintptr_t)sbrk(2 * PAGE) & (uintptr_t)-PAGE) + PAGE));
    int segment = shmget(IPC_PRIVATE, PAGE, 0600);
    page = shmat(segment, NULL, 0);
    CHECK(shmctl(segment, IPC_RMID, NULL) == 0);
    CHECK(is_locked(page));
    CHECK_FAILS(mmap(NULL, LIMIT, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), EAGAIN);
    CHECK_FAILS(sbrk(LIMIT), ENOMEM);
    start_small_thread();
    CHECK(locked_bytes() < 128 * PAGE);
    expect_exit(start_child(expect_no_locks), 0);

    CHECK(mlockall(MCL_FUTURE | MCL_ONFAULT) == 0);
    page = map_private(PAGE);
    CHECK(is_locked(page) && !is_resident(page));
}

int main(void) {
    skip_unless(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){LIMIT, LIMIT}) == 0, "7 MiB of lockable memory");
    skip_unless(geteuid() != 0 || setuid(NOBODY) == 0, "a second user");
    CHECK_FAILS(mlockall(MCL_ONFAULT), EINVAL);
    void *page = map_private(PAGE);
    CHECK(mlockall(MCL_CURRENT) == 0);
    CHECK(is_locked(page) && is_resident(page) && !is_locked(map_private(PAGE)));
    SAY("%ld", locked_bytes());
    CHECK(munlockall() == 0);

    lock_future();
    CHECK(munlockall() == 0);
    map_private(LIMIT);
    CHECK_FAILS(mlockall(MCL_CURRENT | MCL_FUTURE), ENOMEM);
    expect_no_locks();
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){0, 0}) == 0);
    CHECK_FAILS(mlockall(MCL_FUTURE), EPERM);
    SAY("%d", random_value());
}
