#include "jobs/sort/job.h"

#include "sort/keys.h"

/* Of the 64 MiB that the bound on memory allows for what does not grow with the input. */
enum { SORT_SLACK_BYTES = 20 << 20 };

/* The sort copies a key, and a value in steps of eight bytes. */
static size_t scratch_per_item(size_t bytes)
{
    return (bytes > 8 ? wki_round_up(bytes, 8) : bytes) + 1;
}

size_t wki_job_item_bytes(const wki_file_job *job)
{
    size_t position_bytes = job->with_positions ? sizeof(uint64_t) : 0;
    /* The other algorithms work on two arrays of words, which hold a position too if there is one.
     */
    size_t word_bytes = job->keys || job->with_positions ? 16 : 4;
    size_t more_bytes = position_bytes + (job->groups ? sizeof(int64_t) : 0) +
                        (job->algorithm && !job->merges ? 2 * word_bytes : 0);
    if (!job->keys)
        return more_bytes + (job->unique ? wki_type_bytes(job->type) + sizeof(int64_t) : 0) +
               scratch_per_item(wki_type_bytes(job->type) + position_bytes);
    /* A span, the keys, a row number and a mark; the sort's scratch; and as much for
     * the quarter of the rows that the threads may have in hand. */
    size_t key_bytes = wki_key_bytes(job->keys);
    size_t scratch = scratch_per_item(sizeof(uint64_t) + sizeof(uint32_t));
    return sizeof(uint64_t) + key_bytes + sizeof(uint32_t) + 1 + scratch + scratch / 4 + more_bytes;
}

void wki_job_free(wki_file_job *job)
{
    wki_thread_contexts_close(&job->contexts);
    wki_buffer_free(&job->digits);
    wki_buffer_free(&job->ids);
    wki_buffer_free(&job->repeats);
    wki_buffer_free(&job->picks);
}

/* Each thread of the CPU's sort has tables of its own, which a small budget cannot afford. */
static int affordable_threads(wki_file_job *job, wk_type type, size_t value_size, size_t count)
{
    wk_context *helper = wki_thread_context(&job->contexts);
    size_t allowed = count * scratch_per_item(wki_type_bytes(type) + value_size) +
                     job->memory_bytes / 8 + SORT_SLACK_BYTES;
    int threads = wki_threads(job->ctx);
    for (; helper && threads > 1; threads -= 1 + threads / 4) {
        size_t bytes = 0;
        wk_set_threads(helper, threads);
        if (value_size)
            wk_sort_pairs_scratch_bytes(helper, type, value_size, count, WK_HOST, &bytes);
        else
            wk_sort_scratch_bytes(helper, type, count, WK_HOST, &bytes);
        if (bytes <= allowed)
            break;
    }
    wk_set_threads(helper, 1);
    return threads;
}

wk_status wki_job_sort(wki_file_job *job, wk_type type, void *keys, void *values, size_t value_size,
                       size_t count, unsigned flags)
{
    int threads_asked = job->ctx->threads;
    job->ctx->threads = affordable_threads(job, type, values ? value_size : 0, count);
    wk_status st = values ? wk_sort_pairs(job->ctx, type, keys, values, value_size, count, flags)
                          : wk_sort(job->ctx, type, keys, count, flags);
    job->ctx->threads = threads_asked;
    if (st == WK_OK)
        wki_job_ran(job, count);
    return st;
}

void wki_job_ran(wki_file_job *job, size_t count)
{
    if (count > job->largest_count) {
        job->largest_count = count;
        job->device = wk_last_device(job->ctx);
        job->method = wk_last_method(job->ctx);
    }
}

wk_status wki_job_expect(wki_file_job *job, size_t count)
{
    bool far_fewer = job->keys && count < job->most_items / 3 * 2;
    job->most_items = far_fewer ? count : wki_max(job->most_items, count);
    if (!far_fewer)
        return WK_OK;
    wki_thread_contexts_close(&job->contexts);
    wki_buffer_free(&job->digits);
    wki_buffer_free(&job->ids);
    return wk_release_scratch(job->ctx);
}

wk_status wki_sort_piece(wki_file_job *job, wki_piece *piece)
{
    wk_status st = wki_job_expect(job, piece->count);
    if (st != WK_OK || piece->count == 0)
        return st;
    return job->keys ? wki_sort_rows(job, piece) : wki_sort_elements(job, piece);
}

int wki_compare_items(const wki_file_job *job, const wki_piece *a, size_t i, const wki_piece *b,
                      size_t j, bool by_bits)
{
    if (job->keys)
        return wki_compare_rows(&a->keys, i, &b->keys, j, a->keys.count);
    wki_order order = wki_order_for(job->type, job->descending);
    size_t item_bytes = wki_type_bytes(job->type);
    uint64_t one = wki_compared_key_at(a->data.data, item_bytes, order, i, !by_bits);
    uint64_t other = wki_compared_key_at(b->data.data, item_bytes, order, j, !by_bits);
    return (one > other) - (one < other);
}

wk_status wki_copy_item(const wki_file_job *job, const wki_piece *piece, size_t item,
                        wki_piece *copy)
{
    size_t length = wki_type_bytes(job->type);
    size_t offset = item * length;
    if (job->keys) {
        offset = wki_span_offset(((const uint64_t *)piece->spans.data)[item]);
        length = wki_span_length(((const uint64_t *)piece->spans.data)[item]);
    }
    copy->count = 1;
    copy->data.used = copy->spans.used = 0;
    wk_status st =
        wki_buffer_append(job->ctx, &copy->data, (const char *)piece->data.data + offset, length);
    if (st != WK_OK || !job->keys)
        return st;
    wki_findings unused;
    st = wki_buffer_append(job->ctx, &copy->spans, &(uint64_t){wki_span(0, length)},
                           sizeof(uint64_t));
    return st == WK_OK ? wki_parse_keys(job->keys, copy, true, &unused) : st;
}

wk_status wki_next_piece(wki_reader *reader, bool *started_again)
{
    wk_status st = wki_reader_next(reader);
    *started_again = st == WK_OK && reader->stale;
    while (st == WK_OK && reader->stale && !reader->last)
        st = wki_reader_next(reader);
    if (st == WK_OK && reader->stale)
        st = wki_reader_rewind(reader);
    return st == WK_OK && *started_again ? wki_reader_next(reader) : st;
}
