/* For sort_cpu.py: Highway's vqsort and warpkit, each called on one array after another, so that no
 * call's time is Python's. */
#include "warpkit.h"

#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>

enum work { KEYS, ARGSORT, PAIRS };

template <typename Key> static void sort_each(void *keys, size_t count, size_t arrays)
{
    for (size_t i = 0; i < arrays; i++)
        hwy::VQSort(static_cast<Key *>(keys) + i * count, count, hwy::SortAscending());
}

/* vqsort's pairs have unsigned keys, so a float is first turned into one that orders alike. */
template <typename Pair, typename Key>
static void argsort_each(const void *keys, bool is_float, size_t count, size_t arrays,
                         int64_t *order, void *spare)
{
    auto *pairs = static_cast<Pair *>(spare);
    const Key sign = Key{1} << (8 * sizeof(Key) - 1);
    for (size_t first = 0; first < arrays * count; first += count) {
        for (size_t i = 0; i < count; i++) {
            Key key = static_cast<const Key *>(keys)[first + i];
            pairs[i].key = is_float ? key ^ (key & sign ? ~Key{0} : sign) : key;
            pairs[i].value = static_cast<Key>(i);
        }
        hwy::VQSort(pairs, count, hwy::SortAscending());
        for (size_t i = 0; i < count; i++)
            order[first + i] = static_cast<int64_t>(pairs[i].value);
    }
}

extern "C" void vqsort_hold_to_avx2(void)
{
    hwy::DisableTargets(HWY_AVX2 - 1);
}

/* Pairs arrive as vqsort wants them: each value before its unsigned key. */
extern "C" void vqsort_each(work job, wk_type type, void *keys, size_t count, size_t arrays,
                            int64_t *order, void *spare)
{
    bool is_wide = type == WK_U64 || type == WK_F64;
    bool is_float = type == WK_F32 || type == WK_F64;
    if (job == ARGSORT)
        (is_wide
             ? argsort_each<hwy::K64V64, uint64_t>
             : argsort_each<hwy::K32V32, uint32_t>)(keys, is_float, count, arrays, order, spare);
    else if (job == PAIRS)
        (is_wide ? sort_each<hwy::K64V64> : sort_each<hwy::K32V32>)(keys, count, arrays);
    else if (is_float)
        (is_wide ? sort_each<double> : sort_each<float>)(keys, count, arrays);
    else
        (is_wide ? sort_each<uint64_t> : sort_each<uint32_t>)(keys, count, arrays);
}

/* call is wk_sort_with. other is the order, or values as wide as the keys. */
extern "C" wk_status warpkit_each(wk_status (*call)(wk_context *, const wk_sort_args *, size_t),
                                  wk_context *context, work job, wk_type type, char *keys,
                                  size_t key_bytes, size_t count, size_t row_length, size_t arrays,
                                  char *other)
{
    wk_sort_args args = {};
    args.type = type;
    args.count = count;
    args.row_length = row_length;
    args.order_type = WK_I64;
    args.value_size = job == PAIRS ? key_bytes : 0;
    wk_status st = WK_OK;
    for (size_t first = 0; first < arrays * count && st == WK_OK; first += count) {
        args.keys = keys + first * key_bytes;
        if (job == ARGSORT)
            args.order = other + first * sizeof(int64_t);
        else
            args.sorted_keys = keys + first * key_bytes;
        if (job == PAIRS)
            args.values = args.sorted_values = other + first * key_bytes;
        st = call(context, &args, sizeof args);
    }
    return st;
}
