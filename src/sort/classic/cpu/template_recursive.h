/* Quicksort and merge sort, as on the GPU: between two arrays, down to leaves that odd-even
 * transposition sorts. Large parts become OpenMP tasks. Neither loop branches on the keys. */

enum { LEAST_TASK_KEYS = 16384 };

/* from may be to. */
static void sort_leaf(const packed_key *from, packed_key *to, size_t count)
{
    memmove(to, from, count * sizeof(packed_key));
    for (size_t phase = 0; phase < count; phase++)
        for (size_t i = phase % 2; i + 1 < count; i += 2)
            order_pair(&to[i], &to[i + 1]);
}

/* ---- Quicksort ---- */

/* One key from each third, at a random place in it, so that no order of the input is slow every
 * time. */
static packed_key median_of_three(const packed_key *packed, size_t count, uint64_t noise)
{
    size_t third = count / 3;
    packed_key a = packed[third * (noise & 4095) >> 12];
    packed_key b = packed[third + (third * (noise >> 12 & 4095) >> 12)];
    packed_key c = packed[count - 1 - (third * (noise >> 24 & 4095) >> 12)];
    order_pair(&a, &b);
    order_pair(&b, &c);
    order_pair(&a, &b);
    return b;
}

typedef struct {
    packed_key *from, *other; /* where the keys are, and the same stretch of the other array */
    packed_key *home;         /* which of those two they must end in */
    size_t count;
} quick_range;

/* Leaves the keys equal to the pivot at home, and makes range the greater of the other two parts.
 * Gives the lesser. */
static quick_range partition(quick_range *range, uint64_t noise)
{
    const quick_range r = *range;
    packed_key pivot = median_of_three(r.from, r.count, noise);
    size_t below = 0;
    size_t upper = r.count;
    for (size_t i = 0; i < r.count; i++) {
        packed_key next = r.from[i];
        r.other[below] = r.other[upper - 1] = next;
        below += next < pivot;
        upper -= next > pivot;
    }
    for (size_t i = below; i < upper; i++)
        r.home[i] = pivot;
    quick_range low = {r.other, r.from, r.home, below};
    quick_range high = {r.other + upper, r.from + upper, r.home + upper, r.count - upper};
    *range = low.count > high.count ? low : high;
    return low.count > high.count ? high : low;
}

/* Recurses only into the lesser part, so the stack stays shallow. */
static void quicksort(quick_range range, uint64_t noise, bool with_tasks)
{
    while (range.count > WKI_LEAF_KEYS) {
        noise = wki_random(noise);
        quick_range part = partition(&range, noise);
        if (with_tasks && part.count >= LEAST_TASK_KEYS) {
#pragma omp task firstprivate(part, noise)
            quicksort(part, ~noise, true);
        } else {
            quicksort(part, ~noise, false);
        }
    }
    sort_leaf(range.from, range.home, range.count);
}

static uint64_t fresh_noise(void)
{
    return (uint64_t)(wki_now_ms() * 1e3);
}

static wk_status quick(wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)
{
    quick_range all = {packed->data, wki_layout_take(layout, packed->count, sizeof(packed_key)),
                       packed->data, packed->count};
    if (wki_planning(layout))
        return WK_OK;
    int threads = wki_pass_threads(ctx, packed->count);
#pragma omp parallel num_threads(threads)
#pragma omp single
    quicksort(all, fresh_noise(), threads > 1);
    return WK_OK;
}

/* ---- Merge sort ---- */

static void merge_in_parallel(wki_simd simd, const wki_merging *m, size_t first, size_t end)
{
    size_t half = (end - first) / 2;
    if (half < 4 * LEAST_TASK_KEYS) {
        wki_cpu_merge_part(simd, m, first, end);
        return;
    }
#pragma omp task
    merge_in_parallel(simd, m, first, first + half);
    merge_in_parallel(simd, m, first + half, end);
#pragma omp taskwait
}

/* Sorts the keys of data into to; other is the same stretch of the array that to is not in. */
static void merge_sort(wki_simd simd, const packed_key *data, packed_key *to, packed_key *other,
                       size_t count)
{
    if (count <= WKI_LEAF_KEYS) {
        sort_leaf(data, to, count);
        return;
    }
    size_t half = count / 2;
    if (half < LEAST_TASK_KEYS) {
        merge_sort(simd, data, other, to, half);
        merge_sort(simd, data + half, other + half, to + half, count - half);
    } else {
#pragma omp task
        merge_sort(simd, data, other, to, half);
        merge_sort(simd, data + half, other + half, to + half, count - half);
#pragma omp taskwait
    }
    wki_merging halves = {.key_bytes = sizeof(packed_key),
                          .a = {other, NULL, half},
                          .b = {other + half, NULL, count - half},
                          .keys = to};
    merge_in_parallel(simd, &halves, 0, count);
}

static wk_status merge(wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)
{
    packed_key *spare = wki_layout_take(layout, packed->count, sizeof(packed_key));
    if (wki_planning(layout))
        return WK_OK;
#pragma omp parallel num_threads(wki_pass_threads(ctx, packed->count))
#pragma omp single
    merge_sort(ctx->simd, packed->data, packed->data, spare, packed->count);
    return WK_OK;
}
