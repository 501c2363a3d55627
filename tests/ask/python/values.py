"""Prints the repr of each of some locals as JSON, and dies with them in scope, under a coroutine."""
import collections
import ctypes
import dataclasses
import enum
import json
import threading
import time
import typing


@dataclasses.dataclass
class Order:
    item: str
    sizes: list[int]
    secret: int = dataclasses.field(default=0, repr=False)
    made: typing.ClassVar[int] = 3


class Plain:
    def __init__(self) -> None:
        self.name = "plain"
        self.table = {"key": (1, 2), 7: None}


class Slotted:
    __slots__ = ("left", "right")

    def __init__(self) -> None:
        self.left = 1


class Colour(enum.Enum):
    RED = 1


class Pair(typing.NamedTuple):
    x: int
    y: float


def hold(argument: int) -> typing.Iterator[int]:
    numbers = [0, -1, 2 ** 30, -2 ** 64, 10 ** 50, 0.1, -2.0, 1e16, 1e-5, 123456.789,
               float("inf"), 1j, 1.5 - 2j]
    texts = ["", "it's", 'a "b" \'c\'', "\x1b[0m\n\t\\", "é", "日本", "😀\u200b", b"\0\xffa'", bytearray(b"xy")]
    others: list[object] = [None, True, False, ..., (), (1,), {1}, set(), frozenset([2]), {},
                            range(3), range(1, 9, 2), int, Order]
    made = [Order("tea", [1]), Colour.RED, Pair(1, 2.0), KeyError("k"), hold, len]
    loop: list[object] = [lambda: argument]
    loop.append(loop)
    holes = {number: number for number in range(9)}
    del holes[3]
    print(json.dumps({name: repr(value) for name, value in locals().items()}), flush=True)
    plain, slotted, with_dict, counts = Plain(), Slotted(), Plain(), collections.defaultdict(int, a=1)
    vars(with_dict)["extra"] = 5
    ctypes.string_at(0)
    yield len([numbers, texts, others, made, plain, slotted, counts])


async def outer() -> list[int]:
    return sorted([5], key=lambda number: next(hold(number)))


def sleeper(is_started: threading.Event) -> None:
    is_started.set()
    time.sleep(600)


STARTED = threading.Event()
threading.Thread(target=sleeper, args=[STARTED], daemon=True).start()
STARTED.wait()
outer().send(None)
