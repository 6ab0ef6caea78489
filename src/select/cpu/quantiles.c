#include "select/quantiles.h"

#include "primitives/cpu/parts.h"
#include "primitives/vectors.h"
#include "select/cpu/rank.h"

/* Where a NaN decides the result, any rank will do. */
static size_t rank_of_quantile(const void *q, size_t count, size_t nans)
{
    wki_quantile_job row = {.skip_nan = true, .row_length = count};
    return wki_place_quantile(&row, *(const double *)q, nans).rank;
}

typedef struct {
    const wki_quantile_job *job;
    wki_simd simd;
    int row_threads;
    uint64_t *scratch;
} selector;

static void select_rows(void *context, int part, size_t begin, size_t end)
{
    const selector *s = context;
    const wki_quantile_job *job = s->job;
    size_t length = job->row_length;
    uint64_t *scratch = s->scratch + (size_t)part * wki_rank_scratch_keys(length);
    for (size_t row = begin; row < end; row++) {
        wki_key_source source = {s->simd, job->type, job->order,
                                 (const char *)job->x + row * length * wki_type_bytes(job->type),
                                 length};
        for (size_t j = 0; j < job->q_count; j++) {
            wki_ranked found =
                wki_select_rank(&source, rank_of_quantile, &job->q[j], s->row_threads, scratch);
            job->results[row * job->q_count + j] = wki_interpolate(
                job, wki_place_quantile(job, job->q[j], found.nans), found.key, found.next);
        }
    }
}

wk_status wki_cpu_select_quantiles(wk_context *ctx, const wki_quantile_job *job,
                                   wki_layout *scratch)
{
    wki_row_teams teams = wki_share_rows(ctx, job->rows, job->row_length, 16);
    selector s = {job, ctx->simd, teams.row_threads,
                  wki_layout_take(scratch,
                                  (size_t)teams.parts * wki_rank_scratch_keys(job->row_length),
                                  sizeof(uint64_t))};
    if (!wki_planning(scratch))
        wki_in_parts(teams.parts, job->rows, select_rows, &s);
    return WK_OK;
}

static void read_rows(void *context, int part, size_t begin, size_t end)
{
    (void)part;
    const wki_quantile_job *job = context;
    for (size_t row = begin; row < end; row++)
        for (size_t j = 0; j < job->q_count; j++)
            job->results[row * job->q_count + j] = wki_quantile_of_sorted(job, row, job->q[j]);
}

wk_status wki_cpu_read_quantiles(wk_context *ctx, const wki_quantile_job *job)
{
    wki_in_parts(wki_vector_threads(ctx, 256 * job->rows * job->q_count), job->rows, read_rows,
                 (void *)job);
    return WK_OK;
}
