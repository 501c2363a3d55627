// A vfork child borrows its parent's memory until it exits or execs.
#include "support/process.h"

static volatile pid_t written_by_child;

static void borrow(bool then_exec) {
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork): the point of the
    // test.
    pid_t child = vfork();
    if (child == 0) {
        written_by_child = getpid();
        if (then_exec) {
            exec_self("child");
        }
        _exit(3);
    }
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    CHECK(written_by_child == child);
    expect_exit(child, 3);
    SAY("lent to %d", written_by_child);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        SAY("%s %d", argv[1], getpid());
        return 3;
    }
    borrow(false);
    borrow(true);
    borrow(false);
}
