/* Puts a job of your own through warpkit's benchmark: the running balance of an account.
 * Usage: example_bench [RESULTS.json [SIZE...]]
 * Then `warpkit bench --show RESULTS.json --html report.html` draws the report. */
#include <warpkit.h>

#include <stdio.h>
#include <stdlib.h>

enum { PAYMENTS, BALANCES };

static wk_status set_up(wk_trial *t)
{
    wk_status st = wk_trial_add_array(t, t->size, sizeof(uint32_t), WK_READ);
    return st == WK_OK ? wk_trial_add_array(t, t->size, sizeof(uint32_t), WK_WRITTEN) : st;
}

static wk_status fill(wk_trial *t)
{
    return wk_generate(t->helper, WK_U32, "below-1000", t->seed, t->inputs[PAYMENTS], t->size);
}

static wk_status by_a_loop(wk_trial *t)
{
    const uint32_t *payments = t->arrays[PAYMENTS];
    uint32_t *balances = t->arrays[BALANCES];
    uint32_t balance = 0;
    for (size_t i = 0; i < t->size; i++)
        balances[i] = balance += payments[i];
    return WK_OK;
}

/* On the GPU the arrays are device memory, so a function of yours could launch a kernel on them. */
static wk_status by_a_scan(wk_trial *t)
{
    return wk_scan(t->context, WK_U32, t->arrays[PAYMENTS], t->arrays[BALANCES], t->size, 0);
}

static int check(wk_trial *t)
{
    const uint32_t *payments = t->inputs[PAYMENTS];
    const uint32_t *balances = t->outputs[BALANCES];
    for (size_t i = 0; i < t->size; i++)
        if (balances[i] != (i ? balances[i - 1] : 0) + payments[i])
            return 0;
    return 1;
}

static wk_status write_to(wk_context *ctx, const wk_bench *bench, wk_bench_format format,
                          const char *path)
{
    wk_output *output = NULL;
    wk_status st = wk_output_open(ctx, path, &output);
    if (st == WK_OK)
        st = wk_bench_write(bench, format, output);
    if (st == WK_OK)
        st = wk_output_commit(output);
    wk_output_close(output);
    return st;
}

int main(int argc, char **argv)
{
    size_t sizes[WK_MAX_BENCH_SIZES];
    wk_case balance = {.name = "account/balance",
                       .about = "the balance after each payment",
                       .unit = "payments",
                       .sizes = sizes,
                       .setup = set_up,
                       .fill = fill,
                       .serial = by_a_loop,
                       .parallel = by_a_scan,
                       .gpu = by_a_scan,
                       .check = check};
    for (int i = 2; i < argc && balance.size_count < WK_MAX_BENCH_SIZES; i++)
        sizes[balance.size_count++] = (size_t)strtoull(argv[i], NULL, 10);

    wk_context *ctx = NULL;
    wk_bench *bench = NULL;
    wk_status st = wk_open(&ctx, "auto");
    if (st == WK_OK)
        st = wk_bench_open(ctx, &bench);
    if (st == WK_OK)
        st = wk_bench_add(bench, &balance, sizeof balance);
    if (st == WK_OK)
        st = wk_bench_set_budget(bench, 10);
    if (st == WK_OK)
        st = wk_bench_run(bench);
    if (st == WK_OK)
        st = write_to(ctx, bench, WK_BENCH_TABLE, "-");
    if (st == WK_OK && argc > 1)
        st = write_to(ctx, bench, WK_BENCH_JSON, argv[1]);
    if (st != WK_OK)
        fprintf(stderr, "%s\n", wk_error(ctx));
    wk_bench_close(bench);
    wk_close(ctx);
    return st == WK_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
