/* Keeps programs away from memory that a device, or a server outside the recording, would write behind their
 * backs. Each refusal is one that they meet on some machines anyway, and have a slower way round. */
#include <sys/ipc.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/files.h"

#define PREFIX_BYTES 24

static bool uses_x_server;

static bool starts_with(uint64_t address, const char *prefix) {
    for (char found; *prefix != '\0'; prefix++) {
        if (!user_read(&found, address++, 1) || found != *prefix) {
            return false;
        }
    }
    return true;
}

static void withhold(struct call *call, enum warning warning, int error) {
    messages_warn(warning, 0);
    call->result = -error;
}

static bool is_accelerator(uint64_t path) {
    static const char prefixes[][PREFIX_BYTES] = {"/dev/dri/",       "/dev/nvidia", "/dev/kfd",
                                                  "/dev/dxg",        "/dev/accel/", "/dev/infiniband/",
                                                  "/dev/userfaultfd"};
    for (size_t index = 0; index < COUNT_OF(prefixes); index++) {
        if (starts_with(path, prefixes[index])) {
            return true;
        }
    }
    return false;
}

void perform_open(struct call *call) {
    uint64_t path = call->argument[call->number != SYS_open];
    bool is_device = starts_with(path, "/dev/");
    if (is_device && is_accelerator(path)) {
        withhold(call, WARNING_REFUSED_DEVICE, ENOENT);
    } else if (is_device && starts_with(path, "/dev/shm/pulse-shm-")) {
        withhold(call, WARNING_REFUSED_SHARING, EACCES);
    } else {
        call_perform(call);
    }
    /* openat2 keeps its flags in memory. */
    if (call_succeeded(call) && call->number != SYS_openat2) {
        files_note_flags((uint64_t)call->result, call->argument[call->number == SYS_open ? 1 : 2]);
    }
}

void perform_memfd_create(struct call *call) {
    if (starts_with(call->argument[0], "pulseaudio") || starts_with(call->argument[0], "xshmfence")) {
        withhold(call, WARNING_REFUSED_SHARING, ENOSYS);
    } else {
        call_perform(call);
    }
}

void record_connect(struct call *call) {
    static const char directory[] = "/tmp/.X11-unix/";
    sa_family_t family;
    uint64_t path = call->argument[1] + offsetof(struct sockaddr_un, sun_path);
    if (call_succeeded(call) && user_read(&family, call->argument[1], sizeof family) && family == AF_UNIX) {
        /* An abstract address has a NUL first. */
        uses_x_server |= starts_with(path, directory) || starts_with(path + 1, directory);
    }
}

/* An X client hands its server private segments, and sends its images down the socket if it cannot get one.
 */
void perform_shmget(struct call *call) {
    if (uses_x_server && (key_t)call->argument[0] == IPC_PRIVATE) {
        withhold(call, WARNING_REFUSED_SHARING, ENOSYS);
    } else {
        call_perform(call);
    }
}
