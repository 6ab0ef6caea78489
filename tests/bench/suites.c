/* The library's own cases: they cover its tables, pass their checks, and those checks can fail. */
#include "bench/trial.h"
#include "support/harness.h"

#include <stdio.h>

static wk_bench *open_both_suites(const size_t *sizes, size_t count)
{
    wk_bench *bench = NULL;
    assert_ok(wk_bench_open(ctx, &bench));
    assert_ok(wk_bench_add_suite(bench, NULL, NULL));
    assert_ok(wk_bench_add_suite(bench, "classic", NULL));
    assert_ok(wk_bench_set_sizes(bench, sizes, count));
    assert_ok(wk_bench_set_runs(bench, 1));
    assert_ok(wk_bench_set_budget(bench, 0));
    return bench;
}

static void expect_case(const wk_bench *bench, const char *group, const char *variant)
{
    char name[96];
    snprintf(name, sizeof name, "%s/%s", group, variant);
    if (!wki_bench_named(bench, name))
        fail_msg("there is no case %s", name);
}

static void every_variant_has_a_case(void **state)
{
    (void)state;
    wk_bench *bench = open_both_suites(NULL, 0);
    for (int i = 0; wk_sort_algorithm(i); i++)
        expect_case(bench, "sort", wk_sort_algorithm(i)->name);
    for (int i = 0; wk_merge_algorithm(i); i++)
        expect_case(bench, "merge", wk_merge_algorithm(i)->name);
    for (int i = 0; wk_integral_variant(i, NULL); i++)
        expect_case(bench, "integrate/trapezoid", wk_integral_variant(i, NULL));
    for (int i = 0; wk_graph_dfs_variant(i, NULL); i++)
        expect_case(bench, "graph/dfs", wk_graph_dfs_variant(i, NULL));
    for (int i = 0; wk_flow_variant(i, NULL); i++)
        expect_case(bench, "flow", wk_flow_variant(i, NULL));
    wk_bench_close(bench);
}

static void every_case_is_right_at_awkward_sizes(void **state)
{
    (void)state;
    if (under_racecheck())
        skip(); /* the cases include the recursive sorts */
    const size_t sizes[] = {1, 2, 3, 64, 257, 1000 + random_below(1000)};
    wk_bench *bench = open_both_suites(sizes, WKI_COUNT_OF(sizes));
    assert_ok(wk_bench_run(bench));
    for (size_t i = 0; wk_bench_case(bench, i); i++)
        for (wk_bench_mode mode = 0; mode < (on_gpu() ? WKI_BENCH_MODES : WK_BENCH_KERNEL); mode++)
            assert_int_equal(wk_bench_measurement(bench, i, WKI_COUNT_OF(sizes) - 1, mode)->outcome,
                             wki_case_work(&bench->cases[i]->job, mode) ? WK_MEASURED
                                                                        : WK_UNAVAILABLE);
    wk_bench_close(bench);
}

/* What the CPU ran is what the library says it ran last. */
static void a_sort_is_timed_under_its_own_name(void **state)
{
    (void)state;
    wk_bench *bench = open_both_suites(NULL, 0);
    for (int i = 0; wk_sort_algorithm(i + 1); i++) {
        char name[96];
        snprintf(name, sizeof name, "classic/sort/%s", wk_sort_algorithm(i)->name);
        const wk_case *job = &wki_bench_named(bench, name)->job;
        for (wk_bench_mode mode = 0; mode < WK_BENCH_KERNEL && wki_case_work(job, mode); mode++) {
            wki_trial trial;
            wki_lap lap;
            wk_context *cpu = NULL;
            assert_ok(wk_open(&cpu, "cpu"));
            assert_ok(wki_trial_open(&trial, job, cpu, cpu, mode, 1000));
            assert_ok(wki_trial_run(&trial, 1, &lap));
            assert_string_equal(wk_last_method(cpu), wk_sort_algorithm(i)->name);
            wki_trial_close(&trial);
            wk_close(cpu);
        }
    }
    wk_bench_close(bench);
}

static wk_status do_nothing(wk_trial *t)
{
    (void)t;
    return WK_OK;
}

static wk_trial_step *true_work;

/* Changes four bytes early in the last array that the work wrote, by a little. */
static wk_status work_and_slip(wk_trial *t)
{
    wk_status st = true_work(t);
    int last = WK_TRIAL_ARRAYS - 1;
    while (last >= 0 && !t->outputs[last])
        last--;
    if (last < 0)
        return WK_OUT_OF_MEMORY;
    uint32_t word = 0;
    assert_ok(wk_copy(t->context, &word, t->arrays[last], sizeof word));
    word ^= 1;
    assert_ok(wk_copy(t->context, t->arrays[last], &word, sizeof word));
    return st;
}

static void every_check_catches_a_wrong_answer(void **state)
{
    (void)state;
    if (under_racecheck())
        skip(); /* the cases include the recursive sorts */
    wk_bench_mode mode = on_gpu() ? WK_BENCH_KERNEL : WK_BENCH_SERIAL;
    wk_bench *all = open_both_suites(NULL, 0);
    size_t slips_caught = 0;
    for (size_t i = 0; i < 2 * all->case_count; i++) {
        wk_case job = all->cases[i / 2]->job;
        true_work = on_gpu() ? job.gpu : job.serial;
        job.serial = job.parallel = job.gpu = NULL;
        *(on_gpu() ? &job.gpu : &job.serial) = i % 2 ? work_and_slip : do_nothing;
        job.sizes = (size_t[]){300};
        job.size_count = 1;
        wk_bench *bench = NULL;
        assert_ok(wk_bench_open(ctx, &bench));
        assert_ok(wk_bench_add(bench, &job, sizeof job));
        wk_status st = wk_bench_run(bench);
        wk_bench_outcome outcome = wk_bench_measurement(bench, 0, 0, mode)->outcome;
        bool had_no_array = i % 2 && outcome == WK_NO_ROOM;
        if (!had_no_array && (st != WK_BAD_INPUT || outcome != WK_WRONG_ANSWER))
            fail_msg("%s passes with %s", job.name, i % 2 ? "a wrong bit" : "no work done");
        slips_caught += i % 2 && !had_no_array;
        wk_bench_close(bench);
    }
    assert_true(slips_caught >= 40);
    wk_bench_close(all);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_variant_has_a_case),
        cmocka_unit_test(every_case_is_right_at_awkward_sizes),
        cmocka_unit_test(a_sort_is_timed_under_its_own_name),
        cmocka_unit_test(every_check_catches_a_wrong_answer),
    };
    return RUN_TESTS(argc, argv, tests);
}
