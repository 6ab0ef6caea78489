/* An output as the writers see it. */
#ifndef WKI_FORMATS_OUTPUT_H
#define WKI_FORMATS_OUTPUT_H

#include "formats/buffer.h"
#include "formats/compress.h"
#include "formats/destination.h"
#include "warpkit/output.h"

enum { WKI_OUTPUT_BUFFER_BYTES = 64 << 10 };

struct wk_output {
    wk_context *ctx;
    char name[PATH_MAX];
    wki_destination to;
    bool in_memory;
    wki_buffer memory;
    wk_write_callback *callback;
    void *user;
    wki_compression compression;
    wki_compressor *compressor; /* started by the first bytes */
    size_t compressor_bytes;    /* the memory that it may take */
    int error;                  /* the first errno value met */
    bool committed;
    size_t buffered;
    char buffer[WKI_OUTPUT_BUFFER_BYTES];
};

/* Refuses NULL, and an output that has failed or is committed. */
wk_status wki_output_usable(wk_output *output);

#endif
