/* The device layer of selection: the key of one rank in each of a few long rows. */
#ifndef WKI_SELECT_RADIX_SELECT_CUH
#define WKI_SELECT_RADIX_SELECT_CUH

#include "backends/cuda/launch.cuh"
#include "select/quantiles.h"

struct ranked_key {
    uint64_t key;
    size_t below; /* keys that are less */
    bool is_last; /* of the keys that equal it */
};

/* Of rows.type, order, x, rows and row_length. With found it is the key of that rank. Without, it
 * is the quantile q, which is written to each row's first result. */
struct rank_query {
    wki_quantile_job rows;
    double q;
    size_t rank;
    ranked_key *found;
};

/* Takes scratch memory of about a 14th of the rows' size, and does no more while planning. */
cudaError_t wki_cuda_radix_select(const wki_cuda_device *gpu, const rank_query &query,
                                  wki_layout *scratch);

#endif
