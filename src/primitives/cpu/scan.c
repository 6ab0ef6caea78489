/* Scans on the CPU. One thread makes one pass. Several take a tile each at a time, in rounds small
 * enough for the cache: they total the round's tiles, and then scan them from those totals. */
#include "primitives/scan.h"

#include <omp.h>

/* Gives the tile's total, and if write is set its outputs too. */
WKI_FOLDED double real_tile(wk_type type, bool write, wki_scan_job job, wki_vectors all,
                            size_t begin, size_t end, double tiles_before)
{
    const size_t run_count = WKI_RUN_BYTES / wki_type_bytes(type);
    const size_t group_count = run_count * WKI_GROUP_RUNS;
    const bool is_half = wki_type_bytes(type) == 2;
    double groups_before = 0;
    double previous = tiles_before;
    for (size_t group = begin; group < end; group += group_count) {
        double runs_before = 0;
        for (size_t run = group; run < wki_min(group + group_count, end); run += run_count) {
            double in_run = 0;
            size_t count = wki_min(run_count, end - run);
            float wide[WKI_RUN_BYTES / 2]; /* halves are converted in loops that vectorise */
            for (size_t i = 0; is_half && i < count; i++)
                wide[i] = wki_float_at(type, all.x, run + i);
            for (size_t i = 0; i < count; i++) {
                in_run += is_half ? wki_scan_term(WK_F32, job.skip_nan, wide, i)
                                  : wki_scan_term(type, job.skip_nan, all.x, run + i);
                double sum = tiles_before + (groups_before + (runs_before + in_run));
                double result = job.exclusive ? previous : sum;
                if (write && is_half)
                    wide[i] = (float)result;
                else if (write)
                    wki_put_real(type, all.out, run + i, result);
                previous = sum;
            }
            for (size_t i = 0; write && is_half && i < count; i++)
                wki_put_float(type, all.out, run + i, wide[i]);
            runs_before += in_run;
        }
        groups_before += runs_before;
    }
    return groups_before;
}

WKI_FOLDED uint64_t integer_tile(wk_type type, bool write, wki_scan_job job, wki_vectors all,
                                 size_t begin, size_t end, uint64_t before, size_t *first_wrap)
{
    uint64_t sum = before;
    for (size_t i = begin; i < end; i++) {
        uint64_t term = wki_integer_at(type, all.x, i);
        if (write && job.no_wrap && wki_sum_wraps(type, job.sign_bit, sum, term))
            *first_wrap = wki_min(*first_wrap, i);
        if (write)
            wki_put_integer(type, all.out, i, job.exclusive ? sum : sum + term);
        sum += term;
    }
    return sum - before;
}

WKI_FOLDED wk_number typed_tile(wk_type type, bool write, wki_scan_job job, wki_vectors all,
                                size_t tile, wk_number before, size_t *first_wrap)
{
    const size_t tile_count = WKI_SCAN_TILE_BYTES / wki_type_bytes(type);
    size_t begin = tile * tile_count;
    size_t end = wki_min(begin + tile_count, all.count);
    if (wki_type_is_float(type))
        return (wk_number){.f64 = real_tile(type, write, job, all, begin, end, before.f64)};
    return (wk_number){.u64 =
                           integer_tile(type, write, job, all, begin, end, before.u64, first_wrap)};
}

WKI_FOLDED wk_number any_tile(bool write, wki_scan_job job, wki_vectors all, size_t tile,
                              wk_number before, size_t *first_wrap)
{
#define TRY(TYPE)                                                                                  \
    if (WKI_UNSIGNED(all.type) == (TYPE))                                                          \
        return typed_tile(TYPE, write, job, all, tile, before, first_wrap);
    WKI_EACH_TYPE(TRY)
#undef TRY
    return before;
}

static wk_number total_tile(const wki_scan_job *job, wki_vectors all, size_t tile)
{
    return any_tile(false, *job, all, tile, (wk_number){0}, NULL);
}

static wk_number scan_tile(const wki_scan_job *job, wki_vectors all, size_t tile, wk_number before,
                           size_t *first_wrap)
{
    return any_tile(true, *job, all, tile, before, first_wrap);
}

static wk_number plus(wk_type type, wk_number a, wk_number b)
{
    return wki_type_is_float(type) ? (wk_number){.f64 = a.f64 + b.f64}
                                   : (wk_number){.u64 = a.u64 + b.u64};
}

/* 512 KiB a thread, which its second-level cache still holds for the second pass. */
enum { ROUND_TILES_A_THREAD = 16, MAX_ROUND_TILES = 1024 };

static size_t scan_in_rounds(const wki_scan_job *job, wki_vectors all, size_t tiles, int threads)
{
    size_t round_tiles = wki_min((size_t)threads * ROUND_TILES_A_THREAD, MAX_ROUND_TILES);
    wk_number totals[2][MAX_ROUND_TILES]; /* by turns, so that a round needs one barrier */
    size_t first_wrap = SIZE_MAX;
#pragma omp parallel num_threads(threads) reduction(min : first_wrap)
    {
        size_t me = (size_t)omp_get_thread_num();
        size_t team = (size_t)omp_get_num_threads();
        wk_number before = {0};
        for (size_t first = 0; first < tiles; first += round_tiles) {
            wk_number *total = totals[first / round_tiles % 2];
            size_t count = wki_min(round_tiles, tiles - first);
            size_t begin = count * me / team;
            size_t end = count * (me + 1) / team;
            for (size_t i = begin; i < end; i++)
                total[i] = total_tile(job, all, first + i);
#pragma omp barrier
            for (size_t i = 0; i < count; i++) {
                if (i >= begin && i < end)
                    scan_tile(job, all, first + i, before, &first_wrap);
                before = plus(all.type, before, total[i]);
            }
        }
    }
    return first_wrap;
}

void wki_cpu_scan_part(const wki_scan_job *job, wki_vectors part, size_t *first_wrap)
{
    size_t bytes = part.count * wki_type_bytes(part.type);
    wk_number before = {0};
    for (size_t tile = 0; tile * WKI_SCAN_TILE_BYTES < bytes; tile++)
        before = plus(part.type, before, scan_tile(job, part, tile, before, first_wrap));
}

wk_status wki_cpu_scan(wk_context *ctx, wki_vectors all, size_t first, void *scratch, void *job)
{
    (void)first, (void)scratch;
    wki_scan_job *scan = job;
    size_t bytes = all.count * wki_type_bytes(all.type);
    size_t tiles = wki_divide_up(bytes, WKI_SCAN_TILE_BYTES);
    int threads = wki_vector_threads(ctx, (wki_type_is_float(all.type) ? 32 : 16) * all.count);
    if (threads > 1) {
        scan->first_wrap = scan_in_rounds(scan, all, tiles, threads);
        return WK_OK;
    }
    wki_cpu_scan_part(scan, all, &scan->first_wrap);
    return WK_OK;
}
