"""Goes through Python's kinds of control flow, often enough for the interpreter to specialise them."""
import asyncio
import sys
import threading
from typing import Any, AsyncIterator, Generator, Iterator, Literal


class Account:
    def __init__(self, balance: int) -> None:
        self.balance = balance

    def withdraw(self, amount: int, *notes: str, fee: int = 0, **more: int) -> int:
        if amount > self.balance:
            raise ValueError(f"{amount} is too much")
        left = self.balance - amount
        total = left
        self.balance = total - fee  # stored
        return self.balance

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name)


class Guard:
    def __init__(self, swallows: bool) -> None:
        self.swallows = swallows

    def __enter__(self) -> None:
        pass

    def __exit__(self, *details: object) -> bool:
        return self.swallows


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def loops(count: int) -> list[int]:
    while count > 12:
        count -= 1
        if count % 2:
            continue
    found = []
    for number in range(count):
        if number == 7:
            break
        square = number * number
        found.append(square)  # appended
    else:
        found.append(-1)
    while count: count -= 1  # noqa: E701
    return [each
            for each in found if each % 2] + [sum(each for each in found)]


def count_down(start: int) -> Generator[int, None, str]:
    while start:
        yield start
        start -= 1
    return "done"


def delegate(start: int) -> Iterator[int]:
    word = yield from count_down(start)
    yield len(word)


def closure(base: int) -> int:
    def add(more: int) -> int:
        return base + more
    return add(1)


def never_called() -> Literal[1]:
    return 1


def failures(account: Account) -> None:
    try:
        try:
            account.withdraw(10 ** 6)
        finally:
            closure(1)
    except KeyError:
        pass
    except ValueError:  # catches ValueError
        pass
    try:
        with Guard(False):
            {"a": 1}["b"]
    except:  # noqa: E722, catches KeyError
        pass
    with Guard(True):  # catches ZeroDivisionError
        print(1 / (account.balance * 0))
    hasattr(account, "missing")  # catches AttributeError
    try:
        try:
            open("/no/such/file")
        except OSError:  # catches FileNotFoundError
            raise
    except Exception as error:  # catches FileNotFoundError
        str(error)


async def ticks(count: int) -> AsyncIterator[int]:
    for tick in range(count):
        await asyncio.sleep(0)
        yield tick


async def gather(count: int) -> int:
    total = 0
    async for tick in ticks(count):
        total += tick
    return total


def main() -> None:
    account = Account(1000)
    for turn in range(20):
        account.withdraw(turn, "a", fee=1, tip=2)
        loops(turn)
        list(delegate(turn % 3))
        failures(account)
    thread = threading.Thread(target=fibonacci, args=[8])
    thread.start()
    thread.join()
    asyncio.run(gather(12))
    if sys.argv[1:] == ["fail"]:
        raise RuntimeError("the end", 2)


main()
