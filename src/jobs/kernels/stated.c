/* Launches that people state: in a comment at a kernel, or in a project's file of them. */
#include "jobs/kernels/nvcc.h"

#include "core/memory.h"
#include "formats/kernels/launches.h"
#include "formats/whole_text.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MIB = 256, MOST_LINES_ABOVE = 32 };

static const char TAG[] = "warpkit:";
static const char FILE_NAME[] = "warpkit-launches.txt";

/* A text file, cut into lines. */
typedef struct {
    const char *path;
    wki_buffer bytes;
    char **lines;
    size_t count, room;
} text_file;

static void close_text(text_file *file)
{
    wki_buffer_free(&file->bytes);
    free(file->lines);
    *file = (text_file){0};
}

static wk_status open_text(wk_context *ctx, const char *path, text_file *file)
{
    file->path = path;
    wk_status st =
        wki_read_whole_text(ctx, &(wki_origin){.name = (char *)path}, MOST_MIB, &file->bytes);
    char *at = st == WK_OK ? file->bytes.data : NULL;
    while (st == WK_OK && at) {
        st = wki_make_room(ctx, (void **)&file->lines, file->count, &file->room, sizeof(char *));
        if (st == WK_OK)
            file->lines[file->count++] = at;
        at = strpbrk(at, "\r\n");
        if (at) {
            size_t length = at[0] == '\r' && at[1] == '\n' ? 2 : 1;
            *at = '\0';
            at += length;
        }
    }
    return st;
}

static wk_status state(wk_kernels *kernels, wk_kernel *only, const text_file *file, size_t index,
                       const char *text)
{
    wk_kernel_launch where = {.threads_from = only ? WK_LAUNCH_COMMENT : WK_LAUNCH_FILE,
                              .source = file->path,
                              .source_line = (int)index + 1};
    size_t matches = 0;
    wk_status st = wki_state_launch(kernels, only, text, &where, &matches);
    if (st == WK_BAD_INPUT)
        return wki_fail(kernels->ctx, st, "%s:%zu: error: %s", file->path, index + 1,
                        wk_error(kernels->ctx));
    return st;
}

/* ---- Comments ---- */

/* Whether the line still belongs to the head of the definition below it. */
static bool is_in_head(const char *line)
{
    line += strspn(line, " \t");
    return *line == '/' || *line == '*' || (*line && !strpbrk(line, ";{}"));
}

static wk_status read_comment(wk_kernels *kernels, wk_kernel *kernel, text_file *file, size_t index)
{
    char *tag = strstr(file->lines[index], TAG);
    char *opening = tag;
    while (opening > file->lines[index] && strchr(" \t", opening[-1]))
        opening--;
    /* Neither prose about warpkit nor warpkit::name is a statement. */
    if (!tag || opening == file->lines[index] || !strchr("/*", opening[-1]) || !strchr(tag, '='))
        return WK_OK;
    char *closing = strstr(tag, "*/");
    if (closing)
        *closing = '\0';
    return state(kernels, kernel, file, index, tag + strlen(TAG));
}

wk_status wki_read_launch_comments(wk_kernels *kernels)
{
    text_file file = {0};
    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < kernels->count; i++) {
        wk_kernel *kernel = &kernels->entries[i].kernel;
        if (!kernel->source || !wki_is_regular_file(kernel->source))
            continue;
        if (!file.path || strcmp(file.path, kernel->source) != 0) {
            close_text(&file);
            st = open_text(kernels->ctx, kernel->source, &file);
        }
        size_t end = (size_t)kernel->source_line;
        size_t first = end - 1;
        if (first >= file.count)
            continue;
        while (first > 0 && end - first < MOST_LINES_ABOVE && is_in_head(file.lines[first - 1]))
            first--;
        for (; st == WK_OK && first < end; first++)
            st = read_comment(kernels, kernel, &file, first);
    }
    close_text(&file);
    return st;
}

/* ---- The file ---- */

static bool find_file(const char *input, char path[PATH_MAX])
{
    char folder[PATH_MAX];
    if (!realpath(strcmp(input, "-") == 0 ? "." : input, folder))
        return false;
    for (char *slash = folder + strlen(folder); slash; slash = strrchr(folder, '/')) {
        *slash = '\0';
        if (snprintf(path, PATH_MAX, "%s/%s", folder, FILE_NAME) < PATH_MAX &&
            wki_is_regular_file(path))
            return true;
    }
    return false;
}

wk_status wki_read_launch_file(wk_kernels *kernels, const char *path, const char *input)
{
    char nearest[PATH_MAX];
    if (path ? !*path : !find_file(input, nearest))
        return WK_OK;
    text_file file = {0};
    wk_status st = open_text(kernels->ctx, path ? path : nearest, &file);
    /* The lines for all kernels only fill in what the others leave, wherever they stand. */
    for (int for_all = 0; for_all < 2; for_all++) {
        for (size_t i = 0; st == WK_OK && i < file.count; i++) {
            char *line = file.lines[i] + strspn(file.lines[i], " \t");
            line[strcspn(line, "#")] = '\0';
            if (*line && (*line == '*') == for_all)
                st = state(kernels, NULL, &file, i, line);
        }
    }
    close_text(&file);
    return st;
}
