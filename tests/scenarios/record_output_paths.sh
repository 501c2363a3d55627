# shellcheck shell=bash
# What reaches the recording's stdout, stderr or terminal is replayed, by whatever descriptor and call.

cat >paths.py <<'END'
import ctypes, errno, os, signal, socket, stat, sys, threading, time
libc = ctypes.CDLL(None, use_errno=True)
mode = os.fstat(1).st_mode
def line(name):
    return f"{name} {os.urandom(4).hex()}\n".encode()
def filled_pipe(name):
    reader, writer = os.pipe()
    os.write(writer, line(name))
    return reader
def tee(source):
    result = libc.tee(source, 1, ctypes.c_size_t(1000), 0)
    if result < 0:
        raise OSError(ctypes.get_errno(), "tee")
    return result
def attempt(name, action):
    try:
        result = action() > 0
    except OSError as error:
        result = errno.errorcode[error.errno]
    os.write(2, f"{name}: {result}\n".encode())

for path in "/dev/stdout", "/proc/self/fd/1", f"/proc/{os.getpid()}/fd/1":
    attempt(path[:9].rstrip("0123456789"), lambda: os.write(os.open(path, os.O_WRONLY), line("reopened"))
            if not stat.S_ISREG(mode) else 0)
near, far = socket.socketpair()
socket.send_fds(near, [b"."], [1])
attempt("passed", lambda: os.writev(socket.recv_fds(far, 1, 1)[1][0], [b"by ", line("socket")]))
attempt("high", lambda: os.write(os.dup2(1, 700), line("high")))
attempt("splice", lambda: os.splice(filled_pipe("splice"), 1, 1000))
source = filled_pipe("tee")
attempt("tee", lambda: tee(source))
attempt("tee leaves its input", lambda: len(os.read(source, 100)))
near.send(line("from a socket") * 2)
attempt("splice from a socket", lambda: os.splice(far.fileno(), 1, 23))
attempt("sendfile from a socket", lambda: os.sendfile(1, far.fileno(), None, 23))
for path in "/proc/sys/kernel/random/uuid", "/proc/self/stat", "/dev/urandom":
    attempt(f"sendfile from {path}", lambda: os.sendfile(1, os.open(path, os.O_RDONLY), None, 37))
reader, writer = os.pipe()
attempt("nothing yet", lambda: os.splice(reader, 1, 10, flags=os.SPLICE_F_NONBLOCK))
attempt("no offset in a pipe", lambda: os.splice(reader, 1, 10, offset_src=0))
threading.Timer(0.02, os.write, (writer, line("late"))).start()
attempt("waits", lambda: os.splice(reader, 1, 1000))
os.close(writer)
attempt("end", lambda: os.splice(reader, 1, 1000))

class Message(ctypes.Structure):
    _fields_ = [("before", ctypes.c_char * 16), ("vector", ctypes.c_void_p), ("count", ctypes.c_size_t),
                ("after", ctypes.c_char * 32)]
class Vector(ctypes.Structure):
    _fields_ = [("text", ctypes.c_char_p), ("size", ctypes.c_size_t)]
vectors = [Vector(line(name), 13) for name in ("one", "two")]
messages = (Message * 2)(*(Message(vector=ctypes.addressof(each), count=1) for each in vectors))
attempt("sendmmsg", lambda: libc.sendmmsg(1, messages, 2, 0))
END

cat >through.py <<'END'
"""Runs a command with a pipe or a socket for its stdout, and passes on what comes."""
import os, socket, subprocess, sys
reader, writer = os.pipe() if sys.argv[1] == "pipe" else (end.detach() for end in socket.socketpair())
child = subprocess.Popen(sys.argv[2:], stdout=writer)
os.close(writer)
while data := os.read(reader, 65536):
    os.write(1, data)
sys.exit(child.wait())
END

for kind in file pipe socket; do
    through=(python3 through.py "$kind")
    [[ $kind != file ]] || through=()
    run native "${through[@]}" python3 -IS paths.py
    expect_outcome native exit=0
    rm -rf "$TRACE"
    run record "${through[@]}" "$REPRISE" record -o "$TRACE" python3 -IS paths.py
    expect_same "$WORK/native.err" "$WORK/record.err"
    expect_line record '^by socket '
    expect_replay "$TRACE"
done

# A thread's write may have landed as another ends the process.
cat >last.c <<'END'
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static volatile int lines;
static void *chatter(void *unused) {
    for (;;) dprintf(1, "%d\n", lines++);
}
int main(int count, char **words) {
    pthread_t thread;
    pthread_create(&thread, 0, chatter, 0);
    while (lines < 20) usleep(100);
    count > 1 ? __builtin_trap() : _exit(0);
}
END
gcc -w -pthread -o last last.c
ulimit -c 0
for ending in '' '' '' trap trap trap; do
    rm -rf "$TRACE"
    run record python3 -IS through.py pipe "$REPRISE" record -o "$TRACE" ./last ${ending:+"$ending"}
    expect_replay "$TRACE"
done

cat >terminal.py <<'END'
import os
os.write(1, b"via stdout\n")
os.write(os.open(os.ttyname(0), os.O_WRONLY), b"via name\n")
os.write(os.open("/dev/tty", os.O_WRONLY), b"via \033[1mtty\n")
master, slave = os.openpty()
os.write(slave, b"via another\n")
os.write(master, b"via another\n")
END
# on_screen NAME SHELL-COMMAND
on_screen() {
    on_terminal sh -c "$2" "$REPRISE" "$TRACE" | sed -n 's/\r$//; s/^via //p' | xargs -d '\n' >"$1"
}
# shellcheck disable=SC2016 # The inner shell expands them.
{
    rm -rf "$TRACE"
    on_screen recorded '"$0" record -o "$1" python3 -IS terminal.py'
    check [ "$(<recorded)" = $'stdout name \e[1mtty' ]
    run replay "$REPRISE" replay -a "$TRACE"
    expect_same <(printf 'via %s\n' stdout name $'\e[1mtty') "$WORK/replay.out"

    # With both outputs elsewhere, the terminal is a third.
    rm -rf "$TRACE"
    on_screen recorded '"$0" record -o "$1" python3 -IS terminal.py >recorded.out 2>&1'
    on_screen replayed '"$0" replay -a "$1" >replayed.out'
    expect_same recorded replayed
    expect_same recorded.out replayed.out
    on_screen replayed '"$0" replay -a "$1" >replayed.out 2>&1'
    check [ "$(<replayed)" = 'name ?[1mtty' ]
    expect_same recorded.out replayed.out
}
