#include "guest/recorder/base/handover.h"

#include <sys/mman.h>
#include <sys/socket.h>

bool handover_map(int socket, uint64_t address, uint64_t size) {
    union {
        struct cmsghdr header;
        uint8_t bytes[CMSG_SPACE(sizeof(int))];
    } control = {0};
    struct msghdr message = {.msg_control = &control, .msg_controllen = sizeof control};
    if (sys(SYS_recvmsg, socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) != 0 ||
        control.header.cmsg_len != CMSG_LEN(sizeof(int))) {
        return false;
    }
    const uint32_t file = load_u32(CMSG_DATA(&control.header));
    long result = sys(SYS_mmap, address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0);
    sys(SYS_close, file);
    return !sys_failed(result);
}
