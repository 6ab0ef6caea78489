/* The harness, with cases of the tests' own. Their work is a copy, which needs no kernel. */
#include "support/harness.h"
#include "bench/bench.h"

#include <math.h>
#include <string.h>
#include <time.h>

typedef struct {
    wk_bench_mode faulty_mode;
    uint64_t faulty_seed;
    enum { SOUND, FLIPS_A_BIT, WRITES_NOTHING, FAILS, LACKS_MEMORY } fault;
    long work_us, load_us;
    size_t greatest_size;
    int setups, teardowns, runs[WKI_BENCH_MODES];
} script;

static script plot;

static void take_us(long us)
{
    for (double end_ms = wki_now_ms() + 1e-3 * (double)us; wki_now_ms() < end_ms;)
        nanosleep(&(struct timespec){.tv_nsec = 1000 * us}, NULL);
}

static wk_status set_up(wk_trial *t)
{
    plot.setups++;
    plot.greatest_size = wki_max(plot.greatest_size, t->size);
    wk_status st = wk_trial_add_array(t, t->size, 1, WK_READ);
    if (st == WK_OK)
        st = wk_trial_add_array(t, t->size, 1, WK_WRITTEN);
    return st == WK_OK ? wk_trial_add_array(t, 1, 1, WK_READ | WK_WRITTEN) : st;
}

/* The first array is the same in every run, so only spoiling shows up an output left from before.
 */
static wk_status fill(wk_trial *t)
{
    memset(t->inputs[0], 7, t->size);
    *(uint8_t *)t->inputs[2] = (uint8_t)t->seed;
    return WK_OK;
}

static wk_status copy(wk_trial *t)
{
    bool due = t->mode == plot.faulty_mode && t->seed == plot.faulty_seed;
    plot.runs[t->mode]++;
    take_us(plot.work_us);
    if (due && plot.fault == FAILS)
        return wki_fail(t->context, WK_IO_ERROR, "the disk has gone");
    if (due && plot.fault == LACKS_MEMORY)
        return WK_OUT_OF_MEMORY;
    uint8_t counter = 0;
    assert_ok(wk_copy(t->context, &counter, t->arrays[2], 1));
    counter++;
    assert_ok(wk_copy(t->context, t->arrays[2], &counter, 1));
    if (!due || plot.fault != WRITES_NOTHING)
        assert_ok(wk_copy(t->context, t->arrays[1], t->arrays[0], t->size));
    if (due && plot.fault == FLIPS_A_BIT)
        assert_ok(wk_copy(t->context, (char *)t->arrays[1] + t->size - 1, &(uint8_t){6}, 1));
    return WK_OK;
}

static wk_status load(wk_trial *t)
{
    (void)t;
    take_us(plot.load_us);
    return WK_OK;
}

static int check(wk_trial *t)
{
    return memcmp(t->inputs[0], t->outputs[1], t->size) == 0 &&
           *(const uint8_t *)t->outputs[2] == (uint8_t)(t->seed + 1);
}

static void tear_down(wk_trial *t)
{
    (void)t;
    plot.teardowns++;
}

static const size_t SIZES[] = {1000, 10, 1000};
static const wk_case COPY = {.name = "test/copy",
                             .sizes = SIZES,
                             .size_count = WKI_COUNT_OF(SIZES),
                             .setup = set_up,
                             .fill = fill,
                             .serial = copy,
                             .parallel = copy,
                             .gpu = copy,
                             .load = load,
                             .check = check,
                             .teardown = tear_down};

static wk_bench *open_with(const wk_case *job, script story)
{
    wk_bench *bench = NULL;
    plot = story;
    assert_ok(wk_bench_open(ctx, &bench));
    assert_ok(wk_bench_add(bench, job, sizeof *job));
    return bench;
}

static void close_bench(wk_bench *bench)
{
    assert_int_equal(plot.setups, plot.teardowns);
    wk_bench_close(bench);
}

static wk_bench_mode last_mode(void)
{
    return on_gpu() ? WK_BENCH_KERNEL : WK_BENCH_PARALLEL;
}

static void every_mode_gets_a_warm_up_and_thirty_fresh_runs(void **state)
{
    (void)state;
    wk_bench *bench = open_with(&COPY, (script){0});
    assert_ok(wk_bench_run(bench));
    assert_int_equal(wk_bench_case(bench, 0)->size_count, 2);
    for (wk_bench_mode mode = 0; mode <= WK_BENCH_TRANSFERS; mode++) {
        const wk_measurement *m = wk_bench_measurement(bench, 0, 1, mode);
        bool runs = on_gpu() || mode < WK_BENCH_KERNEL;
        assert_ptr_equal(m, wk_bench_find(bench, "test/copy", 1000, mode));
        assert_int_equal(m->outcome, runs ? WK_MEASURED : WK_UNAVAILABLE);
        assert_int_equal(m->runs, runs ? 30 : 0);
        assert_int_equal(plot.runs[mode], runs && mode != WK_BENCH_TRANSFERS ? 62 : 0);
        assert_int_equal(m->low_ms <= m->median_ms && m->median_ms <= m->high_ms, runs);
        assert_int_equal(m->traffic_bytes == 2002, runs);
        assert_int_equal(m->verdict != WK_NO_VERDICT, runs && mode >= WK_BENCH_KERNEL);
        assert_true(isnan(m->joules));
    }
    close_bench(bench);
}

static void a_planted_wrong_answer_fails_the_benchmark(void **state)
{
    (void)state;
    for (wk_bench_mode mode = 0; mode <= last_mode(); mode++) {
        for (int trial = 0; trial < 4; trial++) {
            wk_bench *bench =
                open_with(&COPY, (script){.faulty_mode = mode,
                                          .faulty_seed = trial / 2 ? 30 : 0,
                                          .fault = trial % 2 ? FLIPS_A_BIT : WRITES_NOTHING});
            assert_refused(wk_bench_run(bench), WK_BAD_INPUT, "wrong answer: test/copy");
            const wk_measurement *m = wk_bench_measurement(bench, 0, 0, mode);
            assert_int_equal(m->outcome, WK_WRONG_ANSWER);
            assert_true(isnan(m->median_ms));
            assert_int_equal(wk_bench_measurement(bench, 0, 1, !mode)->outcome, WK_MEASURED);
            assert_non_null(strstr(wk_bench_case(bench, 0)->conclusion, "wrong answer"));
            close_bench(bench);
        }
    }
}

static void loading_counts_only_as_a_transfer(void **state)
{
    (void)state;
    wk_bench *bench = open_with(&COPY, (script){.work_us = 500, .load_us = 30000});
    assert_ok(wk_bench_set_sizes(bench, (size_t[]){10}, 1));
    assert_ok(wk_bench_set_runs(bench, 7));
    assert_ok(wk_bench_run(bench));
    for (wk_bench_mode mode = 0; mode <= last_mode(); mode++) {
        const wk_measurement *m = wk_bench_measurement(bench, 0, 0, mode);
        assert_true(m->low_ms >= 0.5 && m->low_ms < 30);
    }
    if (on_gpu())
        assert_true(wk_bench_measurement(bench, 0, 0, WK_BENCH_TRANSFERS)->low_ms >= 30.5);
    close_bench(bench);
}

static wk_status take_the_square(wk_trial *t)
{
    take_us((long)(t->size / 256 * (t->size / 256)));
    return copy(t);
}

static void a_hopeless_size_is_never_begun(void **state)
{
    (void)state;
    wk_case slow = COPY;
    slow.serial = slow.parallel = slow.gpu = take_the_square;
    slow.growth = 2;
    wk_bench *bench = open_with(&slow, (script){0});
    assert_ok(wk_bench_set_sizes(bench, (size_t[]){10000000, 100000000}, 2));
    assert_ok(wk_bench_set_budget(bench, 1));
    assert_ok(wk_bench_run(bench));
    assert_true(plot.greatest_size < 300000);
    for (size_t s = 0; s < 2; s++)
        for (wk_bench_mode mode = 0; mode <= last_mode(); mode++)
            assert_int_equal(wk_bench_measurement(bench, 0, s, mode)->outcome, WK_OVER_BUDGET);
    close_bench(bench);
}

static void a_short_budget_cuts_the_runs(void **state)
{
    (void)state;
    wk_bench *bench = open_with(&COPY, (script){.work_us = 1000});
    assert_ok(wk_bench_set_budget(bench, 0.001));
    assert_ok(wk_bench_run(bench));
    assert_int_equal(wk_bench_measurement(bench, 0, 0, last_mode())->runs, 6);
    assert_int_equal(wk_bench_measurement(bench, 0, 1, last_mode())->outcome, WK_OVER_BUDGET);
    close_bench(bench);
}

static void the_least_size_is_measured_whatever_the_budget(void **state)
{
    (void)state;
    wk_bench *bench = open_with(&COPY, (script){.work_us = 1000});
    assert_ok(wk_bench_set_sizes(bench, (size_t[]){20000, 40000}, 2));
    assert_ok(wk_bench_set_budget(bench, 0.001));
    assert_ok(wk_bench_run(bench));
    for (wk_bench_mode mode = 0; mode <= last_mode(); mode++) {
        assert_int_equal(wk_bench_measurement(bench, 0, 0, mode)->outcome, WK_MEASURED);
        assert_int_equal(wk_bench_measurement(bench, 0, 1, mode)->outcome, WK_OVER_BUDGET);
    }
    close_bench(bench);
}

static wk_status take_the_size(wk_trial *t)
{
    take_us((long)t->size);
    return copy(t);
}

static void slow_runs_are_fewer_and_the_slowest_are_left(void **state)
{
    (void)state;
    wk_case slow = COPY;
    slow.serial = take_the_size;
    slow.parallel = slow.gpu = NULL;
    wk_bench *bench = open_with(&slow, (script){0});
    assert_ok(wk_bench_set_sizes(bench, (size_t[]){20000, 300000, 4000000}, 3));
    assert_ok(wk_bench_set_budget(bench, 4));
    assert_ok(wk_bench_set_runs(bench, 6));
    /* The cheap case that comes later is not left out for the other's sake. */
    wk_case quick = COPY;
    quick.name = "test/quick";
    quick.max_size = 20000;
    assert_ok(wk_bench_add(bench, &quick, sizeof quick));
    assert_ok(wk_bench_run(bench));
    const wk_measurement *lone = wk_bench_measurement(bench, 0, 1, WK_BENCH_SERIAL);
    assert_int_equal(lone->runs, 1);
    assert_true(lone->median_ms >= 300 && lone->first_ms == lone->median_ms && isnan(lone->low_ms));
    assert_int_equal(wk_bench_measurement(bench, 0, 2, WK_BENCH_SERIAL)->outcome, WK_OVER_BUDGET);
    assert_int_equal(wk_bench_measurement(bench, 1, 0, last_mode())->runs, 6);
    close_bench(bench);
}

static void what_cannot_run_is_skipped_with_its_reason(void **state)
{
    (void)state;
    wk_case job = COPY;
    job.min_size = 5;
    job.serial = NULL;
    wk_bench *bench = open_with(&job, (script){0});
    assert_ok(wk_bench_set_sizes(bench, (size_t[]){4, 5, (size_t)1 << 50}, 3));
    assert_ok(wk_bench_set_budget(bench, 0));
    assert_ok(wk_bench_run(bench));
    const wk_bench_outcome want[] = {WK_OUT_OF_RANGE, WK_MEASURED, WK_NO_ROOM};
    for (size_t s = 0; s < 3; s++) {
        assert_int_equal(wk_bench_measurement(bench, 0, s, last_mode())->outcome, want[s]);
        assert_int_equal(wk_bench_measurement(bench, 0, s, 0)->outcome, WK_UNAVAILABLE);
    }
    close_bench(bench);

    bench = open_with(&COPY, (script){.faulty_seed = 3, .fault = LACKS_MEMORY});
    assert_ok(wk_bench_run(bench));
    assert_int_equal(wk_bench_measurement(bench, 0, 0, WK_BENCH_SERIAL)->outcome, WK_NO_ROOM);
    close_bench(bench);
}

static int stop_at_second_size(void *user, const char *phase, uint64_t done, uint64_t total)
{
    (void)user, (void)phase, (void)total;
    return done > (on_gpu() ? 2U : 1U);
}

static void a_failure_keeps_what_was_measured(void **state)
{
    (void)state;
    wk_bench *bench = open_with(&COPY, (script){.faulty_seed = 3, .fault = FAILS});
    assert_refused(wk_bench_run(bench), WK_IO_ERROR, "serial run of 10 items: the disk has gone");
    assert_int_equal(wk_bench_measurement(bench, 0, 0, last_mode())->outcome, WK_MEASURED);
    plot.fault = SOUND;
    assert_ok(wk_set_progress_callback(ctx, stop_at_second_size, NULL));
    assert_refused(wk_bench_run(bench), WK_CANCELLED, "test/copy");
    assert_ok(wk_set_progress_callback(ctx, NULL, NULL));
    assert_true(wk_bench_measurement(bench, 0, 0, WK_BENCH_SERIAL)->over_serial == 1);
    assert_int_equal(wk_bench_measurement(bench, 0, 1, WK_BENCH_SERIAL)->outcome, WK_NOT_RUN);
    close_bench(bench);
}

static void bad_cases_and_settings_are_refused(void **state)
{
    (void)state;
    wk_bench *bench = open_with(&COPY, (script){0});
    assert_refused(wk_bench_add(bench, &COPY, sizeof COPY), WK_BAD_ARGUMENT, "already");
    assert_refused(wk_bench_add(bench, &COPY, 8), WK_BAD_ARGUMENT, "sizeof");
    const char *const names[] = {NULL, "", "=SUM(A1)", "a,b", "a<b>", "-a"};
    const char *const abouts[] = {"two\nlines", "\x1B[2J", "\xC2\x9B", "\xFF", "\xED\xA0\x80"};
    wk_case job = COPY;
    for (size_t i = 0; i < WKI_COUNT_OF(names); i++) {
        job.name = names[i];
        assert_refused(wk_bench_add(bench, &job, sizeof job), WK_BAD_ARGUMENT, "name");
    }
    job.name = "other";
    for (size_t i = 0; i < WKI_COUNT_OF(abouts); i++) {
        job.about = abouts[i];
        assert_refused(wk_bench_add(bench, &job, sizeof job), WK_BAD_ARGUMENT, "one line");
    }
    job.check = NULL;
    assert_refused(wk_bench_add(bench, &job, sizeof job), WK_BAD_ARGUMENT, "needs check");
    assert_null(wk_bench_case(bench, 1));
    assert_refused(wk_bench_set_sizes(bench, (size_t[]){5, 0}, 2), WK_BAD_ARGUMENT, "is 0");
    assert_refused(wk_bench_set_runs(bench, 0), WK_BAD_ARGUMENT, "runs");
    assert_refused(wk_bench_set_budget(bench, NAN), WK_BAD_ARGUMENT, "budget");
    assert_refused(wk_bench_set_energy(bench, 0.1), WK_BAD_ARGUMENT, "window");
    assert_refused(wk_bench_set_device(bench, "gpu:x"), WK_BAD_ARGUMENT, "unknown device");
    assert_ok(wk_bench_set_device(bench, "gpu:999"));
    assert_refused(wk_bench_run(bench), WK_NO_DEVICE, "");
    close_bench(bench);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_mode_gets_a_warm_up_and_thirty_fresh_runs),
        cmocka_unit_test(a_planted_wrong_answer_fails_the_benchmark),
        cmocka_unit_test(loading_counts_only_as_a_transfer),
        cmocka_unit_test(a_hopeless_size_is_never_begun),
        cmocka_unit_test(the_least_size_is_measured_whatever_the_budget),
        cmocka_unit_test(a_short_budget_cuts_the_runs),
        cmocka_unit_test(slow_runs_are_fewer_and_the_slowest_are_left),
        cmocka_unit_test(what_cannot_run_is_skipped_with_its_reason),
        cmocka_unit_test(a_failure_keeps_what_was_measured),
        cmocka_unit_test(bad_cases_and_settings_are_refused),
    };
    return RUN_TESTS(argc, argv, tests);
}
