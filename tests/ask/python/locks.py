"""Usage: locks.py Lock|RLock. Two threads take two locks in opposite orders, until the alarm ends it."""
import signal
import sys
import threading


class Account:
    def __init__(self):
        self.lock = getattr(threading, sys.argv[1])()


def transfer(source, target, ready):
    with source.lock:  # holds
        ready.wait()
        target.lock.acquire()  # wants


def refund(payer, payee, ready):
    with payer.lock:
        pass
    payer.lock.acquire()  # holds too
    ready.wait()
    signal.setitimer(signal.ITIMER_REAL, 0.5)
    with payee.lock:  # wants too
        pass


first, second = Account(), Account()
barrier = threading.Barrier(2)
threads = [threading.Thread(target=transfer, args=(first, second, barrier)),
           threading.Thread(target=refund, args=(second, first, barrier))]
for thread in threads:
    thread.start()
threads[0].join()
