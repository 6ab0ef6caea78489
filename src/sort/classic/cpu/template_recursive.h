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

/* From both ends at once, since each step waits for the one before. Neither end can exhaust an
 * input in as many steps as the shorter has words. */
static void merge_two(const word *a, const word *a_end, const word *b, const word *b_end, word *to)
{
    word *to_end = to + (a_end - a) + (b_end - b);
    while (a < a_end && b < b_end) {
        for (size_t steps = wki_min((size_t)(a_end - a), (size_t)(b_end - b)); steps > 0; steps--) {
            size_t b_first = *b < *a;
            size_t a_last = b_end[-1] < a_end[-1];
            word last = a_end[-1] ^ b_end[-1] ^ lesser(a_end[-1], b_end[-1]);
            *to++ = lesser(*a, *b);
            *--to_end = last;
            a += 1 - b_first;
            b += b_first;
            a_end -= a_last;
            b_end -= 1 - a_last;
        }
    }
    memcpy(to, a < a_end ? a : b, (size_t)(to_end - to) * sizeof(word));
}

/* Cuts a long merge in two by merge path. */
static void merge_in_parallel(const word *a, size_t a_count, const word *b, size_t b_count,
                              word *to)
{
    size_t half = (a_count + b_count) / 2;
    if (half < 4 * LEAST_TASK_WORDS) {
        merge_two(a, a + a_count, b, b + b_count, to);
        return;
    }
    size_t split = half - wki_min(half, b_count);
    for (size_t high = wki_min(half, a_count); split < high;) {
        size_t probe = (split + high) / 2;
        if (b[half - probe - 1] < a[probe])
            high = probe;
        else
            split = probe + 1;
    }
#pragma omp task
    merge_in_parallel(a, split, b, half - split, to);
    merge_in_parallel(a + split, a_count - split, b + (half - split), b_count - (half - split),
                      to + half);
#pragma omp taskwait
}

/* Sorts the words of data into to; other is the same stretch of the array that to is not in. */
static void merge_sort(const word *data, word *to, word *other, size_t count)
{
    if (count <= WKI_LEAF_WORDS) {
        sort_leaf(data, to, count);
        return;
    }
    size_t half = count / 2;
    if (half < LEAST_TASK_WORDS) {
        merge_sort(data, other, to, half);
        merge_sort(data + half, other + half, to + half, count - half);
    } else {
#pragma omp task
        merge_sort(data, other, to, half);
        merge_sort(data + half, other + half, to + half, count - half);
#pragma omp taskwait
    }
    merge_in_parallel(other, half, other + half, count - half, to);
}

static wk_status merge(wk_context *ctx, const wki_words *words, wki_layout *layout)
{
    word *spare = wki_layout_take(layout, words->count, sizeof(word));
    if (wki_planning(layout))
        return WK_OK;
#pragma omp parallel num_threads(wki_pass_threads(ctx, words->count))
#pragma omp single
    merge_sort(words->data, words->data, spare, words->count);
    return WK_OK;
}
