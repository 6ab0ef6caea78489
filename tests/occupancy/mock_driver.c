/* A mock of libcuda.so.1, so that the code around a GPU is tested where there is none.
 * MOCK_GPUS lists its GPUs, as in "90,131". Whatever is launched, it computes y = 2 x for the
 * parameters (const float *x, float *y, int n), and goes wrong as the block's width chooses. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FAULTS = 96,
    DIES = 160,
    HANGS = 192,
    MISCOUNTS = 224,
    OVERRUNS = 288,
    ROUNDS = 320,
    REFUSED = 352
};
enum { INVALID_VALUE = 1, ILLEGAL_ADDRESS = 700 };

static int fault; /* stays for the life of the process, as a real one does */
static unsigned last_width;

static int capability_of(int index)
{
    char *list = getenv("MOCK_GPUS");
    for (; list && index > 0; index--)
        list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL;
    return list ? (int)strtol(list, NULL, 10) : 0;
}

int cuDeviceGetCount(int *count)
{
    for (*count = 0; capability_of(*count);)
        ++*count;
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    const int ANSWERS[][2] = {{75, capability_of(device) / 10},
                              {76, capability_of(device) % 10},
                              {16, 100},
                              {39, 4096},
                              {106, 48},
                              {82, 131072},
                              {81, 307200},
                              {97, 306176}};
    for (size_t i = 0; i < sizeof ANSWERS / sizeof *ANSWERS; i++)
        if (ANSWERS[i][0] == attribute)
            return *value = ANSWERS[i][1], 0;
    return INVALID_VALUE;
}

int cuFuncGetParamInfo(void *function, size_t index, size_t *offset, size_t *bytes)
{
    *bytes = index < 2 ? sizeof(void *) : sizeof(int);
    return index < 3 ? 0 : INVALID_VALUE;
}

int cuLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned width, unsigned height, unsigned depth, unsigned shared, void *stream,
                   void **arguments, void **extra)
{
    const float *x = *(float **)arguments[0];
    float *y = *(float **)arguments[1];
    unsigned n = *(unsigned *)arguments[2];
    if (fault || width == REFUSED)
        return fault ? fault : INVALID_VALUE;
    if (width == DIES)
        raise(SIGKILL);
    if (width == HANGS)
        pause();
    for (unsigned i = 0; i < n + (width == OVERRUNS) && i < grid_x * width; i++)
        y[i] = (width == ROUNDS ? 2.000001F : 2) * x[i];
    y[7] += width == MISCOUNTS ? 1 : 0;
    fault = width == FAULTS ? ILLEGAL_ADDRESS : 0;
    last_width = width;
    return 0;
}

/* Blocks of 256 are the fastest. */
int cuEventElapsedTime(float *ms, void *start, void *end)
{
    *ms = 1 + (float)abs((int)last_width - 256) / 1024;
    return fault;
}

/* clang-format off */
int cuInit(unsigned flags) { return 0; }
int cuGetErrorString(int result, const char **text) { return *text = "a mock fault", 0; }
int cuGetExportTable(const void **table, const void *id) { return INVALID_VALUE; } /* for NVRTC */
int cuDriverGetVersion(int *version) { return *version = 13020, 0; }
int cuDeviceGet(int *device, int index) { return *device = index, 0; }
int cuDeviceGetName(char *name, int size, int index) { return snprintf(name, size, "Mock %d", index), 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { return *bytes = (size_t)16 << 30, 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return fault; }
int cuCtxSetCurrent(void *context) { return fault; }
int cuCtxSynchronize(void) { return fault; }
int cuMemAlloc_v2(void **address, size_t bytes) { return (*address = malloc(bytes)) ? fault : 2; }
int cuMemcpyHtoD_v2(void *to, const void *from, size_t bytes) { return memcpy(to, from, bytes), fault; }
int cuMemcpyDtoH_v2(void *to, const void *from, size_t bytes) { return memcpy(to, from, bytes), fault; }
int cuMemcpyDtoD_v2(void *to, const void *from, size_t bytes) { return memcpy(to, from, bytes), fault; }
int cuModuleLoadData(void **module, const void *cubin) { return memcmp(cubin, "\177ELF", 4) ? 200 : fault; }
int cuModuleUnload(void *module) { return fault; }
int cuModuleGetFunction(void **function, void *module, const char *name) { return fault; }
int cuFuncSetAttribute(void *function, int attribute, int value) { return fault; }
int cuEventCreate(void **event, unsigned flags) { return fault; }
int cuEventRecord(void *event, void *stream) { return fault; }
