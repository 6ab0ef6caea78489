/* The threads of one sort and their working memory.
 *
 * The keys are cut into one stripe for each worker. Work that belongs to a stripe is a loop over
 * the workers, so it is all done however few threads OpenMP grants. A worker's memory is enough to
 * sort a stripe's worth of keys alone, as a team of one. */
#ifndef WKI_SORT_CPU_TEAM_H
#define WKI_SORT_CPU_TEAM_H

#include "core/memory.h"
#include "sort/cpu/kernels.h"
#include "sort/cpu/thresholds.h"

/* A radix key that many keys share; see repeats.h. */
typedef struct {
    uint64_t radix_key;
    size_t count; /* at first in the sample, then among all the keys */
    size_t others_below;
} wki_repeat;

enum { WKI_REPEATS_PER_BUCKET = 2 };

typedef struct {
    wki_store store;
    wki_workspace workspace; /* its spare words also hold the sample, and then the lines */
    wki_key_block *pieces;
    uint16_t *ranks;
    wki_repeat *repeats;
    void *positions;
} wki_worker;

typedef struct {
    wki_simd simd;
    const wki_sort_kernels *kernels;
    const wki_sort_kernels *wide_kernels; /* the same level, for 64-bit words */
    const wki_cpu_limits *limits;
    int size;
    wki_worker *workers; /* NULL while the memory is only being measured */
    size_t item_bytes;   /* a word, or two with a payload */
    size_t bucket_keys;  /* the most that a worker sorts in the cache */
    size_t stripe_keys;  /* the most that one worker can take */
    size_t store_bytes;  /* of each worker's blocks, which follow one another */
    size_t store_blocks; /* the most that a worker's chains can have */
} wki_team;

/* The threads worth starting for count keys. */
int wki_team_size(const wki_cpu_limits *limits, int threads, size_t count);

typedef struct {
    size_t count; /* the most items of one sort */
    int threads;
    bool each_alone; /* every worker must be able to sort that many by itself */
    size_t word_bytes;
    bool has_payloads;
    bool is_narrow;        /* keys alone, narrower than a word: never more than the cache takes */
    size_t spare_bytes;    /* the blocks have at least so many for each item, */
    size_t least_bytes;    /* and so many for each worker */
    size_t position_bytes; /* for each item; the workers' positions follow one another */
} wki_team_needs;

/* All but its memory. */
static inline void wki_set_up_team(wki_team *team, wki_simd simd, const wki_cpu_limits *limits,
                                   const wki_team_needs *needs)
{
    team->simd = simd;
    team->kernels = wki_sort_kernels_for(simd, needs->word_bytes);
    team->wide_kernels = wki_sort_kernels_for(simd, 8);
    team->limits = limits;
    team->size = needs->threads;
    team->item_bytes = needs->word_bytes << needs->has_payloads;
    team->bucket_keys = wki_max(limits->bucket_keys >> needs->has_payloads, limits->direct_keys);
    team->stripe_keys = needs->count;
    team->store_bytes = team->store_blocks = 0;
}

/* The team is smaller than threads where its memory would pass the bound of warpkit/sort.h. */
wki_team wki_team_lay_out(wki_layout *layout, wki_simd simd, const wki_cpu_limits *limits,
                          const wki_team_needs *needs);

typedef struct {
    char *start;
    size_t bytes;
} wki_spare;

/* The most items that the team sorts in the cache, without buckets. */
static inline size_t wki_direct_keys(const wki_team *team)
{
    return team->size == 1 ? team->bucket_keys : team->limits->direct_keys;
}

/* The memory that is free before count items are sorted. */
static inline wki_spare wki_spare_for(const wki_team *team, const wki_items *items, size_t count)
{
    if (count <= wki_direct_keys(team) || items->key_bytes + items->payload_bytes < 4)
        return (wki_spare){team->workers[0].workspace.spare,
                           count * team->item_bytes * (items->payload_bytes ? 2 : 1)};
    return (wki_spare){team->workers[0].store.blocks, team->store_bytes * (size_t)team->size};
}

static inline wki_team wki_team_of_one(const wki_team *team, int worker)
{
    wki_team one = *team;
    one.size = 1;
    one.workers += worker;
    return one;
}

/* Buckets and the bins within them share the work about evenly. */
int wki_bucket_bits_for(size_t count, bool has_payloads);

typedef struct {
    size_t first, count;
} wki_stripe;

static inline wki_stripe wki_stripe_of(size_t count, int stripes, int index)
{
    size_t step = wki_divide_up(count, (size_t)stripes);
    size_t first = wki_min(step * (size_t)index, count);
    return (wki_stripe){first, wki_min(step, count - first)};
}

/* Calls task(argument, item, worker) for each item below item_count, on up to threads threads, no
 * two of which have the same worker number. With one thread, OpenMP is left alone. */
typedef void wki_task(void *argument, size_t item, int worker);
void wki_share_out(int threads, size_t item_count, wki_task *task, void *argument);

#endif
