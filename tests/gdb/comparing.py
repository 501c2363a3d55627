"""For tests that do the same things in two sessions, of which one replays everything."""

import re
from typing import Callable

from harness import PATIENCE, REPRISE, Client, DebuggerTest, Word


def run_to(client: Client, goal: str) -> str:
    client.ask("vRun;;" + goal.encode().hex())
    return resume(client, "c")


def resume(client: Client, packet: str) -> str:
    """Passes over what the server has to say on the way."""
    reply = client.ask(packet)
    while reply.startswith("O"):
        reply = client.receive()
    return reply


def number_in(client: Client, command: str) -> int:
    return int(client.command(command).split()[-1])


class ComparingTest(DebuggerTest):
    def event_of(self, text: str) -> str:
        marked = self.run_command(REPRISE, "replay", "-a", "-M", "--no-saved-states", self.trace)
        return str(re.findall(rf"\[rr \d+ (\d+)\]{text}", marked)[0])

    def look_at_threads(self, client: Client) -> list[str]:
        """Every thread's registers and stack, and the place in time but for ticks."""
        seen = [client.command("when"), client.command("when-moment"), client.command("elapsed-time")]
        for thread in client.ask("qfThreadInfo")[1:].split(","):
            client.ask(f"Hg{thread}")
            registers = client.ask("g")
            stack = int.from_bytes(bytes.fromhex(registers[7 * 16:8 * 16]), "little")
            seen += [thread, registers, client.ask(f"m{stack:x},80")]
        return [*seen, client.ask("qXfer:auxv:read::0,200")]

    def session(self, act: Callable[[Client], list[str]], *flags: Word) -> tuple[list[str], str]:
        """Returns what was seen, and what the server printed before it was ready."""
        process = self.start(REPRISE, "replay", "-s", "0", *flags, self.trace)
        assert process.stdout is not None
        printed = ""
        while not (line := process.stdout.readline()).startswith("  '"):
            self.assertNotEqual(line, "", printed)
            printed += line
        client = Client(int(re.findall(r"127\.0\.0\.1:(\d+)", line)[0]))
        with client.socket:
            client.ask("?")
            seen = act(client)
            client.ask("k")
        self.assertNotIn("reprise: ", process.communicate(timeout=PATIENCE)[0])
        self.assertEqual(process.returncode, 0)
        return seen, printed
