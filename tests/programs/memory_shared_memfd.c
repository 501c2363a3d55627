// A process that has run apart since its exec comes to share a memfd.
#include "support/mapping.h"
#include "support/process.h"
#include "support/thread.h"

enum { INHERITED = 30 };

int main(int argc, char **argv) {
    if (argc > 1) {
        atomic_int *words = map_file(INHERITED, PAGE, MAP_SHARED);
        CHECK(words[1] == getppid());
        SAY("%s: %ld laps", argv[1], take_turns(words, 1));
        return 0;
    }
    CHECK(dup2(create_memfd(PAGE), INHERITED) == INHERITED);
    atomic_int *words = map_file(INHERITED, PAGE, MAP_SHARED);
    words[1] = getpid();
    pid_t child = fork_checked();
    if (child == 0) {
        exec_self("child");
    }
    SAY("parent: %ld laps", take_turns(words, 0));
    expect_exit(child, 0);
}
