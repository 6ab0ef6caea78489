/* Compiles a source file for its kernels' figures. nvcc runs in a private folder, on a file there
 * that only includes the source: so the source's name never reaches a shell, and nothing in the
 * project's folders is taken for a tool or a profile. The fatbin gives registers, bounds and lines,
 * ptxas's report the spills, and the PTX which kernels use dynamic shared memory. A second run, on
 * the host code alone and only as far as assembly, gives the launches. */
#include "jobs/kernels/nvcc.h"

#include "core/memory.h"
#include "formats/kernels/launches.h"
#include "jobs/kernels/flags.h"
#include "jobs/kernels/process.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OUTPUT_BYTES = 256 << 20, CODE_BYTES = 1 << 30 };

#define WANTED "wki_wanted_kernel"
#define HOST_UNIT "wki_host_unit.cu"

struct wk_nvcc {
    wk_context *ctx;
    wki_strings programs, databases, launch_files; /* the last counts */
    wki_strings flags, targets, default_targets;
    char *output;
};

typedef struct {
    wk_context *ctx;
    wk_nvcc *nvcc;
    const char *name; /* the source as given */
    char source[PATH_MAX];
    wki_nvcc_request *request; /* or NULL */
    wki_build_folder folder;
    wki_flags flags;
    wki_strings command; /* what both runs begin with */
    wk_kernels *kernels;
} job;

wk_status wk_nvcc_open(wk_context *ctx, wk_nvcc **nvcc)
{
    if (nvcc)
        *nvcc = NULL;
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!nvcc)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "nvcc is NULL");
    st = wki_alloc_array(ctx, 1, sizeof **nvcc, (void **)nvcc);
    if (st == WK_OK)
        **nvcc = (wk_nvcc){.ctx = ctx};
    return st;
}

void wk_nvcc_close(wk_nvcc *nvcc)
{
    if (!nvcc)
        return;
    wki_strings_free(&nvcc->programs);
    wki_strings_free(&nvcc->databases);
    wki_strings_free(&nvcc->launch_files);
    wki_strings_free(&nvcc->flags);
    wki_strings_free(&nvcc->targets);
    wki_strings_free(&nvcc->default_targets);
    free(nvcc->output);
    free(nvcc);
}

wk_status wk_nvcc_set(wk_nvcc *nvcc, wk_nvcc_option option, const char *value)
{
    if (!nvcc)
        return WK_BAD_ARGUMENT;
    wk_context *ctx = nvcc->ctx;
    if (!value)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "value is NULL");
    wki_strings *const lists[] = {&nvcc->programs, &nvcc->databases,       &nvcc->flags,
                                  &nvcc->targets,  &nvcc->default_targets, &nvcc->launch_files};
    if ((unsigned)option >= WKI_COUNT_OF(lists))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%d is no wk_nvcc_option", (int)option);
    if (option != WK_NVCC_ARCH && option != WK_NVCC_DEFAULT_ARCH)
        return wki_strings_add(ctx, lists[option], value, strlen(value));
    wki_arch arch;
    if (!wki_parse_gpu(value, &arch))
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "'%.40s' is no architecture, such as 9.0, sm_90a or A100", value);
    return wki_add_target(ctx, lists[option], arch, arch);
}

const char *wk_nvcc_output(const wk_nvcc *nvcc)
{
    return nvcc && nvcc->output ? nvcc->output : "";
}

/* ---- The command ---- */

static bool is_program(const char *folder, size_t length, const char *name, char path[PATH_MAX])
{
    return folder && folder[0] == '/' &&
           snprintf(path, PATH_MAX, "%.*s/%s", (int)wki_min(length, PATH_MAX), folder, name) <
               PATH_MAX &&
           access(path, X_OK) == 0;
}

/* Relative entries of PATH are passed over, since they would reach into the project. */
static bool find_program(const char *chosen, char path[PATH_MAX])
{
    if (chosen && strchr(chosen, '/'))
        return realpath(chosen, path) && access(path, X_OK) == 0;
    const char *at = secure_getenv("PATH");
    for (size_t length; at && *at; at += length + (at[length] != '\0')) {
        length = strcspn(at, ":");
        if (is_program(at, length, chosen ? chosen : "nvcc", path))
            return true;
    }
    const char *roots[] = {secure_getenv("CUDA_HOME"), secure_getenv("CUDA_PATH"),
                           "/usr/local/cuda"};
    for (size_t i = 0; !chosen && i < WKI_COUNT_OF(roots); i++)
        if (is_program(roots[i], PATH_MAX, "bin/nvcc", path))
            return true;
    return false;
}

static wk_status add_all(job *j, wki_strings *list, const char *const *words, size_t count)
{
    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < count; i++)
        st = wki_strings_add(j->ctx, list, words[i], strlen(words[i]));
    return st;
}

static const char *last_or_null(const wki_strings *list)
{
    return list->count ? wki_strings_last(list) : NULL;
}

static const char *chosen_program(const wk_nvcc *nvcc)
{
    const char *chosen =
        nvcc->programs.count ? last_or_null(&nvcc->programs) : secure_getenv("CUDACXX");
    return chosen && *chosen ? chosen : NULL;
}

bool wki_nvcc_found(const wk_nvcc *nvcc)
{
    char path[PATH_MAX];
    return find_program(chosen_program(nvcc), path);
}

static wk_status add_program(job *j)
{
    const char *chosen = chosen_program(j->nvcc);
    char path[PATH_MAX];
    if (!find_program(chosen, path))
        return wki_fail(j->ctx, WK_IO_ERROR,
                        "cannot compile %s: %s was not found. Install the CUDA toolkit or set "
                        "CUDACXX to its nvcc, or give a build log or a binary instead",
                        j->name, chosen ? chosen : "nvcc");
    return wki_strings_add(j->ctx, &j->command, path, strlen(path));
}

static wk_status note_left_out(job *j)
{
    const wki_strings *left_out = &j->flags.left_out;
    char list[600] = "";
    for (size_t i = 0, used = 0; i < left_out->count && used < sizeof list; i++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "",
                                 left_out->items[i]);
    return *list ? wki_kernels_note(j->ctx, j->kernels,
                                    "these flags are not known to be safe, and were left out: %s",
                                    list)
                 : WK_OK;
}

static wk_status gather_flags(job *j)
{
    const char *database = last_or_null(&j->nvcc->databases);
    wk_status st = WK_OK;
    if (*j->source && (!database || *database))
        st = wki_flags_from_database(&j->flags, database, j->source, j->kernels);

    /* Architectures among the caller's own flags take the place of the database's. */
    wki_flags theirs = {.targets = j->flags.targets, .virtual_targets = j->flags.virtual_targets};
    j->flags.targets = j->flags.virtual_targets = (wki_strings){0};
    char here[PATH_MAX] = "";
    if (st == WK_OK)
        st =
            wki_flags_take(&j->flags, &j->nvcc->flags, getcwd(here, sizeof here) ? here : "", true);
    const wki_strings *choices[] = {&j->nvcc->targets,         &j->flags.targets,
                                    &j->flags.virtual_targets, &theirs.targets,
                                    &theirs.virtual_targets,   &j->nvcc->default_targets};
    size_t first = 0;
    while (first + 1 < WKI_COUNT_OF(choices) && choices[first]->count == 0)
        first++;
    if (st == WK_OK)
        st = add_all(j, &j->command, (const char **)choices[first]->items, choices[first]->count);
    if (st == WK_OK && choices[first]->count == 0)
        st = wki_kernels_note(j->ctx, j->kernels,
                              "no architecture is named, so nvcc's default was used");
    wki_flags_free(&theirs);
    return st == WK_OK ? note_left_out(j) : st;
}

static wk_status build_command(job *j)
{
    static const char *const MACROS[] = {"-include", "macros.h"};
    static const char *const LINES[] = {"-lineinfo"};
    wk_status st = add_program(j);
    if (st == WK_OK)
        st = gather_flags(j);
    if (st == WK_OK)
        st = add_all(j, &j->command, MACROS, WKI_COUNT_OF(MACROS));
    const wki_strings *arguments = &j->flags.arguments;
    if (st == WK_OK)
        st = add_all(j, &j->command, (const char **)arguments->items, arguments->count);
    if (st == WK_OK && !wki_strings_have(arguments, "-G"))
        st = add_all(j, &j->command, LINES, WKI_COUNT_OF(LINES));
    return st;
}

/* ---- The two runs ---- */

/* Runs the command with those further words, of which the last names the unit. */
static wk_status run(job *j, const wki_strings *unit, const char *const *words, size_t count)
{
    wki_strings command = {0};
    wk_status st = wki_write_lines(&j->folder, words[count - 1], unit);
    if (st == WK_OK)
        st = add_all(j, &command, (const char **)j->command.items, j->command.count);
    if (st == WK_OK)
        st = add_all(j, &command, words, count);
    if (st == WK_OK)
        st = wki_run_in_build_folder(&j->folder, &command, j->name);
    wki_strings_free(&command);
    return st;
}

static wk_status load(job *j, const char *name, size_t most_bytes, char **text)
{
    return wki_load_text(j->ctx, wki_in_build_folder(&j->folder, name), most_bytes, text);
}

/* The output from the line of its first error, which warnings may precede by pages. */
static const char *first_error(const char *output)
{
    const char *at = strstr(output, "error");
    while (at && at > output && at[-1] != '\n')
        at--;
    return at ? at : output;
}

static void find_wanted(wki_nvcc_request *request, const char *ptx)
{
    const char *at = request && !request->symbol ? strstr(ptx, WANTED " = ") : NULL;
    if (at) {
        at += strlen(WANTED " = ");
        request->symbol = strndup(at, strcspn(at, ";"));
    }
}

/* There is a file for each virtual architecture. */
static wk_status read_kept_ptx(job *j, wki_kernel_reader *reader)
{
    DIR *folder = opendir(j->folder.folder);
    wk_status st = WK_OK;
    for (struct dirent *entry; st == WK_OK && folder && (entry = readdir(folder));) {
        const char *ending = strrchr(entry->d_name, '.');
        if (!ending || strcmp(ending, ".ptx") != 0)
            continue;
        char *text = NULL;
        st = load(j, entry->d_name, CODE_BYTES, &text);
        if (st == WK_OK) {
            find_wanted(j->request, text);
            st = wki_read_ptx(reader, text, 0);
        }
        free(text);
    }
    if (folder)
        closedir(folder);
    return st;
}

static wk_status collect(job *j)
{
    wk_status st = load(j, "output", OUTPUT_BYTES, &j->nvcc->output);
    if (st != WK_OK)
        return st;
    const char *output = j->nvcc->output;
    char *fatbin = (char *)wki_in_build_folder(&j->folder, "unit.fatbin");
    if (access(fatbin, F_OK) != 0)
        return wki_fail(j->ctx, WK_BAD_INPUT, "%s does not compile:\n%s", j->name,
                        first_error(output));
    wki_kernel_reader reader = {.ctx = j->ctx, .name = "nvcc's output", .kernels = j->kernels};
    if (j->request) {
        reader.on_cubin = j->request->on_cubin;
        reader.user = j->request->user;
    }
    st = wki_read_kernels(&reader, &(wki_origin){fatbin, false, output, strlen(output)});
    if (st == WK_OK)
        st = wki_read_kernels(&reader, &(wki_origin){.name = fatbin});
    if (st == WK_OK)
        st = wki_kernels_settle(j->ctx, j->kernels);
    return st == WK_OK ? read_kept_ptx(j, &reader) : st;
}

static wk_status compile_device_code(job *j)
{
    static const char *const WORDS[] = {"-fatbin", "--keep",      "-Xptxas", "-v",
                                        "-o",      "unit.fatbin", "unit.cu"};
    const wki_nvcc_request *request = j->request;
    wki_strings unit = {0};
    wk_status st = request && request->text
                       ? add_all(j, &unit, &request->text, 1)
                       : wki_strings_format(j->ctx, &unit, "#include \"%s\"", j->source);
    if (st == WK_OK && request && request->name)
        st = wki_strings_format(j->ctx, &unit,
                                "#line 1 \"" WKI_NAME_UNIT "\"\n"
                                "__device__ const void *" WANTED " = (const void *)(%s);",
                                request->name);
    if (st == WK_OK)
        st = run(j, &unit, WORDS, WKI_COUNT_OF(WORDS));
    wki_strings_free(&unit);
    return st == WK_OK ? collect(j) : st;
}

/* -O1 proves constants, and neither clones a kernel's stub nor merges two launches. More inlining
 * carries constants into functions that wrap a launch. */
static wk_status read_launches(job *j)
{
    static const char *const WORDS[] = {"-c",
                                        "-w",
                                        "-O1",
                                        "-Xcompiler",
                                        "-S,-g1,-fno-lto,-finline-functions,-finline-limit=2000",
                                        "-o",
                                        "host.s",
                                        HOST_UNIT};
    wki_strings unit = {0};
    char *text = NULL;
    wk_status st =
        wki_strings_format(j->ctx, &unit, "#ifndef __CUDA_ARCH__\n%s#include \"%s\"\n#endif",
                           wki_launch_probe, j->source);
    if (st == WK_OK)
        st = run(j, &unit, WORDS, WKI_COUNT_OF(WORDS));
    bool compiled = access(wki_in_build_folder(&j->folder, "host.s"), F_OK) == 0;
    if (st == WK_OK)
        st = load(j, compiled ? "host.s" : "output", CODE_BYTES, &text);
    if (st == WK_OK && compiled)
        st = wki_read_host_code(j->kernels, text, HOST_UNIT);
    else if (st == WK_OK)
        st = wki_kernels_note(
            j->ctx, j->kernels,
            "no launches were read from %s, whose host code does not compile: %.*s", j->name,
            (int)strcspn(first_error(text), "\n"), first_error(text));
    free(text);
    wki_strings_free(&unit);
    return st;
}

static wk_status find_source(job *j)
{
    struct stat about;
    if (!realpath(j->name, j->source) || stat(j->source, &about) != 0)
        return wki_fail(j->ctx, WK_IO_ERROR, "cannot read %s: %s", j->name, strerror(errno));
    if (!S_ISREG(about.st_mode))
        return wki_fail(j->ctx, WK_BAD_INPUT, "%s is not a regular file", j->name);
    if (strpbrk(j->source, "\"\r\n"))
        return wki_fail(j->ctx, WK_BAD_INPUT,
                        "nvcc cannot compile %s: its path has a double quote or a line break",
                        j->name);
    return WK_OK;
}

static wk_status take_steps(job *j)
{
    wk_status st = j->request && j->request->text ? WK_OK : find_source(j);
    if (st == WK_OK)
        st = wki_kernels_open(j->ctx, &j->kernels);
    if (st == WK_OK)
        st = build_command(j);
    if (st == WK_OK)
        st = wki_build_folder_open(j->ctx, &j->folder);
    if (st == WK_OK)
        st = wki_write_lines(&j->folder, "macros.h", &j->flags.macros);
    if (st == WK_OK)
        st = compile_device_code(j);
    if (st != WK_OK || j->request || j->kernels->count == 0)
        return st;
    st = read_launches(j);
    if (st == WK_OK)
        st = wki_read_launch_comments(j->kernels);
    if (st == WK_OK)
        st = wki_read_launch_file(j->kernels, last_or_null(&j->nvcc->launch_files), j->name);
    return st;
}

static wk_status compile(wk_nvcc *nvcc, const char *source, wki_nvcc_request *request,
                         wk_kernels **kernels)
{
    wk_context *ctx = nvcc->ctx;
    free(nvcc->output);
    nvcc->output = NULL;
    double began = wki_phase_begin(ctx);
    job j = {.ctx = ctx, .nvcc = nvcc, .name = source, .request = request, .flags.ctx = ctx};
    wk_status st = take_steps(&j);
    wki_build_folder_close(&j.folder);
    wki_flags_free(&j.flags);
    wki_strings_free(&j.command);
    if (st != WK_OK) {
        wk_kernels_close(j.kernels);
        return st;
    }
    wki_phase_end(ctx, began, "compile", WKI_CPU, "nvcc");
    *kernels = j.kernels;
    return WK_OK;
}

wk_status wki_nvcc_compile_code(wk_nvcc *nvcc, const char *source, wki_nvcc_request *request)
{
    wk_kernels *kernels = NULL;
    wk_status st = compile(nvcc, source, request, &kernels);
    wk_kernels_close(kernels);
    return st;
}

wk_status wk_kernels_compile(wk_nvcc *nvcc, const char *source, wk_kernels **kernels)
{
    if (kernels)
        *kernels = NULL;
    if (!nvcc)
        return WK_BAD_ARGUMENT;
    if (!source || !kernels)
        return wki_fail(nvcc->ctx, WK_BAD_ARGUMENT, "source or kernels is NULL");
    return compile(nvcc, source, NULL, kernels);
}

wk_status wk_kernels_load(wk_nvcc *nvcc, const char *path, wk_kernels **kernels)
{
    if (!nvcc || wk_kernels_is_source(path))
        return wk_kernels_compile(nvcc, path, kernels);
    wk_status st = wk_kernels_read(nvcc->ctx, path, kernels);
    if (st != WK_OK)
        return st;
    st = wki_read_launch_file(*kernels, last_or_null(&nvcc->launch_files), path);
    if (st != WK_OK) {
        wk_kernels_close(*kernels);
        *kernels = NULL;
    }
    return st;
}
