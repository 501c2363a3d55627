/* The common ioctls. A driver may write anywhere, whatever its request number claims, so any other is
 * recorded by comparing memory. */
#include <asm/termbits.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"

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
    {FIONREAD, sizeof(int), QUICK},
    {FIONBIO, 0, QUICK},
    {FIOASYNC, 0, QUICK},
    {FIOCLEX, 0, QUICK},
    {FIONCLEX, 0, QUICK},
    {FICLONE, 0, MAY_BLOCK},
    {FICLONERANGE, 0, MAY_BLOCK},
    {FIGETBSZ, sizeof(int), QUICK},
    {FS_IOC_GETFLAGS, sizeof(int), QUICK},
    {FS_IOC_SETFLAGS, 0, QUICK},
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
};
/* clang-format on */

/* Returns false if the request is unknown. */
static bool declare_outputs(struct call *call, uint32_t request) {
    for (const struct ioctl_row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (row->request == request) {
            call->may_block = row->mode == MAY_BLOCK;
            buffers_declare(call, &call->argument[2], row->output_size, EXTENT_WHOLE);
            return true;
        }
    }
    struct fiemap extents;
    if (request == FS_IOC_FIEMAP && user_read(&extents, call->argument[2], sizeof extents)) {
        uint64_t size = sizeof extents + extents.fm_extent_count * sizeof(struct fiemap_extent);
        buffers_declare(call, &call->argument[2], size, EXTENT_WHOLE);
        return true;
    }
    return false;
}

void perform_ioctl(struct call *call) {
    uint32_t request = (uint32_t)call->argument[1];
    if (declare_outputs(call, request)) {
        call_perform(call);
        return;
    }
    call_perform_by_comparison(call);
    if (call_succeeded(call)) {
        messages_warn(WARNING_UNKNOWN_IOCTL, request);
    }
}
