/* The example of docs/architecture.md: the test of a new primitive. */
#include "clamp.h"
#include "vector/arrays.h"

#include <math.h>
#include <stdlib.h>

static void clamping_matches_the_reference(void **state)
{
    (void)state;
    for (size_t count = 0; count < 300000; count = 5 * count + 1) {
        float *x = random_array(WK_F32, count, 64);
        placed array = place(WK_F32, x, count);
        assert_ok(wk_clamp(ctx, array.data, array.data, count, -1, 2));
        for (size_t i = 0; i < count; i++)
            x[i] = fminf(fmaxf(x[i], -1), 2);
        release(array, x);
        free(x);
    }
    float x[3] = {0};
    assert_refused(wk_clamp(ctx, x, x + 1, 2, 0, 1), WK_BAD_ARGUMENT, "in and out overlap");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(clamping_matches_the_reference)};
    return RUN_TESTS(argc, argv, tests);
}
