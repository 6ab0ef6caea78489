/* What makes the report a check for CI: a floor on occupancy, and an earlier report. */
#include "report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { REASON_BYTES = 256 };
static const double SLACK = 1e-9;

/* Takes 0.5, 50 or 50%; a bare number up to 1 is a fraction. */
static bool parse_floor(const char *text, double *fraction)
{
    char *end = NULL;
    *fraction = strtod(text, &end);
    bool percent = strcmp(end, "%") == 0;
    if (percent || *fraction > 1)
        *fraction /= 100;
    return end != text && (percent || !*end) && *fraction >= 0 && *fraction <= 1;
}

int check_gate_options(const cli_run *run)
{
    const char *text = cli_text(run, "min-occupancy");
    double fraction = 0;
    if (text && !parse_floor(text, &fraction))
        return cli_usage_error(run, "--min-occupancy takes a share such as 0.5 or 50%%, not \"%s\"",
                               text);
    return CLI_DONE;
}

/* The readable name is the key since the mangled one of a kernel in an anonymous namespace changes
 * from build to build. */
static json_t *key_of(const char *cc, const char *name)
{
    char readable[NAME_BYTES];
    char key[NAME_BYTES + 32];
    wk_kernel_readable_name(name, readable, sizeof readable);
    snprintf(key, sizeof key, "%.16s %s", cc, readable);
    return cli_json_text(key);
}

static double number(const json_t *kernel, const char *field)
{
    return json_number_value(json_object_get(kernel, field));
}

/* Maps each key to the kernels that have it: static ones of several files may share a name. */
static int load_baseline(const char *path, json_t *index)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return cli_fail("cannot read %s: %s", path, strerror(errno));
    int first = fgetc(file);
    if (first != 0xEF || fgetc(file) != 0xBB || fgetc(file) != 0xBF)
        ungetc(first, file);
    json_error_t error;
    json_t *earlier = json_loadf(file, 0, &error);
    fclose(file);
    if (!earlier)
        return cli_fail("%s, line %d: %s; --baseline takes the output of warpkit occupancy --json",
                        path, error.line, error.text);
    json_t *kernels = json_object_get(earlier, "kernels");
    bool valid = json_is_array(kernels);
    for (size_t i = 0; valid && i < json_array_size(kernels); i++) {
        json_t *kernel = json_array_get(kernels, i);
        const char *name = NULL;
        const char *cc = NULL;
        double occupancy = 0;
        valid = json_unpack(kernel, "{ss ss sF}", "name", &name, "cc", &cc, "occupancy",
                            &occupancy) == 0;
        json_t *key = valid ? key_of(cc, name) : NULL;
        if (key && !json_object_get(index, json_string_value(key)))
            json_object_set_new(index, json_string_value(key), json_array());
        if (key)
            json_array_append(json_object_get(index, json_string_value(key)), kernel);
        json_decref(key);
    }
    json_decref(earlier);
    return valid ? CLI_DONE
                 : cli_fail("%s is not a report of warpkit occupancy --json: it needs \"kernels\", "
                            "each with \"name\", \"cc\" and \"occupancy\"",
                            path);
}

static void refuse(report *r, json_t *failures, const char *reason)
{
    char configuration[WORDS_BYTES];
    char sentence[NAME_BYTES + WORDS_BYTES + REASON_BYTES + 8];
    configuration_words(r, configuration);
    snprintf(sentence, sizeof sentence, "%s on %s: %s", *r->name ? r->row->label : "the launch",
             configuration, reason);
    json_array_append_new(failures, cli_json_text(sentence));
}

/* It passes only if it would with any dynamic shared memory that is not known. */
static void check_floor(report *r, double least, json_t *failures)
{
    const wk_occupancy_result *result = r->result;
    char reason[REASON_BYTES];
    if (result->occupancy < least - SLACK)
        snprintf(reason, sizeof reason, "occupancy is %s%.1f%%, below the minimum of %g%%",
                 result->least_occupancy < result->occupancy ? "at most " : "",
                 100 * result->occupancy, 100 * least);
    else
        snprintf(reason, sizeof reason,
                 "occupancy is from %.1f%% to %.1f%%, by dynamic shared memory that is not known, "
                 "and so may be below the minimum of %g%%: state it, as with --launch 'NAME "
                 "dynamic-smem=BYTES'",
                 100 * result->least_occupancy, 100 * result->occupancy, 100 * least);
    if (result->least_occupancy < least - SLACK)
        refuse(r, failures, reason);
}

/* What a floor was checked against without being known, though no range can be given for it. */
static void note_assumptions(report *r, size_t sizes, size_t from_logs)
{
    if (sizes)
        json_array_append_new(r->notes,
                              json_sprintf("the minimum was checked at an assumed, best block size "
                                           "for %zu of %zu kernels: --launch gives the true one",
                                           sizes, r->row_count));
    if (from_logs)
        json_array_append_new(r->notes,
                              json_string("a log does not show which kernels use dynamic shared "
                                          "memory: give the source or the binary, or --launch"));
}

/* False, with the reason, if the evaluated row is worse than before. */
static bool holds_up(const report *r, const json_t *before, char reason[WORDS_BYTES])
{
    const wk_kernel *kernel = r->row->kernel;
    bool in_bytes = kernel && kernel->spill_store_bytes != WK_NOT_STATED;
    const char *field = in_bytes ? "spill_stores" : "spill_instructions";
    int spills = in_bytes ? kernel->spill_store_bytes : kernel ? kernel->spill_instructions : 0;

    /* Spills that only one of a log and a binary states cannot be compared. */
    bool comparable = json_is_number(json_object_get(before, "spill_stores")) == in_bytes;
    /* A size that was known before, and is not now, may be anything. */
    double occupancy =
        number(before, "dynamic_shared") > 0 ? r->result->least_occupancy : r->result->occupancy;
    if (occupancy < number(before, "occupancy") - SLACK)
        snprintf(reason, WORDS_BYTES, "occupancy fell from %.1f%% to %.1f%%",
                 100 * number(before, "occupancy"), 100 * occupancy);
    else if (comparable && spills > number(before, field))
        snprintf(reason, WORDS_BYTES, "spills grew from %.0f to %d %s", number(before, field),
                 spills, in_bytes ? "bytes" : "instructions");
    else
        return true;
    return false;
}

static bool is_same_launch(const report *r, const json_t *before)
{
    int64_t dynamic = wk_occupancy_get(r->query, WK_OCCUPANCY_DYNAMIC_SHARED);
    return number(before, "threads") == r->result->threads &&
           number(before, "dynamic_shared") == (dynamic > 0 ? (double)dynamic : 0);
}

/* True if the baseline has the evaluated row's kernel. Of its launches there, the same one counts.
 */
static bool compare(report *r, const json_t *index, json_t *failures)
{
    char cc[32];
    snprintf(cc, sizeof cc, "%d.%d", r->row->capability / 10, r->row->capability % 10);
    json_t *key = key_of(cc, r->row->kernel ? r->row->kernel->name : "");
    const json_t *namesakes = json_object_get(index, json_string_value(key));
    json_decref(key);
    char reason[WORDS_BYTES];
    bool has_launch = false;
    for (size_t i = 0; i < json_array_size(namesakes); i++)
        has_launch |= is_same_launch(r, json_array_get(namesakes, i));
    for (size_t i = 0; i < json_array_size(namesakes); i++) {
        const json_t *before = json_array_get(namesakes, i);
        if ((!has_launch || is_same_launch(r, before)) && holds_up(r, before, reason))
            return true;
    }
    if (namesakes)
        refuse(r, failures, reason);
    return namesakes != NULL;
}

int check_gates(const cli_run *run, report *r, json_t *failures)
{
    const char *baseline = cli_text(run, "baseline");
    double least = 0;
    if (cli_given(run, "min-occupancy"))
        parse_floor(cli_text(run, "min-occupancy"), &least);
    json_t *index = json_object();
    int code = baseline ? load_baseline(baseline, index) : CLI_DONE;
    size_t matched = 0;
    size_t assumed = 0;
    size_t from_logs = 0;
    for (size_t i = 0; code == CLI_DONE && (baseline || least > 0) && i < r->row_count; i++) {
        report_evaluate(r, &r->rows[i]);
        check_floor(r, least, failures);
        assumed += r->row->kernel && strcmp(threads_origin(r), "best") == 0;
        from_logs += r->row->kernel && r->row->kernel->parameter_count == WK_NOT_STATED &&
                     strcmp(dynamic_origin(r), "unused") == 0;
        matched += baseline && compare(r, index, failures);
    }
    json_decref(index);
    if (least > 0)
        note_assumptions(r, assumed, from_logs);
    if (code == CLI_DONE && baseline && matched == 0)
        return cli_fail("%s has none of these kernels on the same compute capability, so nothing "
                        "was compared: make it again from this input",
                        baseline);
    if (code == CLI_DONE && baseline && matched < r->row_count)
        json_array_append_new(r->notes, json_sprintf("%zu of %zu kernels are not in the baseline",
                                                     r->row_count - matched, r->row_count));
    return code;
}
