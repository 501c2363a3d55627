"""What is measured, on which inputs, and against which targets."""

import random
import string
import subprocess
from dataclasses import replace
from pathlib import Path

from debugging import Debugging
from detection import Detection
from flight import Endurance, FlightCost, SnapshotPause
from latency import Latency
from measure import Benchmark
from opening import Opening, SnapshotCost
from overhead import Overhead, Rivals
from questions import PythonQuestions, Questions, Splitting
from redis_server import RedisJob
from runner import Program
from scaling import Scaling
from searching import Search
from stepping import Stepping

SOURCES = Path(__file__).resolve().parent / "workloads"

MAKEFILE = """\
library.so: $(patsubst %.c,%.o,$(wildcard *.c))
\tgcc -shared -o $@ $^
%.o: %.c
\tgcc -O2 -fPIC -c $<
"""

FUNCTION = """
long function_{unit}_{index}(const char *text) {{
    long sum = {seed};
    for (size_t i = 0; i < strlen(text); i++)
        sum = text[i] % {index} ? sum * 31 + text[i] : sum ^ strtol(text + i, NULL, 10);
    return printf("%ld\\n", sum);
}}
"""


def make_text(directory: Path) -> None:
    """About 2.5 MB of words, some far commoner than others, as in prose."""
    generator = random.Random(1)
    words = [
        "".join(generator.choices(string.ascii_lowercase, k=generator.randint(2, 10))) for _ in range(20_000)
    ]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    (directory / "text").write_text(" ".join(generator.choices(words, weights, k=400_000)))


def make_tree(directory: Path) -> None:
    """10,000 files of about 60 MB in all, most of them small. They compress to half."""
    generator = random.Random(1)
    for branch in range(200):
        folder = directory / "tree" / f"folder-{branch}"
        folder.mkdir(parents=True)
        for leaf in range(50):
            size = int(generator.expovariate(1 / 6000))
            (folder / f"file-{leaf}").write_bytes(generator.randbytes(size // 2).hex().encode())


def make_project(directory: Path) -> None:
    """A library of 40 small C files."""
    generator = random.Random(1)
    project = directory / "project"
    project.mkdir()
    (project / "Makefile").write_text(MAKEFILE)
    includes = "".join(f"#include <{header}.h>\n" for header in ("stdio", "stdlib", "string"))
    for unit in range(40):
        functions = (
            FUNCTION.format(unit=unit, index=index, seed=generator.getrandbits(30)) for index in range(2, 14)
        )
        (project / f"unit_{unit}.c").write_text(includes + "".join(functions))


def compile_java(directory: Path) -> None:
    subprocess.run(["javac", "-d", directory, SOURCES / "Busy.java"], check=True)


PYTHON = ["python3", str(SOURCES / "interpreter.py")]
# In MB for each native second.
COMPUTING_TRACE_RATE = 0.1
BUILDING_TRACE_RATE = 16


def workloads(programs: Path, rivals: Rivals) -> list[Benchmark]:
    copy = Program(["cp", "-a", "--reflink=never", "tree", "copy"], clean=["rm", "-rf", "copy"])
    build = Program(["make", "-s", "-j2", "-C", "project"],
                    clean=["find", "project", "-name", "*.*o", "-delete"])
    overheads = [
        Overhead("xz", Program(["xz", "-6", "-T1", "--stdout", "text"]), 1.05, 1.15, make_inputs=make_text),
        Overhead("python3", Program([*PYTHON, "mixed", "0"]), 1.05, 1.5, COMPUTING_TRACE_RATE),
        Overhead("sqlite3", Program(["sqlite3", ":memory:", f".read '{SOURCES / 'orders.sql'}'"]), 1.05, 1.5,
                 COMPUTING_TRACE_RATE),
        Overhead("cp", copy, 1.25, 0.7, make_inputs=make_tree),
        Overhead("make", build, 1.15, 1.8, BUILDING_TRACE_RATE, make_inputs=make_project),
        Overhead("node", Program(["node", str(SOURCES / "jit.js")]), 1.1, 2, baseline="one core"),
        Overhead("java", Program(["java", "-cp", ".", "Busy"]), 1.1, 2, make_inputs=compile_java,
                 baseline="one core"),
        Overhead("redis", RedisJob(40_000), 1.4, 1),
        Overhead("getppid", Program([str(programs / "getppid"), "1000000"]), 1.25, 0.2),
        Overhead("true", Program(["/bin/true"]), 4, 25, repeats=20),
    ]
    return [replace(each, rivals=rivals, is_thorough=True) for each in overheads]


def hard_cases(programs: Path) -> list[Benchmark]:
    return [
        Overhead("clock_gettime", Program([str(programs / "clocks"), "clock_gettime", "2000000"]), 4, 3),
        Overhead("rdtsc", Program([str(programs / "clocks"), "rdtsc", "2000000"]), 8),
        Overhead("handover", Program([str(programs / "handover"), "20000"]), 10, baseline="one core"),
        Search("search-python3", [*PYTHON, "mixed"], 1.5),
        Search("search-python3-empty", [*PYTHON, "empty"], 15),
        Search("search-atomic-loop", [str(programs / "atomic_loop")], 15),
    ]


def latencies(program: Path) -> list[Benchmark]:
    untracked = ("--without", "userfaultfd")
    return [
        Latency("latency-wake", program, ("wake", "1024", "little"), 25),
        Latency("latency-signal", program, ("signal", "1024", "little"), 25),
        Latency("latency-profile", program, ("profile", "1024", "little"), 10),
        Latency("latency-all", program, ("wake", "1024", "all"), 500, seconds=10),
        Latency("latency-10GiB", program, ("wake", "10240", "little"), 25),
        Latency("latency-untracked", program, ("wake", "1024", "little"), 25, untracked),
    ]


def all_benchmarks(build: Path, rivals: Rivals) -> list[Benchmark]:
    programs = build / "bench" / "workloads"
    return [
        *workloads(programs, rivals),
        *hard_cases(programs),
        *latencies(programs / "latency"),
        Scaling("scale-events", [str(programs / "getppid")], 300_000, is_weighed=True),
        *(Scaling(f"scale-{kind}", [str(programs / "scale"), kind], 100)
          for kind in ("threads", "processes")),
        *(Scaling(f"scale-maps-{kind}", [str(programs / "mappings"), kind], size)
          for kind, size in [("private", 6000), ("file", 6000), ("shared", 900)]),
        Questions("ask", programs / "asked"),
        PythonQuestions("ask-python", SOURCES / "interpreter.py"),
        Splitting("ask-long", programs / "asked"),
        *(Detection(f"races-{kind}", [str(programs / "threaded"), kind, "100"])
          for kind in ("grid", "table", "sort")),
        Detection("races-xz", ["xz", "-3", "-T2", "--block-size=600000", "--stdout", "text"], make_text),
        Stepping("reverse-next"),
        Debugging("gdb", programs / "debugged"),
        Opening("opening"),
        SnapshotCost("snapshot-cost", RedisJob(600_000)),
        FlightCost("flight-cost", RedisJob(150_000), "32M"),
        SnapshotPause("flight-pause"),
        Endurance("flight-ten-minutes", 600, 64),
    ]
