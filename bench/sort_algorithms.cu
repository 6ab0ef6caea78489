/* The merges, the further sorts and segments on the GPU, beside CUB.
 *
 *   bench_sort_algorithms [COUNT [merge|sorts|counting|segments]...]
 *
 * The keys are u32 in device memory, 1e8 by default. Both sides work on a fresh copy each time, and
 * their results must agree. sort_sides.c has the quadratic sorts. */
#include "sort/shapes.h"
#include "sort_algorithms_peers.h"
#include "support.cuh"

#include <cmath>
#include <functional>
#include <string>

constexpr int REPETITIONS = 7;

static wk_context *ctx;
static size_t count;
static uint32_t *d_input, *d_ours, *d_merged;
static peer_memory peer;

static __global__ void make_keys(wki_key_recipe recipe, uint32_t limit, uint32_t *keys)
{
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < recipe.count)
        keys[i] = limit ? wki_shape_key(recipe, i) % limit : wki_shape_key(recipe, i);
}

static __managed__ bool differs;

static __global__ void compare(const uint32_t *ours, const uint32_t *peers, size_t keys)
{
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < keys && ours[i] != peers[i])
        differs = true;
}

static void make_input(wki_shape shape, uint32_t limit = 0)
{
    make_keys<<<count / 256 + 1, 256>>>({shape, WK_U32, 1, count}, limit, d_input);
}

static timing time_on(uint32_t *const &d_keys, const std::function<void()> &work)
{
    return time_on_gpu(
        REPETITIONS,
        [&] { must(cudaMemcpy(d_keys, d_input, count * sizeof *d_keys, cudaMemcpyDefault)); },
        work);
}

static timing time_peer(const std::function<cudaError_t()> &work)
{
    return time_on(peer.d_keys, [&] { must(work()); });
}

static void report(const std::string &row, timing theirs, const std::function<wk_status()> &work,
                   const uint32_t *d_result = d_ours)
{
    timing ours = time_on(d_ours, [&] { must(ctx, work()); });
    compare<<<count / 256 + 1, 256>>>(d_result, peer.d_keys, count);
    must(cudaDeviceSynchronize());
    if (differs) {
        fprintf(stderr, "%s: the results differ\n", row.c_str());
        exit(EXIT_FAILURE);
    }
    printf("| %s | %.3f (%.0f%%) | %.3f (%.0f%%) | %.2f |\n", row.c_str(), theirs.median_ms,
           100 * theirs.spread, ours.median_ms, 100 * ours.spread,
           theirs.median_ms / ours.median_ms);
    fflush(stdout);
}

static void merges()
{
    size_t half = count / 2;
    make_input(WKI_UNIFORM);
    must(ctx, wk_sort(ctx, WK_U32, d_input, half, 0));
    must(ctx, wk_sort(ctx, WK_U32, d_input + half, count - half, 0));
    timing theirs = time_peer([&] { return peer_merge(peer, (int)half, (int)count); });
    for (int i = 0; wk_merge_algorithm(i); i++) {
        const char *name = wk_merge_algorithm(i)->name;
        auto merge = [&] {
            return wk_merge_with(ctx, name, WK_U32, d_ours, half, d_ours + half, count - half,
                                 d_merged, 0);
        };
        report(std::string("merge by ") + name + "; CUB merge", theirs, merge, d_merged);
    }
    timing copy = time_on(d_ours, [] {
        must(cudaMemcpyAsync(d_merged, d_ours, count * sizeof *d_ours, cudaMemcpyDefault));
    });
    printf("| %s | %.3f | | |\n", "a copy of the keys", copy.median_ms);
}

static void report_sort(const char *name, const std::string &about, timing theirs)
{
    report(name + about, theirs, [&] { return wk_sort_with(ctx, name, WK_U32, d_ours, count, 0); });
}

static void sorts()
{
    for (wki_shape shape : {WKI_UNIFORM, WKI_SORTED, WKI_REVERSED, WKI_ALL_EQUAL, WKI_ORGAN_PIPE}) {
        make_input(shape);
        timing theirs = time_peer([] { return peer_merge_sort(peer, (int)count); });
        for (int i = 0; wk_sort_algorithm(i); i++) {
            const wk_algorithm *a = wk_sort_algorithm(i);
            if (!a->max_range && !a->max_keys)
                report_sort(a->name,
                            std::string(", ") + wk_distribution(shape, NULL) + "; CUB merge sort",
                            theirs);
        }
    }
}

static void counting()
{
    for (uint32_t limit : {1000000, 1000, 100000, 2500000, 10000000}) {
        make_input(WKI_UNIFORM, limit);
        std::string about = ", below " + std::to_string(limit) + "; CUB radix";
        timing theirs = time_peer([] { return peer_radix_sort(peer, (int)count, 32); });
        for (int i = 0; wk_sort_algorithm(i); i++)
            if (wk_sort_algorithm(i)->max_range)
                report_sort(wk_sort_algorithm(i)->name, about, theirs);
        int bits = 32 - __builtin_clz(limit - 1);
        theirs = time_peer([&] { return peer_radix_sort(peer, (int)count, bits); });
        report_sort("counting", about + ", told the bits", theirs);
    }
}

/* Lengths from shortest to longest, every order of magnitude alike. */
static void segments_of(double shortest, double longest)
{
    std::vector<size_t> offsets = {0};
    while (offsets.back() < count) {
        double share = wki_unit_real(wki_random(offsets.size()));
        auto length = (size_t)(shortest * pow(longest / shortest, share));
        offsets.push_back(wki_min(offsets.back() + length, count));
    }
    std::vector<int> narrow(offsets.begin(), offsets.end());
    size_t segments = offsets.size() - 1;
    size_t *d_offsets = nullptr;
    int *d_narrow = nullptr;
    must(cudaMalloc(&d_offsets, offsets.size() * sizeof *d_offsets));
    must(cudaMalloc(&d_narrow, offsets.size() * sizeof *d_narrow));
    must(cudaMemcpy(d_offsets, offsets.data(), offsets.size() * sizeof *d_offsets,
                    cudaMemcpyDefault));
    must(cudaMemcpy(d_narrow, narrow.data(), offsets.size() * sizeof *d_narrow, cudaMemcpyDefault));
    timing theirs =
        time_peer([&] { return peer_segmented_sort(peer, (int)count, d_narrow, (int)segments); });
    std::string lengths = std::to_string((int)shortest);
    if (longest > shortest)
        lengths += " to " + std::to_string((int)longest);
    report("segments of " + lengths + "; CUB segmented sort", theirs,
           [&] { return wk_sort_segments(ctx, WK_U32, d_ours, count, d_offsets, segments, 0); });
    must(cudaFree(d_offsets));
    must(cudaFree(d_narrow));
}

static void segments()
{
    make_input(WKI_UNIFORM);
    for (double length : {100, 10000, 10, 32, 300, 600, 1000, 2500, 20000, 1000000})
        segments_of(length, length);
    for (double longest : {1000, 10000, 100000})
        segments_of(1, longest);
}

int main(int argc, char **argv)
{
    double asked = argc > 1 ? strtod(argv[1], nullptr) : 1e8;
    if (!(asked >= 2 && asked <= 1e9)) {
        fprintf(stderr, "COUNT must be from 2 to 1e9\n");
        return EXIT_FAILURE;
    }
    count = (size_t)asked;
    wk_status st = wk_open(&ctx, "gpu");
    must(ctx, st);
    print_gpu_name();
    printf("\n| Work | Peer, ms (spread) | warpkit, ms (spread) | Ratio |\n|---|--:|--:|--:|\n");
    for (uint32_t **d_keys : {&d_input, &d_ours, &d_merged, &peer.d_keys, &peer.d_spare})
        must(cudaMalloc(d_keys, count * sizeof(uint32_t)));
    peer.temporary_bytes = 8 * count + WKI_MIB;
    must(cudaMalloc(&peer.d_temporary, peer.temporary_bytes));

    const std::pair<std::string, void (*)()> groups[] = {
        {"merge", merges}, {"segments", segments}, {"counting", counting}, {"sorts", sorts}};
    for (const auto &[name, run] : groups)
        if (argc <= 2 || std::find(argv + 2, argv + argc, name) != argv + argc)
            run();
    wk_close(ctx);
    return EXIT_SUCCESS;
}
