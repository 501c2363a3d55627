/* The functions that rows of the table name, by the file that defines them. */
#pragma once

#include "guest/recorder/syscalls/call.h"

typedef void call_step(struct call *call);

/* reads.c */
call_step perform_read, perform_vector_read;

/* polling.c */
call_step perform_poll, perform_select;

/* writes.c */
call_step perform_write, perform_vmsplice, perform_resize;
call_step record_write, record_vector_write, record_message_write;

/* transfers.c */
call_step perform_transfer, record_transfer;

/* descriptors.c */
call_step perform_fcntl, record_fcntl, record_duplicate, record_close, record_close_range;

/* files.c */
call_step perform_close, perform_getxattrat;

/* open.c */
call_step perform_open, perform_memfd_create, record_connect, perform_shmget;

/* remote.c, ptrace.c and wait.c */
call_step perform_process_vm_writev, perform_ptrace, perform_wait;

/* child_usage.c, limits.c and seccomp.c */
call_step perform_usage, perform_limit, perform_seccomp;

/* local_segments.c */
call_step perform_modify_ldt, record_modify_ldt;

/* ioctl.c */
call_step perform_ioctl;

/* socket.c */
call_step perform_recvfrom, perform_recvmsg, perform_recvmmsg, perform_sendmmsg;

/* socket_options.c */
call_step perform_getsockopt, perform_setsockopt;

/* segments.c */
call_step perform_shmat, record_shmat, record_shmdt;

/* ipc.c */
call_step perform_ipc_control, perform_msgrcv;

/* futex.c */
call_step perform_futex;

/* users.c */
call_step perform_user_change;

/* clone.c and exec.c */
call_step perform_clone, perform_exec;

/* process.c */
call_step perform_exit, perform_set_tid_address, perform_prctl, perform_arch_prctl, record_arch_prctl;
call_step perform_yield, perform_getaffinity, record_setaffinity, record_set_robust_list, perform_refusal,
    perform_absence;
call_step record_namespace_change;

/* personality.c */
call_step perform_personality;

/* hardware.c */
call_step perform_perf_event_open, perform_port_access;

/* posix_timers.c */
call_step perform_timer_create, perform_timer_use, perform_timer_id_mode;

/* aio_calls.c */
call_step perform_io_setup, perform_io_destroy, perform_io_submit, perform_io_cancel, perform_io_getevents;

/* uring_calls.c and uring_registrations.c */
call_step perform_io_uring_setup, perform_io_uring_enter, perform_io_uring_register;

/* signal.c */
call_step perform_sigaction, perform_sigprocmask, perform_sigpending, perform_sigaltstack;
call_step perform_sigtimedwait, perform_masked_wait, perform_kill;
