"""lldb as the client. This is a file of its own, so that ctest shows it as skipped where there is no lldb."""

import os
import re
import shutil

from harness import DebuggerTest

LLDB = os.environ.get("LLDB") or shutil.which("lldb-19") or shutil.which("lldb")


FIRST_TO_GO_BACKWARDS = 21


class Lldb(DebuggerTest):
    def test_going_forwards(self) -> None:
        if LLDB is None:
            self.skipTest("lldb is not installed")
        self.record("basics", status=3)
        server = self.serve()
        commands = [f"gdb-remote 127.0.0.1:{server.port}", "breakpoint set -n square", "continue", "continue",
                    "next", "frame variable", "bt", "kill"]
        output = self.run_command(LLDB, "-x", "-b", *(word for each in commands for word in ("-o", each)),
                                  server.words[-1])
        self.assertTrue(re.search(r"(?s)number = 2\n.*result = 4\n.*main.*libc\.so", output), output)
        self.assertNotIn("reprise: ", server.finish())

    def test_going_backwards(self) -> None:
        version = LLDB and re.search(r"version (\d+)", self.run_command(LLDB, "--version"))
        if LLDB is None or not version or int(version[1]) < FIRST_TO_GO_BACKWARDS:
            self.skipTest(f"there is no lldb {FIRST_TO_GO_BACKWARDS} or later; name one with LLDB=PATH")
        self.record("basics", status=3)
        server = self.serve()
        commands = [f"gdb-remote 127.0.0.1:{server.port}", "breakpoint set -n square", "continue", "continue",
                    "continue", "process continue --reverse", "breakpoint delete 1",
                    "watchpoint set variable total", "process continue --reverse", "watchpoint delete 1",
                    "breakpoint set -n square", "process continue --forward", "kill"]
        output = self.run_command(LLDB, "-x", "-b", *(word for each in commands for word in ("-o", each)),
                                  server.words[-1])
        stops = re.findall(r"frame #0.*square\(number=(\d)", output)
        self.assertEqual(stops, ["1", "2", "3", "2", "2"], output)
        self.assertRegex(output, r"old value: 1\s+new value: 0")
        self.assertNotIn("reprise: ", server.finish())
