/* Every OpenCL kernel, on little data, against the CPU's bytes: few enough steps for a simulator,
 * and for devices that lack something, which must refuse just what they cannot do exactly. */
#include "flow/cases.h"
#include "support/pretend.h"

#include <stdlib.h>
#include <string.h>

/* Over two tiles of the sort and of the scan, with work-groups of 32 or 64. */
enum { COUNT = 2400, WHOLE_TILES_COUNT = 4096, LONG_COUNT = 9000, OUTPUTS = 4, SEGMENTS = 5 };

static const int32_t OFFSETS[SEGMENTS + 1] = {3, 10, 10, 140, 2300, 2390};

typedef struct {
    wk_type type;
    int form;
    uint64_t x[LONG_COUNT], y[LONG_COUNT];
} input;

typedef wk_status call(wk_context *on, const input *in, uint64_t (*out)[LONG_COUNT]);

static void check(call *run, wk_type type, const char *shape, int form, unsigned needs)
{
    input *in = must_alloc(sizeof *in);
    uint64_t(*out)[LONG_COUNT] = calloc(2 * OUTPUTS, sizeof *out);
    wk_context *cpu = NULL;
    assert_int_equal(wk_open(&cpu, "cpu"), WK_OK);
    *in = (input){.type = type, .form = form};
    assert_int_equal(wk_generate(cpu, type, shape, next_random(), in->x, LONG_COUNT), WK_OK);
    assert_int_equal(wk_generate(cpu, type, shape, next_random(), in->y, LONG_COUNT), WK_OK);
    wk_status wanted = run(cpu, in, out);
    assert_int_not_equal(wanted, WK_BAD_ARGUMENT);
    bool lacks_doubles = needs & WKI_NEEDS_DOUBLES && pretends("no-doubles");
    if (lacks_doubles || (needs & ctx->gpu_lacks & WKI_NEEDS_SUBNORMALS)) {
        assert_refused(run(ctx, in, out + OUTPUTS), WK_BAD_ARGUMENT,
                       lacks_doubles ? "no double precision" : "flushes subnormal");
    } else {
        assert_refused(run(ctx, in, out + OUTPUTS), wanted, wanted ? wk_error(cpu) : "");
        if (wanted == WK_OK && memcmp(out, out + OUTPUTS, OUTPUTS * sizeof *out) != 0)
            fail_msg("form %d differs for %s", form, wk_type_name(type));
    }
    wk_close(cpu);
    free(out);
    free(in);
}

enum { DOUBLES = WKI_NEEDS_DOUBLES, BOTH = WKI_NEEDS_DOUBLES | WKI_NEEDS_SUBNORMALS };

/* ---- Sorts ---- */

enum { KEYS, PAIRS, KEYS_IN_TURN, ROWS, LONG_ROWS, SEGMENTED, ODD_VALUES, TOP, MERGE, RECORDS };

static wk_status sort(wk_context *on, const input *in, uint64_t (*out)[LONG_COUNT])
{
    wk_sort_args a = {.type = in->type, .count = COUNT, .sorted_keys = out[0]};
    if (in->form == PAIRS || in->form == ODD_VALUES || in->form == SEGMENTED) {
        a.values = a.sorted_values = memcpy(out[1], in->y, sizeof in->y);
        a.value_size = in->form == PAIRS ? 8 : 3;
    }
    /* Equal keys meet in one work-item, so their atomics are in order on any device. The tiles are
     * whole, since padding would not be. */
    for (size_t i = 0; in->form == KEYS_IN_TURN && i < WHOLE_TILES_COUNT; i++)
        ((uint8_t *)out[3])[i] = (uint8_t)(i * 37);
    a.keys = in->form == KEYS_IN_TURN ? out[3] : in->x;
    if (in->form >= KEYS_IN_TURN) {
        a.order = out[2];
        a.order_type = in->form == LONG_ROWS ? WK_I64 : WK_U32;
    }
    a.row_length = in->form == ROWS ? 24 : in->form == LONG_ROWS ? COUNT / 2 : 0;
    if (in->form == SEGMENTED) {
        a.offsets = OFFSETS;
        a.offset_type = WK_I32;
        a.segment_count = SEGMENTS;
    }
    a.limit = in->form == TOP ? 70 : 0;
    a.count = in->form == TOP ? 4000 : in->form == KEYS_IN_TURN ? WHOLE_TILES_COUNT : COUNT;
    if (in->form == RECORDS)
        return wk_sort_records(on, memcpy(out[0], in->x, sizeof in->x), 300, 11,
                               (wk_field[]){{1, WK_U8, 0}, {3, in->type, WK_DESCENDING}}, 2, 0);
    wk_status st = wk_sort_with(on, &a, sizeof a);
    if (st == WK_OK && in->form == MERGE)
        st = wk_merge(on, in->type, out[0], 300, out[0], 500, out[1], WK_CHECK_SORTED);
    return st;
}

static void sorts(void **state)
{
    (void)state;
    check(sort, WK_F64, "any-bits", KEYS, 0);
    check(sort, WK_I16, "zipf", PAIRS, 0);
    check(sort, WK_F32, "any-bits", ROWS, 0);
    check(sort, WK_BF16, "normal", LONG_ROWS, 0);
    check(sort, WK_U8, "uniform", SEGMENTED, 0);
    check(sort, WK_U8, "uniform", ODD_VALUES, 0);
    check(sort, WK_U8, "uniform", KEYS_IN_TURN, 0);
    check(sort, WK_F32, "zipf", TOP, 0);
    check(sort, WK_U8, "uniform", MERGE, 0);
    check(sort, WK_F16, "any-bits", RECORDS, 0);
}

/* ---- Vectors ---- */

enum { ADD, SUM, DOT, ARGMIN, SCAN, CHECKED_SCAN, HISTOGRAM };

static wk_status vector(wk_context *on, const input *in, uint64_t (*out)[LONG_COUNT])
{
    switch (in->form) {
    case ADD:
        return wk_axpy_into(on, in->type, -3, in->x, in->y, out[0], 300);
    case SUM:
        return wk_sum(on, in->type, in->x, LONG_COUNT, (wk_number *)out[0], 0);
    case DOT:
        return wk_dot(on, in->type, in->x, in->y, COUNT, (wk_number *)out[0], 0);
    case ARGMIN:
        return wk_argmin(on, in->type, in->x, COUNT, (int64_t *)out[0], WK_SKIP_NAN);
    case HISTOGRAM:
        return wk_histogram(on, in->type, in->x, COUNT, -1, 1, 50, out[0]);
    default:
        return wk_scan(on, in->type, in->x, out[0], LONG_COUNT,
                       in->form == SCAN ? WK_EXCLUSIVE : WK_NO_WRAP);
    }
}

static void vectors(void **state)
{
    (void)state;
    check(vector, WK_I16, "uniform", ADD, 0);
    check(vector, WK_F32, "any-bits", ADD, WKI_NEEDS_SUBNORMALS);
    check(vector, WK_F64, "normal", ADD, DOUBLES);
    check(vector, WK_F32, "lognormal", SUM, BOTH);
    check(vector, WK_I32, "uniform", SUM, 0);
    check(vector, WK_I64, "uniform", DOT, 0);
    check(vector, WK_F64, "any-bits", ARGMIN, 0);
    check(vector, WK_F64, "normal", SCAN, DOUBLES);
    check(vector, WK_U32, "uniform", SCAN, 0);
    check(vector, WK_U32, "zipf", CHECKED_SCAN, 0);
    check(vector, WK_F16, "normal", HISTOGRAM, DOUBLES);
}

/* ---- Segments, groups and selection ---- */

enum { SUMS, GREATEST, SCANS, UNIQUE, BY_KEY, MEDIAN, SEARCH };

static wk_status group(wk_context *on, const input *in, uint64_t (*out)[LONG_COUNT])
{
    uint8_t keys[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        keys[i] = i % 3 ? 0 : (uint8_t)(i % 37);
    size_t *count = (size_t *)&out[0][LONG_COUNT - 1];
    switch (in->form) {
    case SCANS:
        return wk_scan_segments(on, in->type, in->x, out[0], COUNT, WK_I32, OFFSETS, SEGMENTS, 0);
    case UNIQUE:
        return wk_unique(on, WK_U8, keys, COUNT, out[0], (int64_t *)out[1], (int64_t *)out[2],
                         (int64_t *)out[3], count, 0);
    case BY_KEY:
        return wk_reduce_by_key(on, WK_U8, keys, in->type, in->x, COUNT, WK_OP_SUM, out[0],
                                (wk_number *)out[1], count, 0);
    case MEDIAN:
        return wk_quantiles(on, in->type, in->x, 3, 20, &(double){0.5}, 1, (double *)out[0], 0);
    case SEARCH:
        return wk_search_sorted(on, WK_I32, OFFSETS, SEGMENTS, in->x, 99, (int64_t *)out[0], 0);
    default:
        return wk_reduce_segments(on, in->type, in->x, COUNT, WK_I32, OFFSETS, SEGMENTS,
                                  in->form == SUMS ? WK_OP_SUM : WK_OP_MAX, (wk_number *)out[0], 0);
    }
}

static void groups(void **state)
{
    (void)state;
    check(group, WK_F64, "normal", SUMS, DOUBLES);
    check(group, WK_I16, "uniform", SUMS, 0);
    check(group, WK_I64, "uniform", GREATEST, 0);
    check(group, WK_F32, "normal", SCANS, BOTH);
    check(group, WK_U8, "uniform", UNIQUE, 0);
    check(group, WK_F64, "lognormal", BY_KEY, DOUBLES);
    check(group, WK_U8, "uniform", MEDIAN, DOUBLES);
    check(group, WK_I32, "zipf", SEARCH, 0);
}

/* ---- Integrals ---- */

enum { SWEEP = WK_RULE_QMC + 1 };

static wk_status integrate(wk_context *on, const input *in, uint64_t (*out)[LONG_COUNT])
{
    wk_integral *integral = NULL;
    assert_int_equal(wk_integral_open(on, &integral), WK_OK);
    assert_int_equal(wk_integral_over(integral, "x", 0, 2), WK_OK);
    assert_int_equal(wk_integral_set_parameter(integral, "a", 3), WK_OK);
    assert_int_equal(wk_integral_set_formula(integral, "1/(a+x^2)"), WK_OK);
    wk_status st = WK_OK;
    double values[200];
    for (size_t i = 0; i < WKI_COUNT_OF(values); i++)
        values[i] = 2 + (double)i / 64;
    if (in->form == SWEEP) {
        st = wk_integrate_sweep(integral, &(wk_parameter_values){"a", values}, 1,
                                WKI_COUNT_OF(values), (double *)out[0], (double *)out[1], NULL);
    } else {
        assert_int_equal(wk_integral_set_rule(integral, (wk_rule)in->form), WK_OK);
        assert_int_equal(wk_integral_set_precision(integral, in->type), WK_OK);
        if (in->form != WK_RULE_ADAPTIVE)
            assert_int_equal(wk_integral_set_count(integral, LONG_COUNT), WK_OK);
        st = wk_integrate(integral, (double *)out[0]);
    }
    wk_integral_close(integral);
    return st;
}

static void integrals(void **state)
{
    (void)state;
    check(integrate, WK_F32, "normal", WK_RULE_SIMPSON, BOTH);
    check(integrate, WK_F64, "normal", WK_RULE_QMC, DOUBLES);
    check(integrate, WK_F64, "normal", WK_RULE_ADAPTIVE, DOUBLES);
    check(integrate, WK_F64, "normal", SWEEP, DOUBLES);
}

/* ---- Flows ---- */

static void *after_steps(const flow_case *c, flow_way way, double *mass, size_t *bytes)
{
    wk_flow *flow = start_case(c, way);
    assert_int_equal(wk_flow_run(flow, 4, NULL), WK_OK);
    assert_int_equal(wk_flow_sample(flow), WK_OK);
    *mass = wk_flow_describe(flow)->mass + wk_flow_describe(flow)->average;
    void *populations = populations_of(flow, NULL, bytes);
    wk_flow_close(flow);
    return populations;
}

static void flows(void **state)
{
    (void)state;
    wk_context *cpu = NULL;
    assert_int_equal(wk_open(&cpu, "cpu"), WK_OK);
    for (int round = 0; round < 8; round++) {
        flow_case c = round % 4 == 3 ? random_rich_case(7, 7, 7) : random_rich_case(16, 12, 1);
        c.precision = round % 2 || round == 2 ? WK_FLOW_F32 : WK_FLOW_F16;
        c.smagorinsky = round % 3 ? 0.1 : 0;
        flow_way way = {.variant = round == 2 ? "four-kernels" : NULL,
                        .in_place = round == 5,
                        .tuning = {.walk = round == 0 || round >= 6 ? IN_STRIPS : ANY_WALK},
                        .statistics = true};
        double masses[2];
        size_t bytes = 0;
        void *got = after_steps(&c, way, &masses[0], &bytes);
        way.context = cpu;
        void *want = after_steps(&c, way, &masses[1], &bytes);
        assert_memory_equal(got, want, bytes);
        if (masses[0] != masses[1])
            fail_msg("round %d: %.17g, not %.17g", round, masses[0], masses[1]);
        free(got);
        free(want);
    }
    wk_close(cpu);

    wk_flow *flow = NULL;
    assert_ok(wk_flow_open(ctx, 8, 8, 1, &flow));
    assert_ok(wk_flow_set_precision(flow, WK_FLOW_F64));
    bool lacks = pretends("no-doubles");
    assert_refused(wk_flow_start(flow), lacks ? WK_BAD_ARGUMENT : WK_OK, lacks ? "f64" : "");
    wk_flow_close(flow);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sorts), cmocka_unit_test(vectors),
                                       cmocka_unit_test(groups), cmocka_unit_test(integrals),
                                       cmocka_unit_test(flows)};
    return RUN_TESTS(argc, argv, tests);
}
