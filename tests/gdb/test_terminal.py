"""What needs a terminal: Ctrl-C, progress and the TUI. What is interrupted would take minutes."""

import os
import re
import select
import subprocess
import termios

from harness import GDB, PATIENCE, QUIET_GDB, REPRISE, DebuggerTest, processes_in_session


class Terminal(DebuggerTest):
    def open_gdb(self, *flags: str) -> None:
        self.terminal, inner = os.openpty()
        self.addCleanup(os.close, self.terminal)
        self.screen = ""
        self.environment.update(LINES="40", COLUMNS="120")
        command = ["setsid", "--ctty", REPRISE, "replay", "-d", GDB, *flags, str(self.trace), "--"]
        self.gdb = subprocess.Popen(command + QUIET_GDB, env=self.environment,
                                    stdin=inner, stdout=inner, stderr=inner)
        self.addCleanup(self.gdb.wait)
        self.addCleanup(self.gdb.terminate)
        os.close(inner)
        self.expect(r"\(gdb\) ")

    def expect(self, pattern: str) -> None:
        while not (match := re.search(pattern, self.screen, re.DOTALL)):
            self.assertTrue(select.select([self.terminal], [], [], PATIENCE)[0], f"{pattern}\n{self.screen}")
            self.screen += os.read(self.terminal, 4096).decode(errors="replace")
        self.screen = self.screen[match.end():]

    def enter(self, command: str, pattern: str) -> None:
        os.write(self.terminal, command.encode() + b"\n")
        self.expect(pattern)

    def interrupt(self, pattern: str) -> None:
        os.write(self.terminal, termios.tcgetattr(self.terminal)[6][termios.VINTR])
        self.expect(pattern + r".*\(gdb\) ")

    def quit(self) -> None:
        os.write(self.terminal, b"quit\n")
        self.assertEqual(self.gdb.wait(PATIENCE), 0)
        self.assertEqual(processes_in_session(self.gdb.pid), [])

    def test_ctrl_c(self) -> None:
        self.record("spin", "50000000")
        self.open_gdb()
        slow = "break lap if " + " + ".join(["number * laps"] * 100) + " == -1"
        self.enter(slow, r"\(gdb\) ")
        self.enter("continue", "spinning")
        self.interrupt("SIGINT")
        self.enter("print forever()", "for ever")
        self.interrupt("SIGINT")
        self.enter("delete", r"\(y or n\)|\(gdb\) ")
        self.enter("y", r"\(gdb\) ")
        self.enter("run", r"_start.*\(gdb\) ")
        self.enter("tbreak finish", r"\(gdb\) ")
        self.enter("continue", r"finish \(\).*\(gdb\) ")
        self.enter(slow, r"\(gdb\) ")
        self.enter("reverse-continue", r"Searching backwards: at event \d+")
        self.interrupt("SIGINT")
        self.enter("print laps > 0 && laps < 50000000", "= 1")
        self.quit()

    def test_the_tui(self) -> None:
        self.record("basics", status=3)
        self.open_gdb("-q", "-e")
        self.enter("break square", r"\(gdb\) ")
        self.enter("tui enable", r"In: .*\(gdb\) ")
        self.enter("reverse-continue", r"square \(number=10\)")
        self.enter("tui disable", r"\(gdb\) ")
        self.enter("print number", "= 10")
        self.quit()
