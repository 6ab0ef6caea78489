/* The sort among a caller's own CUDA work: streams, graphs, and counts past 2^32. */
#include "support/harness.h"

#include <algorithm>
#include <initializer_list>
#include <vector>

#include <unistd.h>

#include <sys/wait.h>

#define assert_cuda(call) assert_int_equal(call, cudaSuccess)

/* Multiplying by an odd number permutes the residues of a power of two, so the keys sort to
 * 0, 1, 2, ... each repeated equally. */
static __global__ void write_permutation(uint32_t *keys, size_t count, uint32_t mask, uint32_t odd)
{
    for (size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x; i < count;
         i += (size_t)gridDim.x * blockDim.x)
        keys[i] = (uint32_t)i * odd & mask;
}

static __global__ void count_misplaced(const uint32_t *keys, size_t count, size_t extra_zeros,
                                       unsigned long long *misplaced)
{
    for (size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x; i < count;
         i += (size_t)gridDim.x * blockDim.x)
        if (keys[i] != (i < extra_zeros ? 0 : i - extra_zeros))
            atomicAdd(misplaced, 1);
}

/* Runs until released or, so that a failing test ends, for so many clock cycles. */
static __global__ void stall(const volatile int *released, long long cycles)
{
    long long start = clock64();
    while (!(released && *released) && clock64() - start < cycles) {
    }
}

static const long long SLOW_CYCLES = 100000000;

struct permutation {
    uint32_t *d_keys = nullptr;
    size_t count;

    explicit permutation(size_t length) : count(length)
    {
        assert_cuda(cudaMalloc(&d_keys, count * sizeof *d_keys));
    }

    ~permutation()
    {
        cudaFree(d_keys);
    }

    void write(cudaStream_t stream) const
    {
        uint32_t mask = count > UINT32_MAX ? UINT32_MAX : (uint32_t)count - 1;
        write_permutation<<<256, 256, 0, stream>>>(d_keys, count, mask,
                                                   (uint32_t)next_random() | 1);
    }

    void expect_sorted(cudaStream_t stream) const
    {
        unsigned long long *misplaced = nullptr;
        assert_cuda(cudaMallocManaged(&misplaced, sizeof *misplaced));
        *misplaced = 0;
        count_misplaced<<<256, 256, 0, stream>>>(d_keys, count, count > UINT32_MAX, misplaced);
        assert_cuda(cudaStreamSynchronize(stream));
        assert_int_equal(*misplaced, 0);
        assert_cuda(cudaFree(misplaced));
    }
};

static cudaStream_t new_stream()
{
    cudaStream_t stream = nullptr;
    assert_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

/* One block, then CUB or rounds, then rounds even without waiting. */
static size_t next_count(size_t count)
{
    size_t most = size_of_tests() == SMALL_TESTS ? 1 << 17 : 1 << 24;
    return count * 128 <= most ? count * 128 : 0;
}

static void keys_from_a_slow_kernel(void **)
{
    cudaStream_t stream = new_stream();
    assert_ok(wk_set_stream(ctx, stream));
    for (size_t count = 1024; count; count = next_count(count)) {
        permutation keys(count);
        for (unsigned flags : {0U, (unsigned)WK_NO_WAIT}) {
            stall<<<1, 1, 0, stream>>>(nullptr, SLOW_CYCLES);
            keys.write(stream);
            assert_ok(wk_sort(ctx, WK_U32, keys.d_keys, count, flags));
            keys.expect_sorted(stream);
        }
    }
    assert_ok(wk_set_stream(ctx, nullptr));
    assert_cuda(cudaStreamDestroy(stream));
}

static void a_new_stream_follows_the_old(void **)
{
    wk_context *own = nullptr;
    cudaStream_t old_stream = new_stream();
    cudaStream_t stream = new_stream();
    permutation keys(1 << 16);
    assert_int_equal(wk_open(&own, "auto"), WK_OK);
    assert_int_equal(wk_set_stream(own, old_stream), WK_OK);
    stall<<<1, 1, 0, old_stream>>>(nullptr, SLOW_CYCLES);
    keys.write(old_stream);
    assert_int_equal(wk_set_stream(own, stream), WK_OK);
    assert_int_equal(wk_sort(own, WK_U32, keys.d_keys, keys.count, 0), WK_OK);
    keys.expect_sorted(stream);
    /* A context may outlive its stream. */
    assert_cuda(cudaStreamDestroy(old_stream));
    assert_cuda(cudaStreamDestroy(stream));
    wk_close(own);
}

/* The sort on the old stream is stalled, and shares its scratch memory with the one on the new. */
static void a_switch_follows_only_the_contexts_own_work(void **)
{
    if (size_of_tests() == SMALL_TESTS)
        skip();
    volatile int *released = nullptr;
    assert_cuda(cudaMallocHost((void **)&released, sizeof(int)));
    cudaStream_t streams[] = {new_stream(), new_stream(), new_stream()};
    permutation keys(1 << 16);
    auto sort_on = [&](cudaStream_t stream) {
        assert_ok(wk_switch_stream(ctx, stream));
        assert_ok(wk_sort(ctx, WK_U32, keys.d_keys, keys.count, WK_NO_WAIT));
    };
    keys.write(streams[0]);
    sort_on(streams[0]);
    for (bool is_own : {false, true}) {
        assert_cuda(cudaDeviceSynchronize());
        sort_on(streams[0]);
        *released = 0;
        stall<<<1, 1, 0, streams[0]>>>(released, 30 * SLOW_CYCLES);
        if (is_own)
            sort_on(streams[0]);
        /* A capture on the way must not lose the order. */
        cudaGraph_t graph = nullptr;
        assert_cuda(cudaStreamBeginCapture(streams[1], cudaStreamCaptureModeGlobal));
        assert_ok(wk_switch_stream(ctx, streams[1]));
        assert_ok(wk_switch_stream(ctx, streams[2]));
        assert_cuda(cudaStreamEndCapture(streams[1], &graph));
        assert_cuda(cudaGraphDestroy(graph));
        sort_on(streams[2]);
        usleep(200000);
        cudaError_t state = cudaStreamQuery(streams[2]);
        *released = 1;
        assert_int_equal(state, is_own ? cudaErrorNotReady : cudaSuccess);
    }
    assert_ok(wk_set_stream(ctx, nullptr));
    for (cudaStream_t stream : streams)
        assert_cuda(cudaStreamDestroy(stream));
    assert_cuda(cudaDeviceSynchronize());
    assert_cuda(cudaFreeHost((void *)released));
}

/* This program shares the library's runtime, and with it the thread's last error. */
static void a_stale_error_is_not_ours(void **)
{
    if (size_of_tests() == SMALL_TESTS) /* compute-sanitizer reports the error that it makes */
        skip();
    permutation keys(1 << 17);
    wk_number sum = {};
    auto leave_an_error = [&] {
        keys.write(nullptr);
        stall<<<1, 4096>>>(nullptr, 0);
        assert_int_not_equal(cudaPeekAtLastError(), cudaSuccess);
    };
    leave_an_error();
    assert_ok(wk_add(ctx, WK_U32, keys.d_keys, keys.d_keys, keys.d_keys, keys.count));
    assert_ok(wk_sum(ctx, WK_U32, keys.d_keys, keys.count, &sum, 0));
    assert_int_equal(sum.u64, keys.count * (keys.count - 1));
    assert_ok(wk_scan(ctx, WK_U32, keys.d_keys, keys.d_keys, keys.count, 0));
    for (wk_type type : {WK_U16, WK_U32}) {
        for (const char *algorithm : {"radix", "thrust"}) {
            leave_an_error();
            assert_ok(wk_sort_with(ctx, algorithm, type, keys.d_keys, keys.count, 0));
        }
    }
    cudaGetLastError();
}

static void the_cpu_waits_for_keys_that_the_stream_writes(void **)
{
    const uint32_t count = 64;
    wk_context *own = nullptr;
    cudaStream_t stream = new_stream();
    assert_int_equal(wk_open(&own, "auto"), WK_OK);
    assert_int_equal(wk_set_stream(own, stream), WK_OK);
    for (wk_memory kind : {WK_PINNED, WK_MANAGED}) {
        uint32_t *keys = nullptr;
        assert_int_equal(wk_alloc(own, kind, count * sizeof *keys, (void **)&keys), WK_OK);
        for (const char *algorithm : {"radix", "counting", "insertion"}) {
            std::fill_n(keys, count, 0);
            stall<<<1, 1, 0, stream>>>(nullptr, SLOW_CYCLES);
            write_permutation<<<1, count, 0, stream>>>(keys, count, count - 1, 37);
            assert_int_equal(wk_sort_with(own, algorithm, WK_U32, keys, count, 0), WK_OK);
            assert_false(wk_last_placement(own)->on_gpu);
            assert_cuda(cudaStreamSynchronize(stream));
            for (uint32_t i = 0; i < count; i++)
                assert_int_equal(keys[i], i);
        }
        assert_int_equal(wk_free(own, keys), WK_OK);
    }
    wk_close(own);
    assert_cuda(cudaStreamDestroy(stream));
}

/* A stream stays stalled until the sorts have returned: their own without waiting, and another one
 * otherwise. Checkers run kernels one at a time, so it is left out under them. */
static void no_needless_waits(void **)
{
    if (size_of_tests() == SMALL_TESTS)
        skip();
    volatile int *released = nullptr;
    assert_cuda(cudaMallocHost((void **)&released, sizeof(int)));
    cudaStream_t stream = new_stream();
    cudaStream_t other = new_stream();
    assert_ok(wk_set_stream(ctx, stream));
    for (size_t count = 1024; count; count = next_count(count)) {
        permutation keys(count);
        for (unsigned flags : {0U, (unsigned)WK_NO_WAIT}) {
            /* CUDA may wait for the device when it first loads a kernel. */
            keys.write(stream);
            assert_ok(wk_sort(ctx, WK_U32, keys.d_keys, count, flags));
            assert_ok(wk_release_scratch(ctx));
            cudaStream_t stalled = flags ? stream : other;
            *released = 0;
            stall<<<1, 1, 0, stalled>>>(released, 30 * SLOW_CYCLES);
            keys.write(stream);
            assert_ok(wk_sort(ctx, WK_U32, keys.d_keys, count, flags));
            cudaError_t state = cudaStreamQuery(stalled);
            *released = 1;
            assert_int_equal(state, cudaErrorNotReady);
            assert_cuda(cudaStreamSynchronize(stalled));
            keys.expect_sorted(stream);
        }
    }
    assert_ok(wk_set_stream(ctx, nullptr));
    assert_cuda(cudaStreamDestroy(stream));
    assert_cuda(cudaStreamDestroy(other));
    assert_cuda(cudaFreeHost((void *)released));
}

/* Keys fall throughout, so each row or segment comes out reversed. Every launch of the graph gets
 * other offsets. */
static void rows_and_segments_in_a_graph(void **)
{
    constexpr size_t COUNT = 600000, SEGMENTS = 3;
    cudaStream_t stream = new_stream();
    std::vector<uint32_t> keys(COUNT), order(COUNT);
    for (size_t i = 0; i < COUNT; i++)
        keys[i] = (uint32_t)(COUNT - i) * 4001;
    uint32_t *d_keys = nullptr;
    assert_cuda(cudaMalloc(&d_keys, (2 * COUNT + SEGMENTS + 1) * sizeof *d_keys));
    uint32_t *d_order = d_keys + COUNT, *d_offsets = d_order + COUNT;
    assert_cuda(cudaMemcpy(d_keys, keys.data(), COUNT * sizeof *d_keys, cudaMemcpyDefault));
    for (size_t row_length : {0U, 100U, 200000U}) {
        wk_sort_args args = {};
        args.type = args.order_type = args.offset_type = WK_U32;
        args.flags = WK_NO_WAIT;
        args.count = COUNT;
        args.keys = d_keys;
        args.order = d_order;
        args.row_length = row_length;
        args.offsets = row_length ? nullptr : d_offsets;
        args.segment_count = row_length ? 0 : SEGMENTS;
        cudaGraph_t graph = nullptr;
        cudaGraphExec_t runnable = nullptr;
        assert_ok(wk_set_stream(ctx, stream));
        assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        wk_status sorted = wk_sort_with(ctx, &args, sizeof args);
        assert_cuda(cudaStreamEndCapture(stream, &graph));
        assert_ok(sorted);
        assert_cuda(cudaGraphInstantiate(&runnable, graph));
        for (uint32_t cut : {7U, 250000U}) {
            const uint32_t offsets[SEGMENTS + 1] = {0, cut, 2 * cut, COUNT};
            assert_cuda(
                cudaMemcpyAsync(d_offsets, offsets, sizeof offsets, cudaMemcpyDefault, stream));
            assert_cuda(cudaGraphLaunch(runnable, stream));
            assert_cuda(cudaStreamSynchronize(stream));
            assert_cuda(
                cudaMemcpy(order.data(), d_order, COUNT * sizeof *d_order, cudaMemcpyDefault));
            for (size_t i = 0; i < COUNT; i++) {
                size_t end = row_length ? (i / row_length + 1) * row_length
                                        : *std::upper_bound(offsets, offsets + SEGMENTS, i);
                assert_int_equal(order[i], end - 1 - i);
            }
        }
        assert_cuda(cudaGraphExecDestroy(runnable));
        assert_cuda(cudaGraphDestroy(graph));
    }
    assert_ok(wk_set_stream(ctx, nullptr));
    assert_cuda(cudaFree(d_keys));
    assert_cuda(cudaStreamDestroy(stream));
}

/* The graph outlives a context that had never run before the capture. */
static void captured_in_a_graph(void **)
{
    cudaStream_t stream = new_stream();
    for (size_t count = 1024; count; count = next_count(count)) {
        permutation keys(count);
        wk_context *own = nullptr;
        cudaGraph_t graph = nullptr;
        cudaGraphExec_t runnable = nullptr;
        assert_int_equal(wk_open(&own, "auto"), WK_OK);
        assert_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        wk_status set = wk_set_stream(own, stream);
        wk_status waiting = wk_sort(own, WK_U32, keys.d_keys, count, 0);
        wk_status sorted = wk_sort(own, WK_U32, keys.d_keys, count, WK_NO_WAIT);
        assert_cuda(cudaStreamEndCapture(stream, &graph));
        assert_int_equal(set, WK_OK);
        assert_int_equal(waiting, WK_BAD_ARGUMENT);
        assert_int_equal(sorted, WK_OK);
        wk_close(own);
        assert_cuda(cudaGraphInstantiate(&runnable, graph));
        for (int replay = 0; replay < 3; replay++) {
            keys.write(stream);
            assert_cuda(cudaGraphLaunch(runnable, stream));
            keys.expect_sorted(stream);
        }
        assert_cuda(cudaGraphExecDestroy(runnable));
        assert_cuda(cudaGraphDestroy(graph));
    }
    assert_cuda(cudaStreamDestroy(stream));
}

static void device_memory_out_of_reach(void **)
{
    permutation keys(1024);
    wk_context *own = nullptr;
    assert_int_equal(wk_open(&own, "cpu"), WK_OK);
    assert_int_equal(wk_sort(own, WK_U32, keys.d_keys, keys.count, 0), WK_BAD_ARGUMENT);
    pid_t child = fork();
    if (child == 0)
        _exit(wk_sort(own, WK_U32, keys.d_keys, keys.count, 0));
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), WK_NO_DEVICE);
    wk_close(own);
}

/* The most that the rounds take as a power of two, and then every u32 with a second 0. */
static void billions_of_keys(void **)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    assert_cuda(cudaMemGetInfo(&free_bytes, &total_bytes));
    if (size_of_tests() != LARGE_TESTS || free_bytes < (size_t)40 << 30)
        skip();
    for (size_t count : {(size_t)1 << 31, ((size_t)1 << 32) + 1}) {
        permutation keys(count);
        keys.write(nullptr);
        assert_ok(wk_sort(ctx, WK_U32, keys.d_keys, count, 0));
        keys.expect_sorted(nullptr);
        assert_ok(wk_release_scratch(ctx));
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_from_a_slow_kernel),
        cmocka_unit_test(a_new_stream_follows_the_old),
        cmocka_unit_test(a_switch_follows_only_the_contexts_own_work),
        cmocka_unit_test(a_stale_error_is_not_ours),
        cmocka_unit_test(the_cpu_waits_for_keys_that_the_stream_writes),
        cmocka_unit_test(no_needless_waits),
        cmocka_unit_test(captured_in_a_graph),
        cmocka_unit_test(rows_and_segments_in_a_graph),
        cmocka_unit_test(device_memory_out_of_reach),
        cmocka_unit_test(billions_of_keys),
    };
    return RUN_TESTS(argc, argv, tests);
}
