"""Usage: oracle.py PROGRAM

Runs a program under sys.settrace, and prints as JSON its lines, calls and exceptions.
"""
import collections
import dis
import inspect
import json
import runpy
import sys
import threading
from types import FrameType
from typing import Any

PROGRAM = sys.argv.pop(1)
LINES: collections.Counter[int] = collections.Counter()
CALLS: list[dict[str, Any]] = []
FRAMES: dict[FrameType, dict[str, Any]] = {}
EXCEPTIONS: list[list[object]] = []
SEEN: list[BaseException] = []


def trace(frame: FrameType, event: str, argument: Any) -> Any:
    code = frame.f_code
    if code.co_filename != PROGRAM:
        return None
    if event == "line":
        LINES[frame.f_lineno] += 1
    elif event == "call" and frame not in FRAMES:
        names = inspect.getargs(code)
        arguments = {name: repr(frame.f_locals[name])
                     for name in [*names.args, names.varargs, names.varkw] if name}
        FRAMES[frame] = {"name": code.co_name, "arguments": arguments, "result": None}
        CALLS.append(FRAMES[frame])
    elif event == "return" and "RETURN" in dis.opname[code.co_code[frame.f_lasti]]:
        FRAMES[frame]["result"] = repr(argument)
    elif event == "exception" and argument[1] not in SEEN and "Stop" not in argument[0].__name__:
        SEEN.append(argument[1])
        EXCEPTIONS.append([argument[0].__name__, str(argument[1]), frame.f_lineno])
    return trace


threading.settrace(trace)
sys.settrace(trace)
runpy.run_path(PROGRAM)
sys.settrace(None)
json.dump({"lines": LINES, "calls": CALLS, "exceptions": EXCEPTIONS}, sys.stdout)
