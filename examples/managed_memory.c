/* Adds two vectors on the GPU twice: in managed memory, which moves by itself, and in device memory
 * with explicit copies. It times both and checks the two-norm of their difference from the CPU's.
 *
 *     cc managed_memory.c -lwarpkit -o managed_memory && ./managed_memory [COUNT]
 */
#include <warpkit.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static wk_context *ctx;

static void must(wk_status status)
{
    if (status != WK_OK) {
        fprintf(stderr, "%s\n", wk_error(ctx));
        exit(status == WK_NO_DEVICE ? 3 : 1);
    }
}

static float *floats(wk_memory kind, size_t count)
{
    void *memory = NULL;
    must(wk_alloc(ctx, kind, count * sizeof(float), &memory));
    return memory;
}

static double now_ms(void)
{
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* The host writes the inputs, the GPU adds them, and the host reads the sum. Gives the norm. */
static double run(const char *name, wk_memory kind, const float *const inputs[2], const float *want,
                  size_t count)
{
    size_t bytes = count * sizeof(float);
    float *x = floats(kind, count);
    float *y = floats(kind, count);
    float *sum = floats(kind, count);
    float *result = floats(WK_HOST, count);

    double start = now_ms();
    must(wk_copy(ctx, x, inputs[0], bytes)); /* for managed memory, this is a plain memcpy */
    must(wk_copy(ctx, y, inputs[1], bytes));
    double written = now_ms();
    must(wk_add(ctx, WK_F32, x, y, sum, count));
    must(wk_synchronize(ctx));
    double added = now_ms();
    must(wk_add(ctx, WK_F32, x, y, sum, count)); /* now everything is on the GPU */
    must(wk_synchronize(ctx));
    double added_again = now_ms();
    must(wk_copy(ctx, result, sum, bytes));
    double read = now_ms();

    double norm = 0;
    must(wk_axpy(ctx, WK_F32, -1, want, result, count));
    must(wk_norm(ctx, WK_F32, result, count, &norm, 0));
    if (name)
        printf("%-9s %9.2f %9.2f %9.2f %9.2f %12g\n", name, written - start, added - written,
               added_again - added, read - added_again, norm);
    must(wk_free(ctx, x));
    must(wk_free(ctx, y));
    must(wk_free(ctx, sum));
    must(wk_free(ctx, result));
    return norm;
}

int main(int argc, char **argv)
{
    double asked = argc > 1 ? strtod(argv[1], NULL) : 1e8;
    if (!(asked >= 1 && asked <= 1e12)) {
        fprintf(stderr, "usage: managed_memory [COUNT]\n");
        return 2;
    }
    size_t count = (size_t)asked;
    must(wk_open(&ctx, "gpu"));

    float *x = floats(WK_HOST, count);
    float *y = floats(WK_HOST, count);
    float *want = floats(WK_HOST, count);
    for (size_t i = 0; i < count; i++) {
        x[i] = (float)(i % 1001) / 7;
        y[i] = (float)(i % 997) / -3;
        want[i] = x[i] + y[i];
    }
    const float *inputs[] = {x, y};
    double norms = run(NULL, WK_DEVICE, inputs, want, count); /* loads the kernels, untimed */
    printf("%zu floats, times in ms\n", count);
    printf("memory        write first add  next add      read  |difference|\n");
    norms += run("managed", WK_MANAGED, inputs, want, count);
    norms += run("explicit", WK_DEVICE, inputs, want, count);

    must(wk_free(ctx, x));
    must(wk_free(ctx, y));
    must(wk_free(ctx, want));
    wk_close(ctx);
    return norms == 0 ? 0 : 1;
}
