"""What is measured, on which inputs, and against which targets."""

import random
import string
from pathlib import Path

from debugging import Debugging
from measure import Benchmark, Overhead, Search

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
    """A library of 30 small C files."""
    generator = random.Random(1)
    project = directory / "project"
    project.mkdir()
    (project / "Makefile").write_text(MAKEFILE)
    includes = "".join(f"#include <{header}.h>\n" for header in ("stdio", "stdlib", "string"))
    for unit in range(30):
        functions = (
            FUNCTION.format(unit=unit, index=index, seed=generator.getrandbits(30)) for index in range(2, 14)
        )
        (project / f"unit_{unit}.c").write_text(includes + "".join(functions))


def all_benchmarks(build: Path) -> list[Benchmark]:
    programs = build / "bench" / "workloads"
    python = ["python3", str(SOURCES / "interpreter.py")]
    compute = str(programs / "compute")
    return [
        Overhead("xz", ["xz", "-6", "-T1", "--stdout", "text"], 1.1, 4, make_inputs=make_text),
        Overhead("python3", [*python, "mixed", "0"], 1.1, 4),
        Overhead("sqlite3", ["sqlite3", "database", f".read '{SOURCES / 'orders.sql'}'"], 1.1, 4,
                 clean=["rm", "-f", "database"]),
        Overhead("cp", ["cp", "-a", "--reflink=never", "tree", "copy"], 2,
                 make_inputs=make_tree, clean=["rm", "-rf", "copy"]),
        Overhead("make", ["make", "-s", "-j2", "-C", "project"], 2,
                 make_inputs=make_project, clean=["find", "project", "-name", "*.*o", "-delete"]),
        Overhead("getppid", [str(programs / "getppid")]),
        Overhead("true", ["/bin/true"], repeats=20),
        Overhead("threads-10MiB", [compute, "2", "10", "0"], 1.15, one_core=True, times_itself=True),
        Overhead("threads-1GiB", [compute, "2", "1024", "0"], 1.15, one_core=True, times_itself=True),
        # Within 2x, the program gets most of the CPU.
        Overhead("timer-1GiB", [compute, "1", "1024", "10000"], 2, times_itself=True),
        Search("search-python3", [*python, "mixed"], 1.5),
        Search("search-python3-empty", [*python, "empty"], 15),
        Search("search-atomic-loop", [str(programs / "atomic_loop")], 15),
        Debugging("gdb", build / "reprise", programs / "debugged"),
    ]
