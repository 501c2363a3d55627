"""For mypy: the part of gdb's Python API that reprise_commands.py uses. The module exists only inside gdb."""

from collections.abc import Callable, Sequence
from typing import Generic, Literal, TypeVar, overload

_Listener = TypeVar("_Listener")

BP_BREAKPOINT: int
COMMAND_RUNNING: int
COMMAND_STATUS: int
COMPLETE_EXPRESSION: int
COMPLETE_NONE: int
TYPE_CODE_PTR: int
TYPE_CODE_REF: int

class error(RuntimeError): ...
class MemoryError(error): ...
class GdbError(Exception): ...
class InferiorCallPreEvent: ...

class Command:
    def __init__(self, name: str, command_class: int, completer_class: int) -> None: ...

class Field:
    name: str | None
    bitpos: int
    bitsize: int

class Type:
    code: int
    sizeof: int
    def fields(self) -> list[Field]: ...
    def strip_typedefs(self) -> Type: ...

class Value:
    address: Value | None
    type: Type
    def __int__(self) -> int: ...
    def __getitem__(self, field: Field) -> Value: ...
    def dereference(self) -> Value: ...
    def referenced_value(self) -> Value: ...

class Breakpoint:
    enabled: bool
    expression: str | None
    type: int

class InferiorThread:
    ptid: tuple[int, int, int]
    def is_stopped(self) -> bool: ...

class Symtab:
    filename: str

class Symtab_and_line:
    symtab: Symtab | None
    line: int

class Frame:
    def find_sal(self) -> Symtab_and_line: ...
    def name(self) -> str | None: ...
    def pc(self) -> int: ...

class EventRegistry(Generic[_Listener]):
    def connect(self, listener: _Listener) -> None: ...

class _Events:
    before_prompt: EventRegistry[Callable[[], None]]
    inferior_call: EventRegistry[Callable[[object], None]]

events: _Events

@overload
def execute(command: str) -> None: ...
@overload
def execute(command: str, *, to_string: Literal[True]) -> str: ...
def breakpoints() -> Sequence[Breakpoint]: ...
def newest_frame() -> Frame: ...
def parameter(name: str) -> object: ...
def parse_and_eval(expression: str) -> Value: ...
def post_event(event: Callable[[], None]) -> None: ...
def selected_thread() -> InferiorThread | None: ...
