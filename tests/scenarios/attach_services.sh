# shellcheck shell=bash disable=SC2154 # The harness sets $service.
# Real programs, at work, are attached to and released RUNS times over. `make soak` runs this too.

# go_round: the service answers before, during and after each recording, and each replays.
go_round() {
    local round
    ask first
    for ((round = 0; round < ${RUNS:-2}; round++)); do
        attach recorder "$service"
        ask "during-$round"
        detach recorder TERM
        ask "after-$round"
        expect_partial_replay "$TRACE" service.out
        expect_line replay "^during-$round:"
    done
}

# Each lets itself be traced, for a machine on which Yama would not.
cat >traceable.py <<'END'
import ctypes, os, sys
ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_ulong(-1), 0, 0, 0)
os.execvp(sys.argv[1], sys.argv[1:])
END

cat >service.py <<'END'
import hashlib, random, signal, sys, threading, time
def work():
    while True:
        sorted(random.random() for _ in range(2000))
        time.sleep(0.001)
threading.Thread(target=work, daemon=True).start()
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
for line in sys.stdin:
    print(f'{line.strip()}: {time.time()} {hashlib.sha256(random.randbytes(9)).hexdigest()}', flush=True)
signal.setitimer(signal.ITIMER_REAL, 0)
END
start_service python3 traceable.py python3 service.py
go_round
stop_service

if command -v node >/dev/null; then
    cat >service.js <<'END'
let sum = 0;
const timer = setInterval(() => {
    const fresh = new Function('x', `return (x * ${Math.random()}) | 0`);
    for (let lap = 0; lap < 20000; lap++) sum += [fresh(lap)].length;
}, 2);
require('readline').createInterface({input: process.stdin})
    .on('line', line => console.log(`${line}: ${Date.now()} ${sum}`))
    .on('close', () => clearInterval(timer));
END
    UV_USE_IO_URING=0 start_service python3 traceable.py node service.js
    go_round
    stop_service
else
    echo "Left out node, which is not installed."
fi

port=$(free_port)
python3 traceable.py redis-server --bind 127.0.0.1 --port "$port" --save '' --loglevel verbose >service.out &
service=$!
trap 'kill $service ${client-} 2>/dev/null || true' EXIT
await redis-cli -p "$port" ping
redis-cli -p "$port" -r -1 -i 0.001 incr counter >counts &
client=$!
await grep -qx 2 counts
for ((round = 0; round < ${RUNS:-2}; round++)); do
    attach recorder "$service"
    redis-cli -p "$port" eval "redis.log(redis.LOG_WARNING, 'round $round')" 0 >/dev/null
    detach recorder TERM
    expect_partial_replay "$TRACE" service.out
    expect_line replay "round $round\$"
done
# The client has had every answer, once.
check kill "$client"
wait "$client" || true
check [ "$(wc -l <counts)" -gt 1 ]
# shellcheck disable=SC2016 # It is a program for awk.
check awk '$0 != NR { exit 1 }' <(sed '$d' counts)
redis-cli -p "$port" shutdown nosave
wait "$service"
