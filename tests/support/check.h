// What every test program needs: checks that end the process, and output that a wrong replay would change.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
#define CHECK_FAILS(call, error) CHECK((long)(call) == -1 && errno == (error))

// Unbuffered, so that a line is neither doubled by fork nor lost to a fatal signal.
#define SAY(format, ...) dprintf(STDOUT_FILENO, format "\n", ##__VA_ARGS__)
#define SAY_BYTES(object) say_digest(#object, &(object), sizeof(object))

static inline _Noreturn void check_failed(const char *file, int line, const char *condition) {
    dprintf(STDERR_FILENO, "%s:%d: check failed: %s (errno %d)\n", file, line, condition, errno);
    _exit(1);
}

static inline void skip_unless(bool available, const char *what) {
    if (!available) {
        dprintf(STDERR_FILENO, "Skipped: this machine lacks %s.\n", what);
        _exit(77);
    }
}

// Makes the output depend on every byte of a buffer, by FNV-1a.
static inline void say_digest(const char *label, const void *data, size_t size) {
    const unsigned char *bytes = data;
    uint64_t digest = 0xcbf29ce484222325;
    for (size_t i = 0; i < size; i++) {
        digest = (digest ^ bytes[i]) * 0x100000001b3;
    }
    SAY("%s %016lx", label, digest);
}

static inline void fill_random(void *data, size_t size) {
    CHECK(getrandom(data, size, 0) == (ssize_t)size);
}

// Never zero, so that it can stand for "written".
static inline int random_value(void) {
    unsigned value = 0;
    fill_random(&value, sizeof value);
    return (int)(value >> 2) | 1;
}

static inline void send_value(int fd, int value) {
    CHECK(write(fd, &value, sizeof value) == sizeof value);
}

static inline int receive_value(int fd) {
    int value = 0;
    CHECK(read(fd, &value, sizeof value) == sizeof value);
    return value;
}

struct pipe_ends {
    int read;
    int write;
};

static inline struct pipe_ends make_pipe(void) {
    int fds[2];
    CHECK(pipe(fds) == 0);
    return (struct pipe_ends){fds[0], fds[1]};
}

// Each test starts in an empty directory of its own.
static inline int create_file(const char *name, off_t size) {
    int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0700);
    CHECK(fd >= 0 && ftruncate(fd, size) == 0);
    return fd;
}

// Returns the length, and ends the text with a NUL.
static inline size_t read_file(const char *name, char *text, size_t capacity) {
    int fd = open(name, O_RDONLY);
    CHECK(fd >= 0);
    ssize_t length = read(fd, text, capacity - 1);
    CHECK(length >= 0 && close(fd) == 0);
    text[length] = '\0';
    return (size_t)length;
}
