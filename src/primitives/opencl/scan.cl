/* Scans, along the tree of scan.h. A batch of runs goes through local memory, where a work-item
 * takes one. A whole array takes three kernels: the tiles' totals, their sums, and the tiles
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

enum { BATCH_RUNS = GROUP > WKI_GROUP_RUNS ? GROUP / 2 : GROUP, MOVED = BATCH_RUNS * RUN / GROUP };
enum { TILE_RUNS = WKI_GROUP_RUNS * WKI_TILE_GROUPS, TILE = TILE_RUNS * RUN };
enum { SHORT_SEGMENT = WKI_SHORT_SCAN_RUNS * RUN };

typedef struct {
    word staged[BATCH_RUNS * (RUN + 1)];
    number of_run[BATCH_RUNS], of_group[WKI_TILE_GROUPS];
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

/* Of the k-th element that a work-item moves. */
INLINE uint place_moved(int k)
{
    return item_in_group() + item_in_group() / RUN + k * GROUP + k * GROUP / RUN;
}

INLINE void load_runs(const global word *in, int count, local word *staged)
{
    word moved[MOVED];
    in += item_in_group();
    count -= item_in_group();
#pragma unroll
    for (int k = 0; k < MOVED; k++)
        moved[k] = k * GROUP < count ? in[k * GROUP] : 0;
#pragma unroll
    for (int k = 0; k < MOVED; k++)
        staged[place_moved(k)] = moved[k];
    SYNC();
}

INLINE void store_runs(global word *out, int count, const local word *staged)
{
    out += item_in_group();
    count -= item_in_group();
    SYNC();
#pragma unroll
    for (int k = 0; k < MOVED; k++)
        if (k * GROUP < count)
            out[k * GROUP] = staged[place_moved(k)];
    SYNC();
}

INLINE number sum_from_left(const local number *terms, uint count)
{
    number sum = 0;
    for (uint i = 0; i < count; i++)
        sum += terms[i];
    return sum;
}

/* Replaces the run that begins at first by its outputs. */
INLINE void scan_run(const wki_scan_launch *job, size_t first, number tiles_before,
                     number groups_before, number runs_before, local word *run)
{
    const wki_scan_job *how = &job->scan.how;
    number previous = tiles_before + (groups_before + runs_before), in_run = 0;
    uint first_wrap = RUN;
#pragma unroll 8
    for (uint k = 0; k < RUN; k++) {
        number term = term_of(how, run[k]);
        if (!IS_FLOAT && job->wraps && wki_sum_wraps(TYPE, how->sign_bit, previous, term))
            first_wrap = min(first_wrap, k);
        in_run += term;
        number sum = tiles_before + (groups_before + (runs_before + in_run));
        run[k] = bits_of(how->exclusive ? previous : sum);
        previous = sum;
    }
    if (first_wrap < RUN)
        report_least(job->wraps, first + first_wrap);
}

/* Every work-item must call this. Gives the total of the tile that begins at first, and if write is
 * set, its outputs. */
INLINE number scan_tile(const wki_scan_launch *job, bool write, size_t first, size_t end,
                        number tiles_before, local tile_memory *memory)
{
    uint done = 0, item = item_in_group();
    local word *run = memory->staged + item * (RUN + 1);
#pragma unroll 1
    for (; done < TILE_RUNS && first < end; done += BATCH_RUNS, first += BATCH_RUNS * RUN) {
        uint own = done + item, group = own / WKI_GROUP_RUNS;
        int count = wki_min(end - first, BATCH_RUNS * RUN);
        number in_run = 0, runs_before = 0;
        load_runs((const global word *)job->scan.in + first, count, memory->staged);
        if (item < BATCH_RUNS) {
#pragma unroll 8
            for (int k = 0; k < RUN; k++)
                in_run += term_of(&job->scan.how, run[k]);
            memory->of_run[item] = in_run;
        }
        SYNC();
        if (item < BATCH_RUNS) {
            uint earlier = item % WKI_GROUP_RUNS;
            runs_before = sum_from_left(memory->of_run + item - earlier, earlier);
            if (earlier == WKI_GROUP_RUNS - 1)
                memory->of_group[group] = runs_before + in_run;
        }
        SYNC();
        if (!write)
            continue;
        if (item < BATCH_RUNS)
            scan_run(job, first + item * RUN, tiles_before, sum_from_left(memory->of_group, group),
                     runs_before, run);
        store_runs((global word *)job->scan.out + first, count, memory->staged);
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
    enum { BATCH = 8 * GROUP, AT_ONCE = 32 };
    local number batch[BATCH];
    size_t tiles = wki_divide_up(job.scan.list.count, TILE);
    number sum = job.has_carry && item_in_group() == 0 ? job.totals[0].NUMBER : 0;
    for (size_t first = 0; first < tiles; first += BATCH) {
        uint count = wki_min(BATCH, tiles - first);
#pragma unroll
        for (uint k = 0, i = item_in_group(); k < BATCH / GROUP; k++, i += GROUP)
            batch[i] = i < count ? job.totals[1 + first + i].NUMBER : 0;
        SYNC();
        for (uint i = 0; item_in_group() == 0 && i < count; i += AT_ONCE) {
            number totals[AT_ONCE];
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++)
                totals[k] = batch[i + k];
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++) {
                batch[i + k] = sum;
                sum += totals[k];
            }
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
