/* A block's threads, as fibers on x86-64. Each block of a cooperative launch needs its own shared
 * memory, and so has a thread of the host; they take turns. */
#include "emulator/device.h"

#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

constexpr size_t SHARED_BYTES = 227 * 1024;
constexpr size_t STACK_BYTES = 16 * 1024 + 64; /* not a power of two, for the host's caches */
constexpr unsigned MOST_THREADS = 1024;

__thread uint3 threadIdx, blockIdx, blockDim, gridDim;
alignas(128) thread_local uint4 launch_shared_memory[SHARED_BYTES / sizeof(uint4)];

/* swapcontext would make a system call each time. */
extern "C" void switch_stacks(void **leaving, void *entering);
asm(R"(
    .pushsection .text
    .globl switch_stacks
    .hidden switch_stacks
switch_stacks:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret
    .popsection
)");

enum class waiting { FOR_WARP, FOR_BLOCK, NO_MORE };

struct block_state {
    std::unique_ptr<char[]> stacks{new char[MOST_THREADS * STACK_BYTES]};
    void *fibers[MOST_THREADS] = {};
    void *scheduler = nullptr;
    bool keeps_lane_order = false; /* as GPUs do without promising to, so kernels meet both cases */
    const std::function<void()> *kernel = nullptr;
    waiting reason = waiting::NO_MORE;
    uint64_t passed[32] = {}, exchanged[32] = {};
    int votes = 0, result = 0;
    std::minstd_rand random;
};

static thread_local block_state *block;

static void wait(waiting reason)
{
    block->reason = reason;
    switch_stacks(&block->fibers[threadIdx.x], block->scheduler);
}

const uint64_t *exchange_in_warp(uint64_t value)
{
    block->passed[threadIdx.x % 32] = value;
    wait(waiting::FOR_WARP);
    return block->exchanged;
}

int __syncthreads_count(int vote) // NOLINT(bugprone-reserved-identifier)
{
    block->votes += vote != 0;
    wait(waiting::FOR_BLOCK);
    return block->result;
}

static void run_thread()
{
    (*block->kernel)();
    wait(waiting::NO_MORE);
}

static void require(bool holds, const char *fault)
{
    if (!holds) {
        fprintf(stderr, "emulated block %u: %s\n", blockIdx.x, fault);
        abort();
    }
}

static waiting run_warp(unsigned warp)
{
    for (;;) {
        unsigned order = block->keeps_lane_order || block->random() % 2 ? 0 : 31;
        waiting first = waiting::NO_MORE;
        for (unsigned i = 0; i < 32; i++) {
            threadIdx.x = warp * 32 + (i ^ order);
            switch_stacks(&block->scheduler, block->fibers[threadIdx.x]);
            first = i == 0 ? block->reason : first;
            require(block->reason == first, "the lanes of a warp wait for different things");
        }
        if (first != waiting::FOR_WARP)
            return first;
        memcpy(block->exchanged, block->passed, sizeof block->passed);
    }
}

static void run_block(unsigned threads)
{
    blockDim = {threads, 1, 1};
    for (unsigned thread = 0; thread < threads; thread++) {
        /* Six saved registers, the address to return to, and a slot that aligns the stack. */
        auto *top = reinterpret_cast<void **>(block->stacks.get() + (thread + 1) * STACK_BYTES);
        top[-2] = reinterpret_cast<void *>(run_thread);
        block->fibers[thread] = top - 8;
    }
    block->keeps_lane_order = block->random() % 2;
    std::vector<unsigned> warps(threads / 32);
    std::iota(warps.begin(), warps.end(), 0);
    for (size_t ended = 0; ended == 0;) {
        std::shuffle(warps.begin(), warps.end(), block->random);
        for (unsigned warp : warps)
            ended += run_warp(warp) == waiting::NO_MORE;
        require(ended == 0 || ended == warps.size(), "some warps have left others at a barrier");
        block->result = block->votes;
        block->votes = 0;
    }
}

/* Whose turn it is among the blocks of a cooperative launch. */
struct turns {
    std::mutex lock;
    std::condition_variable changed;
    std::vector<bool> ended;
    unsigned running = 0;

    void wait_for(unsigned index)
    {
        std::unique_lock<std::mutex> held(lock);
        changed.wait(held, [&] { return running == index; });
    }

    void pass_on(bool ending)
    {
        std::lock_guard<std::mutex> held(lock);
        ended[running] = ending;
        for (size_t tried = 0; tried == 0 || (tried < ended.size() && ended[running]); tried++)
            running = (running + 1) % (unsigned)ended.size();
        changed.notify_all();
    }
};

static thread_local turns *team;

void __nanosleep(unsigned) // NOLINT(bugprone-reserved-identifier)
{
    if (team) {
        team->pass_on(false);
        team->wait_for(blockIdx.x);
    }
}

static bool is_cooperative(const cudaLaunchConfig_t &config)
{
    return std::any_of(config.attrs, config.attrs + config.numAttrs, [](const auto &attribute) {
        return attribute.id == cudaLaunchAttributeCooperative && attribute.val.cooperative;
    });
}

static void run_together(const cudaLaunchConfig_t &config, const std::function<void()> &kernel)
{
    static thread_local std::vector<block_state> states;
    states.resize(std::max<size_t>(states.size(), config.gridDim.x));
    turns all;
    all.ended.resize(config.gridDim.x);
    all.running = (unsigned)(block->random() % config.gridDim.x);
    auto run = [&](unsigned index, block_state *state) {
        team = &all;
        block = state;
        block->kernel = &kernel;
        gridDim = {config.gridDim.x, 1, 1};
        blockIdx.x = index;
        all.wait_for(index);
        run_block(config.blockDim.x);
        all.pass_on(true);
    };
    std::vector<std::thread> threads;
    for (unsigned index = 0; index < config.gridDim.x; index++)
        threads.emplace_back(run, index, &states[index]);
    for (std::thread &thread : threads)
        thread.join();
}

static cudaError_t run_grid(const cudaLaunchConfig_t &config, const std::function<void()> &kernel)
{
    static thread_local block_state state;
    unsigned threads = config.blockDim.x;
    if (config.gridDim.x == 0 || threads % 32 || threads > MOST_THREADS ||
        config.dynamicSmemBytes > SHARED_BYTES)
        return cudaErrorInvalidConfiguration;
    block = &state;
    if (is_cooperative(config)) {
        run_together(config, kernel);
        return cudaSuccess;
    }
    block->kernel = &kernel;
    gridDim = {config.gridDim.x, 1, 1};
    std::vector<unsigned> blocks(gridDim.x);
    std::iota(blocks.begin(), blocks.end(), 0);
    /* A look-back relies on blocks starting in order, as they do on a GPU. */
    if (!getenv("EMULATED_BLOCKS_IN_ORDER"))
        std::shuffle(blocks.begin(), blocks.end(), block->random);
    for (unsigned index : blocks) {
        blockIdx.x = index;
        memset(launch_shared_memory, 0xA5, config.dynamicSmemBytes);
        run_block(threads);
    }
    return cudaSuccess;
}

struct tail_launch {
    cudaLaunchConfig_t config;
    std::function<void()> kernel;
};

/* Those of the running grid. A launch stays pending until its own tail launches have ended. */
static thread_local std::vector<tail_launch> tail_launches;
static thread_local size_t pending_launches, nesting;

void emulate_tail_launch(size_t blocks, int threads, const std::function<void()> &kernel)
{
    require(nesting < 24 && ++pending_launches <= 2048, "too many launches from kernels");
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3((unsigned)blocks);
    config.blockDim = dim3((unsigned)threads);
    tail_launches.push_back({config, kernel});
}

cudaError_t emulate_grid(const cudaLaunchConfig_t &config, const std::function<void()> &kernel)
{
    nesting++;
    cudaError_t error = run_grid(config, kernel);
    std::vector<tail_launch> queued;
    queued.swap(tail_launches);
    for (const tail_launch &next : queued)
        require(emulate_grid(next.config, next.kernel) == cudaSuccess,
                "a tail launch has a bad shape");
    pending_launches -= queued.size();
    nesting--;
    return error;
}
