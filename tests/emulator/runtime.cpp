/* The CUDA runtime calls that the library makes, for a GPU that is the host: memory is malloc's,
 * and every stream is done at once. Built under the driver's name, so that the library also asks it
 * where pointers live. There are four GPUs, and EMULATED_SHARED_KIB sets a block's shared memory.
 */
#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#pragma GCC visibility push(default)

enum memory_type { UNKNOWN = 0, PINNED = 1, DEVICE = 2, MANAGED = 3 };
struct allocation {
    size_t bytes;
    memory_type type;
    int gpu;
};

/* A CUcontext points at one of these. As in the real runtime, the first use of a thread without a
 * current context makes the primary one of GPU 0. */
struct context {
    int gpu;
    bool active;
};
constexpr int GPUS = 4;
static context primary[GPUS] = {{0, false}, {1, false}, {2, false}, {3, false}};
static thread_local context *current;

static int use_context()
{
    current = current ? current : primary;
    current->active = true;
    return current->gpu;
}

static std::map<uintptr_t, allocation> allocations;
static std::mutex lock;

static cudaError_t allocate(void **pointer, size_t bytes, memory_type type)
{
    if (bytes > (size_t)16 << 30 || posix_memalign(pointer, 256, bytes) != 0)
        return cudaErrorMemoryAllocation;
    memset(*pointer, 0xC3, bytes);
    std::lock_guard<std::mutex> guard(lock);
    allocations[(uintptr_t)*pointer] = {bytes, type, use_context()};
    return cudaSuccess;
}

static cudaError_t release(void *pointer)
{
    std::lock_guard<std::mutex> guard(lock);
    allocations.erase((uintptr_t)pointer);
    free(pointer);
    return cudaSuccess;
}

static int attribute(cudaDeviceAttr which)
{
    const char *shared_kib = getenv("EMULATED_SHARED_KIB");
    if (which == cudaDevAttrMaxSharedMemoryPerBlockOptin)
        return 1024 * (shared_kib ? (int)strtol(shared_kib, nullptr, 10) : 227);
    if (which == cudaDevAttrComputeCapabilityMajor)
        return 9;
    if (which == cudaDevAttrComputeCapabilityMinor)
        return 0;
    return which == cudaDevAttrMultiProcessorCount ? 2 : 1;
}

#define SUCCEED(effect)                                                                            \
    {                                                                                              \
        effect;                                                                                    \
        return cudaSuccess;                                                                        \
    }
#define ANSWER(result)                                                                             \
    {                                                                                              \
        return result;                                                                             \
    }

// clang-format off
extern "C" {
cudaError_t cudaGetLastError() SUCCEED()
const char *cudaGetErrorString(cudaError_t error) ANSWER(error == cudaErrorMemoryAllocation ? "out of memory" : "emulated failure")
cudaError_t cudaDriverGetVersion(int *version) SUCCEED(*version = CUDART_VERSION)
cudaError_t cudaGetDeviceCount(int *count) SUCCEED(*count = GPUS)
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr which, int) SUCCEED(*value = attribute(which))
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) SUCCEED(*properties = {})
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *) SUCCEED(*attributes = {}; use_context())
cudaError_t cudaFuncSetAttribute(const void *, cudaFuncAttribute, int) SUCCEED()
cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total) SUCCEED(*free_bytes = *total = (size_t)16 << 30)

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *) SUCCEED()
cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus *status) SUCCEED(*status = {})
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) SUCCEED(*stream = nullptr)
cudaError_t cudaStreamDestroy(cudaStream_t) SUCCEED()
cudaError_t cudaStreamQuery(cudaStream_t) SUCCEED()
cudaError_t cudaStreamSynchronize(cudaStream_t) SUCCEED()
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) SUCCEED(use_context())
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) SUCCEED(*event = nullptr)
cudaError_t cudaEventDestroy(cudaEvent_t) SUCCEED()
cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t) SUCCEED(use_context())
cudaError_t cudaEventSynchronize(cudaEvent_t) SUCCEED()

cudaError_t cudaMalloc(void **pointer, size_t bytes) ANSWER(allocate(pointer, bytes, DEVICE))
cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t) ANSWER(allocate(pointer, bytes, DEVICE))
cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned) ANSWER(allocate(pointer, bytes, MANAGED))
cudaError_t cudaMallocHost(void **pointer, size_t bytes) ANSWER(allocate(pointer, bytes, PINNED))
cudaError_t cudaHostAlloc(void **pointer, size_t bytes, unsigned) ANSWER(allocate(pointer, bytes, PINNED))
cudaError_t cudaFree(void *pointer) ANSWER(release(pointer))
cudaError_t cudaFreeAsync(void *pointer, cudaStream_t) ANSWER(release(pointer))
cudaError_t cudaFreeHost(void *pointer) ANSWER(release(pointer))
cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t) SUCCEED(memset(to, value, bytes))
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind, cudaStream_t) SUCCEED(memcpy(to, from, bytes))
#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void *, size_t, cudaMemLocation, unsigned, cudaStream_t) SUCCEED()
#else
cudaError_t cudaMemPrefetchAsync(const void *, size_t, int, cudaStream_t) SUCCEED()
#endif

int cuDevicePrimaryCtxGetState(int gpu, unsigned *, int *active) ANSWER(gpu < GPUS ? (*active = primary[gpu].active, 0) : 101)
int cuDevicePrimaryCtxRetain(context **made, int gpu) SUCCEED(*made = &primary[gpu]; primary[gpu].active = true)
int cuCtxGetCurrent(context **found) SUCCEED(*found = current)
int cuCtxSetCurrent(context *given) SUCCEED(current = given)
int cuCtxGetDevice(int *gpu) ANSWER(current ? (*gpu = current->gpu, 0) : 201)
int cuCtxCreate_v2(context **made, unsigned, int gpu) SUCCEED((*made = current = new context{gpu, true}))
int cuCtxDestroy_v2(context *made) SUCCEED(current = current == made ? nullptr : current; delete made)
    // clang-format on

    /* Answers what backends/cuda/driver.c asks: the memory's type, whether it is managed, and its
       GPU. */
    int cuPointerGetAttributes(unsigned, int *, void **answers, uintptr_t pointer)
{
    std::lock_guard<std::mutex> guard(lock);
    auto found = allocations.upper_bound(pointer);
    memory_type type = UNKNOWN;
    if (found != allocations.begin()) {
        --found;
        type = pointer - found->first < found->second.bytes ? found->second.type : UNKNOWN;
    }
    *static_cast<unsigned *>(answers[0]) = type;
    *static_cast<unsigned *>(answers[1]) = type == MANAGED;
    *static_cast<int *>(answers[2]) = type == UNKNOWN ? 0 : found->second.gpu;
    return 0;
}
}
