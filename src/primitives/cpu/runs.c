/* Runs on the CPU. Heads are flagged a batch at a time, which vectorises. Several threads first
 * count the heads of their parts. */
#include "primitives/runs.h"

#include "primitives/cpu/parts.h"
#include "primitives/vectors.h"

enum { BATCH = 1024 };

WKI_SIMD_BODY void flag_heads(wk_type type, const void *keys, size_t first, size_t count,
                              uint8_t *restrict flags)
{
    wki_key_order order = wki_key_order_for(type, false);
    flags[0] = 1;
#define TRY(TYPE)                                                                                  \
    if (WKI_KEY_CLASS(type) == (TYPE))                                                             \
        for (size_t i = first == 0; i < count; i++)                                                \
            flags[i] = wki_key_at(TYPE, &order, keys, first + i) !=                                \
                       wki_key_at(TYPE, &order, keys, first + i - 1);
    WKI_EACH_KEY_CLASS(TRY)
}

WKI_SIMD_VARIANTS(flag_heads,
                  (wk_type type, const void *keys, size_t first, size_t count, uint8_t *flags),
                  (type, keys, first, count, flags));

typedef struct {
    const wki_run_job *job;
    wki_simd simd;
    size_t *ranks;       /* by part: the number of its next head */
    size_t *first_heads; /* by part: where its first head is, or SIZE_MAX */
    size_t *last_heads;
} finder;

static void count_part(void *context, int part, size_t begin, size_t end)
{
    const finder *f = context;
    uint8_t flags[BATCH];
    size_t heads = 0;
    for (size_t first = begin; first < end; first += BATCH) {
        size_t count = wki_min(BATCH, end - first);
        flag_heads_variants[f->simd](f->job->type, f->job->keys, first, count, flags);
        uint16_t in_batch = 0;
        for (size_t i = 0; i < count; i++)
            in_batch = (uint16_t)(in_batch + flags[i]);
        heads += in_batch;
    }
    f->ranks[part] = heads;
}

/* heads[-1] is the part's head before these, or SIZE_MAX. */
static void write_runs(wki_run_job job, const size_t *heads, size_t count, size_t rank)
{
    wki_key_order order = wki_key_order_for(job.type, false);
#define COPY(TYPE)                                                                                 \
    if (job.run_keys && WKI_KEY_CLASS(job.type) == (TYPE))                                         \
        for (size_t i = 0; i < count; i++) {                                                       \
            uint64_t bits = wki_integer_at(TYPE, job.keys, heads[i]);                              \
            wki_put_integer(TYPE, job.run_keys, rank + i,                                          \
                            wki_type_is_float(TYPE) ? wki_plain_key(&order, bits) : bits);         \
        }
    WKI_EACH_KEY_CLASS(COPY)
    for (size_t i = heads[-1] == SIZE_MAX; job.lengths && i < count; i++)
        job.lengths[rank + i - 1] = (int64_t)(heads[i] - (heads - 1)[i]);
    for (size_t i = 0; job.starts && i < count; i++)
        job.starts[rank + i] = (int64_t)wki_origin_of(&job, heads[i]);
}

static void write_part(void *context, int part, size_t begin, size_t end)
{
    const finder *f = context;
    const wki_run_job job = *f->job;
    uint8_t flags[BATCH];
    size_t heads[1 + BATCH];
    size_t rank = f->ranks[part];
    heads[0] = f->first_heads[part] = SIZE_MAX;
    for (size_t first = begin; first < end; first += BATCH) {
        size_t count = wki_min(BATCH, end - first);
        flag_heads_variants[f->simd](job.type, job.keys, first, count, flags);
        memset(flags + count, 0, (0 - count) % 64);
        size_t found = 0;
        for (size_t at = 0; at < count; at += 64)
            for (uint64_t bits = wki_flag_bits(flags + at, 64); bits; bits &= bits - 1)
                heads[++found] = first + at + (size_t)__builtin_ctzll(bits);
        write_runs(job, heads + 1, found, rank);
        for (size_t i = 0, runs = rank; job.inverse && i < count; i++) {
            runs += flags[i];
            job.inverse[wki_origin_of(&job, first + i)] = (int64_t)runs - 1;
        }
        if (found && heads[0] == SIZE_MAX)
            f->first_heads[part] = heads[1];
        heads[0] = heads[found];
        rank += found;
    }
    f->last_heads[part] = heads[0];
    f->ranks[part] = rank;
}

wk_status wki_cpu_find_runs(wk_context *ctx, const wki_run_job *job, wki_layout *scratch)
{
    int parts = wki_vector_threads(ctx, 16 * job->count);
    size_t *by_part = wki_layout_take(scratch, 3 * (size_t)parts, sizeof(size_t));
    if (wki_planning(scratch))
        return WK_OK;
    finder f = {job, ctx->simd, by_part, by_part + parts, by_part + 2 * (size_t)parts};
    f.ranks[0] = 0;
    if (parts > 1) {
        wki_in_parts(parts, job->count, count_part, &f);
        wki_counts_to_offsets(f.ranks, parts);
    }
    wki_in_parts(parts, job->count, write_part, &f);

    /* Each part's last run ends at the next head of a later part. */
    size_t next_head = job->count;
    for (int part = parts - 1; part >= 0 && job->lengths; part--) {
        if (f.first_heads[part] == SIZE_MAX)
            continue;
        job->lengths[f.ranks[part] - 1] = (int64_t)(next_head - f.last_heads[part]);
        next_head = f.first_heads[part];
    }
    *job->run_count = f.ranks[parts - 1];
    return WK_OK;
}
