/* The common ioctls. A driver may write anywhere, whatever its request number claims, so any other is
 * recorded by comparing memory. */
#include <asm/termbits.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/nsfs.h>
#include <linux/perf_event.h>
#include <linux/random.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/files.h"

struct ioctl_row {
    uint32_t request;
    uint16_t output_size;
    uint8_t mode;
};

/* clang-format off */
static const struct ioctl_row rows[] = {
    {TCGETS, sizeof(struct termios), QUICK},
    {TCGETS2, sizeof(struct termios2), QUICK},
    {TCSETS, 0, MAY_BLOCK},
    {TCSETSW, 0, MAY_BLOCK},
    {TCSETSF, 0, MAY_BLOCK},
    {TCSETS2, 0, MAY_BLOCK},
    {TCSETSW2, 0, MAY_BLOCK},
    {TCSETSF2, 0, MAY_BLOCK},
    {TCSBRK, 0, MAY_BLOCK},
    {TCXONC, 0, MAY_BLOCK},
    {TCFLSH, 0, MAY_BLOCK},
    {TIOCGWINSZ, sizeof(struct winsize), QUICK},
    {TIOCSWINSZ, 0, QUICK},
    {TIOCGPGRP, sizeof(int), QUICK},
    {TIOCSPGRP, 0, MAY_BLOCK},
    {TIOCGSID, sizeof(int), QUICK},
    {TIOCSCTTY, 0, QUICK},
    {TIOCNOTTY, 0, QUICK},
    {TIOCGPTN, sizeof(int), QUICK},
    {TIOCSPTLCK, 0, QUICK},
    {TIOCGPTPEER, 0, QUICK},
    {TIOCPKT, 0, QUICK},
    {TIOCOUTQ, sizeof(int), QUICK},
    {TIOCGETD, sizeof(int), QUICK},
    {TIOCSETD, 0, MAY_BLOCK},
    {TIOCEXCL, 0, QUICK},
    {TIOCNXCL, 0, QUICK},
    {TIOCGEXCL, sizeof(int), QUICK},
    {TIOCGPKT, sizeof(int), QUICK},
    {TIOCGPTLCK, sizeof(int), QUICK},
    {TIOCGDEV, sizeof(int), QUICK},
    {TIOCMGET, sizeof(int), QUICK},
    {TIOCSIG, 0, QUICK},
    {TIOCSTI, 0, MAY_BLOCK},
    {TCSBRKP, 0, MAY_BLOCK},
    {TIOCSBRK, 0, MAY_BLOCK},
    {TIOCCBRK, 0, MAY_BLOCK},
    {TCGETA, sizeof(struct termio), QUICK},
    {TCSETA, 0, MAY_BLOCK},
    {TCSETAW, 0, MAY_BLOCK},
    {TCSETAF, 0, MAY_BLOCK},
    {FIONREAD, sizeof(int), QUICK},
    {FIONBIO, 0, QUICK},
    {FIOASYNC, 0, QUICK},
    {FIOCLEX, 0, QUICK},
    {FIONCLEX, 0, QUICK},
    {FIOQSIZE, sizeof(uint64_t), QUICK},
    {FICLONE, 0, MAY_BLOCK},
    {FICLONERANGE, 0, MAY_BLOCK},
    {FIGETBSZ, sizeof(int), QUICK},
    {FS_IOC_GETFLAGS, sizeof(long), MAY_STALL},
    {FS_IOC_SETFLAGS, 0, MAY_STALL},
    {FS_IOC_GETVERSION, sizeof(long), MAY_STALL},
    {FS_IOC_FSGETXATTR, sizeof(struct fsxattr), MAY_STALL},
    {FS_IOC_FSSETXATTR, 0, MAY_STALL},
    {FIFREEZE, 0, MAY_BLOCK},
    {FITHAW, 0, MAY_BLOCK},
    {BLKGETSIZE64, sizeof(uint64_t), QUICK},
    {BLKSSZGET, sizeof(int), QUICK},
    {SIOCATMARK, sizeof(int), QUICK},
    {SIOCGIFNAME, sizeof(struct ifreq), QUICK},
    {SIOCGIFINDEX, sizeof(struct ifreq), QUICK},
    {SIOCGIFFLAGS, sizeof(struct ifreq), QUICK},
    {SIOCGIFADDR, sizeof(struct ifreq), QUICK},
    {SIOCGIFNETMASK, sizeof(struct ifreq), QUICK},
    {SIOCGIFBRDADDR, sizeof(struct ifreq), QUICK},
    {SIOCGIFHWADDR, sizeof(struct ifreq), QUICK},
    {SIOCGIFMTU, sizeof(struct ifreq), QUICK},
    {SIOCGIFDSTADDR, sizeof(struct ifreq), QUICK},
    {SIOCGIFMETRIC, sizeof(struct ifreq), QUICK},
    {SIOCGIFMAP, sizeof(struct ifreq), QUICK},
    {SIOCGIFTXQLEN, sizeof(struct ifreq), QUICK},
    {SIOCSIFFLAGS, 0, QUICK},
    {SIOCOUTQNSD, sizeof(int), QUICK},
    {SIOCGSTAMP_OLD, sizeof(struct timeval), QUICK},
    {SIOCGSTAMPNS_OLD, sizeof(struct timespec), QUICK},
    {SIOCGPGRP, sizeof(int), QUICK},
    {SIOCSPGRP, 0, QUICK},
    {FIOGETOWN, sizeof(int), QUICK},
    {FIOSETOWN, 0, QUICK},
    {RNDGETENTCNT, sizeof(int), QUICK},
    {NS_GET_USERNS, 0, QUICK},
    {NS_GET_PARENT, 0, QUICK},
    {NS_GET_NSTYPE, 0, QUICK},
    {NS_GET_OWNER_UID, sizeof(uid_t), QUICK},
    {SECCOMP_IOCTL_NOTIF_RECV, sizeof(struct seccomp_notif), MAY_BLOCK},
    {SECCOMP_IOCTL_NOTIF_SEND, 0, QUICK},
    {SECCOMP_IOCTL_NOTIF_ID_VALID, 0, QUICK},
    {SECCOMP_IOCTL_NOTIF_ADDFD, 0, MAY_BLOCK},
    {PERF_EVENT_IOC_ENABLE, 0, QUICK},
    {PERF_EVENT_IOC_DISABLE, 0, QUICK},
    {PERF_EVENT_IOC_REFRESH, 0, QUICK},
    {PERF_EVENT_IOC_RESET, 0, QUICK},
    {PERF_EVENT_IOC_PERIOD, 0, QUICK},
    {PERF_EVENT_IOC_SET_OUTPUT, 0, QUICK},
    {PERF_EVENT_IOC_SET_FILTER, 0, QUICK},
    {PERF_EVENT_IOC_ID, sizeof(uint64_t), QUICK},
};
/* clang-format on */

/* Returns false if the request is unknown. */
static bool declare_outputs(struct call *call, uint32_t request) {
    for (const struct ioctl_row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (row->request == request) {
            call->may_block = mode_may_block(row->mode);
            buffers_declare(call, &call->argument[2], row->output_size, EXTENT_WHOLE);
            return true;
        }
    }
    struct ifconf interfaces;
    if (request == SIOCGIFCONF && user_read(&interfaces, call->argument[2], sizeof interfaces)) {
        buffers_declare(call, &call->argument[2], sizeof interfaces.ifc_len, EXTENT_WHOLE);
        buffers_declare(call, (uint64_t *)&interfaces.ifc_buf,
                        interfaces.ifc_len > 0 ? (uint64_t)interfaces.ifc_len : 0, EXTENT_WHOLE);
        return true;
    }
    struct fiemap extents;
    if (request == FS_IOC_FIEMAP && user_read(&extents, call->argument[2], sizeof extents)) {
        uint64_t size = sizeof extents + extents.fm_extent_count * sizeof(struct fiemap_extent);
        buffers_declare(call, &call->argument[2], size, EXTENT_WHOLE);
        return true;
    }
    return false;
}

/* A file server can write only what the request's number says. */
static bool declare_for_server(struct call *call, uint32_t request) {
    struct stat status;
    if (files_examine(call->argument[0], &status) != 0 || !files_may_stall(call->argument[0], &status)) {
        return false;
    }
    call->may_block = true;
    buffers_declare(call, &call->argument[2], _IOC_DIR(request) & _IOC_READ ? _IOC_SIZE(request) : 0,
                    EXTENT_WHOLE);
    return true;
}

void perform_ioctl(struct call *call) {
    uint32_t request = (uint32_t)call->argument[1];
    if (declare_outputs(call, request) || declare_for_server(call, request)) {
        call_perform(call);
        return;
    }
    call_perform_by_comparison(call);
    if (call_succeeded(call)) {
        messages_warn(WARNING_UNKNOWN_IOCTL, request);
    }
}
