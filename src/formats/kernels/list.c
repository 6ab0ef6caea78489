#include "formats/kernels/list.h"

#include "core/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NOTES = 20 };

wk_status wki_kernels_open(wk_context *ctx, wk_kernels **kernels)
{
    wk_status st = wki_alloc_array(ctx, 1, sizeof **kernels, (void **)kernels);
    if (st == WK_OK)
        **kernels = (wk_kernels){.ctx = ctx};
    return st;
}

void wk_kernels_close(wk_kernels *kernels)
{
    if (!kernels)
        return;
    wki_strings_free(&kernels->names);
    wki_strings_free(&kernels->sources);
    wki_strings_free(&kernels->notes);
    for (size_t i = 0; i < kernels->block_count; i++)
        free(kernels->blocks[i]);
    free(kernels->blocks);
    free(kernels->entries);
    free(kernels);
}

wk_status wki_kernels_alloc(wk_kernels *kernels, size_t bytes, void **block)
{
    wk_status st = wki_make_room(kernels->ctx, (void **)&kernels->blocks, kernels->block_count,
                                 &kernels->block_room, sizeof(void *));
    if (st == WK_OK)
        st = wki_alloc_array(kernels->ctx, bytes, 1, block);
    if (st == WK_OK)
        kernels->blocks[kernels->block_count++] = *block;
    return st;
}

wk_status wk_kernels_copy(const wk_kernels *kernels, wk_kernels **copy)
{
    if (copy)
        *copy = NULL;
    if (!kernels)
        return WK_BAD_ARGUMENT;
    wk_context *ctx = kernels->ctx;
    if (!copy)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "copy is NULL");
    wk_kernels *made = NULL;
    wk_status st = wki_kernels_open(ctx, &made);
    if (st == WK_OK)
        st = wki_alloc_array(ctx, kernels->count + 1, sizeof(wki_entry), (void **)&made->entries);
    for (; st == WK_OK && made->count < kernels->count; made->room = ++made->count)
        made->entries[made->count] = kernels->entries[made->count];
    for (size_t i = 0; st == WK_OK && i < kernels->notes.count; i++)
        st = wki_kernels_note(ctx, made, "%s", kernels->notes.items[i]);
    if (st == WK_OK)
        *copy = made;
    else
        wk_kernels_close(made);
    return st;
}

size_t wk_kernels_count(const wk_kernels *kernels)
{
    return kernels ? kernels->count : 0;
}

const wk_kernel *wk_kernels_at(const wk_kernels *kernels, size_t index)
{
    return index < wk_kernels_count(kernels) ? &kernels->entries[index].kernel : NULL;
}

const char *wk_kernels_note(const wk_kernels *kernels, size_t index)
{
    return kernels && index < kernels->notes.count ? kernels->notes.items[index] : NULL;
}

wk_status wki_kernels_note(wk_context *ctx, wk_kernels *kernels, const char *format, ...)
{
    char note[WKI_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    if (kernels->notes.count == MOST_NOTES || wki_strings_have(&kernels->notes, note))
        return WK_OK;
    return wki_strings_add(ctx, &kernels->notes, note, strlen(note));
}

wk_kernel wki_blank_kernel(const char *name)
{
    return (wk_kernel){
        .name = name,
        .barriers = WK_NOT_STATED,
        .stack_bytes = WK_NOT_STATED,
        .spill_store_bytes = WK_NOT_STATED,
        .spill_load_bytes = WK_NOT_STATED,
        .spill_instructions = WK_NOT_STATED,
        .parameter_count = WK_NOT_STATED,
    };
}

wk_status wki_kernels_add(wk_context *ctx, wk_kernels *kernels, const char *name, size_t length,
                          wki_stage stage, wk_kernel **kernel)
{
    wk_status st = wki_make_room(ctx, (void **)&kernels->entries, kernels->count, &kernels->room,
                                 sizeof(wki_entry));
    if (st == WK_OK)
        st = wki_strings_add(ctx, &kernels->names, name, length);
    if (st != WK_OK)
        return st;
    wki_entry *entry = &kernels->entries[kernels->count];
    *entry = (wki_entry){.stage = stage, .position = kernels->count++};
    entry->kernel = wki_blank_kernel(wki_strings_last(&kernels->names));
    *kernel = &entry->kernel;
    return WK_OK;
}

void wki_kernel_set_arch(wk_kernel *kernel, wki_arch arch)
{
    kernel->capability = arch.number;
    snprintf(kernel->arch, sizeof kernel->arch, "sm_%d%.1s", arch.number, &arch.suffix);
    if (kernel->shared_may_include_reserve)
        kernel->shared_bytes = wki_shared_without_reserve(kernel->shared_bytes, arch.number);
    kernel->shared_may_include_reserve = 0;
}

/* ---- Settling ---- */

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_position(const void *left, const void *right)
{
    return COMPARE(((const wki_entry *)left)->position, ((const wki_entry *)right)->position);
}

static int by_figures(const wk_kernel *a, const wk_kernel *b)
{
    const int pairs[][2] = {{a->registers, b->registers},
                            {a->shared_bytes, b->shared_bytes},
                            {a->barriers, b->barriers},
                            {a->max_threads, b->max_threads},
                            {a->required_threads, b->required_threads},
                            {(int)a->dynamic_shared, (int)b->dynamic_shared},
                            {a->spill_store_bytes, b->spill_store_bytes},
                            {a->spill_instructions, b->spill_instructions}};
    for (size_t i = 0; i < WKI_COUNT_OF(pairs); i++)
        if (pairs[i][0] != pairs[i][1])
            return COMPARE(pairs[i][0], pairs[i][1]);
    return 0;
}

/* By name, then architecture, then the latest stage first. */
static int by_identity(const void *left, const void *right)
{
    const wki_entry *a = left;
    const wki_entry *b = right;
    int order = strcmp(a->kernel.name, b->kernel.name);
    order = order ? order : strcmp(a->kernel.arch, b->kernel.arch);
    order = order ? order : COMPARE(b->stage, a->stage);
    order = order ? order : by_figures(&a->kernel, &b->kernel);
    return order ? order : by_position(a, b);
}

static void sort_entries(wk_kernels *kernels, int (*order)(const void *, const void *))
{
    if (kernels->count)
        qsort(kernels->entries, kernels->count, sizeof(wki_entry), order);
}

static size_t end_of_name(const wk_kernels *kernels, size_t first)
{
    size_t end = first + 1;
    while (end < kernels->count &&
           strcmp(kernels->entries[end].kernel.name, kernels->entries[first].kernel.name) == 0)
        end++;
    return end;
}

/* nvlink names its target only where there are several; the same log's ptxas always does. */
static void fill_in_archs(wk_kernels *kernels)
{
    for (size_t first = 0, end; first < kernels->count; first = end) {
        end = end_of_name(kernels, first);
        size_t named = first;
        while (named < end && !kernels->entries[named].kernel.capability)
            named++;
        const char *last = kernels->entries[end - 1].kernel.arch;
        wki_arch arch;
        if (named < end && strcmp(kernels->entries[named].kernel.arch, last) == 0 &&
            wki_parse_arch(last, strlen(last), &arch))
            for (size_t i = first; i < named; i++)
                wki_kernel_set_arch(&kernels->entries[i].kernel, arch);
    }
}

static void inherit(wki_entry *later, const wki_entry *earlier)
{
    wk_kernel *to = &later->kernel;
    const wk_kernel *from = &earlier->kernel;
    if (to->spill_store_bytes == WK_NOT_STATED) {
        to->spill_store_bytes = from->spill_store_bytes;
        to->spill_load_bytes = from->spill_load_bytes;
    }
    if (to->barriers == WK_NOT_STATED)
        to->barriers = from->barriers;
    if (!to->source) {
        to->source = from->source;
        to->source_line = from->source_line;
    }
    later->position = wki_min(later->position, earlier->position);
}

/* A log does not show the code. Barriers without static shared memory point to dynamic. */
static void allow_for_log(wk_kernel *kernel)
{
    if (kernel->parameter_count != WK_NOT_STATED)
        return;
    if (kernel->barriers > 0 && kernel->shared_bytes == 0)
        kernel->dynamic_shared = WK_DYNAMIC_POSSIBLE;
    if (kernel->capability >= 90 && strpbrk(kernel->arch, "af"))
        kernel->setmaxnreg_least = kernel->setmaxnreg_most = WK_NOT_STATED;
}

wk_status wki_kernels_settle(wk_context *ctx, wk_kernels *kernels)
{
    sort_entries(kernels, by_identity);
    fill_in_archs(kernels);
    sort_entries(kernels, by_identity);
    size_t kept = 0;
    bool stages[WKI_FROM_LINKER + 1] = {0};
    wki_entry before = {0};
    for (size_t i = 0; i < kernels->count; i++) {
        wki_entry entry = kernels->entries[i];
        bool same = kept && strcmp(entry.kernel.name, before.kernel.name) == 0 &&
                    strcmp(entry.kernel.arch, before.kernel.arch) == 0;
        if (same && (entry.stage < before.stage || !by_figures(&entry.kernel, &before.kernel))) {
            inherit(&kernels->entries[kept - 1], &entry);
            continue;
        }
        kernels->entries[kept++] = before = entry;
        stages[entry.stage] = true;
    }
    kernels->count = kept;
    for (size_t i = 0; i < kept; i++)
        allow_for_log(&kernels->entries[i].kernel);
    sort_entries(kernels, by_position);
    if (stages[WKI_FROM_OBJECT] && !stages[WKI_FROM_LINKER])
        return wki_kernels_note(ctx, kernels,
                                "this is relocatable device code (-rdc): a kernel that calls other "
                                "functions gets its final registers when it is linked");
    return WK_OK;
}

/* ---- Selecting ---- */

/* Machine code runs on later minor versions of its own major one, unless it ends in "a". */
static bool runs_on(const wk_kernel *kernel, int capability)
{
    if (!kernel->capability || kernel->capability == capability)
        return true;
    return kernel->capability / 10 == capability / 10 && kernel->capability < capability &&
           !strchr(kernel->arch, 'a');
}

/* The newest architecture that is not newer than capability, or else the oldest. */
static int nearest_arch(const wk_kernels *kernels, int capability)
{
    int below = 0;
    int oldest = INT32_MAX;
    for (size_t i = 0; i < kernels->count; i++) {
        int number = kernels->entries[i].kernel.capability;
        below = number <= capability && number > below ? number : below;
        oldest = number < oldest ? number : oldest;
    }
    return below ? below : oldest;
}

wk_status wk_kernels_select(wk_kernels *kernels, int capability)
{
    if (!kernels)
        return WK_BAD_ARGUMENT;
    wk_context *ctx = kernels->ctx;
    if (capability < 10)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%d is no capability", capability);
    bool any = kernels->count == 0;
    for (size_t i = 0; i < kernels->count && !any; i++)
        any = runs_on(&kernels->entries[i].kernel, capability);
    int target = any ? capability : nearest_arch(kernels, capability);
    wk_status st = WK_OK;
    if (!any)
        st = wki_kernels_note(ctx, kernels,
                              "the input has no code for %d.%d, so these are the figures of sm_%d; "
                              "compiled for %d.%d, a kernel may use other registers",
                              capability / 10, capability % 10, target, capability / 10,
                              capability % 10);
    if (st != WK_OK)
        return st;

    sort_entries(kernels, by_identity);
    size_t kept = 0;
    for (size_t first = 0, end; first < kernels->count; first = end) {
        end = end_of_name(kernels, first);
        int newest = 0;
        for (size_t i = first; i < end; i++) {
            const wk_kernel *kernel = &kernels->entries[i].kernel;
            if (runs_on(kernel, target) && kernel->capability > newest)
                newest = kernel->capability;
        }
        for (size_t i = first; i < end; i++) {
            const wk_kernel *kernel = &kernels->entries[i].kernel;
            if (kernel->capability == newest && runs_on(kernel, target))
                kernels->entries[kept++] = kernels->entries[i];
        }
    }
    kernels->count = kept;
    sort_entries(kernels, by_position);
    return WK_OK;
}
