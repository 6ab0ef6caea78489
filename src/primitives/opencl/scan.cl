/* Scans, along the tree of scan.h. A work-item takes a run, which reaches it through local memory,
 * half at a time. A whole array takes three kernels: the tiles' totals, their sums, and the tiles
 * again. Macros: TYPE, which is unsigned or a float, IN_DOUBLES, WORD_BITS, RUN and BY_SEGMENT. */
#include "primitives/opencl/jobs.h"

#define IS_FLOAT wki_type_is_float(TYPE)
#if IN_DOUBLES
typedef double number;
#define NUMBER f64
#else
typedef ulong number;
#define NUMBER u64
#endif
typedef JOIN(uint, WORD_BITS, _t) word; /* holds an element */

enum { HALF_RUN = RUN / 2, TILE_RUNS = WKI_GROUP_RUNS * WKI_TILE_GROUPS, TILE = TILE_RUNS * RUN };
enum { SHORT_SEGMENT = WKI_SHORT_SCAN_RUNS * RUN };

typedef struct {
    word staged[GROUP * (HALF_RUN + 1)];
    number of_run[TILE_RUNS], of_group[WKI_TILE_GROUPS];
} tile_memory;

INLINE number term_of(const wki_scan_job *how, word bits)
{
    number term = IS_FLOAT ? (number)wki_real_of_bits(TYPE, bits) : (number)bits;
    return how->skip_nan && term != term ? 0 : term;
}

INLINE word bits_of(number sum)
{
#if IN_DOUBLES
    float narrow = wki_plain_float((float)sum);
    return TYPE == WK_F64    ? as_ulong(wki_plain_double(sum))
           : TYPE == WK_F32  ? as_uint(narrow)
           : TYPE == WK_BF16 ? wki_float_to_bfloat(narrow)
                             : wki_float_to_half(narrow);
#else
    return sum;
#endif
}

/* Of the k-th element that a work-item moves for that half of the runs: its index among them, and
 * its place in local memory. */
INLINE uint index_moved(int part, int k)
{
    uint i = k * GROUP + item_in_group();
    return i / HALF_RUN * RUN + part * HALF_RUN + i % HALF_RUN;
}

INLINE uint place_moved(int k)
{
    uint i = k * GROUP + item_in_group();
    return i + i / HALF_RUN;
}

INLINE void load_runs(const global void *in, size_t first, size_t end, local word *staged,
                      word run[RUN])
{
#pragma unroll
    for (int k = 0; k < RUN; k++) {
        size_t i = first + index_moved(k / HALF_RUN, k % HALF_RUN);
        run[k] = i < end ? wki_integer_at(TYPE, in, i) : 0;
    }
#pragma unroll
    for (int part = 0; part < 2; part++) {
#pragma unroll
        for (int k = 0; k < HALF_RUN; k++)
            staged[place_moved(k)] = run[part * HALF_RUN + k];
        SYNC();
#pragma unroll
        for (int k = 0; k < HALF_RUN; k++)
            run[part * HALF_RUN + k] = staged[item_in_group() * (HALF_RUN + 1) + k];
        SYNC();
    }
}

INLINE void store_runs(global void *out, size_t first, size_t end, local word *staged,
                       const word run[RUN])
{
#pragma unroll
    for (int part = 0; part < 2; part++) {
#pragma unroll
        for (int k = 0; k < HALF_RUN; k++)
            staged[item_in_group() * (HALF_RUN + 1) + k] = run[part * HALF_RUN + k];
        SYNC();
#pragma unroll
        for (int k = 0; k < HALF_RUN; k++)
            if (first + index_moved(part, k) < end)
                wki_put_integer(TYPE, out, first + index_moved(part, k), staged[place_moved(k)]);
        SYNC();
    }
}

INLINE number sum_from_left(const local number *terms, uint count)
{
    number sum = 0;
    for (uint i = 0; i < count; i++)
        sum += terms[i];
    return sum;
}

/* Every work-item must call this. Gives the total of the tile that begins at first, and if write is
 * set, its outputs. */
INLINE number scan_tile(const wki_scan_launch *job, bool write, size_t first, size_t end,
                        number tiles_before, local tile_memory *memory)
{
    const wki_scan_job *how = &job->scan.how;
    uint done = 0;
    for (; done < TILE_RUNS && first < end; done += GROUP, first += GROUP * RUN) {
        uint own = done + item_in_group(), group = own / WKI_GROUP_RUNS;
        word run[RUN];
        load_runs(job->scan.in, first, end, memory->staged, run);
        number in_run = 0;
#pragma unroll
        for (int k = 0; k < RUN; k++)
            in_run += term_of(how, run[k]);
        memory->of_run[own] = in_run;
        SYNC();
        number runs_before =
            sum_from_left(memory->of_run + group * WKI_GROUP_RUNS, own % WKI_GROUP_RUNS);
        if (own % WKI_GROUP_RUNS == WKI_GROUP_RUNS - 1)
            memory->of_group[group] = runs_before + in_run;
        SYNC();
        if (!write)
            continue;
        number groups_before = sum_from_left(memory->of_group, group);
        number previous = tiles_before + (groups_before + runs_before);
        uint first_wrap = RUN;
        in_run = 0;
#pragma unroll
        for (int k = 0; k < RUN; k++) {
            number term = term_of(how, run[k]);
            if (!IS_FLOAT && job->wraps && wki_sum_wraps(TYPE, how->sign_bit, previous, term))
                first_wrap = min(first_wrap, (uint)k);
            in_run += term;
            number sum = tiles_before + (groups_before + (runs_before + in_run));
            run[k] = bits_of(how->exclusive ? previous : sum);
            previous = sum;
        }
        if (first_wrap < RUN)
            report_least(job->wraps, first + item_in_group() * RUN + first_wrap);
        store_runs(job->scan.out, first, end, memory->staged, run);
    }
    return sum_from_left(memory->of_group, done / WKI_GROUP_RUNS);
}

#if !BY_SEGMENT
KERNEL(total_tiles)
{
    TAKE_JOB(job);
    local tile_memory memory;
    number total = scan_tile(&job, false, get_group_id(0) * TILE, job.scan.list.count, 0, &memory);
    if (item_in_group() == 0)
        job.totals[1 + get_group_id(0)].NUMBER = total;
}

/* One work-group, of which one work-item adds, since the order is fixed. */
KERNEL(sum_totals)
{
    TAKE_JOB(job);
    enum { BATCH = 8 * GROUP };
    local number batch[BATCH];
    size_t tiles = wki_divide_up(job.scan.list.count, TILE);
    number sum = job.has_carry && item_in_group() == 0 ? job.totals[0].NUMBER : 0;
    for (size_t first = 0; first < tiles; first += BATCH) {
        uint count = wki_min(BATCH, tiles - first);
        for (uint i = item_in_group(); i < count; i += GROUP)
            batch[i] = job.totals[1 + first + i].NUMBER;
        SYNC();
        for (uint i = 0; item_in_group() == 0 && i < count; i++) {
            number total = batch[i];
            batch[i] = sum;
            sum += total;
        }
        SYNC();
        for (uint i = item_in_group(); i < count; i += GROUP)
            job.totals[1 + first + i].NUMBER = batch[i];
    }
    if (item_in_group() == 0)
        job.totals[0].NUMBER = sum;
}

KERNEL(scan_tiles)
{
    TAKE_JOB(job);
    local tile_memory memory;
    scan_tile(&job, true, get_group_id(0) * TILE, job.scan.list.count,
              job.totals[1 + get_group_id(0)].NUMBER, &memory);
}
#else
KERNEL(scan_short_segments)
{
    TAKE_JOB(job);
    if (get_global_id(0) >= job.scan.list.segment_count)
        return;
    wki_extent extent = wki_segment_at(&job.scan.list, get_global_id(0));
    number runs_before = 0, in_run = 0;
    for (size_t i = 0; extent.count <= SHORT_SEGMENT && i < extent.count; i++) {
        number previous = runs_before + in_run;
        runs_before = i % RUN ? runs_before : previous;
        in_run = (i % RUN ? in_run : 0) +
                 term_of(&job.scan.how, wki_integer_at(TYPE, job.scan.in, extent.first + i));
        wki_put_integer(TYPE, job.scan.out, extent.first + i,
                        bits_of(job.scan.how.exclusive ? previous : runs_before + in_run));
    }
}

KERNEL(scan_long_segments)
{
    TAKE_JOB(job);
    local tile_memory memory;
    job.scan.list.fault = NULL;
    for (size_t s = get_group_id(0); s < job.scan.list.segment_count; s += get_num_groups(0)) {
        wki_extent extent = wki_segment_at(&job.scan.list, s);
        size_t end = extent.first + (extent.count > SHORT_SEGMENT ? extent.count : 0);
        number before = 0;
        for (size_t first = extent.first; first < end; first += TILE)
            before += scan_tile(&job, true, first, end, before, &memory);
    }
}
#endif
