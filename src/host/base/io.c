#include "host/base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

bool io_write_all(int descriptor, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

bool io_read_at(int descriptor, void *bytes, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        errno = 0;
        ssize_t got = pread(descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got > 0) {
            done += (size_t)got;
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

bool io_read_file(int directory, const char *path, size_t limit, struct byte_buffer *contents) {
    int descriptor = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return false;
    }
    ssize_t got = 1;
    for (size_t left = limit; got > 0; left -= got > 0 ? (size_t)got : 0) {
        VECTOR_RESERVE(contents, contents->count + PAGE_BYTES + 1);
        got = read(descriptor, contents->items + contents->count,
                   min_u64(left, contents->capacity - contents->count - 1));
        contents->count += got > 0 ? (size_t)got : 0;
    }
    contents->items[contents->count] = '\0';
    int error = errno;
    close(descriptor);
    errno = error;
    return got == 0;
}
