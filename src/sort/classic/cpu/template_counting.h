/* The counting sorts, and the radix sort that is a stable counting sort for each byte. */

enum { MOST_DIGIT_BITS = 11 };

/* A key's digit is ((key >> position_bits) - least) >> shift & mask. */
typedef struct {
    int position_bits, shift;
    uint64_t least, mask;
} digit;

static inline size_t digit_of(digit d, packed_key w)
{
    return ((uint64_t)(w >> d.position_bits) - d.least) >> d.shift & d.mask;
}

static digit whole_bin(const wki_packed_keys *packed)
{
    const wki_key_bins *bins = packed->detail;
    return (digit){packed->position_bits, bins->shift, bins->least, UINT64_MAX};
}

/* Each stripe of the keys has a row of counters. */
typedef struct {
    int stripes;
    size_t bins;
    size_t *counts;
} table;

/* No more rows than the keys can pay for. */
static table take_table(const wk_context *ctx, size_t count, size_t bins, wki_layout *layout)
{
    size_t stripes = wki_min((size_t)wki_pass_threads(ctx, count), count / bins / 2 + 1);
    return (table){(int)stripes, bins, wki_layout_take(layout, stripes * bins, sizeof(size_t))};
}

/* Leaves in each counter the place of its stripe's first key with that digit. */
static void count_and_scan(const packed_key *from, size_t count, digit d, table t)
{
#pragma omp parallel for num_threads(t.stripes)
    for (int s = 0; s < t.stripes; s++) {
        size_t *counts = t.counts + (size_t)s * t.bins;
        memset(counts, 0, t.bins * sizeof *counts);
        wki_stripe stripe = wki_stripe_of(count, t.stripes, s);
        for (size_t i = stripe.first; i < stripe.first + stripe.count; i++)
            counts[digit_of(d, from[i])]++;
    }
    size_t place = 0;
    for (size_t bin = 0; bin < t.bins; bin++) {
        for (size_t *at = t.counts + bin; at < t.counts + (size_t)t.stripes * t.bins;
             at += t.bins) {
            place += *at;
            *at = place - *at;
        }
    }
}

/* Stable passes over digits of so many bits, from the given one up. */
static void scatter_by_digits(const wk_context *ctx, const wki_packed_keys *packed, digit d,
                              wki_digits plan, wki_layout *layout)
{
    size_t count = packed->count;
    packed_key *from = packed->data;
    packed_key *to = wki_layout_take(layout, count, sizeof(packed_key));
    table t = take_table(ctx, count, (size_t)1 << plan.bits, layout);
    if (wki_planning(layout))
        return;
    d.mask = t.bins - 1;
    for (int pass = 0; pass < plan.passes; pass++, d.shift += plan.bits) {
        count_and_scan(from, count, d, t);
#pragma omp parallel for num_threads(t.stripes) firstprivate(d, from, to)
        for (int s = 0; s < t.stripes; s++) {
            size_t *places = t.counts + (size_t)s * t.bins;
            wki_stripe stripe = wki_stripe_of(count, t.stripes, s);
            for (size_t i = stripe.first; i < stripe.first + stripe.count; i++)
                to[places[digit_of(d, from[i])]++] = from[i];
        }
        packed_key *scattered = to;
        to = from;
        from = scattered;
    }
    if (from != packed->data)
        memcpy(packed->data, from, count * sizeof(packed_key));
}

/* Keys alone need no scatter: the places say which key belongs where. */
static void count_and_fill(const wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)
{
    const wki_key_bins bins = *(const wki_key_bins *)packed->detail;
    table t = take_table(ctx, packed->count, bins.count, layout);
    if (wki_planning(layout))
        return;
    packed_key *data = packed->data;
    count_and_scan(data, packed->count, whole_bin(packed), t);
#pragma omp parallel for schedule(static, 256) num_threads(wki_pass_threads(ctx, packed->count))
    for (size_t bin = 0; bin < bins.count; bin++) {
        uint64_t encoded = bins.least + (bin << bins.shift);
        size_t end = bin + 1 < bins.count ? t.counts[bin + 1] : packed->count;
        for (size_t i = t.counts[bin]; i < end; i++)
            data[i] = (packed_key)encoded;
    }
}

static wk_status counting(wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)
{
    if (packed->position_bits)
        scatter_by_digits(ctx, packed, whole_bin(packed),
                          wki_digits_for(packed->detail, MOST_DIGIT_BITS), layout);
    else
        count_and_fill(ctx, packed, layout);
    return WK_OK;
}

/* The passes are stable, so positions need none. */
static wk_status byte_radix(wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)
{
    wki_digits bytes = {(int)sizeof(packed_key) - packed->position_bits / 8, 8};
    scatter_by_digits(ctx, packed, (digit){.position_bits = packed->position_bits}, bytes, layout);
    return WK_OK;
}

/* All threads share one row of counters. They take places in any order, so keys with positions are
 * afterwards sorted within each bin. One thread shares nothing, and does the plain counting sort.
 */
static wk_status counting_atomic(wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)
{
    if (wki_pass_threads(ctx, packed->count) == 1)
        return counting(ctx, packed, layout);
    size_t count = packed->count;
    size_t bins = ((const wki_key_bins *)packed->detail)->count;
    packed_key *data = packed->data;
    packed_key *spare = wki_layout_take(layout, count, sizeof(packed_key));
    size_t *places = wki_layout_take(layout, bins, sizeof *places);
    if (wki_planning(layout))
        return WK_OK;
    digit d = whole_bin(packed);
    uint64_t noise = fresh_noise();
    memset(places, 0, bins * sizeof *places);
#pragma omp parallel num_threads(wki_pass_threads(ctx, count))
    {
#pragma omp for
        for (size_t i = 0; i < count; i++)
            __atomic_fetch_add(&places[digit_of(d, data[i])], 1, __ATOMIC_RELAXED);
#pragma omp single
        for (size_t bin = 0, place = 0; bin < bins; bin++) {
            place += places[bin];
            places[bin] = place - places[bin];
        }
#pragma omp for
        for (size_t i = 0; i < count; i++)
            spare[__atomic_fetch_add(&places[digit_of(d, data[i])], 1, __ATOMIC_RELAXED)] = data[i];
#pragma omp for schedule(dynamic, 256)
        for (size_t bin = 0; bin < bins; bin++) {
            size_t first = bin ? places[bin - 1] : 0;
            quick_range ties = {spare + first, data + first, data + first, places[bin] - first};
            if (packed->position_bits && ties.count > 1)
                quicksort(ties, noise + bin, true);
            else if (ties.count > 0)
                memcpy(ties.home, ties.from, ties.count * sizeof(packed_key));
        }
    }
    return WK_OK;
}
