"""`ask syscalls`, with strace as the oracle."""

import re
import shutil
from typing import Any

from asking import AskingTest

Row = dict[str, Any]

# Their arguments are spelled whole, as strace does. Of other calls, only the names are compared.
EXACT = """accept4 access bind chdir close close_range connect dup dup2 dup3 epoll_create1 epoll_ctl
    epoll_wait execve exit_group fchdir fcntl fstat fsync listen lseek mkdir mmap mprotect munmap newfstatat
    openat pipe2 pread64 prlimit64 read readlink readv rename rt_sigaction rt_sigprocmask sendmsg socket
    symlink unlinkat write writev""".split()

# One depends on timing, and the recorder refuses the other.
UNCOMPARED = {"futex", "rseq"}


def steady(text: str) -> str:
    """Without what differs from run to run."""
    text = re.sub(r"0x[0-9a-f]{9,}", "ADDRESS", text)
    return re.sub(r"htons\(\d+\)", "PORT", text)


def spell(row: Row) -> str:
    result = row["result"]
    if "error" in row:
        result = ("? " if result is None else "-1 ") + row["error"]
    elif row["name"] == "mmap":
        result = hex(result)
    return steady(f"{row['name']}({', '.join(row['arguments'])}) = {'?' if result is None else result}")


def without_identity(path: str) -> str:
    """Pipes and sockets are told apart by events here, and by inodes in the kernel."""
    return re.sub(r"^pipe:.*", "pipe", re.sub(r"^(TCP|UNIX|socket):.*", "socket", path))


def by_thread(rows: list[Row]) -> list[list[Row]]:
    threads: dict[int, list[Row]] = {}
    for row in rows:
        threads.setdefault(row["tid"], []).append(row)
    return list(threads.values())


class Syscalls(AskingTest):
    def record_opening(self) -> None:
        self.program = self.compile("opening.c", "-w")
        self.record(self.program)

    def strace(self, *flags: str) -> list[list[str]]:
        """The calls of each thread, without the first exec."""
        self.need("strace")
        shutil.rmtree(self.work / "sub")
        (self.work / "data").unlink()
        self.run_command("strace", "-ff", "-qq", "-a0", "-e", "signal=none", *flags, "-o", "log",
                         self.program)
        logs = sorted(self.work.glob("log.*"), key=lambda log: int(log.suffix[1:]))
        first, *others = [log.read_text().splitlines() for log in logs]
        return [first[1:], *others]

    def test_calls_are_those_that_strace_shows(self) -> None:
        self.record_opening()
        rows = [row for row in self.ask("syscalls") if row["name"] not in UNCOMPARED]
        found = [[spell(row) if row["name"] in EXACT else row["name"] for row in thread]
                 for thread in by_thread(rows)]
        expected = []
        for lines in self.strace():
            calls = [(line.split("(")[0], steady(re.sub(r"( = .*?) \(.*\)$", r"\1", line))) for line in lines]
            expected.append([text if name in EXACT else name
                             for name, text in calls if name not in UNCOMPARED])
        self.maxDiff = None
        for ours, theirs in zip(found, expected):
            self.assertEqual(ours, theirs)
        self.assertEqual(len(found), len(expected))

    def test_paths_are_those_that_the_kernel_gives(self) -> None:
        self.record_opening()
        rows = self.ask("syscalls", "--name", "fsync")
        expected = [re.findall(r"^fsync\(\d+(?:<(.*)>)?\)", "\n".join(lines), re.M)
                    for lines in self.strace("-y")]
        for thread, paths in zip(by_thread(rows), [expected[-1], expected[0]]):
            self.assertEqual([without_identity(row["path"] or "") for row in thread],
                             [without_identity(path) for path in paths])
        child = by_thread(rows)[0]
        self.assertEqual(self.ask("syscalls", "--name", "fsync", "-p", str(child[0]["pid"])), child)
        [accepted] = self.ask("syscalls", "--name", "recvmsg")
        self.assertRegex(accepted["path"], r"^TCP:\[127.0.0.1:\d+->127.0.0.1:\d+\]$")
        self.assertIn('iov_base="ping"', accepted["arguments"][1])

    def test_filters(self) -> None:
        self.record_opening()
        rows = self.ask("syscalls")
        events = [[int(part) for part in re.split("[:.]", row["moment"])] for row in rows]
        own = [event for event in events if event[0] == rows[0]["pid"]]
        self.assertEqual(own, sorted(own))
        inner = [row for row in rows if row["path"] == str(self.work / "sub/inner")]
        self.assertEqual(self.ask("syscalls", "--path", "sub/inner"), inner)
        self.assertEqual(self.ask("syscalls", "--path", self.work / "sub/inner", "--limit", "2"), inner[:2])
        self.assertEqual(self.ask("syscalls", "--path", "nner"), [])
        self.assertEqual([row["name"] for row in self.ask("syscalls", "--path", "sub/link")],
                         ["rename", "unlinkat"])
        self.assertEqual(self.ask("syscalls", "--from", rows[20]["moment"], "--to", rows[25]["moment"]),
                         rows[20:26])
        self.assertEqual(self.ask("syscalls", "--name", "dup2,fsync", "--if", "$rdi == 20"),
                         [row for row in rows if row["name"] == "fsync" and row["arguments"] == ["20"]])
        self.assertEqual(self.ask("syscalls", "--name", "fsync", "--if", "phase == 2"),
                         [row for row in rows if row["name"] == "fsync" and row["pid"] == rows[0]["pid"]])
        # A condition on memory stops at every call, where the first question read the log.
        self.assertEqual(self.ask("syscalls", "--if", "*(long *)$rsp == *(long *)$rsp"), rows)
        self.assertEqual([row["arguments"][0] for row in self.ask("syscalls", "--name", "clock_gettime")],
                         ["CLOCK_MONOTONIC", "CLOCK_THREAD_CPUTIME_ID"])
        self.assertEqual(self.ask("print", "$rax", "--at", inner[0]["moment"])["value"], "257")
        self.assertIn(f"dup(5<{self.work}/sub/inner>) = 6\n", self.ask_text("syscalls").stdout)
        self.assertIn("did you mean 'openat'",
                      self.ask_text("syscalls", "--name", "read,opnat", status=2).stderr)
        self.assertIn("did you mean `phase`", self.ask_text("syscalls", "--if", "phaze", status=2).stderr)

    def test_a_signal_before_a_call_adds_no_row(self) -> None:
        self.record(self.compile("opening.c", "-w"), "pester", status=3)
        rows = self.ask("syscalls", "--name", "getppid,rt_sigreturn")
        self.assertEqual([row["result"] is None for row in rows if row["name"] == "getppid"], [False] * 20000)

    def test_inherited_descriptors(self) -> None:
        self.record("cat")
        self.assertEqual(self.ask("syscalls", "--name", "read")[-1]["path"], "/dev/null")

    def test_a_flight_recorder_says_what_it_does_not_know(self) -> None:
        self.record("--keep-last", "100ms", self.compile("naming.c"), "-1200")
        self.assertEqual([(row["result"], row["path"]) for row in self.ask("syscalls", "--name", "write")],
                         [(5, None)])
        self.assertIn("some descriptors have no path", self.ask_text("syscalls").stderr)

    def test_legacy_calls(self) -> None:
        program = self.compile("legacy.c")
        if self.run_command(program, status=None).returncode != 0:
            self.skipTest("the kernel has no 32-bit syscalls")
        self.record(program)
        closed, masked = self.ask("syscalls", "--name", "close,umask")[-2:]
        self.assertEqual((closed["arguments"], closed["error"]), (["77"], "EBADF"))
        self.assertEqual((masked["name"], masked["arguments"][0]), ("umask", "0x12"))
