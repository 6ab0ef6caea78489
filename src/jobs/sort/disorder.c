#include "jobs/sort/disorder.h"

#include <stdio.h>

/* Whether item j of b should not follow item i of a. */
static inline bool falls(const wki_file_job *job, const wki_piece *a, size_t i, const wki_piece *b,
                         size_t j)
{
    bool strict = job->unique && !job->merges;
    int order = job->keys ? wki_compare_rows(&a->keys, i, &b->keys, j,
                                             strict ? a->keys.count : job->keys->key_parts)
                          : wki_compare_items(job, a, i, b, j, false);
    return order > (strict ? -1 : 0);
}

/* The first item that should not follow the one before it, or SIZE_MAX. */
static size_t first_out_of_order(const wki_disorder *d, const wki_file_job *job)
{
    const wki_reader *reader = job->reader;
    const wki_piece *piece = &reader->piece;
    if (d->before.count > 0 && falls(job, &d->before, 0, piece, 0) &&
        (!job->merges || wki_reader_file_of(reader, 0) == d->before_file))
        return 0;
    size_t first = SIZE_MAX;
#pragma omp parallel for reduction(min : first) num_threads(wki_team(job->ctx, 32 * piece->count))
    for (size_t i = 1; i < piece->count; i++)
        if (i < first && falls(job, piece, i - 1, piece, i) &&
            (!job->merges || wki_reader_file_of(reader, i) == wki_reader_file_of(reader, i - 1)))
            first = i;
    return first;
}

wki_excerpt wki_element_text(const wki_file_job *job, size_t item)
{
    uint64_t element = 0;
    size_t bytes = wki_type_bytes(job->type);
    memcpy(&element, (const char *)job->reader->piece.data.data + item * bytes, bytes);
    element += job->reader->body.array.shifted;
    wki_excerpt excerpt;
    wk_number_text(job->type, &element, excerpt.text);
    return excerpt;
}

static void describe(wki_disorder *d, const wki_file_job *job, size_t item)
{
    const wki_piece *piece = &job->reader->piece;
    bool repeats = wki_compare_items(job, item ? piece : &d->before, item ? item - 1 : 0, piece,
                                     item, false) == 0;
    wki_example at = wki_reader_locate(job->reader, item);
    if (!job->keys)
        at.excerpt = wki_element_text(job, item);
    snprintf(d->found, sizeof d->found, "%.700s, %s %llu: \"%s\" %s", at.file,
             job->keys ? "line" : "index", at.line, at.excerpt.text,
             repeats ? "repeats the key before it" : "is out of order");
}

wk_status wki_look_for_disorder(wki_disorder *d, const wki_file_job *job, bool started_again)
{
    const wki_piece *piece = &job->reader->piece;
    if (started_again) {
        d->before.count = 0;
        d->found[0] = '\0';
    }
    if (piece->count == 0 || d->found[0])
        return WK_OK;
    /* This piece may have turned integers to reals, which the held row's parts must follow. */
    wki_findings unused;
    wk_status st = job->keys && d->before.count > 0
                       ? wki_parse_keys(job->keys, &d->before, true, &unused)
                       : WK_OK;
    size_t item = st == WK_OK ? first_out_of_order(d, job) : SIZE_MAX;
    if (item != SIZE_MAX)
        describe(d, job, item);
    d->before_file = wki_reader_file_of(job->reader, piece->count - 1);
    return st == WK_OK ? wki_copy_item(job, piece, piece->count - 1, &d->before) : st;
}
