/* The CUDA runtime calls that the library makes, for a GPU that is the host: memory is malloc's,
 * and every stream is done at once. Built under the driver's name, so that the library also asks it
 * where pointers live. EMULATED_SHARED_KIB sets a block's shared memory. */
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
};

static std::map<uintptr_t, allocation> allocations;
static std::mutex lock;

static cudaError_t allocate(void **pointer, size_t bytes, memory_type type)
{
    if (bytes > (size_t)16 << 30 || posix_memalign(pointer, 256, bytes) != 0)
        return cudaErrorMemoryAllocation;
    memset(*pointer, 0xC3, bytes);
    std::lock_guard<std::mutex> guard(lock);
    allocations[(uintptr_t)*pointer] = {bytes, type};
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
cudaError_t cudaGetDeviceCount(int *count) SUCCEED(*count = 1)
cudaError_t cudaGetDevice(int *device) SUCCEED(*device = 0)
cudaError_t cudaSetDevice(int) SUCCEED()
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr which, int) SUCCEED(*value = attribute(which))
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) SUCCEED(*properties = {})
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *) SUCCEED(*attributes = {})
cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total) SUCCEED(*free_bytes = *total = (size_t)16 << 30)

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *) SUCCEED()
cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus *status) SUCCEED(*status = {})
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) SUCCEED(*stream = nullptr)
cudaError_t cudaStreamDestroy(cudaStream_t) SUCCEED()
cudaError_t cudaStreamQuery(cudaStream_t) SUCCEED()
cudaError_t cudaStreamSynchronize(cudaStream_t) SUCCEED()
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) SUCCEED()
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) SUCCEED(*event = nullptr)
cudaError_t cudaEventDestroy(cudaEvent_t) SUCCEED()
cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t) SUCCEED()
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
    // clang-format on

    /* Answers what core/process.c asks: the memory's type, whether it is managed, and its GPU. */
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
    *static_cast<int *>(answers[2]) = 0;
    return 0;
}
}
