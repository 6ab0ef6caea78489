/* The passes around a sort of words, on the GPU. */
#include "sort/classic/cuda/words.cuh"
#include "sort/cuda/pass.cuh"
#include "sort/cuda/passes.h"

template <typename Word> WKI_DEVICE Word joined(uint64_t code, size_t position)
{
    return (Word)code << WORD_BITS<Word> / 2 | position;
}

template <typename Key, typename Word>
static __global__ void join_positions(const void *keys, wki_order order, wki_words words)
{
    each_item(
        words.count, [&](size_t i) { return static_cast<const Key *>(keys)[i]; },
        [&](size_t i, Key key) {
            static_cast<Word *>(words.data)[i] = joined<Word>(tie_code(order, key), i);
        });
}

template <typename Word> static __global__ void keep_positions(wki_words words, int64_t *order)
{
    each_item(
        words.count, [&](size_t i) { return static_cast<const Word *>(words.data)[i]; },
        [&](size_t i, Word word) { order[i] = (int64_t)(word & ~joined<Word>(UINT64_MAX, 0)); });
}

static wki_coding coding_of(const wki_sort_job *job)
{
    return {wki_order_for(job->type, job->descending), wki_type_bytes(job->type), job->count};
}

template <typename Key> static auto *joiner(const wki_words *words)
{
    return words->bytes == 8 ? join_positions<Key, uint64_t> : join_positions<Key, uint128>;
}

static wk_status pack(wk_context *ctx, const wki_sort_job *job, const wki_words *words)
{
    wki_coding coding = coding_of(job);
    if (words->position_bits == 0)
        return wki_cuda_check(ctx, wki_encode(wki_cuda_of(ctx), coding, job->keys, words->data),
                              "coding keys");
    auto *kernel = coding.key_bytes == 8   ? join_positions<uint64_t, uint128>
                   : coding.key_bytes == 4 ? joiner<uint32_t>(words)
                   : coding.key_bytes == 2 ? joiner<uint16_t>(words)
                                           : joiner<uint8_t>(words);
    return wki_cuda_check(ctx,
                          launch_chained(wki_cuda_of(ctx), kernel, pass_over(job->count), job->keys,
                                         coding.order, *words),
                          "coding keys");
}

static wk_status unpack(wk_context *ctx, const wki_sort_job *job, const wki_words *words,
                        int64_t *d_order)
{
    auto *kernel = words->bytes == 8 ? keep_positions<uint64_t> : keep_positions<uint128>;
    return wki_cuda_check(
        ctx,
        words->position_bits
            ? launch_chained(wki_cuda_of(ctx), kernel, pass_over(job->count), *words, d_order)
            : wki_decode(wki_cuda_of(ctx), coding_of(job), words->data, job->keys),
        "decoding keys");
}

static wk_status permute(wk_context *ctx, void *d_items, size_t item_bytes, size_t count,
                         const int64_t *d_order, void *d_spare)
{
    wki_permutation order = {d_order, sizeof *d_order, count, nullptr, nullptr};
    return wki_cuda_check(
        ctx, wki_permute(wki_cuda_of(ctx), d_items, d_items, item_bytes, order, d_spare),
        "moving items into order");
}

const wki_word_passes wki_cuda_word_passes = {pack, unpack, permute};
