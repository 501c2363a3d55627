"""States saved to disk. The reference is always the same session without them."""

import os
import random
import shutil
from pathlib import Path
from typing import Callable

from comparing import ComparingTest, number_in, resume, run_to
from harness import PATIENCE, PROGRAMS, REPRISE, Client, Word

EVERY = "--save-every=700000"
LOADED = "reprise: starting from a saved state"
MOVES = 24


class SavedStates(ComparingTest):
    def setUp(self) -> None:
        super().setUp()
        del self.environment["REPRISE_STATES_MIB"]
        self.environment["_RR_TRACE_DIR"] = str(self.work / "traces")
        self.home = self.work / "traces" / ".states"
        self.output = self.record("long_life")
        self.assertIn("54 marks", self.output)

    def states(self) -> list[Path]:
        return sorted(self.home.glob("*/state-*"))

    def replay_all(self, *flags: Word) -> None:
        self.assertEqual(self.run_command(REPRISE, "replay", "-a", *flags, self.trace), self.output)

    def look(self, client: Client) -> list[str]:
        return [client.command("when-ticks"), *self.look_at_threads(client)]

    def compare(self, act: Callable[[Client], list[str]], *flags: Word) -> str:
        seen, printed = self.session(act, EVERY, *flags)
        self.assertEqual(seen, self.session(act, "--no-saved-states", *flags)[0])
        return printed

    def wander(self, client: Client) -> list[str]:
        generator = random.Random(1)
        last_event = number_in(client, "when")
        seen = self.look(client)
        for _ in range(MOVES):
            move = generator.randrange(4)
            if move == 0:
                seen.append(run_to(client, str(generator.randint(1, last_event))))
            elif move == 1:
                seen.append(run_to(client, f"t{generator.randint(0, number_in(client, 'when-ticks'))}"))
            else:
                seen.append(resume(client, "bs" if move == 2 else "bc"))
            seen += self.look(client)
        return [*seen, run_to(client, ""), *self.look(client)]

    def test_any_moment_is_the_same(self) -> None:
        self.replay_all(EVERY)
        printed = self.compare(self.wander, "-e")
        self.assertIn(LOADED, printed)
        self.assertNotIn("round 0", printed)
        self.compare(self.wander, "-e", "-q")

    def test_a_child_has_states_of_its_own(self) -> None:
        event = self.event_of("the child")
        self.assertNotIn(LOADED, self.compare(self.look, "-g", event))
        self.assertIn(LOADED, self.compare(self.wander, "-g", event))
        child = self.run_command(REPRISE, "ps", self.trace).splitlines()[2].split()[0]
        self.assertIn(LOADED, self.compare(self.look, "-f", child))
        for pool in self.home.glob("*/pages"):
            pool.write_bytes(b"")
        self.assertNotIn(LOADED, self.compare(self.look, "-f", child))

    def test_going_back_to_the_very_start(self) -> None:
        script = """
            (gdb) print tally
            (gdb) handle SIGALRM nostop noprint
            (gdb) reverse-stepi
            (gdb) when-ticks
            (gdb) last *shared
            reprise: process \\d+ wrote this
            (gdb) when
            (gdb) print *shared
            (gdb) break begin_round if round == 20
            (gdb) reverse-continue
            begin_round \\(round=20\\)
            (gdb) info threads
            (gdb) print tally
            (gdb) last tally.churned
            (gdb) when-ticks
            (gdb) delete
            (gdb) reverse-continue
            (No more reverse-execution|Reached end of recorded) history
            (gdb) when-ticks
            tick: 0
            (gdb) continue
            round 0
            the stranger has gone
            54 marks
            """
        expected = self.replay(script, "-e", EVERY)
        self.assertEqual(self.replay(f"\n            {LOADED}{script}", "-e", EVERY)[1:], expected[1:])

    def test_the_program_goes_on_from_an_event(self) -> None:
        self.replay_all(EVERY)
        outputs = self.replay(f"""
            {LOADED}
            not: round 10
            round 30
            (gdb) continue
            """, "-g", self.event_of("round 30"), EVERY)
        self.assertIn(self.output.partition("round 30\n")[2], outputs[1])

    def test_an_event_of_another_process(self) -> None:
        self.replay_all("--save-every=100000")
        first = self.run_command(REPRISE, "ps", self.trace).splitlines()[1].split()[0]
        middle = int(self.event_of("round 20"))
        for event in range(middle, middle + 6):
            self.compare(self.look, "-g", str(event))
            self.assertIn(LOADED, self.compare(self.look, "-g", str(event), "-p", first))

    def test_states_beyond_an_exec(self) -> None:
        shutil.rmtree(self.trace)
        self.output = self.record("long_life", PROGRAMS / "long_life")
        self.replay_all(EVERY)
        self.assertIn(LOADED, self.compare(self.wander, "-e"))

    def test_they_are_saved_once_and_only_if_wanted(self) -> None:
        self.replay_all(EVERY, "--no-saved-states")
        self.assertFalse(self.home.exists())
        self.replay_all(EVERY)
        saved = self.states()
        self.replay_all(EVERY)
        self.assertIn(LOADED, self.session(self.look, "-e", EVERY)[1])
        self.assertEqual(self.states(), saved)
        self.environment["REPRISE_STATES_MIB"] = "0"
        self.assertIn("round 0", self.session(self.look, "-e", EVERY)[1])
        self.environment["REPRISE_STATES_MIB"] = "lots"
        complaint = self.run_command(REPRISE, "replay", self.trace, status=2)
        self.assertIn("REPRISE_STATES_MIB takes a number", complaint)

    def test_damage_costs_only_time(self) -> None:
        expected = self.session(self.look, "-e", "--no-saved-states")[0]
        damages: list[Callable[[bytes], bytes]] = [
            lambda old: old[:len(old) // 2],
            lambda old: old[:len(old) // 2] + bytes(byte ^ 1 for byte in old[len(old) // 2:][:4096]) +
            old[len(old) // 2 + 4096:],
            lambda old: b"\xff" * len(old),
        ]
        for pattern in ("pages", "state-*"):
            for damage in damages:
                shutil.rmtree(self.home, ignore_errors=True)
                self.replay_all(EVERY)
                files = list(self.home.glob(f"*/{pattern}"))
                self.assertNotEqual(files, [])
                for file in files:
                    file.write_bytes(damage(file.read_bytes()))
                self.assertEqual(self.session(self.look, "-e", EVERY)[0], expected)
                seen, printed = self.session(self.look, "-e", EVERY)
                self.assertEqual(seen, expected)
                self.assertIn(LOADED, printed)

    def test_they_suit_one_copy_of_one_trace(self) -> None:
        self.replay_all(EVERY)
        stale = self.states()
        self.assertNotEqual(stale, [])
        shutil.copytree(self.trace, self.work / "copy")
        shutil.rmtree(self.trace)
        (self.work / "copy").rename(self.trace)
        self.assertNotIn(LOADED, self.session(self.look, "-e", EVERY)[1])
        self.assertFalse(any(file.exists() for file in stale))
        other_build = shutil.copy(REPRISE, self.work)
        words: list[Word] = ["replay", "-e", EVERY, self.trace, "--", "-nx", "-batch"]
        self.assertIn(LOADED, self.run_command(REPRISE, *words))
        self.assertNotIn(LOADED, self.run_command(other_build, *words))

    def test_a_directory_that_others_can_write_is_not_used(self) -> None:
        self.replay_all(EVERY)
        self.assertIn(LOADED, self.session(self.look, "-e", EVERY)[1])
        self.home.chmod(0o777)
        self.assertNotIn(LOADED, self.session(self.look, "-e", EVERY)[1])

    def test_rm_frees_them(self) -> None:
        self.replay_all(EVERY)
        self.assertNotEqual(self.states(), [])
        self.run_command(REPRISE, "rm", self.trace)
        self.assertEqual(list(self.home.iterdir()), [])

    def test_no_place_for_them_is_no_error(self) -> None:
        self.home.write_text("")
        self.replay_all(EVERY)

    def test_a_packed_trace(self) -> None:
        packed = self.work / "packed"
        self.run_command(REPRISE, "pack", "-o", packed, self.trace)
        self.trace = packed
        self.replay_all(EVERY)
        self.assertIn(LOADED, self.compare(self.look, "-e"))

    def test_replays_at_once_keep_to_the_limit(self) -> None:
        self.environment["REPRISE_STATES_MIB"] = "2"
        replays = [self.start(REPRISE, "replay", "-a", "--save-every=200000", self.trace) for _ in range(3)]
        for replay in replays:
            self.assertEqual((replay.communicate(timeout=PATIENCE)[0], replay.returncode), (self.output, 0))
        self.assertNotEqual(self.states(), [])
        self.assertLessEqual(sum(os.lstat(file).st_size for file in self.home.glob("*/[ps]*")), 2 << 20)
        self.compare(self.wander, "-e")
