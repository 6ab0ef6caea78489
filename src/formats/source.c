/* A source is a chain of stages, each of which decodes what it peeks from the one inside it. */
#include "formats/source.h"

#include "core/memory.h"
#include "formats/names.h"
#include "formats/shares.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { AHEAD_BYTES = 64 << 10, SLICE_BYTES = 2 << 20, PIPE_BYTES = 1 << 20, LEAST_ROOM = 4 };

/* Gives some bytes, and none only at the end. room is at least LEAST_ROOM. */
typedef wk_status producer(wki_source *source, char *to, size_t room, size_t *count);

struct wki_source {
    wk_context *ctx;
    const wki_origin *origin;
    producer *produce;
    wki_source *inner;
    wki_buffer ahead; /* produced, and from taken on not yet read */
    size_t taken;
    bool ended;

    int fd;
    size_t position, size; /* of a file or memory; the size may be unknown */
    z_stream *gzip;
    ZSTD_DCtx *zstd;
    bool between_frames;
    iconv_t converter;
};

static wk_status cannot_read(const wki_source *s, int error)
{
    return wki_fail(s->ctx, WK_IO_ERROR, "cannot read %s: %s", s->origin->name,
                    error == ENODATA ? "it shrank while it was being read" : strerror(error));
}

/* ---- The innermost stages ---- */

int wki_read_all(int fd, void *to, size_t count, uint64_t offset)
{
    for (size_t done = 0; done < count;) {
        ssize_t got = pread(fd, (char *)to + done, count - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return got == 0 ? ENODATA : errno;
    }
    return 0;
}

static wk_status from_file(wki_source *s, char *to, size_t room, size_t *count)
{
    size_t total = wki_min(room, s->size - s->position);
    int threads = wki_team(s->ctx, total);
    /* Slices follow the huge pages of the buffer, so that no two threads clear the same one. */
    size_t slice = total / (size_t)threads >= SLICE_BYTES ? SLICE_BYTES : SLICE_BYTES / 16;
    size_t lead = (uintptr_t)to % slice;
    int error = 0;
    wki_tasks slices = {.count = wki_divide_up(lead + total, slice), .bytes = total};
#pragma omp parallel reduction(max : error) num_threads(threads)
    for (size_t i = SIZE_MAX; wki_next_task(&slices, &i);) {
        size_t at = i * slice;
        size_t begin = wki_max(at, lead) - lead;
        size_t end = wki_min(at + slice - lead, total);
        int failure = wki_read_all(s->fd, to + begin, end - begin, s->position + begin);
        error = failure ? failure : error;
    }
    s->position += total;
    *count = total;
    return error ? cannot_read(s, error) : WK_OK;
}

static wk_status from_pipe(wki_source *s, char *to, size_t room, size_t *count)
{
    for (;;) {
        ssize_t got = read(s->fd, to, room);
        if (got >= 0) {
            *count = (size_t)got;
            s->position += *count;
            return WK_OK;
        }
        if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = s->fd, .events = POLLIN}, 1, -1);
        else if (errno != EINTR)
            return cannot_read(s, errno);
    }
}

static wk_status from_memory(wki_source *s, char *to, size_t room, size_t *count)
{
    *count = wki_min(room, s->size - s->position);
    memcpy(to, s->origin->bytes + s->position, *count);
    s->position += *count;
    return WK_OK;
}

/* ---- Looking ahead ---- */

static size_t waiting(const wki_source *s)
{
    return s->ahead.used - s->taken;
}

static const char *next_bytes(const wki_source *s)
{
    return s->ahead.data ? (const char *)s->ahead.data + s->taken : "";
}

static wk_status look_ahead(wki_source *s, size_t wanted)
{
    if (waiting(s) >= wanted || s->ended)
        return WK_OK;
    s->ahead.used = waiting(s);
    if (s->taken)
        memmove(s->ahead.data, next_bytes(s), s->ahead.used);
    s->taken = 0;
    size_t capacity = wki_max(wanted, AHEAD_BYTES) + LEAST_ROOM;
    wk_status st =
        capacity > s->ahead.capacity ? wki_buffer_resize(s->ctx, &s->ahead, capacity) : WK_OK;
    while (st == WK_OK && s->ahead.used < wanted && !s->ended) {
        size_t count = 0;
        st = s->produce(s, (char *)s->ahead.data + s->ahead.used, capacity - s->ahead.used, &count);
        s->ahead.used += count;
        s->ended = count == 0;
    }
    return st;
}

wk_status wki_source_peek(wki_source *s, size_t wanted, const char **bytes, size_t *count)
{
    wk_status st = look_ahead(s, wanted);
    *bytes = next_bytes(s);
    *count = wki_min(wanted, waiting(s));
    return st;
}

void wki_source_skip(wki_source *s, size_t peeked)
{
    s->taken += peeked;
}

/* ---- The decoding stages ---- */

static wk_status damaged(const wki_source *s, const char *kind, const char *cause)
{
    return wki_fail(s->ctx, WK_BAD_INPUT, "%s: the %s data is damaged (%s): fetch or make it again",
                    s->origin->name, kind, cause);
}

static wk_status from_gzip(wki_source *s, char *to, size_t room, size_t *count)
{
    z_stream *z = s->gzip;
    for (*count = 0; *count == 0;) {
        wk_status st = look_ahead(s->inner, 1);
        size_t given = waiting(s->inner);
        if (st != WK_OK || (given == 0 && s->between_frames))
            return st;
        /* gzip itself ignores zeros after a member, as tapes and some servers add. */
        if (s->between_frames && *next_bytes(s->inner) == 0) {
            wki_source_skip(s->inner, 1);
            continue;
        }
        z->next_in = (const Bytef *)next_bytes(s->inner);
        z->avail_in = (uInt)given;
        z->next_out = (Bytef *)to;
        z->avail_out = (uInt)wki_min(room, UINT32_MAX);
        int result = inflate(z, Z_NO_FLUSH);
        wki_source_skip(s->inner, given - z->avail_in);
        *count = (size_t)((char *)z->next_out - to);
        s->between_frames = result == Z_STREAM_END;
        if (result == Z_MEM_ERROR)
            return cannot_read(s, ENOMEM);
        if (s->between_frames)
            inflateReset(z);
        else if (result != Z_OK)
            return damaged(s, "gzip", z->msg ? z->msg : "it is cut short");
    }
    return WK_OK;
}

static wk_status from_zstd(wki_source *s, char *to, size_t room, size_t *count)
{
    for (*count = 0; *count == 0;) {
        wk_status st = look_ahead(s->inner, 1);
        ZSTD_inBuffer in = {next_bytes(s->inner), waiting(s->inner), 0};
        if (st != WK_OK || (in.size == 0 && s->between_frames))
            return st;
        ZSTD_outBuffer out = {to, room, 0};
        size_t result = ZSTD_decompressStream(s->zstd, &out, &in);
        /* A few bytes can claim gigabytes; the zstd command stops at the same size. */
        if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
            return wki_fail(s->ctx, WK_BAD_INPUT,
                            "%s needs a zstd window above the limit of 128 MiB: pipe it through "
                            "zstd -dc --long=31",
                            s->origin->name);
        if (ZSTD_isError(result))
            return damaged(s, "zstd", ZSTD_getErrorName(result));
        if (in.size == 0 && out.pos == 0)
            return damaged(s, "zstd", "it is cut short");
        wki_source_skip(s->inner, in.pos);
        *count = out.pos;
        s->between_frames = result == 0;
    }
    return WK_OK;
}

static wk_status from_utf16(wki_source *s, char *to, size_t room, size_t *count)
{
    wk_status st = look_ahead(s->inner, 4);
    if (st != WK_OK)
        return st;
    size_t given = waiting(s->inner);
    size_t left = given;
    char *from = (char *)s->inner->ahead.data + s->inner->taken;
    char *end = to;
    iconv(s->converter, &from, &left, &end, &room);
    wki_source_skip(s->inner, given - left);
    *count = (size_t)(end - to);
    return given && !*count ? damaged(s, "UTF-16", "it holds half a character") : WK_OK;
}

/* ---- Opening ---- */

static wk_status add_stage(wk_context *ctx, const wki_origin *origin, producer *produce,
                           wki_source **source)
{
    wki_source *s = NULL;
    wk_status st = wki_alloc_array(ctx, 1, sizeof *s, (void **)&s);
    if (st != WK_OK)
        return st;
    *s = (wki_source){ctx, origin, produce, *source, .fd = -1, .size = WKI_UNKNOWN_SIZE};
    *source = s;
    return WK_OK;
}

static wk_status open_file(wki_source *s)
{
    s->fd = s->origin->is_stdin ? STDIN_FILENO : open(s->origin->name, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (s->fd < 0 || fstat(s->fd, &status) != 0)
        return cannot_read(s, errno);
    /* Small files are read as pipes are, since those under /proc and /sys lie about their size. */
    off_t start = S_ISREG(status.st_mode) ? lseek(s->fd, 0, SEEK_CUR) : -1;
    if (start >= 0 && status.st_size - start > AHEAD_BYTES) {
        s->produce = from_file;
        s->position = (size_t)start;
        s->size = (size_t)status.st_size;
    } else if (S_ISFIFO(status.st_mode)) {
        fcntl(s->fd, F_SETPIPE_SZ, PIPE_BYTES);
    }
    return WK_OK;
}

static wki_compression compression_of(const char *bytes, size_t count)
{
    if (count >= 3 && memcmp(bytes, "\x1F\x8B\x08", 3) == 0)
        return WKI_GZIP;
    bool skippable = count >= 4 && bytes[0] >> 4 == 5 && memcmp(bytes + 1, "\x2A\x4D\x18", 3) == 0;
    return skippable || (count >= 4 && memcmp(bytes, "\x28\xB5\x2F\xFD", 4) == 0) ? WKI_ZSTD
                                                                                  : WKI_PLAIN;
}

static wk_status start_decompressing(wki_source *s)
{
    if (s->produce == from_zstd) {
        s->zstd = ZSTD_createDCtx();
        return s->zstd ? WK_OK : cannot_read(s, ENOMEM);
    }
    wk_status st = wki_alloc_array(s->ctx, 1, sizeof *s->gzip, (void **)&s->gzip);
    if (st != WK_OK)
        return st;
    *s->gzip = (z_stream){0};
    return inflateInit2(s->gzip, 16 + MAX_WBITS) == Z_OK ? WK_OK : cannot_read(s, ENOMEM);
}

wk_status wki_source_open(wk_context *ctx, const wki_origin *origin, bool is_raw,
                          wki_source **source)
{
    *source = NULL;
    wk_status st = add_stage(ctx, origin, origin->bytes ? from_memory : from_pipe, source);
    if (st == WK_OK && origin->bytes)
        (*source)->size = origin->byte_count;
    else if (st == WK_OK)
        st = open_file(*source);
    if (st == WK_OK)
        st = look_ahead(*source, 4);
    if (st != WK_OK || (is_raw && wki_compression_of_path(origin->name) == WKI_PLAIN))
        return st;
    wki_compression kind = compression_of(next_bytes(*source), waiting(*source));
    /* A browser may unpack a file and keep its name, but nothing whole is shorter than a magic. */
    wki_compression named = origin->is_stdin ? WKI_PLAIN : wki_compression_of_path(origin->name);
    if (named == WKI_PLAIN && waiting(*source) == 2 && !memcmp(next_bytes(*source), "\x1F\x8B", 2))
        named = WKI_GZIP;
    if (named != WKI_PLAIN && waiting(*source) < 4)
        return damaged(*source, named == WKI_GZIP ? "gzip" : "zstd",
                       waiting(*source) ? "it is cut short" : "the file is empty");
    if (kind == WKI_PLAIN)
        return WK_OK;
    st = add_stage(ctx, origin, kind == WKI_GZIP ? from_gzip : from_zstd, source);
    return st == WK_OK ? start_decompressing(*source) : st;
}

wk_status wki_source_decode(wki_source **source, wki_encoding utf16)
{
    wk_status st = add_stage((*source)->ctx, (*source)->origin, from_utf16, source);
    return st == WK_OK ? wki_open_converter((*source)->ctx, utf16, WKI_UTF8, &(*source)->converter)
                       : st;
}

void wki_source_close(wki_source *s)
{
    while (s) {
        wki_source *inner = s->inner;
        if (s->fd >= 0 && !s->origin->is_stdin)
            close(s->fd);
        if (s->gzip)
            inflateEnd(s->gzip);
        if (s->converter)
            iconv_close(s->converter);
        free(s->gzip);
        ZSTD_freeDCtx(s->zstd);
        wki_buffer_free(&s->ahead);
        free(s);
        s = inner;
    }
}

/* ---- Reading ---- */

/* While it moves, a buffer is there twice: so the last step starts from at most half the limit. */
static size_t next_capacity(const wki_source *s, const wki_buffer *buffer, size_t limit)
{
    size_t capacity = wki_max(4 * buffer->capacity, 2 * AHEAD_BYTES);
    if (s->size != WKI_UNKNOWN_SIZE)
        capacity = wki_max(2 * buffer->used,
                           buffer->used + waiting(s) + s->size - s->position + LEAST_ROOM);
    return capacity > limit / 2 ? limit : capacity;
}

bool wki_source_is_plain(const wki_source *s)
{
    return !s->inner;
}

uint64_t wki_source_position(const wki_source *s)
{
    while (s->inner)
        s = s->inner;
    return s->position;
}

wk_status wki_source_fill(wki_source *s, wki_buffer *buffer, size_t limit, const wki_work *work)
{
    wk_status st = WK_OK;
    while (st == WK_OK && buffer->used < limit) {
        size_t room = wki_min(buffer->capacity, limit) - buffer->used;
        if (room < LEAST_ROOM)
            st = look_ahead(s, 1);
        if (st != WK_OK || (s->ended && waiting(s) == 0))
            break;
        if (room == 0) {
            st = wki_buffer_resize(s->ctx, buffer, next_capacity(s, buffer, limit));
            continue;
        }
        char *to = (char *)buffer->data + buffer->used;
        size_t count = wki_min(room, waiting(s));
        if (count > 0) {
            memcpy(to, next_bytes(s), count);
            wki_source_skip(s, count);
        } else {
            st = s->produce(s, to, wki_min(room, s->inner ? 16 * WKI_MIB : 512 * WKI_MIB), &count);
            s->ended = count == 0;
        }
        buffer->used += count;
        if (st == WK_OK)
            st = wki_progress(s->ctx, "read", work->done + wki_source_position(s), work->total);
    }
    return st;
}

size_t wki_origin_size(const wki_origin *origin)
{
    struct stat status;
    if (origin->bytes)
        return origin->byte_count;
    if (origin->is_stdin || stat(origin->name, &status) != 0 || !S_ISREG(status.st_mode))
        return WKI_UNKNOWN_SIZE;
    return (size_t)status.st_size;
}
