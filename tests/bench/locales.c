/* Reports and advice are the same bytes in a locale with a decimal comma and a dotless i. */
#include "bench/bench.h"
#include "support/harness.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char RESULTS[] =
    "{\"format\": \"warpkit-bench\", \"version\": 1, \"machine\": {\"gpu\": \"g\"}, \"cases\": [{"
    "\"name\": \"a\", \"unit\": \"keys\", \"measurements\": ["
#define RUN(mode, median, low, high)                                                               \
    "{\"size\": 1500, \"mode\": \"" mode "\", \"outcome\": \"measured\", \"runs\": 9, \"median\":" \
    " " #median ", \"low\": " #low ", \"high\": " #high                                            \
    ", \"watts\": 80.5, \"power\": [[0.5, 9.5]]}"
    RUN("serial", 4.5, 4.4, 4.6) "," RUN("parallel", 0.125, 0.12, 0.13) "," RUN(
        "kernel", 0.05, 0.049, 0.051) "," RUN("transfers", 2.5, 2.4, 2.6) "]}]}";

static char *all_the_words(void)
{
    wk_bench *bench = NULL;
    wk_output *output = NULL;
    assert_ok(wk_bench_open(ctx, &bench));
    assert_ok(wki_bench_parse(bench, "results", RESULTS, strlen(RESULTS)));
    assert_ok(wk_output_open_memory(ctx, &output));
    for (wk_bench_format format = 0; format <= WK_BENCH_JSON; format++)
        assert_ok(wk_bench_write(bench, format, output));
    wk_bench_close(bench);

    wk_occupancy *query = NULL;
    const wk_occupancy_result *result = NULL;
    assert_ok(wk_occupancy_open(ctx, &query));
    assert_ok(wk_occupancy_set_capability(query, "NVIDIA TITAN V"));
    assert_ok(wk_occupancy_set(query, WK_OCCUPANCY_DYNAMIC_SHARED, WK_NOT_STATED));
    assert_ok(wk_occupancy_compute(query, &result));
    const char *advice = wk_occupancy_advice(query, 0)->text;
    assert_ok(wk_output_write(output, advice, strlen(advice)));
    wk_occupancy_close(query);

    size_t count = 0;
    const char *bytes = wk_output_bytes(output, &count);
    char *text = strndup(bytes, count);
    wk_output_close(output);
    return text;
}

static void turkish_changes_nothing(void **state)
{
    (void)state;
    char folder[] = "/tmp/warpkit-locale-XXXXXX";
    char command[128];
    assert_non_null(mkdtemp(folder));
    snprintf(command, sizeof command, "localedef -i tr_TR -f UTF-8 %s/tr_TR.UTF-8", folder);
    setenv("LOCPATH", folder, 1);
    char *want = all_the_words();
    bool has_locale = system(command) == 0 && setlocale(LC_ALL, "tr_TR.UTF-8");
    char *got = all_the_words();
    bool has_comma = *localeconv()->decimal_point == ',';
    setlocale(LC_ALL, "C");
    assert_true(remove_tree(folder));
    assert_non_null(strstr(want, "2.5 times as fast"));
    assert_string_equal(got, want);
    free(got);
    free(want);
    if (!has_locale)
        skip();
    assert_true(has_comma);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(turkish_changes_nothing)};
    return RUN_TESTS(argc, argv, tests);
}
