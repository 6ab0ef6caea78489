/* What a file's name says about its content. Letter case is ignored, and path may be NULL. */
#ifndef WKI_FORMATS_NAMES_H
#define WKI_FORMATS_NAMES_H

#include "core/portable.h"

typedef enum { WKI_PLAIN, WKI_GZIP, WKI_ZSTD } wki_compression;

wki_compression wki_compression_of_path(const char *path);

/* Looks past .gz and .zst. */
bool wki_has_extension(const char *path, const char *extension);

#endif
