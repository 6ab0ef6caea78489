/* Which method sorts what. The counts were measured on an H200, with bench/sort_gpu and
 * bench/sort_jobs. */
#include "sort/cuda/methods.h"

/* A call has one trait of each group. */
enum {
    KEYS = 1 << 0,        /* alone, and not stable */
    PLAIN_PAIRS = 1 << 1, /* unsigned and ascending, as CUB takes them */
    OTHER_STABLE = 1 << 2,

    WAITING = 1 << 3,
    NOT_WAITING = 1 << 4,

    TOLD = 1 << 5, /* of key_bits */
    UNTOLD = 1 << 6,

    ROOMY = 1 << 7,   /* 200 KiB of shared memory or more */
    CRAMPED = 1 << 8, /* 96 or more */
    TINY = 1 << 9
};

typedef struct {
    unsigned unless; /* the call has one of these traits */
    unsigned least_bits, most_bits;
    size_t least_count, most_count;
    wki_sort_method method;
    bool may_decline; /* then the next row that applies is its fallback */
} rule;

#define STABLE (PLAIN_PAIRS | OTHER_STABLE)
#define ANY SIZE_MAX

/* The first row that applies, and whose method can take the shape, decides. */
static const rule rules[] = {
    {0, 0, 64, 0, ANY, WKI_SHORT_ROW_SORT, false},
    {STABLE, 8, 8, 0, ANY, WKI_COUNTING_SORT, false},
    /* Below this, its wait for the lengths costs more than it gains. */
    {STABLE, 32, 64, 1000000, ANY, WKI_SEGMENT_SORT, false},
    /* Below this, 65536 counters are too much fixed work. */
    {STABLE, 16, 16, 4000000, ANY, WKI_COUNTING_SORT, false},
    /* One block holds so many, and past that it is slow on crowded keys, such as normal floats. */
    {STABLE, 32, 64, 0, 20480, WKI_MSD_SORT, true},
    {STABLE | NOT_WAITING, 32, 32, 2000000, ANY, WKI_MSD_SORT, true},
    {STABLE | NOT_WAITING, 64, 64, 0, ANY, WKI_MSD_SORT, true},
    /* Without waiting, it launches every round that might be needed. */
    {STABLE | WAITING, 32, 64, 8000000, ANY, WKI_MSD_SORT, false},
    {STABLE | CRAMPED | TINY, 32, 32, 1000000, ANY, WKI_LSD_SORT, false},
    /* The sample sort's tables would pass a tenth of the keys' size. */
    {STABLE, 32, 64, 60000000, ANY, WKI_LSD_SORT, false},
    {STABLE, 32, 64, 60000000, ANY, WKI_CUB_SORT, false},

    /* Two LSD passes at most, where the sample sort would make three. */
    {KEYS | OTHER_STABLE | UNTOLD, 0, 16, 3000000, ANY, WKI_CUB_SORT, false},
    {KEYS, 0, 16, 3000000, ANY, WKI_LSD_SORT, false},
    {KEYS, 10, 16, 1200000, ANY, WKI_LSD_SORT, false},
    {KEYS | TOLD | NOT_WAITING | TINY, 32, 64, 8000000, ANY, WKI_LSD_SORT, true},
    /* An argsort moves 8 bytes a key, in two passes, unless the keys crowd together. */
    {KEYS | NOT_WAITING, 32, 32, 2000000, ANY, WKI_MSD_SORT, true},
    {KEYS | TINY, 64, 64, 8000000, ANY, WKI_PREFIX_SORT, true},
    /* Just past the reach of one level, the second has too little work for its sampling. */
    {KEYS | CRAMPED | TINY, 17, 32, 1200000, 3000000, WKI_LSD_SORT, false},

    /* With few and small blocks, the sample sort pays only where it saves many passes. */
    {ROOMY | OTHER_STABLE, 0, 16, 500000, ANY, WKI_CUB_SORT, false},
    {ROOMY | OTHER_STABLE, 17, 32, 1500000, ANY, WKI_CUB_SORT, false},
    {ROOMY | CRAMPED | OTHER_STABLE, 33, 56, 15000000, ANY, WKI_CUB_SORT, false},
    {ROOMY | CRAMPED, 32, 32, 15000000, ANY, WKI_CUB_FLOAT_SORT, true},

    {0, 0, 64, 0, ANY, WKI_SAMPLE_SORT, false},
    {0, 0, 64, 0, ANY, WKI_CUB_SORT, false},
};

static unsigned traits_of(const wki_cuda_device *gpu, const wki_sort_shape *shape)
{
    size_t shared_kib = gpu->block_shared_bytes / WKI_KIB;
    bool plain = wki_type_is_unsigned(shape->type) && wki_type_bytes(shape->type) >= 4 &&
                 !shape->descending && !shape->order_bytes;
    return (!wki_sort_is_stable(shape) ? KEYS
            : plain                    ? PLAIN_PAIRS
                                       : OTHER_STABLE) |
           (shape->no_wait ? NOT_WAITING : WAITING) | (shape->key_bits ? TOLD : UNTOLD) |
           (shared_kib >= 200  ? ROOMY
            : shared_kib >= 96 ? CRAMPED
                               : TINY);
}

static bool has_method(const wki_sort_plan *plan, wki_sort_method method)
{
    for (size_t i = 0; i < plan->method_count; i++)
        if (plan->methods[i] == method)
            return true;
    return false;
}

wki_sort_plan wki_choose_sort_plan(const wki_cuda_device *gpu, const wki_sort_shape *shape)
{
    unsigned traits = traits_of(gpu, shape), bits = wki_radix_bits(shape);
    wki_sort_plan plan = {0};
    for (const rule *r = rules; r < rules + WKI_COUNT_OF(rules); r++) {
        if ((traits & r->unless) || bits < r->least_bits || bits > r->most_bits ||
            shape->count < r->least_count || shape->count > r->most_count ||
            has_method(&plan, r->method) || !wki_add_sort_method(gpu, shape, r->method, &plan))
            continue;
        plan.lsd.probes |= r->may_decline && r->method == WKI_LSD_SORT;
        if (!r->may_decline || (r->method == WKI_MSD_SORT && plan.msd.one_block))
            break;
    }
    return plan;
}
