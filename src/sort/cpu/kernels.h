/* The inner loops of the CPU sort. template.h builds them once for each SIMD level and each width
 * of word, 32 or 64 bits; the rest of the sort reaches them through this table.
 *
 * Keys are the caller's bit patterns and radix keys their images under sort/order.h. */
#ifndef WKI_SORT_CPU_KERNELS_H
#define WKI_SORT_CPU_KERNELS_H

#include "core/context.h"
#include "sort/cpu/bucket_map.h"
#include "sort/cpu/items.h"

enum {
    /* A bucket's keys are collected into a line before they go to memory. */
    WKI_LINE_BYTES = 256,
    /* Keys that pass through the first-level cache between a vector loop and a scalar one. */
    WKI_BATCH_KEYS = 256,
    WKI_SHORT_KEYS = 256,
    WKI_GROUPED_KEYS = 2048,
    /* Of rows that are sorted side by side. */
    WKI_RANKED_ROWS = 16,
    WKI_LONGEST_RANKED_ROW = 32,
    WKI_WIDEST_RANKED_VALUE = 16,
    /* The words that a merge may write past each of its arrays. */
    WKI_MERGE_PADDING = 32,
    WKI_MAX_BLOCK_BYTES = 4096,
    WKI_MAX_BIN_BITS = 13,
};

/* From each radix key to the next. */
typedef struct {
    size_t rises, falls;
} wki_steps;

/* Different values in ascending order, and how often each was found. */
typedef struct {
    const uint64_t *values;
    size_t count;
    size_t *found;
} wki_values;

/* Radix keys, each followed by its payload if it has one. */
typedef struct {
    const void *radix_keys;
    size_t count;
} wki_key_block;

/* The radix keys that one thread has sent to one bucket. The first block has the bucket's number.
 */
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
    void *spare;        /* wki_spare_words for each item */
    uint32_t *counters; /* wki_counters_for; with NULL, only quicksort is used */
    bool hint_stores;
} wki_workspace;

/* Keys alone that are as wide as a word are sorted in their own array. */
static inline size_t wki_spare_words(bool has_payloads, bool is_narrow)
{
    return has_payloads ? 4 : is_narrow ? 2 : 1;
}

/* Each level of bins keeps its counters while the next runs. One that resolves b bits has 2^b, so
 * the most are needed by the few levels of the widest kind that 64 bits allow. */
static inline size_t wki_counters_for(size_t count)
{
    size_t most = (size_t)1 << WKI_MAX_BIN_BITS;
    return count < 32 ? 512 : wki_min(count, most) * 8 + 512;
}

typedef struct {
    size_t word_bytes;
    size_t lanes; /* words in a vector */

    /* All of at least one radix key. A run ends before the first fall. */
    size_t (*end_of_run)(const void *radix_keys, size_t count);
    wki_steps (*count_steps)(const void *radix_keys, size_t count);
    wki_range (*range_of)(const void *radix_keys, size_t count);

    /* Up to WKI_BATCH_KEYS steps, from the item at first. */
    wki_steps (*count_item_steps)(const wki_items *items, size_t first, size_t steps);

    /* Between items from place first on, and an array of words each for radix keys and payloads.
     * load leaves out one that is NULL. */
    void (*load)(const wki_items *items, size_t first, size_t count, void *radix_keys,
                 void *payloads);
    void (*store)(const wki_items *items, size_t first, size_t count, const void *radix_keys,
                  const void *payloads);

    /* Whether every key follows from its radix key in a stable sort. */
    bool (*radix_keys_keep_keys)(const wki_items *items, size_t first, size_t count);

    /* Adds those of some words to the known values, and gives their new number. Gives 0 if
     * that would pass most, or if more than most_single of them turn up alone among 64 words. */
    size_t (*list_values)(const void *words, size_t count, uint64_t *values, size_t known,
                          size_t most, size_t most_single);

    /* Both are false unless every word has one of the values. The second takes up to two vectors of
     * values, and the keys of up to WKI_GROUPED_KEYS items. It writes the payloads of each value in
     * turn, and may write them over the keys. */
    bool (*count_values)(const void *words, size_t count, wki_values values);
    bool (*group_payloads)(const void *keys, const wki_items *items, size_t first, size_t count,
                           wki_values values, void *grouped);

    /* Writes count keys that are no wider than a word; with streaming, past the caches. */
    void (*repeat_key)(void *keys, size_t count, size_t key_bytes, uint64_t key, bool streaming);

    /* Of radix keys alone. NULL where a vector has too few lanes to pay. */
    void (*merge)(void *a, size_t a_count, void *b, size_t b_count, void *merged);

    /* Appends each item to its bucket in an empty store, keeping their order. lines has
     * WKI_LINE_BYTES for each bucket. */
    void (*distribute)(const wki_items *items, size_t first, size_t count,
                       const wki_bucket_map *map, const wki_store *store, void *lines);

    /* The buckets to which distribute would send up to WKI_BATCH_KEYS radix keys. */
    void (*classify)(const void *radix_keys, size_t count, const wki_bucket_map *map,
                     uint32_t *buckets);

    /* Writes a block of a bucket as it is, and gives its range. */
    wki_range (*store_block)(wki_key_block block, const wki_items *items, size_t first);

    /* Both sort from 1 to 2^31 items in the cache. A block of 0 radix keys ends the list. bounds
     * holds all the radix keys, and may be loose. */
    void (*sort)(const wki_items *items, size_t count, const wki_workspace *workspace);
    void (*sort_blocks)(const wki_key_block *blocks, size_t count, wki_range bounds,
                        const wki_items *items, size_t first, const wki_workspace *workspace);

    /* From 1 to WKI_SHORT_KEYS whole keys as wide as a word, in an order that mirrors nothing.
     * Payloads are as wide too, or positions. Every bit of the keys is kept. */
    void (*sort_short)(const wki_items *items, size_t count);

    /* Of WKI_RANKED_ROWS rows from the item at first, with keys no wider than a word. Item i of row
     * r goes places[i * WKI_RANKED_ROWS + r] places after first. */
    void (*rank_rows)(const wki_items *items, size_t first, size_t length, uint32_t *places);

    /* At least one, in place. spare and counters are as in a wki_workspace; 16 words need neither.
     */
    void (*sort_words)(void *words, size_t count, void *spare, uint32_t *counters);

    /* keys may equal radix keys. */
    void (*decode)(const void *radix_keys, size_t count, wki_order order, void *keys);

    /* Writes as words the radix keys of keys that are no wider; with stable, those of wki_tie. */
    void (*widen)(const void *keys, size_t key_bytes, size_t count, wki_order order, bool stable,
                  void *radix_keys);
} wki_sort_kernels;

extern const wki_sort_kernels wki_sort_portable_32, wki_sort_portable_64;
extern const wki_sort_kernels wki_sort_avx2_32, wki_sort_avx2_64;
extern const wki_sort_kernels wki_sort_avx512_32, wki_sort_avx512_32_amd, wki_sort_avx512_64;

extern const wki_sort_kernels *const wki_sort_kernels_by_level[][2];

static inline const wki_sort_kernels *wki_sort_kernels_for(wki_simd simd, size_t word_bytes)
{
#if defined(__x86_64__)
    if (simd == WKI_AVX512 && word_bytes != 8 && __builtin_cpu_is("amd"))
        return &wki_sort_avx512_32_amd;
#endif
    return wki_sort_kernels_by_level[simd][word_bytes == 8];
}

bool wki_processor_needs_store_hints(void);

/* AMD's first Zen cores take hundreds of cycles for extract_bits. */
bool wki_processor_extracts_bits_slowly(void);

#endif
