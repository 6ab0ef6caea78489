/* warpkit occupancy: decides which kernels are asked about on which capabilities, and in what form
 * the report is given. */
#include "report.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int capability;
    char name[ITEM_BYTES];
    bool is_card;
} target;

typedef struct {
    cli_run *run;
    report report;
    const wk_occupancy_gpu *chosen; /* by --device */
    target targets[MOST_LISTED];    /* by --cc or --device */
    size_t target_count;
    int file_count; /* the operands before nvcc's flags */
    wk_kernels **lists;
    size_t list_count;
    size_t *matches;        /* for each --launch */
    int unknown_capability; /* of the last kernel that had to be left out */
} job;

static void note(job *j, const char *text)
{
    const json_t *notes = j->report.notes;
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (strcmp(json_string_value(json_array_get(notes, i)), text) == 0)
            return;
    json_array_append_new(j->report.notes, cli_json_text(text));
}

/* ---- What is asked ---- */

static int take_numbers(job *j)
{
    return take_figures(j->run, &j->report);
}

/* Starting the driver takes far longer than the rest, so --cc alone does not. */
static int take_device(job *j)
{
    size_t index = 0;
    device_choice choice = DEVICE_AUTO;
    int code = parse_device(j->run, &choice, &index);
    bool asks = choice == DEVICE_GPU || cli_given(j->run, "gpus") ||
                (choice == DEVICE_AUTO && !cli_given(j->run, "cc"));
    if (code == CLI_DONE && asks)
        code = cli_check(j->run, wk_occupancy_gpus_open(j->report.ctx, &j->report.gpus));
    if (code != CLI_DONE || choice != DEVICE_GPU)
        return code;
    j->chosen = wk_occupancy_gpus_at(j->report.gpus, index);
    if (!j->chosen) {
        const char *problem = wk_occupancy_gpus_problem(j->report.gpus);
        cli_note("gpu:%zu cannot be used: %s", index, *problem ? problem : "there is no such GPU");
        return CLI_NO_DEVICE;
    }
    j->targets[0].capability = capability_number(j->chosen->capability);
    snprintf(j->targets[0].name, ITEM_BYTES, "%d", j->targets[0].capability);
    j->target_count = 1;
    return CLI_DONE;
}

static int take_capabilities(job *j)
{
    const char *list = cli_text(j->run, "cc");
    char name[ITEM_BYTES];
    for (size_t count = 0; next_item(&list, name); j->target_count = ++count) {
        const wk_capability *capability = NULL;
        if (count == MOST_LISTED)
            return cli_usage_error(j->run, "--cc takes at most %d values", MOST_LISTED);
        int code =
            cli_check(j->run, wk_occupancy_find_capability(j->report.ctx, name, &capability));
        if (code != CLI_DONE)
            return code;
        target *t = &j->targets[count];
        *t = (target){capability_number(capability),
                      .is_card = !strchr("0123456789", *name) && strncasecmp(name, "sm", 2) != 0 &&
                                 !strstr(name, "compute_") && !strstr(name, "lto_")};
        for (size_t i = 0; name[i]; i++)
            t->name[i] = (char)(name[i] >= ' ' && name[i] <= '~' ? name[i] : '?');
    }
    j->report.compares = j->target_count > 1 || report_configurations(&j->report) > 1;
    return CLI_DONE;
}

/* Waits until standard input has something or has ended. */
static bool input_is_empty(void)
{
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    int waiting = 0;
    return poll(&input, 1, -1) == 1 && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting == 0;
}

/* Without a file, the kernel is described by the options if they give a figure of it, or if there
 * is nothing to read. A gate never takes an empty log for a typed query. */
static bool is_typed_query(job *j)
{
    const cli_run *run = j->run;
    struct stat input;
    if (run->operand_count)
        return false;
    if (cli_given(run, "regs") || cli_given(run, "smem"))
        return true;
    if (cli_given(run, "min-occupancy") || cli_given(run, "baseline") ||
        !(cli_given(run, "threads") || cli_given(run, "dynamic-smem")))
        return false;
    return fstat(STDIN_FILENO, &input) != 0 || S_ISCHR(input.st_mode) ||
           (j->target_count && input_is_empty());
}

/* ---- Rows ---- */

static int add_row(job *j, report_row row)
{
    report *r = &j->report;
    if (!row.gpu)
        row.gpu = j->chosen && capability_number(j->chosen->capability) == row.capability
                      ? j->chosen
                      : report_gpu_of(r, row.capability);
    if (!row.gpu && !capability_is_known(row.capability)) {
        char text[WORDS_BYTES];
        snprintf(text, sizeof text, "kernels for sm_%d are left out: its limits are not known",
                 row.capability);
        note(j, text);
        j->unknown_capability = row.capability;
        return CLI_DONE;
    }
    if (!report_add(r, row))
        return cli_fail("out of memory");
    const char *wanted = cli_text(j->run, "kernel");
    int code = cli_check(
        j->run, (wanted ? report_evaluate : report_compute)(r, &r->rows[r->row_count - 1]));
    if (code != CLI_DONE)
        return code;
    int spills = !row.kernel                         ? 0
                 : row.kernel->spill_store_bytes > 0 ? row.kernel->spill_store_bytes
                                                     : row.kernel->spill_instructions;
    r->rows[r->row_count - 1].rank = (report_rank){r->result->occupancy, r->result->least_occupancy,
                                                   spills > 0 ? spills : 0, r->row_count};
    if (wanted && row.kernel && !strstr(r->name, wanted) && !strstr(row.kernel->name, wanted)) {
        r->row_count--;
        return CLI_DONE;
    }
    const wk_kernel_launch *launch = row.launch;
    if (launch && !r->compares &&
        ((launch->threads_from && launch->threads != r->result->threads) ||
         (launch->dynamic_shared_from &&
          launch->dynamic_shared_bytes != wk_occupancy_get(r->query, WK_OCCUPANCY_DYNAMIC_SHARED))))
        note(j, "--threads and --dynamic-smem replace the figures of launches that are known; "
                "--launch '* threads=N dynamic-smem=B' fills in only those that are not");
    if (r->typed[WK_OCCUPANCY_GRID] && !wk_occupancy_get(r->query, WK_OCCUPANCY_MULTIPROCESSORS))
        note(j, "--grid needs the number of SMs: add --sms N, or --gpus if this machine has such a "
                "GPU");
    return code;
}

/* A row for each launch and configuration. */
static int add_launches(job *j, report_row row)
{
    int code = CLI_DONE;
    for (size_t i = 0; (row.launch = wk_kernel_launch_at(row.kernel, i)) || (!row.kernel && i == 0);
         i++) {
        size_t count = report_repeats_launch(&j->report, row.kernel, i)
                           ? 0
                           : report_configurations(&j->report);
        for (row.configuration = 0; code == CLI_DONE && row.configuration < count;
             row.configuration++)
            code = add_row(j, row);
    }
    return code;
}

/* on is NULL where no capability was asked for. */
static int add_rows(job *j, const wk_kernel *kernel, const char *file, const target *on)
{
    report_row row = {kernel, .file = file, .card = on && on->is_card ? on->name : NULL};
    row.capability = on ? on->capability : kernel ? kernel->capability : 0;
    if (row.capability)
        return add_launches(j, row);
    const wk_occupancy_gpus *gpus = j->report.gpus;
    if (!wk_occupancy_gpus_at(gpus, 0))
        return cli_usage_error(j->run, "%s names no architecture, and %s: add one, as in --cc 9.0",
                               !file               ? "the query"
                               : strcmp(file, "-") ? file
                                                   : "standard input",
                               gpus ? wk_occupancy_gpus_problem(gpus) : "--device is cpu");
    int code = CLI_DONE;
    const wk_occupancy_gpu *gpu = NULL;
    for (size_t i = 0; code == CLI_DONE && (gpu = wk_occupancy_gpus_at(gpus, i)); i++) {
        const wk_occupancy_gpu *first =
            report_gpu_of(&j->report, capability_number(gpu->capability));
        row.gpu = gpu;
        row.capability = capability_number(gpu->capability);
        if (gpu == first || gpu->multiprocessors != first->multiprocessors)
            code = add_launches(j, row);
    }
    return code;
}

static int load(job *j, const char *file, wk_kernels **kernels)
{
    wk_context *ctx = j->report.ctx;
    wk_nvcc *nvcc = NULL;
    wk_status st = open_nvcc(j->run, ctx, j->file_count, &nvcc);
    for (size_t i = 0; st == WK_OK && i < j->target_count; i++)
        st = wk_nvcc_set(nvcc, WK_NVCC_ARCH, j->targets[i].name);
    if (st == WK_OK)
        st = default_to_gpus(j->report.gpus, nvcc);
    signal_guard guard;
    bool compiles = wk_kernels_is_source(file);
    if (compiles)
        guard_signals(ctx, &guard);
    if (st == WK_OK)
        st = wk_kernels_load(nvcc, file, kernels);
    if (compiles)
        release_signals(ctx, &guard);
    wk_nvcc_close(nvcc);
    if (st == WK_OK && wk_kernels_count(*kernels) == 0)
        return cli_fail("%s has no kernels; a template counts only once it is instantiated", file);
    return cli_check(j->run, st == WK_OK ? set_launches(j->run, *kernels, j->matches) : st);
}

static int add_list(job *j, const wk_kernels *kernels, const char *file, const target *on)
{
    int code = CLI_DONE;
    for (size_t i = 0; wk_kernels_note(kernels, i); i++)
        note(j, wk_kernels_note(kernels, i));
    for (size_t i = 0; code == CLI_DONE && i < wk_kernels_count(kernels); i++)
        code = add_rows(j, wk_kernels_at(kernels, i), file, on);
    return code;
}

static int add_file(job *j, const char *file)
{
    if (strcmp(file, "-") == 0 && isatty(STDIN_FILENO))
        return cli_usage_error(j->run, "give a file, pipe in a build log, or type the figures, as "
                                       "in --cc 9.0 --threads 256 --regs 40");
    wk_kernels **all = &j->lists[j->list_count++];
    int code = load(j, file, all);
    if (code == CLI_DONE && j->target_count == 0)
        code = add_list(j, *all, file, NULL);
    for (size_t i = 0; code == CLI_DONE && i < j->target_count; i++) {
        wk_kernels **selected = &j->lists[j->list_count++];
        code = cli_check(j->run, wk_kernels_copy(*all, selected));
        if (code == CLI_DONE)
            code = cli_check(j->run, wk_kernels_select(*selected, j->targets[i].capability));
        if (code == CLI_DONE)
            code = add_list(j, *selected, file, &j->targets[i]);
    }
    return code;
}

static int explain_no_rows(job *j)
{
    if (cli_given(j->run, "kernel"))
        return cli_fail("no kernel's name has \"%s\" in it; without --kernel, all are listed",
                        cli_text(j->run, "kernel"));
    char name[32];
    const wk_capability *none = NULL;
    snprintf(name, sizeof name, "sm_%d", j->unknown_capability);
    wk_occupancy_find_capability(j->report.ctx, name, &none);
    return cli_fail("%s. Choose one with --cc", wk_error(j->report.ctx));
}

static int gather(job *j)
{
    const cli_run *run = j->run;
    if (is_typed_query(j)) {
        if (cli_given(run, "launch"))
            return cli_usage_error(run, "--launch is for a file's kernels, and no file is given");
        if (!cli_given(run, "regs"))
            note(j,
                 "registers are taken to set no limit: give --regs, or a log from nvcc -Xptxas -v");
        int code = j->target_count ? CLI_DONE : add_rows(j, NULL, NULL, NULL);
        for (size_t i = 0; code == CLI_DONE && i < j->target_count; i++)
            code = add_rows(j, NULL, NULL, &j->targets[i]);
        return code;
    }
    bool compiles = false;
    for (; j->file_count < run->operand_count; j->file_count++) {
        const char *word = run->operands[j->file_count];
        if (word[0] == '-' && word[1])
            break;
        compiles |= wk_kernels_is_source(word);
    }
    if (j->file_count < run->operand_count && !compiles)
        return cli_usage_error(run, "%s is a flag for nvcc, but no .cu file comes before it",
                               run->operands[j->file_count]);
    int code = j->file_count ? CLI_DONE : add_file(j, "-");
    for (int i = 0; code == CLI_DONE && i < j->file_count; i++)
        code = add_file(j, run->operands[i]);
    for (int i = 0; code == CLI_DONE && cli_text_at(run, "launch", i); i++)
        if (!j->matches[i])
            code = cli_fail("--launch '%s' names no kernel; without it, all are listed",
                            cli_text_at(run, "launch", i));
    return code == CLI_DONE && j->report.row_count == 0 ? explain_no_rows(j) : code;
}

/* ---- Output ---- */

static int write_page(job *j)
{
    char title[512] = "Occupancy";
    if (j->file_count == 1 && strcmp(j->run->operands[0], "-") != 0)
        snprintf(title, sizeof title, "Occupancy of %s", basename(j->run->operands[0]));
    char *page = NULL;
    size_t bytes = 0;
    FILE *out = open_memstream(&page, &bytes);
    if (out)
        print_page(out, &j->report, title);
    int code = out && fclose(out) == 0
                   ? cli_write_file(j->run, cli_text(j->run, "html"), page, bytes)
                   : cli_fail("out of memory");
    free(page);
    return code;
}

static int write_report(job *j, json_t *failures)
{
    cli_run *run = j->run;
    report_extent extent = {cli_given(run, "details"), cli_given(run, "curves")};
    FILE *out = NULL;
    int code = open_stream(run, &out);
    if (code != CLI_DONE)
        return code;
    bool is_gcc = strcmp(cli_text(run, "format"), "gcc") == 0;
    if ((run->json || is_gcc) && j->report.row_count <= MANY_ROWS)
        report_sort(&j->report, false);
    if (run->json)
        code = print_json(out, &j->report, extent, failures) ? CLI_DONE : cli_fail("out of memory");
    else if (is_gcc)
        print_diagnostics(out, &j->report);
    else
        print_text(out, &j->report, extent);
    fclose(out);
    return code == CLI_DONE ? cli_commit(run) : code;
}

static void tell_all(const json_t *sentences, const char *prefix)
{
    for (size_t i = 0; i < json_array_size(sentences); i++)
        cli_note("%s%s", prefix, json_string_value(json_array_get(sentences, i)));
}

static int answer(job *j, json_t *failures)
{
    int (*const STEPS[])(job *) = {take_numbers, take_device, take_capabilities, gather};
    int code = check_gate_options(j->run);
    for (size_t i = 0; code == CLI_DONE && i < sizeof STEPS / sizeof *STEPS; i++)
        code = STEPS[i](j);
    if (code == CLI_DONE && !report_label(&j->report))
        code = cli_fail("out of memory");
    if (code == CLI_DONE)
        report_sort(&j->report, j->report.rows[0].kernel != NULL);
    if (code == CLI_DONE)
        code = check_gates(j->run, &j->report, failures);
    if (code == CLI_DONE && cli_given(j->run, "html"))
        code = write_page(j);
    if (code == CLI_DONE)
        code = write_report(j, failures);
    if (code != CLI_DONE)
        return code;
    tell_all(j->report.notes, "note: ");
    tell_all(failures, "");
    return json_array_size(failures) ? CLI_FAILED : CLI_DONE;
}

static int run_occupancy(cli_run *run)
{
    job j = {.run = run, .report = {.ctx = run->ctx, .notes = json_array()}};
    j.lists = calloc(((size_t)run->operand_count + 1) * (MOST_LISTED + 1), sizeof(wk_kernels *));
    j.matches = calloc((size_t)run->setting_count + 1, sizeof *j.matches);
    json_t *failures = json_array();
    int code = j.lists && j.matches && failures && j.report.notes ? answer(&j, failures)
                                                                  : cli_fail("out of memory");
    while (j.list_count)
        wk_kernels_close(j.lists[--j.list_count]);
    free(j.matches);
    free(j.lists);
    json_decref(failures);
    report_free(&j.report);
    return code;
}

static const char *format_choice(int index)
{
    return index == 0 ? "text" : index == 1 ? "gcc" : NULL;
}

static const cli_option options[] = {
    {"cc", 0, CLI_TEXT, "CC,...",
     .help = "9.0, sm_90a or a card such as A100; default: the input's, else each GPU's"},
    {"threads", 0, CLI_TEXT, "N,...",
     .help = "per block, as 256 or 32x8; default: the launch's, the bound, or a best size"},
    {"regs", 0, CLI_TEXT, "N,...", .help = "registers per thread"},
    {"smem", 0, CLI_TEXT, "B,...", .help = "static shared memory per block"},
    {"dynamic-smem", 0, CLI_TEXT, "B,...",
     .help = "dynamic shared memory per block, or \"unknown\""},
    {"carveout", 0, CLI_COUNT, "PERCENT", .help = "the preferred share of shared memory"},
    {"no-opt-in", .help = "the kernel does not opt in to more than 48 KiB of shared memory"},
    {"barriers", 0, CLI_COUNT, "N", .help = "barriers per block"},
    {"max-threads", 0, CLI_COUNT, "N", .help = "the kernel's __launch_bounds__"},
    {"setmaxnreg", 0, CLI_TEXT, "N,N", .help = "the least and most registers that it asks for so"},
    {"warpgroups", .help = "the kernel needs whole warpgroups, as with wgmma"},
    {"grid", 0, CLI_TEXT, "N", .help = "blocks in the launch, as 4096 or 64x64"},
    {"sms", 0, CLI_COUNT, "N", .help = "multiprocessors of the GPU, for --grid"},
    {"gpus", .help = "list the GPUs even with --cc, which otherwise leaves the driver alone"},
    {"kernel", 'k', CLI_TEXT, "TEXT", .help = "only the kernels with this in their name"},
    {"details", .help = "give the whole report for each kernel"},
    {"curves", .help = "plot occupancy against block size, registers and shared memory"},
    {"html", 0, CLI_PATH, "FILE", .help = "also write the report and its curves as one page"},
    {"format", 0, CLI_TEXT, "F", "gcc prints file:line: warning: lines, for an IDE", "text",
     .choice = format_choice},
    {"min-occupancy", 0, CLI_TEXT, "SHARE", .help = "exit with 1 if a kernel is below, say, 50%"},
    {"baseline", 0, CLI_PATH, "FILE",
     .help = "exit with 1 if occupancy fell or spills grew since this --json report"},
    {0},
};

static const cli_example examples[] = {
    {"occupancy --cc 8.6 --threads 256 --regs 48 --curves", "A launch from typed figures."},
    {"occupancy kernels.cu --cc 9.0 -- -Iinclude -DTILE=32", "Compiles a file with your flags."},
    {"occupancy --cc T4,A100,H100 --threads 32x32 --regs 40", "Compares three GPUs."},
    {"occupancy build.log --threads 128", "Reads the output of nvcc -Xptxas -v."},
    {"occupancy libfoo.so --kernel gemm --html gemm.html", "Reads a binary, and writes a page."},
    {"occupancy app --min-occupancy 25% --baseline last.json", "A gate for CI."},
    {0},
};

const cli_command cli_occupancy = {
    .name = "occupancy",
    .summary = "what limits each CUDA kernel, and what to change",
    .operands = "[FILE]... [-- NVCC_FLAG...]",
    .most_operands = CLI_ANY_NUMBER,
    .description =
        "Says how many blocks of each kernel fit on a multiprocessor (SM), what limits "
        "them, and what to change. It needs no GPU.\n"
        "FILE is a .cu file; the output of ptxas, nvlink or cuobjdump; or a cubin, "
        "object, archive, executable or shared library. Without one, --regs and --smem "
        "describe the kernel; with one, they override its figures. A .cu file also gives each "
        "kernel's launches, where they are constant. Values between commas are compared.",
    .options = {options, nvcc_options},
    .examples = examples,
    .ignores_device = true,
    .run = run_occupancy,
};
