/* Turns a sparse matrix from coordinate triplets into CSR, with duplicates summed. */
#include <inttypes.h>
#include <stdio.h>
#include <warpkit.h>

enum { ROWS = 3, COLUMNS = 4, TRIPLETS = 6 };

int main(void)
{
    const uint32_t row[TRIPLETS] = {2, 0, 2, 0, 2, 0};
    const uint32_t column[TRIPLETS] = {1, 3, 0, 3, 1, 1};
    const double value[TRIPLETS] = {1, 2, 3, 4, 5, 6};

    /* An entry's place in the dense matrix is its key, so the sums come out row by row. */
    uint64_t place[TRIPLETS];
    for (size_t i = 0; i < TRIPLETS; i++)
        place[i] = (uint64_t)row[i] * COLUMNS + column[i];

    uint64_t distinct[TRIPLETS];
    wk_number sum[TRIPLETS];
    size_t entries = 0;
    wk_context *ctx = NULL;
    wk_status st = wk_open(&ctx, "auto");
    if (st == WK_OK)
        st = wk_reduce_by_key(ctx, WK_U64, place, WK_F64, value, TRIPLETS, WK_OP_SUM, distinct, sum,
                              &entries, 0);

    uint32_t entry_row[TRIPLETS];
    uint32_t row_start[ROWS + 1];
    for (size_t i = 0; i < entries; i++)
        entry_row[i] = (uint32_t)(distinct[i] / COLUMNS);
    if (st == WK_OK)
        st = wk_key_bounds(ctx, WK_U32, entry_row, entries, NULL, ROWS, WK_U32, row_start);

    if (st != WK_OK)
        fprintf(stderr, "%s\n", wk_error(ctx));
    for (size_t r = 0; st == WK_OK && r < ROWS; r++) {
        printf("row %zu:", r);
        for (uint32_t i = row_start[r]; i < row_start[r + 1]; i++)
            printf(" %g in column %" PRIu64 ".", sum[i].f64, distinct[i] % COLUMNS);
        printf("\n");
    }
    wk_close(ctx);
    return st != WK_OK;
}
