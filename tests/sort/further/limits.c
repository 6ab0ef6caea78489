#include "backends/cuda/device.h"
#include "sort/further/further.h"

void lower_limits(bool lowered)
{
    static wki_cuda_device real;
    wki_cuda_device *gpu = wki_cuda_of(ctx);
    if (!gpu)
        return;
    real = real.block_shared_bytes ? real : *gpu;
    gpu->block_shared_bytes = lowered ? 48 * WKI_KIB : real.block_shared_bytes;
    gpu->most_nested_launches = lowered ? 2 : real.most_nested_launches;
}
