#define _GNU_SOURCE
#include "CDocSystem.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#include <copyfile.h>
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#else
#include <linux/magic.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#endif

// Unsigned, as a file may carry a time that overflows.
static int64_t nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec);
}

static int convert(int result, const struct stat *from, dsh_status *to) {
    if (result != 0) return result;
    *to = (dsh_status){
        .device = from->st_dev, .inode = from->st_ino, .links = from->st_nlink, .size = from->st_size,
        .modified = nanoseconds(from->st_mtim), .changed = nanoseconds(from->st_ctim),
        .mode = from->st_mode, .owner = from->st_uid, .group = from->st_gid,
    };
    return 0;
}

int dsh_status_of_path(const char *path, dsh_status *status) {
    struct stat found;
    return convert(stat(path, &found), &found, status);
}

int dsh_status_of_descriptor(int descriptor, dsh_status *status) {
    struct stat found;
    return convert(fstat(descriptor, &found), &found, status);
}

#ifdef __APPLE__

int dsh_is_open_for_writing(int descriptor) { return -1; }

int dsh_sync(int descriptor) { return fcntl(descriptor, F_FULLFSYNC) == 0 ? 0 : fsync(descriptor); }

int64_t dsh_copy_range(int from, int64_t offset, int to, int64_t count) {
    errno = ENOSYS;
    return -1;
}

void dsh_start_writeback(int descriptor) {}
int dsh_copy_attributes(int from, int to) {
    // The protection class says when iOS lets a file be read. Volumes without data protection have none.
    int protection = fcntl(from, F_GETPROTECTIONCLASS);
    bool differs = protection > 0 && fcntl(to, F_GETPROTECTIONCLASS) != protection;
    if (differs && fcntl(to, F_SETPROTECTIONCLASS, protection) != 0) return -1;
    return fcopyfile(from, to, NULL, COPYFILE_XATTR | COPYFILE_ACL);
}

int dsh_watcher_open(void) { return -1; }
int dsh_watcher_add(int watcher, const char *folder) { return -1; }

#else

int dsh_sync(int descriptor) { return fsync(descriptor); }

int64_t dsh_copy_range(int from, int64_t offset, int to, int64_t count) {
    off64_t position = offset;
    return copy_file_range(from, &position, to, NULL, (size_t)count, 0);
}

void dsh_start_writeback(int descriptor) { sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE); }

int dsh_copy_attributes(int from, int to) {
    enum { room = 65536 };  // the kernel's limit, for the list of names and for one value
    char *names = malloc(2 * room), *value = names + room;
    if (!names) return -1;
    // A new file inherits the folder's default access list, which the old one may not have had.
    fremovexattr(to, "system.posix_acl_access");
    ssize_t count = flistxattr(from, names, room);
    int failure = count < 0 && errno != ENOTSUP ? errno : 0;
    for (char *name = names; !failure && count > 0 && name < names + count; name += strlen(name) + 1) {
        ssize_t size = fgetxattr(from, name, value, room);
        if (size >= 0 && fsetxattr(to, name, value, (size_t)size, 0) == 0) continue;
        // Security labels are the system's to give.
        if (strncmp(name, "security.", 9) != 0) failure = errno;
    }
    free(names);
    errno = failure;
    return failure ? -1 : 0;
}

int dsh_is_open_for_writing(int descriptor) {
    // A read lease is granted only while nobody writes. A writer that comes meanwhile sends a signal, so
    // that is made one which is ignored by default.
    if (fcntl(descriptor, F_SETSIG, SIGURG) != 0) return -1;
    if (fcntl(descriptor, F_SETLEASE, F_RDLCK) == 0) {
        fcntl(descriptor, F_SETLEASE, F_UNLCK);
        return 0;
    }
    // Over a network, the refusal may only mean that the server has not delegated the file.
    struct statfs system;
    bool isLocal = errno == EAGAIN && fstatfs(descriptor, &system) == 0 && system.f_type != NFS_SUPER_MAGIC &&
                   (uint32_t)system.f_type != 0xFF534D42u /* CIFS */ && (uint32_t)system.f_type != 0xFE534D42u /* SMB2 */;
    return isLocal ? 1 : -1;
}

int dsh_watcher_open(void) { return inotify_init1(IN_NONBLOCK | IN_CLOEXEC); }

int dsh_watcher_add(int watcher, const char *folder) {
    uint32_t events = IN_CLOSE_WRITE | IN_MODIFY | IN_MOVED_TO | IN_MOVED_FROM | IN_CREATE | IN_DELETE;
    return inotify_add_watch(watcher, folder, events) < 0 ? -1 : 0;
}

#endif
