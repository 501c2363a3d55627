"""Passes values of every kind to one function, again and again, while classes and callers change."""
import collections
import dataclasses
import enum
import gc
import json
import os
import random
import struct
import types
import typing

LIMIT = 7


@dataclasses.dataclass
class Order:
    item: object
    secret: int = dataclasses.field(default=0, repr=False)
    shared: int = dataclasses.field(default=4, init=False)


class Plain:
    count = 0

    def __init__(self, item: object) -> None:
        self.item = item
        self.table = {"key": (1, item), 7: None}

    def method(self) -> None:
        pass


class Slotted:
    __slots__ = ("item", "unset")

    def __init__(self, item: object) -> None:
        self.item = item


class Colour(enum.Enum):
    RED = 1


class Size(enum.IntFlag):
    WIDE = 2
    TALL = 4


class Pair(typing.NamedTuple):
    item: object
    y: float


class Text(str):
    pass


class Row(tuple[int, ...]):
    pass


def same(value: object, turn: int) -> object:
    def closure() -> object:
        return value

    if turn % 2:
        return None
    return closure()  # even


def values() -> list[object]:
    deep: object = Plain(1)
    for _ in range(3):
        deep = [{"a": Order(deep)}]
    loop: list[object] = []
    loop.append(loop)
    holes = {number: str(number) for number in range(9)}
    del holes[3]
    with_dict, emptied = Plain("dict"), Plain("emptied")
    vars(with_dict)["é"] = 5
    del emptied.item
    return [0, -1, 2 ** 30, -2 ** 63, 10 ** 50, 1 << 20000, 0.5, 1j, True, None, ..., "", "it's", "é",
            "日本", "😀", "long" * 2000, Text("text"), b"\0a", bytearray(b"xy"), bytearray(), (), (1,), [],
            list(range(300)), list(range(9)), {}, holes, {1.0: 2, "key": [3]}, {"key": "item", True: 1},
            {1, "a"}, frozenset(), dict.fromkeys(range(9000)), range(1, 9, 2), int, Plain, Colour, Colour.RED,
            Size.WIDE | Size.TALL, Size(0), Pair("key", 2.0), Row([1, 2]), Order([1]), Plain(Plain(2)),
            Slotted(3), with_dict, emptied, KeyError("k", [1]), OSError(2, "no"), same, len, os,
            Plain(1).method, [].append, collections.Counter("aab"), collections.deque([1]), object(),
            types.SimpleNamespace(item=1), same.__code__, deep, [deep], loop]


def change_classes() -> None:
    kept = [Plain(0), Order(0)]
    for turn in range(40):
        Plain.count += 1
        Plain.__qualname__ = f"Plain{turn // 4}"
        dataclasses.fields(Order)[1].repr = turn % 8 < 4
        made = type(f"Made{turn // 2}", (), {"item": turn} if turn % 3 else {})
        eval(compile(f"same(kept, 0), same(made(), {turn})", f"made{turn}.py", "eval"),
             {"same": same, "kept": kept, "made": made})
        del made
        gc.collect(1)


def real(value: float) -> None:
    pass


def main() -> None:
    for turn in range(4):
        for value in values():
            same(value, turn)
    change_classes()
    draw = random.Random(1)
    reals = [struct.unpack("d", draw.randbytes(8))[0] for _ in range(200)]
    reals += [round(draw.random(), digits) * 10 ** power for digits in (1, 15, 17) for power in range(-7, 19)]
    reals += [0.0, -0.0, 5e-324, 1e-310, 100.0, 1e22, 1e23, 9007199254740993.0]
    for number in reals:
        real(number)
    print(json.dumps([repr(value) for value in reals]))


main()
