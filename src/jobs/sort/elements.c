/* Sorting a piece of an array. */
#include "jobs/sort/job.h"
#include "sort/cpu/codes.h"

static void move_element(wki_piece *piece, size_t item_bytes, size_t to, size_t from)
{
    char *data = piece->data.data;
    memmove(data + to * item_bytes, data + from * item_bytes, item_bytes);
    if (piece->positions.used)
        ((uint64_t *)piece->positions.data)[to] = ((uint64_t *)piece->positions.data)[from];
}

static wk_status number_elements(wki_file_job *job, wki_piece *piece, const size_t *picks)
{
    wk_status st = wki_buffer_fit(job->ctx, &piece->positions, piece->count * sizeof(uint64_t));
    if (st != WK_OK)
        return st;
    uint64_t *positions = piece->positions.data;
#pragma omp parallel for num_threads(wki_team(job->ctx, 8 * piece->count))
    for (size_t i = 0; i < piece->count; i++)
        positions[i] = piece->first_position + (picks ? picks[i] : i);
    piece->positions.used = piece->count * sizeof(uint64_t);
    return WK_OK;
}

static void drop_repeats(const wki_file_job *job, wki_piece *piece)
{
    wki_order order = wki_order_for(job->type, job->descending);
    size_t item_bytes = wki_type_bytes(job->type);
    size_t kept = 1;
    uint64_t last = wki_tie_at(piece->data.data, item_bytes, order, 0);
    for (size_t i = 1; i < piece->count && kept < job->top; i++) {
        uint64_t code = wki_tie_at(piece->data.data, item_bytes, order, i);
        if (code != last && kept++ != i)
            move_element(piece, item_bytes, kept - 1, i);
        last = code;
    }
    piece->count = kept;
}

wk_status wki_sort_elements(wki_file_job *job, wki_piece *piece)
{
    size_t item_bytes = wki_type_bytes(job->type);
    wk_status st = wki_select(job, job->type, piece->data.data, piece->count, job->descending);
    const size_t *picks = job->picks.used ? job->picks.data : NULL;
    if (picks) {
        piece->count = job->picks.used / sizeof *picks;
        for (size_t i = 0; i < piece->count; i++)
            move_element(piece, item_bytes, i, picks[i]);
    }
    if (st == WK_OK && job->with_positions && !piece->positions.used)
        st = number_elements(job, piece, picks);
    if (st == WK_OK)
        st = wki_job_first_sort(
            job, job->type, piece->data.data, job->with_positions ? piece->positions.data : NULL,
            sizeof(uint64_t), piece->count, job->descending ? WK_DESCENDING : 0);
    if (st == WK_OK && job->unique)
        drop_repeats(job, piece);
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
