/* A model as text, and its place in the cache. The key names the hardware, so that machines which
 * share a home folder each keep their own. Times are whole nanoseconds, which no locale changes:
 *
 *     warpkit-calibration 1
 *     library 0.1.0
 *     simd avx512
 *     cpu NAME
 *     gpu NAME
 *     threads 16
 *     start NS
 *     cub-sorts BITS             (unless that is 0)
 *     one|all|gpu WORK NS...     (a curve)
 *     end
 */
#include "core/placement/model.h"

#include "core/cache.h"
#include "core/cpu.h"

#include <glob.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char SHELF[] = "calibration";
static const char FORMAT[] = "1";
static const char *const CURVE_NAMES[WKI_CURVES] = {"one", "all", "gpu"};

/* Over a day, and exact in a double. */
static const double MOST_NS = 1e14;

static double whole_ns(double ns)
{
    return fmin(fmax(ns, 1), MOST_NS);
}

char *wki_model_text(const wki_model *model, wki_software software)
{
    char *text = NULL;
    size_t count = 0;
    FILE *out = open_memstream(&text, &count);
    if (!out)
        return NULL;
    fprintf(out, "warpkit-calibration %s\nlibrary %s\nsimd %s\ncpu %s\ngpu %s\n", FORMAT,
            software.version, software.simd, model->cpu, model->gpu);
    fprintf(out, "threads %d\nstart %.0f\n", model->threads, whole_ns(model->start_ns));
    if (model->cub_sorts)
        fprintf(out, "cub-sorts %llu\n", (unsigned long long)model->cub_sorts);
    for (int work = WKI_NO_WORK + 1; work < WKI_WORK_END; work++) {
        for (int curve = 0; curve < WKI_CURVES; curve++) {
            fprintf(out, "%s %s", CURVE_NAMES[curve], wki_works[work].name);
            for (int point = 0; point < WKI_POINTS; point++)
                fprintf(out, " %.0f", whole_ns(model->ns[work][curve][point]));
            fputc('\n', out);
        }
    }
    fputs("end\n", out);
    bool written = !ferror(out);
    if (fclose(out) == 0 && written)
        return text;
    free(text);
    return NULL;
}

/* ---- Reading: each of these moves *at past what it takes ---- */

static bool take_word(const char **at, const char *word)
{
    size_t length = strlen(word);
    if (strncmp(*at, word, length) != 0 || (*at)[length] != ' ')
        return false;
    *at += length + 1;
    return true;
}

/* The rest of a line that begins with word. It goes to terminals, so it must be plain. */
static bool take_line(const char **at, const char *word, char *rest, size_t room)
{
    if (!take_word(at, word))
        return false;
    size_t length = 0;
    while ((*at)[length] >= ' ' && (*at)[length] <= '~')
        length++;
    if (length >= room || (*at)[length] != '\n')
        return false;
    memcpy(rest, *at, length);
    rest[length] = '\0';
    *at += length + 1;
    return true;
}

/* Above 0, and followed by ending. */
static bool take_number(const char **at, char ending, double *number)
{
    *number = 0;
    for (; **at >= '0' && **at <= '9' && *number <= MOST_NS; ++*at)
        *number = 10 * *number + (**at - '0');
    if (**at != ending || *number == 0 || *number > MOST_NS)
        return false;
    ++*at;
    return true;
}

static bool take_curve(const char **at, wki_model *model)
{
    int curve = 0;
    while (curve < WKI_CURVES && !take_word(at, CURVE_NAMES[curve]))
        curve++;
    int work = WKI_NO_WORK + 1;
    while (work < WKI_WORK_END && !take_word(at, wki_works[work].name))
        work++;
    if (curve == WKI_CURVES || work == WKI_WORK_END)
        return false;
    for (int point = 0; point < WKI_POINTS; point++) {
        double ns = 0;
        if (!take_number(at, point + 1 < WKI_POINTS ? ' ' : '\n', &ns))
            return false;
        model->ns[work][curve][point] = (float)ns;
    }
    return true;
}

static bool take_figures(const char *at, wki_model *model)
{
    *model = wki_built_in_model;
    double threads = 0;
    bool sound = take_line(&at, "cpu", model->cpu, sizeof model->cpu) &&
                 take_line(&at, "gpu", model->gpu, sizeof model->gpu) &&
                 take_word(&at, "threads") && take_number(&at, '\n', &threads) &&
                 threads <= WKI_MAX_THREADS && take_word(&at, "start") &&
                 take_number(&at, '\n', &model->start_ns);
    model->threads = sound ? (int)threads : 1;
    double cub_sorts = 0;
    if (sound && take_word(&at, "cub-sorts"))
        sound = take_number(&at, '\n', &cub_sorts);
    model->cub_sorts = (uint64_t)cub_sorts;
    while (sound && strcmp(at, "end\n") != 0)
        sound = take_curve(&at, model);
    return sound;
}

static wki_soundness damaged(char problem[WKI_PROBLEM_BYTES])
{
    snprintf(problem, WKI_PROBLEM_BYTES, "the stored calibration is damaged");
    return WKI_MODEL_DAMAGED;
}

wki_soundness wki_model_parse(const char *text, wki_software software, wki_model *model,
                              char problem[WKI_PROBLEM_BYTES])
{
    const struct {
        const char *word, *wanted, *what;
    } heads[] = {{"warpkit-calibration", FORMAT, "format"},
                 {"library", NULL, NULL}, /* this machine's old times beat another's new ones */
                 {"simd", software.simd, "the instruction set"}};
    problem[0] = '\0';
    for (size_t i = 0; i < WKI_COUNT_OF(heads); i++) {
        char found[32];
        if (!take_line(&text, heads[i].word, found, sizeof found))
            return damaged(problem);
        if (heads[i].wanted && strcmp(found, heads[i].wanted) != 0) {
            snprintf(problem, WKI_PROBLEM_BYTES, "the stored calibration is for %s %s, not %s",
                     heads[i].what, found, heads[i].wanted);
            return WKI_MODEL_STALE;
        }
    }
    return take_figures(text, model) ? WKI_MODEL_SOUND : damaged(problem);
}

/* ---- The cache ---- */

enum { KEY_BYTES = 512 };

/* The GPUs are named by the PCI numbers that the kernel holds, since asking the driver would start
 * it. Where those are hidden, another GPU shows only once CUDA has started. */
static void hardware_key(char key[KEY_BYTES])
{
    char cpu[64];
    wki_cpu_name(cpu, sizeof cpu);
    snprintf(key, KEY_BYTES, "%s\n%ld processors\n", cpu, sysconf(_SC_NPROCESSORS_CONF));
    glob_t gpus;
    if (glob("/sys/bus/pci/drivers/nvidia/*:*/device", 0, NULL, &gpus) != 0)
        return;
    for (size_t i = 0; i < gpus.gl_pathc; i++) {
        FILE *file = fopen(gpus.gl_pathv[i], "re");
        char number[16];
        if (file && fgets(number, sizeof number, file))
            snprintf(key + strlen(key), KEY_BYTES - strlen(key), "%s", number);
        if (file)
            fclose(file);
    }
    globfree(&gpus);
}

void wki_model_path(char *path)
{
    char key[KEY_BYTES];
    hardware_key(key);
    if (!wki_cache_path(SHELF, key, path))
        path[0] = '\0';
}

wki_soundness wki_model_load(wki_software software, wki_model *model,
                             char problem[WKI_PROBLEM_BYTES])
{
    char key[KEY_BYTES];
    char path[PATH_MAX];
    size_t bytes = 0;
    hardware_key(key);
    if (!wki_cache_path(SHELF, key, path) || access(path, F_OK) != 0) {
        snprintf(problem, WKI_PROBLEM_BYTES, "this machine has not been calibrated");
        return WKI_MODEL_ABSENT;
    }
    char *text = wki_cache_read(SHELF, key, &bytes);
    wki_soundness soundness = wki_model_parse(text ? text : "", software, model, problem);
    free(text);
    return soundness;
}

bool wki_model_store(const wki_model *model, wki_software software)
{
    char key[KEY_BYTES];
    hardware_key(key);
    char *text = wki_model_text(model, software);
    bool stored = text && wki_cache_write(SHELF, key, text, strlen(text));
    free(text);
    return stored;
}
