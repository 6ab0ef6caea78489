/* The GPU sorts beside CUB's.
 *
 *   bench_sort_gpu [WORK:TYPES:SHAPES:COUNTS]...
 *
 * WORK is keys, argsort, pairs (with 4-byte values) or host (malloc'd keys, in and out). Each field
 * may be a list with commas. Without arguments it runs the rows of docs/performance.md. Both sides
 * sort a fresh copy each time, and their results must agree. For an argsort CUB is handed its
 * positions ready-made and leaves them 4 bytes wide. A row that the GPU cannot hold says so. */
#include "sort/shapes.h"
#include "sort_gpu_peer.h"
#include "support.cuh"

#include <sstream>
#include <string>

static const char *const usual_rows[] = {
    "keys:u32,u64:uniform:1e8",
    "keys:f32,f64:normal,lognormal:1e8",
    "keys:i64:timestamps:1e8",
    "keys:u32:below-1000:1e8",
    "argsort:u32,u64:uniform:1e8",
    "host:u32:uniform:1e8",
    "keys:u32,u64:uniform:1e3,1e4,1e6,1e7,1e9",
    "keys:u32,u64:zipf,sorted,clusters,few-bits:1e8",
    "keys:u32:few-bits:4e3",
};

#define FOR_EACH(i, count)                                                                         \
    for (size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x; (i) < (count);                  \
         (i) += (size_t)gridDim.x * blockDim.x)

static __global__ void make_keys(wki_key_recipe recipe, void *keys)
{
    FOR_EACH(i, recipe.count)
    wki_store_key(keys, wki_type_bytes(recipe.type), i, wki_shape_key(recipe, i));
}

static __global__ void make_positions(uint32_t *positions, size_t count)
{
    FOR_EACH(i, count) positions[i] = (uint32_t)i;
}

static __managed__ unsigned differences;

template <typename Ours, typename Peers>
__global__ void compare(const Ours *ours, const Peers *peers, size_t count)
{
    FOR_EACH(i, count) if (ours[i] != (Ours)peers[i]) differences = 1;
}

template <typename Ours, typename Peers = Ours>
static void compare_as(const void *d_ours, const void *d_peers, size_t count)
{
    compare<<<1024, 256>>>(static_cast<const Ours *>(d_ours), static_cast<const Peers *>(d_peers),
                           count);
}

/* Floats by value, since CUB leaves -0 and +0 mixed. */
static void compare_keys(wk_type type, const void *d_ours, const void *d_peers, size_t count)
{
    if (type == WK_F32)
        compare_as<float>(d_ours, d_peers, count);
    else if (type == WK_F64)
        compare_as<double>(d_ours, d_peers, count);
    else
        compare_as<uint8_t>(d_ours, d_peers, count * wk_type_size(type));
}

struct out_of_memory {
};

/* Device memory that only grows, since allocating gigabytes takes longer than sorting them. */
struct buffer {
    void *memory = nullptr;
    size_t bytes = 0;

    void *at_least(size_t wanted)
    {
        if (wanted > bytes) {
            release();
            if (cudaMalloc(&memory, wanted) == cudaErrorMemoryAllocation) {
                cudaGetLastError();
                throw out_of_memory();
            }
            must(cudaGetLastError());
            bytes = wanted;
        }
        return memory;
    }

    void release()
    {
        must(cudaFree(memory));
        *this = {};
    }
};

static buffer input, our_keys, our_values, peer_keys[2], peer_values[2], temporary;

static void release_all(wk_context *ctx)
{
    for (buffer *each : {&input, &our_keys, &our_values, &peer_keys[0], &peer_keys[1],
                         &peer_values[0], &peer_values[1], &temporary})
        each->release();
    must(ctx, wk_release_scratch(ctx));
}

struct row {
    wk_context *ctx;
    std::string work;
    wki_key_recipe recipe;
    size_t bytes = recipe.count * wk_type_size(recipe.type);
    bool ranked = work == "argsort" || work == "pairs";
    int repetitions = recipe.count > 300000000 ? 3 : recipe.count > 3000000 ? 11 : 41;
    void *d_input = nullptr, *d_keys = nullptr, *d_values = nullptr;
    std::vector<char> host = std::vector<char>(work == "host" ? bytes : 0);
    peer_sort peer = {};

    void set_up()
    {
        d_input = input.at_least(bytes);
        d_keys = our_keys.at_least(bytes);
        d_values = our_values.at_least(recipe.count * (work == "argsort" ? 8 : ranked ? 4 : 0));
        make_keys<<<1024, 256>>>(recipe, d_input);
        peer = {recipe.type, (uint32_t)recipe.count, {}, {}, nullptr, 0};
        for (int i = 0; i < 2; i++) {
            peer.d_keys[i] = peer_keys[i].at_least(bytes);
            if (ranked)
                peer.d_values[i] =
                    static_cast<uint32_t *>(peer_values[i].at_least(recipe.count * 4));
        }
        must(run_peer(peer));
        peer.d_temporary = temporary.at_least(peer.temporary_bytes);
    }

    void refresh(void *keys, void *d_positions)
    {
        must(cudaMemcpy(host.empty() ? keys : host.data(), d_input, bytes, cudaMemcpyDefault));
        if (ranked)
            make_positions<<<1024, 256>>>(static_cast<uint32_t *>(d_positions), recipe.count);
    }

    void run_theirs()
    {
        if (!host.empty())
            must(cudaMemcpy(peer.d_keys[0], host.data(), bytes, cudaMemcpyHostToDevice));
        must(run_peer(peer));
        if (!host.empty())
            must(cudaMemcpy(host.data(), peer.d_keys[0], bytes, cudaMemcpyDeviceToHost));
    }

    wk_status run_ours()
    {
        if (work == "argsort")
            return wk_argsort(ctx, recipe.type, d_keys, recipe.count,
                              static_cast<int64_t *>(d_values), 0);
        if (work == "pairs")
            return wk_sort_pairs(ctx, recipe.type, d_keys, d_values, 4, recipe.count, 0);
        return wk_sort(ctx, recipe.type, host.empty() ? d_keys : host.data(), recipe.count, 0);
    }

    bool results_agree()
    {
        differences = 0;
        if (!host.empty())
            must(cudaMemcpy(d_keys, host.data(), bytes, cudaMemcpyHostToDevice));
        if (work == "argsort")
            compare_as<int64_t, uint32_t>(d_values, peer.d_values[0], recipe.count);
        else
            compare_keys(recipe.type, d_keys, peer.d_keys[0], recipe.count);
        if (work == "pairs")
            compare_as<uint32_t>(d_values, peer.d_values[0], recipe.count);
        must(cudaDeviceSynchronize());
        return differences == 0;
    }

    void print_name() const
    {
        printf("| %s | %s | %s | %.0e | ", work.c_str(), wk_type_name(recipe.type),
               wk_distribution(recipe.shape, NULL), (double)recipe.count);
    }

    bool time_both()
    {
        set_up();
        timing theirs = time_on_gpu(
            repetitions, [&] { refresh(peer.d_keys[0], peer.d_values[0]); }, [&] { run_theirs(); });
        timing ours = time_on_gpu(
            repetitions, [&] { refresh(d_keys, d_values); },
            [&] {
                wk_status st = run_ours();
                if (st == WK_OUT_OF_MEMORY)
                    throw out_of_memory();
                must(ctx, st);
            });
        bool right = results_agree();
        print_name();
        printf("%.3f (%.0f%%) | %.3f (%.0f%%) | %.2f | %s |\n", theirs.median_ms,
               100 * theirs.spread, ours.median_ms, 100 * ours.spread,
               theirs.median_ms / ours.median_ms, right ? wk_last_method(ctx) : "WRONG RESULT");
        return right;
    }

    /* False if the results differ. The second try is without what earlier rows have left. */
    bool measure()
    {
        for (int tries = 0; tries < 2; tries++) {
            try {
                return time_both();
            } catch (const out_of_memory &) {
                release_all(ctx);
            }
        }
        print_name();
        puts("| | | not measured: the GPU's memory cannot hold both sides |");
        return true;
    }
};

static std::vector<std::string> split(const std::string &text, char separator)
{
    std::vector<std::string> parts;
    std::istringstream stream(text);
    for (std::string part; std::getline(stream, part, separator);)
        parts.push_back(part);
    return parts;
}

[[noreturn]] static void refuse(const std::string &word)
{
    fprintf(stderr, "cannot use \"%s\": a row is like keys:u32,f64:uniform:1e6,1e8\n",
            word.c_str());
    exit(2);
}

template <typename Name> static int index_of(const std::string &word, Name name)
{
    for (int i = 0; name(i); i++)
        if (word == name(i))
            return i;
    refuse(word);
}

static bool measure_rows(wk_context *ctx, const std::string &rows)
{
    static const char *const works[] = {"keys", "argsort", "pairs", "host", nullptr};
    std::vector<std::string> fields = split(rows, ':');
    if (fields.size() != 4)
        refuse(rows);
    bool right = true;
    for (const std::string &work : split(fields[0], ','))
        for (const std::string &type : split(fields[1], ','))
            for (const std::string &shape : split(fields[2], ','))
                for (const std::string &count : split(fields[3], ',')) {
                    double keys = strtod(count.c_str(), nullptr);
                    if (!(keys >= 1 && keys <= UINT32_MAX))
                        refuse(count);
                    wki_key_recipe recipe = {
                        (wki_shape)index_of(shape,
                                            [](int i) { return wk_distribution(i, nullptr); }),
                        (wk_type)index_of(type, [](int i) { return wk_type_name((wk_type)i); }), 1,
                        (size_t)keys};
                    int kind = index_of(work, [](int i) { return works[i]; });
                    right &= row{ctx, works[kind], recipe}.measure();
                }
    return right;
}

int main(int argc, char **argv)
{
    std::vector<std::string> rows(argv + 1, argv + argc);
    if (rows.empty())
        rows.assign(std::begin(usual_rows), std::end(usual_rows));
    wk_context *ctx = nullptr;
    wk_status st = wk_open(&ctx, "gpu");
    must(ctx, st);
    setvbuf(stdout, nullptr, _IOLBF, 0);
    print_gpu_name();
    puts("\n| Work | Type | Shape | Keys | CUB, ms (spread) | warpkit, ms (spread) | Ratio | "
         "Method |\n|---|---|---|--:|--:|--:|--:|---|");
    bool right = true;
    for (const std::string &some : rows)
        right &= measure_rows(ctx, some);
    wk_close(ctx);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
