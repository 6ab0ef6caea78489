/* The sorts that real programs make, beside CUB's: pairs with structured keys, and rows.
 *
 *   bench_sort_jobs [jobs | further | rows]...
 *
 * Both sides sort a fresh copy each time, and their results must agree. A ratio is CUB's time over
 * ours. For rows, CUB is handed its positions ready-made and leaves them 4 bytes wide, while ours
 * have 8, and it takes the fastest of its sorts. */
#include "smaller_gpu.h"
#include "sort_jobs.cuh"
#include "sort_jobs_peer.h"
#include "support.cuh"

#include <cmath>
#include <string>

constexpr size_t MOST_ITEMS = 100000000, MOST_ROWS = 1 << 20, TEMPORARY_BYTES = 256 * WKI_MIB;

#define EACH_INDEX(i, count)                                                                       \
    for (size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x; (i) < (count);                  \
         (i) += (size_t)gridDim.x * blockDim.x)

static __device__ uint64_t item_at(const void *items, size_t bytes, size_t i)
{
    return bytes == 8   ? static_cast<const uint64_t *>(items)[i]
           : bytes == 4 ? static_cast<const uint32_t *>(items)[i]
                        : static_cast<const uint16_t *>(items)[i];
}

/* The values are positions within rows of that length. */
static __global__ void draw(sort_job job, size_t row_length, void *keys, void *values, int *offsets)
{
    EACH_INDEX(i, (size_t)job.count)
    {
        uint64_t key = job_key(job, i);
        if (job.type == WK_BF16)
            static_cast<uint16_t *>(keys)[i] = (uint16_t)(key >> 16);
        else if (job.type == WK_U64 || job.type == WK_F64)
            static_cast<uint64_t *>(keys)[i] = key;
        else
            static_cast<uint32_t *>(keys)[i] = (uint32_t)key;
        if (job.value_bytes == 8)
            static_cast<uint64_t *>(values)[i] = i % row_length;
        else
            static_cast<uint32_t *>(values)[i] = (uint32_t)(i % row_length);
        if (i <= (size_t)job.count / row_length)
            offsets[i] = (int)(i * row_length);
    }
}

static __global__ void compare(const void *ours, size_t our_bytes, const void *theirs,
                               size_t their_bytes, size_t count, int *differ)
{
    EACH_INDEX(i, count)
    if (item_at(ours, our_bytes, i) != item_at(theirs, their_bytes, i))
        *differ = 1;
}

struct pairs {
    void *d_keys = nullptr, *d_values = nullptr;

    pairs()
    {
        must(cudaMalloc(&d_keys, 8 * MOST_ITEMS));
        must(cudaMalloc(&d_values, 8 * MOST_ITEMS));
    }
};

/* How warpkit is called. */
struct way {
    const char *name;
    bool told; /* the keys' bits, and to work out of place */
    unsigned flags;
    size_t shared_kib;
};

static const way ways[] = {{"told", true, 0, 0},
                           {"in place, untold", false, 0, 0},
                           {"and `WK_NO_WAIT`", false, WK_NO_WAIT, 0},
                           {"told, 100 KiB", true, 0, 100},
                           {"told, 64 KiB", true, 0, 64}};

struct bench {
    wk_context *ctx;
    pairs drawn, ours, sorted, theirs[2];
    peer_pairs peer = {};
    sort_job job = {};
    void *d_temporary = nullptr;
    int *d_offsets = nullptr, *differ = nullptr;
    bool all_agree = true;

    explicit bench(wk_context *context) : ctx(context)
    {
        must(cudaMalloc(&d_temporary, TEMPORARY_BYTES));
        must(cudaMalloc(&d_offsets, (MOST_ROWS + 1) * sizeof(int)));
        must(cudaMallocHost(&differ, sizeof(int)));
    }

    size_t count() const
    {
        return (size_t)job.count;
    }

    void take(const sort_job &next, size_t row_length)
    {
        job = next;
        draw<<<1024, 256>>>(job, row_length, drawn.d_keys, drawn.d_values, d_offsets);
        peer = {job.type,
                job.value_bytes,
                job.bits,
                (uint32_t)count(),
                {theirs[0].d_keys, theirs[1].d_keys},
                {theirs[0].d_values, theirs[1].d_values},
                d_temporary,
                TEMPORARY_BYTES,
                d_offsets,
                (int)(count() / row_length)};
    }

    void refresh(void *d_keys, void *d_values) const
    {
        must(cudaMemcpy(d_keys, drawn.d_keys, count() * wk_type_size(job.type), cudaMemcpyDefault));
        must(cudaMemcpy(d_values, drawn.d_values, count() * job.value_bytes, cudaMemcpyDefault));
    }

    int repetitions() const
    {
        return count() > 4000000 ? 7 : 31;
    }

    double time_peer(peer_method method)
    {
        return time_on_gpu(
                   repetitions(), [&] { refresh(peer.d_keys[0], peer.d_values[0]); },
                   [&] { must(run_peer(peer, method)); })
            .median_ms;
    }

    /* NaN if the result is not the peer's. */
    template <typename Sort> double time_ours(const pairs &result, size_t value_bytes, Sort sort)
    {
        double ms = time_on_gpu(
                        repetitions(), [&] { refresh(ours.d_keys, ours.d_values); },
                        [&] { must(ctx, sort()); })
                        .median_ms;
        size_t key_bytes = wk_type_size(job.type);
        *differ = 0;
        compare<<<1024, 256>>>(result.d_keys, key_bytes, peer.d_keys[0], key_bytes, count(),
                               differ);
        compare<<<1024, 256>>>(result.d_values, value_bytes, peer.d_values[0], job.value_bytes,
                               count(), differ);
        must(cudaDeviceSynchronize());
        all_agree = all_agree && !*differ;
        return *differ ? NAN : ms;
    }

    wk_sort_args out_of_place() const
    {
        wk_sort_args args = {};
        args.type = job.type;
        args.count = count();
        args.keys = ours.d_keys;
        args.sorted_keys = sorted.d_keys;
        return args;
    }

    double time_pairs(const way &how)
    {
        wk_sort_args args = out_of_place();
        args.values = ours.d_values;
        args.sorted_values = sorted.d_values;
        args.value_size = job.value_bytes;
        args.key_bits = job.type == WK_U32 || job.type == WK_U64 ? job.bits : 0;
        hold_to_shared_kib(ctx, how.shared_kib);
        double ms = time_ours(how.told ? sorted : ours, job.value_bytes, [&] {
            return how.told ? wk_sort_with(ctx, &args, sizeof args)
                            : wk_sort_pairs(ctx, job.type, ours.d_keys, ours.d_values,
                                            job.value_bytes, count(), how.flags);
        });
        hold_to_shared_kib(ctx, 0);
        return ms;
    }

    double time_rows(size_t row_length)
    {
        wk_sort_args args = out_of_place();
        args.order = sorted.d_values;
        args.order_type = WK_I64;
        args.row_length = row_length;
        return time_ours(sorted, sizeof(int64_t),
                         [&] { return wk_sort_with(ctx, &args, sizeof args); });
    }
};

template <size_t JOBS> static void print_jobs(bench &b, const sort_job (&jobs)[JOBS])
{
    constexpr size_t WAYS = WKI_COUNT_OF(ways);
    printf("\n| Job | Key + value bytes | Bits | Pairs | CUB, ms |");
    for (const way &how : ways)
        printf(" %s |", how.name);
    printf("\n|---|---|--:|--:|--:|--:|--:|--:|--:|--:|\n");
    double logs[WAYS] = {};
    std::vector<double> worst(WAYS, INFINITY);
    for (const sort_job &job : jobs) {
        b.take(job, (size_t)job.count);
        double peer_ms = b.time_peer(WHOLE_RADIX);
        printf("| %s | %s + %u | %u | %.2g | %.3f |", job.name, wk_type_name(job.type),
               job.value_bytes, job.bits, job.count, peer_ms);
        for (size_t i = 0; i < WAYS; i++) {
            double ratio = peer_ms / b.time_pairs(ways[i]);
            logs[i] += log(ratio);
            worst[i] = fmin(worst[i], ratio);
            printf(" %.2f |", ratio);
        }
        printf("\n");
    }
    printf("| **geometric mean / worst** | | | | |");
    for (size_t i = 0; i < WAYS; i++)
        printf(" **%.2f** / %.2f |", exp(logs[i] / JOBS), worst[i]);
    printf("\n");
}

static const size_t row_shapes[][2] = {{1, 151936},  {32, 128256},  {256, 50257}, {4096, 4096},
                                       {65536, 128}, {16, 4000000}, {1, 50000000}};

static void print_rows(bench &b)
{
    printf("\n| Rows x length | f32: CUB, ms | warpkit, ms | Ratio | bf16: CUB, ms | warpkit, ms | "
           "Ratio |\n|---|--:|--:|--:|--:|--:|--:|\n");
    for (const auto &shape : row_shapes) {
        printf("| %zu x %zu |", shape[0], shape[1]);
        for (wk_type type : {WK_F32, WK_BF16}) {
            b.take({"", SCORES, type, 4, 8 * (uint32_t)wk_type_size(type),
                    (double)(shape[0] * shape[1])},
                   shape[1]);
            double peer_ms = shape[0] == 1
                                 ? b.time_peer(WHOLE_RADIX)
                                 : fmin(b.time_peer(SEGMENTED_RADIX), b.time_peer(SEGMENTED_SORT));
            double ms = b.time_rows(shape[1]);
            printf(" %.3f | %.3f | %.2f |", peer_ms, ms, peer_ms / ms);
        }
        printf("\n");
    }
}

int main(int argc, char **argv)
{
    std::vector<std::string> tables(argv + 1, argv + argc);
    if (tables.empty())
        tables = {"jobs", "further", "rows"};
    wk_context *ctx = nullptr;
    wk_status st = wk_open(&ctx, "gpu");
    must(ctx, st);
    setvbuf(stdout, nullptr, _IOLBF, 0);
    print_gpu_name();
    printf("CUB %d.%d\n", peer_version() / 100000, peer_version() / 100 % 1000);
    bench b(ctx);
    for (const std::string &table : tables) {
        if (table == "jobs")
            print_jobs(b, usual_jobs);
        else if (table == "further")
            print_jobs(b, further_jobs);
        else if (table == "rows")
            print_rows(b);
        else
            return fprintf(stderr, "there is no table \"%s\": use jobs, further or rows\n",
                           table.c_str()),
                   2;
    }
    wk_close(ctx);
    if (!b.all_agree)
        puts("WRONG RESULT where a figure is nan");
    return b.all_agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
