#include "host/ask/syscalls/signatures.h"

#include "core/base/sys.h"
#include "core/base/syscall_numbers.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Tells the row of a call that has no arguments from a missing one. */
#define NOTHING ARGUMENT_KINDS

/* clang-format off */
static const uint8_t table[][MOST_ARGUMENTS] = {
    [SYS_read] = {FD, OUT_BYTES, SIZE},
    [SYS_write] = {FD, BYTES, SIZE},
    [SYS_open] = {PATH, OPEN_FLAGS, MODE},
    [SYS_close] = {FD},
    [SYS_stat] = {PATH, OUT_STAT},
    [SYS_fstat] = {FD, OUT_STAT},
    [SYS_lstat] = {PATH, OUT_STAT},
    [SYS_poll] = {POLLFDS, UNSIGNED, INT},
    [SYS_lseek] = {FD, LONG, WHENCE},
    [SYS_mmap] = {ADDRESS, SIZE, PROTECTION, MAP_FLAGS, FD, HEX},
    [SYS_mprotect] = {ADDRESS, SIZE, PROTECTION},
    [SYS_munmap] = {ADDRESS, SIZE},
    [SYS_brk] = {ADDRESS},
    [SYS_rt_sigaction] = {SIGNAL, SIGACTION, OUT_SIGACTION, SIZE},
    [SYS_rt_sigprocmask] = {MASK_CHANGE, SIGSET, OUT_SIGSET, SIZE},
    [SYS_rt_sigreturn] = {NOTHING},
    [SYS_ioctl] = {FD, IOCTL_REQUEST, HEX},
    [SYS_pread64] = {FD, OUT_BYTES, SIZE, LONG},
    [SYS_pwrite64] = {FD, BYTES, SIZE, LONG},
    [SYS_readv] = {FD, OUT_IOVECS, SIZE},
    [SYS_writev] = {FD, IOVECS, SIZE},
    [SYS_access] = {PATH, ACCESS_MODE},
    [SYS_pipe] = {OUT_FDS},
    [SYS_select] = {INT, ADDRESS, ADDRESS, ADDRESS, ADDRESS},
    [SYS_sched_yield] = {NOTHING},
    [SYS_mremap] = {ADDRESS, SIZE, SIZE, REMAP_FLAGS, ADDRESS},
    [SYS_msync] = {ADDRESS, SIZE, HEX},
    [SYS_mincore] = {ADDRESS, SIZE, ADDRESS},
    [SYS_madvise] = {ADDRESS, SIZE, ADVICE},
    [SYS_shmget] = {HEX, SIZE, HEX},
    [SYS_shmat] = {INT, ADDRESS, HEX},
    [SYS_shmctl] = {INT, INT, ADDRESS},
    [SYS_dup] = {FD},
    [SYS_dup2] = {FD, FD},
    [SYS_pause] = {NOTHING},
    [SYS_nanosleep] = {TIMESPEC, ADDRESS},
    [SYS_getitimer] = {INT, ADDRESS},
    [SYS_alarm] = {UNSIGNED},
    [SYS_setitimer] = {INT, ADDRESS, ADDRESS},
    [SYS_getpid] = {NOTHING},
    [SYS_sendfile] = {FD, FD, ADDRESS, SIZE},
    [SYS_socket] = {FAMILY, SOCKET_TYPE, PROTOCOL},
    [SYS_connect] = {FD, SOCKADDR, INT},
    [SYS_accept] = {FD, OUT_SOCKADDR, LENGTH},
    [SYS_sendto] = {FD, BYTES, SIZE, MESSAGE_FLAGS, SOCKADDR, INT},
    [SYS_recvfrom] = {FD, OUT_BYTES, SIZE, MESSAGE_FLAGS, OUT_SOCKADDR, LENGTH},
    [SYS_sendmsg] = {FD, MESSAGE, MESSAGE_FLAGS},
    [SYS_recvmsg] = {FD, OUT_MESSAGE, MESSAGE_FLAGS},
    [SYS_shutdown] = {FD, SHUTDOWN_MODE},
    [SYS_bind] = {FD, SOCKADDR, INT},
    [SYS_listen] = {FD, INT},
    [SYS_getsockname] = {FD, OUT_SOCKADDR, LENGTH},
    [SYS_getpeername] = {FD, OUT_SOCKADDR, LENGTH},
    [SYS_socketpair] = {FAMILY, SOCKET_TYPE, PROTOCOL, OUT_FDS},
    [SYS_setsockopt] = {FD, SOCKET_LEVEL, SOCKET_OPTION, BYTES, INT},
    [SYS_getsockopt] = {FD, SOCKET_LEVEL, SOCKET_OPTION, ADDRESS, LENGTH},
    [SYS_clone] = {CLONE_FLAGS, ADDRESS, ADDRESS, ADDRESS, ADDRESS},
    [SYS_fork] = {NOTHING},
    [SYS_vfork] = {NOTHING},
    [SYS_execve] = {PATH, STRINGS, ENVIRONMENT},
    [SYS_exit] = {INT},
    [SYS_wait4] = {INT, OUT_STATUS, WAIT_OPTIONS, ADDRESS},
    [SYS_kill] = {INT, SIGNAL},
    [SYS_uname] = {ADDRESS},
    [SYS_semget] = {HEX, INT, HEX},
    [SYS_semop] = {INT, ADDRESS, UNSIGNED},
    [SYS_semctl] = {INT, INT, INT, HEX},
    [SYS_shmdt] = {ADDRESS},
    [SYS_msgget] = {HEX, HEX},
    [SYS_msgsnd] = {INT, ADDRESS, SIZE, HEX},
    [SYS_msgrcv] = {INT, ADDRESS, SIZE, LONG, HEX},
    [SYS_msgctl] = {INT, INT, ADDRESS},
    [SYS_fcntl] = {FD, FCNTL_COMMAND, HEX},
    [SYS_flock] = {FD, FLOCK_OPERATION},
    [SYS_fsync] = {FD},
    [SYS_fdatasync] = {FD},
    [SYS_truncate] = {PATH, LONG},
    [SYS_ftruncate] = {FD, LONG},
    [SYS_getdents] = {FD, ADDRESS, UNSIGNED},
    [SYS_getcwd] = {OUT_PATH, SIZE},
    [SYS_chdir] = {PATH},
    [SYS_fchdir] = {FD},
    [SYS_rename] = {PATH, PATH},
    [SYS_mkdir] = {PATH, MODE},
    [SYS_rmdir] = {PATH},
    [SYS_creat] = {PATH, MODE},
    [SYS_link] = {PATH, PATH},
    [SYS_unlink] = {PATH},
    [SYS_symlink] = {NAME, PATH},
    [SYS_readlink] = {PATH, OUT_BYTES, SIZE},
    [SYS_chmod] = {PATH, MODE},
    [SYS_fchmod] = {FD, MODE},
    [SYS_chown] = {PATH, INT, INT},
    [SYS_fchown] = {FD, INT, INT},
    [SYS_lchown] = {PATH, INT, INT},
    [SYS_umask] = {MODE},
    [SYS_gettimeofday] = {OUT_TIMEVAL, ADDRESS},
    [SYS_getrlimit] = {RESOURCE, OUT_RLIMIT},
    [SYS_getrusage] = {INT, ADDRESS},
    [SYS_sysinfo] = {ADDRESS},
    [SYS_times] = {ADDRESS},
    [SYS_ptrace] = {LONG, INT, ADDRESS, HEX},
    [SYS_getuid] = {NOTHING},
    [SYS_syslog] = {INT, ADDRESS, INT},
    [SYS_getgid] = {NOTHING},
    [SYS_setuid] = {INT},
    [SYS_setgid] = {INT},
    [SYS_geteuid] = {NOTHING},
    [SYS_getegid] = {NOTHING},
    [SYS_setpgid] = {INT, INT},
    [SYS_getppid] = {NOTHING},
    [SYS_getpgrp] = {NOTHING},
    [SYS_setsid] = {NOTHING},
    [SYS_setreuid] = {INT, INT},
    [SYS_setregid] = {INT, INT},
    [SYS_getgroups] = {INT, ADDRESS},
    [SYS_setgroups] = {INT, ADDRESS},
    [SYS_setresuid] = {INT, INT, INT},
    [SYS_getresuid] = {ADDRESS, ADDRESS, ADDRESS},
    [SYS_setresgid] = {INT, INT, INT},
    [SYS_getresgid] = {ADDRESS, ADDRESS, ADDRESS},
    [SYS_getpgid] = {INT},
    [SYS_setfsuid] = {INT},
    [SYS_setfsgid] = {INT},
    [SYS_getsid] = {INT},
    [SYS_capget] = {ADDRESS, ADDRESS},
    [SYS_capset] = {ADDRESS, ADDRESS},
    [SYS_rt_sigpending] = {OUT_SIGSET, SIZE},
    [SYS_rt_sigtimedwait] = {SIGSET, ADDRESS, TIMESPEC, SIZE},
    [SYS_rt_sigqueueinfo] = {INT, SIGNAL, ADDRESS},
    [SYS_rt_sigsuspend] = {SIGSET, SIZE},
    [SYS_sigaltstack] = {ADDRESS, ADDRESS},
    [SYS_utime] = {PATH, ADDRESS},
    [SYS_mknod] = {PATH, FILE_TYPE, HEX},
    [SYS_uselib] = {PATH},
    [SYS_personality] = {HEX},
    [SYS_ustat] = {HEX, ADDRESS},
    [SYS_statfs] = {PATH, ADDRESS},
    [SYS_fstatfs] = {FD, ADDRESS},
    [SYS_sysfs] = {INT, HEX, HEX},
    [SYS_getpriority] = {INT, INT},
    [SYS_setpriority] = {INT, INT, INT},
    [SYS_sched_setparam] = {INT, ADDRESS},
    [SYS_sched_getparam] = {INT, ADDRESS},
    [SYS_sched_setscheduler] = {INT, INT, ADDRESS},
    [SYS_sched_getscheduler] = {INT},
    [SYS_sched_get_priority_max] = {INT},
    [SYS_sched_get_priority_min] = {INT},
    [SYS_sched_rr_get_interval] = {INT, OUT_TIMESPEC},
    [SYS_mlock] = {ADDRESS, SIZE},
    [SYS_munlock] = {ADDRESS, SIZE},
    [SYS_mlockall] = {HEX},
    [SYS_munlockall] = {NOTHING},
    [SYS_vhangup] = {NOTHING},
    [SYS_modify_ldt] = {INT, ADDRESS, SIZE},
    [SYS_pivot_root] = {PATH, PATH},
    [SYS__sysctl] = {ADDRESS},
    [SYS_prctl] = {PRCTL_OPTION, TEXT, HEX, HEX, HEX},
    [SYS_arch_prctl] = {ARCH_OPTION, HEX},
    [SYS_adjtimex] = {ADDRESS},
    [SYS_setrlimit] = {RESOURCE, RLIMIT},
    [SYS_chroot] = {PATH},
    [SYS_sync] = {NOTHING},
    [SYS_acct] = {PATH},
    [SYS_settimeofday] = {ADDRESS, ADDRESS},
    [SYS_mount] = {NAME, PATH, TEXT, HEX, ADDRESS},
    [SYS_umount2] = {PATH, HEX},
    [SYS_swapon] = {PATH, HEX},
    [SYS_swapoff] = {PATH},
    [SYS_reboot] = {HEX, HEX, HEX, ADDRESS},
    [SYS_sethostname] = {BYTES, SIZE},
    [SYS_setdomainname] = {BYTES, SIZE},
    [SYS_iopl] = {INT},
    [SYS_ioperm] = {HEX, HEX, INT},
    [SYS_create_module] = {TEXT, SIZE},
    [SYS_init_module] = {ADDRESS, SIZE, TEXT},
    [SYS_delete_module] = {TEXT, HEX},
    [SYS_get_kernel_syms] = {ADDRESS},
    [SYS_query_module] = {TEXT, INT, ADDRESS, SIZE, ADDRESS},
    [SYS_quotactl] = {HEX, PATH, INT, ADDRESS},
    [SYS_nfsservctl] = {INT, ADDRESS, ADDRESS},
    [SYS_getpmsg] = {HEX, HEX, HEX, HEX, HEX},
    [SYS_putpmsg] = {HEX, HEX, HEX, HEX, HEX},
    [SYS_afs_syscall] = {HEX, HEX, HEX, HEX, HEX},
    [SYS_tuxcall] = {HEX, HEX, HEX},
    [SYS_security] = {HEX, HEX, HEX},
    [SYS_gettid] = {NOTHING},
    [SYS_readahead] = {FD, LONG, SIZE},
    [SYS_setxattr] = {PATH, TEXT, BYTES, SIZE, HEX},
    [SYS_lsetxattr] = {PATH, TEXT, BYTES, SIZE, HEX},
    [SYS_fsetxattr] = {FD, TEXT, BYTES, SIZE, HEX},
    [SYS_getxattr] = {PATH, TEXT, OUT_BYTES, SIZE},
    [SYS_lgetxattr] = {PATH, TEXT, OUT_BYTES, SIZE},
    [SYS_fgetxattr] = {FD, TEXT, OUT_BYTES, SIZE},
    [SYS_listxattr] = {PATH, OUT_BYTES, SIZE},
    [SYS_llistxattr] = {PATH, OUT_BYTES, SIZE},
    [SYS_flistxattr] = {FD, OUT_BYTES, SIZE},
    [SYS_removexattr] = {PATH, TEXT},
    [SYS_lremovexattr] = {PATH, TEXT},
    [SYS_fremovexattr] = {FD, TEXT},
    [SYS_tkill] = {INT, SIGNAL},
    [SYS_time] = {ADDRESS},
    [SYS_futex] = {ADDRESS, FUTEX_OPERATION, UNSIGNED, TIMESPEC, ADDRESS, HEX},
    [SYS_sched_setaffinity] = {INT, UNSIGNED, ADDRESS},
    [SYS_sched_getaffinity] = {INT, UNSIGNED, ADDRESS},
    [SYS_set_thread_area] = {ADDRESS},
    [SYS_io_setup] = {UNSIGNED, ADDRESS},
    [SYS_io_destroy] = {HEX},
    [SYS_io_getevents] = {HEX, LONG, LONG, ADDRESS, TIMESPEC},
    [SYS_io_submit] = {HEX, LONG, ADDRESS},
    [SYS_io_cancel] = {HEX, ADDRESS, ADDRESS},
    [SYS_get_thread_area] = {ADDRESS},
    [SYS_lookup_dcookie] = {SIZE, OUT_BYTES, SIZE},
    [SYS_epoll_create] = {INT},
    [SYS_epoll_ctl_old] = {HEX, HEX, HEX, HEX},
    [SYS_epoll_wait_old] = {HEX, HEX, HEX, HEX},
    [SYS_remap_file_pages] = {ADDRESS, SIZE, PROTECTION, SIZE, MAP_FLAGS},
    [SYS_getdents64] = {FD, ADDRESS, UNSIGNED},
    [SYS_set_tid_address] = {ADDRESS},
    [SYS_restart_syscall] = {NOTHING},
    [SYS_semtimedop] = {INT, ADDRESS, UNSIGNED, TIMESPEC},
    [SYS_fadvise64] = {FD, LONG, SIZE, INT},
    [SYS_timer_create] = {CLOCK, ADDRESS, ADDRESS},
    [SYS_timer_settime] = {INT, TIMER_FLAGS, ADDRESS, ADDRESS},
    [SYS_timer_gettime] = {INT, ADDRESS},
    [SYS_timer_getoverrun] = {INT},
    [SYS_timer_delete] = {INT},
    [SYS_clock_settime] = {CLOCK, TIMESPEC},
    [SYS_clock_gettime] = {CLOCK, OUT_TIMESPEC},
    [SYS_clock_getres] = {CLOCK, OUT_TIMESPEC},
    [SYS_clock_nanosleep] = {CLOCK, TIMER_FLAGS, TIMESPEC, ADDRESS},
    [SYS_exit_group] = {INT},
    [SYS_epoll_wait] = {FD, OUT_EPOLL_EVENTS, INT, INT},
    [SYS_epoll_ctl] = {FD, EPOLL_OPERATION, FD, EPOLL_EVENT},
    [SYS_tgkill] = {INT, INT, SIGNAL},
    [SYS_utimes] = {PATH, ADDRESS},
    [SYS_vserver] = {HEX, HEX, HEX, HEX, HEX},
    [SYS_mbind] = {ADDRESS, SIZE, INT, ADDRESS, SIZE, HEX},
    [SYS_set_mempolicy] = {INT, ADDRESS, SIZE},
    [SYS_get_mempolicy] = {ADDRESS, ADDRESS, SIZE, ADDRESS, HEX},
    [SYS_mq_open] = {NAME, OPEN_FLAGS, MODE, ADDRESS},
    [SYS_mq_unlink] = {NAME},
    [SYS_mq_timedsend] = {FD, BYTES, SIZE, UNSIGNED, TIMESPEC},
    [SYS_mq_timedreceive] = {FD, OUT_BYTES, SIZE, ADDRESS, TIMESPEC},
    [SYS_mq_notify] = {FD, ADDRESS},
    [SYS_mq_getsetattr] = {FD, ADDRESS, ADDRESS},
    [SYS_kexec_load] = {ADDRESS, SIZE, ADDRESS, HEX},
    [SYS_waitid] = {INT, INT, ADDRESS, WAIT_OPTIONS, ADDRESS},
    [SYS_add_key] = {TEXT, TEXT, BYTES, SIZE, INT},
    [SYS_request_key] = {TEXT, TEXT, TEXT, INT},
    [SYS_keyctl] = {INT, HEX, HEX, HEX, HEX},
    [SYS_ioprio_set] = {INT, INT, INT},
    [SYS_ioprio_get] = {INT, INT},
    [SYS_inotify_init] = {NOTHING},
    [SYS_inotify_add_watch] = {FD, PATH, HEX},
    [SYS_inotify_rm_watch] = {FD, INT},
    [SYS_migrate_pages] = {INT, SIZE, ADDRESS, ADDRESS},
    [SYS_openat] = {DIRECTORY, PATH, OPEN_FLAGS, MODE},
    [SYS_mkdirat] = {DIRECTORY, PATH, MODE},
    [SYS_mknodat] = {DIRECTORY, PATH, FILE_TYPE, HEX},
    [SYS_fchownat] = {DIRECTORY, PATH, INT, INT, LOOKUP_FLAGS},
    [SYS_futimesat] = {DIRECTORY, PATH, ADDRESS},
    [SYS_newfstatat] = {DIRECTORY, PATH, OUT_STAT, LOOKUP_FLAGS},
    [SYS_unlinkat] = {DIRECTORY, PATH, UNLINK_FLAGS},
    [SYS_renameat] = {DIRECTORY, PATH, DIRECTORY, PATH},
    [SYS_linkat] = {DIRECTORY, PATH, DIRECTORY, PATH, LOOKUP_FLAGS},
    [SYS_symlinkat] = {NAME, DIRECTORY, PATH},
    [SYS_readlinkat] = {DIRECTORY, PATH, OUT_BYTES, SIZE},
    [SYS_fchmodat] = {DIRECTORY, PATH, MODE},
    [SYS_faccessat] = {DIRECTORY, PATH, ACCESS_MODE},
    [SYS_pselect6] = {INT, ADDRESS, ADDRESS, ADDRESS, TIMESPEC, ADDRESS},
    [SYS_ppoll] = {POLLFDS, UNSIGNED, TIMESPEC, SIGSET, SIZE},
    [SYS_unshare] = {CLONE_FLAGS},
    [SYS_set_robust_list] = {ADDRESS, SIZE},
    [SYS_get_robust_list] = {INT, ADDRESS, ADDRESS},
    [SYS_splice] = {FD, ADDRESS, FD, ADDRESS, SIZE, HEX},
    [SYS_tee] = {FD, FD, SIZE, HEX},
    [SYS_sync_file_range] = {FD, LONG, LONG, HEX},
    [SYS_vmsplice] = {FD, IOVECS, SIZE, HEX},
    [SYS_move_pages] = {INT, SIZE, ADDRESS, ADDRESS, ADDRESS, HEX},
    [SYS_utimensat] = {DIRECTORY, PATH, ADDRESS, LOOKUP_FLAGS},
    [SYS_epoll_pwait] = {FD, OUT_EPOLL_EVENTS, INT, INT, SIGSET, SIZE},
    [SYS_signalfd] = {FD, SIGSET, SIZE},
    [SYS_timerfd_create] = {CLOCK, HEX},
    [SYS_eventfd] = {UNSIGNED},
    [SYS_fallocate] = {FD, HEX, LONG, LONG},
    [SYS_timerfd_settime] = {FD, HEX, ADDRESS, ADDRESS},
    [SYS_timerfd_gettime] = {FD, ADDRESS},
    [SYS_accept4] = {FD, OUT_SOCKADDR, LENGTH, SOCKET_FLAGS},
    [SYS_signalfd4] = {FD, SIGSET, SIZE, HEX},
    [SYS_eventfd2] = {UNSIGNED, EVENTFD_FLAGS},
    [SYS_epoll_create1] = {EPOLL_FLAGS},
    [SYS_dup3] = {FD, FD, FILE_FLAGS},
    [SYS_pipe2] = {OUT_FDS, FILE_FLAGS},
    [SYS_inotify_init1] = {HEX},
    [SYS_preadv] = {FD, OUT_IOVECS, SIZE, LONG},
    [SYS_pwritev] = {FD, IOVECS, SIZE, LONG},
    [SYS_rt_tgsigqueueinfo] = {INT, INT, SIGNAL, ADDRESS},
    [SYS_perf_event_open] = {ADDRESS, INT, INT, INT, HEX},
    [SYS_recvmmsg] = {FD, ADDRESS, UNSIGNED, MESSAGE_FLAGS, TIMESPEC},
    [SYS_fanotify_init] = {HEX, OPEN_FLAGS},
    [SYS_fanotify_mark] = {FD, HEX, HEX, DIRECTORY, PATH},
    [SYS_prlimit64] = {INT, RESOURCE, RLIMIT, OUT_RLIMIT},
    [SYS_name_to_handle_at] = {DIRECTORY, PATH, ADDRESS, ADDRESS, LOOKUP_FLAGS},
    [SYS_open_by_handle_at] = {DIRECTORY, ADDRESS, OPEN_FLAGS},
    [SYS_clock_adjtime] = {CLOCK, ADDRESS},
    [SYS_syncfs] = {FD},
    [SYS_sendmmsg] = {FD, ADDRESS, UNSIGNED, MESSAGE_FLAGS},
    [SYS_setns] = {FD, CLONE_FLAGS},
    [SYS_getcpu] = {ADDRESS, ADDRESS, ADDRESS},
    [SYS_process_vm_readv] = {INT, OUT_IOVECS, SIZE, ADDRESS, SIZE, HEX},
    [SYS_process_vm_writev] = {INT, IOVECS, SIZE, ADDRESS, SIZE, HEX},
    [SYS_kcmp] = {INT, INT, INT, HEX, HEX},
    [SYS_finit_module] = {FD, TEXT, HEX},
    [SYS_sched_setattr] = {INT, ADDRESS, HEX},
    [SYS_sched_getattr] = {INT, ADDRESS, UNSIGNED, HEX},
    [SYS_renameat2] = {DIRECTORY, PATH, DIRECTORY, PATH, HEX},
    [SYS_seccomp] = {UNSIGNED, HEX, ADDRESS},
    [SYS_getrandom] = {OUT_BYTES, SIZE, RANDOM_FLAGS},
    [SYS_memfd_create] = {NAME, MEMFD_FLAGS},
    [SYS_kexec_file_load] = {FD, FD, SIZE, TEXT, HEX},
    [SYS_bpf] = {INT, ADDRESS, UNSIGNED},
    [SYS_execveat] = {DIRECTORY, PATH, STRINGS, ENVIRONMENT, LOOKUP_FLAGS},
    [SYS_userfaultfd] = {FILE_FLAGS},
    [SYS_membarrier] = {INT, HEX, INT},
    [SYS_mlock2] = {ADDRESS, SIZE, HEX},
    [SYS_copy_file_range] = {FD, ADDRESS, FD, ADDRESS, SIZE, HEX},
    [SYS_preadv2] = {FD, OUT_IOVECS, SIZE, LONG, LONG, HEX},
    [SYS_pwritev2] = {FD, IOVECS, SIZE, LONG, LONG, HEX},
    [SYS_pkey_mprotect] = {ADDRESS, SIZE, PROTECTION, INT},
    [SYS_pkey_alloc] = {HEX, HEX},
    [SYS_pkey_free] = {INT},
    [SYS_statx] = {DIRECTORY, PATH, LOOKUP_FLAGS, HEX, OUT_STATX},
    [SYS_io_pgetevents] = {HEX, LONG, LONG, ADDRESS, TIMESPEC, ADDRESS},
    [SYS_rseq] = {ADDRESS, HEX, HEX, HEX},
    [NR_uretprobe] = {NOTHING},
    [NR_uprobe] = {NOTHING},
    [SYS_pidfd_send_signal] = {FD, SIGNAL, ADDRESS, HEX},
    [SYS_io_uring_setup] = {UNSIGNED, ADDRESS},
    [SYS_io_uring_enter] = {FD, UNSIGNED, UNSIGNED, HEX, ADDRESS, SIZE},
    [SYS_io_uring_register] = {FD, UNSIGNED, ADDRESS, UNSIGNED},
    [SYS_open_tree] = {DIRECTORY, PATH, HEX},
    [SYS_move_mount] = {DIRECTORY, PATH, DIRECTORY, PATH, HEX},
    [SYS_fsopen] = {TEXT, HEX},
    [SYS_fsconfig] = {FD, UNSIGNED, TEXT, ADDRESS, INT},
    [SYS_fsmount] = {FD, HEX, HEX},
    [SYS_fspick] = {DIRECTORY, PATH, HEX},
    [SYS_pidfd_open] = {INT, HEX},
    [SYS_clone3] = {CLONE_ARGS, SIZE},
    [SYS_close_range] = {UNSIGNED, UNSIGNED, CLOSE_FLAGS},
    [SYS_openat2] = {DIRECTORY, PATH, OPEN_HOW, SIZE},
    [SYS_pidfd_getfd] = {FD, INT, HEX},
    [SYS_faccessat2] = {DIRECTORY, PATH, ACCESS_MODE, HEX},
    [SYS_process_madvise] = {FD, ADDRESS, SIZE, ADVICE, HEX},
    [SYS_epoll_pwait2] = {FD, OUT_EPOLL_EVENTS, INT, TIMESPEC, SIGSET, SIZE},
    [SYS_mount_setattr] = {DIRECTORY, PATH, LOOKUP_FLAGS, ADDRESS, SIZE},
    [SYS_quotactl_fd] = {FD, HEX, INT, ADDRESS},
    [SYS_landlock_create_ruleset] = {ADDRESS, SIZE, HEX},
    [SYS_landlock_add_rule] = {FD, INT, ADDRESS, HEX},
    [SYS_landlock_restrict_self] = {FD, HEX},
    [SYS_memfd_secret] = {FILE_FLAGS},
    [SYS_process_mrelease] = {FD, HEX},
    [SYS_futex_waitv] = {ADDRESS, UNSIGNED, HEX, TIMESPEC, CLOCK},
    [SYS_set_mempolicy_home_node] = {ADDRESS, SIZE, SIZE, HEX},
    [NR_cachestat] = {FD, ADDRESS, ADDRESS, HEX},
    [NR_fchmodat2] = {DIRECTORY, PATH, MODE, LOOKUP_FLAGS},
    [NR_map_shadow_stack] = {ADDRESS, SIZE, HEX},
    [NR_futex_wake] = {ADDRESS, HEX, INT, HEX},
    [NR_futex_wait] = {ADDRESS, SIZE, HEX, HEX, TIMESPEC, CLOCK},
    [NR_futex_requeue] = {ADDRESS, HEX, INT, INT},
    [NR_statmount] = {ADDRESS, ADDRESS, SIZE, HEX},
    [NR_listmount] = {ADDRESS, ADDRESS, SIZE, HEX},
    [NR_lsm_get_self_attr] = {UNSIGNED, ADDRESS, ADDRESS, HEX},
    [NR_lsm_set_self_attr] = {UNSIGNED, ADDRESS, UNSIGNED, HEX},
    [NR_lsm_list_modules] = {ADDRESS, ADDRESS, HEX},
    [NR_mseal] = {ADDRESS, SIZE, HEX},
    [NR_setxattrat] = {DIRECTORY, PATH, LOOKUP_FLAGS, TEXT, ADDRESS, SIZE},
    [NR_getxattrat] = {DIRECTORY, PATH, LOOKUP_FLAGS, TEXT, ADDRESS, SIZE},
    [NR_listxattrat] = {DIRECTORY, PATH, LOOKUP_FLAGS, OUT_BYTES, SIZE},
    [NR_removexattrat] = {DIRECTORY, PATH, LOOKUP_FLAGS, TEXT},
    [NR_open_tree_attr] = {DIRECTORY, PATH, HEX, ADDRESS, SIZE},
    [NR_file_getattr] = {DIRECTORY, PATH, ADDRESS, SIZE, LOOKUP_FLAGS},
    [NR_file_setattr] = {DIRECTORY, PATH, ADDRESS, SIZE, LOOKUP_FLAGS},
    [NR_listns] = {ADDRESS, ADDRESS, SIZE, HEX},
    [NR_rseq_slice_yield] = {NOTHING},
    [NR_fchroot] = {FD, HEX},
};
/* clang-format on */

struct signature signature_of(uint32_t number) {
    if (number >= COUNT_OF(table) || table[number][0] == NO_ARGUMENT) {
        return (struct signature){{HEX, HEX, HEX, HEX, HEX, HEX}};
    }
    struct signature signature = {0};
    if (table[number][0] != NOTHING) {
        memcpy(signature.kinds, table[number], sizeof signature.kinds);
    }
    return signature;
}

static uint8_t kind_for_fcntl(int command) {
    switch (command) {
    case F_GETFD:
    case F_GETFL:
    case F_GETOWN:
    case F_GETPIPE_SZ:
    case F_GET_SEALS:
        return NO_ARGUMENT;
    case F_SETFD:
        return FD_FLAGS;
    case F_SETFL:
        return OPEN_FLAGS;
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
    case F_SETOWN:
    case F_SETPIPE_SZ:
        return INT;
    default:
        return HEX;
    }
}

static struct signature signature_of_futex(int operation) {
    switch (operation & FUTEX_CMD_MASK) {
    case FUTEX_WAKE:
        return (struct signature){{ADDRESS, FUTEX_OPERATION, UNSIGNED}};
    case FUTEX_WAIT:
    case FUTEX_LOCK_PI:
        return (struct signature){{ADDRESS, FUTEX_OPERATION, UNSIGNED, TIMESPEC}};
    case FUTEX_UNLOCK_PI:
    case FUTEX_TRYLOCK_PI:
        return (struct signature){{ADDRESS, FUTEX_OPERATION}};
    case FUTEX_WAIT_BITSET:
    case FUTEX_WAIT_REQUEUE_PI:
        return signature_of(SYS_futex);
    default:
        return (struct signature){{ADDRESS, FUTEX_OPERATION, UNSIGNED, UNSIGNED, ADDRESS, HEX}};
    }
}

static uint8_t kind_of_mode(uint64_t flags) {
    return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? MODE : NO_ARGUMENT;
}

struct signature signature_of_call(uint32_t number, const uint64_t arguments[MOST_ARGUMENTS]) {
    struct signature signature = signature_of(number);
    uint8_t *kinds = signature.kinds;
    const int first = (int)arguments[0];
    switch (number) {
    case SYS_open:
        kinds[2] = kind_of_mode(arguments[1]);
        break;
    case SYS_openat:
        kinds[3] = kind_of_mode(arguments[2]);
        break;
    case SYS_fcntl:
        kinds[2] = kind_for_fcntl((int)arguments[1]);
        break;
    case SYS_futex:
        return signature_of_futex((int)arguments[1]);
    case SYS_mmap:
        kinds[4] = arguments[3] & MAP_ANONYMOUS ? INT : FD;
        break;
    case SYS_mremap:
        kinds[4] = arguments[3] & MREMAP_FIXED ? ADDRESS : NO_ARGUMENT;
        break;
    case SYS_prctl:
        kinds[1] = first == PR_SET_NAME ? TEXT : HEX;
        kinds[2] = first == PR_SET_NAME || first == PR_GET_NAME ? NO_ARGUMENT : HEX;
        break;
    case SYS_socket:
    case SYS_socketpair:
        kinds[2] = first == AF_INET || first == AF_INET6 ? PROTOCOL : INT;
        break;
    case SYS_setsockopt:
    case SYS_getsockopt:
        kinds[2] = (int)arguments[1] == SOL_SOCKET ? SOCKET_OPTION : INT;
        break;
    default:
        break;
    }
    return signature;
}

bool signature_returns_address(uint32_t number) {
    return number == SYS_mmap || number == SYS_mremap || number == SYS_brk || number == SYS_shmat;
}
