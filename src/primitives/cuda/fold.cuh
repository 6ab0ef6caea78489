/* A warp's partial reductions, merged in neighbouring pairs. */
#ifndef WKI_PRIMITIVES_FOLD_CUH
#define WKI_PRIMITIVES_FOLD_CUH

#include "backends/cuda/warp.cuh"
#include "primitives/reduce.h"

/* Every lane of the warp must call this; every lane gets the total of its group of lanes. */
template <wki_reduction_kind KIND>
WKI_DEVICE wki_partial fold_warp(wki_partial own, int lanes = WARP_LANES)
{
    constexpr int WORDS = KIND == WKI_EXACT_SUM ? 3 : 2;
#pragma unroll
    for (int partner = 1; partner < WARP_LANES; partner *= 2) {
        if (partner == lanes)
            break;
        wki_partial other = own;
#pragma unroll
        for (int word = 0; word < WORDS; word++)
            other.exact[word] = __shfl_xor_sync(ALL_LANES, own.exact[word], partner);
        own = wki_merge_partials(KIND, own, other);
    }
    return own;
}

#endif
