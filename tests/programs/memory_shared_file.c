// Two processes map one file by name, each after they have parted.
#include "support/mapping.h"
#include "support/process.h"
#include "support/thread.h"

static void play(int player) {
    atomic_int *turn = map_file(open("turn", O_RDWR), PAGE, MAP_SHARED);
    SAY("player %d: %ld laps", player, take_turns(turn, player));
}

int main(void) {
    int fd = create_file("turn", PAGE);
    pid_t child = fork_checked();
    play(child == 0);
    if (child != 0) {
        expect_exit(child, 0);
        CHECK(receive_value(fd) == 2 * TURNS_EACH);
    }
}
