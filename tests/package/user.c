/* A user's program: sorts on the device that its argument names, with the radix sort and with those
 * that need C++'s runtime and CUDA's device runtime, and compares with qsort. */
#include <warpkit.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 200000 };
static uint32_t keys[COUNT], expected[COUNT];

static int ascending(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

static int sorts(wk_context *ctx, const char *algorithm)
{
    for (uint32_t i = 0; i < COUNT; i++)
        keys[i] = expected[i] = i * 2654435761U;
    qsort(expected, COUNT, sizeof *expected, ascending);
    wk_status st = algorithm ? wk_sort_with(ctx, algorithm, WK_U32, keys, COUNT, 0)
                             : wk_sort(ctx, WK_U32, keys, COUNT, 0);
    return st == WK_OK && memcmp(keys, expected, sizeof keys) == 0;
}

int main(int argc, char **argv)
{
    wk_context *ctx = NULL;
    int right = wk_open(&ctx, argc > 1 ? argv[1] : NULL) == WK_OK && sorts(ctx, NULL) &&
                sorts(ctx, "thrust") && sorts(ctx, "quick");
    if (right)
        printf("sorted on the %s\n", wk_last_device(ctx));
    else
        fprintf(stderr, "not sorted: %s\n", wk_error(ctx));
    wk_close(ctx);
    return !right;
}
