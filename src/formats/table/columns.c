#include "formats/table/columns.h"

#include <stdio.h>

#define NONE SIZE_MAX

/* A cell's characters, one at a time. */
typedef struct {
    wki_cell left;
    bool folds_case;
    int32_t ready[WKI_MOST_FOLDED];
    size_t next, count;
} characters;

/* -1 at the end. */
static int32_t take_character(characters *c)
{
    if (c->next < c->count)
        return c->ready[c->next++];
    if (c->left.length == 0)
        return -1;
    const char *end = c->left.at + c->left.length;
    uint32_t character = wki_take_character(&c->left.at, end);
    c->left.at += character == '"' && c->left.quoted && c->left.at < end;
    c->left.length = (size_t)(end - c->left.at);
    c->ready[0] = (int32_t)character;
    c->count = c->folds_case ? wki_fold_case(character, c->ready) : 1;
    c->next = 1;
    return c->ready[0];
}

static bool same_text(wki_cell a, wki_cell b, bool any_case)
{
    characters one = {.left = a, .folds_case = any_case};
    characters other = {.left = b, .folds_case = any_case};
    for (int32_t character = 0; character >= 0;)
        if ((character = take_character(&one)) != take_character(&other))
            return false;
    return true;
}

bool wki_same_name(wki_cell cell, wki_cell other)
{
    return same_text(wki_trim(cell), wki_trim(other), true);
}

typedef struct {
    size_t first, second; /* columns, or NONE */
} matches;

static matches find_name(const wki_dialect *d, const wki_sample_row *row, wki_cell name)
{
    matches exact = {NONE, NONE};
    matches loose = exact;
    const char *at = row ? row->at : NULL;
    for (size_t column = 0; at; column++) {
        wki_cell cell;
        at = wki_next_cell(d, at, row->at + row->length, &cell);
        /* NumPy and others begin a header with "# ". */
        bool marked = column == 0 && cell.length > 1 && *cell.at == '#';
        wki_cell unmarked = {cell.at + marked, cell.length - marked, cell.quoted, 0};
        /* The last name of a tool's header may be several words, as df's "Mounted on" is. */
        wki_cell rest = {.at = cell.at, .length = (size_t)(row->at + row->length - cell.at)};
        matches *list = same_text(cell, name, false) ? &exact : NULL;
        if (!list && (wki_same_name(cell, name) || (marked && wki_same_name(unmarked, name)) ||
                      (d->open_ended && wki_same_name(rest, name))))
            list = &loose;
        if (cell.stray)
            continue;
        if (list && list->second == NONE)
            *(list->first == NONE ? &list->first : &list->second) = column;
    }
    return exact.first != NONE ? exact : loose;
}

/* Takes :asc, :desc or a type off the end of name. */
static bool take_suffix(wki_cell *name, wki_key *key)
{
    const char *colon = memrchr(name->at, ':', name->length);
    if (!colon)
        return false;
    wki_cell word = {.at = colon + 1, .length = (size_t)(name->at + name->length - colon - 1)};
    if (same_text(word, (wki_cell){.at = "desc", .length = 4}, true))
        key->descending = true;
    else if (!same_text(word, (wki_cell){.at = "asc", .length = 3}, true) &&
             !wki_declare(word.at, word.length, &key->declared))
        return false;
    name->length -= word.length + 1;
    return true;
}

/* Takes suffixes off until what is left is a name in the row, or has none. */
static matches resolve(const wki_dialect *d, const wki_sample_row *row, const char *column,
                       wki_cell *name, wki_key *key)
{
    *name = (wki_cell){.at = column, .length = strlen(column)};
    matches found = find_name(d, row, *name);
    while (found.first == NONE && take_suffix(name, key))
        found = find_name(d, row, *name);
    return found;
}

/* The number that name is, or NONE. */
static size_t number_of(wki_cell name)
{
    size_t number = 0;
    for (size_t i = 0; i < name.length; i++) {
        if (name.at[i] < '0' || name.at[i] > '9' || i == 9)
            return NONE;
        number = 10 * number + (size_t)(name.at[i] - '0');
    }
    return name.length ? number : NONE;
}

static bool is_place(wki_cell name, size_t width)
{
    return number_of(name) - 1 < width;
}

int wki_names_in_row(const wki_sample *s, const wki_sample_row *row, bool places_too)
{
    int count = 0;
    for (int i = 0; i < s->input->column_count; i++) {
        wki_cell name;
        matches found = resolve(&s->dialect, row, s->input->columns[i], &name, &(wki_key){0});
        count += found.first != NONE && (places_too || !is_place(name, s->width));
    }
    return count;
}

int wki_names_wanted(const wk_input *input, size_t width)
{
    int count = 0;
    for (int i = 0; i < input->column_count; i++) {
        wki_cell name;
        resolve(NULL, NULL, input->columns[i], &name, &(wki_key){0});
        count += !is_place(name, width);
    }
    return count;
}

/* The end of a message: what there is to choose from. */
typedef struct {
    char text[560];
} listing;

static listing list_columns(const wki_table *table, const wki_sample_row *header)
{
    listing list;
    size_t used = (size_t)snprintf(
        list.text, sizeof list.text,
        header ? "Its %zu column%s " : "It has %zu column%s and no header, so count from 1",
        table->width, table->width == 1 ? (header ? " is" : "") : (header ? "s are" : "s"));
    for (const char *at = header ? header->at : NULL; at;) {
        wki_cell cell;
        at = wki_next_cell(&table->dialect, at, header->at + header->length, &cell);
        bool full = used + sizeof(wki_excerpt) + sizeof "\"\", ..." > sizeof list.text;
        if (full) {
            memcpy(list.text + used, "...", sizeof "...");
            break;
        }
        used += (size_t)sprintf(list.text + used, "\"%s\"%s",
                                wki_excerpt_of(cell.at, cell.length).text, at ? ", " : "");
    }
    return list;
}

static bool takes_sort_keys(const wk_input *input)
{
    return input->column_option && strcmp(input->column_option, "--by") == 0;
}

/* Spellings of keys that other programs take. */
static const char *slip_in(const wk_input *input, wki_cell name)
{
    if (number_of(name) == 0)
        return " (they count from 1)";
    if (!takes_sort_keys(input) || name.length == 0)
        return "";
    if (memchr(name.at, ',', name.length))
        return " (give --by once for each key)";
    if (name.at[0] == '-' || memchr(name.at, ':', name.length))
        return " (a name may end in :desc, :asc, :text, :natural, :number or :date)";
    return "";
}

static wk_status find_key(const wki_sample *s, const wki_sample_row *header, const char *file,
                          const char *column, const wki_table *table, wki_key *key)
{
    wk_context *ctx = s->input->ctx;
    wki_cell name;
    matches found = resolve(&table->dialect, header, column, &name, key);
    key->name = wki_excerpt_of(name.at, name.length);
    if (key->declared.has_type && (WKI_HALF_TYPES & WKI_TYPE_BIT(key->declared.type)))
        return wki_fail(ctx, WK_BAD_ARGUMENT, "text is not read as half floats: say f32");
    if (found.second != NONE && !is_place(name, table->width))
        return wki_fail(ctx, WK_BAD_INPUT,
                        "%s: columns %zu and %zu are both named \"%s\": choose one by its number",
                        file, found.first + 1, found.second + 1, key->name.text);
    key->column = found.second == NONE ? found.first : NONE;
    key->runs_to_end = table->dialect.open_ended && memchr(name.at, ' ', name.length);
    key->column += key->column != NONE && table->has_row_names;
    if (key->column == NONE && is_place(name, s->input->ragged ? WKI_MOST_COLUMNS : table->width))
        key->column = number_of(name) - 1;
    if (key->column == NONE)
        return wki_fail(ctx, WK_BAD_INPUT, "%s has no column \"%s\"%s. %s%s", file, key->name.text,
                        slip_in(s->input, name), list_columns(table, header).text,
                        table->width == 1 ? "; if it has more, give the --delimiter" : "");
    return WK_OK;
}

wk_status wki_find_keys(const wki_sample *s, const wki_sample_row *header, const char *file,
                        wki_table *table)
{
    const wk_input *input = s->input;
    if (input->column_count == 0 && table->width > 1)
        return wki_fail(input->ctx, WK_BAD_ARGUMENT, "%s is a table: choose a column with %s%s. %s",
                        file, input->column_option,
                        takes_sort_keys(input) ? ", or take whole lines with --input-format text"
                                               : "",
                        list_columns(table, header).text);
    wk_status st = WK_OK;
    table->key_count = input->column_count ? input->column_count : 1;
    for (int i = 0; i < table->key_count && st == WK_OK; i++) {
        table->keys[i] = (wki_key){.declared = input->declared};
        if (input->column_count)
            st = find_key(s, header, file, input->columns[i], table, &table->keys[i]);
    }
    return st;
}
