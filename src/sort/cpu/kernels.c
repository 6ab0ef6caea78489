#include "sort/cpu/kernels.h"

const wki_sort_kernels *const wki_sort_kernels_by_level[][2] = {
    {&wki_sort_portable_32, &wki_sort_portable_64},
#if defined(__x86_64__)
    {&wki_sort_avx2_32, &wki_sort_avx2_64},
    {&wki_sort_avx512_32, &wki_sort_avx512_64},
#endif
};

#if defined(__x86_64__)
bool wki_processor_needs_store_hints(void)
{
    return __builtin_cpu_is("intel");
}

bool wki_processor_extracts_bits_slowly(void)
{
    return __builtin_cpu_is("amdfam17h") || __builtin_cpu_is("amdfam15h");
}
#else
bool wki_processor_needs_store_hints(void)
{
    return false;
}

bool wki_processor_extracts_bits_slowly(void)
{
    return true;
}
#endif
