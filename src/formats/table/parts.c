/* Which parts the keys of a row become. */
#include "formats/table/keys.h"

static int add_part(wki_keys *keys, bool is_text, bool descending, const uint8_t *ranks)
{
    keys->parts[keys->part_count] = (wki_key_column){NULL, is_text, descending, ranks};
    return keys->part_count++;
}

static bool is_descending(const wki_keys *keys, const wki_key *key)
{
    if (keys->table->dialect.verbatim)
        return key->gnu.has_options ? key->gnu.reverse : keys->reverse;
    return key->descending != keys->reverse;
}

static void plan_key(wki_keys *keys, int k)
{
    const wki_key *key = &keys->table->keys[k];
    const wki_reading *reading = &keys->readings[k];
    bool descending = is_descending(keys, key);
    char order = key->gnu.order;
    bool is_text = reading->kind == WKI_WORDS && order != 'g' && order != 'M';
    const uint8_t *ranks = reading->windows && !keys->table->dialect.verbatim ? wki_windows_ranks()
                           : key->gnu.folds && !order ? wki_gnu_folded_ranks()
                                                      : NULL;
    keys->first_part[k] = keys->part_count;
    if (key->declared.natural || order == 'g' || order == 'h')
        add_part(keys, is_text, descending, NULL);
    add_part(keys, is_text, descending, ranks);
    if (reading->remainder)
        add_part(keys, reading->remainder == WKI_REMAINDER_TEXT, descending, NULL);
}

static void plan_ties(wki_keys *keys, int key_count)
{
    const wk_input *in = keys->input;
    const wki_table *table = keys->table;
    if (table->dialect.verbatim) {
        if (!keys->unique && !in->gnu.stable && !wki_is_whole_line(&table->keys[0].gnu))
            keys->line_part = add_part(keys, true, keys->reverse, NULL);
        keys->key_parts = keys->part_count;
        return;
    }
    if (!keys->unique || (!table->is_table && keys->readings[0].kind == WKI_WORDS))
        return;
    if (in->column_count == 0 && !in->declared.kind)
        keys->line_part = add_part(keys, true, false, NULL);
    for (int k = 0; k < key_count && !keys->line_part; k++)
        if (keys->readings[k].has_missing)
            keys->spelling_part[k] = add_part(keys, true, false, NULL);
}

void wki_plan_parts(wki_keys *keys)
{
    const wki_key *list = keys->table->keys;
    int key_count = keys->table->key_count - keys->has_operand;
    keys->part_count = keys->line_part = 0;
    memset(keys->spelling_part, 0, sizeof keys->spelling_part);
    for (int k = 0; k < key_count; k++)
        plan_key(keys, k);
    keys->key_parts = keys->part_count;
    plan_ties(keys, key_count);
    if (keys->has_operand)
        keys->first_part[key_count] = add_part(keys, false, false, NULL);

    for (int k = 0; k < keys->table->key_count; k++) {
        int at = k;
        for (; at > 0 && list[keys->by_column[at - 1]].column > list[k].column; at--)
            keys->by_column[at] = keys->by_column[at - 1];
        keys->by_column[at] = k;
    }
}

size_t wki_key_bytes(const wki_keys *keys)
{
    const wki_table *table = keys->table;
    size_t bytes = table->dialect.verbatim ? sizeof(uint64_t) : 0;
    for (int k = 0; k < table->key_count; k++) {
        const wki_key *key = &table->keys[k];
        bytes += sizeof(uint64_t) * (2 + (size_t)(keys->unique || key->gnu.order == 'h'));
        if (wki_is_rewritten(key))
            bytes += 2 * table->usual_row_bytes;
        else if (key->has_long_numbers)
            bytes += table->usual_row_bytes + 16;
    }
    return bytes;
}
