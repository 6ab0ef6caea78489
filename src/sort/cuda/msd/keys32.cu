#include "sort/cuda/msd/kernels.cuh"

wki_msd_kernels wki_msd_keys32(wki_block_size size)
{
    return kernels_for<key_codec<uint32_t>>(size);
}
