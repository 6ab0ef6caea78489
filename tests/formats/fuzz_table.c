/* Lines and tables. The first three bytes choose the options, and the rest is the file. */
#include "core/context.h"
#include "fuzz_support.h"

static const char *const names[] = {"f.csv", "f.txt", "f", "f.tsv"};
static const char *const columns[] = {NULL,     "1",      "2:desc",   "v",
                                      "1:text", "2:date", "3:number", "k:i8"};
static const char *const options[][2] = {
    {"type", "text"},   {"type", "f32"},       {"no-header", NULL},
    {"header", NULL},   {"ragged", NULL},      {"no-quotes", NULL},
    {"footer", "2"},    {"skip", "1"},         {"decimal", ","},
    {"missing", "x"},   {"date-order", "mdy"}, {"delimiter", "space"},
    {"delimiter", ";"}, {"header-rows", "2"},  {"encoding", "windows-1252"}};

static const char *const more_options[][2] = {
    {"key", "2,2n"},          {"key", "1.2b,3.1Vf"},
    {"key", "2hr"},           {"general-numeric-sort", NULL},
    {"version-sort", NULL},   {"zero-terminated", NULL},
    {"field-separator", ","}, {"dictionary-order", NULL},
    {"type", "natural"},      {"row-names", NULL},
    {"clock", "m:ss"}};

/* Sorting may add a last line end, and otherwise only moves bytes. */
static bool has_same_bytes(const uint8_t *file, size_t size, sorted result)
{
    int counts[256] = {0};
    for (size_t i = 0; i < size; i++)
        counts[file[i]]--;
    for (size_t i = 0; i < result.size; i++)
        counts[(uint8_t)result.bytes[i]]++;
    for (int byte = 0; byte < 256; byte++) {
        int may_gain = byte == '\n' ? 1 : byte == '\r' ? 2 : byte == 0 ? 3 : 0;
        if (counts[byte] < 0 || counts[byte] > may_gain)
            return false;
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Binary and compressed files are the other target's. */
    if (size < 5 || data[3] == 0x1F || data[3] == 0x93 || data[4] == 0xB5 || data[4] == 0x2A)
        return 0;
    wk_context *ctx = NULL;
    wk_input *input = NULL;
    require(wk_open(&ctx, "cpu") == WK_OK && wk_input_open(ctx, &input) == WK_OK, "handles open",
            ctx);
    ctx->simd = data[2] & 64 ? WKI_PORTABLE : ctx->simd;
    wk_input_add_bytes(input, names[data[0] & 3], data + 3, size - 3);
    for (int shift = 0; shift < 8; shift += 4) {
        size_t choice = (size_t)(data[1] >> shift & 15);
        if (data[0] >> 7 && choice < WKI_COUNT_OF(more_options))
            wk_input_set(input, more_options[choice][0], more_options[choice][1]);
        else if (choice > 0)
            wk_input_set(input, options[choice - 1][0], options[choice - 1][1]);
    }
    if (columns[data[0] >> 2 & 7])
        wk_input_add_column(input, columns[data[0] >> 2 & 7]);
    const wk_array *array = NULL;
    wk_input_read(input, &array);
    if (data[0] & 32)
        wk_input_add_column(input, data[0] & 64 ? "1:desc" : "2");

    unsigned flags = (data[2] & 1 ? WK_DESCENDING : 0U) | (data[2] & 2 ? WK_UNIQUE : 0U) |
                     (data[2] & 4 ? WK_POSITIONS : 0U) | (data[2] & 16 ? WK_COUNTS : 0U);
    uint64_t top = data[2] & 8 ? 3 : UINT64_MAX;
    sorted result = sort_both_ways(ctx, input, flags | (data[2] & 32 ? AS_GROUPS : 0U), top);
    if (result.status == WK_OK && !(data[2] & 62)) {
        require(has_same_bytes(data + 3, size - 3, result), "no byte is lost or made", ctx);
    }
    wk_output_close(result.output);
    wk_input_close(input);
    wk_close(ctx);
    return 0;
}
