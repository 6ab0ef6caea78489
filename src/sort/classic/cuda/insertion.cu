/* Insertion sort: one word at a time goes into the sorted words before it. All the threads of one
 * block search for its place, and then shift the words above that place up by one.
 *
 * Shifting in parallel invites a race, since each thread writes where its neighbour reads. So the
 * words go in batches from the top down, and a barrier parts a batch's reads from its writes. */
#include "sort/classic/algorithms.h"
#include "sort/classic/cuda/words.cuh"

constexpr int THREADS = 1024;
template <typename Word> constexpr int ITEMS = 64 / sizeof(Word);

/* A launch moves about this many words at most, so the host can report progress and be stopped. */
constexpr size_t LAUNCH_MOVES = (size_t)1 << 28;

/* The number of the sorted words that are not above word. Each step tests one word a thread, and so
 * narrows the range about a thousandfold. Every thread must call this. */
template <typename Word> WKI_DEVICE size_t place_of(Word word, const Word *sorted, size_t count)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t step = (high - low) / (THREADS + 1) + 1;
        size_t probe = low + (threadIdx.x + 1) * step - 1;
        low += (size_t)__syncthreads_count(probe < high && sorted[probe] <= word) * step;
        high = wki_min(high, low + step - 1);
    }
    return low;
}

/* Moves words[place, end) up by one. Every thread must call this. */
template <typename Word> WKI_DEVICE void shift_up(Word *words, size_t place, size_t end)
{
    while (end > place) {
        int count = (int)wki_min(end - place, THREADS * ITEMS<Word>);
        end -= (size_t)count;
        Word *mine = words + end + threadIdx.x;
        int left = count - (int)threadIdx.x;
        Word held[ITEMS<Word>];
        WKI_UNROLL
        for (int j = 0; j < ITEMS<Word>; j++)
            held[j] = j * THREADS < left ? mine[j * THREADS] : 0;
        __syncthreads();
        WKI_UNROLL
        for (int j = 0; j < ITEMS<Word>; j++)
            if (j * THREADS < left)
                mine[j * THREADS + 1] = held[j];
    }
}

template <typename Word>
static __global__ void __launch_bounds__(THREADS)
    insert_words(Word *words, size_t first, size_t end)
{
    await_earlier_work();
    for (size_t sorted = first; sorted < end; sorted++) {
        Word word = words[sorted];
        if (words[sorted - 1] <= word)
            continue;
        size_t place = place_of(word, words, sorted);
        shift_up(words, place, sorted);
        if (threadIdx.x == 0)
            words[place] = word;
        __syncthreads();
    }
}

template <typename Word> static wk_status sort(wk_context *ctx, Word *d_words, size_t count)
{
    wk_status st = WK_OK;
    for (size_t first = 1, end = 0; first < count && st == WK_OK; first = end) {
        end = wki_min(first + wki_min(LAUNCH_MOVES / first + 1, 16384), count);
        st = wki_cuda_check(ctx,
                            launch_chained(wki_cuda_of(ctx), insert_words<Word>, {1, THREADS, 0},
                                           d_words, first, end),
                            "sorting");
        if (st == WK_OK && end < count)
            st = wki_gpu_wait(ctx);
        if (st == WK_OK && end < count)
            st = wki_progress(ctx, "sort", end, count);
    }
    return st;
}

wk_status wki_cuda_insertion(wk_context *ctx, const wki_words *words, wki_layout *layout)
{
    if (wki_planning(layout))
        return WK_OK;
    return with_word(words, [&](auto word) {
        return sort(ctx, static_cast<decltype(word) *>(words->data), words->count);
    });
}
