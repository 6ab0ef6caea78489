/* What the further sorts call and the emulator cannot run: Thrust, and the scan whose blocks wait
 * for one another. The real scan takes over in tests whose blocks run in order. */
#include "primitives/scan.h"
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

__attribute__((weak)) size_t wki_cuda_scan_scratch_bytes(const wk_context *, wki_vectors)
{
    return 1;
}

/* For WK_U64 in place. */
__attribute__((weak)) wk_status wki_cuda_scan(wk_context *, wki_vectors piece, size_t, void *,
                                              void *job)
{
    auto *counts = static_cast<uint64_t *>(piece.out);
    bool exclusive = static_cast<wki_scan_job *>(job)->exclusive;
    for (uint64_t i = 0, sum = 0; i < piece.count; i++) {
        sum += counts[i];
        counts[i] = exclusive ? sum - counts[i] : sum;
    }
    return WK_OK;
}
