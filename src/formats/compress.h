/* Compression of an output, on several threads. The bytes depend only on the content: not on the
 * threads, nor on how it was cut into writes. */
#ifndef WKI_FORMATS_COMPRESS_H
#define WKI_FORMATS_COMPRESS_H

#include "core/context.h"
#include "formats/names.h"

typedef struct wki_compressor wki_compressor;

/* Each gives 0 or an errno value. The compressor writes to fd, and keeps within about
 * memory_bytes, or what one thread needs if that is more. */
int wki_compressor_open(wk_context *ctx, wki_compression kind, int fd, size_t memory_bytes,
                        wki_compressor **compressor);
int wki_compressor_write(wki_compressor *compressor, const char *bytes, size_t count);
int wki_compressor_finish(wki_compressor *compressor);
void wki_compressor_close(wki_compressor *compressor);

#endif
