#include "jobs/kernels/process.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_COMPILE_S = 900, POLL_US = 5000 };

const char *wki_in_build_folder(wki_build_folder *f, const char *name)
{
    snprintf(f->path, sizeof f->path, "%s/%s", f->folder, name);
    return f->path;
}

wk_status wki_write_lines(wki_build_folder *f, const char *name, const wki_strings *lines)
{
    FILE *file = fopen(wki_in_build_folder(f, name), "we");
    bool written = file != NULL;
    for (size_t i = 0; written && i < lines->count; i++)
        written = fprintf(file, "%s\n", lines->items[i]) >= 0;
    if ((file && fclose(file) != 0) || !written)
        return wki_fail(f->ctx, WK_IO_ERROR, "cannot write %s: %s", f->path, strerror(errno));
    return WK_OK;
}

wk_status wki_build_folder_open(wk_context *ctx, wki_build_folder *f)
{
    *f = (wki_build_folder){.ctx = ctx};
    const char *base = secure_getenv("TMPDIR");
    base = base && *base == '/' ? base : "/tmp";
    snprintf(f->folder, sizeof f->folder, "%s/warpkit-XXXXXX", base);
    if (!mkdtemp(f->folder)) {
        f->folder[0] = '\0';
        return wki_fail(f->ctx, WK_IO_ERROR, "cannot make a folder in %s: %s; set TMPDIR", base,
                        strerror(errno));
    }
    wk_status st = wki_strings_format(f->ctx, &f->environment, "TMPDIR=%s", f->folder);
    for (char **variable = environ; st == WK_OK && variable && *variable; variable++)
        if (strncmp(*variable, "TMPDIR=", strlen("TMPDIR=")) != 0)
            st = wki_strings_add(f->ctx, &f->environment, *variable, strlen(*variable));
    return st;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk)
{
    (void)about, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void wki_build_folder_close(wki_build_folder *f)
{
    if (f->folder[0])
        nftw(f->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    wki_strings_free(&f->environment);
}

/* ---- Running it ---- */

/* In a process group of its own, so that all its steps can be stopped together. */
static wk_status start(wki_build_folder *f, const wki_strings *command, pid_t *child)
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
                posix_spawn_file_actions_addchdir_np(&actions, f->folder) ||
                posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0) ||
                posix_spawn_file_actions_addopen(&actions, 1, "output",
                                                 O_WRONLY | O_CREAT | O_TRUNC, 0600) ||
                posix_spawn_file_actions_adddup2(&actions, 1, 2)
            ? ENOMEM
            : posix_spawn(child, command->items[0], &actions, &attributes, command->items,
                          f->environment.items);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (error)
        return wki_fail(f->ctx, WK_IO_ERROR, "cannot run %s: %s", command->items[0],
                        strerror(error));
    return WK_OK;
}

static wk_status await(wki_build_folder *f, pid_t child, const char *source)
{
    double began = wki_now_ms();
    wk_status st = WK_OK;
    while (st == WK_OK && waitpid(child, NULL, WNOHANG) == 0) {
        usleep(POLL_US);
        double seconds = (wki_now_ms() - began) / 1000;
        if (seconds < LONGEST_COMPILE_S)
            st = wki_progress(f->ctx, "compile", (uint64_t)seconds, 0);
        else
            st = wki_fail(f->ctx, WK_BAD_INPUT,
                          "nvcc did not finish %s in %d s: give its build log or binary instead",
                          source, LONGEST_COMPILE_S);
    }
    if (st != WK_OK) {
        kill(-child, SIGKILL);
        while (waitpid(child, NULL, 0) < 0 && errno == EINTR) {
        }
    }
    return st;
}

wk_status wki_run_in_build_folder(wki_build_folder *f, const wki_strings *command,
                                  const char *source)
{
    pid_t child = 0;
    wk_status st = start(f, command, &child);
    return st == WK_OK ? await(f, child, source) : st;
}
