#include "tools.h"

#include <string.h>

int parse_device(const cli_run *run, device_choice *choice, size_t *gpu_index)
{
    const char *name = cli_text(run, "device");
    uint64_t index = 0;
    if (strcmp(name, "auto") == 0)
        *choice = DEVICE_AUTO;
    else if (strcmp(name, "cpu") == 0)
        *choice = DEVICE_CPU;
    else if (strcmp(name, "gpu") == 0 ||
             (strncmp(name, "gpu:", 4) == 0 && cli_parse_count(name + 4, &index)))
        *choice = DEVICE_GPU;
    else
        return cli_usage_error(run, "--device takes auto, cpu, gpu or gpu:N, not \"%s\"", name);
    *gpu_index = index;
    return CLI_DONE;
}

/* A failure is reported when the output is committed. */
static ssize_t write_through(void *output, const char *bytes, size_t count)
{
    wk_output_write(output, bytes, count);
    return (ssize_t)count;
}

int open_stream(cli_run *run, FILE **out)
{
    wk_output *output = NULL;
    int code = cli_output(run, &output);
    if (code != CLI_DONE)
        return code;
    cli_clear_progress();
    *out = fopencookie(output, "w", (cookie_io_functions_t){.write = write_through});
    return *out ? CLI_DONE : cli_fail("out of memory");
}

void block_endings(sigset_t *endings, sigset_t *before)
{
    static const int SIGNALS[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE};
    sigemptyset(endings);
    for (size_t i = 0; i < sizeof SIGNALS / sizeof *SIGNALS; i++) {
        struct sigaction action;
        if (sigaction(SIGNALS[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(endings, SIGNALS[i]);
    }
    pthread_sigmask(SIG_BLOCK, endings, before);
}

static int stop_on_signal(void *endings, const char *phase, uint64_t done, uint64_t total)
{
    sigset_t pending;
    cli_show_progress(phase, done, total, "");
    sigpending(&pending);
    sigandset(&pending, &pending, endings);
    return !sigisemptyset(&pending);
}

void guard_signals(wk_context *ctx, signal_guard *guard)
{
    block_endings(&guard->endings, &guard->before);
    wk_set_progress_callback(ctx, stop_on_signal, &guard->endings);
}

void release_signals(wk_context *ctx, const signal_guard *guard)
{
    wk_set_progress_callback(ctx, NULL, NULL);
    pthread_sigmask(SIG_SETMASK, &guard->before, NULL);
}

const cli_option nvcc_options[] = {
    {"compile-commands", 'p', CLI_PATH, "PATH",
     .help = "a compile_commands.json, its folder, or \"none\"; default: the nearest one"},
    {"nvcc", 0, CLI_PATH, "PROGRAM", .help = "the compiler; default: $CUDACXX, else nvcc"},
    {"launch", 0, CLI_TEXT, "STATEMENT",
     .help = "one kernel's, as in 'scale threads=32x8 dynamic-smem=40K'", .repeats = true},
    {"launches", 0, CLI_PATH, "FILE",
     .help = "a file of such lines, or \"none\"; default: the nearest warpkit-launches.txt"},
    {0},
};

wk_status open_nvcc(const cli_run *run, wk_context *ctx, int first_flag, wk_nvcc **nvcc)
{
    const char *database = cli_text(run, "compile-commands");
    wk_status st = wk_nvcc_open(ctx, nvcc);
    if (st == WK_OK && database)
        st = wk_nvcc_set(*nvcc, WK_NVCC_DATABASE, strcmp(database, "none") ? database : "");
    const char *launches = cli_text(run, "launches");
    if (st == WK_OK && launches)
        st = wk_nvcc_set(*nvcc, WK_NVCC_LAUNCHES, strcmp(launches, "none") ? launches : "");
    if (st == WK_OK && cli_given(run, "nvcc"))
        st = wk_nvcc_set(*nvcc, WK_NVCC_PROGRAM, cli_text(run, "nvcc"));
    for (int i = first_flag; st == WK_OK && i < run->operand_count; i++)
        st = wk_nvcc_set(*nvcc, WK_NVCC_FLAG, run->operands[i]);
    return st;
}

wk_status set_launches(const cli_run *run, wk_kernels *kernels, size_t *matches)
{
    wk_status st = WK_OK;
    const char *statement = NULL;
    for (int for_all = 0; for_all < 2; for_all++) {
        for (int i = 0; st == WK_OK && (statement = cli_text_at(run, "launch", i)); i++) {
            size_t count = 0;
            if ((*statement == '*') == for_all)
                st = wk_kernels_set_launch(kernels, statement, &count);
            if (matches)
                matches[i] += count;
        }
    }
    return st;
}

wk_status default_to_gpus(const wk_occupancy_gpus *gpus, wk_nvcc *nvcc)
{
    wk_status st = WK_OK;
    const wk_occupancy_gpu *gpu = NULL;
    for (size_t i = 0; st == WK_OK && (gpu = wk_occupancy_gpus_at(gpus, i)); i++) {
        char arch[32];
        snprintf(arch, sizeof arch, "%d.%d", gpu->capability->major, gpu->capability->minor);
        st = wk_nvcc_set(nvcc, WK_NVCC_DEFAULT_ARCH, arch);
    }
    return st;
}
