#include "sort/classic/words.h"

#include "warpkit/sort.h"

enum { KEYS, VALUES };

const wki_word_passes *const wki_word_passes_of[WKI_BACKENDS] = {
    WKI_ON_CPU(&wki_cpu_word_passes), WKI_ON_CUDA(&wki_cuda_word_passes)};

static wki_words words_for(const wki_sort_job *job)
{
    size_t key_bytes = wki_type_bytes(job->type);
    if (job->kind == WKI_SORT_KEYS)
        return (wki_words){.count = job->count, .bytes = wki_max(key_bytes, 4)};
    size_t half_bytes = key_bytes <= 4 && job->count <= UINT32_MAX ? 4 : 8;
    return (wki_words){
        .count = job->count, .bytes = 2 * half_bytes, .position_bits = 8 * (int)half_bytes};
}

static wk_status move_pairs(wk_context *ctx, const wki_word_passes *passes, const wki_sort_job *job,
                            const int64_t *order, void *spare)
{
    wk_status st =
        passes->permute(ctx, job->keys, wki_type_bytes(job->type), job->count, order, spare);
    return st == WK_OK
               ? passes->permute(ctx, job->values, job->value_size, job->count, order, spare)
               : st;
}

wk_status wki_sort_as_words(wk_context *ctx, wki_frame *frame, wki_layout *layout)
{
    const wki_word_job *word_job = frame->job;
    const wki_word_passes *passes = wki_word_passes_of[frame->backend];
    wki_sort_job job = word_job->job;
    job.keys = frame->data[KEYS];
    job.values = frame->data[VALUES];
    size_t key_bytes = wki_type_bytes(job.type);
    wki_order order = wki_order_for(job.type, job.descending);

    wki_words words = words_for(&job);
    words.detail = word_job->detail;
    bool in_place = job.kind == WKI_SORT_KEYS && words.bytes == key_bytes;
    bool as_they_are =
        in_place &&
        (order.flip == 0 || (frame->processor == WKI_GPU && word_job->method->gpu_codes_keys));
    words.data = in_place ? job.keys : wki_layout_take(layout, words.count, words.bytes);
    if (as_they_are)
        words.order = order;

    /* What pairs need after the sort takes the place of the method's memory. */
    wki_layout afterwards = *layout;
    int64_t *positions = job.values;
    void *spare = NULL;
    if (job.kind == WKI_SORT_PAIRS) {
        positions = wki_layout_take(&afterwards, job.count, sizeof *positions);
        spare = wki_layout_take(&afterwards, job.count, wki_max(key_bytes, job.value_size));
    }
    bool packs = !wki_planning(layout) && !as_they_are;
    wk_status st = packs ? passes->pack(ctx, &job, &words) : WK_OK;
    if (st == WK_OK)
        st = word_job->method->sorts[frame->backend](ctx, &words, layout);
    layout->bytes = wki_max(layout->bytes, afterwards.bytes);

    /* Codes that stand in the caller's array turn back into keys even if the sort has stopped. */
    if (!packs || (st != WK_OK && (!in_place || st == WK_DEVICE_ERROR)))
        return st;
    wk_status unpacked = passes->unpack(ctx, &job, &words, positions);
    st = unpacked == WK_OK ? st : unpacked;
    return st == WK_OK && job.kind == WKI_SORT_PAIRS
               ? move_pairs(ctx, passes, &job, positions, spare)
               : st;
}
