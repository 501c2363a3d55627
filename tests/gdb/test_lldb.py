"""lldb as the client. This is a file of its own, so that ctest shows it as skipped where there is no lldb."""

import os
import re
import shutil

from harness import DebuggerTest

LLDB = os.environ.get("LLDB") or shutil.which("lldb-19") or shutil.which("lldb")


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
