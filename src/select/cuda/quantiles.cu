/* Quantiles on the GPU: by one block for each row, by many for a few long rows, or from sorted
 * rows. */
#include "select/cuda/block_select.cuh"
#include "select/cuda/radix_select.cuh"

template <wk_type WIDTH>
static __global__ void __launch_bounds__(SELECT_BINS) select_in_rows(wki_quantile_job job, double q)
{
    using key = key_of<WIDTH>;
    __shared__ select_storage shared;
    for (size_t row = blockIdx.x; row < job.rows; row += gridDim.x) {
        const auto *x = static_cast<const element<WIDTH> *>(job.x) + row * job.row_length;
        auto each = [&](auto take) {
            for_each_loaded((uint32_t)job.row_length, [&](uint32_t i) { return x[i]; },
                            [&](element<WIDTH> bits) { take(key_from<WIDTH>(job.order, bits)); });
        };
        uint32_t nans = 0;
        if (job.order.sign_bit) {
            each([&](key own) { nans += own == (key)job.order.nan_key; });
            nans = block_sums_of(nans, shared).total;
        }
        wki_quantile_place place = wki_place_quantile(&job, q, nans);
        selected<key> found = block_select<key>(each, (uint32_t)place.rank, shared);
        key last = found.range.high;

        /* If the rank ends the range, it is the greatest key in it, and the next is the least
         * above. */
        key_range<key> neighbours = {last, last};
        if (found.through == place.rank + 1) {
            neighbours = {LAST_KEY<key>, 0};
            each([&](key own) {
                neighbours.low = own > last ? min(neighbours.low, own) : neighbours.low;
                neighbours.high = own > last ? neighbours.high : max(neighbours.high, own);
            });
            neighbours = block_span(neighbours, shared);
        }
        if (threadIdx.x == 0)
            job.results[row * job.q_count] =
                wki_interpolate(&job, place, neighbours.high, neighbours.low);
    }
}

template <wk_type WIDTH>
static cudaError_t launch_in_rows(const wki_cuda_device *gpu, const wki_quantile_job &job, double q)
{
    launch_shape shape = {wki_min(job.rows, size_t{1} << 30),
                          select_threads(gpu, job.rows, job.row_length), 0};
    return launch_kernel(gpu, select_in_rows<WIDTH>, shape, job, q);
}

wk_status wki_cuda_select_quantiles(wk_context *ctx, const wki_quantile_job *job,
                                    wki_layout *scratch)
{
    /* One block reads its row about five times, so a long row gains by a sample even with one
     * block. */
    constexpr size_t MOST_FOR_ONE_BLOCK = 100000;
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    const wki_layout start = *scratch;
    cudaError_t error = cudaSuccess;
    for (size_t j = 0; j < job->q_count && error == cudaSuccess; j++) {
        rank_query query = {*job, job->q[j], 0, nullptr};
        query.rows.results = wki_planning(scratch) ? nullptr : job->results + j;
        *scratch = start;
        if (job->row_length > MOST_FOR_ONE_BLOCK)
            error = wki_cuda_radix_select(gpu, query, scratch);
        else if (!wki_planning(scratch))
            error = FOR_WIDTH(wki_type_bytes(job->type), launch_in_rows)(gpu, query.rows, query.q);
    }
    return wki_cuda_check(ctx, error, "selecting quantiles");
}

/* They travel as a kernel's argument, so that no copy must be waited for. */
struct some_quantiles {
    static constexpr size_t MOST = 256;
    size_t first, count;
    double q[MOST];
};

constexpr int READ_THREADS = 256;

static __global__ void read_sorted_rows(wki_quantile_job job,
                                        const __grid_constant__ some_quantiles some)
{
    for (size_t i = size_t{blockIdx.x} * READ_THREADS + threadIdx.x; i < job.rows * some.count;
         i += size_t{gridDim.x} * READ_THREADS) {
        size_t row = i / some.count;
        size_t j = i % some.count;
        job.results[row * job.q_count + some.first + j] =
            wki_quantile_of_sorted(&job, row, some.q[j]);
    }
}

wk_status wki_cuda_read_quantiles(wk_context *ctx, const wki_quantile_job *job)
{
    const wki_cuda_device *gpu = wki_cuda_of(ctx);
    cudaError_t error = cudaSuccess;
    for (some_quantiles some = {}; some.first < job->q_count && error == cudaSuccess;
         some.first += some.count) {
        some.count = wki_min(some_quantiles::MOST, job->q_count - some.first);
        memcpy(some.q, job->q + some.first, some.count * sizeof *some.q);
        error = launch_kernel(gpu, read_sorted_rows,
                              striding_grid(gpu, job->rows * some.count, READ_THREADS), *job, some);
    }
    return wki_cuda_check(ctx, error, "reading quantiles");
}
