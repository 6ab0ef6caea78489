/* SIMD passes over comparison keys, which the CPU's selections widen to 64 bits a batch at a time.
 */
#ifndef WKI_SELECT_CPU_KEYS_H
#define WKI_SELECT_CPU_KEYS_H

#include "core/context.h"
#include "primitives/keys.h"

enum { WKI_KEY_BATCH = 1024 };

/* Elements and how they compare. */
typedef struct {
    wki_simd simd;
    wk_type type;
    wki_key_order order;
    const void *x;
    size_t count;
} wki_key_source;

void wki_load_keys(const wki_key_source *source, size_t first, size_t count, uint64_t *keys);

/* minima[p] is the least key of piece p, for the pieces from begin up to end. */
void wki_piece_minima(const wki_key_source *source, size_t piece_length, size_t begin, size_t end,
                      uint64_t *minima);

size_t wki_count_below(wki_simd simd, const uint64_t *keys, size_t count, uint64_t limit);

/* Copies the keys from low to high, both included, and gives their number. kept needs room for
 * count, and may be keys. */
size_t wki_keep_between(wki_simd simd, const uint64_t *keys, size_t count, uint64_t low,
                        uint64_t high, uint64_t *kept);

/* flags[i] is whether keys[i] is at most high. */
void wki_flag_through(wki_simd simd, const uint64_t *keys, size_t count, uint64_t high,
                      uint8_t *flags);

#endif
