"""`reprise why` explains runs that were stopped while they hung."""

import signal
from typing import Any

from why import WhyTest

DEADLOCKS = {
    "opposite_orders": [("locked accounts[0].lock", "takes first"),
                        ("locked accounts[1].lock", "takes first"),
                        ("waits for accounts[0].lock", "wants second"),
                        ("waits for accounts[1].lock", "wants second")],
    "between_processes": [("locked shared->pair[0].lock", "takes shared"),
                          ("locked shared->pair[1].lock", "takes shared"),
                          ("waits for shared->pair[1].lock", "wants shared")],
    "twice": [("locked mutex", "takes once"), ("waits for mutex", "takes again")],
    "owner_ends": [("locked mutex", "never unlocks"), ("waits for mutex", "wants abandoned")],
    "fork_while_held": [("locked mutex", "holds for long"), ("waits for mutex", "wants in child")],
    "reader_and_writer": [("read-locked table", "reads table"), ("waits to write-lock table", "writer wants"),
                          ("locked mutex", "writer takes"), ("waits for mutex", "reader wants")],
    "join_with_lock": [("locked mutex", "joiner takes"), ("waits for mutex", "never unlocks")],
    "semaphores": [("took forks[0]", "takes fork"), ("waits for forks[0]", "wants fork")],
    "spin_locks": [("locked flags[0]", "spin lock"), ("waits for flags[0]", "spin lock")],
    "full_pipe": [("made the pipe", "makes pipe"), ("waits to write to pipe 4", "fills pipe")],
    "unclosed_pipe": [("waits to read from pipe 3", "reads own pipe")],
    "file_lock": [('locked "lock"', "locks file"), ('waits to lock "lock"', "wants file")],
}


class Hangs(WhyTest):
    def expect(self, source: str, how: str, cause: str, *steps: tuple[str, str]) -> Any:
        self.record_hang(f"./{source.partition('.')[0]}", how)
        answer = self.why()
        self.assertEqual((answer["failure"]["kind"], answer["cause"]), ("hang", cause), answer["summary"])
        self.assert_steps(answer, source, *steps)
        return answer

    def test_deadlocks(self) -> None:
        self.compile("hangs.c", "-O2")
        for how, steps in DEADLOCKS.items():
            with self.subTest(how):
                self.expect("hangs.c", how, "deadlock", *steps)

    def test_however_it_is_stopped(self) -> None:
        self.compile("hangs.c")
        for stop in (signal.SIGINT, signal.SIGTERM):
            with self.subTest(stop):
                self.record_hang("sh", "-c", "./hangs on_heap; true", stop=stop)
                answer = self.why()
                self.assertEqual((answer["failure"]["program"], answer["cause"]), ("./hangs", "deadlock"))
                self.assertEqual(sorted(step["what"].partition(" (")[0] for step in answer["steps"]),
                                 ["locked from->lock"] * 2 + ["waits for to->lock"] * 2)

    def test_without_symbols(self) -> None:
        self.record_hang(self.compile("hangs.c", "-static", "-s"), "opposite_orders")
        answer = self.why()
        self.assertEqual((answer["cause"], len(answer["steps"])), ("deadlock", 4))

    def test_lost_wakeup(self) -> None:
        self.compile("hangs.c", "-O2")
        self.expect("hangs.c", "stale_check", "lost-wakeup", ("last looked at ready", "checks ready"),
                    ("set ready to 1", "sets ready"), ("notified changed", "notifies"),
                    ("waits on changed", "waits late"))

    def test_no_cause_is_guessed(self) -> None:
        self.compile("hangs.c", "-O2")
        self.expect("hangs.c", "starved_consumer", "unknown", ("last notified changed", "notifies"),
                    ("waits on changed", "waits for more"))
        self.expect("hangs.c", "slow_holder", "unknown", ("locked mutex", "holds for long"))
        self.record_hang("./hangs", "idle")
        answer = self.why()
        self.assertEqual((answer["failure"]["kind"], answer["cause"]), ("signal", "signal-from-outside"))

    def test_spins(self) -> None:
        self.compile("hangs.c")
        for how in ("spin", "poll_slowly"):
            with self.subTest(how):
                answer = self.expect("hangs.c", how, "unknown", ("last changed stage", "last writes"))
                self.assertIn("loops reading stage, which stays 3", answer["summary"])

    def test_cxx(self) -> None:
        self.compile("giving_up.cpp")
        self.expect("giving_up.cpp", "deadlock", "deadlock", ("locked left", "takes left"),
                    ("locked right", "takes right"),
                    ("waits for left", "wants left"), ("waits for right", "wants right"))

    def test_rust(self) -> None:
        self.compile("giving_up.rs")
        self.expect("giving_up.rs", "deadlock", "deadlock", ("locked left (other_left)", "takes left"),
                    ("waits for other_left", "wants left"), ("waits for right", "wants right"))
        self.expect("giving_up.rs", "upgrade", "deadlock", ("read-locked giving_up::TABLE", "reads table"),
                    ("waits to write-lock giving_up::TABLE", "writes table"))
        self.expect("giving_up.rs", "late", "lost-wakeup", ("notified changed", "notifies"),
                    ("waits on changed", "waits late"))
