# shellcheck shell=bash
# A timer ends python's empty loop, whose registers and stack are the same on every lap.

cat >loop.py <<'END'
import signal

def ring(number, frame):
    raise TimeoutError

signal.signal(signal.SIGALRM, ring)
i = 0
try:
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    for i in range(10**9):
        pass
except TimeoutError:
    print("stopped at", i)
END

round_trip exit=0 python3 loop.py
expect_line record '^stopped at [0-9]+$'
