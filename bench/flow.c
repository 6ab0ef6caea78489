/* The flow solver's speed on the GPU, against the memory's roofline and against published figures.
 *
 * Usage: bench_flow [opencl] [targets | others | slabs | shapes | CASE]...
 * Each figure is the median of five runs, in million cell updates a second
 * (MLUPS). First the case's state after some steps is checked against the one-step kernel's. */
#include "flow_cases.h"

#include <string.h>

enum { RUNS = 5, CHECKED_STEPS = 37 };

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Read and written together. */
static double copy_bytes_per_second(void)
{
    const size_t bytes = (size_t)1 << 30;
    enum { COPIES = 8 };
    char *d_memory = NULL;
    must(wk_alloc(ctx, WK_DEVICE, 2 * bytes, (void **)&d_memory));
    double best = 0;
    for (int run = 0; run < RUNS; run++) {
        double began = wki_now_ms();
        for (int i = 0; i < COPIES; i++)
            must(wk_copy(ctx, d_memory, d_memory + bytes, bytes));
        must(wk_synchronize(ctx));
        double rate = 2e3 * COPIES * (double)bytes / (wki_now_ms() - began);
        best = rate > best ? rate : best;
    }
    must(wk_free(ctx, d_memory));
    return best;
}

typedef struct {
    const char *name;
    wk_flow *(*open)(size_t n);
    size_t n, steps;
    const char *variant;
    wk_flow_precision precision;
    int in_place;
    unsigned block[2];
    size_t gpu_bytes; /* 0 for all */
} row;

static wk_flow *start(const row *r, const char *variant)
{
    wk_flow *flow = r->open(r->n);
    must(wk_flow_set_precision(flow, r->precision));
    must(wk_flow_set_variant(flow, variant ? variant : "multi-step"));
    must(wk_flow_set_in_place(flow, r->in_place));
    must(wk_flow_set_launch(flow, r->block, NULL));
    must(wk_flow_start(flow));
    must(wk_flow_run(flow, CHECKED_STEPS, NULL));
    return flow;
}

static wk_flow *start_checked(const row *r)
{
    wk_flow *flow = start(r, "fused");
    wk_flow_info want = *wk_flow_describe(flow);
    wk_flow_close(flow);
    must(wk_set_device_memory_limit(ctx, r->gpu_bytes));
    flow = start(r, r->variant);
    must(wk_set_device_memory_limit(ctx, 0));
    const wk_flow_info *got = wk_flow_describe(flow);
    if (got->mass != want.mass || got->max_speed != want.max_speed ||
        got->average != want.average) {
        fprintf(stderr, "%s: the result differs from the one-step kernel's\n", r->name);
        exit(EXIT_FAILURE);
    }
    return flow;
}

static void measure(const row *r, double bandwidth)
{
    static const char *const precisions[] = {"FP32", "FP64", "FP16"};
    wk_flow *flow = start_checked(r);
    double mlups[RUNS];
    for (int run = 0; run < RUNS; run++)
        mlups[run] = mlups_of(flow, r->steps);
    qsort(mlups, RUNS, sizeof *mlups, by_value);
    const wk_flow_info *info = wk_flow_describe(flow);
    double roofline =
        bandwidth * 1e-6 / (2.0 * info->directions * (double)info->population_bytes + 1);
    printf("| %s %zu x %zu x %zu | %s | %s%s | %d | %d | %.0f | %.1f%% | %.2f |\n", r->name,
           info->size[0], info->size[1], info->size[2], precisions[r->precision], info->variant,
           info->in_place ? ", in place"
           : info->slabs  ? ", in slabs"
                          : "",
           info->steps_per_trip, info->warps_per_multiprocessor, mlups[RUNS / 2],
           100 * (mlups[RUNS - 1] - mlups[0]) / mlups[RUNS / 2], mlups[RUNS / 2] / roofline);
    fflush(stdout);
    wk_flow_close(flow);
}

static const row targets[] = {
    {"channel", channel_case, 8192, .steps = 2000},
    {"channel", channel_case, 512, .steps = 4000},
    {"Bristol", bristol_case, 1024, .steps = 4000},
    {"periodic", cube_case, 256, .steps = 300},
    {"periodic", cube_case, 256, .steps = 300, .precision = WK_FLOW_F16},
    {"tunnel", wind_tunnel_case, 256, .steps = 100},
};

static const row others[] = {
    {"channel", channel_case, 8192, .steps = 20, .variant = "four-kernels"},
    {"channel", channel_case, 8192, .steps = 40, .variant = "fused"},
    {"channel", channel_case, 8192, .steps = 120, .precision = WK_FLOW_F64},
    {"channel", channel_case, 8192, .steps = 240, .precision = WK_FLOW_F16},
    {"cylinder", cylinder_case, 8192, .steps = 240},
    {"cylinder", cylinder_case, 512, .steps = 4800},
    {"periodic", cube_case, 256, .steps = 60, .variant = "fused"},
    {"periodic", cube_case, 256, .steps = 60, .variant = "fused", .in_place = 1},
    {"periodic", cube_case, 256, .steps = 60, .precision = WK_FLOW_F64},
    {"sphere", sphere_case, 256, .steps = 100},
};

/* Grids of 9.9 and 4.4 GB. */
static const row in_slabs[] = {
    {"large channel", channel_case, 16384, .steps = 480, .gpu_bytes = 8000000000},
    {"large periodic", cube_case, 384, .steps = 60, .gpu_bytes = 4000000000},
};

static bool asked(char **words, const char *part)
{
    for (char **word = words; *word; word++)
        if (strcmp(*word, part) == 0)
            return true;
    return !*words;
}

static void measure_all(char **words, const char *part, const row *rows, size_t count)
{
    static double bandwidth;
    for (size_t i = 0; i < count; i++) {
        if (!asked(words, part) && !asked(words, rows[i].name))
            continue;
        if (bandwidth == 0) {
            bandwidth = copy_bytes_per_second();
            printf(
                "Copy bandwidth %.0f GB/s\n\n| Case | Precision | Variant | Steps a pass | Warps "
                "an SM | MLUPS | Range | x roofline |\n|---|---|---|--:|--:|--:|--:|--:|\n",
                bandwidth * 1e-9);
        }
        measure(&rows[i], bandwidth);
    }
}

static void sweep_block_shapes(void)
{
    static const unsigned blocks[][2] = {{4, 4},   {8, 8},   {16, 16}, {32, 32},
                                         {1, 512}, {256, 1}, {512, 1}};
    static const size_t sides[] = {128, 512, 2048, 4096};
    printf("\nThe channel in FP32, fused; MLUPS\n\n| Block | Warps an SM |");
    for (size_t i = 0; i < WKI_COUNT_OF(sides); i++)
        printf(" %zu^2 |", sides[i]);
    printf("\n|---|--:|--:|--:|--:|--:|");
    for (size_t b = 0; b < WKI_COUNT_OF(blocks); b++) {
        for (size_t i = 0; i < WKI_COUNT_OF(sides); i++) {
            row r = {"channel", channel_case, sides[i], .block = {blocks[b][0], blocks[b][1]}};
            wk_flow *flow = start(&r, "fused");
            if (i == 0)
                printf("\n| %u x %u | %d |", blocks[b][0], blocks[b][1],
                       wk_flow_describe(flow)->warps_per_multiprocessor);
            printf(" %.0f |", mlups_of(flow, 200000 / sides[i]));
            wk_flow_close(flow);
        }
    }
    printf("\n");
}

int main(int argc, char **argv)
{
    bool on_opencl = argc > 1 && strcmp(argv[1], "opencl") == 0;
    argv += on_opencl;
    must(wk_open(&ctx, on_opencl ? "opencl" : "gpu"));
    wk_devices *devices = NULL;
    must(wk_devices_open(ctx, &devices));
    printf(
        "%s\n",
        (strncmp(ctx->gpu_name, "gpu", 3) ? wk_devices_opencl : wk_devices_gpu)(devices, 0)->name);
    wk_devices_close(devices);
    measure_all(argv + 1, "targets", targets, WKI_COUNT_OF(targets));
    measure_all(argv + 1, "others", others, WKI_COUNT_OF(others));
    measure_all(argv + 1, "slabs", in_slabs, WKI_COUNT_OF(in_slabs));
    if (asked(argv + 1, "shapes"))
        sweep_block_shapes();
    wk_close(ctx);
}
