/* Compiles one file as it is saved, and puts what the report says of each kernel into words. */
#include "lsp.h"

#include "occupancy/report.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SEVERITY_ERROR = 1, SEVERITY_WARNING = 2, LENS_NAME_COLUMNS = 48 };

static json_t *resolved(const char *path)
{
    char *real = realpath(path, NULL);
    json_t *text = cli_json_text(real ? real : path);
    free(real);
    return text;
}

/* The kernel's name as it stands in the source, without scope or arguments. */
static json_t *own_word(const char *name)
{
    char folded[NAME_BYTES];
    shorten_name(name, 0, folded);
    size_t end = strlen(folded);
    if (end > strlen("<...>") && folded[end - 1] == '>')
        end -= strlen("<...>");
    size_t start = end;
    while (start > 0 && folded[start - 1] != ':')
        start--;
    return cli_json_bytes(folded + start, end - start);
}

static json_t *lens_of(report *r)
{
    char cells[TABLE_COLUMNS][WORDS_BYTES];
    char name[NAME_BYTES];
    char title[NAME_BYTES + TABLE_COLUMNS * WORDS_BYTES];
    table_cells(r, cells);
    shorten_name(r->name, LENS_NAME_COLUMNS, name);
    bool is_instance = strchr(name, '<') != NULL;
    const char *dynamic = strcmp(cells[3], "?") == 0     ? " + unknown dynamic"
                          : strcmp(cells[3], "0 B") == 0 ? ""
                                                         : " + ";
    snprintf(title, sizeof title,
             "%s%ssm_%d: %s occupancy at %d threads%s, limited by %s | %s registers, %s shared%s%s",
             is_instance ? name : "", is_instance ? " on " : "", r->row->capability, cells[7],
             r->result->threads, strcmp(threads_origin(r), "best") ? "" : " (assumed)", cells[8],
             cells[1], cells[2], dynamic, strcmp(dynamic, " + ") ? "" : cells[3]);
    return cli_json_text(title);
}

/* It goes between Markdown's fences, which only a backtick could end. */
static json_t *hover_of(report *r)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&text, &bytes);
    if (!out)
        return NULL;
    print_summary(out, r);
    fclose(out);
    for (char *at = text; at && (at = strchr(at, '`'));)
        *at = '\'';
    json_t *hover = cli_json_text(text);
    free(text);
    return hover;
}

static json_t *diagnostics_of(report *r)
{
    json_t *list = json_array();
    char name[NAME_BYTES];
    shorten_name(r->name, LENS_NAME_COLUMNS, name);
    const wk_advice *advice = NULL;
    for (size_t i = 0;
         (advice = wk_occupancy_advice(r->query, i)) && advice->level != WK_ADVICE_NOTE; i++) {
        char message[NAME_BYTES + 2048];
        size_t used = (size_t)snprintf(message, sizeof message, "%s on sm_%d: %s", name,
                                       r->row->capability, advice->text);
        bool has_cures = strcmp(advice->kind, "low-occupancy") == 0;
        const wk_advice *cure = NULL;
        for (size_t k = i;
             has_cures && used < sizeof message && (cure = wk_occupancy_advice(r->query, k)); k++)
            if (cure->level == WK_ADVICE_NOTE)
                used += (size_t)snprintf(message + used, sizeof message - used, "\n%s", cure->text);
        json_array_append_new(
            list, json_pack("{si ss so}", "severity",
                            advice->level == WK_ADVICE_ERROR ? SEVERITY_ERROR : SEVERITY_WARNING,
                            "code", advice->kind, "message", cli_json_text(message)));
    }
    return list;
}

static void add_finding(report *r, const report_row *row, json_t *findings)
{
    if (report_evaluate(r, row) != WK_OK)
        json_array_append_new(r->notes, cli_json_text(wk_error(r->ctx)));
    else
        json_array_append_new(findings, json_pack("{so si so so so so}", "path",
                                                  resolved(row->kernel->source), "line",
                                                  row->kernel->source_line, "word",
                                                  own_word(r->name), "lens", lens_of(r), "hover",
                                                  hover_of(r), "diagnostics", diagnostics_of(r)));
}

static void add_kernels(report *r, const wk_kernels *kernels, json_t *findings)
{
    const wk_kernel *kernel = NULL;
    for (size_t i = 0; (kernel = wk_kernels_at(kernels, i)); i++) {
        report_row row = {kernel, .gpu = report_gpu_of(r, kernel->capability),
                          .capability = kernel->capability};
        for (size_t k = 0; kernel->source && (row.launch = wk_kernel_launch_at(kernel, k)); k++)
            if (!report_repeats_launch(r, kernel, k))
                add_finding(r, &row, findings);
    }
    r->row = NULL;
    for (size_t i = 0; wk_kernels_note(kernels, i); i++)
        json_array_append_new(r->notes, cli_json_text(wk_kernels_note(kernels, i)));
}

static void add_error(json_t *findings, const char *path, long line, const char *message)
{
    json_array_append_new(findings, json_pack("{so sI ss s[{si ss so}]}", "path",
                                              cli_json_text(path), "line", (json_int_t)line, "word",
                                              "", "diagnostics", "severity", SEVERITY_ERROR, "code",
                                              "nvcc", "message", cli_json_text(message)));
}

/* nvcc writes "PATH(LINE): error: ...", and the preprocessor "PATH:LINE:COLUMN: error: ...". Where
 * no error is in the file itself, the whole failure is shown at its top. */
static void add_errors(const char *path, const char *output, const char *failure, json_t *findings)
{
    char *copy = strdup(output);
    size_t length = strlen(path);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        if (strncmp(line, path, length) != 0 || (line[length] != '(' && line[length] != ':'))
            continue;
        const char *error = strstr(line + length, "error: ");
        if (error)
            add_error(findings, path, strtol(line + length + 1, NULL, 10),
                      error + strlen("error: "));
    }
    free(copy);
    if (json_array_size(findings) == 0 && output != failure)
        add_errors(path, failure, failure, findings); /* which may be about a comment */
    else if (json_array_size(findings) == 0)
        add_error(findings, path, 1, failure);
}

static int is_cancelled(void *job, const char *phase, uint64_t done, uint64_t total)
{
    (void)phase, (void)done, (void)total;
    return ((lsp_job *)job)->cancelled;
}

static wk_status set_up(lsp_job *job, report *r, wk_nvcc **nvcc)
{
    const lsp_settings *settings = job->settings;
    if (settings->threads)
        report_type(r, WK_OCCUPANCY_THREADS, settings->threads);
    if (settings->dynamic_shared != WK_NOT_STATED)
        report_type(r, WK_OCCUPANCY_DYNAMIC_SHARED, settings->dynamic_shared);
    wk_status st = wk_open(&r->ctx, "cpu");
    if (st == WK_OK)
        st = wk_set_progress_callback(r->ctx, is_cancelled, job);
    if (st == WK_OK)
        st = open_nvcc(settings->run, r->ctx, 0, nvcc);
    char cc[ITEM_BYTES];
    for (const char *list = *settings->cc ? settings->cc : NULL;
         st == WK_OK && next_item(&list, cc);)
        st = wk_nvcc_set(*nvcc, WK_NVCC_ARCH, cc);
    if (st == WK_OK && !*settings->cc && strcmp(cli_text(settings->run, "device"), "cpu") != 0)
        st = wk_occupancy_gpus_open(r->ctx, &r->gpus);
    return st == WK_OK ? default_to_gpus(r->gpus, *nvcc) : st;
}

static bool is_cu_file(const char *path)
{
    const char *ending = strrchr(path, '.');
    return ending && strcmp(ending, ".cu") == 0;
}

/* Some editors send every C++ file, and most of those are not worth a run of nvcc. */
static bool may_have_kernels(const char *path)
{
    FILE *file = is_cu_file(path) ? NULL : fopen(path, "re");
    if (!file)
        return true;
    char *line = NULL;
    size_t room = 0;
    bool found = false;
    while (!found && getline(&line, &room, file) >= 0)
        found = strstr(line, "__global__") != NULL;
    free(line);
    fclose(file);
    return found;
}

void *lsp_analyse(void *argument)
{
    lsp_job *job = argument;
    report r = {.notes = json_array()};
    json_t *findings = json_array();
    wk_nvcc *nvcc = NULL;
    wk_kernels *kernels = NULL;
    wk_status st = set_up(job, &r, &nvcc);
    if (st == WK_OK && may_have_kernels(job->path))
        st = wk_kernels_compile(nvcc, job->path, &kernels);
    if (st == WK_OK && kernels)
        st = set_launches(job->settings->run, kernels, NULL);

    /* A header need not compile by itself. */
    bool compiler_spoke = st == WK_BAD_INPUT && *wk_nvcc_output(nvcc);

    if (st == WK_OK)
        add_kernels(&r, kernels, findings);
    else if (compiler_spoke && is_cu_file(job->path))
        add_errors(job->path, wk_nvcc_output(nvcc), wk_error(r.ctx), findings);
    else if (compiler_spoke)
        json_array_append_new(r.notes, cli_json_text(wk_error(r.ctx)));
    bool failed = st != WK_OK && !compiler_spoke;
    job->result = json_pack("{so sO so*}", "findings", findings, "notes", r.notes, "failure",
                            failed ? cli_json_text(wk_error(r.ctx)) : NULL);
    wk_kernels_close(kernels);
    wk_nvcc_close(nvcc);
    report_free(&r);
    wk_close(r.ctx);
    return write(job->done_file, "", 1) == 1 ? job : NULL;
}
