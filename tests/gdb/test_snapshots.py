"""Sessions that begin at a recording's snapshots. The reference is always the same session without them."""

import json
import os
import random
from typing import Callable

from comparing import ComparingTest, number_in, resume, run_to
from harness import PROGRAMS, REPRISE, Client, Word, address_of

SKIPPED = "reprise: starting from a snapshot"
MOVES = 20
SEEDS = int(os.environ.get("SEEDS", "1"))


class Snapshots(ComparingTest):
    def record_with_snapshots(self, program: str, *arguments: Word, status: int = 0) -> None:
        self.run_command(REPRISE, "record", "--snapshot-interval=4ms", "-o", self.trace, PROGRAMS / program,
                         *arguments, status=status)
        self.assertGreater(json.loads(self.run_command(REPRISE, "traceinfo", self.trace))["late_starts"], 0)

    def compare(self, act: Callable[[Client], list[str]], *flags: Word) -> str:
        seen, printed = self.session(act, *flags)
        self.assertEqual(seen, self.session(act, "--no-saved-states", *flags)[0])
        return printed

    def traps(self, client: Client) -> list[str]:
        """Some are hit often, and some only at the very start."""
        base = client.entry_point() - address_of("long_life", "_start")
        code = [base + address_of("long_life", name) for name in ("main", "begin_round", "on_alarm", "work")]
        pointer = client.ask(f"m{base + address_of('long_life', 'shared'):x},8")
        tally = base + address_of("long_life", "tally")
        data = [tally, tally + 24, int.from_bytes(bytes.fromhex(pointer), "little")]
        return [*(f"0,{address:x},1" for address in code), *(f"2,{address:x},8" for address in data)]

    def wander(self, client: Client, seed: int) -> list[str]:
        generator = random.Random(seed)
        last_event = number_in(client, "when")
        traps = self.traps(client)
        seen = self.look_at_threads(client)
        client.command("checkpoint")
        moments = []
        for _ in range(MOVES):
            moments.append(client.command("when-moment"))
            move = generator.choice(["bc", "bc", "bc", "bs", "event", "moment", "checkpoint"])
            if move in ("bc", "bs"):
                trap = generator.choice(traps)
                client.ask("QPassSignals:" + generator.choice(["e;14", "e;14", ""]))
                client.ask("Z" + trap)
                seen.append(resume(client, move))
                client.ask("z" + trap)
            else:
                goals = {"event": str(generator.randint(last_event // 3, last_event)),
                         "moment": "m" + generator.choice(moments), "checkpoint": "c1"}
                seen.append(run_to(client, goals[move]))
            seen += [move, *self.look_at_threads(client), client.ask("qXfer:siginfo:read::0,80")]
        seen += [run_to(client, "c1"), client.command("when-ticks"), *self.look_at_threads(client)]
        return [*seen, run_to(client, ""), *self.look_at_threads(client)]

    def test_any_moment_is_the_same(self) -> None:
        self.record_with_snapshots("long_life")
        for seed in range(SEEDS):
            printed = self.compare(lambda client: self.wander(client, seed), "-e")
            self.assertIn(SKIPPED, printed)
            self.assertNotIn("round 0", printed)

    def test_beyond_an_exec(self) -> None:
        self.record_with_snapshots("long_life", PROGRAMS / "long_life")
        for seed in range(SEEDS):
            self.compare(lambda client: self.wander(client, seed), "-e", "-q")
        self.compare(lambda client: [run_to(client, "t5000"), *self.look_at_threads(client)], "-e")

    def test_a_child_and_events(self) -> None:
        self.record_with_snapshots("long_life")
        for text in ("the child", "round 30"):
            self.assertIn(SKIPPED, self.compare(
                lambda client: [*self.look_at_threads(client), resume(client, "bs"), resume(client, "bc"),
                                *self.look_at_threads(client)], "-g", self.event_of(text)))

    def test_threads_keep_their_order_and_their_past(self) -> None:
        self.run_command(REPRISE, "record", "--snapshot-interval=1h", "-o", self.trace,
                         PROGRAMS / "leftovers")

        def step_each_back(client: Client) -> list[str]:
            seen = self.look_at_threads(client)
            for thread in client.ask("qfThreadInfo")[1:].split(","):
                client.ask(f"Hc{thread}")
                seen += [resume(client, "bs"), client.command("when-moment")]
            return seen

        self.assertIn(SKIPPED, self.compare(step_each_back, "-e"))

    def test_from_a_crash_to_its_cause(self) -> None:
        self.record_with_snapshots("basics", "crash", status=-11)
        script = """
            (gdb) backtrace
            (gdb) print $_siginfo
            (gdb) last total
            (gdb) when-moment
            (gdb) reverse-stepi
            (gdb) when-ticks
            """
        expected = self.replay(script, "-e", "--no-saved-states")
        self.assertEqual(self.replay(f"\n            {SKIPPED}{script}", "-e")[1:], expected[1:])

    def test_damage_costs_only_time(self) -> None:
        self.record_with_snapshots("long_life")
        self.run_command(REPRISE, "verify", self.trace)
        (self.trace / "pages").write_bytes(b"")
        self.assertIn("pages file", self.run_command(REPRISE, "verify", self.trace, status=65))
        self.assertNotIn(SKIPPED, self.compare(self.look_at_threads, "-e"))
        (self.trace / "events-1").unlink()
        self.assertIn("events-1 file is missing",
                      self.run_command(REPRISE, "replay", "-a", self.trace, status=65))
