/* A volume of voxels: a .npy array, raw bytes, or a stack of PNG slices. */
#include "formats/flow/shape_files.h"
#include "formats/npy.h"
#include "primitives/elements.h"

#include <glob.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const size_t MOST_BYTES = 65536 * WKI_MIB;

/* ---- Slices ---- */

/* slice9 comes before slice10. */
static int by_number(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static wk_status add_slice(wk_context *ctx, char *path, wki_volume *v)
{
    wki_mask mask;
    wk_status st = wki_read_slice(ctx, &(wki_origin){.name = path}, v->inverted, &mask);
    if (st == WK_OK && v->size[2] > 0 && (mask.width != v->size[0] || mask.height != v->size[1]))
        st = wki_fail(ctx, WK_BAD_INPUT,
                      "%s has %zu x %zu pixels, and the slices before it %zu x %zu", path,
                      mask.width, mask.height, v->size[0], v->size[1]);
    for (size_t row = mask.height; st == WK_OK && row-- > 0;)
        st = wki_buffer_append(ctx, &v->solid, mask.solid + row * mask.width, mask.width);
    v->size[0] = mask.width, v->size[1] = mask.height, v->size[2]++;
    free(mask.solid);
    return st;
}

static wk_status read_slices(wk_context *ctx, const char *path, bool is_folder, wki_volume *v)
{
    /* Only the last part of a path is a pattern. */
    char pattern[2 * PATH_MAX + 16], *to = pattern;
    const char *name = is_folder            ? path + strlen(path)
                       : strrchr(path, '/') ? strrchr(path, '/')
                                            : path;
    for (const char *at = path; at < name; *to++ = *at++)
        if (strchr("*?[\\", *at))
            *to++ = '\\';
    snprintf(to, (size_t)(pattern + sizeof pattern - to), "%s",
             is_folder ? "/*.[pP][nN][gG]" : name);
    glob_t found = {0};
    wk_status st = WK_OK;
    if (!isnan(v->threshold))
        st = wki_fail(ctx, WK_BAD_INPUT,
                      "threshold does not apply to pictures, whose dark pixels are solid");
    else if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
        st = wki_fail(ctx, WK_BAD_INPUT, "%s has no PNG slices", path);
    else
        qsort((void *)found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, by_number);
    v->size[2] = 0;
    for (size_t i = 0; st == WK_OK && i < found.gl_pathc; i++)
        st = add_slice(ctx, found.gl_pathv[i], v);
    globfree(&found);
    return st;
}

/* ---- Arrays ---- */

static wk_status segment(wk_context *ctx, const char *path, const wki_npy *npy, const char *numbers,
                         wki_volume *v)
{
    const size_t *n = v->size;
    wk_status st = wki_buffer_resize(ctx, &v->solid, npy->count);
    double solid = 0;
    for (size_t i = 0; st == WK_OK && i < npy->count; i++) {
        size_t from =
            npy->fortran_order ? i / n[0] / n[1] + n[2] * (i / n[0] % n[1] + n[1] * (i % n[0])) : i;
        double value = wki_real_at(npy->type, numbers, from);
        solid = solid == 0 ? value : solid;
        if (isnan(value))
            return wki_fail(ctx, WK_BAD_INPUT, "%s holds a NaN", path);
        if (isnan(v->threshold) && value != 0 && value != solid)
            return wki_fail(ctx, WK_BAD_INPUT,
                            "%s holds both %g and %g, so what is solid is unclear: give the "
                            "threshold from which it is",
                            path, solid, value);
        ((uint8_t *)v->solid.data)[i] =
            (isnan(v->threshold) ? value != 0 : value >= v->threshold) != v->inverted;
    }
    v->solid.used = st == WK_OK ? npy->count : 0;
    return st;
}

/* Leaves the source at the first number. */
static wk_status read_header(wk_context *ctx, wki_source *source, const char *path, wki_npy *npy,
                             bool *is_raw, wki_volume *v)
{
    const char *head = NULL;
    size_t count = 0;
    wk_status st = wki_source_peek(source, WKI_NPY_MAGIC_BYTES, &head, &count);
    *is_raw = st == WK_OK && (count < WKI_NPY_MAGIC_BYTES ||
                              memcmp(head, WKI_NPY_MAGIC, WKI_NPY_MAGIC_BYTES) != 0);
    if (*is_raw) {
        double voxels = (double)v->size[0] * (double)v->size[1] * (double)v->size[2];
        *npy = (wki_npy){.type = WK_U8, .count = (size_t)fmin(voxels, (double)MOST_BYTES + 1)};
    } else if (st == WK_OK && (st = wki_npy_read(ctx, source, path, npy)) == WK_OK) {
        if (npy->dimensions < 2 || npy->dimensions > 3)
            return wki_fail(ctx, WK_BAD_INPUT, "%s has %d dimensions, and a volume has 3, or 2",
                            path, npy->dimensions);
        for (int axis = 0; axis < 3; axis++)
            v->size[axis] = axis < npy->dimensions ? npy->shape[npy->dimensions - 1 - axis] : 1;
    }
    if (st == WK_OK && (npy->count == 0 || npy->count > MOST_BYTES / wk_type_size(npy->type)))
        return wki_fail(ctx, WK_BAD_INPUT,
                        *is_raw ? "%s is raw: give its size, of at most 64 GiB"
                                : "%s is empty, or above 64 GiB",
                        path);
    return st;
}

static wk_status read_array(wk_context *ctx, char *path, wki_volume *v)
{
    wki_source *source = NULL;
    wki_buffer numbers = {0};
    wki_npy npy = {.type = WK_U8};
    bool is_raw = false;
    wk_status st = wki_source_open(ctx, &(wki_origin){.name = path}, true, &source);
    if (st == WK_OK)
        st = read_header(ctx, source, path, &npy, &is_raw, v);
    size_t bytes = npy.count * wk_type_size(npy.type);
    if (st == WK_OK)
        st = wki_source_fill(source, &numbers, bytes + 1, &(wki_work){0});
    if (st == WK_OK && numbers.used != bytes)
        st = wki_fail(ctx, WK_BAD_INPUT, "%s is too %s for %zu x %zu x %zu voxels%s", path,
                      numbers.used < bytes ? "short" : "long", v->size[0], v->size[1], v->size[2],
                      is_raw ? " of a byte each: give its size, or save it as .npy" : "");
    if (st == WK_OK)
        wki_npy_decode(&npy, numbers.data, npy.count);
    if (st == WK_OK)
        st = segment(ctx, path, &npy, numbers.data, v);
    wki_buffer_free(&numbers);
    wki_source_close(source);
    return st;
}

wk_status wki_read_volume(wk_context *ctx, char *path, wki_volume *v)
{
    struct stat status;
    bool exists = stat(path, &status) == 0, is_folder = exists && S_ISDIR(status.st_mode);
    const char *dot = strrchr(path, '.');
    if (is_folder || (!exists && strpbrk(path, "*?[")) ||
        (exists && dot && wki_same_letters(dot, ".png", SIZE_MAX)))
        return read_slices(ctx, path, is_folder, v);
    return read_array(ctx, path, v);
}

wk_status wk_shape_read_voxels(wk_context *ctx, const char *path, const size_t size[3],
                               const double low[3], const double high[3], unsigned flags,
                               wk_shape **shape)
{
    if (shape)
        *shape = NULL;
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!path || strlen(path) >= PATH_MAX || flags & ~(unsigned)WK_SHAPE_LIGHT_IS_SOLID)
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "path is NULL or too long, or flags has an unknown bit");
    wki_volume volume = {.threshold = NAN, .inverted = flags != 0};
    if (size)
        memcpy(volume.size, size, sizeof volume.size);
    st = wki_read_volume(ctx, (char *)path, &volume);
    if (st == WK_OK)
        st = wk_shape_voxels(ctx, volume.solid.data, volume.size, low, high, shape);
    wki_buffer_free(&volume.solid);
    return st;
}
