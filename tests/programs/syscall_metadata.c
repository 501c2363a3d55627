// Calls that describe files and directories.
#include "support/check.h"

#include <dirent.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/xattr.h>

static void list_directory(void) {
    DIR *directory = opendir(".");
    CHECK(directory != NULL);
    int entries = 0;
    for (struct dirent *entry; (entry = readdir(directory)) != NULL; entries++) {
        SAY("%s %lu", entry->d_name, entry->d_ino);
    }
    CHECK(entries == 4 && closedir(directory) == 0);
}

int main(void) {
    int fd = create_file("old", 1234);
    CHECK(rename("old", "file") == 0 && symlink("file", "link") == 0);
    struct stat status[4];
    CHECK(fstat(fd, &status[0]) == 0 && status[0].st_size == 1234);
    CHECK(syscall(SYS_fstat, fd, &status[1]) == 0 && status[1].st_ino == status[0].st_ino);
    CHECK(syscall(SYS_stat, "link", &status[2]) == 0 && S_ISREG(status[2].st_mode));
    CHECK(syscall(SYS_lstat, "link", &status[3]) == 0 && S_ISLNK(status[3].st_mode));
    SAY_BYTES(status);
    struct statx extended;
    CHECK(statx(AT_FDCWD, "file", 0, STATX_ALL, &extended) == 0 && extended.stx_size == 1234);
    SAY_BYTES(extended);
    struct statfs volumes[2];
    CHECK(statfs(".", &volumes[0]) == 0 && fstatfs(fd, &volumes[1]) == 0);
    SAY_BYTES(volumes);

    char text[4096] = "xxxxxx";
    CHECK(readlink("link", text, 3) == 3 && strcmp(text, "filxxx") == 0);
    CHECK(getcwd(text, sizeof text) == text);
    if (fsetxattr(fd, "user.test", "value", 5, 0) == 0) {
        CHECK(getxattr("file", "user.test", NULL, 0) == 5 && getxattr("file", "user.test", text, 64) == 5);
        CHECK(flistxattr(fd, text + 64, 256) >= 10);
    }
    SAY_BYTES(text);
    list_directory();
}
