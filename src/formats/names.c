#include "formats/names.h"

#include "formats/encoding.h"
#include "warpkit/files.h"

#include <string.h>

static const char *const suffixes[] = {[WKI_PLAIN] = "", [WKI_GZIP] = ".gz", [WKI_ZSTD] = ".zst"};

static bool ends_in(const char *path, size_t length, const char *suffix)
{
    size_t count = strlen(suffix);
    return length >= count && wki_same_letters(path + length - count, suffix, count);
}

wki_compression wki_compression_of_path(const char *path)
{
    if (path && ends_in(path, strlen(path), suffixes[WKI_GZIP]))
        return WKI_GZIP;
    return path && ends_in(path, strlen(path), suffixes[WKI_ZSTD]) ? WKI_ZSTD : WKI_PLAIN;
}

bool wki_has_extension(const char *path, const char *extension)
{
    return path &&
           ends_in(path, strlen(path) - strlen(suffixes[wki_compression_of_path(path)]), extension);
}

const char *wk_format_name(wk_format format)
{
    static const char *const names[] = {"auto", "npy", "raw", "text", "csv"};
    return (size_t)format < WKI_COUNT_OF(names) ? names[format] : NULL;
}

wk_format wk_format_of_path(const char *path)
{
    static const struct {
        const char *extension;
        wk_format format;
    } known[] = {{".npy", WK_FORMAT_NPY},  {".bin", WK_FORMAT_RAW}, {".raw", WK_FORMAT_RAW},
                 {".txt", WK_FORMAT_TEXT}, {".csv", WK_FORMAT_CSV}, {".tsv", WK_FORMAT_CSV},
                 {".tab", WK_FORMAT_CSV},  {".psv", WK_FORMAT_CSV}};
    for (size_t i = 0; i < WKI_COUNT_OF(known); i++)
        if (wki_has_extension(path, known[i].extension))
            return known[i].format;
    return WK_FORMAT_AUTO;
}
