#include "formats/spool.h"

#include "formats/destination.h"
#include "formats/source.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { TAIL_BYTES = 64 << 10 };

static const char *folder_of(const wki_spool *spool)
{
    const char *folder = spool->folder ? spool->folder : getenv("TMPDIR");
    if (folder && *folder)
        return folder;
    /* Spilling to a /tmp that is itself memory would gain nothing. */
    struct statfs about;
    bool in_memory = statfs("/tmp", &about) == 0 && about.f_type == TMPFS_MAGIC;
    return in_memory && access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

wk_status wki_spool_outcome(const wki_spool *spool, int error)
{
    if (!error)
        return WK_OK;
    return wki_fail(spool->ctx, WK_IO_ERROR,
                    "cannot use a temporary file in %s: %s. Choose another folder with --temp-dir, "
                    "or allow more --memory",
                    folder_of(spool), strerror(error));
}

static int create_file(wki_spool *spool)
{
    const char *folder = folder_of(spool);
    spool->fd = open(folder, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (spool->fd < 0) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/warpkit-XXXXXX", folder);
        spool->fd = mkostemp(path, O_CLOEXEC);
        if (spool->fd < 0)
            return errno;
        unlink(path);
    }
    spool->has_file = true;
    return 0;
}

static int write_to_file(wki_spool *spool, const void *bytes, size_t count)
{
    int error = spool->has_file ? 0 : create_file(spool);
    if (!error)
        error = wki_write_all(spool->fd, bytes, count, (int64_t)spool->file_bytes);
    spool->file_bytes += count;
    return error;
}

wk_status wki_spool_write(wki_spool *spool, const void *bytes, size_t count)
{
    if (spool->tail.used + count <= TAIL_BYTES)
        return wki_buffer_append(spool->ctx, &spool->tail, bytes, count);
    int error = write_to_file(spool, spool->tail.data, spool->tail.used);
    spool->tail.used = 0;
    return wki_spool_outcome(spool, error ? error : write_to_file(spool, bytes, count));
}

static wk_status write_to_spool(void *spool, const void *bytes, size_t count)
{
    return wki_spool_write(spool, bytes, count);
}

wki_sink wki_spool_sink(wki_spool *spool)
{
    return (wki_sink){.ctx = spool->ctx, .write = write_to_spool, .target = spool};
}

int wki_spool_read(const wki_spool *spool, void *to, size_t count, uint64_t offset)
{
    size_t in_file = offset < spool->file_bytes ? wki_min(count, spool->file_bytes - offset) : 0;
    if (count > in_file)
        memcpy((char *)to + in_file,
               (const char *)spool->tail.data + (offset + in_file - spool->file_bytes),
               count - in_file);
    return wki_read_all(spool->fd, to, in_file, offset);
}

void wki_spool_clear(wki_spool *spool)
{
    if (spool->has_file)
        close(spool->fd);
    wki_buffer_free(&spool->tail);
    *spool = (wki_spool){.ctx = spool->ctx, .folder = spool->folder};
}
