/* Any bytes as a log or a binary, and on through names and advice. */
#include "support/fuzz.h"

#include "warpkit.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static void advise(wk_context *ctx, const wk_kernels *kernels)
{
    wk_occupancy *query = NULL;
    const wk_occupancy_result *result = NULL;
    if (wk_occupancy_open(ctx, &query) != WK_OK ||
        wk_occupancy_set_capability(query, "9.0") != WK_OK)
        abort();
    for (size_t i = 0; i < wk_kernels_count(kernels) && i < 8; i++) {
        char readable[1024];
        wk_kernel_readable_name(wk_kernels_at(kernels, i)->name, readable, sizeof readable);
        const wk_kernel *kernel = wk_kernels_at(kernels, i);
        if (wk_occupancy_set_kernel(query, kernel) != WK_OK ||
            wk_occupancy_set_launch(query, wk_kernel_launch_at(kernel, 0)) != WK_OK)
            continue;
        if (wk_occupancy_compute(query, &result) != WK_OK || result->occupancy > 1 ||
            result->least_occupancy > result->occupancy)
            abort();
        const wk_advice *gravest = wk_occupancy_advice(query, 0);
        bool cannot_launch = gravest && gravest->level == WK_ADVICE_ERROR &&
                             strcmp(gravest->kind, "setmaxnreg-unmet") != 0;
        if ((result->blocks_per_sm == 0) != cannot_launch)
            abort();
    }
    wk_occupancy_close(query);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    wk_context *ctx = NULL;
    wk_kernels *kernels = NULL;
    wk_open(&ctx, "cpu");
    wk_status st = wk_kernels_read_bytes(ctx, "input", data, size, &kernels);
    if (st == WK_OK && (wk_kernels_select(kernels, 90) != WK_OK || !wk_kernels_count(kernels)))
        abort();
    if (st != WK_OK && (st != WK_BAD_INPUT || !*wk_error(ctx)))
        abort();
    advise(ctx, kernels);
    wk_kernels_close(kernels);
    wk_close(ctx);
    return 0;
}
