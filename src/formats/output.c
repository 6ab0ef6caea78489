#include "warpkit/output.h"

#include "core/memory.h"
#include "formats/destination.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUFFER_BYTES = 64 << 10 };

struct wk_output {
    wk_context *ctx;
    wki_destination to;
    char name[PATH_MAX];
    int error; /* the first errno value met */
    bool committed;
    size_t buffered;
    char buffer[BUFFER_BYTES];
};

static wk_status outcome(wk_output *out)
{
    if (!out->error)
        return WK_OK;
    return wki_fail(out->ctx, WK_IO_ERROR, "cannot write %s: %s", out->name, strerror(out->error));
}

wk_status wk_output_open(wk_context *ctx, const char *path, wk_output **output)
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
    if (path && strcmp(path, "-") == 0)
        path = NULL;
    snprintf(out->name, sizeof out->name, "%s", path ? path : "standard output");
    *output = out;
    out->error = wki_destination_open(&out->to, path);
    st = outcome(out);
    if (st != WK_OK) {
        *output = NULL;
        wk_output_close(out);
    }
    return st;
}

static void flush(wk_output *out)
{
    if (!out->error)
        out->error = wki_write_all(out->to.fd, out->buffer, out->buffered, -1);
    out->buffered = 0;
}

static wk_status check_open(wk_output *out)
{
    if (!out)
        return WK_BAD_ARGUMENT;
    if (out->committed)
        return wki_fail(out->ctx, WK_BAD_ARGUMENT, "%s is already committed", out->name);
    return outcome(out);
}

wk_status wk_output_write(wk_output *out, const void *bytes, size_t count)
{
    wk_status st = check_open(out);
    if (st != WK_OK || count == 0)
        return st;
    if (!bytes)
        return wki_fail(out->ctx, WK_BAD_ARGUMENT, "bytes is NULL");
    if (count > BUFFER_BYTES - out->buffered)
        flush(out);
    if (count < BUFFER_BYTES) {
        memcpy(out->buffer + out->buffered, bytes, count);
        out->buffered += count;
    } else if (!out->error) {
        out->error = wki_write_all(out->to.fd, bytes, count, -1);
    }
    return outcome(out);
}

wk_status wk_output_commit(wk_output *out)
{
    wk_status st = check_open(out);
    if (st != WK_OK)
        return st;
    flush(out);
    if (!out->error)
        out->error = wki_destination_commit(&out->to);
    out->committed = !out->error;
    return outcome(out);
}

void wk_output_close(wk_output *out)
{
    if (out)
        wki_destination_close(&out->to);
    free(out);
}

void wk_output_abandon(const wk_output *out)
{
    if (out)
        wki_destination_abandon(&out->to);
}
