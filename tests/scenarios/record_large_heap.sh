# shellcheck shell=bash
# Where the kernel tells which pages are written, fingerprints leave the rest of a heap out. And the children of a
# process that is held to one core do not all share it.

gcc -pthread -x c -o busy - <<'END'
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static volatile long *heap;
static void *spin(void *unused) { for (;;) ++*heap; }
int main(void) {
    heap = malloc(96 << 20);
    for (long word = 0; word < 12 << 20; word += 512) heap[word] = word + 1;
    pthread_t thread;
    pthread_create(&thread, NULL, spin, NULL);
    while (*heap == 1) usleep(1000);
    printf("%ld\n", *heap);
}
END
gcc -x c -o has_tracking - <<'END'
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(void) {
    return ioctl(syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY), UFFDIO_API, &(struct uffdio_api){UFFD_API, 1 << 15});
}
END

# 24,576 pages have 8 bytes of hash each, which do not compress.
round_trip exit=0 --without userfaultfd ./busy
check test "$(stat -c %s "$TRACE/events")" -gt 196608
if ./has_tracking; then
    round_trip exit=0 ./busy
    check test "$(stat -c %s "$TRACE/events")" -lt 100000
fi

(($(nproc) >= 2)) || exit 0
round_trip exit=0 --without cpuid-faulting python3 -c '
import mmap, os
code = mmap.mmap(-1, 4096, flags=mmap.MAP_PRIVATE, prot=mmap.PROT_READ | mmap.PROT_EXEC)
for child in range(2):
    if os.fork() == 0:
        print(open("/proc/self/status").read().split("Cpus_allowed_list:")[1].split()[0], flush=True)
        os._exit(0)
    os.wait()'
check test "$(grep -x '[0-9]*' "$WORK/record.out" | sort -u | wc -l)" = 2
