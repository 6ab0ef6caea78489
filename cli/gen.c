#include "data.h"

static int run_gen(cli_run *run)
{
    uint64_t count = 0;
    if (!cli_parse_count(run->operands[0], &count))
        return cli_usage_error(run, "N is a whole number, such as 1000 or 1e8, not \"%s\"",
                               run->operands[0]);
    wk_type type = (wk_type)cli_choice(run, "type");
    const char *shape = cli_text(run, "dist");
    size_t bytes = count > SIZE_MAX / wk_type_size(type) ? SIZE_MAX : count * wk_type_size(type);
    wk_output *output = NULL;
    void *keys = NULL;
    int code = cli_output(run, &output);
    if (code == CLI_DONE)
        code = cli_check(run, wk_alloc(run->ctx, WK_HOST, bytes, &keys));
    if (code == CLI_DONE)
        code =
            cli_check(run, wk_generate(run->ctx, type, shape, cli_count(run, "seed"), keys, count));
    if (code == CLI_DONE)
        code = cli_write_array(run, WK_FORMAT_TEXT, type, keys, count,
                               json_pack("{ss}", "dist", shape));
    wk_free(run->ctx, keys);
    return code;
}

static const char *distribution_choice(int index)
{
    return wk_distribution(index, NULL);
}

static const cli_option options[] = {
    {"type", 0, CLI_TEXT, "T", "the keys' type", "u32", .choice = cli_type_choice},
    {"dist", 0, CLI_TEXT, "D", "their distribution", "uniform", .choice = distribution_choice,
     .idea = wk_distribution},
    {"seed", 0, CLI_COUNT, "S", "the same seed gives the same keys", .fallback = "1"},
    {0},
};

static const cli_example examples[] = {
    {"gen 1e8 --type f64 --dist normal -o keys.npy", "Writes a NumPy array of 100 million reals."},
    {"gen 10 --dist below-1000", "Prints ten small integers."},
    {0},
};

const cli_command cli_gen = {
    .name = "gen",
    .summary = "make test keys",
    .operands = "N",
    .least_operands = 1,
    .most_operands = 1,
    .description =
        "Makes N seeded test keys. They are text, a number a line, unless the name after "
        "-o ends in .npy, or in .bin or .raw for the keys alone.",
    .options = {options, cli_output_options},
    .examples = examples,
    .run = run_gen,
};
