"""A little of each kind of Python's control flow. With an argument it dies of an exception."""
import asyncio
import sys
import threading
from typing import Iterator

PRICES = {"tea": 3, "cake": 5}  # first


class Till:
    def __init__(self) -> None:
        self.total = 0
        self.sold: list[str] = []

    def ring(self, item: str, count: int) -> int:
        price = PRICES[item]  # price
        cost = price * count  # cost
        paid = cost  # paid
        self.total += max(paid,  # add
                          count)  # second half
        self.sold.append(item)  # sold
        return self.total  # rung


def fibonacci(n: int) -> int:
    if n < 2:  # test
        return n
    total = fibonacci(n - 1) + fibonacci(n - 2)  # recur
    return total  # summed


def orders() -> Iterator[str]:
    yield "tea"
    yield "soup"


def serve(till: Till) -> None:
    for item in orders():
        try:
            till.ring(item, 1)
        except KeyError:
            continue


async def brew(name: str) -> str:
    await asyncio.sleep(0)  # wait
    return name  # brewed


async def brew_both() -> None:
    await asyncio.gather(brew("one"), brew("two"))


def close(till: Till) -> None:
    import receipt
    print(receipt.line(till.total), file=sys.stderr)  # print


def main() -> None:
    for _ in range(4):
        till = Till()
    for turn in range(12):
        till.ring("cake", turn)  # warm
    serve(till)  # serve
    fibonacci(12)  # fibonacci
    thread = threading.Thread(target=close, args=[till])  # thread
    thread.start()
    thread.join()
    asyncio.run(brew_both())
    if sys.argv[1:]:  # last
        till.ring(sys.argv[1], 1)


main()
