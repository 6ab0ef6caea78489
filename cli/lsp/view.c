/* Places findings in a file's text. Lines count from 0 here, and columns in UTF-16 units. */
#include "lsp.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A template may have hundreds of instances on one line. All keep their diagnostics. */
enum { MOST_SHOWN_ON_A_LINE = 4 };

static int utf16_length(const char *text, size_t bytes)
{
    int units = 0;
    for (size_t i = 0; i < bytes; i++)
        units += ((text[i] & 0xC0) != 0x80) + ((unsigned char)text[i] >= 0xF0);
    return units;
}

static bool in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* Of the word if it is in the line, else of the whole line. */
static json_t *range_of(const char *text, json_int_t line, const char *word)
{
    size_t length = strlen(word);
    const char *at = length ? strstr(text, word) : NULL;
    while (at && ((at > text && in_word(at[-1])) || in_word(at[length])))
        at = strstr(at + 1, word);
    if (!at) {
        at = text + strspn(text, " \t");
        length = strcspn(at, "\r\n");
    }
    int start = utf16_length(text, (size_t)(at - text));
    return json_pack("{s{sI si} s{sI si}}", "start", "line", line, "character", start, "end",
                     "line", line, "character", start + utf16_length(at, length));
}

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* Maps each line's number to its findings. A header's kernel may come from several results. */
static json_t *gather_by_line(const char *path, const json_t *results)
{
    json_t *lines = json_object();
    for (size_t r = 0; r < json_array_size(results); r++) {
        const json_t *findings = json_object_get(json_array_get(results, r), "findings");
        for (size_t f = 0; f < json_array_size(findings); f++) {
            json_t *finding = json_array_get(findings, f);
            if (strcmp(text_of(finding, "path"), path) != 0)
                continue;
            char key[32];
            snprintf(key, sizeof key, "%lld",
                     json_integer_value(json_object_get(finding, "line")) - 1);
            if (!json_object_get(lines, key))
                json_object_set_new(lines, key, json_array());
            json_t *here = json_object_get(lines, key);
            size_t same = 0;
            while (same < json_array_size(here) && !json_equal(json_array_get(here, same), finding))
                same++;
            if (same == json_array_size(here))
                json_array_append(here, finding);
        }
    }
    return lines;
}

static void add_lens(json_t *view, json_t *range, json_t *title)
{
    json_array_append_new(
        json_object_get(view, "lenses"),
        json_pack("{sO s{so ss}}", "range", range, "command", "title", title, "command", ""));
}

static void add_line(json_t *view, const json_t *findings, const char *text, json_int_t line)
{
    char *markdown = NULL;
    size_t bytes = 0;
    FILE *hover = open_memstream(&markdown, &bytes);
    size_t kernels = 0;
    json_t *range = NULL;
    for (size_t f = 0; hover && f < json_array_size(findings); f++) {
        const json_t *finding = json_array_get(findings, f);
        json_decref(range);
        range = range_of(text, line, text_of(finding, "word"));
        const json_t *diagnostics = json_object_get(finding, "diagnostics");
        for (size_t d = 0; d < json_array_size(diagnostics); d++) {
            json_t *diagnostic = json_pack("{sO ss}", "range", range, "source", "warpkit");
            json_object_update(diagnostic, json_array_get(diagnostics, d));
            json_array_append_new(json_object_get(view, "diagnostics"), diagnostic);
        }
        if (*text_of(finding, "lens") && kernels++ < MOST_SHOWN_ON_A_LINE) {
            add_lens(view, range, json_string(text_of(finding, "lens")));
            fprintf(hover, "```text\n%s```\n", text_of(finding, "hover"));
        }
    }
    if (kernels > MOST_SHOWN_ON_A_LINE)
        add_lens(view, range, json_sprintf("and %zu more", kernels - MOST_SHOWN_ON_A_LINE));
    if (hover && fclose(hover) == 0 && kernels)
        json_array_append_new(json_object_get(view, "hovers"),
                              json_pack("{sO s{ss ss}}", "range", range, "contents", "kind",
                                        "markdown", "value", markdown));
    json_decref(range);
    free(markdown);
}

json_t *lsp_view(const char *path, const json_t *results)
{
    json_t *view = json_pack("{s[] s[] s[]}", "diagnostics", "lenses", "hovers");
    json_t *lines = gather_by_line(path, results);
    FILE *file = json_object_size(lines) ? fopen(path, "re") : NULL;
    char *text = NULL;
    size_t room = 0;

    /* The end counts as an empty line, where an error about it is placed. */
    bool more = file != NULL;
    for (json_int_t line = 0; more; line++) {
        more = getline(&text, &room, file) >= 0;
        char key[32];
        snprintf(key, sizeof key, "%lld", line);
        size_t mark = more && line == 0 && strncmp(text, "\uFEFF", 3) == 0 ? 3 : 0;
        if (json_object_get(lines, key))
            add_line(view, json_object_get(lines, key), more ? text + mark : "", line);
    }
    free(text);
    if (file)
        fclose(file);
    json_decref(lines);
    return view;
}
