#include "sort/cuda/msd/kernels.cuh"

wki_msd_kernels wki_msd_ranked32(wki_block_size size)
{
    return kernels_for<ranked_codec>(size);
}
