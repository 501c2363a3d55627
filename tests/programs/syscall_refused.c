// What the recorder cannot record is withheld, in ways that programs already cope with.
// test: no-native
#include "support/check.h"

#include <cpuid.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/un.h>

// We play the X server ourselves, at an abstract address that no real display has.
static void expect_no_segment_for_x_client(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "/tmp/.X11-unix/test-%d", getpid());
    int server = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(bind(server, (struct sockaddr *)&address, sizeof address) == 0 && listen(server, 1) == 0);
    CHECK(shmctl(shmget(IPC_PRIVATE, 4096, 0600), IPC_RMID, NULL) == 0);
    CHECK(connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&address, sizeof address) == 0);
    CHECK_FAILS(shmget(IPC_PRIVATE, 4096, 0600), ENOSYS);
}

int main(void) {
    static _Alignas(32) char area[32];
    CHECK_FAILS(syscall(SYS_rseq, area, sizeof area, 0, 0), ENOSYS);
    CHECK_FAILS(syscall(SYS_userfaultfd, 1), ENOSYS);
    CHECK_FAILS(open("/dev/userfaultfd", O_RDONLY), ENOENT);
    CHECK_FAILS(syscall(SYS_memfd_create, "pulseaudio", 0), ENOSYS);
    expect_no_segment_for_x_client();
    unsigned eax;
    unsigned ebx;
    unsigned ecx;
    unsigned edx;
    __cpuid(1, eax, ebx, ecx, edx);
    CHECK((ecx & bit_RDRND) == 0);
    __cpuid_count(7, 0, eax, ebx, ecx, edx);
    CHECK((ebx & (bit_RDSEED | bit_RTM)) == 0 && (ecx & bit_RDPID) == 0);
    __cpuid_count(13, 1, eax, ebx, ecx, edx);
    CHECK((eax & (bit_XSAVEOPT | bit_XSAVEC)) == 0);
    SAY("%x %x %x %x", eax, ebx, ecx, edx);
}
