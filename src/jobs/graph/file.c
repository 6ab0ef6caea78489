/* The public handle: its options, and the names of what it has read. */
#include "jobs/graph/load.h"

#include "core/float_mode.h"
#include "core/memory.h"

#include <stdio.h>
#include <stdlib.h>

static void forget(wk_graph_file *f)
{
    wki_vertex_names_free(&f->names);
    f->names.count = WK_MAX_VERTICES;
    f->info = (wk_graph_file_info){"", .notes = f->notes};
    snprintf(f->name, sizeof f->name, "the graph");
    *f->notes = '\0';
}

wk_status wk_graph_file_open(wk_context *ctx, wk_graph_file **file)
{
    if (file)
        *file = NULL;
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!file)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "file is NULL");
    wk_input *input = NULL;
    st = wk_input_open(ctx, &input);
    if (st == WK_OK)
        st = wki_alloc_array(ctx, 1, sizeof **file, (void **)file);
    if (st != WK_OK) {
        wk_input_close(input);
        return st;
    }
    **file = (wk_graph_file){.ctx = ctx, .input = input};
    forget(*file);
    return WK_OK;
}

void wk_graph_file_close(wk_graph_file *f)
{
    if (!f)
        return;
    for (int i = 0; i < WKI_EDGE_CELLS; i++)
        free(f->columns[i]);
    wki_vertex_names_free(&f->names);
    wk_input_close(f->input);
    free(f);
}

/* ---- Options ---- */

const char *wk_graph_file_format(int index)
{
    static const char *const names[] = {"auto", "edges", "csv", "mtx", "dimacs", "metis", "konect"};
    return (size_t)index < WKI_COUNT_OF(names) ? names[index] : NULL;
}

static bool set_flag(wk_graph_file *f, const char *option)
{
    const struct {
        const char *name;
        bool *flag, *opposite;
    } flags[] = {
        {"directed", &f->directed, &f->undirected}, {"undirected", &f->undirected, &f->directed},
        {"unweighted", &f->unweighted, NULL},       {"lengths", &f->lengths, NULL},
        {"bipartite", &f->bipartite, NULL},         {"partial", &f->partial, NULL},
        {"no-comments", &f->no_comments, NULL}};
    for (size_t i = 0; i < WKI_COUNT_OF(flags); i++) {
        if (strcmp(option, flags[i].name) != 0)
            continue;
        *flags[i].flag = true;
        if (flags[i].opposite)
            *flags[i].opposite = false;
        return true;
    }
    return false;
}

static wk_status set_format(wk_graph_file *f, const char *value)
{
    for (int i = 0; wk_graph_file_format(i); i++) {
        if (strcmp(value, wk_graph_file_format(i)) == 0) {
            f->format = (wki_graph_format)i;
            return WK_OK;
        }
    }
    return wki_fail(f->ctx, WK_BAD_ARGUMENT,
                    "--input-format takes auto, edges, csv, mtx, dimacs, metis or konect, not "
                    "\"%.100s\"",
                    value);
}

static wk_status set_names(wk_graph_file *f, const char *value)
{
    bool text = strcmp(value, "text") == 0;
    if (!text && strcmp(value, "numbers") != 0)
        return wki_fail(f->ctx, WK_BAD_ARGUMENT, "--names takes numbers or text, not \"%.100s\"",
                        value);
    f->name_kind = text ? WKI_WORDS : WKI_NUMBERS;
    return WK_OK;
}

static wk_status set_column(wk_graph_file *f, char **column, const char *value)
{
    wk_status st = wki_resize_array(f->ctx, strlen(value) + 1, 1, (void **)column);
    if (st == WK_OK)
        memcpy(*column, value, strlen(value) + 1);
    return st;
}

wk_status wk_graph_file_set(wk_graph_file *f, const char *option, const char *value)
{
    static const char *const columns[] = {"from-column", "to-column", "weight-column"};
    if (!f)
        return WK_BAD_ARGUMENT;
    if (!option)
        return wki_fail(f->ctx, WK_BAD_ARGUMENT, "option is NULL");
    if (!value && set_flag(f, option))
        return WK_OK;
    if (value && strcmp(option, "input-format") == 0)
        return set_format(f, value);
    if (value && strcmp(option, "names") == 0)
        return set_names(f, value);
    for (size_t i = 0; value && i < WKI_COUNT_OF(columns); i++)
        if (strcmp(option, columns[i]) == 0)
            return set_column(f, &f->columns[i], value);
    const wk_input_option *shared = wki_input_option_named(option);
    if (shared && shared->scope == WK_INPUT_DIALECT)
        return wk_input_set(f->input, option, value);
    return wki_fail(f->ctx, WK_BAD_ARGUMENT, "there is no option \"%.100s\" %s a value", option,
                    value ? "with" : "without");
}

/* ---- Reading ---- */

static wk_status read_origin(wk_graph_file *f, const wki_origin *origin, wk_graph **graph)
{
    if (!graph)
        return wki_fail(f->ctx, WK_BAD_ARGUMENT, "graph is NULL");
    forget(f);
    f->names.count = 0;
    wk_status st = wki_read_graph(f, origin, graph);
    if (st == WK_OK)
        snprintf(f->name, sizeof f->name, "%s", origin->name);
    else
        forget(f);
    return st;
}

wk_status wk_graph_file_read(wk_graph_file *f, const char *path, wk_graph **graph)
{
    WKI_KEEP_SUBNORMALS;
    if (graph)
        *graph = NULL;
    bool is_stdin = !path || strcmp(path, "-") == 0;
    wki_origin origin = {(char *)(is_stdin ? "standard input" : path), is_stdin, NULL, 0};
    return f ? read_origin(f, &origin, graph) : WK_BAD_ARGUMENT;
}

wk_status wk_graph_file_read_bytes(wk_graph_file *f, const char *name, const void *bytes,
                                   size_t count, wk_graph **graph)
{
    WKI_KEEP_SUBNORMALS;
    if (graph)
        *graph = NULL;
    if (!f)
        return WK_BAD_ARGUMENT;
    if (!name || (!bytes && count > 0))
        return wki_fail(f->ctx, WK_BAD_ARGUMENT, "%s is NULL", name ? "bytes" : "name");
    return read_origin(f, &(wki_origin){(char *)name, false, bytes ? bytes : "", count}, graph);
}

const wk_graph_file_info *wk_graph_file_describe(const wk_graph_file *f)
{
    return f ? &f->info : NULL;
}

/* ---- Names ---- */

const char *wk_graph_file_name(wk_graph_file *f, uint32_t vertex)
{
    if (!f || vertex >= f->names.count)
        return NULL;
    size_t length = 0;
    const char *name = wki_vertex_name(&f->names, vertex, f->id_text, &length);
    if (name == f->id_text)
        f->id_text[length] = '\0';
    return name;
}

static wki_excerpt excerpt_of_name(wk_graph_file *f, size_t vertex)
{
    const char *name = wk_graph_file_name(f, (uint32_t)vertex);
    return wki_excerpt_of(name, strlen(name));
}

wk_status wk_graph_file_find(wk_graph_file *f, const char *name, uint32_t *vertex)
{
    WKI_KEEP_SUBNORMALS;
    if (!f)
        return WK_BAD_ARGUMENT;
    if (!name || !vertex)
        return wki_fail(f->ctx, WK_BAD_ARGUMENT, "%s is NULL", name ? "vertex" : "name");
    uint32_t found = 0;
    if (wki_find_vertex(&f->names, name, &found)) {
        *vertex = found;
        return WK_OK;
    }
    wki_excerpt wanted = wki_excerpt_of(name, strlen(name));
    if (f->names.count == 0)
        return wki_fail(f->ctx, WK_BAD_INPUT, "%s has no vertex \"%s\", nor any other", f->name,
                        wanted.text);
    return wki_fail(f->ctx, WK_BAD_INPUT,
                    "%s has no vertex \"%s\": its %zu names go from \"%s\" to \"%s\"", f->name,
                    wanted.text, f->names.count, excerpt_of_name(f, 0).text,
                    excerpt_of_name(f, f->names.count - 1).text);
}
