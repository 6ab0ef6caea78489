/* What an earlier run has left in a job's folder. The folder may hold the user's own files too, so
 * only those count that have a result's name, and only if it holds a history or a checkpoint. */
#include "jobs/flow/job.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATH_BYTES = 2 * PATH_MAX };

static bool begins_with(const char *path, const char *heading)
{
    char start[32] = "";
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    bool begins = file && fread(start, 1, sizeof start - 1, file) > 0 &&
                  strncmp(start, heading, strlen(heading)) == 0;
    if (file)
        fclose(file);
    return begins;
}

static bool is_result(const wk_flow_job *job, const char *name, const char *path)
{
    static const char *const names[] = {
        "checkpoint.wkc",    "history.csv",      "flow.vti",         "flow.pvd",
        "velocity.npy",      "pressure.npy",     "solid.npy",        "mean_velocity.npy",
        "mean_pressure.npy", "rms_velocity.npy", "rms_pressure.npy", "speed.png",
        "vorticity.png",     "pressure.png",     "wall_shear.csv",   "av_vels.dat",
        "final_state.dat",   "anb_qxm.out",      "anb.dat"};
    struct stat status, input;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    for (size_t i = 0; i < job->c->inputs.count; i++)
        if (stat(job->c->inputs.items[i], &input) == 0 && input.st_dev == status.st_dev &&
            input.st_ino == status.st_ino)
            return false;
    for (size_t i = 0; i < WKI_COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return fnmatch("profile_*.csv", name, 0) == 0 && begins_with(path, "distance");
}

/* Whether it is a frame's, of a step from first on. */
static bool is_frame(const char *name, uint64_t first)
{
    static const char *const kinds[][2] = {{"flow_", ".vti"},      {"velocity_", ".npy"},
                                           {"pressure_", ".npy"},  {"speed_", ".png"},
                                           {"vorticity_", ".png"}, {"pressure_", ".png"}};
    for (size_t i = 0; i < WKI_COUNT_OF(kinds); i++) {
        if (strncmp(name, kinds[i][0], strlen(kinds[i][0])) != 0)
            continue;
        const char *number = name + strlen(kinds[i][0]);
        size_t digits = strspn(number, "0123456789");
        if (digits >= 9 && strcmp(number + digits, kinds[i][1]) == 0)
            return strtoull(number, NULL, 10) >= first;
    }
    return false;
}

/* Moves the results, or the frames from a step on, to the folder aside; if that is "", removes
 * them. */
static wk_status clear(const wk_flow_job *job, bool frames, uint64_t first, const char *aside)
{
    const char *prefix = frames ? WKI_FRAME_PREFIX : "";
    char path[PATH_BYTES], to[PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", job->folder, prefix);
    snprintf(to, sizeof to, "%s/%s", aside, prefix);
    DIR *folder = opendir(path);
    if (!folder)
        return WK_OK;
    wk_status st = *aside ? wki_make_folder(job->ctx, to) : WK_OK;
    for (const struct dirent *entry = NULL; st == WK_OK && (entry = readdir(folder));) {
        snprintf(path, sizeof path, "%s/%s%s", job->folder, prefix, entry->d_name);
        snprintf(to, sizeof to, "%s/%s%s", aside, prefix, entry->d_name);
        bool ours = frames ? is_frame(entry->d_name, first) : is_result(job, entry->d_name, path);
        if (ours && (*aside ? rename(path, to) : unlink(path)) != 0 && errno != ENOENT)
            st = wki_fail(job->ctx, WK_IO_ERROR, "cannot clear away %s, of an earlier run: %s",
                          path, strerror(errno));
    }
    closedir(folder);
    snprintf(path, sizeof path, "%s/%s", job->folder, prefix);
    if (frames)
        rmdir(path); /* if it is empty */
    return st;
}

wk_status wki_clear_folder(wk_flow_job *job)
{
    if (job->owns_folder)
        return clear(job, true, job->solver->step + 1, "");
    char history[PATH_BYTES];
    snprintf(history, sizeof history, "%s/history.csv", job->folder);
    struct stat status;
    bool has_checkpoint = lstat(job->checkpoint, &status) == 0;
    wki_run_record run = {0};
    bool finished = wki_peek_checkpoint(job->checkpoint, &run) && run.finished;
    if (has_checkpoint && !finished) {
        for (int number = 1; number == 1 || lstat(job->set_aside, &status) == 0; number++)
            snprintf(job->set_aside, sizeof job->set_aside, "%.*s/unfinished-%d",
                     PATH_MAX - WKI_FILE_NAME_BYTES, job->folder, number);
        job->report.set_aside = job->set_aside;
    }
    wk_status st = clear(job, true, 0, job->set_aside);
    if (st == WK_OK && (has_checkpoint || begins_with(history, "step,time")))
        st = clear(job, false, 0, job->set_aside);
    job->owns_folder = st == WK_OK;
    return st;
}
