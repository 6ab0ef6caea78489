#include "integrate/launch.h"

#include "core/memory.h"

_Static_assert(WKI_MAX_PARTS * sizeof(wki_partial_sum) <= WKI_MAILBOX_BYTES, "the parts must fit");

size_t wki_launch_bytes(wki_formula formula, size_t data_bytes)
{
    return wki_round_up(data_bytes, WKI_SCRATCH_ALIGNMENT) +
           (size_t)formula.count * sizeof(wki_step);
}

wk_status wki_prepare_launch(wk_context *ctx, wki_code_request request, wki_formula_code *code,
                             void *d_memory, size_t data_bytes, wki_launcher *launcher)
{
    if (!code->tried)
        wki_load_formula(ctx, request, code);
    size_t steps_at = wki_round_up(data_bytes, WKI_SCRATCH_ALIGNMENT);
    size_t steps_bytes = code->module ? 0 : (size_t)request.formula.count * sizeof(wki_step);
    *launcher =
        (wki_launcher){.ctx = ctx, .request = request, .code = code, .parts = wki_gpu_mailbox(ctx)};
    launcher->d_data = d_memory;
    wk_status st =
        d_memory ? WK_OK : wki_scratch(ctx, WKI_GPU, steps_at + steps_bytes, &launcher->d_data);
    if (st != WK_OK || code->module)
        return st;
    launcher->d_formula =
        (wki_formula){(wki_step *)((char *)launcher->d_data + steps_at), request.formula.count};
    return wki_gpu_copy(ctx, launcher->d_formula.steps, WK_DEVICE, request.formula.steps, WK_HOST,
                        steps_bytes);
}

wk_status wki_launch_formula(wki_launcher *launcher, size_t blocks, void *job)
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
