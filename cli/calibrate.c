#include "cli.h"

#include <math.h>
#include <stdio.h>

static const wk_memory KINDS[] = {WK_HOST, WK_PINNED, WK_DEVICE};
enum { KIND_COUNT = 3, SHOWN_SIZE = 1000000, MOST_SIZE = 1000000000, STEPS_A_DECADE = 20 };

typedef struct {
    const char *name, *unit;
    double cpu_ms, gpu_ms;        /* for SHOWN_SIZE in host memory */
    double wins_from[KIND_COUNT]; /* to two digits; NaN if it does not win at MOST_SIZE */
} row;

static wk_status fill_row(wk_context *ctx, row *r)
{
    const wk_placement *p = NULL;
    wk_status st = WK_OK;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        r->wins_from[kind] = NAN;
        for (int step = 9 * STEPS_A_DECADE; step >= 2 * STEPS_A_DECADE && st == WK_OK; step--) {
            double digit = pow(10, floor((double)step / STEPS_A_DECADE) - 1);
            double size = digit * round(pow(10, (double)step / STEPS_A_DECADE) / digit);
            st = wk_predict(ctx, r->name, (size_t)size, KINDS[kind], &p);
            if (st != WK_OK || !p->on_gpu)
                break;
            r->wins_from[kind] = size;
        }
    }
    if (st == WK_OK)
        st = wk_predict(ctx, r->name, SHOWN_SIZE, WK_HOST, &p);
    r->cpu_ms = st == WK_OK ? p->cpu_ms : NAN;
    r->gpu_ms = st == WK_OK ? p->gpu_ms : NAN;
    return st;
}

static void print_head(cli_run *run, const wk_calibration_info *info)
{
    if (info->state == WK_CALIBRATION_IN_USE)
        cli_print(run, "model  %s\n", info->path);
    else
        cli_print(run, "model  built in, since %s: run warpkit calibrate\n", info->problem);
    cli_print(run, "cpu    %s, %d thread%s\n", info->cpu, info->threads,
              info->threads == 1 ? "" : "s");
    cli_print(run, "gpu    %s\n",
              *info->gpu ? info->gpu : "none was measured; its figures are built in");
    cli_print(run, "start  %.0f ms, to start and end the GPU\n\n", info->cuda_start_ms);
    cli_print(run, "%-32s%23s%40s\n", "", "a million, in ms",
              "size from which the GPU wins, in memory");
    cli_print(run, "%-21s %-10s %11s %10s %13s %12s %12s\n", "work", "of", "CPU", "GPU", "ordinary",
              "pinned", "on the GPU");
}

static void print_row(cli_run *run, const row *r)
{
    cli_print(run, "%-21s %-10s %11.3f %10.3f ", r->name, r->unit, r->cpu_ms, r->gpu_ms);
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        if (isnan(r->wins_from[kind]))
            cli_print(run, " %12s", "never");
        else
            cli_print(run, " %12.0f", r->wins_from[kind]);
    }
    cli_print(run, "\n");
}

static json_t *row_as_json(const row *r)
{
    return json_pack("{ss ss si so so s{so so so}}", "name", r->name, "unit", r->unit, "size",
                     SHOWN_SIZE, "cpu_ms", cli_json_real(r->cpu_ms), "gpu_ms",
                     cli_json_real(r->gpu_ms), "gpu_wins_from", "host",
                     cli_json_real(r->wins_from[0]), "pinned", cli_json_real(r->wins_from[1]),
                     "device", cli_json_real(r->wins_from[2]));
}

static json_t *head_as_json(const wk_calibration_info *info)
{
    static const char *const STATES[] = {"in use", "absent", "stale", "damaged"};
    return json_pack("{ss so so so si so so s[]}", "state", STATES[info->state], "problem",
                     cli_json_text(*info->problem ? info->problem : NULL), "path",
                     cli_json_text(*info->path ? info->path : NULL), "cpu",
                     cli_json_text(info->cpu), "threads", info->threads, "gpu",
                     cli_json_text(*info->gpu ? info->gpu : NULL), "cuda_start_ms",
                     cli_json_real(info->cuda_start_ms), "work");
}

static int show(cli_run *run)
{
    const wk_calibration_info *info = wk_calibration_describe(run->ctx);
    if (!info)
        return cli_fail("out of memory");
    json_t *all = run->json ? head_as_json(info) : NULL;
    if (!run->json)
        print_head(run, info);
    wk_status st = WK_OK;
    row r;
    for (int i = 0; st == WK_OK && (r.name = wk_work(i, &r.unit)); i++) {
        st = fill_row(run->ctx, &r);
        if (run->json)
            json_array_append_new(json_object_get(all, "work"), row_as_json(&r));
        else
            print_row(run, &r);
    }
    if (st == WK_OK && run->json)
        return cli_print_json(run, all);
    json_decref(all);
    return cli_check(run, st);
}

static int run_calibrate(cli_run *run)
{
    if (cli_given(run, "show") + cli_given(run, "forget") + cli_given(run, "budget") > 1)
        return cli_usage_error(run, "give only one of --budget, --show and --forget");
    wk_output *output = NULL;
    int code = cli_output(run, &output);
    if (code == CLI_DONE && cli_given(run, "forget"))
        code = cli_check(run, wk_calibration_forget(run->ctx));
    else if (code == CLI_DONE && !cli_given(run, "show"))
        code = cli_check(run,
                         wk_calibrate(run->ctx, cli_text(run, "device"), cli_real(run, "budget")));
    cli_clear_progress();
    if (code != CLI_DONE || (cli_given(run, "forget") && !run->json))
        return code;
    return show(run);
}

static const cli_option options[] = {
    {"budget", 0, CLI_REAL, "SECONDS", "about how long to measure", .fallback = "18"},
    {"show", .help = "show the model in use, and measure nothing"},
    {"forget", .help = "remove the stored model, so that the built-in one serves"},
    {0},
};

static const cli_example examples[] = {
    {"calibrate", "Measures this machine, and shows from which sizes the GPU wins."},
    {"calibrate --show", "Shows that again."},
    {0},
};

const cli_command cli_calibrate = {
    .name = "calibrate",
    .summary = "fit the choice of CPU or GPU to this machine",
    .description =
        "Times each kind of work on the CPU and on the GPU, and stores the figures under "
        "XDG_CACHE_HOME. --device auto, and every program that uses the library, then choose by "
        "them. Run it on an idle machine, with as many threads as you will use.",
    .options = {options},
    .examples = examples,
    .ignores_device = true, /* the calibration opens it, to time CUDA's start */
    .run = run_calibrate,
};
