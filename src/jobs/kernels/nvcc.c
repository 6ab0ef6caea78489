/* Compiles a source file for its kernels' figures. nvcc runs in a private folder, on a file there
 * that only includes the source: so the source's name never reaches a shell, and nothing in the
 * project's folders is taken for a tool or a profile. The fatbin gives registers, bounds and lines,
 * and ptxas's report adds the spills. */
#include "jobs/kernels/flags.h"

#include "core/memory.h"
#include "formats/kernels/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_COMPILE_S = 900, POLL_US = 5000, OUTPUT_BYTES = 256 << 20 };

struct wk_nvcc {
    wk_context *ctx;
    wki_strings programs, databases; /* the last counts */
    wki_strings flags, targets, default_targets;
    char *output;
};

typedef struct {
    wk_context *ctx;
    wk_nvcc *nvcc;
    const char *name; /* the source as given */
    char source[PATH_MAX];
    char folder[PATH_MAX / 2];
    char path[PATH_MAX]; /* of the file in folder that was last asked for */
    wki_flags flags;
    wki_strings command, environment;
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
    wki_strings *const lists[] = {&nvcc->programs, &nvcc->databases, &nvcc->flags, &nvcc->targets,
                                  &nvcc->default_targets};
    if ((unsigned)option >= WKI_COUNT_OF(lists))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%d is no wk_nvcc_option", (int)option);
    if (option != WK_NVCC_ARCH && option != WK_NVCC_DEFAULT_ARCH)
        return wki_strings_add(ctx, lists[option], value, strlen(value));
    wki_arch arch;
    if (!wki_parse_arch(value, strlen(value), &arch))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "'%.40s' is no architecture, such as 9.0 or sm_90a",
                        value);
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

static wk_status add_program(job *j)
{
    const char *chosen =
        j->nvcc->programs.count ? wki_strings_last(&j->nvcc->programs) : secure_getenv("CUDACXX");
    chosen = chosen && *chosen ? chosen : NULL;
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
    const wki_strings *databases = &j->nvcc->databases;
    const char *database = databases->count ? wki_strings_last(databases) : NULL;
    wk_status st = WK_OK;
    if (!database || *database)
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
    static const char *const FIXED[] = {"-fatbin", "-Xptxas", "-v", "-o", "unit.fatbin", "unit.cu"};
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
    return st == WK_OK ? add_all(j, &j->command, FIXED, WKI_COUNT_OF(FIXED)) : st;
}

/* ---- The folder ---- */

static const char *in_folder(job *j, const char *name)
{
    snprintf(j->path, sizeof j->path, "%s/%s", j->folder, name);
    return j->path;
}

static wk_status write_lines(job *j, const char *name, const wki_strings *lines)
{
    FILE *file = fopen(in_folder(j, name), "we");
    bool written = file != NULL;
    for (size_t i = 0; written && i < lines->count; i++)
        written = fprintf(file, "%s\n", lines->items[i]) >= 0;
    if ((file && fclose(file) != 0) || !written)
        return wki_fail(j->ctx, WK_IO_ERROR, "cannot write %s: %s", j->path, strerror(errno));
    return WK_OK;
}

static wk_status prepare_folder(job *j)
{
    const char *base = secure_getenv("TMPDIR");
    base = base && *base == '/' ? base : "/tmp";
    snprintf(j->folder, sizeof j->folder, "%s/warpkit-XXXXXX", base);
    if (!mkdtemp(j->folder)) {
        j->folder[0] = '\0';
        return wki_fail(j->ctx, WK_IO_ERROR, "cannot make a folder in %s: %s; set TMPDIR", base,
                        strerror(errno));
    }
    wki_strings unit = {0};
    wk_status st = wki_strings_format(j->ctx, &unit, "#include \"%s\"", j->source);
    if (st == WK_OK)
        st = write_lines(j, "unit.cu", &unit);
    wki_strings_free(&unit);
    if (st == WK_OK)
        st = write_lines(j, "macros.h", &j->flags.macros);
    if (st == WK_OK)
        st = wki_strings_format(j->ctx, &j->environment, "TMPDIR=%s", j->folder);
    for (char **variable = environ; st == WK_OK && variable && *variable; variable++)
        if (strncmp(*variable, "TMPDIR=", strlen("TMPDIR=")) != 0)
            st = wki_strings_add(j->ctx, &j->environment, *variable, strlen(*variable));
    return st;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
    (void)about, (void)kind, (void)walk;
    remove(path);
    return 0;
}

/* ---- Running it ---- */

/* In a process group of its own, so that all its steps can be stopped together. */
static wk_status start(job *j, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    int error =
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK) ||
                posix_spawnattr_setsigmask(&attributes, &none) ||
                posix_spawn_file_actions_addchdir_np(&actions, j->folder) ||
                posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0) ||
                posix_spawn_file_actions_addopen(&actions, 1, "output", O_WRONLY | O_CREAT, 0600) ||
                posix_spawn_file_actions_adddup2(&actions, 1, 2)
            ? ENOMEM
            : posix_spawn(child, j->command.items[0], &actions, &attributes, j->command.items,
                          j->environment.items);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (error)
        return wki_fail(j->ctx, WK_IO_ERROR, "cannot run %s: %s", j->command.items[0],
                        strerror(error));
    return WK_OK;
}

/* Whether it succeeded is told by its product, since a program that ignores SIGCHLD gets no status.
 */
static wk_status await(job *j, pid_t child)
{
    double began = wki_now_ms();
    wk_status st = WK_OK;
    while (st == WK_OK && waitpid(child, NULL, WNOHANG) == 0) {
        usleep(POLL_US);
        double seconds = (wki_now_ms() - began) / 1000;
        if (seconds < LONGEST_COMPILE_S)
            st = wki_progress(j->ctx, "compile", (uint64_t)seconds, 0);
        else
            st = wki_fail(j->ctx, WK_BAD_INPUT,
                          "nvcc did not finish %s in %d s: give its build log or binary instead",
                          j->name, LONGEST_COMPILE_S);
    }
    if (st != WK_OK) {
        kill(-child, SIGKILL);
        while (waitpid(child, NULL, 0) < 0 && errno == EINTR) {
        }
    }
    return st;
}

/* The output from the line of its first error, which warnings may precede by pages. */
static const char *first_error(const char *output)
{
    const char *at = strstr(output, "error");
    while (at && at > output && at[-1] != '\n')
        at--;
    return at ? at : output;
}

static wk_status collect(job *j)
{
    wk_status st = wki_load_text(j->ctx, in_folder(j, "output"), OUTPUT_BYTES, &j->nvcc->output);
    if (st != WK_OK)
        return st;
    const char *output = j->nvcc->output;
    if (access(in_folder(j, "unit.fatbin"), F_OK) != 0)
        return wki_fail(j->ctx, WK_BAD_INPUT, "%s does not compile:\n%s", j->name,
                        first_error(output));
    wki_kernel_reader reader = {.ctx = j->ctx, .name = "nvcc's output", .kernels = j->kernels};
    st = wki_read_kernels(&reader, &(wki_origin){j->path, false, output, strlen(output)});
    if (st == WK_OK)
        st = wki_read_kernels(&reader, &(wki_origin){.name = j->path});
    return st == WK_OK ? wki_kernels_settle(j->ctx, j->kernels) : st;
}

static wk_status compile(job *j)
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
    pid_t child = 0;
    wk_status st = wki_kernels_open(j->ctx, &j->kernels);
    if (st == WK_OK)
        st = build_command(j);
    if (st == WK_OK)
        st = prepare_folder(j);
    if (st == WK_OK)
        st = start(j, &child);
    if (st == WK_OK)
        st = await(j, child);
    return st == WK_OK ? collect(j) : st;
}

wk_status wk_kernels_compile(wk_nvcc *nvcc, const char *source, wk_kernels **kernels)
{
    if (kernels)
        *kernels = NULL;
    if (!nvcc)
        return WK_BAD_ARGUMENT;
    wk_context *ctx = nvcc->ctx;
    if (!source || !kernels)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "source or kernels is NULL");
    free(nvcc->output);
    nvcc->output = NULL;

    double began = wki_phase_begin(ctx);
    job j = {.ctx = ctx, .nvcc = nvcc, .name = source, .flags.ctx = ctx};
    wk_status st = compile(&j);
    if (j.folder[0])
        nftw(j.folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    wki_flags_free(&j.flags);
    wki_strings_free(&j.command);
    wki_strings_free(&j.environment);
    if (st != WK_OK) {
        wk_kernels_close(j.kernels);
        return st;
    }
    wki_phase_end(ctx, began, "compile", WKI_CPU, "nvcc");
    *kernels = j.kernels;
    return WK_OK;
}
