/* The kernels behind the files in samples/, which make-samples builds. */

extern "C" __global__ void __launch_bounds__(128) bounded(float *x)
{
    __shared__ float tile[1000];
    tile[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = tile[999 - threadIdx.x];
}

namespace demo
{
template <int N> __global__ void __launch_bounds__(1024, 2) spills(float *x, int rounds)
{
    float kept[N];
#pragma unroll
    for (int i = 0; i < N; i++)
        kept[i] = x[i];
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < N; i++)
            kept[i] *= kept[(i + 1) % N];
#pragma unroll
    for (int i = 0; i < N; i++)
        x[i] = kept[i];
}
template __global__ void spills<32>(float *, int);
} // namespace demo

__global__ void barriers(float *x)
{
    asm volatile("bar.sync 3;");
    x[threadIdx.x] = 1;
}
