/* Kernels whose blocks are all resident at once, one on each multiprocessor, and work in phases
 * with a barrier between them. So a search takes one launch for thousands of levels. */
#ifndef WKI_GRAPH_TEAM_CUH
#define WKI_GRAPH_TEAM_CUH

#include "backends/cuda/launch.cuh"
#include "backends/cuda/prefetch.cuh"

using counter = unsigned long long; /* the type that CUDA's 64-bit atomics take */

constexpr int TEAM_THREADS = 1024;
constexpr int TEAM_WARPS = TEAM_THREADS / WARP_LANES;

/* A level of a search, in the terms of wki_graph_job's launch_steps. All levels together visit each
 * entry a few times at most. */
constexpr uint32_t LEVEL_STEPS = 4;

/* For gpu_queue's team and stride. The bounds keep their registers few enough to launch. */
#define TEAM_KERNEL __global__ __launch_bounds__(TEAM_THREADS, 1) void
#define STRIDING_KERNEL __global__ __launch_bounds__(TEAM_THREADS) void

#ifdef __CUDA_ARCH__
WKI_DEVICE counter poll(const counter *place)
{
    counter value = 0;
    asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(place) : "memory");
    return value;
}

WKI_DEVICE void fence()
{
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
}
#else
WKI_DEVICE void fence() {}

WKI_DEVICE counter poll(const counter *place)
{
    __nanosleep(0);
    return *(const volatile counter *)place;
}
#endif

/* Blocks meet by adding to a word and watching it. Two words take turns, since a block may come to
 * the next meeting before the others have seen the end of this one. */
struct meeting_place {
    struct alignas(128) {
        counter word;
    } turns[2];
};

struct meeting_memory {
    counter before[2]; /* the word of the next meeting, and of the one after */
    unsigned turn;
};

constexpr int VOTE_SHIFT = 16; /* above the count of blocks */

/* One thread of each of so many blocks must call this. It gives the sum of their votes. */
WKI_DEVICE counter meet(meeting_place *place, meeting_memory &memory, unsigned blocks, counter vote)
{
    counter *word = &place->turns[memory.turn].word;
    counter before = memory.before[0];
    atomicAdd(word, vote << VOTE_SHIFT | 1);
    counter now = 0;
    do
        now = poll(word);
    while (((now - before) & ((1U << VOTE_SHIFT) - 1)) != blocks);
    memory = {{memory.before[1], now}, memory.turn ^ 1};
    return (now - before) >> VOTE_SHIFT;
}

/* What the blocks add up during one phase. */
struct totals {
    counter pieces, vertices; /* the lengths of lists, or tickets for work */
    counter sums[2];
    counter level;
};

struct tally {
    totals all;
    meeting_place crew; /* for the blocks that meet within the phase */
};

/* In global memory, and zero at the launch. While one tally is filled, the one before it may still
 * be read, and the one after it is cleared. */
struct team_board {
    meeting_place place;
    tally tallies[3];
};

/* In shared memory. */
struct team_state {
    team_board *board;
    tally *now;
    meeting_memory memory;
    counter sums[2];
    totals last; /* of the phase before */
};

/* Every thread of the grid must call these two. */

WKI_DEVICE void join_team(team_state &team, team_board *board, totals last = {})
{
    if (threadIdx.x == 0)
        team = {board, board->tallies, {}, {}, last};
    __syncthreads();
}

WKI_DEVICE void end_phase(team_state &team, counter first_sum = 0, counter second_sum = 0)
{
    if (__any_sync(ALL_LANES, first_sum || second_sum)) {
        first_sum = warp_total(first_sum);
        second_sum = warp_total(second_sum);
        if (lane_index() < 2)
            atomicAdd(&team.sums[lane_index()], lane_index() ? second_sum : first_sum);
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        tally *now = team.now;
        tally *next = now == &team.board->tallies[2] ? team.board->tallies : now + 1;
        for (int i = 0; i < 2; i++) {
            if (team.sums[i])
                atomicAdd(&now->all.sums[i], team.sums[i]);
            team.sums[i] = 0;
        }
        if (blockIdx.x == 0) {
            next->all = {};
            next->crew.turns[0].word = next->crew.turns[1].word = 0;
        }
        fence();
        meet(&team.board->place, team.memory, gridDim.x, 0);
        fence();
        team.last = now->all;
        team.now = next;
    }
    __syncthreads();
}

/* Neighbouring numbers go to different blocks, so that a little work is spread widely. */
WKI_DEVICE size_t warp_in_grid()
{
    return (size_t)warp_index() * gridDim.x + blockIdx.x;
}

WKI_DEVICE size_t warps_in_grid()
{
    return (size_t)gridDim.x * TEAM_WARPS;
}

template <typename Visit> WKI_DEVICE void for_each_index(size_t count, Visit visit)
{
    for (size_t at = (size_t)blockIdx.x * TEAM_THREADS + threadIdx.x; at < count;
         at += (size_t)gridDim.x * TEAM_THREADS)
        visit(at);
}

/* Queues work on the context's stream, and keeps the first failure. */
struct gpu_queue {
    wk_context *ctx;
    cudaError_t error = cudaSuccess;

    explicit gpu_queue(wk_context *context) : ctx(context) {}

    /* array may be NULL. */
    void fill(void *array, int byte, size_t bytes)
    {
        if (error == cudaSuccess && array && bytes)
            error = cudaMemsetAsync(array, byte, bytes, wki_cuda_of(ctx)->stream);
    }

    /* The kernel must begin with await_earlier_work. */
    template <typename Kernel, typename... Arguments>
    void launch(Kernel kernel, launch_shape shape, Arguments... arguments)
    {
        if (error == cudaSuccess)
            error = launch_chained(wki_cuda_of(ctx), kernel, shape, arguments...);
    }

    /* The same, with blocks of TEAM_THREADS that stride over so many items. */
    template <typename Kernel, typename... Arguments>
    void stride(Kernel kernel, size_t count, Arguments... arguments)
    {
        launch(kernel, striding_grid(wki_cuda_of(ctx), count, TEAM_THREADS), arguments...);
    }

    /* The kernel gets the cleared board as its first argument. */
    template <typename Kernel, typename... Arguments>
    void team(Kernel kernel, team_board *d_board, Arguments... arguments)
    {
        fill(d_board, 0, sizeof *d_board);
        cudaLaunchAttribute together = {};
        together.id = cudaLaunchAttributeCooperative;
        together.val.cooperative = 1;
        cudaLaunchConfig_t config = {};
        config.gridDim = dim3((unsigned)wki_cuda_of(ctx)->multiprocessors);
        config.blockDim = dim3(TEAM_THREADS);
        config.stream = wki_cuda_of(ctx)->stream;
        config.attrs = &together;
        config.numAttrs = 1;
        if (error == cudaSuccess)
            error = cudaLaunchKernelEx(&config, kernel, d_board, arguments...);
    }

    wk_status status() const
    {
        return wki_cuda_check(ctx, error, "working on a graph");
    }

    /* Room for a kernel's answer, which is read sooner than device memory. */
    template <typename T> T *mailbox() const
    {
        static_assert(sizeof(T) <= WKI_MAILBOX_BYTES);
        return static_cast<T *>(wki_gpu_mailbox(ctx));
    }

    /* Waits for all that is queued. */
    template <typename T> wk_status read(T *answer, const T *d_answer) const
    {
        wk_status st = status();
        if (st == WK_OK && d_answer == mailbox<T>()) {
            st = wki_gpu_wait(ctx);
            *answer = *d_answer;
            return st;
        }
        return st == WK_OK ? wki_gpu_copy(ctx, answer, WK_HOST, d_answer, WK_DEVICE, sizeof(T))
                           : st;
    }

    /* For a kernel that pauses and leaves its state in *d_state, until that says finished. launch
     * queues it, given *state: at first the caller's, and then what it left. */
    template <typename State, typename Launch>
    wk_status until_finished(const char *phase, State *state, const State *d_state, Launch launch)
    {
        for (size_t launches = 1;; launches++) {
            launch(*state);
            wk_status st = read(state, d_state);
            if (st == WK_OK && !state->finished)
                st = wki_progress(ctx, phase, launches, 0);
            if (st != WK_OK || state->finished)
                return st;
        }
    }

    /* read, for a count that may not be wanted. */
    wk_status read_count(bool wanted, size_t *count, const counter *d_count) const
    {
        return wanted ? read(count, reinterpret_cast<const size_t *>(d_count)) : status();
    }
};

#endif
