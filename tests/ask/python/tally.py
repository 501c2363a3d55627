"""A test that passes unless a thread loses the interpreter's lock at just the wrong call."""
import threading


class Tally:
    def __init__(self):
        self.count = 0

    def weight(self):
        return 1

    def add_many(self):
        for _ in range(100):
            self.count = self.count + self.weight()  # overwrites


def test_tally():
    tally = Tally()
    threads = [threading.Thread(target=tally.add_many) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert tally.count == 200


if __name__ == "__main__":
    test_tally()
