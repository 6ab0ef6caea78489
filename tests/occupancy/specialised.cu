/* Kernels whose figures alone would mislead; make-samples builds samples/specialised.cubin. */

extern __shared__ float pool[];

__device__ __attribute__((noinline)) float from_pool(unsigned index)
{
    return pool[index];
}

__global__ void dynamic(float *x)
{
    pool[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = from_pool(threadIdx.x ^ 1);
}

__global__ void fixed(float *x)
{
    __shared__ float tile[256];
    tile[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = tile[threadIdx.x ^ 1];
}

__global__ void plain(float *x)
{
    x[threadIdx.x] = 1;
}

__global__ void __launch_bounds__(384, 1) specialised(float *x)
{
    if (threadIdx.x < 128) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        x[0] = 1;
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        x[1] = 2;
    }
}
