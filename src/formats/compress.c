/* gzip is one member (RFC 1952), so that every reader takes it. Its blocks are deflated apart, each
 * ending on a whole byte, and then joined: the method of Mark Adler's pigz. zstd is one frame, from
 * the library's own workers. */
#include "formats/compress.h"

#include "core/memory.h"
#include "core/process.h"
#include "formats/destination.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum {
    BLOCK_BYTES = 256 << 10,
    PACKED_BYTES = BLOCK_BYTES + BLOCK_BYTES / 8, /* above deflate's worst case */
    BLOCKS_A_THREAD = 2,
    GZIP_THREAD_BYTES = 3 << 19,
    ZSTD_JOB_BYTES = 2 << 20,
    ZSTD_THREAD_BYTES = 8 << 20
};

typedef struct {
    char plain[BLOCK_BYTES];
    char packed[PACKED_BYTES];
    size_t packed_bytes; /* 0 after a failure */
    uLong crc;
} block;

struct wki_compressor {
    int fd, threads;
    ZSTD_CCtx *zstd;
    size_t waiting; /* bytes in blocks[].plain */
    uint64_t total;
    uLong crc;
    size_t block_count;
    block blocks[];
};

static int start_zstd(wki_compressor *c)
{
    c->zstd = ZSTD_createCCtx();
    if (!c->zstd)
        return ENOMEM;
    ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_checksumFlag, 1);
    /* A libzstd without threads refuses these two, and works on the caller's. */
    ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_nbWorkers, wki_forked() ? 0 : c->threads);
    ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_jobSize, ZSTD_JOB_BYTES);
    return 0;
}

int wki_compressor_open(wk_context *ctx, wki_compression kind, int fd, size_t memory_bytes,
                        wki_compressor **compressor)
{
    size_t affordable = memory_bytes / (kind == WKI_GZIP ? GZIP_THREAD_BYTES : ZSTD_THREAD_BYTES);
    size_t threads = wki_max(1, wki_min((size_t)wki_threads(ctx), affordable));
    size_t block_count = kind == WKI_GZIP ? threads * BLOCKS_A_THREAD : 1;
    size_t bytes = sizeof(wki_compressor) + block_count * sizeof(block);
    if (wki_alloc_array(ctx, 1, bytes, (void **)compressor) != WK_OK)
        return ENOMEM;
    **compressor = (wki_compressor){.fd = fd, .threads = (int)threads, .block_count = block_count};
    if (kind == WKI_ZSTD)
        return start_zstd(*compressor);
    /* Deflate, without flags or a time, made on Unix. */
    static const unsigned char header[] = {0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 3};
    return wki_write_all(fd, header, sizeof header, -1);
}

static void deflate_block(block *b, size_t count)
{
    z_stream z = {.next_in = (const Bytef *)b->plain,
                  .avail_in = (uInt)count,
                  .next_out = (Bytef *)b->packed,
                  .avail_out = PACKED_BYTES};
    b->packed_bytes = 0;
    if (deflateInit2(&z, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY))
        return;
    if (deflate(&z, Z_SYNC_FLUSH) == Z_OK && z.avail_out > 0)
        b->packed_bytes = z.total_out;
    deflateEnd(&z);
    b->crc = crc32(0, (const Bytef *)b->plain, (uInt)count);
}

static size_t plain_bytes(const wki_compressor *c, size_t index)
{
    return wki_min(BLOCK_BYTES, c->waiting - index * BLOCK_BYTES);
}

static int flush_gzip(wki_compressor *c)
{
    size_t count = wki_divide_up(c->waiting, BLOCK_BYTES);
#pragma omp parallel for schedule(dynamic) num_threads(count > 1 ? c->threads : 1)
    for (size_t i = 0; i < count; i++)
        deflate_block(&c->blocks[i], plain_bytes(c, i));
    int error = 0;
    for (size_t i = 0; i < count && !error; i++) {
        const block *b = &c->blocks[i];
        error = b->packed_bytes ? wki_write_all(c->fd, b->packed, b->packed_bytes, -1) : ENOMEM;
        c->crc = error ? 0 : crc32_combine(c->crc, b->crc, (z_off_t)plain_bytes(c, i));
    }
    c->total += c->waiting;
    c->waiting = 0;
    return error;
}

static int feed_zstd(wki_compressor *c, const char *bytes, size_t count, ZSTD_EndDirective then)
{
    ZSTD_inBuffer in = {bytes, count, 0};
    for (;;) {
        ZSTD_outBuffer out = {c->blocks[0].packed, PACKED_BYTES, 0};
        size_t left = ZSTD_compressStream2(c->zstd, &out, &in, then);
        int error = ZSTD_isError(left) ? ENOMEM : wki_write_all(c->fd, out.dst, out.pos, -1);
        if (error || (then == ZSTD_e_end ? left == 0 : in.pos == in.size))
            return error;
    }
}

int wki_compressor_write(wki_compressor *c, const char *bytes, size_t count)
{
    if (c->zstd)
        return count ? feed_zstd(c, bytes, count, ZSTD_e_continue) : 0;
    int error = 0;
    for (size_t done = 0; done < count && !error;) {
        size_t filled = c->waiting % BLOCK_BYTES;
        size_t step = wki_min(count - done, BLOCK_BYTES - filled);
        memcpy(c->blocks[c->waiting / BLOCK_BYTES].plain + filled, bytes + done, step);
        done += step;
        c->waiting += step;
        if (c->waiting == c->block_count * BLOCK_BYTES)
            error = flush_gzip(c);
    }
    return error;
}

int wki_compressor_finish(wki_compressor *c)
{
    if (c->zstd)
        return feed_zstd(c, "", 0, ZSTD_e_end);
    int error = flush_gzip(c);
    /* An empty last block, the checksum and the length. */
    unsigned char trailer[10] = {3, 0};
    for (int i = 0; i < 4; i++) {
        trailer[2 + i] = (unsigned char)(c->crc >> 8 * i);
        trailer[6 + i] = (unsigned char)(c->total >> 8 * i);
    }
    return error ? error : wki_write_all(c->fd, trailer, sizeof trailer, -1);
}

void wki_compressor_close(wki_compressor *c)
{
    if (c)
        ZSTD_freeCCtx(c->zstd);
    free(c);
}
