# shellcheck shell=bash
# Compiles a program, runs it, and pipes what it prints through sort and python.

cat >prog.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int main(void) {
    srand(time(NULL) ^ getpid());
    for (int i = 0; i < 1000; i++)
        printf("%010d\n", rand());
}
END
cat >report.py <<'END'
import random, sys, time
numbers = [int(line) for line in sys.stdin]
assert numbers == sorted(numbers)
print(len(numbers), "numbers, median", numbers[len(numbers) // 2], random.random(), time.time())
END

round_trip exit=0 sh -c 'gcc -O2 prog.c && ./a.out | sort | python3 report.py'
expect_line record '^1000 numbers, median [0-9]+ '

rm prog.c report.py a.out
expect_replay "$TRACE"
