/* The inner loops of the CPU sort. template.h builds them once for each SIMD level and each width
 * of word, 32 or 64 bits; the rest of the sort reaches them through this table.
 *
 * Keys are the caller's bit patterns and codes their images under sort/order.h. */
#ifndef WKI_SORT_CPU_KERNELS_H
#define WKI_SORT_CPU_KERNELS_H

#include "core/context.h"
#include "sort/cpu/bucket_map.h"
#include "sort/cpu/codes.h"

enum {
    /* A bucket's keys are collected into a line before they go to memory. */
    WKI_LINE_BYTES = 256,
    /* Keys that pass through the first-level cache between a vector loop and a scalar one. */
    WKI_BATCH_KEYS = 256,
    WKI_MAX_BIN_BITS = 13,
};

typedef struct {
    wki_range range;
    bool rises, falls; /* somewhere from one code to the next */
} wki_key_summary;

typedef struct {
    const void *codes;
    size_t count;
} wki_key_block;

/* The codes that one thread has sent to one bucket. The first block has the bucket's number. */
typedef struct {
    size_t count;
    uint32_t last_block;
} wki_chain;

/* Where one thread keeps its buckets: chains of equal blocks, so that no pass has to count them
 * first. */
typedef struct {
    char *blocks;
    size_t block_bytes; /* a power of two, and at least a line */
    uint32_t *next_block;
    wki_chain *chains;
    bool streaming; /* write past the caches, which could not hold the blocks anyway */
    bool hint_stores;
} wki_store;

/* The working memory of a sort within the cache. */
typedef struct {
    void *spare; /* a word for each key */
    uint32_t *counters;
    bool hint_stores;
} wki_workbench;

/* Each level of bins keeps its counters while the next runs. One that resolves b bits has 2^b, so
 * the most are needed by the few levels of the widest kind that 64 bits allow. */
static inline size_t wki_counters_for(size_t count)
{
    size_t most = (size_t)1 << WKI_MAX_BIN_BITS;
    return count < 32 ? 512 : wki_min(count, most) * 8 + 512;
}

typedef struct {
    size_t word_bytes;

    /* Of at least one key. */
    wki_key_summary (*survey)(const void *keys, size_t count, wki_order order);
    wki_range (*range_of)(const void *codes, size_t count);

    /* Appends the code of each key to its bucket in an empty store, keeping their order. lines has
     * WKI_LINE_BYTES for each bucket. */
    void (*distribute)(const void *keys, size_t count, wki_order order, const wki_bucket_map *map,
                       const wki_store *store, void *lines);

    /* The buckets to which distribute would send up to WKI_BATCH_KEYS codes. */
    void (*classify)(const void *codes, size_t count, const wki_bucket_map *map, uint32_t *buckets);

    /* Sorts fewer than 2^32 keys in place. */
    void (*sort_keys)(void *keys, size_t count, wki_order order, wki_workbench bench);

    /* Writes the keys of count codes, all within range, in order. A piece of 0 codes ends the
     * list. */
    void (*sort_pieces)(const wki_key_block *pieces, size_t count, wki_range range, void *keys,
                        wki_order order, wki_workbench bench);

    /* keys may equal codes. */
    void (*decode)(const void *codes, size_t count, wki_order order, void *keys);

    /* Writes as words the codes of keys that are no wider; with stable, those of wki_tie. */
    void (*widen)(const void *keys, size_t key_bytes, size_t count, wki_order order, bool stable,
                  void *codes);
} wki_sort_kernels;

extern const wki_sort_kernels wki_sort_portable_32, wki_sort_portable_64;
extern const wki_sort_kernels wki_sort_avx2_32, wki_sort_avx2_64;
extern const wki_sort_kernels wki_sort_avx512_32, wki_sort_avx512_64;

const wki_sort_kernels *wki_sort_kernels_for(wki_simd simd, size_t word_bytes);

bool wki_processor_needs_store_hints(void);

#endif
