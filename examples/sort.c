#include <stdio.h>
#include <warpkit.h>

int main(void)
{
    double keys[] = {2.5, -1, 7, 0};
    wk_context *ctx = NULL;
    if (wk_open(&ctx, "auto") != WK_OK || wk_sort(ctx, WK_F64, keys, 4, 0) != WK_OK)
        fprintf(stderr, "%s\n", wk_error(ctx));
    else
        printf("%g %g %g %g on the %s\n", keys[0], keys[1], keys[2], keys[3], wk_last_device(ctx));
    wk_close(ctx);
}
