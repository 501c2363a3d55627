"""Seeded random walks over a real replay. The reference is what single steps saw, going forwards once."""

import random
import signal

from harness import Client, DebuggerTest

STEPS = 2500
SIGNAL_STEPS = 1500
MOVES = 400
RCX, R11, RIP = 2, 11, 16


def registers_of(client: Client) -> list[int]:
    """Leaves out the two that a syscall destroys, since it may do so in a step before its instruction's."""
    values = bytes.fromhex(client.ask("g"))
    return [0 if index in (RCX, R11) else int.from_bytes(values[8 * index:8 * index + 8], "little")
            for index in range(len(values) // 8)]


def ticks_of(client: Client) -> int:
    return int(client.command("when-ticks").split()[-1])


class Walks(DebuggerTest):
    def test_every_tick_of_signal_handling(self) -> None:
        """Goes back over each instruction up to the handler, so that a run ends at every one."""
        self.record("signals", status=-signal.SIGABRT)
        server = self.serve()
        client = self.connect(server)
        client.ask("c")
        client.ask("vRun;;" + f"t{ticks_of(client) - SIGNAL_STEPS}".encode().hex())
        client.ask("c")
        seen = {}
        for _ in range(SIGNAL_STEPS + 10):
            seen[ticks_of(client)] = registers_of(client)
            client.ask("s")
        self.assertGreater(len(seen), SIGNAL_STEPS // 2)
        for tick in reversed(seen):
            client.ask("bs")
            self.assertEqual((ticks_of(client), registers_of(client)), (tick, seen[tick]))
        client.ask("k")
        self.assertNotIn("reprise: ", server.finish())

    def walk(self, seed: int, last_output: str) -> None:
        server = self.serve("-q", "--at-output", last_output)
        client = self.connect(server)
        first = ticks_of(client) - STEPS
        client.ask("vRun;;" + f"t{first}".encode().hex())
        client.ask("c")
        seen = []
        for _ in range(STEPS + 1):
            seen.append(registers_of(client))
            client.ask("s")
        client.ask("bs")
        pcs = [registers[RIP] for registers in seen]
        generator = random.Random(seed)
        now = STEPS
        for move in range(MOVES):
            goal = generator.randrange(STEPS + 1)
            if generator.random() < 0.5:
                goal = min(STEPS, now + 1) if goal > now else max(0, now - 1)
                if goal != now:
                    client.ask("s" if goal > now else "bs")
            elif pcs[goal] != pcs[now]:
                client.ask(f"Z0,{pcs[goal]:x},1")
                client.ask("c" if goal > now else "bc")
                client.ask(f"z0,{pcs[goal]:x},1")
                path = range(now + 1, goal + 1) if goal > now else range(now - 1, goal - 1, -1)
                goal = next(tick for tick in path if pcs[tick] == pcs[goal])
            else:
                goal = now
            self.assertEqual(ticks_of(client) - first, goal, f"move {move}")
            self.assertEqual(registers_of(client), seen[goal], f"move {move}")
            now = goal
        client.ask("k")
        self.assertNotIn("reprise: ", server.finish())

    def test_through_lazy_binding_and_syscalls(self) -> None:
        self.record("basics", "crash", status=-signal.SIGSEGV)
        self.walk(1, "lap 1 ")

    def test_through_a_loop(self) -> None:
        self.record("basics", status=3)
        self.walk(2, "lap 10")
