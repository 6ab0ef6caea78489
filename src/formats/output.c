#include "formats/output.h"

#include "core/float_mode.h"
#include "core/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static wk_status outcome(wk_output *out)
{
    if (!out->error)
        return WK_OK;
    if (out->error == WKI_INPUT_CHANGED)
        return wki_fail(out->ctx, WK_IO_ERROR,
                        "%s changed while it was being worked on, so it has not been replaced: "
                        "write to another file, or wait until it is complete",
                        out->name);
    return wki_fail(out->ctx, out->error == ENOMEM ? WK_OUT_OF_MEMORY : WK_IO_ERROR,
                    "cannot write %s: %s", out->name, strerror(out->error));
}

static wk_status create(wk_context *ctx, const char *name, wk_output **output)
{
    if (output)
        *output = NULL;
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!output)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "output is NULL");
    wk_output *out = NULL;
    st = wki_alloc_array(ctx, 1, sizeof *out, (void **)&out);
    if (st != WK_OK)
        return st;
    memset(out, 0, offsetof(wk_output, buffer));
    out->ctx = ctx;
    out->compressor_bytes = SIZE_MAX;
    snprintf(out->name, sizeof out->name, "%s", name);
    *output = out;
    return WK_OK;
}

wk_status wk_output_open(wk_context *ctx, const char *path, wk_output **output)
{
    if (path && strcmp(path, "-") == 0)
        path = NULL;
    wk_status st = create(ctx, path ? path : "standard output", output);
    if (st != WK_OK)
        return st;
    wk_output *out = *output;
    out->compression = wki_compression_of_path(path);
    out->error = wki_destination_open(&out->to, path);
    st = outcome(out);
    if (st != WK_OK) {
        *output = NULL;
        wk_output_close(out);
    }
    return st;
}

wk_status wk_output_open_memory(wk_context *ctx, wk_output **output)
{
    wk_status st = create(ctx, "the output in memory", output);
    if (st == WK_OK)
        (*output)->in_memory = true;
    return st;
}

wk_status wk_output_open_callback(wk_context *ctx, wk_write_callback *callback, void *user,
                                  wk_output **output)
{
    if (wki_usable(ctx) == WK_OK && !callback)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "callback is NULL");
    wk_status st = create(ctx, "the output", output);
    if (st == WK_OK) {
        (*output)->callback = callback;
        (*output)->user = user;
    }
    return st;
}

const void *wk_output_bytes(const wk_output *out, size_t *count)
{
    if (count)
        *count = out ? out->memory.used : 0;
    if (!out || !out->in_memory)
        return NULL;
    return out->memory.data ? out->memory.data : "";
}

static void send(wk_output *out, const void *bytes, size_t count)
{
    if (!out->error && out->compression != WKI_PLAIN && !out->compressor)
        out->error = wki_compressor_open(out->ctx, out->compression, out->to.fd,
                                         out->compressor_bytes, &out->compressor);
    if (!out->error && out->callback) {
        WKI_IN_CALLERS_FLOAT_MODE;
        out->error = count ? out->callback(out->user, bytes, count) : 0;
    } else if (!out->error) {
        out->error = out->compressor ? wki_compressor_write(out->compressor, bytes, count)
                                     : wki_write_all(out->to.fd, bytes, count, -1);
    }
}

static void flush(wk_output *out)
{
    send(out, out->buffer, out->buffered);
    out->buffered = 0;
}

wk_status wki_output_usable(wk_output *out)
{
    if (!out)
        return WK_BAD_ARGUMENT;
    if (out->committed)
        return wki_fail(out->ctx, WK_BAD_ARGUMENT, "%s is already committed", out->name);
    return outcome(out);
}

wk_status wk_output_write(wk_output *out, const void *bytes, size_t count)
{
    wk_status st = wki_output_usable(out);
    if (st != WK_OK || count == 0)
        return st;
    if (!bytes)
        return wki_fail(out->ctx, WK_BAD_ARGUMENT, "bytes is NULL");
    if (out->in_memory) {
        out->error = wki_buffer_append(out->ctx, &out->memory, bytes, count) ? ENOMEM : 0;
        return outcome(out);
    }
    if (count > sizeof out->buffer - out->buffered)
        flush(out);
    if (count < sizeof out->buffer) {
        memcpy(out->buffer + out->buffered, bytes, count);
        out->buffered += count;
    } else {
        send(out, bytes, count);
    }
    return outcome(out);
}

wk_status wk_output_commit(wk_output *out)
{
    wk_status st = wki_output_usable(out);
    if (st != WK_OK)
        return st;
    flush(out);
    if (!out->error && out->compressor)
        out->error = wki_compressor_finish(out->compressor);
    if (!out->error)
        out->error = wki_destination_commit(&out->to);
    out->committed = !out->error;
    return outcome(out);
}

void wk_output_close(wk_output *out)
{
    if (!out)
        return;
    wki_compressor_close(out->compressor);
    wki_destination_close(&out->to);
    wki_buffer_free(&out->memory);
    free(out);
}

void wk_output_abandon(const wk_output *out)
{
    if (out)
        wki_destination_abandon(&out->to);
}
