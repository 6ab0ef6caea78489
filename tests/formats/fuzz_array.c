/* .npy and raw files, plain or compressed. The first byte chooses the options. */
#include "fuzz_support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 1)
        return 0;
    wk_context *ctx = NULL;
    wk_input *input = NULL;
    require(wk_open(&ctx, "cpu") == WK_OK && wk_input_open(ctx, &input) == WK_OK, "handles open",
            ctx);
    const char *raw_type = wk_type_name((wk_type)(data[0] >> 4));
    wk_input_add_bytes(input, raw_type ? "f.bin.gz" : "f.npy", data + 1, size - 1);
    if (raw_type)
        wk_input_set(input, "type", raw_type);

    /* A few compressed bytes can stand for more than a run has time for. */
    const wk_array *array = NULL;
    if (wk_input_read(input, &array) != WK_OK || array->count < 50000) {
        unsigned flags = (data[0] & 1 ? WK_DESCENDING : 0U) | (data[0] & 2 ? WK_UNIQUE : 0U) |
                         (data[0] & 4 ? WK_POSITIONS : 0U);
        sorted result = sort_both_ways(ctx, input, flags, data[0] & 8 ? 3 : UINT64_MAX);
        require((result.status == WK_OK) == (array && array->dimensions == 1), "what reads, sorts",
                ctx);
        require(result.status != WK_OK || (data[0] & 10) || result.items == array->count,
                "no element is lost", ctx);
        wk_output_close(result.output);
    }
    wk_input_close(input);
    wk_close(ctx);
    return 0;
}
