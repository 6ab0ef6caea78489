/* Top k and quantiles against a stable sort by qsort. */
#include "keys.h"

#include <float.h>
#include <sys/mman.h>

static void check_top_k(wk_type type, const void *keys, size_t rows, size_t length, size_t k)
{
    bool descending = random_below(2);
    void *want_keys = NULL;
    int64_t *want_positions = NULL;
    placed in = place(type, keys, rows * length);
    placed top = blank(type, rows * k, &want_keys);
    placed positions = blank(WK_I64, rows * k, &want_positions);
    size_t left_out = random_below(8);
    for (size_t row = 0; row < rows; row++) {
        const char *own = (const char *)keys + row * length * wk_type_size(type);
        size_t *order = stable_order(type, own, length, descending);
        for (size_t i = 0; i < k && left_out != 0; i++)
            copy_item(type, want_keys, row * k + i, own, order[i]);
        for (size_t i = 0; i < k && left_out != 1; i++)
            want_positions[row * k + i] = (int64_t)order[i];
        free(order);
    }
    assert_ok(wk_top_k(ctx, type, in.data, rows, length, k, left_out == 0 ? NULL : top.data,
                       left_out == 1 ? NULL : positions.data,
                       (descending ? WK_DESCENDING : 0) | (random_below(2) ? WK_NO_WAIT : 0)));
    expect(positions, want_positions);
    expect(top, want_keys);
    release(in, keys);
}

static void top_of_made_keys(wk_type type, pattern how, size_t rows, size_t length, size_t k)
{
    void *keys = make_keys(type, rows * length, how);
    check_top_k(type, keys, rows, length, k);
    free(keys);
}

static void top_of_short_rows(wk_type type, pattern how)
{
    size_t length = random_size(1100);
    top_of_made_keys(type, how, random_size(20), length, random_size(wki_min(length, 32)));
}

static void top_of_long_rows(wk_type type, pattern how)
{
    size_t rows = random_size(3);
    size_t length = 1000 + random_size(150000 / rows);
    top_of_made_keys(type, how, rows, length, random_size(wki_min(length / 4, 2100)));
}

static void hundreds_of_a_few_long_rows(wk_type type, pattern how)
{
    top_of_made_keys(type, random_below(2) ? how : SPREAD, random_size(2),
                     50000 + random_below(50000), 512 + random_below(500));
}

static void top_k_is_the_start_of_the_stable_sort(void **state)
{
    (void)state;
    for_cases(240, top_of_short_rows);
    for_cases(96, top_of_long_rows);
    top_of_made_keys(WK_F32, SPREAD, 1, size_of_tests() == SMALL_TESTS ? 140000 : 1000000, 100);
    for_cases(24, hundreds_of_a_few_long_rows);
}

static void most_of_a_row(wk_type type, pattern how)
{
    size_t length = random_size(5000);
    top_of_made_keys(type, how, random_size(5), length, length - random_below(length));
}

static void many_of_a_long_row(wk_type type, pattern how)
{
    top_of_made_keys(type, how, random_size(2), 70000 + random_below(9999),
                     8200 + random_below(9000));
}

static void k_may_be_large(void **state)
{
    (void)state;
    for_cases(48, most_of_a_row);
    for_cases(12, many_of_a_long_row);
}

/* With values, 32-bit positions, key_bits, a live count, and in place. */
static void check_limit(wk_type type, pattern how)
{
    bool is_live = random_below(3) == 0;
    size_t rows = is_live ? 1 : random_size(4);
    size_t length = 1 + random_size(20000);
    size_t count = rows * length;
    size_t limit = random_size(length - 1);
    size_t live = is_live ? random_size(length + 9) - 1 : length;
    size_t bytes = wk_type_size(type);
    unsigned key_bits = is_signed(type) ? 0 : (unsigned)random_below(8 * bytes);
    char *keys = make_keys(type, count, how);
    void *values = random_array(WK_U16, count, 16);
    void *compared = memcpy(must_alloc(count * bytes), keys, count * bytes);
    for (size_t i = 0; key_bits && i < count; i++)
        set_element(type, compared, i,
                    (uint64_t)element_of(type, keys, i) << (64 - key_bits) >> (64 - key_bits));

    bool in_place = random_below(3) == 0;
    void *want_keys = NULL, *want_values = NULL;
    uint32_t *want_order = NULL;
    placed in = place(type, keys, count), in_values = place(WK_U16, values, count);
    placed out = blank(type, count, &want_keys), out_values = blank(WK_U16, count, &want_values);
    placed positions = blank(WK_U32, rows * limit, &want_order);
    placed live_count = place(WK_U64, &live, 1);
    void *left_keys = memcpy(must_alloc(count * bytes), keys, count * bytes);
    void *left_values = memcpy(must_alloc(count * 2), values, count * 2);
    for (size_t row = 0; row < rows; row++) {
        size_t *order = stable_order(type, (char *)compared + row * length * bytes,
                                     wki_min(live, length), false);
        for (size_t i = 0; i < wki_min(limit, live); i++) {
            copy_item(type, in_place ? left_keys : want_keys, row * limit + i, keys,
                      row * length + order[i]);
            copy_item(WK_U16, in_place ? left_values : want_values, row * limit + i, values,
                      row * length + order[i]);
            want_order[row * limit + i] = (uint32_t)order[i];
        }
        free(order);
    }
    wk_sort_args args = {.type = type,
                         .count = count,
                         .keys = in.data,
                         .sorted_keys = in_place ? in.data : out.data,
                         .values = in_values.data,
                         .sorted_values = in_place ? in_values.data : out_values.data,
                         .value_size = 2,
                         .order = positions.data,
                         .order_type = WK_U32,
                         .key_bits = key_bits,
                         .row_length = is_live ? 0 : length,
                         .limit = limit,
                         .live_count = is_live ? live_count.data : NULL};
    assert_ok(wk_sort_with(ctx, &args, sizeof args));
    expect(positions, want_order);
    expect(out, want_keys), expect(out_values, want_values);
    expect(in, left_keys), expect(in_values, left_values);
    release(live_count, &live);
    free(keys), free(values), free(compared);
}

static void a_limit_goes_with_the_other_options(void **state)
{
    (void)state;
    for_cases(120, check_limit);
}

/* ---- Quantiles ---- */

static double plain_quantile(wk_type type, const void *x, const size_t *order, size_t count,
                             double q, bool skip_nan)
{
    size_t numbers = count;
    while (numbers > 0 && isnan(element_of(type, x, order[numbers - 1])))
        numbers--;
    if (numbers == 0 || (numbers < count && !skip_nan))
        return NAN;
    double at = q * (double)(numbers - 1), t = at - floor(at);
    double low = (double)element_of(type, x, order[(size_t)floor(at)]);
    double high = (double)element_of(type, x, order[(size_t)ceil(at)]);
    if (isinf(low) || isinf(high))
        return isinf(low) && high == -low ? NAN : isinf(low) ? low : high;
    return 0.0 + (t < 0.5 ? low + (high - low) * t : high - (high - low) * (1 - t));
}

static void check_quantiles(wk_type type, const void *x, size_t rows, size_t length,
                            const double *q, size_t q_count)
{
    bool skip_nan = random_below(4);
    double *want = NULL;
    placed in = place(type, x, rows * length);
    placed results = blank(WK_F64, rows * q_count, &want);
    for (size_t row = 0; row < rows; row++) {
        const char *own = (const char *)x + row * length * wk_type_size(type);
        size_t *order = stable_order(type, own, length, false);
        for (size_t j = 0; j < q_count; j++)
            want[row * q_count + j] = plain_quantile(type, own, order, length, q[j], skip_nan);
        free(order);
    }
    assert_ok(wk_quantiles(ctx, type, in.data, rows, length, q, q_count, results.data,
                           skip_nan ? WK_SKIP_NAN : 0));
    expect(results, want);
    release(in, x);
}

static void quantiles_of_made_keys(wk_type type, pattern how, size_t rows, size_t length,
                                   size_t q_count)
{
    static const double usual[] = {0, 1, 0.5, 0.25, 0.999, 1e-4};
    double q[300];
    for (size_t j = 0; j < q_count; j++)
        q[j] = random_below(2) ? usual[random_below(WKI_COUNT_OF(usual))]
                               : (double)random_below(1000000) / 1e6;
    void *x = make_keys(type, rows * length, how);
    check_quantiles(type, x, rows, length, q, q_count);
    free(x);
}

static void quantiles_of_middling_rows(wk_type type, pattern how)
{
    quantiles_of_made_keys(type, how, random_size(4), 128 + random_size(20000), random_size(4));
}

static void quantiles_of_long_rows(wk_type type, pattern how)
{
    quantiles_of_made_keys(type, how, random_size(2), 100001 + random_below(30000), 2);
}

static void quantiles_are_selected_exactly(void **state)
{
    (void)state;
    for_cases(144, quantiles_of_middling_rows);
    for_cases(32, quantiles_of_long_rows);
}

static void many_quantiles_or_short_rows(wk_type type, pattern how)
{
    quantiles_of_made_keys(type, how, random_size(30), random_size(600), random_size(300));
}

static void quantiles_are_read_from_a_sort(void **state)
{
    (void)state;
    for_cases(96, many_quantiles_or_short_rows);
}

/* The places of the first sample on the CPU, and of the only one on the GPU, hold outliers. */
static void a_sample_may_mislead(void **state)
{
    (void)state;
    enum { COUNT = 1 << 17, CPU_SAMPLE = 2048, GPU_SAMPLE = 8192, STRIDE = COUNT / CPU_SAMPLE };
    for (int sign = -1; sign <= 1; sign += 2) {
        double *x = make_keys(WK_F64, COUNT, SPREAD);
        for (size_t i = 0; i < GPU_SAMPLE; i++) {
            size_t at = on_gpu() ? wki_random(i) >> 47
                                 : i % CPU_SAMPLE * STRIDE + (wki_random(i % CPU_SAMPLE) >> 58);
            x[at] = sign * (1e9 + (double)i);
        }
        check_quantiles(WK_F64, x, 1, COUNT, (const double[]){0.5, 0.3}, 2);
        free(x);
    }
}

static void a_span_past_the_largest_double_is_interpolated(void **state)
{
    (void)state;
    double result = 1;
    assert_ok(wk_quantiles(ctx, WK_F64, (const double[]){DBL_MAX, -DBL_MAX}, 1, 2, &(double){0.5},
                           1, &result, 0));
    assert_true(result == 0);
}

static void bad_and_empty_requests(void **state)
{
    (void)state;
    float x[4] = {0}, top[4] = {0};
    double results[2] = {0};
    assert_ok(wk_top_k(ctx, WK_F32, x, 1, 4, 0, NULL, NULL, 0));
    assert_ok(wk_top_k(ctx, WK_F32, NULL, 3, 0, 0, NULL, NULL, 0));
    assert_ok(wk_top_k(ctx, WK_F32, NULL, 0, 4, 2, NULL, NULL, 0));
    assert_refused(wk_top_k(ctx, WK_F32, x, 1, 4, 5, top, NULL, 0), WK_BAD_ARGUMENT, "k is 5");
    assert_refused(wk_top_k(ctx, WK_F32, x, 1, 4, 2, x + 1, NULL, 0), WK_BAD_ARGUMENT, "overlap");
    assert_refused(wk_top_k(ctx, WK_F32, x, SIZE_MAX / 2, 4, 2, top, NULL, 0), WK_BAD_ARGUMENT,
                   "rows");
    assert_refused(wk_quantiles(ctx, WK_F32, x, 2, 0, &(double){0.5}, 1, results, 0), WK_BAD_INPUT,
                   "no values");
    assert_refused(wk_quantiles(ctx, WK_F32, x, 1, 4, &(double){NAN}, 1, results, 0),
                   WK_BAD_ARGUMENT, "q[0]");
    assert_refused(wk_quantiles(ctx, WK_F32, x, 1, 4, &(double){1.5}, 1, results, 0),
                   WK_BAD_ARGUMENT, "q[0]");
    assert_refused(wk_quantiles(ctx, WK_F32, x, 1, 4, results, 1, results, 0), WK_BAD_ARGUMENT,
                   "overlap");
    assert_ok(wk_quantiles(ctx, WK_F32, x, 1, 4, NULL, 0, NULL, 0));
}

static void top_k_needs_little_scratch(void **state)
{
    (void)state;
    static const size_t limits[] = {1, 2048, 100000, 1000000};
    for (size_t i = 0; i < WKI_COUNT_OF(limits); i++) {
        char somewhere = 0;
        size_t bytes = 0;
        wk_sort_args args = {.type = WK_F32,
                             .count = 1000000000,
                             .order = &somewhere,
                             .order_type = WK_I64,
                             .limit = limits[i]};
        assert_ok(wk_sort_with_scratch_bytes(ctx, &args, sizeof args,
                                             on_gpu() ? WK_DEVICE : WK_HOST, &bytes));
        assert_in_range(bytes, 1, 4 * args.count / 10 + 64 * WKI_MIB);
    }
}

/* Pages that are never written all share one of zeros, so on the CPU this takes no memory. */
static void counts_may_pass_32_bits(void **state)
{
    (void)state;
    if (size_of_tests() != LARGE_TESTS)
        skip();
    const size_t count = ((size_t)1 << 32) + 1000;
    uint8_t *x = mmap(NULL, count, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(x != MAP_FAILED);
    x[count - 7] = 9;
    x[5] = 3;
    void *keys = x;
    if (on_gpu()) {
        assert_ok(wk_alloc(ctx, WK_DEVICE, count, &keys));
        assert_ok(wk_copy(ctx, keys, x, count));
    }
    int64_t positions[3] = {0};
    assert_ok(wk_top_k(ctx, WK_U8, keys, 1, count, 3, NULL, positions, WK_DESCENDING));
    assert_memory_equal(positions, ((int64_t[]){(int64_t)count - 7, 5, 0}), sizeof positions);
    double results[2] = {0};
    assert_ok(wk_quantiles(ctx, WK_U8, keys, 1, count, (const double[]){1, 0.5}, 2, results, 0));
    assert_true(results[0] == 9 && results[1] == 0);
    wk_number found = {0};
    assert_ok(wk_reduce_rows(ctx, WK_U8, keys, 1, count, WK_OP_ARGMAX, &found, 0));
    assert_int_equal(found.i64, count - 7);
    if (on_gpu())
        assert_ok(wk_free(ctx, keys));
    munmap(x, count);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(top_k_is_the_start_of_the_stable_sort),
        cmocka_unit_test(k_may_be_large),
        cmocka_unit_test(a_limit_goes_with_the_other_options),
        cmocka_unit_test(quantiles_are_selected_exactly),
        cmocka_unit_test(quantiles_are_read_from_a_sort),
        cmocka_unit_test(a_sample_may_mislead),
        cmocka_unit_test(a_span_past_the_largest_double_is_interpolated),
        cmocka_unit_test(bad_and_empty_requests),
        cmocka_unit_test(top_k_needs_little_scratch),
        cmocka_unit_test(counts_may_pass_32_bits),
    };
    return RUN_TESTS(argc, argv, tests);
}
