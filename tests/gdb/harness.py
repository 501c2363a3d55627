"""Records the test programs, and checks debugging sessions against transcripts.

In a transcript, a line that starts with "(gdb) " is a command. Each other line is a regular expression that
must match that command's output, after the previous one's match; or, after "not: ", must match nowhere in it.
A command must succeed, unless one of its lines starts with "error: ", which then matches gdb's complaint.
"""

import os
import re
import shlex
import socket
import subprocess
import tempfile
import textwrap
import unittest
from pathlib import Path
from typing import Optional, Sequence, Union

BUILD = Path(os.environ["REPRISE_BUILD"])
REPRISE = str(BUILD / "reprise")
PROGRAMS = (BUILD / "tests" / "gdb").resolve()
GDB = os.environ.get("GDB", "gdb")
QUIET_GDB = ["-nx", "-q", "-iex", "set debuginfod enabled off", "-iex", "set style enabled off"]

# Flags of `replay` that leave out the C library's debug information, which is slow to read.
QUICK = ["-o", "-iex", "-o", "set debug-file-directory"]
# conda-forge's gdb has no XML parser, and so takes neither a target description nor a list of libraries.
READS_XML = "--with-expat" in subprocess.check_output([GDB, "--configuration"], text=True)

# Ends a hang, and is far above what anything needs.
PATIENCE = 120

AT_ENTRY = 9

PROMPT = "(gdb) "
NEVER_EXPECTED = re.compile("internal.error|Fatal signal|Python Exception|Traceback|connection closed")

COMMAND_FAILED = re.compile(r"command-\d+:1: Error in sourced command file:\n")

Word = Union[str, Path]


def processes_in_session(session: int) -> list[int]:
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            state, _, _, owner = (entry / "stat").read_text().rpartition(")")[2].split()[:4]
        except OSError:
            continue
        if int(owner) == session and state != "Z":
            found.append(int(entry.name))
    return found


def address_of(program: str, symbol: str) -> int:
    """As an offset from the entry point."""
    lines = subprocess.check_output(["nm", PROGRAMS / program], text=True).splitlines()
    symbols = {words[2]: int(words[0], 16) for words in map(str.split, lines) if len(words) == 3}
    return symbols[symbol] - symbols["_start"]


class DebuggerTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="work-", dir=PROGRAMS)
        self.addCleanup(scratch.cleanup)
        self.work = Path(scratch.name)
        self.trace = self.work / "trace"
        self.environment = {
            "PATH": "/usr/bin:/bin",
            "LC_ALL": "C.UTF-8",
            "HOME": str(self.work),
            "TERM": "xterm",
            "_RR_TRACE_DIR": str(BUILD / "tests" / "traces"),
            # On a slow machine, a second session could otherwise skip the output that a test expects.
            "REPRISE_STATES_MIB": "0",
        }

    def start(self, *command: Word, stdin: int = subprocess.DEVNULL) -> "subprocess.Popen[str]":
        """The command gets a session of its own, which must be empty when the test ends."""
        process = subprocess.Popen(command, cwd=self.work, env=self.environment, stdin=stdin, text=True,
                                   errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                   start_new_session=True)
        self.addCleanup(self.check_gone, process)
        return process

    def check_gone(self, process: "subprocess.Popen[str]") -> None:
        left = processes_in_session(process.pid)
        with process:
            process.kill()
        self.assertEqual(left, [], "processes were left behind")

    def run_command(self, *command: Word, status: Optional[int] = 0) -> str:
        process = self.start(*command)
        output = process.communicate(timeout=PATIENCE)[0]
        if status is not None:
            self.assertEqual(process.returncode, status, output)
        return output

    def record(self, program: Word, *arguments: Word, status: int = 0) -> str:
        return self.run_command(REPRISE, "record", "-o", self.trace, PROGRAMS / program, *arguments,
                                status=status)

    def replay(self, transcript: str, *flags: Word) -> list[str]:
        """Returns the output of starting up, and then that of each command."""
        return self.follow(transcript, [REPRISE, "replay", "-d", GDB, *flags, self.trace, "--"])

    def follow(self, transcript: str, gdb: Sequence[Word]) -> list[str]:
        expectations: list[list[str]] = [[]]
        words = [*QUIET_GDB, "-batch"]
        for line in textwrap.dedent(transcript).strip().splitlines():
            if line.startswith(PROMPT):
                # gdb marks the failure of a command only if that comes from a file.
                script = self.work / f"command-{len(expectations)}"
                script.write_text(line[len(PROMPT):] + "\n")
                words += ["-ex", f"echo \\n{line}\\n", "-x", script.name]
                expectations.append([])
            else:
                expectations[-1].append(line)
        whole = self.run_command(*gdb, *words, status=None)
        whole = COMMAND_FAILED.sub("error: ", whole)
        outputs = re.split(rf"\n{re.escape(PROMPT)}.*\n", whole)
        self.assertIsNone(NEVER_EXPECTED.search(whole), whole)
        self.assertEqual(len(outputs), len(expectations), whole)
        for patterns, output in zip(expectations, outputs):
            self.check_output(patterns, output, whole)
        return outputs

    def check_output(self, patterns: list[str], output: str, whole: str) -> None:
        if not any("reprise: " in pattern for pattern in patterns):
            self.assertNotIn("reprise: ", output, whole)
        if not any(pattern.startswith("error: ") for pattern in patterns):
            self.assertNotIn("error: ", output.replace("<error: ", ""), whole)
        position = 0
        for pattern in patterns:
            if pattern.startswith("not: "):
                self.assertIsNone(re.search(pattern[5:], output, re.MULTILINE), f"{pattern}\n{whole}")
            elif match := re.compile(pattern, re.MULTILINE).search(output, position):
                position = match.end()
            else:
                self.fail(f"nothing matches {pattern} in\n{output}\nof the session\n{whole}")

    def await_line(self, process: "subprocess.Popen[str]", pattern: str) -> str:
        assert process.stdout is not None
        seen = ""
        while line := process.stdout.readline():
            if re.search(pattern, line):
                return line
            seen += line
        self.fail(f"nothing matches {pattern} in\n{seen}")

    def serve(self, *flags: Word) -> "Server":
        process = self.start(REPRISE, "replay", "-s", "0", *flags, self.trace)
        return Server(process, self.await_line(process, "^  '"))

    def connect(self, server: "Server") -> "Client":
        client = Client(server.port)
        self.addCleanup(client.socket.close)
        return client


class Server:
    def __init__(self, process: "subprocess.Popen[str]", line: str) -> None:
        self.process = process
        self.line = line
        self.words = shlex.split(line)
        self.port = int(self.words[-2].rpartition(":")[2])

    def finish(self) -> str:
        return self.process.communicate(timeout=PATIENCE)[0]


class Client:
    """Speaks the remote protocol directly."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._received = b""

    def send(self, body: str) -> None:
        encoded = body.encode("latin-1")
        self.socket.sendall(b"$%s#%02x" % (encoded, sum(encoded) % 256))

    def expect(self, pattern: bytes) -> str:
        while not (match := re.search(pattern, self._received, re.DOTALL)):
            more = self.socket.recv(1 << 16)
            if not more:
                raise EOFError("the server hung up")
            self._received += more
        self._received = self._received[match.end():]
        return match[1].decode("latin-1")

    def receive(self) -> str:
        return self.expect(rb"\$([^#]*)#..")

    def ask(self, body: str) -> str:
        self.send(body)
        return self.receive()

    def command(self, name: str, *arguments: str) -> str:
        fields = ["qRRCmd", name, "-1", *(argument.encode().hex() for argument in arguments)]
        return bytes.fromhex(self.ask(":".join(fields))).decode()

    def transfer(self, kind: str, annex: str = "") -> bytes:
        whole = b""
        while True:
            reply = self.ask(f"qXfer:{kind}:read:{annex}:{len(whole):x},fff").encode("latin-1")
            assert reply[:1] in (b"m", b"l"), reply
            whole += re.sub(rb"}(.)", lambda match: bytes([match[1][0] ^ 0x20]), reply[1:], flags=re.DOTALL)
            if reply[:1] == b"l":
                return whole

    def entry_point(self) -> int:
        words = memoryview(self.transfer("auxv")).cast("Q")
        return dict(zip(words[::2], words[1::2]))[AT_ENTRY]
