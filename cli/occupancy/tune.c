/* warpkit tune. */
#include "chart/chart.h"
#include "tools.h"

#include <stdlib.h>
#include <string.h>

enum { SHAPE_BYTES = 40 };

static wk_status set_source(const cli_run *run, wk_tune *tune)
{
    if (run->operand_count && strcmp(run->operands[0], "-") != 0)
        return wk_tune_set(tune, WK_TUNE_SOURCE_FILE, run->operands[0]);
    char *text = NULL;
    size_t room = 0;
    bool got = getdelim(&text, &room, '\0', stdin) > 0;
    wk_status st = wk_tune_set(tune, WK_TUNE_SOURCE_TEXT, got ? text : "");
    free(text);
    return st;
}

static wk_status describe(const cli_run *run, size_t gpu_index, wk_tune *tune)
{
    static const struct {
        const char *name;
        wk_tune_option option;
    } PASSED_ON[] = {
        {"kernel", WK_TUNE_KERNEL},
        {"size", WK_TUNE_SIZE},
        {"args", WK_TUNE_ARGUMENTS},
        {"block", WK_TUNE_BLOCKS},
        {"max-regs", WK_TUNE_MAX_REGISTERS},
        {"define", WK_TUNE_MACRO},
        {"per-block", WK_TUNE_PER_BLOCK},
        {"grid", WK_TUNE_GRID},
        {"dynamic-smem", WK_TUNE_DYNAMIC_SHARED},
        {"tol", WK_TUNE_TOLERANCE},
        {"repeats", WK_TUNE_REPEATS},
        {"timeout", WK_TUNE_TIMEOUT_S},
        {"cc", WK_TUNE_PREDICT_FOR},
    };
    char gpu[32];
    snprintf(gpu, sizeof gpu, "%zu", gpu_index);
    wk_status st = wk_tune_set(tune, WK_TUNE_GPU, gpu);
    const char *text = NULL;
    for (size_t i = 0; i < sizeof PASSED_ON / sizeof *PASSED_ON; i++)
        for (int use = 0; st == WK_OK && (text = cli_text_at(run, PASSED_ON[i].name, use)); use++)
            st = wk_tune_set(tune, PASSED_ON[i].option, text);
    for (int i = 1; st == WK_OK && i < run->operand_count; i++)
        st = wk_tune_set(tune, WK_TUNE_FLAG, run->operands[i]);
    return st == WK_OK ? set_source(run, tune) : st;
}

static json_t *macros_as_json(const char *macros)
{
    json_t *object = json_object();
    while (*macros) {
        size_t name = strcspn(macros, "=");
        const char *value = macros + name + (macros[name] != '\0');

        /* A value may have spaces, so it ends at the last one before the next "=". */
        size_t length = strcspn(value, "=");
        const char *space = value[length] ? memrchr(value, ' ', length) : NULL;
        length = space ? (size_t)(space - value) : strlen(value);
        json_object_setn_new(object, macros, name, cli_json_bytes(value, length));
        macros = value + length + (space != NULL);
    }
    return object;
}

static json_t *result_as_json(const wk_tune_result *r)
{
    json_t *object =
        json_pack("{ss so s[III] s[III] si so si sb}", "outcome", wk_tune_outcome_name(r->outcome),
                  "problem", cli_json_text(*r->problem ? r->problem : NULL), "block",
                  (json_int_t)r->block[0], (json_int_t)r->block[1], (json_int_t)r->block[2], "grid",
                  (json_int_t)r->grid[0], (json_int_t)r->grid[1], (json_int_t)r->grid[2],
                  "max_registers", r->max_registers, "macros", macros_as_json(r->macros),
                  "dynamic_shared", r->dynamic_shared_bytes, "reference", r->is_reference);
    if (r->outcome != WK_TUNE_NOT_COMPILED)
        json_object_update_new(object,
                               json_pack("{si si si si sf}", "registers", r->registers, "shared",
                                         r->shared_bytes, "stack", r->stack_bytes, "blocks_per_sm",
                                         r->blocks_per_sm, "occupancy", r->occupancy));
    if (r->outcome == WK_TUNE_MEASURED)
        json_object_update_new(object,
                               json_pack("{si sf sf sf}", "launches", r->launches, "median_ms",
                                         r->median_ms, "min_ms", r->min_ms, "max_ms", r->max_ms));
    return object;
}

static json_t *as_json(const wk_tune *tune)
{
    const wk_occupancy_gpu *gpu = wk_tune_gpu(tune);
    json_t *results = json_array();
    for (size_t i = 0; wk_tune_at(tune, i); i++)
        json_array_append_new(results, result_as_json(wk_tune_at(tune, i)));
    return json_pack("{so so so so}", "kernel", cli_json_text(wk_tune_kernel_name(tune)), "gpu",
                     cli_json_text(gpu ? gpu->name : NULL), "warning",
                     cli_json_text(*wk_tune_warning(tune) ? wk_tune_warning(tune) : NULL),
                     "results", results);
}

static void print_choice(FILE *out, const wk_tune_result *r)
{
    char shape[SHAPE_BYTES];
    int used = snprintf(shape, sizeof shape, "%u", r->block[0]);
    for (int d = 1; d < (r->block[2] > 1 ? 3 : r->block[1] > 1 ? 2 : 1); d++)
        used += snprintf(shape + used, sizeof shape - (size_t)used, "x%u", r->block[d]);
    fprintf(out, "block %s", shape);
    if (r->max_registers)
        fprintf(out, ", max-regs %d", r->max_registers);
    fputs(*r->macros ? ", " : "", out);
    terminal_text(out, r->macros);
    fputs(r->is_reference ? " (the reference)" : "", out);
}

static void print_ranking(FILE *out, const wk_tune *tune)
{
    const wk_tune_result *best = wk_tune_at(tune, 0);
    bool timed = best->outcome == WK_TUNE_MEASURED;
    if (best->outcome > WK_TUNE_PREDICTED)
        return;
    fprintf(out, "\nrank%s  occupancy  blocks  regs    shared    stack  configuration\n",
            timed ? "   median ms  spread  vs best" : "");
    const wk_tune_result *r = NULL;
    for (size_t i = 0; (r = wk_tune_at(tune, i)) && r->outcome == best->outcome; i++) {
        fprintf(out, "%4zu", i + 1);
        if (timed)
            fprintf(out, "  %10.4f  %5.0f%%  %6.2fx", r->median_ms,
                    100 * (r->max_ms - r->min_ms) / r->median_ms, r->median_ms / best->median_ms);
        fprintf(out, "  %8.0f%%  %6d  %4d  %6d B  %5d B  ", 100 * r->occupancy, r->blocks_per_sm,
                r->registers, r->shared_bytes + r->dynamic_shared_bytes, r->stack_bytes);
        print_choice(out, r);
        fputc('\n', out);
    }
}

static int print_text(cli_run *run, const wk_tune *tune)
{
    FILE *out = NULL;
    int code = open_stream(run, &out);
    if (code != CLI_DONE)
        return code;
    const wk_occupancy_gpu *gpu = wk_tune_gpu(tune);
    terminal_text(out, wk_tune_kernel_name(tune));
    if (gpu)
        fprintf(out, " on %s\n", gpu->name);
    else
        fprintf(out, ", compiled for %s and not run\n", cli_text(run, "cc"));
    print_ranking(out, tune);
    const char *gap = "\n";
    const wk_tune_result *r = NULL;
    for (size_t i = 0; (r = wk_tune_at(tune, i)); i++) {
        if (r->outcome <= WK_TUNE_PREDICTED)
            continue;
        fprintf(out, "%s%-13s ", gap, wk_tune_outcome_name(r->outcome));
        print_choice(out, r);
        fputs(": ", out);
        terminal_text(out, r->problem);
        fputc('\n', out);
        gap = "";
    }
    fclose(out);
    return CLI_DONE;
}

static int show(cli_run *run, const wk_tune *tune)
{
    int code = run->json ? cli_print_json(run, as_json(tune)) : print_text(run, tune);
    if (code == CLI_DONE)
        code = cli_commit(run);
    if (code == CLI_DONE && *wk_tune_warning(tune))
        cli_note("warning: %s", wk_tune_warning(tune));
    if (code == CLI_DONE && wk_tune_at(tune, 0)->outcome > WK_TUNE_PREDICTED)
        return cli_fail("no configuration worked");
    return code;
}

static int run_tune(cli_run *run)
{
    device_choice device = DEVICE_AUTO;
    size_t gpu_index = 0;
    int code = parse_device(run, &device, &gpu_index);
    if (code != CLI_DONE)
        return code;
    if (!cli_given(run, "cc") && !(cli_given(run, "size") && cli_given(run, "args")))
        return cli_usage_error(run, "tune needs --size and --args, as in --size 1e7 --args "
                                    "\"in f32[n], out f32[n], i32=n\"");
    if (device == DEVICE_CPU && !cli_given(run, "cc"))
        return cli_usage_error(
            run, "tune measures on a GPU; without one, --cc 9.0 compiles and predicts");
    wk_output *output = NULL;
    wk_tune *tune = NULL;
    code = cli_output(run, &output);
    if (code == CLI_DONE)
        code = cli_check(run, wk_tune_open(run->ctx, &tune));
    if (code == CLI_DONE)
        code = cli_check(run, describe(run, gpu_index, tune));
    if (code == CLI_DONE) {
        signal_guard guard;
        guard_signals(run->ctx, &guard);
        wk_status st = wk_tune_run(tune);
        release_signals(run->ctx, &guard);
        code = cli_check(run, st);
    }
    if (code == CLI_DONE)
        code = show(run, tune);
    wk_tune_close(tune);
    return code;
}

static const cli_option options[] = {
    {"kernel", 'k', CLI_TEXT, "NAME", .help = "such as scale<float>; needed if there are several"},
    {"size", 0, CLI_TEXT, "SHAPE", .help = "the problem: 1e7, 4096x4096 or 256x256x256"},
    {"args", 0, CLI_TEXT, "LIST",
     .help = "the parameters: TYPE=VALUE, or [in|out|scratch] TYPE[COUNT][=FILL]"},
    {"block", 0, CLI_TEXT, "SHAPES", .help = "to try, such as 128,256,32x8; default: common ones"},
    {"max-regs", 0, CLI_TEXT, "CAPS", .help = "register caps to try, such as 0,32,64; 0 is none"},
    {"define", 'D', CLI_TEXT, "NAME=VALUES", .help = "a macro's values to try", .repeats = true},
    {"per-block", 0, CLI_TEXT, "SHAPE",
     .help = "what one block covers, such as bx*ITEMS; default: its own shape"},
    {"grid", 0, CLI_TEXT, "SHAPE", .help = "the grid itself, such as sms*4"},
    {"dynamic-smem", 0, CLI_TEXT, "BYTES", .help = "dynamic shared memory, such as bx*4"},
    {"tol", 0, CLI_TEXT, "E",
     .help = "how far reals may differ; default 1e-4 in f32, 1e-10 in f64"},
    {"repeats", 0, CLI_TEXT, "N", .help = "timed launches of each; default 21"},
    {"timeout", 0, CLI_TEXT, "SECONDS", .help = "give up on a longer launch; default 10"},
    {"cc", 0, CLI_TEXT, "CC",
     .help = "only compile and predict, for this capability; needs no GPU"},
    {0},
};

static const cli_example examples[] = {
    {"tune saxpy.cu --size 2^26 --args \"f32=2, in f32[n], f32[n], i32=n\"",
     "Times the common block sizes."},
    {"tune mm.cu --size 2048x2048 -D TILE=8,16,32 --block TILExTILE --max-regs 0,32 --args \"in "
     "f32[n], in f32[n], out f32[n], i32=nx\"",
     "Tries a macro and a register cap."},
    {"tune mm.cu --cc 8.6 -D TILE=8,16,32 --block TILExTILE",
     "Compiles and predicts, without a GPU."},
    {0},
};

const cli_command cli_tune = {
    .name = "tune",
    .summary = "time a CUDA kernel's block shapes, register caps and macros",
    .operands = "[FILE] [-- NVCC_FLAG...]",
    .most_operands = CLI_ANY_NUMBER,
    .description =
        "Compiles a kernel for every combination, checks each output against the first, and ranks "
        "the times beside the predicted occupancy. One that crashes or hangs is reported, and the "
        "rest go on. FILE may have host code in it, which is not run.\n"
        "Numbers are formulas over n, nx, ny, nz (the size), the macros, bx, by, bz (the block) "
        "and sms. An array without a role is read, written and checked. FILL is a number, index, "
        "random or random(LIMIT).",
    .options = {options},
    .examples = examples,
    .ignores_device = true,
    .run = run_tune,
};
