/* Writing an array, whole or in parts. */
#ifndef WKI_FORMATS_WRITE_ARRAY_H
#define WKI_FORMATS_WRITE_ARRAY_H

#include "formats/npy.h"
#include "formats/stream.h"
#include "warpkit/files.h"

static inline bool wki_is_binary(wk_format format)
{
    return format == WK_FORMAT_NPY || format == WK_FORMAT_RAW;
}

/* Whatever the format puts before the elements of such an array. */
wk_status wki_write_array_header(const wki_sink *sink, wk_format format, const wki_npy *array);

/* The next count elements, given in this machine's byte order. */
wk_status wki_write_elements(const wki_sink *sink, wk_format format, const wki_npy *array,
                             const void *values, size_t count);

#endif
