/* The child that finds the GPU and compiles every variant. Even compiling is kept out of the
 * parent, since NVRTC starts the driver for its cache. */
#include "tune/plan.h"

#include "backends/cuda/nvrtc.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_COMPILE_S = 900 };

/* Where NVRTC places an error in a kernel's name. */
static const char NAME_FILE[] = "__nv_name_map";

static wk_status find_gpu(wk_context *ctx, wki_plan *plan)
{
    wki_driver driver;
    int count = 0;
    if (wki_driver_start(ctx, &driver, &count) != WK_OK)
        return wki_fail(ctx, WK_NO_DEVICE, "no GPU can be used: %s", wk_error(ctx));
    if (plan->gpu_index >= count)
        return wki_fail(ctx, WK_NO_DEVICE, "there is no gpu:%d; the driver finds %d",
                        plan->gpu_index, count);
    return wki_driver_describe(ctx, &driver, plan->gpu_index, &plan->board->gpu,
                               &plan->board->capability);
}

static wk_status add_include_paths(wk_context *ctx, const wki_plan *plan, wki_strings *options)
{
    const char *file = wki_plan_text(plan, WK_TUNE_SOURCE_FILE, "");
    const char *slash = strrchr(file, '/');
    wk_status st = wki_strings_format(ctx, options, "-I%.*s", slash ? (int)(slash - file) + 1 : 1,
                                      slash ? file : ".");
    const char *root = secure_getenv("CUDA_HOME");
    root = root ? root : secure_getenv("CUDA_PATH");
    root = root ? root : "/usr/local/cuda";
    if (st == WK_OK)
        st = wki_strings_format(ctx, options, "-I%s/include", root);
    return st == WK_OK ? wki_strings_format(ctx, options, "-I%s/include/cccl", root) : st;
}

static wk_status choose_kernel(wk_context *ctx, const wki_compiled *compiled,
                               wki_tune_variant *variant)
{
    wk_kernels *kernels = NULL;
    if (wk_kernels_read_bytes(ctx, "the source", compiled->cubin, compiled->cubin_bytes,
                              &kernels) != WK_OK)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%s; name a template's instance, as in scale<float>",
                        wk_error(ctx));
    const wk_kernel *chosen = NULL;
    char names[600] = "";
    for (size_t i = 0; i < wk_kernels_count(kernels); i++) {
        const wk_kernel *kernel = wk_kernels_at(kernels, i);
        if (compiled->name_count ? strcmp(kernel->name, compiled->lowered_names[0]) == 0
                                 : wk_kernels_count(kernels) == 1)
            chosen = kernel;
        char readable[100];
        wk_kernel_readable_name(kernel->name, readable, sizeof readable);
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%.*s", i ? ", " : "",
                 (int)strcspn(readable, "("), readable);
    }
    wk_status st = WK_OK;
    if (!chosen) {
        st = wki_fail(ctx, WK_BAD_ARGUMENT, "name the kernel to tune; the source has %s", names);
    } else if (snprintf(variant->symbol, WKI_SYMBOL_BYTES, "%s", chosen->name) >=
               WKI_SYMBOL_BYTES) {
        st = wki_fail(ctx, WK_BAD_INPUT, "the kernel's name is longer than %d characters",
                      WKI_SYMBOL_BYTES - 1);
    } else {
        variant->kernel = *chosen;
        variant->kernel.name = variant->symbol;
        variant->kernel.source = NULL;
    }
    wk_kernels_close(kernels);
    return st;
}

static wk_status keep_cubin(wk_context *ctx, wki_plan *plan, const wki_compiled *compiled,
                            wki_tune_variant *variant)
{
    variant->cubin_bytes = compiled->cubin_bytes;
    variant->cubin_offset = atomic_fetch_add(&plan->board->cubins_bytes, compiled->cubin_bytes);
    if (pwrite(plan->cubins, compiled->cubin, compiled->cubin_bytes,
               (off_t)variant->cubin_offset) != (ssize_t)compiled->cubin_bytes)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "cannot keep a compiled kernel: %s",
                        strerror(errno));
    return WK_OK;
}

static void quote_first_error(const char *log, wki_tune_variant *variant)
{
    const char *error = strstr(log, "error");
    error = error ? error : log;
    snprintf(variant->problem, sizeof variant->problem, "%.*s", (int)strcspn(error, "\n"), error);
}

static wk_status compile_variant(wk_context *ctx, wki_plan *plan, size_t index)
{
    wki_tune_variant *variant = &plan->variants[index];
    const wki_strings *flags = &plan->texts[WK_TUNE_FLAG];
    wki_strings options = {0};
    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < flags->count; i++)
        st = wki_strings_add(ctx, &options, flags->items[i], strlen(flags->items[i]));
    if (st == WK_OK && plan->arch.suffix)
        st = wki_strings_format(ctx, &options, "-arch=sm_%d%c", plan->arch.number,
                                plan->arch.suffix);
    if (st == WK_OK)
        st = add_include_paths(ctx, plan, &options);
    if (st == WK_OK)
        st = wki_plan_variant(ctx, plan, index, &options);

    const char *name = wki_plan_text(plan, WK_TUNE_KERNEL, NULL);
    wki_compile_request request = {
        .source = plan->source,
        .file_name = wki_plan_text(plan, WK_TUNE_SOURCE_FILE, "source.cu"),
        .compute_capability = wki_capability_number(&plan->board->capability),
        .options = (const char *const *)options.items,
        .option_count = options.count,
        .names = &name,
        .name_count = name != NULL,
    };
    wki_compiled compiled = {0};
    if (st == WK_OK)
        st = wki_nvrtc_compile(ctx, &request, &compiled);
    if (st == WK_BAD_INPUT && compiled.log &&
        strncmp(compiled.log, NAME_FILE, strlen(NAME_FILE)) == 0)
        st = wki_fail(
            ctx, WK_BAD_INPUT,
            "%s has no kernel %.200s; a template is named with its arguments, as in scale<float>",
            request.file_name, name);
    if (st == WK_OK)
        st = choose_kernel(ctx, &compiled, variant);
    if (st == WK_OK)
        st = keep_cubin(ctx, plan, &compiled, variant);
    if (st != WK_OK)
        quote_first_error(wk_error(ctx), variant);
    variant->compiled = st == WK_OK;
    wki_compiled_free(&compiled);
    wki_strings_free(&options);
    return st;
}

wk_status wki_compile_variants(wk_context *ctx, wki_plan *plan)
{
    wki_board *board = plan->board;
    int version = 0;
    wk_status st = WK_OK;
    if (plan->arch.number)
        board->capability = *wki_capability_at_most(plan->arch.number);
    else
        st = find_gpu(ctx, plan);
    if (st == WK_OK)
        st = wki_nvrtc_version(ctx, &version);
    if (st != WK_OK)
        return st;

    wki_allow(board, LONGEST_COMPILE_S);
#pragma omp parallel for schedule(dynamic) num_threads(wki_threads(ctx))
    for (size_t i = 0; i < plan->variant_count; i++) {
        wk_context own = {0};
        wk_status outcome = compile_variant(&own, plan, i);
        if (i == 0 && outcome != WK_OK)
            st = wki_fail(ctx, outcome, "%s", own.error);
        board->done++;
        wki_allow(board, LONGEST_COMPILE_S);
    }
    for (size_t i = 0; i < plan->variant_count; i++)
        if (plan->variants[i].compiled)
            return WK_OK;
    return st;
}
