/* Reductions down the columns of a row-major matrix on the CPU. A thread takes strips of columns,
 * and a SIMD lane one column. In the job, a segment is a column, and row_length its length. */
#include "primitives/segments.h"

#include "primitives/cpu/parts.h"

enum { STRIP = 1024, LANES = WKI_SEGMENT_COLUMNS, LEVELS = 5 };
_Static_assert(LANES == 1 << LEVELS, "the lanes of the summation tree are added in pairs");

/* A strip's row is too short for the hardware's prefetcher to get ahead, so several are read at
 * once. */
enum { ROWS_AT_ONCE = 4 };

typedef struct {
    const wki_segment_reduction *job;
    size_t first, width; /* of the strip */
    size_t rows, stride;
} strip;

WKI_SIMD_BODY void put_result(wki_reduction_kind kind, strip s, size_t j, wki_partial total)
{
    size_t column = s.first + j;
    wki_put_result(s.job, column,
                   wki_segment_result(kind, s.job, column, (wki_extent){column, s.rows}, total));
}

/* ---- Float sums, along the tree of segments.h ---- */

WKI_SIMD_BODY void add_to(double *restrict sums, const double *restrict terms, size_t width)
{
    for (size_t j = 0; j < width; j++)
        sums[j] += terms[j];
}

/* Gives the first row that is left. */
WKI_SIMD_BODY size_t add_rows(wk_type type, bool careful, wki_reduction how, size_t at_once,
                              strip s, size_t row, size_t end, size_t step, double *restrict sums)
{
    const void *x = s.job->x;
    for (; row + (at_once - 1) * step < end; row += at_once * step)
        for (size_t j = 0; j < s.width; j++) {
            double sum = sums[j];
            for (size_t k = 0; k < at_once; k++)
                sum += wki_segment_term(type, careful, &how, x,
                                        (row + k * step) * s.stride + s.first + j);
            sums[j] = sum;
        }
    return row;
}

WKI_SIMD_BODY void sum_rows(wk_type type, strip s, size_t row, size_t end, size_t step,
                            double *restrict sums)
{
    const wki_reduction how = s.job->how;
    memset(sums, 0, s.width * sizeof *sums);
    if (!how.careful) {
        row = add_rows(type, false, how, 2 * ROWS_AT_ONCE, s, row, end, step, sums);
        row = add_rows(type, false, how, ROWS_AT_ONCE, s, row, end, step, sums);
    } else if (!how.skip_nan) {
        row = add_rows(type, true, WKI_SQUARES, ROWS_AT_ONCE, s, row, end, step, sums);
    }
    add_rows(type, true, how, 1, s, row, end, step, sums);
}

/* The lanes' sums are added in pairs as they come: each is put where its pairs have room. */
WKI_SIMD_BODY double *room_for(double stack[][STRIP], size_t lane)
{
    return stack[__builtin_popcountll(lane)];
}

WKI_SIMD_BODY void add_pairs(double stack[][STRIP], size_t lane, size_t width)
{
    for (int top = __builtin_popcountll(lane); lane & 1; lane /= 2, top--)
        add_to(stack[top - 1], stack[top], width);
}

/* Leaves the sums in stack[0]. */
WKI_SIMD_BODY void sum_piece(wk_type type, strip s, size_t row, double stack[][STRIP])
{
    size_t end = wki_min(row + WKI_SEGMENT_PIECE, s.rows);
    static const size_t of_four[] = {0, 2, 1, 3};
    size_t lanes = s.rows <= WKI_SHORT_SEGMENT ? 4 : LANES;
    for (size_t lane = 0; lane < lanes; lane++) {
        sum_rows(type, s, row + (lanes == 4 ? of_four[lane] : lane), end, lanes,
                 room_for(stack, lane));
        add_pairs(stack, lane, s.width);
    }
}

WKI_SIMD_BODY void sum_floats(wk_type type, strip s)
{
    double piece[LEVELS + 1][STRIP], pieces[LEVELS + 1][STRIP];
    for (size_t lane = 0; lane < (s.rows <= WKI_SEGMENT_PIECE ? 1 : LANES); lane++) {
        double *sums = memset(room_for(pieces, lane), 0, s.width * sizeof *sums);
        for (size_t row = lane * WKI_SEGMENT_PIECE; row < s.rows;
             row += LANES * WKI_SEGMENT_PIECE) {
            sum_piece(type, s, row, piece);
            add_to(sums, piece[0], s.width);
        }
        add_pairs(pieces, lane, s.width);
    }
    wk_op op = s.job->op;
    if (op == WK_OP_SUM ||
        (op == WK_OP_MEAN && !s.job->how.skip_nan)) { /* in loops that vectorise */
        for (size_t j = 0; op == WK_OP_MEAN && j < s.width; j++)
            pieces[0][j] /= (double)s.rows;
        void *results = s.job->results;
        if (s.job->keeps_type)
            for (size_t j = 0; j < s.width; j++)
                wki_put_real(type, results, s.first + j, pieces[0][j]);
        else
            for (size_t j = 0; j < s.width; j++)
                wki_put_real(WK_F64, results, s.first + j, pieces[0][j]);
        return;
    }
    uint64_t skipped[STRIP] = {0};
    for (size_t row = 0; s.job->how.skip_nan && row < s.rows; row++)
        for (size_t j = 0; j < s.width; j++)
            skipped[j] += isnan(wki_real_at(type, s.job->x, row * s.stride + s.first + j)) != 0;
    for (size_t j = 0; j < s.width; j++)
        put_result(WKI_REAL_SUM, s, j, (wki_partial){.real = {pieces[0][j], skipped[j]}});
}

/* ---- The others ---- */

WKI_SIMD_BODY void add_integer_rows(wk_type type, strip s, size_t row, size_t rows,
                                    int64_t *restrict low, int64_t *restrict high)
{
    const void *x = s.job->x;
    for (size_t j = 0; j < s.width; j++) {
        wki_exact_sum sum = {low[j], high[j], 0, 0};
        for (size_t k = 0; k < rows; k++)
            wki_add_exact_term(type, false, x, x, (row + k) * s.stride + s.first + j, &sum);
        low[j] = sum.low;
        high[j] = sum.high;
    }
}

/* Writes the sums in a loop that vectorises; false if one of them may not fit. */
WKI_SIMD_BODY bool put_modest_sums(wk_type type, strip s, const int64_t *low, const int64_t *high)
{
    const uint64_t bias = wki_type_is_signed_integer(type) ? 1 << 30 : 0;
    wk_number *results = s.job->results + s.first;
    uint64_t tops = 0;
    for (size_t j = 0; j < s.width; j++) {
        results[j].u64 = ((uint64_t)high[j] << 32) + (uint64_t)low[j];
        tops |= (uint64_t)(high[j] + (low[j] >> 32)) + bias;
    }
    return tops <= INT32_MAX;
}

WKI_SIMD_BODY void sum_integers(wk_type type, strip s)
{
    enum { MOST_ROWS = 1 << 30 }; /* of a wki_exact_sum */
    wki_partial totals[STRIP];
    int64_t low[STRIP], high[STRIP];
    for (size_t begin = 0; begin < s.rows; begin += MOST_ROWS) {
        memset(low, 0, s.width * sizeof *low);
        memset(high, 0, s.width * sizeof *high);
        size_t row = begin, end = wki_min(begin + MOST_ROWS, s.rows);
        for (; row + 4 <= end; row += 4)
            add_integer_rows(type, s, row, 4, low, high);
        for (; row < end; row++)
            add_integer_rows(type, s, row, 1, low, high);
        if (s.job->op == WK_OP_SUM && s.rows <= MOST_ROWS && put_modest_sums(type, s, low, high))
            return;
        if (begin == 0)
            memset(totals, 0, s.width * sizeof *totals);
        for (size_t j = 0; j < s.width; j++)
            totals[j] = wki_merge_partials(WKI_EXACT_SUM, totals[j],
                                           wki_exact_total((wki_exact_sum){low[j], high[j], 0, 0}));
    }
    for (size_t j = 0; j < s.width; j++)
        put_result(WKI_EXACT_SUM, s, j, totals[j]);
}

/* Compares in T, so that narrow elements fill the lanes. Of equal ones the first stays, so the last
 * row may be taken again. */
#define FIND_EXTREMES(T, AT)                                                                       \
    {                                                                                              \
        T best[STRIP];                                                                             \
        for (size_t j = 0; j < s.width; j++)                                                       \
            best[j] = (T)AT(type, x, s.first + j);                                                 \
        for (size_t top = 1; top < s.rows; top += ROWS_AT_ONCE)                                    \
            for (size_t j = 0; j < s.width; j++) {                                                 \
                T own = best[j];                                                                   \
                for (size_t k = 0; k < ROWS_AT_ONCE; k++) {                                        \
                    T value =                                                                      \
                        (T)AT(type, x, wki_min(top + k, s.rows - 1) * s.stride + s.first + j);     \
                    T tested = skip_nan ? own : value;                                             \
                    bool is_nan = tested != tested; /* NOLINT(misc-redundant-expression) */        \
                    T better =                                                                     \
                        greatest ? (value > own ? value : own) : (value < own ? value : own);      \
                    own = is_nan ? value : better;                                                 \
                }                                                                                  \
                best[j] = own;                                                                     \
            }                                                                                      \
        for (size_t j = 0; j < s.width; j++)                                                       \
            wki_put_result(&job, s.first + j,                                                      \
                           wki_type_is_float(type)                                                 \
                               ? (wk_number){.f64 = wki_plain_double((double)best[j])}             \
                               : (wk_number){.i64 = (int64_t)best[j]});                            \
    }

WKI_SIMD_BODY void find_extremes(wk_type type, strip s, bool greatest, bool skip_nan)
{
    const void *x = s.job->x;
    wki_segment_reduction job = *s.job;
    job.type = type;
#define INTEGERS(TYPE, T)                                                                          \
    case TYPE:                                                                                     \
        FIND_EXTREMES(T, wki_integer_at) break;
    // clang-format off
    switch (type) {
    INTEGERS(WK_U8, uint8_t) INTEGERS(WK_U16, uint16_t) INTEGERS(WK_U32, uint32_t)
    INTEGERS(WK_U64, uint64_t) INTEGERS(WK_I8, int8_t) INTEGERS(WK_I16, int16_t)
    INTEGERS(WK_I32, int32_t) INTEGERS(WK_I64, int64_t)
    case WK_F64: FIND_EXTREMES(double, wki_real_at) break;
    default: FIND_EXTREMES(float, wki_float_at)
    }
    // clang-format on
}

WKI_SIMD_BODY void find_positions(wk_type type, strip s)
{
    uint64_t keys[STRIP], positions[STRIP];
    const wki_key_order order = s.job->how.order;
    const void *x = s.job->x;
    memset(keys, 0xff, s.width * sizeof *keys);
    memset(positions, 0, s.width * sizeof *positions);
    for (size_t row = 0; row < s.rows; row++)
        for (size_t j = 0; j < s.width; j++) {
            uint64_t key = wki_key_at(WKI_KEY_CLASS(type), &order, x, row * s.stride + s.first + j);
            positions[j] = key < keys[j] ? row : positions[j];
            keys[j] = key < keys[j] ? key : keys[j];
        }
    for (size_t j = 0; j < s.width; j++)
        put_result(WKI_LEAST_KEY, s, j, (wki_partial){.best = {keys[j], positions[j]}});
}

WKI_SIMD_BODY void reduce_typed(wk_type type, strip s)
{
    bool skip_nan = wki_type_is_float(type) && s.job->how.skip_nan;
    if (s.job->op == WK_OP_MIN)
        find_extremes(type, s, false, skip_nan);
    else if (s.job->op == WK_OP_MAX)
        find_extremes(type, s, true, skip_nan);
    else if (s.job->how.kind == WKI_LEAST_KEY)
        find_positions(type, s);
    else if (wki_type_is_float(type))
        sum_floats(type, s);
    else
        sum_integers(type, s);
}

WKI_SIMD_BODY void reduce_strip(strip s)
{
#define TRY(TYPE)                                                                                  \
    if (s.job->type == (TYPE))                                                                     \
        reduce_typed(TYPE, s);
    WKI_EACH_TYPE(TRY)
}

WKI_SIMD_VARIANTS(reduce_strip, (strip s), (s));

typedef struct {
    const wki_segment_reduction *job;
    wki_simd simd;
} reducer;

static void reduce_part(void *context, int part, size_t begin, size_t end)
{
    (void)part;
    const reducer *r = context;
    const wki_segment_list *list = &r->job->list;
    for (size_t first = begin; first < end; first += STRIP)
        reduce_strip_variants[r->simd]((strip){r->job, first, wki_min(STRIP, end - first),
                                               list->row_length, list->segment_count});
}

wk_status wki_cpu_reduce_columns(wk_context *ctx, const wki_segment_reduction *job,
                                 wki_layout *scratch)
{
    if (!job->x || job->list.count == 0)
        return wki_cpu_reduce_segments(ctx, job, scratch);
    if (wki_planning(scratch))
        return WK_OK;
    size_t columns = job->list.segment_count;
    size_t threads = (size_t)wki_vector_threads(ctx, 4 * job->list.count);
    reducer r = {job, ctx->simd};
    wki_in_parts((int)wki_min(threads, wki_divide_up(columns, 16)), columns, reduce_part, &r);
    return WK_OK;
}
