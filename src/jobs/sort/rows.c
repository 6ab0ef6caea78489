/* Sorting a piece of rows: the order of their numbers, and then of their spans. */
#include "jobs/sort/job.h"

enum { AHEAD = 32 }; /* rows between a prefetch and its use */

typedef struct {
    wki_file_job *job;
    wki_string_sort sort;
} ordering;

static wk_status sort_range(void *user, size_t begin, size_t end, bool first)
{
    ordering *o = user;
    return (first ? wki_job_first_sort : wki_job_sort)(o->job, WK_U64, o->sort.digits + begin,
                                                       o->sort.ids + begin, sizeof *o->sort.ids,
                                                       end - begin, 0);
}

static wk_status sort_rows(ordering *o)
{
    wki_string_sort *sort = &o->sort;
#pragma omp parallel for num_threads(wki_string_threads(sort->ctx, sort->count))
    for (size_t i = 0; i < sort->count; i++)
        sort->ids[i] = (uint32_t)i;
    if (!wki_load_first_digits(sort))
        return WK_OK;
    wk_status st = wki_select_rows(o->job, sort);
    return st == WK_OK ? wki_sort_strings(sort) : st;
}

/* Each file's rows in the reader's piece are a sorted run. */
static wk_status merge_files(ordering *o)
{
    wki_file_job *job = o->job;
    size_t count = o->sort.count;
    job->picks.used = 0;
    wk_status st = WK_OK;
    for (size_t row = 0; row < count && st == WK_OK; row = wki_reader_end_of_file(job->reader, row))
        st = wki_buffer_append(job->ctx, &job->picks, &row, sizeof row);
    if (st == WK_OK)
        st = wki_buffer_append(job->ctx, &job->picks, &count, sizeof count);
    if (st != WK_OK)
        return st;
    double began = wki_phase_begin(job->ctx);
    wki_merge_strings(&o->sort, job->picks.data, job->picks.used / sizeof count - 1,
                      job->digits.data);
    wki_ran(job->ctx, WKI_CPU, "merge path");
    wki_job_ran(job, count);
    wki_phase_end(job->ctx, began, "merge", WKI_CPU, "merge path");
    return WK_OK;
}

/* Orders the words of one buffer, or the positions from base, and leaves the old ones in spare. */
static void permute(const wki_string_sort *sort, wki_buffer *words, bool has_words, uint64_t base,
                    wki_buffer *spare)
{
    const uint64_t *from = has_words ? words->data : NULL;
    uint64_t *to = spare->data;
#pragma omp parallel for num_threads(wki_string_threads(sort->ctx, sort->count))
    for (size_t i = 0; i < sort->count; i++) {
        if (from && i + AHEAD < sort->count)
            __builtin_prefetch(&from[sort->ids[i + AHEAD]]);
        to[i] = from ? from[sort->ids[i]] : base + sort->ids[i];
    }
    wki_buffer held = *words;
    *words = *spare;
    *spare = held;
}

static void apply_order(ordering *o, wki_piece *piece, wki_buffer *spare)
{
    wki_file_job *job = o->job;
    wki_string_sort *sort = &o->sort;
    if (job->unique) {
        size_t kept = 0;
        for (size_t i = 0; i < sort->count; i++) {
            sort->ids[kept] = sort->ids[i];
            kept += !sort->repeats[i];
        }
        sort->count = kept;
    }
    piece->count = sort->count = wki_min(sort->count, job->top);
    permute(sort, &piece->spans, true, 0, spare);
    if (job->keys->has_operand)
        permute(sort, &piece->parts[job->keys->part_count - 1], true, 0, spare);
    if (job->with_positions)
        permute(sort, &piece->positions, piece->positions.used, piece->first_position, spare);
}

wk_status wki_sort_rows(wki_file_job *job, wki_piece *piece)
{
    size_t count = piece->count;
    bool marks_repeats = job->unique || job->groups;
    /* Files are in order by their keys, but not by the spellings that --unique tells apart. */
    bool merges = job->merges && !job->algorithm && job->keys->key_parts == piece->keys.count;
    /* Radix keys are sorted where they lie; the spans of texts are needed for later digits. */
    wki_buffer *digits = merges || job->keys->parts[0].is_text ? &job->digits : &piece->parts[0];
    wk_status st = wki_buffer_fit(job->ctx, &job->ids, count * sizeof(uint32_t));
    if (st == WK_OK && digits == &job->digits)
        st = wki_buffer_fit(job->ctx, digits, count * sizeof(uint64_t));
    if (st == WK_OK && marks_repeats)
        st = wki_buffer_fit(job->ctx, &job->repeats, count);
    if (st != WK_OK)
        return st;
    if (marks_repeats)
        memset(job->repeats.data, 0, count);
    ordering o = {job,
                  {.ctx = job->ctx,
                   .contexts = &job->contexts,
                   .keys = &piece->keys,
                   .count = count,
                   .needed = marks_repeats ? count : wki_min(job->top, count),
                   .ids = job->ids.data,
                   .digits = digits->data,
                   .repeats = marks_repeats ? job->repeats.data : NULL,
                   .sort_range = sort_range,
                   .user = &o}};
    st = merges ? merge_files(&o) : sort_rows(&o);
    if (st == WK_OK)
        apply_order(&o, piece, digits);
    return st;
}
