#include "integrate/launch.h"

#include "backends/opencl/launch.h"
#include "core/memory.h"

_Static_assert(WKI_MAX_PARTS * sizeof(wki_partial_sum) <= WKI_MAILBOX_BYTES, "the parts must fit");

size_t wki_launch_bytes(wki_formula formula, size_t data_bytes)
{
    return wki_round_up(data_bytes, WKI_SCRATCH_ALIGNMENT) +
           (size_t)formula.count * sizeof(wki_step);
}

unsigned wki_needs_for_code(wki_code_request request)
{
    bool is_variant = request.kernel < WKI_KERNEL_grid_tuned;
    unsigned needs = wki_needs_for_reals(request.precision) | (is_variant ? WKI_NEEDS_CUDA : 0);
    for (int i = 0; i < request.formula.count; i++) {
        int operation = request.formula.steps[i].operation;
        needs |= operation == WKI_OP_BESSEL_J || operation == WKI_OP_BESSEL_Y ? WKI_NEEDS_CUDA : 0;
    }
    return needs;
}

static wk_status prepare_on_cuda(wki_launcher *launcher, wki_formula_code *code, size_t data_bytes)
{
    wk_context *ctx = launcher->ctx;
    wki_formula formula = launcher->request.formula;
    if (!code->tried)
        wki_load_formula(ctx, launcher->request, code);
    size_t steps_at = wki_round_up(data_bytes, WKI_SCRATCH_ALIGNMENT);
    size_t steps_bytes = code->module ? 0 : (size_t)formula.count * sizeof(wki_step);
    wk_status st = launcher->d_data
                       ? WK_OK
                       : wki_scratch(ctx, WKI_GPU, steps_at + steps_bytes, &launcher->d_data);
    if (st != WK_OK || code->module)
        return st;
    launcher->d_formula =
        (wki_formula){(wki_step *)((char *)launcher->d_data + steps_at), formula.count};
    return wki_gpu_copy(ctx, launcher->d_formula.steps, WK_DEVICE, formula.steps, WK_HOST,
                        steps_bytes);
}

static wk_status launch_on_cuda(wki_launcher *launcher, size_t blocks, void *job)
{
    wk_context *ctx = launcher->ctx;
    unsigned threads = wki_kernel_threads(launcher->request.kernel);
    void *arguments[] = {job, &launcher->d_formula};
    if (launcher->code->module)
        return wki_kernel_launch(ctx, &launcher->code->kernel,
                                 (wki_launch_shape){.grid = {(unsigned)blocks}, .block = {threads}},
                                 arguments);
    static wki_interpreter *const interpreters[WKI_BACKENDS] = {WKI_ON_CPU(NULL),
                                                                WKI_ON_CUDA(wki_cuda_interpret)};
    return interpreters[ctx->backend->id](ctx, launcher->request, blocks, arguments);
}

static const struct {
    wk_status (*prepare)(wki_launcher *launcher, wki_formula_code *code, size_t data_bytes);
    wk_status (*launch)(wki_launcher *launcher, size_t blocks, void *job);
} backends[WKI_BACKENDS] = {[WKI_BACKEND_CUDA] = {prepare_on_cuda, launch_on_cuda},
                            WKI_ON_OPENCL({wki_opencl_prepare_launch, wki_opencl_launch_formula})};

wk_status wki_prepare_launch(wk_context *ctx, wki_code_request request, wki_formula_code *code,
                             void *d_memory, size_t data_bytes, wki_launcher *launcher)
{
    *launcher = (wki_launcher){.ctx = ctx,
                               .request = request,
                               .code = code,
                               .d_data = d_memory,
                               .parts = wki_gpu_mailbox(ctx)};
    unsigned needs = wki_needs_for_code(request);
    wk_status st = wki_gpu_check_needs(ctx, wki_name_of_integration(request, needs), needs);
    return st == WK_OK ? backends[ctx->backend->id].prepare(launcher, code, data_bytes) : st;
}

wk_status wki_launch_formula(wki_launcher *launcher, size_t blocks, void *job)
{
    return backends[launcher->ctx->backend->id].launch(launcher, blocks, job);
}

void wki_unload_formula(wk_context *ctx, wki_formula_code *code)
{
    if ((code->module || code->program) && wki_gpu_enter(ctx) == WK_OK) {
        wki_module_close(ctx, code->module);
        wki_opencl_close(code->program);
        wki_gpu_leave(ctx, WK_OK);
    }
    *code = (wki_formula_code){0};
}
