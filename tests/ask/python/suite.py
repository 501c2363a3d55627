"""Usage: suite.py DIRECTORY FINDINGS PYTEST-ARGUMENT...

Runs pytest. Unless FINDINGS is -, it does so under sys.settrace, and writes there as JSON the lines, calls
and exceptions of the files in DIRECTORY.
"""
import collections
import dis
import inspect
import json
import runpy
import sys
import threading
from types import FrameType
from typing import Any, Optional

DIRECTORY, FINDINGS = sys.argv.pop(1), sys.argv.pop(1)
LINES: collections.Counter[str] = collections.Counter()
CALLS: list[list[object]] = []
EXCEPTIONS: list[list[object]] = []
RETURNS = [number for name, number in dis.opmap.items() if name in ("RETURN_VALUE", "RETURN_CONST")]


def simple(value: object) -> str:
    """A repr that runs none of the program's code, and is the same in every run."""
    is_simple = value is None or type(value) is bool or (type(value) is int and abs(value) < 10 ** 6)
    return repr(value) if is_simple else "*"


def trace(frame: FrameType, event: str, argument: Any) -> Any:
    code = frame.f_code
    if frame.f_trace is not None or not code.co_filename.startswith(DIRECTORY):
        return frame.f_trace
    names = inspect.getargs(code).args
    result: list[Optional[str]] = [None]
    CALLS.append([code.co_name, {name: simple(frame.f_locals[name]) for name in names}, result])

    def trace_frame(frame: FrameType, event: str, argument: Any) -> Any:
        if event == "line" and frame.f_lineno:
            LINES[f"{code.co_filename}:{frame.f_lineno}"] += 1
        elif event == "return" and code.co_code[frame.f_lasti] in RETURNS:
            result[0] = simple(argument)
        elif event == "exception" and argument[2] is not None and argument[2].tb_next is None:
            EXCEPTIONS.append([argument[0].__name__, code.co_filename, frame.f_lineno])
        return trace_frame

    return trace_frame


if FINDINGS != "-":
    threading.settrace(trace)
    sys.settrace(trace)
try:
    runpy.run_module("pytest", run_name="__main__")
finally:
    sys.settrace(None)
    if FINDINGS != "-":
        with open(FINDINGS, "w") as file:
            json.dump({"lines": LINES, "calls": CALLS, "exceptions": EXCEPTIONS}, file)
