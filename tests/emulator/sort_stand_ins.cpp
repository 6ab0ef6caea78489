/* Thrust, which the emulator cannot run. */
#include "sort/classic/algorithms.h"

#include <algorithm>

template <typename Word> static void sort_as(const wki_words *words)
{
    std::sort(static_cast<Word *>(words->data), static_cast<Word *>(words->data) + words->count);
}

wk_status wki_cuda_thrust(wk_context *, const wki_words *words, wki_layout *layout)
{
    if (!wki_planning(layout))
        (words->bytes == 4   ? sort_as<uint32_t>
         : words->bytes == 8 ? sort_as<uint64_t>
                             : sort_as<wki_uint128>)(words);
    return WK_OK;
}
