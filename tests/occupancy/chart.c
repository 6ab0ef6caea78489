#include "support/harness.h"

#include "chart/scale.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double SIZES[] = {1e3, 1e5, 1e7, 1e9};
static const double FAST[] = {0.002, 0.02, NAN, 20};
static const double SLOW[] = {0, 0.5, 5, 50};
static const chart_series TWO[] = {{"<fast>", 4, SIZES, FAST, false},
                                   {"slow\033", 4, SIZES, SLOW, false}};
static const chart LOG_LOG = {.title = "A & B",
                              .x = {"keys", .logarithmic = true},
                              .y = {"ms", .logarithmic = true},
                              .series = TWO,
                              .series_count = 2};

static char *draw(const chart *c, bool as_svg)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    if (as_svg)
        chart_write_svg(out, c);
    else
        chart_print(out, c, 61, 16);
    fclose(out);
    return text;
}

static void logarithmic_axes_tick_at_powers(void **state)
{
    (void)state;
    scale x = scale_fit(&LOG_LOG, false, 8);
    scale y = scale_fit(&LOG_LOG, true, 5);
    assert_int_equal(x.tick_count, 7);
    assert_string_equal(x.labels[3], "1M");
    assert_true(fabs(scale_place(&x, 1e6) - 0.5) < 1e-12);
    assert_string_equal(y.labels[0], "0.001");
    assert_string_equal(y.labels[y.tick_count - 1], "100");
    assert_true(isnan(scale_place(&y, 0)));
}

static void series_are_told_apart_and_text_stays_text(void **state)
{
    (void)state;
    char *text = draw(&LOG_LOG, false);
    assert_non_null(strstr(text, "* <fast>   o slow?"));
    free(text);
    text = draw(&LOG_LOG, true);
    assert_non_null(strstr(text, "A &amp; B"));
    assert_null(strstr(text, "<fast>"));
    int points = 0;
    for (const char *at = text; (at = strstr(at, "<circle")); at++)
        points++;
    assert_int_equal(points, 6);
    free(text);
}

static void any_data_can_be_drawn(void **state)
{
    (void)state;
    const double ODD[] = {0, 1, -1, 1e-300, 1e300, -1e300, NAN, INFINITY, 3, 3.0000001};
    for (int round = 0; round < 2000; round++) {
        double values[6];
        for (int i = 0; i < 6; i++)
            values[i] = ODD[random_below(WKI_COUNT_OF(ODD))];
        chart_series series = {NULL, random_below(4), values, values + 3, random_below(2)};
        chart c = {.title = "",
                   .x = {"", .logarithmic = random_below(2), .binary = random_below(2)},
                   .y = {"", .logarithmic = random_below(2)},
                   .series = &series,
                   .series_count = 1};
        char *text = draw(&c, round % 2);
        assert_null(strstr(text, "nan"));
        free(text);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(logarithmic_axes_tick_at_powers),
        cmocka_unit_test(series_are_told_apart_and_text_stays_text),
        cmocka_unit_test(any_data_can_be_drawn),
    };
    return RUN_TESTS(argc, argv, tests);
}
