"""Usage: failures.py CASE. Each case fails far from its fault, whose line ends with the case's name."""
import asyncio
import collections
import dataclasses
import json
import queue
import sys
import threading
import time


class Connection:
    def __init__(self):
        self.peer = "host"
        self.sent = 0

    def close(self):
        self.peer = None  # attribute


def in_thread(function, *arguments):
    thread = threading.Thread(target=function, args=arguments)
    thread.start()
    thread.join()


def attribute():
    connections = [Connection() for _ in range(5)]
    in_thread(connections[3].close)
    for _ in range(50):  # Specialised instructions are followed too.
        for connection in connections[:3]:
            connection.peer.upper()
    for connection in connections:
        connection.peer.upper()


def find(name, table):
    for key in table:
        if key == name:
            return key
    return None  # returned


def shout(prefix, word):
    return prefix + word.upper()


def returned():
    for name in ["a"] * 50 + ["c"]:
        first, second = 1, find(name, ["a", "b"])
        first, second = second, first
        shout("!", first)


SETTINGS = {"scale": 4}


def moved():
    SETTINGS["scale"] = len("")  # moved
    for number in range(100):
        SETTINGS[number] = 0
    return 10 // SETTINGS["scale"]


def removed():
    cache = {"a": 1, "b": 2}
    in_thread(lambda: cache.pop("b"))  # removed
    cache["c"] = 3
    del cache["a"]
    return cache["b"]


def queued():
    jobs = queue.Queue()

    def produce():
        for text in ("1", "22", "x"):
            job = text * 2  # queued
            jobs.put(job)

    in_thread(produce)
    while True:
        int(jobs.get())


@dataclasses.dataclass
class Item:
    name: str
    price: int


def prices(items):
    for item in items:
        yield item.price


def generated():
    items = [Item("a", 3)]
    items.append(Item("b", -4))  # generated
    items.insert(0, Item("c", 5))
    for price in prices(items):
        if price < 0:
            raise ValueError("negative")


def deleted():
    connection = Connection()
    del connection.peer  # deleted
    connection.extra = 1
    return connection.peer


def iterated():
    stock = {"a": 1, "b": 1}
    stock["b"] -= 3  # iterated
    for _, (name, count) in enumerate(stock.items()):
        assert count > 0, name


def indexed():
    row = [1, 2, 3]
    places = [0, 0]
    places[1] = len("long text")  # indexed
    return [row[place] for place, _ in zip(places, "ab")]


def parsed():
    user = json.loads('{"age": "x"}')  # parsed
    total = 0
    total += user["age"]


def closure():
    limit = 5

    def lower():
        nonlocal limit
        limit = "5"  # closure

    lower()
    return 3 < limit


def shortened():
    stack = [1, 2, 3]
    other = stack
    other.pop()  # shortened
    assert len(stack) == 3


def differing():
    row = [1, 2, 3]
    row[1] = row[0] + 40  # differing
    row[2] = 3
    assert row == [1, 2, 3]


def chained():
    text = "{" + "x"  # chained
    try:
        json.loads(text)
    except ValueError as error:
        raise RuntimeError("bad settings") from error


def awaited():
    async def fetch(key):
        await asyncio.sleep(0)
        return {"a": "b"}.get(key)  # awaited

    async def main():
        for key in "ac":
            (await fetch(key)).upper()

    asyncio.run(main())


def exited():
    errors = collections.deque()
    errors.append("bad")  # exited
    if errors:
        sys.exit(1)


def checked():
    connection = Connection()
    stage = []

    def close():
        while not stage:
            time.sleep(0.001)
        connection.peer = None  # checked
        stage.clear()

    threading.Thread(target=close).start()
    if connection.peer is not None:
        wait_for_other(stage)
        connection.peer.upper()


def wait_for_other(stage):
    stage.append(1)
    while stage:
        time.sleep(0.001)


def lost():
    connection = Connection()
    stage = []

    def count(is_slow):
        for lap in range(200):
            before = connection.sent
            if is_slow and lap == 100:
                wait_for_other(stage)
            connection.sent = before + 1  # lost

    def count_once_asked():
        while not stage:
            time.sleep(0.001)
        count(False)
        stage.clear()

    thread = threading.Thread(target=count_once_asked)
    thread.start()
    count(True)
    thread.join()
    assert connection.sent == 400


def twice():
    connection = Connection()
    connection.peer = None
    opened = []
    stage = []

    def connect(wait):
        if connection.peer is None:
            wait(stage)
            opened.append("host")
            connection.peer = object()  # twice

    def connect_once_asked():
        while not stage:
            time.sleep(0.001)
        connect(len)
        stage.clear()

    threading.Thread(target=connect_once_asked).start()
    connect(wait_for_other)
    assert len(opened) == 1


def awaited_change():
    connection = Connection()
    before = connection.sent

    def send():
        connection.sent += 2  # awaited_change

    in_thread(send)
    assert connection.sent == before + 1


if __name__ == "__main__":
    try:
        {}["swallowed"]
    except KeyError:
        globals()[sys.argv[1]]
    globals()[sys.argv[1]]()
