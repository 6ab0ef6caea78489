/* Quantiles of a file. An input of several pieces is spooled as 64-bit keys, and a radix select
 * finds a byte of each wanted key in each pass over those. */
#include "select/quantiles.h"

#include "core/float_mode.h"
#include "formats/spool.h"
#include "formats/write_array.h"
#include "jobs/sort/file_sort.h"
#include "jobs/sort/job.h"

#include <stdlib.h>

enum { BATCH = 4096, DIGITS = 256 };

typedef struct {
    uint64_t prefix;         /* of the key, as far as it is known */
    uint64_t rank;           /* among the keys that have it */
    size_t slot;             /* twice the quantile's number, plus 1 for the key above it */
    uint64_t counts[DIGITS]; /* of the next digit; only the first with each prefix has them */
} target;

static int by_rank(const void *a, const void *b)
{
    uint64_t left = ((const target *)a)->rank, right = ((const target *)b)->rank;
    return (left > right) - (left < right);
}

static int by_slot(const void *a, const void *b)
{
    return ((const target *)a)->slot < ((const target *)b)->slot ? -1 : 1;
}

/* The first whose prefix is not below this, or else the last. */
static target *target_for(target *targets, size_t count, uint64_t prefix)
{
    for (; count > 1; count -= count / 2)
        targets += targets[count / 2 - 1].prefix < prefix ? count / 2 : 0;
    return targets;
}

static wk_status find_digits(const wki_spool *spool, target *targets, size_t count, int shift)
{
    uint64_t keys[BATCH];
    for (size_t i = 0; i < count; i++)
        memset(targets[i].counts, 0, sizeof targets->counts);
    for (uint64_t at = 0; at < wki_spool_size(spool); at += sizeof keys) {
        size_t bytes = wki_min(sizeof keys, wki_spool_size(spool) - at);
        int error = wki_spool_read(spool, keys, bytes, at);
        if (error)
            return wki_spool_outcome(spool, error);
        for (size_t i = 0; i < bytes / sizeof *keys; i++) {
            uint64_t top = keys[i] >> shift;
            target *t = target_for(targets, count, top / DIGITS);
            if (t->prefix == top / DIGITS)
                t->counts[top % DIGITS]++;
        }
    }
    /* From the last, so that the prefixes up to each are still the old ones. */
    for (size_t i = count; i-- > 0;) {
        const uint64_t *counts = target_for(targets, i + 1, targets[i].prefix)->counts;
        for (targets[i].prefix *= DIGITS; targets[i].rank >= *counts; targets[i].prefix++)
            targets[i].rank -= *counts++;
    }
    return WK_OK;
}

static wk_status select_spooled(const wki_spool *spool, const wki_quantile_job *job, size_t nans)
{
    size_t count = 2 * job->q_count;
    target *targets = NULL;
    wk_status st = wki_alloc_array(spool->ctx, count, sizeof *targets, (void **)&targets);
    if (st != WK_OK)
        return st;
    for (size_t i = 0; i < count; i++) {
        wki_quantile_place place = wki_place_quantile(job, job->q[i / 2], nans);
        targets[i] = (target){.rank = place.rank + (i % 2 && place.fraction > 0), .slot = i};
    }
    qsort(targets, count, sizeof *targets, by_rank);
    for (int shift = 56; shift >= 0 && st == WK_OK; shift -= 8)
        st = find_digits(spool, targets, count, shift);
    qsort(targets, count, sizeof *targets, by_slot);
    for (size_t j = 0; j < job->q_count && st == WK_OK; j++)
        job->results[j] = wki_interpolate(job, wki_place_quantile(job, job->q[j], nans),
                                          targets[2 * j].prefix, targets[2 * j + 1].prefix);
    free(targets);
    return st;
}

static wk_status spool_keys(wki_spool *spool, const wk_array *piece, const wki_key_order *order,
                            size_t *nans)
{
    wk_status st = WK_OK;
    for (size_t first = 0; first < piece->count && st == WK_OK; first += BATCH) {
        uint64_t keys[BATCH];
        size_t count = wki_min(BATCH, piece->count - first);
        for (size_t i = 0; i < count; i++) {
            double value = wki_real_at(piece->type, piece->values, first + i);
            keys[i] = wki_key_at(WK_F64, order, &value, 0);
            *nans += keys[i] == order->nan_key;
        }
        st = wki_spool_write(spool, keys, count * sizeof *keys);
    }
    return st;
}

/* The numbers of the reader's piece, less the missing ones. */
static wk_status take_numbers(wk_input *input, const wki_reader *reader, wk_array *piece)
{
    *piece = (wk_array){.type = reader->body.array.type,
                        .values = reader->piece.data.data,
                        .count = reader->piece.count};
    if (wki_is_binary(reader->body.format))
        return WK_OK;
    wk_status st = wki_rows_to_array(input, reader);
    if (st != WK_OK)
        return st;
    *piece = input->array;
    piece->count = reader->piece.count - piece->missing_count;
    size_t bytes = wki_type_bytes(piece->type);
    char *values = piece->values;
    for (size_t row = 0, kept = 0; piece->missing && kept < piece->count; row++)
        if (!piece->missing[row])
            memmove(values + kept++ * bytes, values + row * bytes, bytes);
    return WK_OK;
}

static wk_status find_quantiles(wk_file_report *report, wk_input *input, wki_reader *reader,
                                wki_spool *spool, wki_quantile_job job)
{
    wk_array piece = {0};
    size_t nans = 0;
    bool is_whole = false;
    wk_status st = WK_OK;
    do {
        bool started_again = false;
        st = wki_next_piece(reader, &started_again);
        if (started_again) {
            wki_spool_clear(spool);
            job.row_length = nans = 0;
        }
        if (st == WK_OK)
            st = take_numbers(input, reader, &piece);
        is_whole = reader->last && job.row_length == 0;
        job.row_length += piece.count;
        if (st == WK_OK && !is_whole)
            st = spool_keys(spool, &piece, &job.order, &nans);
    } while (st == WK_OK && !reader->last);
    if (st != WK_OK)
        return st;
    report->items_read = reader->position;
    report->items_missing = reader->position - job.row_length;
    if (job.row_length == 0)
        return wki_fail(input->ctx, WK_BAD_INPUT, "%s: there is no quantile of no values",
                        wki_origin_at(input, 0)->name);
    return is_whole ? wk_quantiles(input->ctx, piece.type, piece.values, 1, piece.count, job.q,
                                   job.q_count, job.results, job.skip_nan ? WK_SKIP_NAN : 0)
                    : select_spooled(spool, &job, nans);
}

wk_status wk_file_sort_quantiles(wk_file_sort *sort, wk_input *input, const double *q,
                                 size_t q_count, double *results, unsigned flags)
{
    WKI_KEEP_SUBNORMALS;
    if (!sort)
        return WK_BAD_ARGUMENT;
    wk_context *ctx = sort->ctx;
    sort->report = (wk_file_report){0};
    if (!input || input->ctx != ctx)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "input is NULL, or of another context");
    if (q_count && !results)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "results is NULL");
    wk_status st = wki_check_flags(ctx, flags, WK_SKIP_NAN);
    if (st == WK_OK)
        st = wki_check_quantiles(ctx, q, q_count);
    if (st != WK_OK || q_count == 0)
        return st;
    wki_spool spool = {ctx, .folder = *sort->temporary_folder ? sort->temporary_folder : NULL};
    wki_reader *reader = NULL;
    st = wki_reader_open_array(input, spool.folder, &reader);
    if (st == WK_OK) {
        /* A row has a span, a value and a byte of the mask. Several quantiles may take a sort. */
        bool is_text = !wki_is_binary(reader->body.format);
        size_t bytes = is_text ? 8 : wki_type_bytes(reader->body.array.type);
        reader->item_bytes = (is_text ? 17 : 0) + (q_count > 1 ? 2 * bytes : 1);
        reader->memory_bytes = wki_memory_limit(sort);
        sort->report.input_format = reader->body.format;
        wki_quantile_job job = {WK_F64, wki_key_order_for(WK_F64, false), flags & WK_SKIP_NAN,
                                .q_count = q_count, .q = q};
        job.results = results;
        st = find_quantiles(&sort->report, input, reader, &spool, job);
    }
    wki_reader_close(reader);
    wki_spool_clear(&spool);
    return st;
}
