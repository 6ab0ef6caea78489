/* Quicksort and merge sort, as on the GPU: between two arrays, down to leaves that odd-even
 * transposition sorts. Large parts become OpenMP tasks. Neither loop branches on the words. */

enum { LEAST_TASK_WORDS = 16384 };

/* from may be to. */
static void sort_leaf(const word *from, word *to, size_t count)
{
    memmove(to, from, count * sizeof(word));
    for (size_t phase = 0; phase < count; phase++)
        for (size_t i = phase % 2; i + 1 < count; i += 2)
            order_pair(&to[i], &to[i + 1]);
}

/* ---- Quicksort ---- */

/* One word from each third, at a random place in it, so that no order of the input is slow every
 * time. */
static word median_of_three(const word *words, size_t count, uint64_t noise)
{
    size_t third = count / 3;
    word a = words[third * (noise & 4095) >> 12];
    word b = words[third + (third * (noise >> 12 & 4095) >> 12)];
    word c = words[count - 1 - (third * (noise >> 24 & 4095) >> 12)];
    order_pair(&a, &b);
    order_pair(&b, &c);
    order_pair(&a, &b);
    return b;
}

typedef struct {
    word *from, *other; /* where the words are, and the same stretch of the other array */
    word *home;         /* which of those two they must end in */
    size_t count;
} quick_range;

/* Leaves the words equal to the pivot at home, and makes range the greater of the other two parts.
 * Gives the lesser. */
static quick_range partition(quick_range *range, uint64_t noise)
{
    const quick_range r = *range;
    word pivot = median_of_three(r.from, r.count, noise);
    size_t below = 0;
    size_t upper = r.count;
    for (size_t i = 0; i < r.count; i++) {
        word next = r.from[i];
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
    while (range.count > WKI_LEAF_WORDS) {
        noise = wki_random(noise);
        quick_range part = partition(&range, noise);
        if (with_tasks && part.count >= LEAST_TASK_WORDS) {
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

static wk_status quick(wk_context *ctx, const wki_words *words, wki_layout *layout)
{
    quick_range all = {words->data, wki_layout_take(layout, words->count, sizeof(word)),
                       words->data, words->count};
    if (wki_planning(layout))
        return WK_OK;
    int threads = wki_pass_threads(ctx, words->count);
#pragma omp parallel num_threads(threads)
#pragma omp single
    quicksort(all, fresh_noise(), threads > 1);
    return WK_OK;
}

/* ---- Merge sort ---- */

static void merge_in_parallel(wki_simd simd, const wki_merging *m, size_t first, size_t end)
{
    size_t half = (end - first) / 2;
    if (half < 4 * LEAST_TASK_WORDS) {
        wki_cpu_merge_part(simd, m, first, end);
        return;
    }
#pragma omp task
    merge_in_parallel(simd, m, first, first + half);
    merge_in_parallel(simd, m, first + half, end);
#pragma omp taskwait
}

/* Sorts the words of data into to; other is the same stretch of the array that to is not in. */
static void merge_sort(wki_simd simd, const word *data, word *to, word *other, size_t count)
{
    if (count <= WKI_LEAF_WORDS) {
        sort_leaf(data, to, count);
        return;
    }
    size_t half = count / 2;
    if (half < LEAST_TASK_WORDS) {
        merge_sort(simd, data, other, to, half);
        merge_sort(simd, data + half, other + half, to + half, count - half);
    } else {
#pragma omp task
        merge_sort(simd, data, other, to, half);
        merge_sort(simd, data + half, other + half, to + half, count - half);
#pragma omp taskwait
    }
    wki_merging halves = {.key_bytes = sizeof(word),
                          .a = {other, NULL, half},
                          .b = {other + half, NULL, count - half},
                          .keys = to};
    merge_in_parallel(simd, &halves, 0, count);
}

static wk_status merge(wk_context *ctx, const wki_words *words, wki_layout *layout)
{
    word *spare = wki_layout_take(layout, words->count, sizeof(word));
    if (wki_planning(layout))
        return WK_OK;
#pragma omp parallel num_threads(wki_pass_threads(ctx, words->count))
#pragma omp single
    merge_sort(ctx->simd, words->data, words->data, spare, words->count);
    return WK_OK;
}
