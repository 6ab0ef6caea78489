/* Thrust, which the emulator cannot run. */
#include "sort/classic/algorithms.h"

#include <algorithm>

template <typename Radix> static void sort_as(const wki_packed_keys *packed)
{
    std::sort(static_cast<Radix *>(packed->data),
              static_cast<Radix *>(packed->data) + packed->count);
}

wk_status wki_cuda_thrust(wk_context *, const wki_packed_keys *packed, wki_layout *layout)
{
    if (!wki_planning(layout))
        (packed->bytes == 4   ? sort_as<uint32_t>
         : packed->bytes == 8 ? sort_as<uint64_t>
                              : sort_as<wki_uint128>)(packed);
    return WK_OK;
}
