# shellcheck shell=bash
# gdb runs a threaded program with breakpoints, steps, a watchpoint and a call, and then attaches to another.

command -v gdb >/dev/null || skip "gdb is not installed."

cat >main.c <<'END'
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>
int total;
volatile int may_end;
int square(int number) {
    return number * number;
}
void *add(void *number) {
    total += square((int)(long)number);
    return NULL;
}
int main(int count, char **arguments) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (count > 1) puts(arguments[1]), fflush(stdout);
    while (count > 1 && !may_end) usleep(1000);
    for (long number = 1; number <= 4; number++) {
        pthread_t thread;
        pthread_create(&thread, NULL, add, (void *)number);
        pthread_join(thread, NULL);
    }
    printf("= total %d %d\n", total, system("exit 3"));
}
END
gcc -g -pthread -o main main.c

cat >run.gdb <<'END'
break add
run
step
printf "= number %d in thread %d\n", number, $_thread
set var number = 10
finish
printf "= square %d\n", square(7)
next
delete
watch total
continue
printf "= watched %d\n", total
continue
printf "= watched %d\n", total
delete
catch syscall write
continue
printf "= writes %d bytes\n", $rdx
delete
stepi 20
continue
printf "= exit %d\n", $_exitcode
END

cat >session.sh <<'END'
gdb -nx -batch -x run.gdb ./main >log 2>&1
./main ready >output &
until grep -qs ready output; do sleep 0.01; done
gdb -nx -batch -p $! -ex 'printf "= square %d\n", square(5)' -ex 'set var total = 1000' -ex 'set var may_end = 1' >>log 2>&1
wait
grep -h '^= ' log output
rm output
END

run native sh session.sh
for ((round = 0; round < RUNS; round++)); do
    RUNS=1 repeat_round_trip '^= total 1030' sh session.sh
    expect_same "$WORK/native.out" "$WORK/record.out"
done
