/* A chain of calls whose lengths stay on the GPU, captured once in a CUDA graph and then replayed
 * on new inputs, against the same chain on the CPU. */
#include "support/harness.h"

#include <cstring>
#include <cuda_runtime_api.h>
#include <memory>

constexpr size_t ROWS = 2, ROW_LENGTH = 120000, COUNT = ROWS * ROW_LENGTH;
constexpr size_t CELLS = 5000, FEW = 50, MANY = 20000;

struct arrays {
    uint32_t keys[COUNT];
    float values[COUNT];
    uint8_t mask[COUNT];

    size_t kept_count, distinct_count, group_count;
    uint32_t kept[COUNT], cell_starts[CELLS + 1], distinct[COUNT];
    int64_t counts[COUNT], few[ROWS * FEW], many[ROWS * MANY], places[COUNT];
    wk_number sums[COUNT], greatest[ROWS];
    float gathered[ROWS * FEW], scanned[COUNT];
    double medians[ROWS];
};

static void run_chain(wk_context *on, arrays *a)
{
    const double half = 0.5;
    wk_sort_args sort = {};
    sort.type = WK_U32;
    sort.flags = WK_NO_WAIT;
    sort.count = COUNT;
    sort.keys = sort.sorted_keys = a->kept;
    sort.live_count = &a->kept_count;
    const wk_status results[] = {
        wk_compact(on, a->keys, sizeof *a->keys, a->mask, COUNT, a->kept, &a->kept_count),
        wk_sort_with(on, &sort, sizeof sort),
        wk_key_bounds(on, WK_U32, a->kept, COUNT, &a->kept_count, CELLS, WK_U32, a->cell_starts),
        wk_search_sorted(on, WK_U32, a->cell_starts, CELLS + 1, a->keys, COUNT, a->places, 0),
        wk_unique(on, WK_U32, a->keys, COUNT, a->distinct, a->counts, nullptr, nullptr,
                  &a->distinct_count, WK_NO_WAIT),
        wk_reduce_by_key(on, WK_U32, a->keys, WK_F32, a->values, COUNT, WK_OP_SUM, nullptr, a->sums,
                         &a->group_count, WK_NO_WAIT),
        wk_top_k(on, WK_F32, a->values, ROWS, ROW_LENGTH, FEW, nullptr, a->few, WK_NO_WAIT),
        wk_top_k(on, WK_F32, a->values, ROWS, ROW_LENGTH, MANY, nullptr, a->many, WK_NO_WAIT),
        wk_gather(on, a->values, sizeof(float), COUNT, WK_I64, a->few, ROWS * FEW, a->gathered,
                  WK_NO_WAIT),
        wk_quantiles(on, WK_F32, a->values, ROWS, ROW_LENGTH, &half, 1, a->medians, WK_NO_WAIT),
        wk_scan_rows(on, WK_F32, a->values, a->scanned, ROWS, ROW_LENGTH, 0),
        wk_reduce_rows(on, WK_F32, a->scanned, ROWS, ROW_LENGTH, WK_OP_MAX, a->greatest, 0),
    };
    for (wk_status st : results)
        if (st != WK_OK)
            fail_msg("%s", wk_error(on));
}

static void a_chain_is_captured_and_replayed(void **)
{
    wk_context *cpu = nullptr;
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    void *d_arrays = nullptr;
    assert_int_equal(wk_open(&cpu, "cpu"), WK_OK);
    assert_int_equal(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    assert_ok(wk_set_stream(ctx, stream));
    assert_ok(wk_alloc(ctx, WK_DEVICE, sizeof(arrays), &d_arrays));
    assert_int_equal(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    run_chain(ctx, static_cast<arrays *>(d_arrays));
    assert_int_equal(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    assert_int_equal(cudaGraphInstantiateWithFlags(&replay, graph, 0), cudaSuccess);

    for (size_t round = 1; round <= 3; round++) {
        auto want = std::make_unique<arrays>();
        auto got = std::make_unique<arrays>();
        for (size_t i = 0; i < COUNT; i++) {
            want->keys[i] = static_cast<uint32_t>(random_below(CELLS / round));
            want->values[i] = static_cast<float>(random_below(1000000)) / 7 - 7e4F;
            want->mask[i] = random_below(round) == 0;
        }
        assert_ok(wk_copy(ctx, d_arrays, want.get(), sizeof(arrays)));
        assert_int_equal(cudaGraphLaunch(replay, stream), cudaSuccess);
        assert_ok(wk_copy(ctx, got.get(), d_arrays, sizeof(arrays)));
        run_chain(cpu, want.get());
        assert_true(want->kept_count > 0 && want->group_count == CELLS / round);
        const void *bytes[] = {got.get(), want.get()};
        assert_true(memcmp(bytes[0], bytes[1], sizeof(arrays)) == 0);
    }
    assert_ok(wk_free(ctx, d_arrays));
    assert_ok(wk_set_stream(ctx, nullptr));
    assert_ok(wk_synchronize(ctx));
    cudaGraphExecDestroy(replay);
    cudaGraphDestroy(graph);
    cudaStreamDestroy(stream);
    wk_close(cpu);
}

int main(int argc, char **argv)
{
    const CMUnitTest tests[] = {cmocka_unit_test(a_chain_is_captured_and_replayed)};
    return RUN_TESTS(argc, argv, tests);
}
