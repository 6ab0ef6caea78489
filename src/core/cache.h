/* Results kept between runs, under $XDG_CACHE_HOME/warpkit/SHELF (~/.cache where that is unset).
 *
 * An entry appears whole or not at all, and holds its full key and a checksum, so one that is
 * damaged or belongs to another key is a miss. A cache is only ever a help: no failure here is an
 * error. The key must name everything that the value depends on. */
#ifndef WKI_CACHE_H
#define WKI_CACHE_H

#include "core/portable.h"

WKI_BEGIN_C

/* Past this many entries on a shelf, each write removes the one that was written longest ago. */
enum { WKI_CACHE_SHELF_ENTRIES = 512 };

/* The value, followed by a zero byte that *bytes does not count, for the caller to free; or NULL.
 * shelf is a folder's name, and a literal. */
void *wki_cache_read(const char *shelf, const char *key, size_t *bytes);

/* Where the entry is or would be, in room for PATH_MAX; false if there is no cache folder. */
bool wki_cache_path(const char *shelf, const char *key, char *path);

/* False if the entry could not be stored. */
bool wki_cache_write(const char *shelf, const char *key, const void *value, size_t bytes);

/* Waits until no other thread or process has the key locked. Returns what wki_cache_unlock takes,
 * even where no lock can be had. A process's locks end with it. */
int wki_cache_lock(const char *key);
void wki_cache_unlock(int lock);

WKI_END_C

#endif
