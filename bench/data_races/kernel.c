/* Order that passes through the kernel, and memory that processes share. */
#include "cases.h"

#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

struct board {
    pthread_mutex_t mutex;
    sem_t semaphore;
    int score;
};

long message;
long buffer;
int ends[2];
int other_ends[2];
pthread_t listener;

static void *send_word(void *unused) {
    const long word = 1;
    message = 1; /* racy_other_pipe */
    use(write(ends[1], &word, sizeof word));
    return unused;
}

static void *receive_word(void *unused) {
    long word;
    use(read(ends[0], &word, sizeof word));
    message++;
    return unused;
}

CASE(pipes) {
    use(pipe(ends));
    both(receive_word, send_word, NULL);
}

CASE(sockets) {
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    both(receive_word, send_word, NULL);
}

static void *await_event(void *unused) {
    struct epoll_event event = {.events = EPOLLIN};
    const int watcher = epoll_create1(0);
    epoll_ctl(watcher, EPOLL_CTL_ADD, ends[0], &event);
    epoll_wait(watcher, &event, 1, -1);
    message++;
    return unused;
}

CASE(events) {
    ends[0] = ends[1] = eventfd(0, 0);
    both(await_event, send_word, NULL);
}

static void *receive_from_other(void *unused) {
    PAUSE();
    use(read(other_ends[0], &buffer, sizeof buffer)); /* racy_syscall_buffer */
    message++;                                        /* racy_other_pipe */
    return unused;
}

static void *look_at_buffer(void *unused) {
    use(buffer); /* racy_syscall_buffer */
    return unused;
}

static void open_two_pipes(void) {
    use(pipe(ends) + pipe(other_ends));
    use(write(other_ends[1], &buffer, sizeof buffer));
}

CASE(racy_other_pipe) {
    open_two_pipes();
    both(send_word, receive_from_other, NULL);
}

CASE(racy_syscall_buffer) {
    open_two_pipes();
    both(look_at_buffer, receive_from_other, NULL);
}

static void take_signal(int number) {
    message += number;
}

static void *await_signal(void *unused) {
    sigset_t none;
    sigemptyset(&none);
    sigsuspend(&none);
    return unused;
}

CASE(signals) {
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &held, NULL);
    signal(SIGUSR1, take_signal);
    pthread_create(&listener, NULL, await_signal, NULL);
    message = 1;
    pthread_kill(listener, SIGUSR1);
    pthread_join(listener, NULL);
}

static struct board *open_board(void) {
    struct board *board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(&board->mutex, &attributes);
    sem_init(&board->semaphore, 1, 0);
    return board;
}

static void end_child(pid_t child) {
    child == 0 ? _exit(0) : (void)waitpid(child, NULL, 0);
}

CASE(racy_processes) {
    struct board *board = open_board();
    const pid_t child = fork();
    board->score++; /* racy_processes */
    message++;
    end_child(child);
}

CASE(processes) {
    struct board *board = open_board();
    const pid_t child = fork();
    pthread_mutex_lock(&board->mutex);
    board->score++;
    pthread_mutex_unlock(&board->mutex);
    message++;
    end_child(child);
    board->score++;
}

CASE(processes_with_pipe) {
    struct board *board = open_board();
    use(pipe(ends));
    const pid_t child = fork();
    if (child == 0) {
        board->score++;
        send_word(NULL);
        sem_wait(&board->semaphore);
        board->score++;
    } else {
        receive_word(NULL);
        board->score++;
        sem_post(&board->semaphore);
    }
    end_child(child);
}
