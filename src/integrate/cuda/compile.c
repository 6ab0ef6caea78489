/* Compiling a formula's generated code into one of the kernels, through a cache. */
#include "integrate/launch.h"

#include "backends/cuda/nvrtc.h"
#include "core/cache.h"

#include <stdio.h>
#include <stdlib.h>

static const char KERNELS_TEXT[] = {
#include "integrate_kernels.inc"
    0};

#define KERNEL(name, job, threads) {#name, #job, threads},
static const struct {
    const char *name, *job;
    unsigned threads;
} KERNELS[] = {WKI_EACH_KERNEL(KERNEL)};

static const char SHELF[] = "formulas";
static const char *const OPTIONS[] = {"--fmad=false", "--std=c++17"};

/* A kernel has up to 16 copies of the formula; past this size they cost more to compile than the
 * calls would cost to make. */
enum { MAX_INLINED_STEPS = 128 };

unsigned wki_kernel_threads(wki_kernel_id kernel)
{
    return KERNELS[kernel].threads;
}

wk_status wki_formula_source(wk_context *ctx, wki_code_request request, char **source)
{
    size_t bytes = 0;
    *source = NULL;
    FILE *out = open_memstream(source, &bytes);
    if (!out)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
    fprintf(out,
            "%s\n"
            "struct formula {\n"
            "using real = %s;\n"
            "static constexpr int MAX_AXES = %d;\n"
            "__device__ int axes(int) const { return MAX_AXES; }\n"
            "__device__ %s real operator()(const real *x) const {\n"
            "real s[%d], a, b;\n",
            KERNELS_TEXT, request.precision == WK_F32 ? "float" : "double", request.axis_count,
            request.formula.count > MAX_INLINED_STEPS ? "__noinline__" : "__forceinline__",
            WKI_STACK_DEPTH);
    wki_write_formula_code(out, request.formula);
    fprintf(out,
            "return s[0];\n}\n};\n"
            "extern \"C\" __global__ void __launch_bounds__(%u) integrate(const %s job)\n"
            "{ %s(job, formula()); }\n",
            KERNELS[request.kernel].threads, KERNELS[request.kernel].job,
            KERNELS[request.kernel].name);
    bool written = !ferror(out);
    if (fclose(out) == 0 && written)
        return WK_OK;
    free(*source);
    *source = NULL;
    return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
}

/* NVRTC's version is left out of the key, since asking for it takes longer than compiling. After
 * WK_OK, the caller frees both. */
static wk_status source_and_key(wk_context *ctx, wki_code_request request, int compute_capability,
                                char **source, char **key)
{
    wk_status st = wki_formula_source(ctx, request, source);
    if (st != WK_OK || asprintf(key, "%s sm_%d\n%s", WK_VERSION, compute_capability, *source) >= 0)
        return st;
    free(*source);
    return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
}

bool wki_formula_is_cached(wk_context *ctx, wki_code_request request)
{
    char *source = NULL;
    char *key = NULL;
    if (!ctx->backend->modules ||
        source_and_key(ctx, request, wki_module_architecture(ctx), &source, &key) != WK_OK)
        return false;
    size_t bytes = 0;
    free(wki_cache_read(SHELF, key, &bytes));
    free(key);
    free(source);
    return bytes > 0;
}

wk_status wki_formula_cubin(wk_context *ctx, wki_code_request request, int compute_capability,
                            void **cubin, const char **origin)
{
    *cubin = NULL;
    char *source = NULL;
    char *key = NULL;
    wk_status st = source_and_key(ctx, request, compute_capability, &source, &key);
    if (st != WK_OK)
        return st;
    size_t bytes = 0;
    *cubin = wki_cache_read(SHELF, key, &bytes);
    *origin = *cubin ? "from the cache" : "NVRTC";
    if (!*cubin) {
        wki_compile_request compile = {.source = source,
                                       .file_name = "formula.cu",
                                       .compute_capability = compute_capability,
                                       .options = OPTIONS,
                                       .option_count = WKI_COUNT_OF(OPTIONS)};
        wki_compiled compiled;
        st = wki_nvrtc_compile(ctx, &compile, &compiled);
        if (st == WK_OK) {
            wki_cache_write(SHELF, key, compiled.cubin, compiled.cubin_bytes);
            *cubin = compiled.cubin;
            compiled.cubin = NULL;
        }
        wki_compiled_free(&compiled);
    }
    free(key);
    free(source);
    return st;
}

void wki_load_formula(wk_context *ctx, wki_code_request request, wki_formula_code *code)
{
    double began = wki_phase_begin(ctx);
    *code = (wki_formula_code){.tried = true};
    void *cubin = NULL;
    const char *origin = "";
    wk_status st = wki_formula_cubin(ctx, request, wki_module_architecture(ctx), &cubin, &origin);
    if (st == WK_OK)
        st = wki_module_open(ctx, cubin, &code->module);
    if (st == WK_OK)
        st = wki_module_kernel(ctx, code->module, "integrate", &code->kernel);
    free(cubin);
    wki_phase_end(ctx, began, "compile", WKI_CPU, st == WK_OK ? origin : ctx->error);
    if (st != WK_OK) {
        wki_module_close(ctx, code->module);
        code->module = NULL;
        ctx->error[0] = '\0';
    }
}
