/* Top k on the CPU: the k-th key is selected, and a second pass collects what comes before it.
 *
 * A row that is far longer than k is first cut into pieces. Only the k pieces whose minima come
 * first can hold any of the top k, so the rest are read just once, at the speed of memory. */
#include "select/top_k.h"

#include "primitives/cpu/parts.h"
#include "select/cpu/rank.h"

typedef struct {
    size_t k, count;
} top_rule;

static size_t rank_of_last(const void *rule, size_t count, size_t nans)
{
    (void)nans;
    const top_rule *top = rule;
    return count == top->count
               ? top->k - 1
               : (size_t)((double)(top->k - 1) / (double)top->count * (double)count);
}

/* Writes the positions of the first k keys, in rising order. */
static void collect(const wki_key_source *source, size_t k, int threads, uint64_t *scratch,
                    wk_type position_type, void *positions)
{
    top_rule rule = {k, source->count};
    wki_ranked last = wki_select_rank(source, rank_of_last, &rule, threads, scratch);
    size_t ties = k - last.below;
    uint64_t keys[WKI_KEY_BATCH];
    uint8_t flags[WKI_KEY_BATCH];
    for (size_t first = 0, found = 0; found < k; first += WKI_KEY_BATCH) {
        size_t count = wki_min(WKI_KEY_BATCH, source->count - first);
        wki_load_keys(source, first, count, keys);
        wki_flag_through(source->simd, keys, count, last.key - (ties == 0), flags);
        for (size_t at = 0; at < count; at += 64) {
            uint64_t bits = wki_flag_bits(flags + at, wki_min(64, count - at));
            for (; bits; bits &= bits - 1) {
                size_t i = at + (size_t)__builtin_ctzll(bits);
                if (keys[i] == last.key && ties == 0)
                    continue;
                ties -= keys[i] == last.key;
                wki_put_integer(position_type, positions, found++, first + i);
            }
        }
    }
}

/* About twice sqrt(count / k), which balances the minima and the kept pieces; 0 for no pieces. */
static size_t piece_length(size_t count, size_t k)
{
    return count / k < 1024 ? 0 : (size_t)2 << (63 - __builtin_clzll(count / k)) / 2;
}

/* One thread's. */
typedef struct {
    uint64_t *ranking, *minima, *pieces;
    char *kept;
} workspace;

static workspace lay_out(const wki_top_k_job *job, size_t piece, wki_layout *layout)
{
    size_t pieces = piece ? wki_divide_up(job->row_length, piece) : 0;
    size_t ranked =
        piece ? wki_max(wki_rank_scratch_keys(pieces), wki_rank_scratch_keys(job->k * piece))
              : wki_rank_scratch_keys(job->row_length);
    workspace w;
    w.ranking = wki_layout_take(layout, ranked, sizeof *w.ranking);
    w.minima = wki_layout_take(layout, pieces, sizeof *w.minima);
    w.pieces = wki_layout_take(layout, piece ? job->k : 0, sizeof *w.pieces);
    w.kept = wki_layout_take(layout, job->k * piece, wki_type_bytes(job->type));
    return w;
}

typedef struct {
    const wki_key_source *row;
    size_t piece;
    uint64_t *minima;
} cutting;

static void find_minima(void *context, int part, size_t begin, size_t end)
{
    (void)part;
    const cutting *c = context;
    wki_piece_minima(c->row, c->piece, begin, end, c->minima);
}

static void collect_by_pieces(const wki_key_source *row, size_t k, size_t piece, int threads,
                              const workspace *w, wk_type position_type, void *positions)
{
    wki_key_source minima = {row->simd, WK_U64, wki_key_order_for(WK_U64, false), w->minima,
                             wki_divide_up(row->count, piece)};
    cutting c = {row, piece, w->minima};
    wki_in_parts(threads, minima.count, find_minima, &c);
    size_t pieces = wki_min(k, minima.count);
    collect(&minima, pieces, 1, w->ranking, WK_U64, w->pieces);

    size_t bytes = wki_type_bytes(row->type);
    wki_key_source kept = {row->simd, row->type, row->order, w->kept, 0};
    for (size_t i = 0; i < pieces; i++) {
        size_t first = w->pieces[i] * piece;
        size_t count = wki_min(piece, row->count - first);
        memcpy(w->kept + kept.count * bytes, (const char *)row->x + first * bytes, count * bytes);
        kept.count += count;
    }
    collect(&kept, k, 1, w->ranking, position_type, positions);
    int shift = __builtin_ctzll(piece);
    for (size_t i = 0; i < k; i++) {
        size_t at = wki_integer_at(position_type, positions, i);
        wki_put_integer(position_type, positions, i,
                        w->pieces[at >> shift] << shift | (at & (piece - 1)));
    }
}

typedef struct {
    const wki_top_k_job *job;
    wki_simd simd;
    int row_threads;
    char *scratch;
    size_t part_bytes;
} selector;

WKI_SIMD_BODY void copy_keys(size_t size, const char *row, wk_type position_type,
                             const void *positions, size_t k, char *out)
{
    for (size_t i = 0; i < k; i++)
        memcpy(out + i * size, row + wki_integer_at(position_type, positions, i) * size, size);
}

static void select_rows(void *context, int part, size_t begin, size_t end)
{
    const selector *s = context;
    const wki_top_k_job *job = s->job;
    size_t bytes = wki_type_bytes(job->type);
    size_t length = wki_live_length(job);
    size_t k = wki_min(job->k, length);
    size_t piece = piece_length(job->row_length, job->k);
    wki_layout layout = {s->scratch + (size_t)part * s->part_bytes, 0};
    workspace w = lay_out(job, piece, &layout);
    for (size_t row = begin; row < end && k > 0; row++) {
        wki_key_source source = {s->simd, job->type, job->order,
                                 (const char *)job->keys + row * length * bytes, length};
        void *positions = (char *)job->positions + row * k * wki_type_bytes(job->position_type);
        if (piece)
            collect_by_pieces(&source, k, piece, s->row_threads, &w, job->position_type, positions);
        else
            collect(&source, k, s->row_threads, w.ranking, job->position_type, positions);
        WKI_WITH_ITEM_SIZE(bytes, copy_keys, source.x, job->position_type, positions, k,
                           (char *)job->top_keys + row * k * bytes);
    }
}

wki_top_k_form wki_cpu_top_k_form(const wk_context *ctx, const wki_top_k_job *job)
{
    (void)ctx;
    bool pays = job->row_length > 32 && job->k <= job->row_length / 2;
    return pays ? WKI_TOP_K_UNSORTED : WKI_TOP_K_DECLINED;
}

wk_status wki_cpu_top_k(wk_context *ctx, const wki_top_k_job *job, wki_layout *scratch)
{
    size_t piece = piece_length(job->row_length, job->k);
    wki_row_teams teams =
        wki_share_rows(ctx, job->rows, job->row_length, piece ? wki_type_bytes(job->type) : 32);
    wki_layout one = {0};
    lay_out(job, piece, &one);
    selector s = {job, ctx->simd, teams.row_threads,
                  wki_layout_take(scratch, (size_t)teams.parts, one.bytes), one.bytes};
    if (!wki_planning(scratch))
        wki_in_parts(teams.parts, job->rows, select_rows, &s);
    return WK_OK;
}
