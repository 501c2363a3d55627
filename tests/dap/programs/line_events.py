"""Usage: line_events.py PROGRAM

Runs a program under sys.settrace, and prints as JSON the lines that its main thread begins, each with the
lines of the program's frames that are outside it.
"""
import json
import runpy
import sys
from types import FrameType
from typing import Any, Optional

PROGRAM = sys.argv.pop(1)
EVENTS: list[list[int]] = []


def lines_of(frame: Optional[FrameType]) -> list[int]:
    if frame is None:
        return []
    return [frame.f_lineno] * (frame.f_code.co_filename == PROGRAM) + lines_of(frame.f_back)


def trace(frame: FrameType, event: str, argument: Any) -> Any:
    if frame.f_code.co_filename != PROGRAM:
        return None
    if event == "line":
        EVENTS.append(lines_of(frame))
    return trace


sys.settrace(trace)
runpy.run_path(PROGRAM)
sys.settrace(None)
json.dump(EVENTS, sys.stdout)
