/* Selection after Floyd and Rivest, "Expected Time Bounds for Selection" (1975). Two keys of a
 * random sample almost surely bracket the wanted rank. One pass counts what lies below them and
 * keeps what lies between, and quickselect finishes on that. Keys that equal either bound are only
 * counted, so ties cannot crowd it. If the sample misleads, another is drawn. */
#include "select/cpu/rank.h"

#include "primitives/cpu/parts.h"
#include "primitives/vectors.h"

#include <stdatomic.h>

/* Up to here, quickselect on all the keys is as fast. */
enum { MOST_UNSAMPLED = 4096 };

static uint64_t median_of_three(const uint64_t *keys, size_t count, uint64_t seed)
{
    uint64_t picked[3];
    for (uint64_t i = 0; i < 3; i++)
        picked[i] =
            keys[(size_t)(__extension__(unsigned __int128) wki_random(seed + i) * count >> 64)];
    uint64_t low = wki_min(picked[0], picked[1]);
    return wki_max(low, wki_min(wki_max(picked[0], picked[1]), picked[2]));
}

/* It overwrites the keys. next is the key that follows them all. */
static wki_ranked quickselect(wki_simd simd, uint64_t *keys, size_t count, size_t rank,
                              uint64_t next)
{
    size_t below = 0;
    for (uint64_t seed = (uintptr_t)keys;; seed += 3) {
        uint64_t pivot = median_of_three(keys, count, seed);
        size_t less = wki_count_below(simd, keys, count, pivot);
        if (rank < less) {
            count = wki_keep_between(simd, keys, count, 0, pivot - 1, keys);
            next = pivot;
            continue;
        }
        size_t greater = pivot == UINT64_MAX
                             ? 0
                             : wki_keep_between(simd, keys, count, pivot + 1, UINT64_MAX, keys);
        size_t through = count - greater;
        if (rank < through) {
            for (size_t i = 0; rank + 1 == through && i < greater; i++)
                next = wki_min(next, keys[i]);
            return (wki_ranked){pivot, rank + 1 < through ? pivot : next, below + less, 0};
        }
        below += through;
        rank -= through;
        count = greater;
    }
}

static size_t count_nans(const wki_key_source *source, const uint64_t *keys, size_t count)
{
    if (!source->order.sign_bit)
        return 0;
    return count - wki_count_below(source->simd, keys, count, source->order.nan_key);
}

/* A power of two near count^(2/3) / 2, where the sample costs about what the kept keys do. */
static size_t sample_size(size_t count)
{
    return (size_t)1 << (2 * (64 - __builtin_clzll(count)) / 3 - 1);
}

/* A rank's place in a sample of s keys has a standard deviation of at most sqrt(s) / 2. The bounds
 * stand 3.5 of those away, so one sample in 2000 misleads. */
static size_t margin(size_t sample, double share)
{
    return (size_t)(3.5 * sqrt((double)sample * share * (1 - share))) + 4;
}

/* One and a half times what the bounds are expected to hold, or more; and twice the sample. */
static size_t room_for_kept(size_t count)
{
    double root = cbrt((double)count);
    return (size_t)(10 * root * root);
}

size_t wki_rank_scratch_keys(size_t count)
{
    return count <= MOST_UNSAMPLED ? count : wki_max(MOST_UNSAMPLED, room_for_kept(count));
}

typedef struct {
    const wki_key_source *source;
    uint64_t low, high;
    uint64_t *kept;
    size_t room;
    _Atomic size_t below, at_low, between, at_high, nans;
} bracket;

static void sift_part(void *context, int part, size_t begin, size_t end)
{
    (void)part;
    bracket *b = context;
    wki_simd simd = b->source->simd;
    uint64_t keys[2 * WKI_KEY_BATCH];
    size_t below = 0;
    size_t nans = 0;
    size_t held = 0;
    for (size_t first = begin; first < end; first += WKI_KEY_BATCH) {
        size_t count = wki_min(WKI_KEY_BATCH, end - first);
        uint64_t *batch = keys + held;
        wki_load_keys(b->source, first, count, batch);
        nans += count_nans(b->source, batch, count);
        below += wki_count_below(simd, batch, count, b->low);
        held += wki_keep_between(simd, batch, count, b->low, b->high, batch);
        if (held < WKI_KEY_BATCH && first + count < end)
            continue;
        size_t at_high = held - wki_count_below(simd, keys, held, b->high);
        size_t between = b->high - b->low < 2
                             ? 0
                             : wki_keep_between(simd, keys, held, b->low + 1, b->high - 1, keys);
        b->at_high += at_high;
        b->at_low += held - at_high - between;
        size_t through = atomic_fetch_add(&b->between, between) + between;
        if (through <= b->room)
            memcpy(b->kept + through - between, keys, between * sizeof *keys);
        held = 0;
    }
    b->below += below;
    b->nans += nans;
}

static void choose_bounds(bracket *b, wki_rank_rule *rank_among, const void *rule, uint64_t seed)
{
    const wki_key_source *s = b->source;
    size_t size = sample_size(s->count);
    size_t stride = s->count / size;
    size_t longer = s->count % size; /* strata that have one more key */
    uint64_t *sample = b->kept;
    for (size_t i = 0; i < size; i++) {
        size_t offset = (size_t)(__extension__(unsigned __int128) wki_random(seed + i) *
                                     (stride + (i < longer)) >>
                                 64);
        sample[i] = (uint64_t)(i * stride + wki_min(i, longer) + offset);
    }
#define LOAD(TYPE)                                                                                 \
    if (WKI_KEY_CLASS(s->type) == (TYPE))                                                          \
        for (size_t i = 0; i < size; i++)                                                          \
            sample[i] = wki_key_at(TYPE, &s->order, s->x, sample[i]);
    WKI_EACH_KEY_CLASS(LOAD)
    size_t rank = rank_among(rule, size, count_nans(s, sample, size));
    size_t away = margin(size, (double)rank / (double)size);
    uint64_t *copy = memcpy(sample + size, sample, size * sizeof *sample);
    b->low = rank < away ? 0 : quickselect(s->simd, copy, size, rank - away, 0).key;
    b->high =
        rank + away >= size ? UINT64_MAX : quickselect(s->simd, sample, size, rank + away, 0).key;
}

/* False if the rank, or the next, lies outside the bracket. */
static bool finish(const bracket *b, size_t rank, wki_ranked *found)
{
    wki_simd simd = b->source->simd;
    size_t first_kept = b->below + b->at_low;
    size_t first_high = first_kept + b->between;
    size_t end = first_high + b->at_high;
    if (b->between > b->room || rank < b->below || wki_min(rank + 1, b->source->count - 1) >= end)
        return false;
    if (rank >= first_high) {
        *found = (wki_ranked){b->high, b->high, first_high, 0};
    } else if (rank >= first_kept) {
        *found = quickselect(simd, b->kept, b->between, rank - first_kept, b->high);
        found->below += first_kept;
    } else {
        uint64_t next = rank + 1 < first_kept ? b->low
                        : b->between          ? quickselect(simd, b->kept, b->between, 0, 0).key
                                              : b->high;
        *found = (wki_ranked){b->low, next, b->below, 0};
    }
    found->nans = b->nans;
    return true;
}

wki_ranked wki_select_rank(const wki_key_source *source, wki_rank_rule *rank_among,
                           const void *rule, int threads, uint64_t *scratch)
{
    size_t count = source->count;
    wki_ranked found;
    if (count <= MOST_UNSAMPLED) {
        wki_load_keys(source, 0, count, scratch);
        size_t nans = count_nans(source, scratch, count);
        found =
            quickselect(source->simd, scratch, count, rank_among(rule, count, nans), UINT64_MAX);
        found.nans = nans;
        return found;
    }
    /* Later seeds come from the clock, so that no input can mislead them too. */
    for (uint64_t seed = 0;; seed = wki_random(seed + (uint64_t)(wki_now_ms() * 1e6))) {
        bracket b = {.source = source, .room = room_for_kept(count)};
        b.kept = scratch;
        choose_bounds(&b, rank_among, rule, seed);
        wki_in_parts(threads, count, sift_part, &b);
        if (finish(&b, rank_among(rule, count, b.nans), &found))
            return found;
    }
}

wki_row_teams wki_share_rows(const wk_context *ctx, size_t rows, size_t row_length, size_t cost)
{
    int threads = wki_vector_threads(ctx, rows * row_length * cost);
    int row_threads = wki_vector_threads(ctx, row_length * cost);
    if (rows < 4 * (size_t)threads && row_threads == threads)
        return (wki_row_teams){1, threads};
    return (wki_row_teams){(int)wki_min((size_t)threads, rows), 1};
}
