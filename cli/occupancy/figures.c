/* The figures that options give. Several may be lists, and a configuration takes one of each. */
#include "report.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CONFIGURATIONS = 256 };

typedef enum { COUNT, POSITIVE, SHAPE, BYTES } syntax;

static const struct {
    const char *option;
    syntax syntax;
    const char *unit; /* of one that may be a list */
} FIGURES[REPORT_INPUTS] = {
    [WK_OCCUPANCY_THREADS] = {"threads", SHAPE, "threads"},
    [WK_OCCUPANCY_REGISTERS] = {"regs", COUNT, "registers"},
    [WK_OCCUPANCY_SHARED] = {"smem", BYTES, "B static"},
    [WK_OCCUPANCY_DYNAMIC_SHARED] = {"dynamic-smem", BYTES, "B dynamic"},
    [WK_OCCUPANCY_CARVEOUT] = {"carveout", COUNT, NULL},
    [WK_OCCUPANCY_BARRIERS] = {"barriers", COUNT, NULL},
    [WK_OCCUPANCY_GRID] = {"grid", SHAPE, NULL},
    [WK_OCCUPANCY_MULTIPROCESSORS] = {"sms", POSITIVE, NULL},
    [WK_OCCUPANCY_MAX_THREADS] = {"max-threads", COUNT, NULL},
    [WK_OCCUPANCY_SETMAXNREG_LEAST] = {"setmaxnreg", COUNT, NULL},
};

bool next_item(const char **list, char item[ITEM_BYTES])
{
    if (!*list)
        return false;
    const char *at = *list + strspn(*list, " ");
    size_t length = strcspn(at, ",");
    *list = at[length] ? at + length + 1 : NULL;
    while (length && at[length - 1] == ' ')
        length--;
    snprintf(item, ITEM_BYTES, "%.*s", length < ITEM_BYTES ? (int)length : 0, at);
    return true;
}

bool parse_shape(const char *text, uint64_t *product)
{
    *product = 1;
    for (int dimension = 0; dimension < 3; dimension++) {
        char part[ITEM_BYTES];
        size_t length = strcspn(text, "xX*");
        uint64_t factor = 0;
        snprintf(part, sizeof part, "%.*s", length < sizeof part ? (int)length : 0, text);
        if (!cli_parse_count(part, &factor))
            return false;
        if (__builtin_mul_overflow(*product, factor, product))
            *product = UINT64_MAX;
        if (!text[length])
            return true;
        text += length + 1;
    }
    return false;
}

static int take_value(const cli_run *run, report *r, wk_occupancy_input input, const char *item)
{
    static const char *const EXAMPLES[] = {"a whole number", "a whole number",
                                           "a number or a shape, such as 256 or 32x8",
                                           "a size, such as 4096 or 40K"};
    const char *option = FIGURES[input].option;
    syntax kind = FIGURES[input].syntax;
    uint64_t number = 0;
    bool is_unknown = strcmp(item, "unknown") == 0 && (input == WK_OCCUPANCY_DYNAMIC_SHARED ||
                                                       input == WK_OCCUPANCY_SETMAXNREG_LEAST);
    if (!is_unknown && !(kind == SHAPE   ? parse_shape(item, &number)
                         : kind == BYTES ? cli_parse_size(item, &number)
                                         : cli_parse_count(item, &number)))
        return cli_usage_error(run, "--%s takes %s, not \"%s\"", option, EXAMPLES[kind], item);
    if (r->typed[input] && item[0] == '0' && item[1] >= '0' && item[1] <= '9')
        return cli_usage_error(
            run, "in --%s, a comma parts values to compare: write 1024, not 1,024", option);
    if ((kind == POSITIVE || kind == SHAPE) && number == 0)
        return cli_usage_error(run, "--%s must be at least 1", option);
    size_t room = FIGURES[input].unit                      ? MOST_LISTED
                  : input == WK_OCCUPANCY_SETMAXNREG_LEAST ? 2
                                                           : 1;
    if (r->typed[input] == room)
        return cli_usage_error(run, "--%s takes at most %zu value%s", option, room,
                               room > 1 ? "s" : "");
    int64_t value = is_unknown ? WK_NOT_STATED : number < INT64_MAX ? (int64_t)number : INT64_MAX;
    if (wk_occupancy_set(r->query, input, value) != WK_OK)
        return cli_usage_error(run, "--%s: %s", option, wk_error(r->ctx));
    r->values[input][r->typed[input]++] = value;
    return CLI_DONE;
}

void report_type(report *r, wk_occupancy_input input, int64_t value)
{
    r->typed[input] = 1;
    r->values[input][0] = value;
}

int take_figures(const cli_run *run, report *r)
{
    int code = cli_check(run, wk_occupancy_open(r->ctx, &r->query));
    for (wk_occupancy_input input = 0; (int)input < REPORT_INPUTS; input++) {
        char item[ITEM_BYTES];
        const char *list = FIGURES[input].option ? cli_text(run, FIGURES[input].option) : NULL;
        while (code == CLI_DONE && next_item(&list, item))
            code = take_value(run, r, input, item);
    }
    if (cli_given(run, "no-opt-in"))
        report_type(r, WK_OCCUPANCY_OPT_IN, 0);
    if (cli_given(run, "warpgroups"))
        report_type(r, WK_OCCUPANCY_WARPGROUPS, 1);
    if (r->typed[WK_OCCUPANCY_SETMAXNREG_LEAST]) {
        int64_t one = r->values[WK_OCCUPANCY_SETMAXNREG_LEAST][0];
        int64_t other =
            r->values[WK_OCCUPANCY_SETMAXNREG_LEAST][r->typed[WK_OCCUPANCY_SETMAXNREG_LEAST] - 1];
        report_type(r, WK_OCCUPANCY_SETMAXNREG_LEAST, one < other ? one : other);
        report_type(r, WK_OCCUPANCY_SETMAXNREG_MOST, one < other ? other : one);
    }
    if (code == CLI_DONE && report_configurations(r) > MOST_CONFIGURATIONS)
        return cli_usage_error(run, "the lists make %zu configurations, and the limit is %d",
                               report_configurations(r), MOST_CONFIGURATIONS);
    return code;
}

size_t report_configurations(const report *r)
{
    size_t count = 1;
    for (int i = 0; i < REPORT_INPUTS; i++)
        count *= r->typed[i] ? r->typed[i] : 1;
    return count;
}

int64_t report_typed_value(const report *r, size_t configuration, wk_occupancy_input input)
{
    for (int i = REPORT_INPUTS - 1; i > (int)input; i--)
        configuration /= r->typed[i] ? r->typed[i] : 1;
    return r->values[input][configuration % r->typed[input]];
}

void configuration_words(const report *r, char words[WORDS_BYTES])
{
    configuration_words_but(r, 0, words);
}

void configuration_words_but(const report *r, unsigned left_out, char words[WORDS_BYTES])
{
    size_t used = (size_t)snprintf(words, WORDS_BYTES, "%s", r->target);
    bool has_launches = r->row->kernel && r->row->kernel->launch_count > 1;
    for (wk_occupancy_input input = 0; (int)input < REPORT_INPUTS && used < WORDS_BYTES; input++) {
        long long value =
            input == WK_OCCUPANCY_THREADS ? r->result->threads : wk_occupancy_get(r->query, input);
        bool is_of_launch =
            input == WK_OCCUPANCY_THREADS || (input == WK_OCCUPANCY_DYNAMIC_SHARED && value > 0);
        if (value >= 0 && !(left_out & 1U << input) &&
            (r->typed[input] > 1 || (has_launches && is_of_launch)))
            used += (size_t)snprintf(words + used, WORDS_BYTES - used, ", %lld %s", value,
                                     FIGURES[input].unit);
    }
}
