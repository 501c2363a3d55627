/* Passes descriptors about in every way, and uses each with fsync, so that the row shows its path. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define LAST_DESCRIPTOR 40

int phase;
static int pipe_ends[2];

/* NOLINTBEGIN(bugprone-unused-return-value): the test reads the results from the trace */

static void use_all(void) {
    for (int descriptor = 3; descriptor <= LAST_DESCRIPTOR; descriptor++) {
        fsync(descriptor);
    }
}

static void open_files(void) {
    static const char data[] = "tab\t\"quote\" \\ \0017 \001x \377\033[1m and more than is shown";
    char bytes[100];
    mkdir("sub", 0750);
    const int file = open("sub/../data", O_RDWR | O_CREAT | O_TRUNC, 0640);
    write(file, data, sizeof data);
    write(file, (void *)8, 1);
    pread(file, bytes, 10, 2);
    writev(file, (struct iovec[]){{"one", 3}, {"two", 3}}, 2);
    lseek(file, -5, SEEK_END);
    readv(file, (struct iovec[]){{bytes, 2}, {bytes + 50, 40}}, 2);
    fstat(file, &(struct stat){0});
    munmap(mmap(NULL, 4096, PROT_READ, MAP_SHARED, file, 0), 4096);
    open("missing", O_RDONLY | O_NOFOLLOW);
    const int directory = open("sub", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const int inner = openat(directory, "./inner", O_WRONLY | O_CREAT | O_APPEND, 0600);
    dup(inner);
    dup2(file, 20);
    dup3(file, 21, O_CLOEXEC);
    fcntl(inner, F_DUPFD_CLOEXEC, 22);
    fcntl(fcntl(inner, F_DUPFD, 23), F_SETFD, FD_CLOEXEC);
    fcntl(fcntl(inner, F_DUPFD_CLOEXEC, 24), F_SETFD, 0);
    dup2(file, 30);
    dup2(file, 31);
    dup2(file, 32);
    syscall(SYS_close_range, 30, 31, 0);
    fchdir(directory);
    open("after-chdir", O_RDWR | O_CREAT, 0600);
    chdir("..");
    symlink("data", "link");
    readlink("link", bytes, sizeof bytes);
    rename("link", "sub/link");
    unlinkat(directory, "link", 0);
}

static void use_sockets(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    char bytes[10];
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bind(listener, (void *)&address, size);
    listen(listener, 1);
    getsockname(listener, (void *)&address, &size);
    const int client = socket(AF_INET, SOCK_STREAM, IPPROTO_TCP);
    connect(client, (void *)&address, size);
    const int server = accept4(listener, (void *)&address, &size, SOCK_CLOEXEC);
    const int watcher = epoll_create1(EPOLL_CLOEXEC);
    epoll_ctl(watcher, EPOLL_CTL_ADD, server, &(struct epoll_event){EPOLLIN | EPOLLET, {.u64 = 7}});
    sendmsg(client, &(struct msghdr){.msg_iov = &(struct iovec){"ping", 4}, .msg_iovlen = 1}, MSG_NOSIGNAL);
    epoll_wait(watcher, &(struct epoll_event){0}, 1, -1);
    recvmsg(server, &(struct msghdr){.msg_iov = &(struct iovec){bytes, sizeof bytes}, .msg_iovlen = 1}, 0);
    connect(socket(AF_UNIX, SOCK_DGRAM, 0), (void *)&(struct sockaddr_un){AF_UNIX, "nobody"},
            sizeof(struct sockaddr_un));
}

static void *open_in_thread(void *is_alone) {
    if (is_alone != NULL) {
        unshare(CLONE_FILES);
    }
    dup2(3, is_alone != NULL ? 35 : 36);
    return NULL;
}

static void on_signal(int number) {
    write(pipe_ends[1], &number, 1);
}

static void be_interrupted(void) {
    char byte;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 200000}, NULL);
    read(pipe_ends[0], &byte, 1);
}

static void count_signal(int number) {
    phase += number == SIGALRM;
}

/* Signals come between calls, and none of those is cut short. */
static void be_pestered(void) {
    signal(SIGALRM, count_signal);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (int index = 0; index < 20000; index++) {
        getppid();
    }
}

int main(int count, char **words) {
    if (count > 1) {
        *words[1] == 'p' ? be_pestered() : use_all();
        return 3;
    }
    syscall(SYS_close_range, 3, ~0U, 0);
    open_files();
    phase = 1;
    pipe2(pipe_ends, O_CLOEXEC);
    use_sockets();
    for (int is_alone = 0; is_alone < 2; is_alone++) {
        pthread_t thread;
        pthread_create(&thread, NULL, open_in_thread, is_alone ? &thread : NULL);
        pthread_join(thread, NULL);
    }
    be_interrupted();
    clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &(struct timespec){0});
    if (fork() == 0) {
        close(20);
        execl(words[0], "child", "use", NULL);
    }
    wait(&(int){0});
    phase = 2;
    use_all();
    return 0;
}

/* NOLINTEND(bugprone-unused-return-value) */
