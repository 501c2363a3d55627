"""A program that dies far from its fault. docs/python.md asks about it."""
import threading
from typing import Any


class Account:
    def __init__(self, balance: int) -> None:
        self.balance = balance
        self.rate = 0.01

    def withdraw(self, amount: int) -> None:
        if amount > self.balance:
            raise ValueError(f"{amount} is too much")
        self.balance -= amount

    def interest(self) -> float:
        return self.balance * self.rate


def refresh(account: Account, settings: Any) -> None:
    account.rate = settings.get("rate")


def main() -> None:
    account = Account(100)
    thread = threading.Thread(target=refresh, args=(account, {"Rate": 0.02}))
    thread.start()
    for amount in (20, 500, 30):
        try:
            account.withdraw(amount)
        except ValueError:
            print("refused", amount)
    thread.join()
    print(account.interest())


main()
