/* A mock of libcuda.so.1 that knows one array as device memory, and has no contexts. */
#include <stdint.h>

enum { MEMORY_TYPE = 2, DEVICE = 2, NOT_INITIALIZED = 3 };

uint32_t mock_device_memory[4];

int cuPointerGetAttributes(unsigned count, const int *attributes, void **answers, uintptr_t pointer)
{
    for (unsigned i = 0; i < count; i++)
        if (attributes[i] == MEMORY_TYPE && pointer == (uintptr_t)mock_device_memory)
            *(unsigned *)answers[i] = DEVICE;
    return 0;
}

#define REFUSES(name)                                                                              \
    int name(void)                                                                                 \
    {                                                                                              \
        return NOT_INITIALIZED;                                                                    \
    }
REFUSES(cuDevicePrimaryCtxGetState)
REFUSES(cuDevicePrimaryCtxRetain)
REFUSES(cuCtxGetCurrent)
REFUSES(cuCtxSetCurrent)
REFUSES(cuCtxGetDevice)
