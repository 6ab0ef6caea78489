/* Sorting a piece of an array. */
#include "jobs/sort/job.h"
#include "sort/keys.h"

#include <math.h>

static wk_status number_elements(wki_file_job *job, wki_piece *piece)
{
    wk_status st = wki_buffer_fit(job->ctx, &piece->positions, piece->count * sizeof(uint64_t));
    if (st != WK_OK)
        return st;
    uint64_t *positions = piece->positions.data;
#pragma omp parallel for num_threads(wki_team(job->ctx, 8 * piece->count))
    for (size_t i = 0; i < piece->count; i++)
        positions[i] = piece->first_position + i;
    piece->positions.used = piece->count * sizeof(uint64_t);
    return WK_OK;
}

/* Keeps count elements: the keys in job->digits, which came from the places in job->picks. */
static void keep_picked(const wki_file_job *job, wki_piece *piece, size_t count)
{
    memcpy(piece->data.data, job->digits.data, count * wki_type_bytes(job->type));
    piece->count = count;
    if (!job->with_positions)
        return;
    uint64_t *picks = job->picks.data;
    const uint64_t *positions = piece->positions.data;
    for (size_t i = 0; i < count; i++)
        picks[i] = positions[picks[i]];
    memcpy(piece->positions.data, picks, count * sizeof *picks);
}

static wk_status make_room(wki_file_job *job, size_t count)
{
    wk_status st = wki_buffer_fit(job->ctx, &job->digits, count * wki_type_bytes(job->type));
    return st == WK_OK ? wki_buffer_fit(job->ctx, &job->picks, count * sizeof(int64_t)) : st;
}

static wk_status keep_top(wki_file_job *job, wki_piece *piece, unsigned flags)
{
    wk_status st = make_room(job, job->top);
    if (st == WK_OK)
        st = wk_top_k(job->ctx, job->type, piece->data.data, 1, piece->count, job->top,
                      job->digits.data, job->picks.data, flags);
    if (st != WK_OK)
        return st;
    /* Selection takes both zeros for equal, and all NaNs; a sort without positions orders their
     * bits. So where the last that is kept is one of those, the whole piece is sorted. */
    double last = wk_number_at(job->type, job->digits.data, job->top - 1, NULL).f64;
    if (job->with_positions || !wki_type_is_float(job->type) || (last != 0 && !isnan(last)))
        keep_picked(job, piece, job->top);
    return WK_OK;
}

static wk_status drop_repeats(wki_file_job *job, wki_piece *piece)
{
    size_t count = 0;
    wk_status st = make_room(job, piece->count);
    if (st == WK_OK)
        st = wk_run_lengths(job->ctx, job->type, piece->data.data, piece->count, NULL, NULL,
                            job->picks.data, &count);
    /* The runs' own keys would lose the sign of a zero, and a NaN's bits. */
    if (st == WK_OK && count < piece->count)
        st = wk_gather(job->ctx, piece->data.data, wki_type_bytes(job->type), piece->count, WK_I64,
                       job->picks.data, count, job->digits.data, 0);
    if (st == WK_OK && count < piece->count)
        keep_picked(job, piece, count);
    return st;
}

wk_status wki_sort_elements(wki_file_job *job, wki_piece *piece)
{
    unsigned flags = job->descending ? WK_DESCENDING : 0;
    wk_status st =
        job->with_positions && !piece->positions.used ? number_elements(job, piece) : WK_OK;
    if (st == WK_OK && !job->unique && job->top > 0 && job->top <= piece->count / 4)
        st = keep_top(job, piece, flags);
    if (st == WK_OK)
        st = wki_job_first_sort(job, job->type, piece->data.data,
                                job->with_positions ? piece->positions.data : NULL,
                                sizeof(uint64_t), piece->count, flags);
    if (st == WK_OK && job->unique)
        st = drop_repeats(job, piece);
    piece->count = wki_min(piece->count, job->top);
    return st;
}

void wki_rows_to_elements(wki_file_job *job, wki_piece *piece)
{
    const uint64_t *radix_keys = piece->parts[0].data;
    job->descending = job->keys->parts[0].descending;
    job->keys = NULL;
    uint64_t flip = wki_order_for(WK_I64, job->descending).flip;
    uint64_t high_bits = 0;
    uint64_t high_bits_if_signed = 0;
#pragma omp parallel for reduction(|                                                               \
                                   : high_bits, high_bits_if_signed)                               \
    num_threads(wki_team(job->ctx, 8 * piece->count))
    for (size_t i = 0; i < piece->count; i++) {
        high_bits |= (radix_keys[i] ^ flip) >> 32;
        high_bits_if_signed |= ((radix_keys[i] ^ flip) + 0x80000000) >> 32;
    }
    job->type = !high_bits ? WK_U32 : !high_bits_if_signed ? WK_I32 : WK_I64;

    /* The spans' memory takes the integers. */
    wki_buffer_free(&piece->data);
    piece->data = piece->spans;
    piece->spans = (wki_buffer){0};
    uint32_t *narrow = job->type == WK_I64 ? NULL : piece->data.data;
    uint64_t *wide = piece->data.data;
#pragma omp parallel for num_threads(wki_team(job->ctx, 8 * piece->count))
    for (size_t i = 0; i < piece->count; i++) {
        if (narrow)
            narrow[i] = (uint32_t)(radix_keys[i] ^ flip);
        else
            wide[i] = radix_keys[i] ^ flip;
    }
    wki_buffer_free(&piece->parts[0]);
    wki_buffer_free(&piece->parts[1]);
}
