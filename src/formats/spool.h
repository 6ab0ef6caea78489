/* Bytes put aside: in memory while they are few, then in a temporary file. The file has no name,
 * so it goes with the process however that ends. */
#ifndef WKI_FORMATS_SPOOL_H
#define WKI_FORMATS_SPOOL_H

#include "formats/stream.h"

/* Set the first two, and the rest to zero. */
typedef struct {
    wk_context *ctx;
    const char *folder; /* NULL for the usual place */
    wki_buffer tail;    /* what follows the bytes in the file */
    uint64_t file_bytes;
    int fd;
    bool has_file;
} wki_spool;

static inline uint64_t wki_spool_size(const wki_spool *spool)
{
    return spool->file_bytes + spool->tail.used;
}

wk_status wki_spool_write(wki_spool *spool, const void *bytes, size_t count);
wki_sink wki_spool_sink(wki_spool *spool);

/* Several threads may read at once. Gives 0, or an errno value for wki_spool_outcome. */
int wki_spool_read(const wki_spool *spool, void *to, size_t count, uint64_t offset);
wk_status wki_spool_outcome(const wki_spool *spool, int error);

/* Empties the spool, which stays usable. */
void wki_spool_clear(wki_spool *spool);

#endif
