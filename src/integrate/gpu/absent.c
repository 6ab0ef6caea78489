/* Launching in a build without nvcc, where wki_gpu_enter fails before any of this is reached. */
#include "core/gpu.h"
#include "integrate/gpu/launch.h"

wk_status wki_prepare_launch(wk_context *ctx, wki_code_request request, wki_formula_code *code,
                             size_t data_bytes, wki_launcher *launcher)
{
    return wki_gpu_start(ctx);
}

wk_status wki_launch_formula(wki_launcher *launcher, size_t blocks, void *job)
{
    return wki_gpu_start(launcher->ctx);
}

wk_status wki_clear_launch_data(wki_launcher *launcher, size_t bytes)
{
    return wki_gpu_start(launcher->ctx);
}
