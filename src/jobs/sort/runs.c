#include "jobs/sort/runs.h"

#include "core/types.h"

wki_runs wki_no_runs(wki_file_job *job)
{
    wki_spool empty = {.ctx = job->ctx, .folder = job->temporary_folder};
    return (wki_runs){.job = job, .data = empty, .offsets = empty, .positions = empty};
}

void wki_runs_clear(wki_runs *runs)
{
    wki_spool_clear(&runs->data);
    wki_spool_clear(&runs->offsets);
    wki_spool_clear(&runs->positions);
    wki_buffer_free(&runs->ends);
    *runs = wki_no_runs(runs->job);
}

static wk_status put_offsets(wki_runs *runs, const uint64_t *spans, size_t count)
{
    uint64_t offset = wki_spool_size(&runs->data);
    wk_status st = WK_OK;
    if (wki_spool_size(&runs->offsets) == 0)
        st = wki_spool_write(&runs->offsets, &offset, sizeof offset);
    enum { STEP = 1 << 15 };
    if (st == WK_OK)
        st =
            wki_buffer_fit(runs->job->ctx, &runs->job->picks, wki_min(count, STEP) * sizeof offset);
    uint64_t *offsets = runs->job->picks.data;
    for (size_t first = 0; first < count && st == WK_OK; first += STEP) {
        size_t step = wki_min(STEP, count - first);
        for (size_t i = 0; i < step; i++)
            offsets[i] = offset += wki_span_length(spans[first + i]);
        st = wki_spool_write(&runs->offsets, offsets, step * sizeof offset);
    }
    return st;
}

wk_status wki_runs_put(wki_runs *runs, const wki_piece *piece, size_t first, size_t count)
{
    const wki_file_job *job = runs->job;
    if (count == 0)
        return WK_OK;
    wki_sink sink = wki_spool_sink(&runs->data);
    wk_status st =
        job->keys ? put_offsets(runs, (const uint64_t *)piece->spans.data + first, count) : WK_OK;
    if (st == WK_OK)
        st = wki_write_items(job, &sink, piece, first, count);
    if (st == WK_OK && job->with_positions)
        st = wki_spool_write(&runs->positions, (const uint64_t *)piece->positions.data + first,
                             count * sizeof(uint64_t));
    runs->item_count += count;
    runs->longest = wki_max(runs->longest, piece->longest);
    return st;
}

wk_status wki_runs_end(wki_runs *runs)
{
    return wki_buffer_append(runs->job->ctx, &runs->ends, &runs->item_count, sizeof(uint64_t));
}

wk_status wki_runs_measure(const wki_runs *runs, wki_stretch *s)
{
    uint64_t offsets[2] = {s->begin * wki_type_bytes(runs->job->type),
                           s->end * wki_type_bytes(runs->job->type)};
    int error = 0;
    if (runs->job->keys) {
        bool adjacent = s->end == s->begin + 1;
        error = wki_spool_read(&runs->offsets, offsets, adjacent ? 16 : 8, s->begin * 8);
        if (!error && !adjacent)
            error = wki_spool_read(&runs->offsets, offsets + 1, 8, s->end * 8);
    }
    s->begin_byte = offsets[0];
    s->end_byte = offsets[1];
    return wki_spool_outcome(&runs->offsets, error);
}

/* To the piece's item number item, and its byte number byte. */
static int load_stretch(const wki_runs *runs, wki_stretch s, wki_piece *piece, size_t item,
                        size_t byte)
{
    size_t count = s.end - s.begin;
    int error = wki_spool_read(&runs->data, (char *)piece->data.data + byte,
                               s.end_byte - s.begin_byte, s.begin_byte);
    if (!error && runs->job->with_positions)
        error = wki_spool_read(&runs->positions, (uint64_t *)piece->positions.data + item,
                               count * 8, s.begin * 8);
    if (error || !runs->job->keys || count == 0)
        return error;
    uint64_t *spans = (uint64_t *)piece->spans.data + item;
    spans[count - 1] = s.end_byte;
    error = wki_spool_read(&runs->offsets, spans, (count - 1) * 8, (s.begin + 1) * 8);
    uint64_t start = s.begin_byte;
    for (size_t i = 0; i < count && !error; i++) {
        uint64_t end = spans[i];
        spans[i] = wki_span(byte + (start - s.begin_byte), end - start);
        start = end;
    }
    return error;
}

wk_status wki_runs_load(const wki_runs *runs, const wki_stretch *stretches, size_t count,
                        wki_piece *piece)
{
    const wki_file_job *job = runs->job;
    size_t items[WKI_MOST_STRETCHES + 1];
    size_t bytes[WKI_MOST_STRETCHES + 1];
    items[0] = bytes[0] = 0;
    for (size_t i = 0; i < count; i++) {
        items[i + 1] = items[i] + (stretches[i].end - stretches[i].begin);
        bytes[i + 1] = bytes[i] + (stretches[i].end_byte - stretches[i].begin_byte);
    }
    piece->count = items[count];
    piece->usual_bytes = bytes[count] / wki_max(piece->count, 1);
    piece->longest = runs->longest;
    wk_status st = wki_buffer_fit(job->ctx, &piece->data, bytes[count]);
    if (st == WK_OK && job->keys)
        st = wki_buffer_fit(job->ctx, &piece->spans, piece->count * sizeof(uint64_t));
    if (st == WK_OK && job->with_positions)
        st = wki_buffer_fit(job->ctx, &piece->positions, piece->count * sizeof(uint64_t));
    if (st != WK_OK)
        return st;
    piece->positions.used = job->with_positions ? piece->count * sizeof(uint64_t) : 0;

    int error = 0;
#pragma omp parallel for schedule(dynamic) reduction(max                                           \
                                                     : error)                                      \
    num_threads(wki_team(job->ctx, bytes[count]))
    for (size_t i = 0; i < count; i++) {
        int failure = load_stretch(runs, stretches[i], piece, items[i], bytes[i]);
        error = failure ? failure : error;
    }
    wki_findings unused;
    st = wki_spool_outcome(&runs->data, error);
    return st == WK_OK && job->keys ? wki_parse_keys(job->keys, piece, true, &unused) : st;
}
