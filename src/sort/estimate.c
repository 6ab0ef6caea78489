#include "sort/estimate.h"

#include "core/types.h"
#include "sort/cpu/range.h"
#include "sort/cpu/team.h"

#include <math.h>

/* Of 16 keys with 16 values among them, under 1% of samples have fewer repeats. */
enum { SAMPLES = 16, LEAST_REPEATS = 3, LEAST_KEYS = 4096, MOST_DISTANCE = 2048 };

/* Sampling managed memory would move its pages. Pinned memory may still be waiting for its keys,
 * which can only mislead the estimate. */
wki_key_hints wki_sample_keys(const wki_sort_shape *shape, const void *keys, wk_memory kind)
{
    size_t key_bytes = wki_type_bytes(shape->type);
    if (!wki_sort_is_whole(shape) || shape->key_bits || shape->count < LEAST_KEYS ||
        key_bytes < 4 || (kind != WK_HOST && kind != WK_PINNED))
        return (wki_key_hints){0};
    wki_order order = wki_order_for(shape->type, false);
    uint64_t radix_keys[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++)
        radix_keys[i] =
            wki_radix_key_at(keys, key_bytes, order, i * ((shape->count - 1) / (SAMPLES - 1)));
    bool rises = false, falls = false, close = true;
    int repeats = 0;
    for (size_t i = 1; i < SAMPLES; i++) {
        bool seen = false;
        for (size_t j = 0; j < i; j++)
            seen |= radix_keys[j] == radix_keys[i];
        repeats += seen;
        rises |= radix_keys[i] > radix_keys[i - 1];
        falls |= radix_keys[i] < radix_keys[i - 1];
        close &= radix_keys[i] - radix_keys[0] + MOST_DISTANCE <= 2 * MOST_DISTANCE;
    }
    if (wki_sort_is_stable(shape))
        return (wki_key_hints){.monotone = shape->descending ? !rises : !falls,
                               .countable = repeats >= LEAST_REPEATS};
    /* The CPU counts repeats only where it would otherwise need buckets. */
    bool is_long = shape->count > wki_usual_cpu_limits.direct_keys;
    return (wki_key_hints){.monotone = !(rises && falls),
                           .countable = close || (is_long && repeats >= LEAST_REPEATS)};
}

/* On one thread of an EPYC, fitted to lengths from 2 to 1e4 and items of 2 to 68 bytes. The model
 * has 4-byte keys in segments of 100. */
static double ns_per_key(double item_bytes, double segment_keys, bool side_by_side)
{
    double ns = 0.5 + 0.21 * item_bytes;
    return side_by_side ? 0.7 * ns
                        : fmax(ns * (segment_keys > 256 ? 1.35 : 1), 35 / fmax(segment_keys, 2));
}

static wki_cost cost_of_segments(const wki_sort_shape *shape)
{
    double item_bytes =
        (double)(wki_type_bytes(shape->type) + shape->value_size + shape->order_bytes);
    double segment_keys = shape->row_length
                              ? (double)shape->row_length
                              : (double)shape->count / (double)wki_max(shape->segment_count, 1);
    bool side_by_side = shape->row_length && shape->row_length <= WKI_LONGEST_RANKED_ROW &&
                        shape->value_size <= WKI_WIDEST_RANKED_VALUE;
    wki_cost cost = wki_cost_of(WKI_WORK_SEGMENTS, (double)shape->count);
    cost.weight[WKI_CPU] =
        ns_per_key(item_bytes, segment_keys, side_by_side) / ns_per_key(4, 100, false);
    cost.weight[WKI_GPU] = item_bytes / 4;
    return cost;
}

wki_work_kind wki_sort_work(const wki_sort_shape *shape)
{
    if (shape->row_length || shape->offset_bytes)
        return WKI_WORK_SEGMENTS;
    enum { ALONE, POSITIONS, PAIRS };
    static const wki_work_kind WORKS[][6] = {
        [ALONE] = {WKI_WORK_SORT_8, WKI_WORK_SORT_16, WKI_WORK_SORT_32, WKI_WORK_SORT_64,
                   WKI_WORK_SORT_F32, WKI_WORK_SORT_F64},
        [POSITIONS] = {WKI_WORK_ARGSORT_8, WKI_WORK_ARGSORT_32, WKI_WORK_ARGSORT_32,
                       WKI_WORK_ARGSORT_64, WKI_WORK_ARGSORT_F32, WKI_WORK_ARGSORT_F64},
        [PAIRS] = {WKI_WORK_PAIRS_32, WKI_WORK_PAIRS_32, WKI_WORK_PAIRS_32, WKI_WORK_PAIRS_64,
                   WKI_WORK_PAIRS_32, WKI_WORK_PAIRS_64},
    };
#define X(type, name, bytes, kind, fraction)                                                       \
    [type] = (bytes) < 4 ? (bytes)-1 : (bytes) / 4 + ((kind) == WKI_FLOAT ? 3 : 1),
    static const uint8_t COLUMNS[] = {WKI_TYPE_TABLE(X)};
#undef X
    int kind = shape->value_size ? PAIRS : wki_sort_is_stable(shape) ? POSITIONS : ALONE;
    return WORKS[kind][COLUMNS[shape->type]];
}

/* The model has pairs whose values are as wide as their keys. On a GPU, fetching a value from
 * anywhere takes about as long for each 48 bytes as all the rest does. The CPU's weight for wider
 * values is a fit to an EPYC's times, from 1e5 to 1e7 pairs. */
wki_cost wki_sort_cost(const wk_context *ctx, const wki_sort_shape *shape, wki_key_hints hints)
{
    (void)ctx;
    if (shape->row_length || shape->offset_bytes)
        return cost_of_segments(shape);
    size_t key_bytes = wki_type_bytes(shape->type);
    wki_cost cost = wki_cost_of(wki_sort_work(shape), (double)shape->count);
    if (hints.countable && !wki_sort_is_stable(shape)) {
        cost.work = WKI_WORK_SORT_CLOSE;
        cost.weight[WKI_CPU] = cost.weight[WKI_GPU] = key_bytes == 8 ? 1.5 : 1;
    }
    if (shape->value_size) {
        double value = (double)shape->value_size, word = (double)wki_max(key_bytes, 4);
        cost.weight[WKI_CPU] = value <= word ? 1 : 1.3 + value / (16 + 4 * word);
        cost.weight[WKI_GPU] = (48 + value) / (48 + word);
    }
    if (hints.countable && wki_sort_is_stable(shape))
        cost.weight[WKI_CPU] *= 0.4; /* 16 values against uniform keys, on a Xeon */
    return cost;
}
