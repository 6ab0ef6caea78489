/* inih splits the lines. It is fed by a reader that counts them, takes off comments and indents,
 * and hands over a line too long for its buffer in pieces, as continuation lines. */
#include "formats/flow/ini.h"

#include <ctype.h>
#include <ini.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SECTIONS = 1000, MOST_ENTRIES = 1000 };

/* ---- Faults ---- */

static wki_ini_entry *find(const wki_ini_section *section, const char *key)
{
    for (size_t i = 0; section && key && i < section->count; i++)
        if (wki_same_letters(section->entries[i].key, key, SIZE_MAX))
            return &section->entries[i];
    return NULL;
}

bool wki_ini_fail(wki_ini *ini, const wki_ini_section *section, const char *key, const char *format,
                  ...)
{
    if (ini->status != WK_OK)
        return false;
    char message[WKI_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const wki_ini_entry *entry = find(section, key);
    if (section)
        wki_set_error(ini->ctx, "%s, line %zu: %s", ini->name, entry ? entry->line : section->line,
                      message);
    else
        wki_set_error(ini->ctx, "%s: %s", ini->name, message);
    ini->status = WK_BAD_INPUT;
    return false;
}

bool wki_ini_check(wki_ini *ini, const wki_ini_section *section, const char *key, wk_status status)
{
    if (status == WK_OK || ini->status != WK_OK)
        return ini->status == WK_OK;
    wki_ini_fail(ini, section, key, "%s", wk_error(ini->ctx));
    ini->status = status == WK_BAD_ARGUMENT ? WK_BAD_INPUT : status;
    return false;
}

/* ---- Parsing ---- */

typedef struct {
    wki_ini *ini;
    const wki_ini_kind *kinds;
    wki_flow_text text;
    wki_span pending;          /* what is left of the line */
    wki_ini_section *section;  /* the present one */
    wki_ini_entry *entry;      /* the last one */
    bool continues, same_word; /* of the piece handed over: it adds to entry, and without a blank */
    bool awaited;              /* the handler has not seen that piece yet */
} parser;

#define refuse(p, ...) ((p)->ini->status = wki_text_fail(&(p)->text, __VA_ARGS__))

static bool has_word(const char *words, const char *word)
{
    for (wki_span rest = wki_span_of(words), one; wki_take_word(&rest, &one);)
        if (wki_span_is(one, word))
            return true;
    return false;
}

static void unknown_section(parser *p, wki_span word)
{
    char names[256] = "";
    for (const wki_ini_kind *kind = p->kinds; kind->name; kind++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", *names ? ", " : "",
                 kind->name);
    int length = 0;
    wki_excerpt typed = wki_span_excerpt(word);
    const char *nearest = wki_nearest_word(typed.text, names, &length);
    refuse(p, "unknown section [%s]: did you mean [%.*s]? The sections are %s", typed.text, length,
           nearest, names);
}

/* inih says nothing of a section without keys, nor of one that repeats, so they are opened here. */
static void open_section(parser *p, wki_span line)
{
    wki_ini *ini = p->ini;
    wki_span rest = {line.begin + 1, line.end - 1}, word;
    if (line.end[-1] != ']' || !wki_take_word(&rest, &word)) {
        refuse(p, "\"%s\" is not a section's heading, as [fluid] is", wki_span_excerpt(line).text);
        return;
    }
    const wki_ini_kind *kind = p->kinds;
    while (kind->name && !wki_span_is(word, kind->name))
        kind++;
    rest = wki_span_trim(rest);
    p->entry = NULL;
    if (!kind->name)
        unknown_section(p, word);
    else if (!kind->named && wki_span_bytes(rest) > 0)
        refuse(p, "[%s] takes no name", kind->name);
    else if (wki_span_bytes(rest) >= WKI_INI_NAME_BYTES)
        refuse(p, "a name has at most %d bytes", WKI_INI_NAME_BYTES - 1);
    else if (ini->count == MOST_SECTIONS)
        refuse(p, "a case has at most %d sections", MOST_SECTIONS);
    else if (!kind->named && (p->section = wki_ini_section_of(ini, kind->name)))
        return;
    else
        ini->status = wki_make_room(ini->ctx, (void **)&ini->sections, ini->count, &ini->room,
                                    sizeof *ini->sections);
    if (ini->status != WK_OK)
        return;
    p->section = &ini->sections[ini->count++];
    *p->section = (wki_ini_section){.kind = kind, .line = p->text.line};
    memcpy(p->section->name, rest.begin, wki_span_bytes(rest));
}

static void unknown_key(parser *p, const char *key)
{
    const wki_ini_kind *kind = p->section ? p->section->kind : NULL;
    for (const wki_ini_kind *other = p->kinds; other->name; other++)
        if (other->keys && has_word(other->keys, key)) {
            if (kind)
                refuse(p, "%s is no key of [%s], but of [%s]; those here are: %s", key, kind->name,
                       other->name, kind->keys);
            else
                refuse(p, "%s needs a section's heading above it, such as [%s]", key, other->name);
            return;
        }
    int length = 0;
    const char *nearest = wki_nearest_word(key, kind ? kind->keys : "", &length);
    wki_excerpt typed = wki_span_excerpt(wki_span_of(key));
    if (kind)
        refuse(p, "unknown key \"%s\" in [%s]: did you mean %.*s? Its keys are: %s", typed.text,
               kind->name, length, nearest, kind->keys);
    else
        refuse(p, "unknown key \"%s\" above the first section", typed.text);
}

static void add_entry(parser *p, const char *typed)
{
    /* "cell size" and "cell-size" are cell_size, and "center" is centre. */
    char key[WKI_INI_NAME_BYTES];
    wki_ini_section *s = p->section;
    bool any = s && !s->kind->keys;
    snprintf(key, sizeof key, "%s",
             !any && wki_same_letters(typed, "center", SIZE_MAX) ? "centre" : typed);
    for (char *at = key; !any && *at; at++)
        if (*at == ' ' || *at == '-')
            *at = '_';
    const wki_ini_entry *before = find(s, key);
    if (!s || (!any && !has_word(s->kind->keys, key)))
        unknown_key(p, key);
    else if (strlen(typed) >= sizeof key || !*key)
        refuse(p, "a name has from 1 to %d bytes", WKI_INI_NAME_BYTES - 1);
    else if (before)
        refuse(p, "%s is given twice, also on line %zu: remove one", key, before->line);
    else if (s->count == MOST_ENTRIES)
        refuse(p, "a section has at most %d keys", MOST_ENTRIES);
    else
        p->ini->status = wki_make_room(p->ini->ctx, (void **)&s->entries, s->count, &s->room,
                                       sizeof *s->entries);
    if (!s || p->ini->status != WK_OK)
        return;
    p->entry = &s->entries[s->count++];
    *p->entry = (wki_ini_entry){.line = p->text.line};
    memcpy(p->entry->key, key, sizeof key);
}

static int take_value(void *user, const char *section, const char *key, const char *value)
{
    (void)section;
    parser *p = user;
    p->awaited = false;
    if (!p->continues)
        add_entry(p, key);
    if (p->ini->status != WK_OK)
        return 0;
    wki_buffer *whole = &p->entry->value;
    if (p->continues && (p->same_word || whole->used == 1))
        whole->used--;
    else if (p->continues)
        ((char *)whole->data)[whole->used - 1] = ' ';
    p->ini->status = wki_buffer_append(p->ini->ctx, whole, value, strlen(value) + 1);
    return p->ini->status == WK_OK;
}

static wki_span without_comment(wki_span line)
{
    for (const char *at = line.begin; at < line.end; at++)
        if ((*at == '#' || *at == ';') && (at == line.begin || isspace((unsigned char)at[-1])))
            return wki_span_trim((wki_span){line.begin, at});
    return line;
}

/* Leaves the next line with a key, or with more of a value, in pending. */
static bool next_line(parser *p)
{
    while (p->ini->status == WK_OK) {
        const char *start = p->text.rest.begin;
        wki_span line;
        if (!wki_text_line(&p->text, &line))
            return false;
        line = without_comment(line);
        if (wki_span_bytes(line) == 0)
            continue;
        if (*line.begin == '[') {
            open_section(p, line);
            continue;
        }
        bool keyed = memchr(line.begin, '=', wki_span_bytes(line)) ||
                     memchr(line.begin, ':', wki_span_bytes(line));
        p->continues = !keyed && line.begin > start && p->entry &&
                       (uint8_t)(wki_ascii_lower(*line.begin) - 'a') >= 26;
        p->same_word = false;
        p->pending = line;
        return true;
    }
    return false;
}

static char *give_line(char *to, int room, void *user)
{
    parser *p = user;
    if (p->awaited && p->ini->status == WK_OK)
        refuse(p, "this is not of the form key = value, nor a comment, which begins with #%s",
               p->ini->count ? "" : ". A classic case takes two files: PARAMS OBSTACLES");
    if (p->ini->status != WK_OK)
        return NULL;
    if (wki_span_bytes(p->pending) > 0) {
        p->continues = true;
        p->same_word =
            !isspace((uint8_t)p->pending.begin[-1]) && !isspace((uint8_t)p->pending.begin[0]);
        p->pending = wki_span_trim(p->pending);
    } else if (!next_line(p)) {
        return NULL;
    }
    size_t left = wki_span_bytes(p->pending);
    size_t length = wki_min(left, (size_t)room - 4);
    while (length > 1 && length < left && strchr("#;", p->pending.begin[length]))
        length--;
    snprintf(to, (size_t)room, "%s%.*s\n", p->continues ? " " : "", (int)length, p->pending.begin);
    p->pending.begin += length;
    p->awaited = true;
    return to;
}

wk_status wki_ini_read(wk_context *ctx, const wki_origin *origin, const wki_ini_kind *kinds,
                       wki_ini *ini)
{
    *ini = (wki_ini){.ctx = ctx, .name = origin->name};
    parser p = {.ini = ini, .kinds = kinds};
    ini->status = wki_text_open(ctx, origin, 16 * WKI_MIB, &p.text);
    if (ini->status == WK_OK && ini_parse_stream(give_line, &p, take_value, &p) < 0)
        ini->status = wki_fail(ctx, WK_OUT_OF_MEMORY, "out of memory");
    wki_text_close(&p.text);
    return ini->status;
}

void wki_ini_free(wki_ini *ini)
{
    for (size_t s = 0; s < ini->count; s++) {
        for (size_t e = 0; e < ini->sections[s].count; e++)
            wki_buffer_free(&ini->sections[s].entries[e].value);
        free(ini->sections[s].entries);
    }
    free(ini->sections);
}

/* ---- Asking ---- */

wki_ini_section *wki_ini_section_of(const wki_ini *ini, const char *kind)
{
    for (size_t s = 0; s < ini->count; s++)
        if (strcmp(ini->sections[s].kind->name, kind) == 0)
            return &ini->sections[s];
    return NULL;
}

bool wki_ini_has(const wki_ini_section *section, const char *key)
{
    return find(section, key) != NULL;
}

const char *wki_ini_text(wki_ini *ini, wki_ini_section *section, const char *key)
{
    wki_ini_entry *entry = ini->status == WK_OK ? find(section, key) : NULL;
    if (!entry)
        return NULL;
    entry->used = true;
    char *text = entry->value.data;
    size_t length = strlen(text);
    if (length >= 2 && (*text == '"' || *text == '\'') && text[length - 1] == *text) {
        memmove(text, text + 1, length - 2);
        text[length - 2] = '\0';
    }
    if (*text)
        return text;
    wki_ini_fail(ini, section, key, "%s has no value", key);
    return NULL;
}

bool wki_ini_require(wki_ini *ini, const wki_ini_section *section, const char *key)
{
    if (find(section, key))
        return ini->status == WK_OK;
    return wki_ini_fail(ini, section, NULL, "[%s%s%s] needs %s", section->kind->name,
                        *section->name ? " " : "", section->name, key);
}

void wki_ini_at_most_one(wki_ini *ini, const wki_ini_section *section, const char *keys)
{
    const char *first = NULL;
    for (size_t i = 0; section && i < section->count; i++) {
        const char *key = section->entries[i].key;
        if (!has_word(keys, key))
            continue;
        if (first)
            wki_ini_fail(ini, section, key, "give %s or %s, not both", first, key);
        first = key;
    }
}

void wki_ini_refuse_unused(wki_ini *ini, const wki_ini_section *section, const char *what)
{
    for (size_t i = 0; section && i < section->count; i++)
        if (!section->entries[i].used)
            wki_ini_fail(ini, section, section->entries[i].key,
                         "%s does not apply to %s: remove it", section->entries[i].key, what);
}
