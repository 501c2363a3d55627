# shellcheck shell=bash
# A release's traces of threads and signals replay. These hold fingerprints, which today's replay must find again.

# shellcheck source=tests/releases/support.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support.sh"

replay_programs 'signal thread'

cat >loop.py <<'END'
import signal, threading
laps, rings = [0, 0], []
def spin(index):
    while len(rings) < 5:
        laps[index] += 1
signal.signal(signal.SIGALRM, lambda *_: rings.append(tuple(laps)))
signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
other = threading.Thread(target=spin, args=(1,))
other.start()
spin(0)
signal.setitimer(signal.ITIMER_REAL, 0)
other.join()
print(rings)
END
as_released record python3 -IS loop.py
expect_outcome record exit=0
expect_replay "$TRACE"
expect_same_description "$TRACE"
expect_line dump '"stop": ?"fingerprint"'
expect_line dump SIGALRM
