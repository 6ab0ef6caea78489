/* What the readers' fuzz targets share. */
#ifndef TEST_FUZZ_SUPPORT_H
#define TEST_FUZZ_SUPPORT_H

#include "support/fuzz.h"
#include "warpkit.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void require(bool holds, const char *law, const wk_context *ctx)
{
    if (!holds) {
        fprintf(stderr, "broken: %s (last message: %s)\n", law, wk_error(ctx));
        abort();
    }
}

typedef struct {
    wk_status status;
    wk_output *output;
    const char *bytes;
    size_t size;
    uint64_t items;
} sorted;

enum { AS_GROUPS = 1 << 30 }; /* among the flags: sums column 2 by the keys */

static inline sorted sort_input(wk_context *ctx, wk_input *input, unsigned flags, uint64_t top,
                                size_t memory)
{
    sorted result = {0};
    wk_file_sort *sort = NULL;
    require(wk_file_sort_open(ctx, &sort) == WK_OK &&
                wk_output_open_memory(ctx, &result.output) == WK_OK,
            "handles open", ctx);
    wk_file_sort_set_flags(sort, flags & ~(unsigned)AS_GROUPS);
    wk_file_sort_set_top(sort, top);
    wk_file_sort_set_memory(sort, memory);
    result.status = flags & AS_GROUPS
                        ? wk_file_sort_group(sort, input, WK_OP_SUM, "2", result.output)
                        : wk_file_sort_run(sort, input, result.output);
    result.bytes = wk_output_bytes(result.output, &result.size);
    result.items = wk_file_sort_report(sort)->items_written;
    wk_file_sort_close(sort);
    return result;
}

/* Sorts in memory and through runs, which must agree; gives the first. Close its output. */
static inline sorted sort_both_ways(wk_context *ctx, wk_input *input, unsigned flags, uint64_t top)
{
    sorted whole = sort_input(ctx, input, flags, top, (size_t)1 << 28);
    sorted spilled = sort_input(ctx, input, flags, top, 4096);
    require(whole.status == WK_OK || whole.status == WK_BAD_INPUT ||
                whole.status == WK_BAD_ARGUMENT,
            "only the input is ever at fault", ctx);
    require(whole.status == WK_OK || whole.size == 0, "a refusal writes nothing", ctx);
    require(whole.status == spilled.status, "memory does not change the verdict", ctx);
    require(whole.size == spilled.size && memcmp(whole.bytes, spilled.bytes, whole.size) == 0,
            "memory does not change the bytes", ctx);
    wk_output_close(spilled.output);
    return whole;
}

#endif
