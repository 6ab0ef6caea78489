#include "sort/cpu/kernels.h"

static const wki_sort_kernels *const tables[][2] = {
    {&wki_sort_portable_32, &wki_sort_portable_64},
#if defined(__x86_64__)
    {&wki_sort_avx2_32, &wki_sort_avx2_64},
    {&wki_sort_avx512_32, &wki_sort_avx512_64},
#endif
};

const wki_sort_kernels *wki_sort_kernels_for(wki_simd simd, size_t word_bytes)
{
    return tables[simd][word_bytes == 8];
}

#if defined(__x86_64__)
bool wki_processor_needs_store_hints(void)
{
    return __builtin_cpu_is("intel");
}
#else
bool wki_processor_needs_store_hints(void)
{
    return false;
}
#endif
