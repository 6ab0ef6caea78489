/* The OpenCL loader, opened at run time so that the same binary runs without it. */
#ifndef WKI_OPENCL_LOADER_H
#define WKI_OPENCL_LOADER_H

#include "core/portable.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

/* clang-format off */
#define WKI_EACH_OPENCL_CALL(X) \
    X(GetPlatformIDs) X(GetDeviceIDs) X(GetDeviceInfo) \
    X(CreateContext) X(CreateCommandQueue) X(Flush) X(Finish) \
    X(CreateBuffer) X(ReleaseMemObject) X(EnqueueMapBuffer) X(EnqueueUnmapMemObject) \
    X(EnqueueReadBuffer) X(EnqueueWriteBuffer) X(EnqueueCopyBuffer) X(EnqueueFillBuffer) \
    X(CreateProgramWithSource) X(CreateProgramWithBinary) X(BuildProgram) X(ReleaseProgram) \
    X(GetProgramInfo) X(GetProgramBuildInfo) \
    X(CreateKernel) X(ReleaseKernel) X(SetKernelArg) X(EnqueueNDRangeKernel)
/* clang-format on */

#define WKI_OPENCL_MEMBER(name) __typeof__(cl##name) *(name);
typedef struct {
    WKI_EACH_OPENCL_CALL(WKI_OPENCL_MEMBER)
} wki_opencl_calls;

/* Filled in once wki_opencl_load has given true. Call that from one thread only. */
extern wki_opencl_calls wki_cl;
bool wki_opencl_load(void);

/* Such as "CL_OUT_OF_RESOURCES". */
const char *wki_opencl_error_name(cl_int error);

#endif
