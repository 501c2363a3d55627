"""Usage: check_layers.py SRC [BUILD]

Checks that no source file depends on a layer above its own, or on itself by way of others. A module is the
files that share a name, and a layer is a directory. A dependency is an include or, given a build directory, a
symbol that one object file takes from another.
"""
import graphlib
import re
import subprocess
import sys
from pathlib import Path
from typing import Iterator, NamedTuple, Optional

CORE = ["core/base", "core/format", "core/channel"]
RECORDER = ["base", "turns", "memory", "async", "code", "space", "signals", "tracing", "syscalls",
            "snapshots", "policy", "lifecycle", ""]
HOST = CORE + ["host/base", "host/process", "host/pages", "host/trace", "host/library"]
RECORD = ["record/code", "record/channel", "record/tracing",
          "record/supervisor", "record/attach", "record", "hunt", "doctor"]
REPLAY = ["translate", "replay/engine", "replay/apply", "replay/observe", "replay/states", "replay",
          "timeline", "symbols", "values", "languages", "session", "ask/engine", "ask/profile",
          "ask/syscalls", "ask/python", "ask", "why/past", "why/python", "why", "races", "aim", "gdb", "dap"]

# Each stack lists layers from the lowest up. A layer may use those below it in some stack, and no others. So
# guest and host meet only in core, and record and replay only in the trace.
STACKS = [
    CORE + [f"guest/recorder/{name}".rstrip("/") for name in RECORDER],
    CORE + ["guest/stub"],
    CORE + ["guest/vdso"],
    HOST + [f"host/{name}" for name in RECORD] + ["host/cli"],
    HOST + [f"host/{name}" for name in REPLAY] + ["host/cli"],
    CORE + ["host/base", "host/mcp", "host/cli"],
]

# What a layer must not use even though it is below.
APART = {
    "host/translate": ["core/format", "host/pages", "host/trace", "host/library"],
    "host/symbols": [f"host/{name}" for name in REPLAY[:REPLAY.index("symbols")]],
    "host/languages": [f"host/{name}" for name in REPLAY[:REPLAY.index("symbols")]],
    "host/values": [f"host/{name}" for name in REPLAY[:REPLAY.index("symbols")]],
}

INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')


class Dependency(NamedTuple):
    user: str
    used: str
    place: str


def module_of(path: str) -> str:
    return path.split(".")[0]


def layer_of(module: str) -> str:
    return module.rpartition("/")[0]


def includes(source: Path) -> Iterator[Dependency]:
    for path in sorted(source.rglob("*")):
        if path.suffix in (".c", ".h", ".S", ".ld"):
            name = str(path.relative_to(source))
            for number, line in enumerate(path.read_text().splitlines(), 1):
                if match := INCLUDE.match(line):
                    yield Dependency(module_of(name), module_of(match[1]), f"{name}:{number}")


def references(source: Path, build: Path, targets: list[str]) -> Iterator[Dependency]:
    """Among the objects of targets that are linked together. Those of deleted files are passed over."""
    objects = {}
    for target in targets:
        directory = build / "CMakeFiles" / f"{target}.dir" / "src"
        for path in directory.rglob("*.o"):
            name = str(path.relative_to(directory).with_suffix(""))
            if (source / name).exists():
                objects[str(path)] = module_of(name)
    if not objects:
        sys.exit(f"{build} has no objects of {targets[0]}; run make first")
    listing = subprocess.run(["nm", "--extern-only", "--portability", "--print-file-name", *objects],
                             check=True, capture_output=True, text=True).stdout
    rows = [(objects[path], *rest.split()[:2])
            for path, _, rest in (line.rpartition(": ") for line in listing.splitlines())]
    owners = {symbol: module for module, symbol, kind in rows if kind != "U"}
    for module, symbol, kind in rows:
        if kind == "U" and symbol in owners:
            yield Dependency(module, owners[symbol], f"{module}, by {symbol}")


def complaint(dependency: Dependency) -> Optional[str]:
    user, used = layer_of(dependency.user), layer_of(dependency.used)
    for layer in (user, used):
        if not any(layer in stack for stack in STACKS):
            return f"'{layer}' is no layer; write the path from src/, or list it in {Path(__file__).name}"
    is_below = any(used in stack[:stack.index(user) + 1] for stack in STACKS if user in stack)
    return None if is_below and used not in APART.get(user, []) else f"{user} may not use {used}"


def check(dependencies: list[Dependency]) -> Iterator[str]:
    graph: dict[str, set[str]] = {}
    for dependency in dependencies:
        if problem := complaint(dependency):
            yield f"{dependency.place}: {problem}"
        elif dependency.user != dependency.used:
            graph.setdefault(dependency.user, set()).add(dependency.used)
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            yield "a circle: " + " uses ".join(circle)
            graph[circle[0]].remove(circle[1])


def main(arguments: list[str]) -> int:
    if len(arguments) not in (1, 2):
        sys.exit(__doc__)
    source = Path(arguments[0])
    dependencies = list(includes(source))
    for build in arguments[1:]:
        for targets in (["recorder", "guest_core"], ["stub", "guest_core"], ["reprise", "host"]):
            dependencies += references(source, Path(build), targets)
    problems = list(check(dependencies))
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
