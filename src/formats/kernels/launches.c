/* A kernel's launches, and the statements by which people give them. */
#include "formats/kernels/launches.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

enum { NAME_BYTES = 8192, MOST_LAUNCHES = 256 };

static const char SPACES[] = " \t\r";

const wk_kernel_launch *wk_kernel_launch_at(const wk_kernel *kernel, size_t index)
{
    static const wk_kernel_launch UNKNOWN[] = {{.dynamic_shared_bytes = 0},
                                               {.dynamic_shared_bytes = WK_NOT_STATED}};
    if (!kernel || index >= wki_max(kernel->launch_count, 1))
        return NULL;
    return kernel->launch_count ? kernel->launches[index]
                                : &UNKNOWN[kernel->dynamic_shared != WK_DYNAMIC_NONE];
}

wk_status wki_add_launch(wk_kernels *kernels, wk_kernel *kernel, const wk_kernel_launch *launch)
{
    size_t count = kernel->launch_count;
    for (size_t i = 0; i < count; i++)
        if (kernel->launches[i]->threads == launch->threads &&
            kernel->launches[i]->dynamic_shared_bytes == launch->dynamic_shared_bytes &&
            kernel->launches[i]->grid == launch->grid)
            return WK_OK;
    if (count == MOST_LAUNCHES)
        return wki_fail(kernels->ctx, WK_BAD_INPUT, "%.200s is launched in more than %d ways",
                        kernel->name, MOST_LAUNCHES);
    wk_kernel_launch *copy = NULL;
    const wk_kernel_launch **all = NULL;
    size_t source_bytes = launch->source ? strlen(launch->source) + 1 : 0;
    wk_status st = wki_kernels_alloc(kernels, sizeof *copy + source_bytes, (void **)&copy);
    if (st == WK_OK)
        st = wki_kernels_alloc(kernels, (count + 1) * sizeof(void *), (void **)&all);
    if (st != WK_OK)
        return st;
    *copy = *launch;
    copy->source = launch->source ? memcpy(copy + 1, launch->source, source_bytes) : NULL;
    for (size_t i = 0; i < count; i++)
        all[i] = kernel->launches[i];
    all[kernel->launch_count++] = copy;
    kernel->launches = all;
    return WK_OK;
}

/* ---- Statements ---- */

/* Whole numbers joined by x or *, each perhaps followed by K for 1024; -1 for anything else. */
static int64_t read_product(const char *text, size_t length, int64_t most)
{
    int64_t product = 1;
    for (const char *at = text, *end = text + length; at < end; at++) {
        size_t digits = strspn(at, "0123456789");
        if (digits == 0 || digits > 12)
            return -1;
        int64_t factor = strtoll(at, NULL, 10) * (at[digits] == 'K' ? 1024 : 1);
        at += digits + (at[digits] == 'K');
        if (factor && product > most / factor)
            return -1;
        product *= factor;
        if (at == end)
            return product;
        if (*at != 'x' && *at != '*')
            return -1;
    }
    return -1;
}

static wk_status read_pairs(wk_context *ctx, const char *at, wk_kernel_launch *stated)
{
    static const char *const KEYS[] = {"threads=", "dynamic-smem=", "grid="};
    int64_t values[] = {-1, -1, -1};
    at += strspn(at, SPACES);
    do {
        size_t length = strcspn(at, " \t\r,");
        size_t key = 0;
        while (key < WKI_COUNT_OF(KEYS) && strncmp(at, KEYS[key], strlen(KEYS[key])) != 0)
            key++;
        if (key == WKI_COUNT_OF(KEYS) || values[key] >= 0)
            return wki_fail(ctx, WK_BAD_INPUT,
                            "\"%.*s\" is out of place: a launch has threads=, dynamic-smem= and "
                            "grid=, each at most once, as in threads=32x8 dynamic-smem=40K",
                            (int)wki_min(length, 60), at);
        values[key] = read_product(at + strlen(KEYS[key]), length - strlen(KEYS[key]),
                                   key == 2 ? INT64_C(1) << 53 : INT32_MAX);
        if (values[key] < (key != 1))
            return wki_fail(ctx, WK_BAD_INPUT,
                            "\"%.*s\" needs a whole number%s, such as 256, 32x8 or 40K",
                            (int)wki_min(length, 60), at, key == 1 ? "" : " above 0");
        at += length + strspn(at + length, " \t\r,");
    } while (*at);
    stated->threads = values[0] > 0 ? (int)values[0] : 0;
    stated->dynamic_shared_bytes = (int)values[1];
    stated->grid = values[2] > 0 ? values[2] : 0;
    return WK_OK;
}

/* Whether text begins with the name, spaces aside, and goes on with arguments if at all. */
static bool begins_with_name(const char *text, const char *name, const char *name_end)
{
    for (; name < name_end; name++) {
        text += strspn(text, " ");
        if (!strchr(SPACES, *name) && *text++ != *name)
            return false;
    }
    return *text == '\0' || *text == '(' || *text == '<';
}

static bool is_named(const wk_kernel *kernel, const char *name, const char *name_end)
{
    char readable[NAME_BYTES];
    wk_kernel_readable_name(kernel->name, readable, sizeof readable);
    bool named = begins_with_name(kernel->name, name, name_end);
    int depth = 0;
    for (const char *at = readable; *at && !named; at++) {
        if (depth == 0 && (at == readable || at[-1] == ':'))
            named = begins_with_name(at, name, name_end);
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
    }
    return named;
}

static wk_kernel_launch merged(wk_kernel_launch launch, const wk_kernel_launch *stated,
                               bool only_unknown)
{
    bool takes_threads = stated->threads && !(only_unknown && launch.threads);
    bool takes_shared =
        stated->dynamic_shared_bytes >= 0 &&
        !(only_unknown && (launch.dynamic_shared_from || launch.dynamic_shared_bytes >= 0));
    if (takes_threads) {
        launch.threads = stated->threads;
        launch.threads_from = stated->threads_from;
    }
    if (takes_shared) {
        launch.dynamic_shared_bytes = stated->dynamic_shared_bytes;
        launch.dynamic_shared_from = stated->threads_from;
    }
    launch.grid = stated->grid && !(only_unknown && launch.grid) ? stated->grid : launch.grid;
    if (!only_unknown) {
        launch.source = stated->source;
        launch.source_line = stated->source_line;
    }
    return launch;
}

/* A comment or a file that has gone stale must not hide a launch that is known in full. */
static wk_status apply(wk_kernels *kernels, wk_kernel *kernel, const wk_kernel_launch *stated,
                       bool only_unknown)
{
    const wk_kernel before = *kernel;
    const wk_kernel_launch *launch = NULL;
    wk_status st = WK_OK;
    kernel->launch_count = 0;
    for (size_t i = 0; st == WK_OK && (launch = wk_kernel_launch_at(&before, i)); i++) {
        bool is_full = launch->threads && launch->dynamic_shared_bytes >= 0;
        bool is_callers = launch->threads_from == WK_LAUNCH_CALLER ||
                          launch->dynamic_shared_from == WK_LAUNCH_CALLER;
        if (is_full && !only_unknown && (stated->threads_from != WK_LAUNCH_CALLER || is_callers))
            st = wki_add_launch(kernels, kernel, launch);
        wk_kernel_launch changed = merged(*launch, stated, only_unknown);
        if (st == WK_OK)
            st = wki_add_launch(kernels, kernel, &changed);
    }
    return st;
}

wk_status wki_state_launch(wk_kernels *kernels, wk_kernel *only, const char *line,
                           const wk_kernel_launch *where, size_t *matches)
{
    const char *name = line + strspn(line, SPACES);
    const char *pairs = only ? name : name + strcspn(name, "=");
    while (pairs > name && !strchr(SPACES, pairs[-1]))
        pairs--;
    const char *name_end = pairs;
    while (name_end > name && strchr(" \t:", name_end[-1]))
        name_end--;
    if (!only && name_end == name)
        return wki_fail(kernels->ctx, WK_BAD_INPUT,
                        "a launch begins with its kernel's name, as in: scale threads=256");
    wk_kernel_launch stated = *where;
    wk_status st = read_pairs(kernels->ctx, pairs, &stated);
    bool is_for_all = name_end == name + 1 && *name == '*';
    *matches = 0;
    for (size_t i = 0; st == WK_OK && i < (only ? 1 : kernels->count); i++) {
        wk_kernel *kernel = only ? only : &kernels->entries[i].kernel;
        if (only || is_for_all || is_named(kernel, name, name_end)) {
            st = apply(kernels, kernel, &stated, is_for_all);
            ++*matches;
        }
    }
    return st;
}

wk_status wk_kernels_set_launch(wk_kernels *kernels, const char *statement, size_t *matches)
{
    size_t unwanted = 0;
    if (!kernels)
        return WK_BAD_ARGUMENT;
    if (!statement)
        return wki_fail(kernels->ctx, WK_BAD_ARGUMENT, "statement is NULL");
    wk_status st = wki_state_launch(kernels, NULL, statement,
                                    &(wk_kernel_launch){.threads_from = WK_LAUNCH_CALLER},
                                    matches ? matches : &unwanted);
    return st == WK_BAD_INPUT ? WK_BAD_ARGUMENT : st;
}
