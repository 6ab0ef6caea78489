#include "core/memory.h"

#include "core/arrays.h"
#include "core/device.h"
#include "core/process.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_BYTES (2 * WKI_MIB)

bool wki_allocation_must_fail(wk_context *ctx)
{
    return ctx->allocations_until_failure > 0 && --ctx->allocations_until_failure == 0;
}

static wk_status no_host_memory(wk_context *ctx, size_t count, size_t item_bytes)
{
    return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory: %.1f MiB more are needed",
                    (double)count * (double)item_bytes / (double)WKI_MIB);
}

/* False where the allocation must not even be tried. */
static bool may_allocate(wk_context *ctx, size_t count, size_t item_bytes, size_t *bytes)
{
    return !__builtin_mul_overflow(count, item_bytes, bytes) && *bytes <= PTRDIFF_MAX &&
           !wki_allocation_must_fail(ctx);
}

void *wki_alloc_bytes(size_t bytes)
{
    bool huge = bytes >= 2 * HUGE_PAGE_BYTES;
    void *block = NULL;
    if (posix_memalign(&block, huge ? HUGE_PAGE_BYTES : 64, wki_max(bytes, 1)) != 0)
        return NULL;
    if (huge)
        madvise(block, bytes - bytes % HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    return block;
}

wk_status wki_alloc_array(wk_context *ctx, size_t count, size_t item_bytes, void **memory)
{
    size_t bytes = 0;
    *memory = may_allocate(ctx, count, item_bytes, &bytes) ? wki_alloc_bytes(bytes) : NULL;
    return *memory ? WK_OK : no_host_memory(ctx, count, item_bytes);
}

wk_status wki_resize_array(wk_context *ctx, size_t count, size_t item_bytes, void **memory)
{
    size_t bytes = 0;
    void *block =
        may_allocate(ctx, count, item_bytes, &bytes) ? realloc(*memory, wki_max(bytes, 1)) : NULL;
    if (!block)
        return no_host_memory(ctx, count, item_bytes);
    *memory = block;
    return WK_OK;
}

void wki_drop_pages(void *memory, size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t lead = -(uintptr_t)memory % page;
    if (bytes >= lead + page)
        madvise((char *)memory + lead, (bytes - lead) / page * page, MADV_DONTNEED);
}

void wki_free_pages(void *memory, size_t bytes)
{
    if (bytes >= WKI_MIB)
        wki_drop_pages(memory, bytes);
    free(memory);
}

void wki_scratch_drop(wk_context *ctx, wki_processor processor)
{
    wki_scratch_block *block = &ctx->scratch[processor];
    if (block->memory && !block->lent) {
        if (processor == WKI_CPU)
            wki_free_pages(block->memory, block->bytes);
        else
            wki_gpu_free(ctx, WK_DEVICE, block->memory);
    }
    *block = (wki_scratch_block){0};
}

static size_t padding_before(const void *memory)
{
    return -(uintptr_t)memory % WKI_SCRATCH_ALIGNMENT;
}

static size_t aligned_bytes(const wki_scratch_block *block)
{
    return block->bytes - wki_min(block->bytes, padding_before(block->memory));
}

static wk_status grow_scratch(wk_context *ctx, wki_processor processor, size_t bytes)
{
    wki_scratch_block *block = &ctx->scratch[processor];
    if (block->lent)
        return wki_fail(ctx, WK_OUT_OF_MEMORY,
                        "the lent scratch memory has %zu bytes, and this call needs %zu",
                        block->bytes, wki_scratch_to_lend(bytes));
    wki_scratch_drop(ctx, processor);
    size_t block_bytes = processor == WKI_CPU ? wki_scratch_to_lend(bytes) : bytes;
    wk_status st = processor == WKI_CPU
                       ? wki_alloc_array(ctx, block_bytes, 1, &block->memory)
                       : wki_gpu_alloc(ctx, WK_DEVICE, block_bytes, &block->memory);
    if (st == WK_OK)
        block->bytes = block_bytes;
    return st;
}

wk_status wki_scratch(wk_context *ctx, wki_processor processor, size_t bytes, void **memory)
{
    wki_scratch_block *block = &ctx->scratch[processor];
    *memory = NULL;
    if (bytes == 0)
        return WK_OK;
    if (processor == WKI_GPU && !block->lent) {
        if (ctx->device_memory_limit && bytes > ctx->device_memory_limit)
            return wki_fail(ctx, WK_OUT_OF_MEMORY,
                            "this call needs %zu bytes of GPU memory, and the limit is %zu", bytes,
                            ctx->device_memory_limit);
        if (wki_gpu_capturing(ctx))
            return wki_gpu_alloc_in_graph(ctx, bytes, memory);
    }
    wk_status st = bytes > aligned_bytes(block) ? grow_scratch(ctx, processor, bytes) : WK_OK;
    if (st == WK_OK)
        *memory = (char *)block->memory + padding_before(block->memory);
    return st;
}

size_t wki_scratch_room_on_gpu(wk_context *ctx)
{
    const wki_scratch_block *block = &ctx->scratch[WKI_GPU];
    if (block->lent)
        return aligned_bytes(block);
    /* Kernels, their stacks and the allocator's rounding need some of what is free. */
    size_t free_bytes = wki_gpu_free_bytes(ctx);
    return wki_within_gpu_limits(ctx,
                                 block->bytes + free_bytes - wki_min(free_bytes, 128 * WKI_MIB));
}

size_t wki_within_gpu_limits(const wk_context *ctx, size_t bytes)
{
    if (ctx->most_gpu_block_bytes)
        bytes = wki_min(bytes, ctx->most_gpu_block_bytes);
    return ctx->device_memory_limit ? wki_min(bytes, ctx->device_memory_limit) : bytes;
}

/* Drops the GPU's block from outside a GPU call. */
static wk_status drop_on_gpu(wk_context *ctx)
{
    if (!ctx->scratch[WKI_GPU].memory || wki_forked())
        return WK_OK;
    wk_status st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    wki_scratch_drop(ctx, WKI_GPU);
    /* CUDA's pool hands freed memory back to the device at the next wait. */
    return wki_gpu_leave(ctx, wki_gpu_wait(ctx));
}

/* Drops the blocks that are lent, or those that are not. */
static wk_status drop_scratch_if(wk_context *ctx, bool lent)
{
    if (ctx->scratch[WKI_CPU].lent == lent)
        wki_scratch_drop(ctx, WKI_CPU);
    return ctx->scratch[WKI_GPU].lent == lent ? drop_on_gpu(ctx) : WK_OK;
}

wk_status wk_release_scratch(wk_context *ctx)
{
    wk_status st = wki_usable(ctx);
    return st == WK_OK ? drop_scratch_if(ctx, false) : st;
}

wk_status wk_lend_scratch(wk_context *ctx, void *memory, size_t bytes)
{
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!memory)
        return drop_scratch_if(ctx, true);
    wk_memory kind = WK_HOST;
    st = wki_admit(ctx, memory, "memory", &kind);
    if (st != WK_OK)
        return st;
    bool for_gpu = kind == WK_DEVICE || (kind == WK_MANAGED && ctx->policy != WKI_CPU_ONLY);
    if (for_gpu)
        st = drop_on_gpu(ctx);
    else
        wki_scratch_drop(ctx, WKI_CPU);
    if (st == WK_OK)
        ctx->scratch[for_gpu ? WKI_GPU : WKI_CPU] = (wki_scratch_block){memory, bytes, true};
    return st;
}

wk_status wk_set_device_memory_limit(wk_context *ctx, size_t bytes)
{
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    ctx->device_memory_limit = bytes;
    const wki_scratch_block *block = &ctx->scratch[WKI_GPU];
    return bytes && !block->lent && block->bytes > bytes ? drop_on_gpu(ctx) : WK_OK;
}

wk_status wk_alloc(wk_context *ctx, wk_memory kind, size_t bytes, void **pointer)
{
    if (pointer)
        *pointer = NULL;
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!pointer)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "pointer is NULL");
    if ((unsigned)kind > WK_DEVICE)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "kind %d is not one of WK_HOST ... WK_DEVICE",
                        (int)kind);
    if (bytes == 0)
        return WK_OK;
    if (kind == WK_HOST)
        return wki_alloc_array(ctx, bytes, 1, pointer);
    st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    st = wki_gpu_alloc(ctx, kind, bytes, pointer);
    /* After this wait the memory may be used on any stream. */
    if (st == WK_OK && kind == WK_DEVICE)
        st = wki_gpu_wait(ctx);
    return wki_gpu_leave(ctx, st);
}

wk_status wk_free(wk_context *ctx, void *pointer)
{
    wk_status st = wki_usable(ctx);
    if (st != WK_OK || !pointer)
        return st;
    /* A forked child cannot tell its parent's pinned memory from its own, so it frees nothing. */
    if (wki_forked() && ctx->device)
        return WK_OK;
    wk_memory kind = WK_HOST;
    st = wki_admit(ctx, pointer, "pointer", &kind);
    if (st != WK_OK)
        return st;
    if (kind == WK_HOST && wki_locate(pointer).kind != WK_HOST)
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "pointer is from another back end: free it with a context of that device");
    if (kind == WK_HOST) {
        free(pointer);
        return WK_OK;
    }
    st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    wki_gpu_free(ctx, kind, pointer);
    return wki_gpu_leave(ctx, wki_gpu_wait(ctx));
}

wk_status wk_copy(wk_context *ctx, void *to, const void *from, size_t bytes)
{
    wk_status st = wki_usable(ctx);
    if (st != WK_OK || bytes == 0)
        return st;
    wki_array arrays[] = {{.name = "to", .data = to, .count = bytes, .item_bytes = 1},
                          {.name = "from", .data = from, .count = bytes, .item_bytes = 1}};
    st = wki_admit_arrays(ctx, arrays, 2);
    if (st != WK_OK)
        return st;
    if (arrays[0].kind != WK_DEVICE && arrays[1].kind != WK_DEVICE) {
        st = wki_ready_for_cpu(ctx, arrays, 2);
        if (st == WK_OK)
            memcpy(to, from, bytes);
        return st;
    }
    st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    return wki_gpu_leave(ctx, wki_gpu_copy(ctx, to, arrays[0].kind, from, arrays[1].kind, bytes));
}
