/* A regular file is written as a nameless file (O_TMPFILE) in its folder, which not even SIGKILL
 * can leave behind. On commit it is linked under a hidden name and renamed over the target. Where
 * the file system has no nameless files, it carries the hidden name from the start. */
#include "formats/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MOST_LINKS = 40, MOST_NAME_TRIES = 100 };

int wki_write_all(int fd, const void *bytes, size_t count, int64_t offset)
{
    for (size_t done = 0; done < count;) {
        const char *from = (const char *)bytes + done;
        ssize_t wrote = offset < 0 ? write(fd, from, count - done)
                                   : pwrite(fd, from, count - done, offset + (int64_t)done);
        if (wrote >= 0)
            done += (size_t)wrote;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

/* The length of path up to and including its last slash. */
static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

/* The N of /dev/fd/N and its like, or -1. Such a name means the open descriptor, with its position
 * and its append mode, and not the file behind it. */
static int descriptor_named(const char *path)
{
    if (strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < WKI_COUNT_OF(folders); i++) {
        size_t length = strlen(folders[i]);
        if (strncmp(path, folders[i], length) != 0)
            continue;
        char *end = NULL;
        long number = strtol(path + length, &end, 10);
        if (end > path + length && *end == '\0' && number >= 0 && number <= INT_MAX)
            return (int)number;
    }
    return -1;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static int follow_links(char path[PATH_MAX])
{
    for (int hops = 0; hops < MOST_LINKS; hops++) {
        char link[PATH_MAX];
        ssize_t length = descriptor_named(path) < 0 ? readlink(path, link, sizeof link) : -1;
        if (length <= 0)
            return 0;
        size_t kept = link[0] == '/' ? 0 : folder_length(path);
        if (kept + (size_t)length >= PATH_MAX)
            return ENAMETOOLONG;
        memcpy(path + kept, link, (size_t)length);
        path[kept + (size_t)length] = '\0';
    }
    return ELOOP;
}

static void name_descriptor(int fd, char name[32])
{
    snprintf(name, 32, "/proc/self/fd/%d", fd);
}

/* Creates the temporary file under an unused hidden name, or gives the open one such a name. */
static int take_hidden_name(wki_destination *to, mode_t mode)
{
    char self[32];
    name_descriptor(to->fd, self);
    uint64_t seed = (uint64_t)(wki_now_ms() * 1e6) + ((uint64_t)getpid() << 40);
    for (unsigned attempt = 0; attempt < MOST_NAME_TRIES; attempt++) {
        snprintf(to->temporary, sizeof to->temporary, "%.*s.warpkit-%016llx",
                 (int)folder_length(to->target), to->target,
                 (unsigned long long)wki_random(seed + attempt));
        /* Set first, so that a signal never finds a file that it does not know of. */
        to->has_name = true;
        if (to->fd < 0) {
            to->fd = open(to->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
            if (to->fd >= 0)
                return 0;
        } else if (linkat(AT_FDCWD, self, AT_FDCWD, to->temporary, AT_SYMLINK_FOLLOW) == 0) {
            return 0;
        }
        to->has_name = false;
        if (errno != EEXIST)
            break;
    }
    return errno;
}

static int open_nameless(const char *target, mode_t mode)
{
    char folder[PATH_MAX + 1];
    snprintf(folder, sizeof folder, "%.*s.", (int)folder_length(target), target);
    int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    char self[32];
    name_descriptor(fd, self);
    /* Without /proc it could never be given a name. */
    if (fd >= 0 && access(self, F_OK) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

/* An access control list is an extended attribute, and so are security labels and users' notes. The
 * new file may have inherited a list from its folder. Only a list that is not carried over is an
 * error: without it, the mode's group bits would pass from the list's mask to the group. */
static int copy_attributes(const char *path, int fd)
{
    static const char posix_list[] = "system.posix_acl_access";
    if (fremovexattr(fd, posix_list) != 0 && errno != ENODATA && errno != ENOTSUP)
        return errno;
    char *names = malloc(XATTR_LIST_MAX + XATTR_SIZE_MAX);
    if (!names)
        return ENOMEM;
    char *value = names + XATTR_LIST_MAX;
    ssize_t total = listxattr(path, names, XATTR_LIST_MAX);
    int error = total < 0 && errno != ENOTSUP ? errno : 0;
    for (const char *name = names; !error && name - names < total; name += strlen(name) + 1) {
        bool is_list = strncmp(name, "system.", strlen("system.")) == 0;
        if (!is_list && strncmp(name, "user.", strlen("user.")) != 0 &&
            strcmp(name, "security.selinux") != 0)
            continue;
        ssize_t bytes = getxattr(path, name, value, XATTR_SIZE_MAX);
        if ((bytes < 0 || fsetxattr(fd, name, value, (size_t)bytes, 0) != 0) && is_list)
            error = errno;
    }
    free(names);
    return error;
}

static int stage(wki_destination *to, const struct stat *old)
{
    if (old && faccessat(AT_FDCWD, to->target, W_OK, AT_EACCESS) != 0)
        return errno;
    mode_t mode = old ? 0600 : 0666;
    to->staged = true;
    to->fd = open_nameless(to->target, mode);
    int error = to->fd < 0 ? take_hidden_name(to, mode) : 0;
    if (error || !old)
        return error;
    to->original = *old;
    mode = old->st_mode & 0777;
    /* If the group cannot be kept, the new one gets no more than everyone had. */
    if (fchown(to->fd, old->st_uid, old->st_gid) != 0 &&
        fchown(to->fd, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)070 | (mode & 07) << 3;
    error = copy_attributes(to->target, to->fd);
    if (!error)
        fchmod(to->fd, mode);
    return error;
}

/* A process may have closed its standard streams, and what it then prints must not land here. */
static int avoid_standard_streams(wki_destination *to)
{
    if (to->fd > STDERR_FILENO)
        return 0;
    int low = to->fd;
    to->fd = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int error = to->fd < 0 ? errno : 0;
    close(low);
    return error;
}

int wki_destination_open(wki_destination *to, const char *path)
{
    to->fd = path ? -1 : STDOUT_FILENO;
    to->owns_fd = to->staged = to->replaces_input = false;
    to->original = (struct stat){0};
    to->has_name = false;
    if (!path)
        return 0;
    if (*path == '\0')
        return ENOENT;
    if (snprintf(to->target, sizeof to->target, "%s", path) >= (int)sizeof to->target)
        return ENAMETOOLONG;
    int error = follow_links(to->target);
    if (error)
        return error;
    to->fd = descriptor_named(to->target);
    if (to->fd >= 0)
        return 0;

    to->owns_fd = true;
    struct stat old;
    if (stat(path, &old) != 0)
        error = errno == ENOENT ? stage(to, NULL) : errno;
    else if (S_ISREG(old.st_mode))
        error = stage(to, &old);
    else if ((to->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY)) < 0)
        error = errno;
    return error ? error : avoid_standard_streams(to);
}

int wki_destination_name(wki_destination *to)
{
    return to->staged && !to->has_name ? take_hidden_name(to, 0) : 0;
}

static bool is_unchanged(const wki_destination *to)
{
    const struct stat *old = &to->original;
    struct stat now;
    return stat(to->target, &now) == 0 && wki_same_file(old, &now) && now.st_size == old->st_size &&
           now.st_mtim.tv_sec == old->st_mtim.tv_sec && now.st_mtim.tv_nsec == old->st_mtim.tv_nsec;
}

int wki_destination_commit(wki_destination *to)
{
    if (!to->owns_fd)
        return 0;
    /* The rename may reach the disk before the data, and then a crash would leave neither copy. */
    int error = to->replaces_input && fsync(to->fd) != 0 && errno != EINVAL ? errno : 0;
    error = error ? error : wki_destination_name(to);
    /* A network file system may report a full disk only here. */
    if (close(to->fd) != 0 && !error && errno != EINTR)
        error = errno;
    to->fd = -1;
    if (error || !to->staged)
        return error;
    if (to->replaces_input && !is_unchanged(to))
        return WKI_INPUT_CHANGED;
    if (rename(to->temporary, to->target) != 0)
        return errno;
    to->has_name = false;
    return 0;
}

void wki_destination_abandon(const wki_destination *to)
{
    if (to->has_name)
        unlink(to->temporary);
}

void wki_destination_close(wki_destination *to)
{
    wki_destination_abandon(to);
    to->has_name = false;
    if (to->owns_fd && to->fd >= 0)
        close(to->fd);
    to->fd = -1;
}
