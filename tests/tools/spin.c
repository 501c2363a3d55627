// Loops with no syscall until a signal kills it. It prints the bounds of the loop, and a child creates the
// file "spinning" once the loop is certain to be running.
#include "support/mapping.h"
#include "support/process.h"

extern const char loop_start[];
extern const char loop_end[];

int main(void) {
    // Should the test fail before it sends its signal, nothing stays behind for long.
    alarm(120);
    SAY("%p %p", (const void *)loop_start, (const void *)loop_end);
    volatile long *laps = map_shared(PAGE);
    if (fork_checked() == 0) {
        while (*laps == 0) {
            usleep(1000);
        }
        close(create_file("spinning", 0));
        _exit(0);
    }
    __asm__ volatile("loop_start: incq %0\n"
                     "jmp loop_start\n"
                     "loop_end:"
                     : "+m"(*laps));
}
