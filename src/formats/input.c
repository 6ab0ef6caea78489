#include "formats/input.h"

#include "core/memory.h"
#include "formats/output.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

wk_status wk_input_open(wk_context *ctx, wk_input **input)
{
    if (input)
        *input = NULL;
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!input)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "input is NULL");
    st = wki_alloc_array(ctx, 1, sizeof **input, (void **)input);
    if (st == WK_OK)
        **input = (wk_input){ctx, .header_rows = WKI_UNSET, .skip = WKI_UNSET, .footer = WKI_UNSET};
    return st;
}

void wk_input_close(wk_input *in)
{
    if (!in)
        return;
    for (size_t i = 0; i < wki_origin_count(in); i++)
        free(wki_origin_at(in, i)->name);
    for (int i = 0; i < in->column_count; i++)
        free(in->columns[i]);
    for (int i = 0; i < in->missing_count; i++)
        free(in->missing[i]);
    wki_buffer_free(&in->origins);
    wki_buffer_free(&in->statuses);
    wki_buffer_free(&in->values);
    wki_buffer_free(&in->missing_mask);
    free(in);
}

static wk_status copy_text(wk_context *ctx, const char *text, char **copy)
{
    wk_status st = wki_alloc_array(ctx, strlen(text) + 1, 1, (void **)copy);
    if (st == WK_OK)
        memcpy(*copy, text, strlen(text) + 1);
    return st;
}

static wk_status add_origin(wk_input *in, const char *name, wki_origin origin)
{
    wk_status st = copy_text(in->ctx, name, &origin.name);
    if (st == WK_OK)
        st = wki_buffer_append(in->ctx, &in->origins, &origin, sizeof origin);
    if (st != WK_OK)
        free(origin.name);
    return st;
}

wk_status wk_input_add_file(wk_input *in, const char *path)
{
    if (!in)
        return WK_BAD_ARGUMENT;
    bool is_stdin = !path || strcmp(path, "-") == 0;
    struct stat status;
    wk_status st = WK_OK;
    if ((is_stdin ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0)
        st = wki_buffer_append(in->ctx, &in->statuses, &status, sizeof status);
    if (st != WK_OK)
        return st;
    return add_origin(in, is_stdin ? "standard input" : path, (wki_origin){.is_stdin = is_stdin});
}

wk_status wk_input_add_bytes(wk_input *in, const char *name, const void *bytes, size_t count)
{
    if (!in)
        return WK_BAD_ARGUMENT;
    if (!name || (!bytes && count > 0))
        return wki_fail(in->ctx, WK_BAD_ARGUMENT, "%s is NULL", name ? "bytes" : "name");
    return add_origin(in, name, (wki_origin){.bytes = bytes ? bytes : "", .byte_count = count});
}

wk_status wki_add_to_list(wk_input *in, const char *what, const char *text, char **list, int *count,
                          int most)
{
    if (*count == most)
        return wki_fail(in->ctx, WK_BAD_ARGUMENT, "at most %d %s can be given", most, what);
    wk_status st = copy_text(in->ctx, text, &list[*count]);
    *count += st == WK_OK;
    return st;
}

wk_status wk_input_add_column(wk_input *in, const char *column)
{
    if (!in)
        return WK_BAD_ARGUMENT;
    if (!column)
        return wki_fail(in->ctx, WK_BAD_ARGUMENT, "column is NULL");
    return wki_add_to_list(in, "columns", column, in->columns, &in->column_count, WKI_MOST_KEYS);
}

wk_status wk_output_watch_input(wk_output *output, const wk_input *in)
{
    wk_status st = wki_output_usable(output);
    if (st != WK_OK)
        return st;
    if (!in)
        return wki_fail(output->ctx, WK_BAD_ARGUMENT, "input is NULL");
    for (size_t i = 0; i < in->statuses.used / sizeof(struct stat) && !output->to.replaces_input;
         i++) {
        const struct stat *status = (const struct stat *)in->statuses.data + i;
        if (wki_same_file(&output->to.original, status)) {
            output->to.replaces_input = true;
            output->to.original = *status;
        }
    }
    return WK_OK;
}
