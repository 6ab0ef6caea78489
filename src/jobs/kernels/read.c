/* Opens an input, hands it to the right reader, and explains one that has no kernels. */
#include "formats/kernels/reader.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_BYTES = 8 };

static wk_status refuse_other_formats(wki_kernel_reader *reader, const unsigned char *head)
{
    static const struct {
        const char *magic, *problem;
    } OTHERS[] = {
        {"!<thin>\n", "is a thin archive, which holds no code: give its object files"},
        {"MZ\x90", "is a Windows binary: give the output of cuobjdump -res-usage for it"},
        {"\x64\x86", "is a Windows object: give the output of cuobjdump -res-usage for it"},
        {"PK\x03\x04", "is a zip archive: unpack it, and give a file from it"},
    };
    for (size_t i = 0; i < WKI_COUNT_OF(OTHERS); i++)
        if (memcmp(head, OTHERS[i].magic, strlen(OTHERS[i].magic)) == 0)
            return wki_fail(reader->ctx, WK_BAD_INPUT, "%s %s", reader->name, OTHERS[i].problem);
    return WK_OK;
}

/* Binaries are read out of order, so one that comes as a stream is put aside first. */
static wk_status read_streamed_binary(wki_kernel_reader *reader, wki_source *source)
{
    wki_spool spool = {.ctx = reader->ctx};
    const char *bytes = NULL;
    size_t count = 0;
    wk_status st = WK_OK;
    while (st == WK_OK &&
           (st = wki_source_peek(source, WKI_CHUNK_BYTES, &bytes, &count)) == WK_OK && count) {
        st = wki_spool_write(&spool, bytes, count);
        wki_source_skip(source, count);
    }
    if (st == WK_OK)
        st = wki_read_binary(reader,
                             (wki_source_extent){.spool = &spool, .size = wki_spool_size(&spool)});
    wki_spool_clear(&spool);
    return st;
}

static wk_status read_stream(wki_kernel_reader *reader, const wki_origin *origin)
{
    wki_source *source = NULL;
    unsigned char head[HEAD_BYTES] = {0};
    const char *bytes = NULL;
    size_t count = 0;
    wk_status st = wki_source_open(reader->ctx, origin, false, &source);
    if (st == WK_OK)
        st = wki_source_peek(source, sizeof head, &bytes, &count);
    if (st == WK_OK)
        st = refuse_other_formats(reader, memcpy(head, bytes, count));

    /* Windows PowerShell saves output as UTF-16. */
    bool little = count >= 2 && ((head[0] == 0xFF && head[1] == 0xFE) || (head[0] && !head[1]));
    bool big = count >= 2 && ((head[0] == 0xFE && head[1] == 0xFF) || (!head[0] && head[1]));
    if (st == WK_OK && (little || big))
        st = wki_source_decode(&source, little ? WKI_UTF16LE : WKI_UTF16BE);
    if (st == WK_OK)
        st = wki_begins_as_binary(head, count) ? read_streamed_binary(reader, source)
                                               : wki_read_log(reader, source);
    wki_source_close(source);
    return st;
}

wk_status wki_read_kernels(wki_kernel_reader *reader, const wki_origin *origin)
{
    wki_source_extent whole = {
        .memory = (const unsigned char *)origin->bytes, .file = -1, .size = origin->byte_count};
    struct stat about;
    if (!origin->bytes && !origin->is_stdin && stat(origin->name, &about) == 0 &&
        S_ISREG(about.st_mode)) {
        whole.file = open(origin->name, O_RDONLY | O_CLOEXEC);
        whole.size = whole.file < 0 ? 0 : (uint64_t)about.st_size;
    }
    unsigned char head[HEAD_BYTES] = {0};
    size_t count = wki_min(sizeof head, whole.size);
    wk_status st = wki_extent_copy(reader, whole, 0, count, "its start", head);
    if (st == WK_OK)
        st = wki_begins_as_binary(head, count) ? wki_read_binary(reader, whole)
                                               : read_stream(reader, origin);
    if (whole.file >= 0)
        close(whole.file);
    return st;
}

int wk_kernels_is_source(const char *path)
{
    static const char *const ENDINGS[] = {".cu", ".cuh", ".h", ".hpp", ".cpp", ".cc", ".cxx"};
    const char *ending = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; ending && i < WKI_COUNT_OF(ENDINGS); i++)
        if (wki_same_letters(ending, ENDINGS[i], SIZE_MAX))
            return 1;
    return 0;
}

static const char *why_empty(const wki_kernel_reader *reader)
{
    if (reader->ptx_files && !reader->cubins)
        return "holds only PTX, which gets its registers when the driver compiles it: build with "
               "machine code too, as with -arch=sm_90";
    if (reader->lto_files && !reader->cubins)
        return "holds only code for link-time optimisation: give the linked file";
    if (reader->cubins)
        return "has device code, but no kernels";
    if (reader->was_binary)
        return "holds no CUDA code, so it has no kernels";
    if (wk_kernels_is_source(reader->name))
        return "is source, which must be compiled: wk_kernels_load does so";
    if (reader->source_lines)
        return "has no kernels' figures. If it is source, give it by a name that ends in .cu; if "
               "it is a build log, add -Xptxas -v to nvcc's flags";
    return "names no kernels: add -Xptxas -v (or --resource-usage) to nvcc's flags, rebuild, and "
           "capture standard error too, with 2>&1";
}

static wk_status read_input(wk_context *ctx, const wki_origin *origin, wk_kernels **kernels)
{
    const char *name = origin->name;
    wki_kernel_reader reader = {.ctx = ctx, .name = name};
    double began = wki_phase_begin(ctx);
    wk_status st = wki_kernels_open(ctx, &reader.kernels);
    if (st == WK_OK)
        st = wki_read_kernels(&reader, origin);
    if (st == WK_OK && reader.kernels->count == 0)
        st = reader.kernels->notes.count
                 ? wki_fail(ctx, WK_BAD_INPUT, "%s", reader.kernels->notes.items[0])
                 : wki_fail(ctx, WK_BAD_INPUT, "%s %s", name, why_empty(&reader));
    if (st == WK_OK)
        st = wki_kernels_settle(ctx, reader.kernels);
    if (st != WK_OK) {
        wk_kernels_close(reader.kernels);
        return st;
    }
    wki_phase_end(ctx, began, "read", WKI_CPU, reader.was_binary ? "binary" : "log");
    *kernels = reader.kernels;
    return WK_OK;
}

static wk_status check(wk_context *ctx, bool has_input, wk_kernels **kernels)
{
    if (kernels)
        *kernels = NULL;
    wk_status st = wki_usable(ctx);
    if (st == WK_OK && (!has_input || !kernels))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%s is NULL", has_input ? "kernels" : "the input");
    return st;
}

wk_status wk_kernels_read(wk_context *ctx, const char *path, wk_kernels **kernels)
{
    wk_status st = check(ctx, path != NULL, kernels);
    if (st != WK_OK)
        return st;
    bool is_stdin = strcmp(path, "-") == 0;
    wki_origin origin = {.name = (char *)(is_stdin ? "standard input" : path),
                         .is_stdin = is_stdin};
    return read_input(ctx, &origin, kernels);
}

wk_status wk_kernels_read_bytes(wk_context *ctx, const char *name, const void *bytes, size_t count,
                                wk_kernels **kernels)
{
    wk_status st = check(ctx, bytes || count == 0, kernels);
    if (st != WK_OK)
        return st;
    wki_origin origin = {(char *)(name ? name : "the input"), false, bytes ? bytes : "", count};
    return read_input(ctx, &origin, kernels);
}
