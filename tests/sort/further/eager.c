#include "backends/cuda/device.h"
#include "sort/further/further.h"

void set_eager(bool eager)
{
    if (wki_cuda_of(ctx))
        wki_cuda_of(ctx)->eager = eager;
}
