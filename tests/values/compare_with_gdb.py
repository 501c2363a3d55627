"""Runs inside gdb, and compares its values with those of probe.c.

The environment gives PROBE and SOURCE. Comments in the source say what to compare:

    print: A ; B    these expressions and their types, and all variables, in the caller of `checkpoint`
    known: A => V   an expression that gdb lacks or spells otherwise, with a pattern for its value
    result: F G     what these functions return
    step: F N       all variables of all frames, for N instructions from the start of F
"""

import os
import re
import subprocess
from pathlib import Path

import gdb

REGISTERS = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15 rip eflags fs_base gs_base".split()
OPTIMISED_OUT = "<optimized out>"


def directives(name: str) -> list[str]:
    return re.findall(rf"\b{name}: (.*?)(?: \*/)?$", Path(os.environ["SOURCE"]).read_text(), re.MULTILINE)


def spell(value: gdb.Value) -> str:
    try:
        value.fetch_lazy()
        text = value.format_string(raw=True, static_members=False, deref_refs=True)
    except gdb.error as error:
        return spell_error(error)
    # Our symbols have no version, and no parameters.
    text = re.sub(r"(0x\w+ <[^(\s]+)\(.*?\)( const)?(?=(\+\d+)?>)", r"\1", text)
    return re.sub(r"@+GLIBC[_\d.]+", "", text)


def spell_error(error: gdb.error) -> str:
    return OPTIMISED_OUT if "optimized out" in str(error) else f"<error: {error}>"


def plainly(text: str) -> str:
    """Without the differences in how the two say that something is not known."""
    text = re.sub(r"^(@0x\w+: <error|<error reading variable):", "<error:", text)
    text = text.replace("<synthetic pointer>", OPTIMISED_OUT)
    return OPTIMISED_OUT if re.fullmatch(rf"(\w+ = |[{{}}, ]|{OPTIMISED_OUT})+", text) else text


class Comparison:
    def __init__(self) -> None:
        pid = gdb.selected_inferior().pid
        memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
        self.probe = subprocess.Popen([os.environ["PROBE"], str(pid), str(memory)], pass_fds=[memory],
                                      stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
        self.differences: dict[str, str] = {}
        self.compared = self.known = 0

    def ask(self, question: str) -> list[list[str]]:
        assert self.probe.stdin and self.probe.stdout
        print(question, file=self.probe.stdin, flush=True)
        rows = []
        while line := self.probe.stdout.readline().rstrip("\n"):
            rows.append(line.split("\t"))
        return rows

    def frames(self) -> list[tuple[int, gdb.Frame]]:
        """gdb's, each with our number for it. At the start of an inlined call, gdb has fewer."""
        newest = gdb.newest_frame()
        words = [int(newest.read_register(name)) for name in REGISTERS]
        vectors = [newest.read_register(f"xmm{number}")["v2_int64"] for number in range(16)]
        words += [int(vector[half]) for vector in vectors for half in (0, 1)]
        ours = [int(row[0]) for row in self.ask("at " + " ".join(str(word % 2**64) for word in words))]
        theirs = [newest]
        while older := theirs[-1].older():
            theirs.append(older)
        numbers = {pc: [number for number, own in enumerate(ours) if own == pc] for pc in ours}
        pairs = [(numbers[frame.pc()].pop(), frame) for frame in reversed(theirs) if numbers.get(frame.pc())]
        return pairs[::-1]

    def check(self, what: str, ours: str, theirs: str) -> None:
        self.compared += 1
        self.known += theirs != OPTIMISED_OUT
        if plainly(ours) != plainly(theirs):
            self.differences.setdefault(what, f"at {gdb.newest_frame().pc():#x}: {ours}\n    gdb: {theirs}")

    def compare_variables(self) -> None:
        for number, frame in self.frames():
            symtab = frame.find_sal().symtab
            if symtab is None or os.path.basename(symtab.filename) != os.path.basename(os.environ["SOURCE"]):
                continue
            # clang leaves variables in registers that a call may change, and gdb believes it.
            if "clang" in symtab.producer and frame.pc() != gdb.newest_frame().pc():
                continue
            frame.select()
            ours = {row[0]: row[1] for row in self.ask(f"variables {number}")}
            theirs: dict[str, str] = {}
            block: gdb.Block | None = frame.block()
            while block is not None:
                for symbol in block:
                    if symbol.is_variable or symbol.is_argument or symbol.is_constant:
                        theirs.setdefault(symbol.name, spell(symbol.value(frame)))
                block = None if block.function else block.superblock
            for name in ours.keys() | theirs.keys():
                both = ours.get(name, OPTIMISED_OUT), theirs.get(name, OPTIMISED_OUT)
                self.check(f"{frame.name()}: {name}", *both)

    def compare_expressions(self) -> None:
        number, frame = self.frames()[1]
        frame.select()
        for text in (text for line in directives("print") for text in line.split(" ; ")):
            _, value, type_name, _ = self.ask(f"print {number} {text}")[0]
            try:
                theirs = gdb.parse_and_eval(text)
            except gdb.error as error:
                self.check(text, value, spell_error(error))
                continue
            self.check(text, value, spell(theirs))
            # gdb's sizeof gives an int, and it knows an array's length before it names the type.
            if not text.startswith("sizeof") and "variable length" not in type_name:
                self.check(f"whatis {text}", type_name, str(theirs.type))
        for text, pattern in (line.split(" => ") for line in directives("known")):
            value = self.ask(f"print {number} {text}")[0][1]
            self.check(text, pattern if re.fullmatch(pattern, value) else value, pattern)

    def compare_result(self, function: str) -> None:
        self.frames()
        self.ask("expect 0")
        gdb.newest_frame().select()
        gdb.execute("finish", to_string=True)
        self.frames()
        self.check(f"{function}()", self.ask("result 0")[0][1], spell(gdb.history(0)))


def run_to(location: str) -> None:
    gdb.Breakpoint(location, temporary=True)
    gdb.execute("continue", to_string=True)


def main() -> None:
    gdb.execute("start", to_string=True)
    comparison = Comparison()
    run_to("checkpoint")
    if not os.environ["SOURCE"].endswith(".rs"):  # gdb 13 crashes on the enums of a newer Rust
        comparison.compare_variables()
    comparison.compare_expressions()
    for function in " ".join(directives("result")).split():
        run_to(function)
        comparison.compare_result(function)
    for function, count in (line.split() for line in directives("step")):
        run_to(function)
        for _ in range(int(count)):
            comparison.compare_variables()
            gdb.execute("stepi", to_string=True)
    comparison.probe.communicate()
    for what, difference in comparison.differences.items():
        print("DIFFERENT", what, difference)
    print(f"COMPARED {comparison.compared} values, {comparison.known} of them known, "
          f"{len(comparison.differences)} differences, probe {comparison.probe.returncode}")


main()
