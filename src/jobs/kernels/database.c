/* compile_commands.json, as Clang's documentation specifies it: an array of objects with
 * "directory", "file", and "arguments" or "command". The command is only ever read. */
#include "jobs/kernels/flags.h"

#include "formats/kernels/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATABASE_NAME "compile_commands.json"
#define DATABASE_BYTES (1024 * WKI_MIB)

wk_status wki_load_text(wk_context *ctx, const char *path, size_t most_bytes, char **text)
{
    *text = NULL;
    wki_kernel_reader reader = {.ctx = ctx, .name = path};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat about;
    wk_status st = WK_OK;
    if (file < 0 || fstat(file, &about) != 0)
        st = wki_fail(ctx, WK_IO_ERROR, "cannot read %s: %s", path, strerror(errno));
    else if (!S_ISREG(about.st_mode) || (size_t)about.st_size > most_bytes)
        st = wki_fail(ctx, WK_BAD_INPUT, "%s is not a regular file of at most %zu MiB", path,
                      most_bytes / WKI_MIB);
    else
        st = wki_extent_load(&reader,
                             (wki_source_extent){.file = file, .size = (uint64_t)about.st_size},
                             (unsigned char **)text);
    if (file >= 0)
        close(file);
    return st;
}

/* False if the path is too long. */
static bool join(const char *folder, const char *name, char path[PATH_MAX])
{
    bool relative = name[0] != '/';
    return snprintf(path, PATH_MAX, "%s%s%s", relative ? folder : "", relative ? "/" : "", name) <
           PATH_MAX;
}

static bool find_database(const char *source, char path[PATH_MAX])
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", source);
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        if ((join(folder, DATABASE_NAME, path) && access(path, R_OK) == 0) ||
            (join(folder, "build/" DATABASE_NAME, path) && access(path, R_OK) == 0))
            return true;
    }
    return false;
}

static const char *text_of(const json_t *entry, const char *key)
{
    const char *text = json_string_value(json_object_get(entry, key));
    return text ? text : "";
}

typedef struct {
    const json_t *entry;
    char folder[PATH_MAX], file[PATH_MAX];
    size_t likeness; /* characters of its path that it shares with the source; SIZE_MAX if all */
} candidate;

static bool consider(const json_t *entry, const char *home, const char *source, candidate *c)
{
    const char *file = text_of(entry, "file");
    const char *extension = strrchr(file, '.');
    bool is_cuda = extension && strcmp(extension, ".cu") == 0;
    char path[PATH_MAX];
    if ((!is_cuda && strcmp(basename(file), basename(source)) != 0) ||
        !join(home, text_of(entry, "directory"), c->folder) || !join(c->folder, file, path))
        return false;
    if (!realpath(path, c->file))
        memcpy(c->file, path, sizeof path);
    size_t same = 0;
    while (source[same] && source[same] == c->file[same])
        same++;
    c->entry = entry;
    c->likeness = source[same] == c->file[same] ? SIZE_MAX : same;
    return is_cuda || c->likeness == SIZE_MAX;
}

static wk_status take_entry(wki_flags *flags, const candidate *c)
{
    wki_strings words = {0};
    const json_t *arguments = json_object_get(c->entry, "arguments");
    wk_status st = json_is_array(arguments)
                       ? WK_OK
                       : wki_split_command(flags->ctx, text_of(c->entry, "command"), &words);
    for (size_t i = 0; st == WK_OK && i < json_array_size(arguments); i++) {
        const char *word = json_string_value(json_array_get(arguments, i));
        if (word)
            st = wki_strings_add(flags->ctx, &words, word, strlen(word));
    }
    if (st == WK_OK)
        st = wki_flags_take(flags, &words, c->folder, false);
    wki_strings_free(&words);
    return st;
}

/* A header or a new file has no entry, and borrows that of the nearest CUDA file. */
static wk_status take_nearest(wki_flags *flags, const json_t *entries, const char *path,
                              const char *source, wk_kernels *notes)
{
    char home[PATH_MAX];
    snprintf(home, sizeof home, "%.*s", (int)(strrchr(path, '/') - path), path);
    candidate best = {0};
    candidate next;
    for (size_t i = 0; i < json_array_size(entries) && best.likeness < SIZE_MAX; i++)
        if (consider(json_array_get(entries, i), home, source, &next) &&
            next.likeness > best.likeness)
            best = next;
    if (!best.entry)
        return wki_kernels_note(flags->ctx, notes, "%s has no CUDA file to take flags from", path);
    if (!json_is_array(json_object_get(best.entry, "arguments")) &&
        !*text_of(best.entry, "command"))
        return wki_fail(flags->ctx, WK_BAD_INPUT,
                        "%s has neither \"command\" nor \"arguments\" for %s", path, best.file);
    wk_status st = best.likeness == SIZE_MAX
                       ? wki_kernels_note(flags->ctx, notes, "flags are from %s", path)
                       : wki_kernels_note(flags->ctx, notes, "flags are those of %s in %s",
                                          basename(best.file), path);
    return st == WK_OK ? take_entry(flags, &best) : st;
}

wk_status wki_flags_from_database(wki_flags *flags, const char *database, const char *source,
                                  wk_kernels *notes)
{
    char path[PATH_MAX];
    char given[PATH_MAX];
    struct stat about;
    if (!database && !find_database(source, path))
        return WK_OK;
    if (database && (!realpath(database, given) || stat(given, &about) != 0 ||
                     !join(given, S_ISDIR(about.st_mode) ? DATABASE_NAME : given, path)))
        return wki_fail(flags->ctx, WK_IO_ERROR, "cannot read %s: %s", database, strerror(errno));

    char *text = NULL;
    wk_status st = wki_load_text(flags->ctx, path, DATABASE_BYTES, &text);
    if (st != WK_OK) {
        free(text);
        return st;
    }
    json_error_t error;
    json_t *entries = json_loads(text + (strncmp(text, "\uFEFF", 3) == 0 ? 3 : 0), 0, &error);
    free(text);
    if (!entries)
        st = wki_fail(flags->ctx, WK_BAD_INPUT, "%s, line %d: %s; have the build write it again",
                      path, error.line, error.text);
    else if (!json_is_array(entries))
        st = wki_fail(flags->ctx, WK_BAD_INPUT, "%s is not a list of compile commands", path);
    else
        st = take_nearest(flags, entries, path, source, notes);
    json_decref(entries);
    return st;
}
