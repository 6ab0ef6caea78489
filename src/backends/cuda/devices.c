/* Listing CUDA's GPUs. Nothing here makes a context on one. */
#include "backends/cuda/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int wki_cuda_count(bool gpus_only, char *problem, size_t problem_bytes)
{
    (void)gpus_only;
    int count = 0;
    cudaError_t error = cudaGetDeviceCount(&count);
    problem[0] = '\0';
    if (error == cudaSuccess && count > 0)
        return count;
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0)
        snprintf(problem, problem_bytes, "no NVIDIA driver is installed");
    else if (error == cudaErrorInsufficientDriver)
        snprintf(problem, problem_bytes,
                 "the NVIDIA driver is too old: it runs CUDA %d.%d, and this build needs CUDA %d; "
                 "update it, or build with an older toolkit",
                 driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    else if (error == cudaSuccess || error == cudaErrorNoDevice)
        snprintf(problem, problem_bytes, "the NVIDIA driver finds no GPU%s",
                 getenv("CUDA_VISIBLE_DEVICES") ? " (CUDA_VISIBLE_DEVICES is set)" : "");
    else
        snprintf(problem, problem_bytes, "the NVIDIA driver failed to start: %s",
                 cudaGetErrorString(error));
    cudaGetLastError();
    return 0;
}

int wki_cuda_attribute(enum cudaDeviceAttr which, int index)
{
    int value = 0;
    cudaDeviceGetAttribute(&value, which, index);
    return value;
}

int wki_cuda_capability(int index)
{
    return 10 * wki_cuda_attribute(cudaDevAttrComputeCapabilityMajor, index) +
           wki_cuda_attribute(cudaDevAttrComputeCapabilityMinor, index);
}

/* Machine code runs on later GPUs of its own major version, PTX on all later ones, and code for
 * "90a" on 9.0 alone. A word such as "native" says nothing, so opening the GPU must tell. */
bool wki_cuda_architectures_cover(const char *architectures, int capability)
{
    for (const char *at = architectures; *at; at += strcspn(at, ";,"), at += *at != '\0') {
        char *suffix = NULL;
        int built = (int)strtol(at, &suffix, 10);
        bool same_major = *suffix == 'f' || strncmp(suffix, "-real", 5) == 0;
        if (*suffix == 'a' ? built == capability
                           : built <= capability && (!same_major || built / 10 == capability / 10))
            return true;
    }
    return false;
}

void wki_cuda_explain_no_code(int index, char *problem, size_t problem_bytes)
{
    int capability = wki_cuda_capability(index);
    if (capability >= WKI_OLDEST_CAPABILITY)
        snprintf(problem, problem_bytes, "this build has no code for it: rebuild with CUDA_ARCH=%d",
                 capability);
    else
        snprintf(problem, problem_bytes,
                 "its compute capability is %d.%d, and a build with CUDA %d needs %d.%d or later",
                 capability / 10, capability % 10, CUDART_VERSION / 1000,
                 WKI_OLDEST_CAPABILITY / 10, WKI_OLDEST_CAPABILITY % 10);
}

void wki_cuda_describe(int index, wk_gpu_info *info)
{
    *info = (wk_gpu_info){.kind = "gpu"};
    struct cudaDeviceProp properties;
    if (cudaGetDeviceProperties(&properties, index) == cudaSuccess) {
        snprintf(info->name, sizeof info->name, "%s", properties.name);
        info->major = properties.major;
        info->minor = properties.minor;
        info->multiprocessors = properties.multiProcessorCount;
        info->memory_bytes = properties.totalGlobalMem;
        info->l2_bytes = (size_t)properties.l2CacheSize;
    }
    cudaDriverGetVersion(&info->driver_version);
    if (!wki_cuda_architectures_cover(WKI_CUDA_ARCHITECTURES, wki_cuda_capability(index)))
        wki_cuda_explain_no_code(index, info->problem, sizeof info->problem);
    else if (wki_cuda_attribute(cudaDevAttrComputeMode, index) == cudaComputeModeProhibited)
        snprintf(info->problem, sizeof info->problem, "its compute mode prohibits all use");
}

wki_gpu_facts wki_cuda_facts(const wk_context *ctx)
{
    wki_gpu_facts facts = {.runtime_version = CUDART_VERSION};
    struct cudaDeviceProp properties;
    if (cudaGetDeviceProperties(&properties, ctx->gpu_index) != cudaSuccess) {
        cudaGetLastError();
        return facts;
    }
    facts.resident_threads =
        properties.multiProcessorCount * properties.maxThreadsPerMultiProcessor;
    snprintf(facts.bus_id, sizeof facts.bus_id, "%08X:%02X:%02X.0",
             (unsigned)properties.pciDomainID, (unsigned)properties.pciBusID,
             (unsigned)properties.pciDeviceID);
    char *at = facts.uuid + snprintf(facts.uuid, sizeof facts.uuid, "GPU");
    for (int i = 0; i < 16; i++)
        at += snprintf(at, 4, "%s%02x", i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "",
                       (unsigned char)properties.uuid.bytes[i]);
    return facts;
}
