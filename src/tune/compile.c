/* The child that finds the GPU and compiles every variant. Even compiling is kept out of the
 * parent, since NVRTC starts the driver for its cache. NVRTC takes device code only, so a source
 * that it refuses goes to nvcc. That is the parent's work, which can then clear up after it. */
#include "tune/plan.h"

#include "backends/cuda/nvrtc.h"
#include "jobs/kernels/nvcc.h"

#include <errno.h>
#include <limits.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_COMPILE_S = 900 };

/* Where NVRTC places an error in a kernel's name. */
static const char NAME_FILE[] = "__nv_name_map";
static const char ANONYMOUS[] = "(anonymous namespace)::";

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

/* symbol is NULL for the only kernel. */
static wk_status choose_kernel(wk_context *ctx, const void *cubin, size_t bytes, const char *symbol,
                               wki_tune_variant *variant)
{
    wk_kernels *kernels = NULL;
    if (wk_kernels_read_bytes(ctx, "the source", cubin, bytes, &kernels) != WK_OK)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%s; name a template's instance, as in scale<float>",
                        wk_error(ctx));
    const wk_kernel *chosen = NULL;
    char names[600] = "";
    for (size_t i = 0; i < wk_kernels_count(kernels); i++) {
        const wk_kernel *kernel = wk_kernels_at(kernels, i);
        if (symbol ? strcmp(kernel->name, symbol) == 0 : wk_kernels_count(kernels) == 1)
            chosen = kernel;
        char readable[100];
        wk_kernel_readable_name(kernel->name, readable, sizeof readable);
        const char *own =
            strstr(readable, ANONYMOUS) == readable ? readable + strlen(ANONYMOUS) : readable;
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%.*s", i ? ", " : "", (int)strcspn(own, "("),
                 own);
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

static wk_status keep_cubin(wk_context *ctx, wki_plan *plan, const void *cubin, size_t bytes,
                            wki_tune_variant *variant)
{
    variant->cubin_bytes = bytes;
    variant->cubin_offset = atomic_fetch_add(&plan->board->cubins_bytes, bytes);
    if (pwrite(plan->cubins, cubin, bytes, (off_t)variant->cubin_offset) != (ssize_t)bytes)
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

static wk_status refuse_name(wk_context *ctx, const char *file, const char *name)
{
    return wki_fail(
        ctx, WK_BAD_INPUT,
        "%s has no kernel %.200s; a template is named with its arguments, as in scale<float>", file,
        name);
}

/* ---- By NVRTC ---- */

static wk_status compile_by_nvrtc(wk_context *ctx, wki_plan *plan, size_t index)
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
        st = refuse_name(ctx, request.file_name, name);
    if (st == WK_OK)
        st = choose_kernel(ctx, compiled.cubin, compiled.cubin_bytes,
                           name ? compiled.lowered_names[0] : NULL, variant);
    if (st == WK_OK)
        st = keep_cubin(ctx, plan, compiled.cubin, compiled.cubin_bytes, variant);
    wki_compiled_free(&compiled);
    wki_strings_free(&options);
    return st;
}

/* ---- By nvcc ---- */

typedef struct {
    wk_context *ctx;
    wki_buffer bytes;
    wk_status status;
} cubin_copy;

static void copy_cubin(void *user, const void *cubin, size_t bytes)
{
    cubin_copy *copy = user;
    copy->bytes.used = 0;
    copy->status = wki_buffer_append(copy->ctx, &copy->bytes, cubin, bytes);
}

static wk_status open_nvcc(wk_context *ctx, const wki_plan *plan, size_t index, wk_nvcc **nvcc)
{
    const wki_strings *flags = &plan->texts[WK_TUNE_FLAG];
    wki_strings options = {0};
    char arch[16];
    snprintf(arch, sizeof arch, "%d%.1s", wki_capability_number(&plan->board->capability),
             &plan->arch.suffix);
    wk_status st = wk_nvcc_open(ctx, nvcc);
    /* An architecture among the flags, such as sm_90a, is the caller's choice. */
    bool names_arch = false;
    for (size_t i = 0; st == WK_OK && i < flags->count; i++) {
        names_arch |= strstr(flags->items[i], "sm_") || strstr(flags->items[i], "compute_");
        st = wk_nvcc_set(*nvcc, WK_NVCC_FLAG, flags->items[i]);
    }
    if (st == WK_OK && !names_arch)
        st = wk_nvcc_set(*nvcc, WK_NVCC_ARCH, arch);
    if (st == WK_OK && plan->texts[WK_TUNE_SOURCE_TEXT].count)
        st = wk_nvcc_set(*nvcc, WK_NVCC_FLAG, "-I.");
    if (st == WK_OK)
        st = wki_plan_variant(ctx, plan, index, &options);
    for (size_t i = 0; st == WK_OK && i < options.count; i++)
        st = wk_nvcc_set(*nvcc, WK_NVCC_FLAG, options.items[i]);
    wki_strings_free(&options);
    return st;
}

static wk_status compile_by_nvcc(wk_context *ctx, wki_plan *plan, size_t index)
{
    const char *file = wki_plan_text(plan, WK_TUNE_SOURCE_FILE, "source.cu");
    cubin_copy cubin = {.ctx = ctx};
    wki_nvcc_request request = {wki_plan_text(plan, WK_TUNE_SOURCE_TEXT, NULL),
                                wki_plan_text(plan, WK_TUNE_KERNEL, NULL), NULL, copy_cubin,
                                &cubin};
    wk_nvcc *nvcc = NULL;
    wk_status st = open_nvcc(ctx, plan, index, &nvcc);
    if (st == WK_OK)
        st = wki_nvcc_compile_code(nvcc, file, &request);
    if (st == WK_BAD_INPUT && strstr(wk_error(ctx), ":\n" WKI_NAME_UNIT))
        st = refuse_name(ctx, file, request.name);
    st = st == WK_OK ? cubin.status : st;
    if (st == WK_OK && cubin.bytes.used == 0)
        st = wki_fail(ctx, WK_BAD_ARGUMENT,
                      "%s has no kernels; name a template's instance, as in scale<float>", file);
    if (st == WK_OK)
        st = choose_kernel(ctx, cubin.bytes.data, cubin.bytes.used, request.symbol,
                           &plan->variants[index]);
    if (st == WK_OK)
        st = keep_cubin(ctx, plan, cubin.bytes.data, cubin.bytes.used, &plan->variants[index]);
    free(request.symbol);
    wki_buffer_free(&cubin.bytes);
    wk_nvcc_close(nvcc);
    return st;
}

/* ---- All variants ---- */

typedef struct {
    wk_context *ctx;
    wki_plan *plan;
    atomic_bool cancelled;
} batch;

/* Only the caller's own thread calls its callback. */
static int is_cancelled(void *user, const char *phase, uint64_t done, uint64_t total)
{
    (void)done, (void)total;
    batch *b = user;
    if (omp_get_thread_num() == 0 && !b->cancelled &&
        wki_progress(b->ctx, phase, b->plan->board->done, b->plan->variant_count) != WK_OK)
        b->cancelled = true;
    return b->cancelled;
}

/* If none compiles, the first one's failure is given. */
static wk_status compile_all(wk_context *ctx, wki_plan *plan,
                             wk_status (*compile)(wk_context *, wki_plan *, size_t))
{
    wki_board *board = plan->board;
    batch b = {ctx, plan, false};
    wk_context first = {0};
    wk_status st = WK_OK;
    board->done = 0;
    wki_allow(board, LONGEST_COMPILE_S);
#pragma omp parallel for schedule(dynamic) num_threads(wki_threads(ctx))
    for (size_t i = 0; i < plan->variant_count; i++) {
        wk_context own = {.threads = 1, .on_progress = is_cancelled, .progress_user = &b};
        wk_status outcome = b.cancelled ? WK_CANCELLED : compile(&own, plan, i);
        plan->variants[i].compiled = outcome == WK_OK;
        if (outcome != WK_OK)
            quote_first_error(own.error, &plan->variants[i]);
        if (i == 0) {
            first = own;
            st = outcome;
        }
        board->done++;
        wki_allow(board, LONGEST_COMPILE_S);
    }
    if (b.cancelled)
        return WK_CANCELLED;
    for (size_t i = 0; i < plan->variant_count; i++)
        if (plan->variants[i].compiled)
            return WK_OK;
    return wki_fail(ctx, st, "%s", first.error);
}

wk_status wki_compile_variants_by_nvcc(wk_context *ctx, wki_plan *plan, wk_status by_nvrtc)
{
    wk_nvcc *nvcc = NULL;
    bool found = wk_nvcc_open(ctx, &nvcc) == WK_OK && wki_nvcc_found(nvcc);
    wk_nvcc_close(nvcc);
    if (found)
        return compile_all(ctx, plan, compile_by_nvcc);
    return wki_fail(ctx, by_nvrtc,
                    "%.900s\nNVRTC takes device code only. For a file with host code, install nvcc "
                    "or set CUDACXX",
                    wk_error(ctx));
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
    return st == WK_OK ? compile_all(ctx, plan, compile_by_nvrtc) : st;
}
