/* wk_input_read and wk_output_write_array. */
#include "core/context.h"
#include "support/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static wk_input *input;
static const wk_array *array;

static void open_bytes(const char *name, const void *bytes, size_t count, const char *column)
{
    wk_input_close(input);
    assert_ok(wk_input_open(ctx, &input));
    assert_ok(wk_input_add_bytes(input, name, bytes, count));
    if (column)
        assert_ok(wk_input_add_column(input, column));
}

static wk_status read_text(const char *name, const char *text, const char *column)
{
    open_bytes(name, text, strlen(text), column);
    return wk_input_read(input, &array);
}

static double value_at(size_t i)
{
    if (array->type == WK_F64)
        return ((const double *)array->values)[i];
    return array->type == WK_I64 ? (double)((const int64_t *)array->values)[i]
                                 : (double)((const uint64_t *)array->values)[i];
}

static void numbers_as_people_write_them(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double value;
    } cases[] = {{"007", 7},
                 {"+3", 3},
                 {" -1.50 ", -1.5},
                 {"1e2", 100},
                 {".5", 0.5},
                 {"5.", 5},
                 {"1.5E-3", 1.5e-3},
                 {"1,5", 1.5},
                 {"2E\u22121", 0.2},
                 {"0,125", 0.125},
                 {"1,5E+03", 1500},
                 {"1,234.5", 1234.5},
                 {"1.234,5", 1234.5},
                 {"1 234,5", 1234.5},
                 {"1'234", 1234},
                 {"1,234,567", 1234567},
                 {"1.234.567", 1234567},
                 {"12,34,567", 1234567},
                 {"1\u202F234", 1234},
                 {"\u22123", -3},
                 {"(12.5)", -12.5},
                 {"12.5-", -12.5},
                 {"$-4", -4},
                 {"-$4", -4},
                 {"4,5 \u20AC", 4.5},
                 {"12%", 12},
                 {"1.234", 1.234},
                 {"-Infinity", -INFINITY},
                 {"0x10", 16}};
    for (size_t i = 0; i < WKI_COUNT_OF(cases); i++) {
        char lines[64]; /* the second shows that the first is not a row of several */
        snprintf(lines, sizeof lines, "%s\nNA\n", cases[i].text);
        assert_ok(read_text("a.txt", lines, NULL));
        if (array->count != 2 || !(value_at(0) == cases[i].value))
            fail_msg("%s was read as %g", cases[i].text, value_at(0));
    }
    static const char *const words[] = {"1e",  "1.2.3", "1,23,4", "12 34", "--1",      "0x",
                                        "1_0", "1 kg",  "+",      "e5",    "01,234.5", "1.2,3"};
    for (size_t i = 0; i < WKI_COUNT_OF(words); i++)
        assert_refused(read_text("a.txt", words[i], NULL), WK_BAD_INPUT, "is not a number");
}

static void the_type_is_the_narrowest_that_is_exact(void **state)
{
    (void)state;
    assert_ok(read_text("a.txt", "9007199254740993\n-9223372036854775808\n", NULL));
    assert_int_equal(array->type, WK_I64);
    assert_memory_equal(array->values, ((int64_t[]){9007199254740993, INT64_MIN}), 16);
    assert_ok(read_text("a.txt", "18446744073709551615\n0\n", NULL));
    assert_int_equal(array->type, WK_U64);
    assert_memory_equal(array->values, ((uint64_t[]){UINT64_MAX, 0}), 16);
    assert_ok(read_text("a.txt", "1\n2.5\n", NULL));
    assert_int_equal(array->type, WK_F64);
}

static void a_declared_type_is_kept_or_refused(void **state)
{
    (void)state;
    open_bytes("a.txt", "255\n12.0\n", 9, NULL);
    assert_ok(wk_input_set(input, "type", "u8"));
    assert_ok(wk_input_read(input, &array));
    assert_memory_equal(array->values, "\xFF\x0C", 2);
    assert_ok(wk_input_set(input, "type", "i8"));
    assert_refused(wk_input_read(input, &array), WK_BAD_INPUT, "line 1: \"255\" does not fit");
    assert_refused(wk_input_set(input, "type", "u7"), WK_BAD_ARGUMENT, "u7");
    assert_refused(wk_input_set(input, "colour", "red"), WK_BAD_ARGUMENT, "colour");
}

static void missing_cells_are_marked_and_nan_is_a_value(void **state)
{
    (void)state;
    assert_ok(read_text("a.csv", "k,v\na,1\nb,\n\nc,NA\nd,nan\ne\n", "v"));
    assert_int_equal(array->count, 5);
    assert_int_equal(array->missing_count, 3);
    assert_memory_equal(array->missing, "\0\1\1\0\1", 5);
    assert_true(value_at(0) == 1 && isnan(value_at(1)) && isnan(value_at(3)));
}

static void reals_agree_with_strtod(void **state)
{
    (void)state;
    enum { COUNT = 40000 };
    char *text = must_alloc(COUNT * 48);
    double *expected = must_alloc(COUNT * sizeof *expected);
    size_t used = 0;
    for (size_t i = 0; i < COUNT; i++) {
        double value = ldexp((double)(int64_t)next_random(), -(int)random_below(80));
        int length =
            sprintf(text + used, i % 4 ? "%.*f\n" : "%.*g\n", (int)random_below(19), value);
        expected[i] = strtod(text + used, NULL);
        used += (size_t)length;
    }
    for (int portable = 0; portable < 2; portable++) {
        wki_simd before = ctx->simd;
        ctx->simd = portable ? WKI_PORTABLE : before;
        assert_ok(read_text("a.txt", text, NULL));
        ctx->simd = before;
        assert_int_equal(array->count, COUNT);
        assert_memory_equal(array->values, expected, COUNT * sizeof *expected);
    }
    free(text);
    free(expected);
}

static void round_trip(wk_type type, wk_format format, const void *keys, size_t count)
{
    wk_output *output = NULL;
    assert_ok(wk_output_open_memory(ctx, &output));
    assert_ok(wk_output_write_array(output, format, type, keys, count));
    size_t size = 0;
    const void *bytes = wk_output_bytes(output, &size);
    open_bytes("keys", bytes, size, NULL);
    assert_ok(wk_input_set(input, "type", wk_type_name(type)));
    assert_ok(wk_input_set(input, "input-format", wk_format_name(format)));
    assert_ok(wk_input_read(input, &array));
    assert_int_equal(array->count, count);
    assert_memory_equal(array->values, keys, count * wk_type_size(type));
    wk_output_close(output);
}

static void every_type_reads_back_from_every_format(void **state)
{
    (void)state;
    enum { COUNT = 30000 };
    void *keys = must_alloc(COUNT * sizeof(uint64_t));
    for (wk_type type = WK_U8; type <= WK_F64; type++) {
        assert_ok(wk_generate(ctx, type, "any-bits", next_random(), keys, COUNT));
        /* Text keeps no NaN's payload. */
        for (size_t i = 0; i < COUNT && type == WK_F32; i++)
            ((float *)keys)[i] = isnan(((float *)keys)[i]) ? -0.0F : ((float *)keys)[i];
        for (size_t i = 0; i < COUNT && type == WK_F64; i++)
            ((double *)keys)[i] = isnan(((double *)keys)[i]) ? -0.0 : ((double *)keys)[i];
        for (wk_format format = WK_FORMAT_NPY; format <= WK_FORMAT_CSV; format++) {
            round_trip(type, format, keys, COUNT);
            round_trip(type, format, keys, random_below(3));
        }
    }
    free(keys);
}

static void fortran_order_becomes_c_order(void **state)
{
    (void)state;
    static const char file[] =
        "\x93NUMPY\1\0\x35\0{'descr':'|u1','fortran_order':True,'shape':(2,3)}  \n"
        "\1\4\2\5\3\6";
    open_bytes("a.npy", file, sizeof file - 1, NULL);
    assert_ok(wk_input_read(input, &array));
    assert_int_equal(array->dimensions, 2);
    assert_memory_equal(array->shape, ((size_t[]){2, 3}), 2 * sizeof(size_t));
    assert_memory_equal(array->values, "\1\2\3\4\5\6", 6);
}

static void numbers_print_short_and_exact(void **state)
{
    (void)state;
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0.1, "0.1"},    {1e6, "1000000"},
                 {1e22, "1e+22"}, {-0.0, "-0"},
                 {-NAN, "nan"},   {-2.2250738585072014e-308, "-2.2250738585072014e-308"}};
    char text[WK_NUMBER_TEXT_BYTES];
    for (size_t i = 0; i < WKI_COUNT_OF(cases); i++) {
        assert_int_equal(wk_number_text(WK_F64, &cases[i].value, text), strlen(cases[i].text));
        assert_string_equal(text, cases[i].text);
    }
}

static void published_tables_give_their_checks(void **state)
{
    (void)state;
    static const struct {
        const char *file, *column;
        size_t present;
        double sum;
    } checks[] = {
        {"tables/usgs_earthquakes_week.csv", "mag", 2120, 3401.7},
        {"tables/penguins_raw.csv", "Delta 13 C (o/oo)", 331, -8502.1625},
        {"tables/worldbank_population_bom.csv", "2016", 262, 78835762094},
        {"tables/smard_luxembourg_2024_01.csv", "Residuallast [MWh]", 2976, 389344.5},
    };
    for (size_t i = 0; i < WKI_COUNT_OF(checks); i++) {
        wk_input_close(input);
        assert_ok(wk_input_open(ctx, &input));
        assert_ok(wk_input_add_file(input, outside_file(checks[i].file)));
        assert_ok(wk_input_add_column(input, checks[i].column));
        assert_ok(wk_input_read(input, &array));
        assert_int_equal(array->count - array->missing_count, checks[i].present);
        double sum = 0;
        for (size_t row = 0; row < array->count; row++)
            sum += array->missing && array->missing[row] ? 0 : value_at(row);
        assert_true(fabs(sum - checks[i].sum) <= 1e-6);
    }
}

static int close_input(void **state)
{
    (void)state;
    wk_input_close(input);
    input = NULL;
    return 0;
}

#define TEST(name) cmocka_unit_test_teardown(name, close_input)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(numbers_as_people_write_them),
        TEST(the_type_is_the_narrowest_that_is_exact),
        TEST(a_declared_type_is_kept_or_refused),
        TEST(missing_cells_are_marked_and_nan_is_a_value),
        TEST(reals_agree_with_strtod),
        TEST(every_type_reads_back_from_every_format),
        TEST(fortran_order_becomes_c_order),
        TEST(numbers_print_short_and_exact),
        TEST(published_tables_give_their_checks),
    };
    return RUN_TESTS(argc, argv, tests);
}
