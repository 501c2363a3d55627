# shellcheck shell=bash
# strace follows a shell through its children and a threaded program, injects a fault, and attaches.

command -v strace >/dev/null || skip "strace is not installed."

cat >threads.c <<'END'
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>
static void note(int number) { dprintf(1, "signal %d\n", number); }
static void *work(void *name) {
    signal(SIGUSR1, note);
    raise(SIGUSR1);
    dprintf(1, "%s %d\n", (char *)name, chdir(name));
    return NULL;
}
int main(void) {
    pthread_t thread;
    for (int i = 0; i < 3; i++) pthread_create(&thread, NULL, work, i % 2 ? "/" : "/missing"), pthread_join(thread, NULL);
}
END
gcc -pthread -o threads threads.c

cat >session.sh <<'END'
calls=execve,openat,chdir,write,exit_group
strace -o plain -e trace=$calls cat /dev/null
strace -ff -o followed -e trace=$calls -e signal='!SIGCHLD' sh -c 'echo one | tr o O; ./threads; exit 3'
echo "status $?"
strace -o injected -e trace=chdir -e inject=chdir:error=EXDEV sh -c 'cd /' 2>&1
mkfifo fifo
sh -c 'read -r line <fifo; cd "$line"' &
strace -o attached -e trace=chdir -p $! 2>messages &
until grep -qs attached messages; do sleep 0.01; done
echo /usr >fifo
wait
cat plain followed.* injected attached | sed -E 's/0x[0-9a-f]+|pid=[0-9]+| +//g' | sort
rm fifo messages followed.*
END

run native sh session.sh
for ((round = 0; round < RUNS; round++)); do
    RUNS=1 repeat_round_trip '^chdir\("/usr"\)=0' sh session.sh
    expect_same "$WORK/native.out" "$WORK/record.out"
done
