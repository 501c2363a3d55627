"""Runs inside gdb, and compares its stacks and breakpoints with those of probe.c.

The environment gives PROBE, and the FUNCTIONS and SOURCE_LINES to compare. From each call of
STOP_AT, the stacks are compared for STEPS instructions.
"""

import os
import re
import subprocess
from typing import Iterator

import gdb

REGISTERS = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15 rip".split()
PAGE_BYTES = 4096

Frame = tuple[int, str, str, int]

probe = subprocess.Popen([os.environ["PROBE"]], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
differences: list[str] = []


def read_memory(address: int, size: int) -> bytes:
    for length in size, min(size, -address % PAGE_BYTES):
        try:
            return bytes(gdb.selected_inferior().read_memory(address, length))
        except gdb.MemoryError:
            pass
    return b""


def ask(question: str) -> list[list[str]]:
    assert probe.stdin and probe.stdout
    rows = []
    probe.stdin.write(question.encode() + b"\n")
    probe.stdin.flush()
    while line := probe.stdout.readline().decode().rstrip("\n"):
        if line.startswith("read "):
            memory = read_memory(*map(int, line.split()[1:]))
            probe.stdin.write(b"%d\n" % len(memory) + memory)
            probe.stdin.flush()
        else:
            rows.append(line.split("\t"))
    return rows


def without_parameters(name: str) -> str:
    """gdb leaves them on the names that it cannot parse."""
    head = name.removesuffix(" const")
    depth = 0
    for index in reversed(range(len(head) if head.endswith(")") else 0)):
        depth += (head[index] == ")") - (head[index] == "(")
        if depth == 0:
            return name if head[:index].endswith("operator") else head[:index]
    return name


def gdb_frames() -> Iterator[Frame]:
    frame: gdb.Frame | None = gdb.newest_frame()
    while frame is not None:
        where = frame.find_sal()
        if frame.type() == gdb.SIGTRAMP_FRAME:
            yield frame.pc(), "<signal handler called>", "", 0
        else:
            file = os.path.basename(where.symtab.filename) if where.symtab else ""
            yield frame.pc(), without_parameters(frame.name() or ""), file, where.line
        frame = None if frame.name() == "main" else frame.older()


def compare_stacks() -> None:
    newest = gdb.newest_frame()
    values = " ".join(str(int(newest.read_register(name)) % 2**64) for name in REGISTERS)
    theirs = list(gdb_frames())
    ours = []
    for pc, name, file, line, is_tail_caller in ask(f"stack {values}"):
        frame = int(pc), name, os.path.basename(file), int(line)
        # gdb 13 misses clang's tail calls, and the function that a tail caller was inlined into.
        if is_tail_caller == "0" or frame in theirs:
            ours.append(frame)
    # At the start of an inlined call, gdb makes believe that it has not been entered yet.
    while len(ours) > len(theirs) and ours[0][0] == ours[1][0]:
        del ours[0]
    if ours != theirs:
        only_ours = [frame for frame in ours if frame not in theirs]
        differences.append(f"stack: {only_ours}, gdb: {[frame for frame in theirs if frame not in ours]}")


def compare_breakpoint(location: str, question: str) -> None:
    point = gdb.Breakpoint(location)
    listing = gdb.execute(f"info breakpoints {point.number}", to_string=True)
    point.delete()
    addresses = [int(address, 16) for address in re.findall(r" y +(0x[0-9a-f]+)", listing)]
    theirs = sorted(address for address in addresses if gdb.solib_name(address) is None)
    ours = sorted(int(body) for _, body in ask(question))
    if ours != theirs or not ours:
        differences.append(f"{location}: {[hex(a) for a in ours]}, gdb: {[hex(a) for a in theirs]}")


def is_running() -> bool:
    return gdb.selected_inferior().pid != 0


def main() -> None:
    gdb.execute("handle SIGUSR1 nostop noprint")
    gdb.execute("start")
    ask(f"process {gdb.selected_inferior().pid}")
    for function in os.environ.get("FUNCTIONS", "").split():
        compare_breakpoint(function, f"function {function}")
    for location in os.environ.get("SOURCE_LINES", "").split():
        file, line = location.split(":")
        compare_breakpoint(location, f"line {line} {file}")
    gdb.Breakpoint(os.environ["STOP_AT"])
    compared = 0
    while is_running():
        for _ in range(int(os.environ["STEPS"])):
            if not is_running() or list(gdb_frames())[-1][1] != "main":
                break
            compare_stacks()
            compared += 1
            gdb.execute("stepi", to_string=True)
        gdb.execute("continue", to_string=True)
    probe.communicate()
    for difference in differences:
        print("DIFFERENT", difference)
    print(f"COMPARED {compared} stacks, {len(differences)} differences, probe {probe.returncode}")


main()
