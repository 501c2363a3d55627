import re

from harness import DebuggerTest


class Threads(DebuggerTest):
    def check_turns(self, program: str) -> None:
        self.record(program)
        self.replay(r"""
            (gdb) break take_turn if turn == 2 && worker == 1
            (gdb) continue
            take_turn \(worker=1, turn=2\)
            (gdb) thread apply all -ascending print identity
            = -1$
            = [01]$
            = [01]$
            (gdb) print identity
            = 1$
            (gdb) delete
            (gdb) watch last_writer
            (gdb) reverse-continue
            Old value = 20
            take_turn \(worker=0, turn=2\)
            (gdb) print identity
            = 0$
            (gdb) reverse-continue
            take_turn \(worker=1, turn=1\)
            (gdb) delete
            (gdb) reverse-finish
            take_turn\(identity, turn\)
            (gdb) reverse-next
            sem_wait|take_turn
            (gdb) print identity
            = 1$
            (gdb) break finish
            (gdb) continue
            finish \(\)
            (gdb) print $_inferior_thread_count
            = 1$
            (gdb) break take_turn
            (gdb) reverse-continue
            take_turn \(worker=1, turn=3\)
            (gdb) backtrace
            alternate
        """)

    def test_turns(self) -> None:
        self.check_turns("threads")

    def test_turns_in_a_static_program(self) -> None:
        self.check_turns("threads_static")

    def test_stepping_a_thread_that_is_waiting(self) -> None:
        self.record("threads")
        self.replay(r"""
            (gdb) tbreak take_turn if turn == 2
            (gdb) continue
            (gdb) thread 1
            (gdb) when-ticks
            (gdb) set $waiting = $pc
            (gdb) reverse-stepi
            (gdb) print $_thread
            = 1$
            (gdb) print $pc != $waiting
            = 1$
            (gdb) stepi
            (gdb) print $pc == $waiting
            = 1$
        """)

    def test_stepping_over_a_breakpoint_misses_no_other_thread(self) -> None:
        """The main thread waits at a breakpoint on a syscall, while the workers have yet to hit theirs."""
        self.record("threads")
        self.replay(r"""
            (gdb) tbreak take_turn if turn == 2
            (gdb) continue
            (gdb) thread 1
            (gdb) break *$pc thread 1
            (gdb) reverse-stepi
            (gdb) stepi
            Breakpoint 2
            (gdb) break take_turn if turn == 3
            (gdb) continue
            take_turn \(worker=0, turn=3\)
        """)

    def test_stepping_back_over_a_breakpoint_on_the_first_instruction(self) -> None:
        self.record("threads")
        self.replay(r"""
            (gdb) tbreak take_turn if turn == 2
            (gdb) continue
            (gdb) seek-ticks 0
            (gdb) set $first = $pc
            (gdb) stepi
            (gdb) break *$first
            (gdb) ignore 2 10
            (gdb) reverse-continue
            in _start
            (gdb) continue
            SIGKILL
        """)

    def test_preempted_threads_meet_the_same_hits_both_ways(self) -> None:
        self.record("threads", "race")
        moves = "(gdb) continue\n" * 12 + "(gdb) reverse-continue\n" * 11
        outputs = self.replay("(gdb) break notice_switch\n" + moves)
        hits = re.findall(r"(Thread \d+) hit Breakpoint 1, notice_switch \(number=(\d+)\)", "".join(outputs))
        self.assertEqual(len(hits), 23, outputs)
        self.assertEqual(hits[12:], hits[10::-1])
        self.assertEqual(len({thread for thread, _ in hits}), 2)
