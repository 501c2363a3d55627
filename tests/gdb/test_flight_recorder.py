"""The last stretch before a crash is debugged backwards like any trace."""

import json
import signal

from harness import REPRISE, DebuggerTest

PROGRAM = r"""
#include <pthread.h>
#include <sys/random.h>
#include <unistd.h>
static int value, *pointer = &value;
static void *idle(void *unused) { pause(); return unused; }
static void spoil(void) { pointer = 0; }
int main(void) {
    static char noise[20000];
    pthread_t thread;
    pthread_create(&thread, 0, idle, 0);
    for (int lap = 0; lap < 500; lap++) {
        getrandom(noise, sizeof noise, 0);
        usleep(200);
        if (lap == 498) spoil();
    }
    return *pointer;
}
"""


class FlightRecorderTest(DebuggerTest):
    def test_back_from_a_crash(self) -> None:
        (self.work / "program.c").write_text(PROGRAM)
        self.run_command("gcc", "-g", "-pthread", "-o", self.work / "program", self.work / "program.c")
        self.run_command(REPRISE, "record", "-o", self.trace, "--keep-last", "2M", self.work / "program",
                         status=-signal.SIGSEGV)
        self.assertGreater(json.loads(self.run_command(REPRISE, "traceinfo", self.trace))["first_event"], 1)
        self.replay(r"""
            (gdb) info threads
            pause
            (gdb) continue
            SIGSEGV
            (gdb) watch -l pointer
            (gdb) reverse-continue
            spoil \(\) at
            (gdb) delete
            (gdb) reverse-continue
            (No more reverse-execution|Reached end of recorded) history
            (gdb) thread apply all backtrace
            idle \(
        """)
