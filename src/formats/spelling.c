#include "formats/spelling.h"

#include "formats/encoding.h"
#include "warpkit/files.h"

#include <string.h>

enum { MOST_BYTES = 63 };

/* The restricted Damerau-Levenshtein distance, in three rows of its table. */
static size_t distance(const char *typed, const char *b, size_t length)
{
    size_t rows[3][MOST_BYTES + 1] = {{0}};
    size_t m = strnlen(typed, MOST_BYTES);
    size_t n = wki_min(length, MOST_BYTES);
    char a[MOST_BYTES] = "";
    for (size_t i = 0; i < m; i++)
        a[i] = wki_ascii_lower(typed[i]);
    for (size_t i = 0; i <= m; i++)
        for (size_t j = 0; j <= n; j++) {
            size_t *row = rows[i % 3];
            const size_t *above = rows[(i + 2) % 3];
            row[j] = i + j;
            if (i > 0 && j > 0)
                row[j] = wki_min(above[j - 1] + (a[i - 1] != b[j - 1]),
                                 wki_min(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = wki_min(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    bool held = wki_min(m, n) >= 3 && (memmem(a, m, b, n) || memmem(b, n, a, m));
    return held ? wki_min(rows[m % 3][n], 2) : rows[m % 3][n];
}

size_t wk_spelling_distance(const char *typed, const char *name)
{
    return typed && name ? distance(typed, name, strlen(name)) : SIZE_MAX;
}

const char *wki_nearest_word(const char *typed, const char *words, int *length)
{
    const char *best = "";
    size_t least = SIZE_MAX;
    *length = 0;
    for (size_t bytes = 0; *(words += strspn(words, ", ")); words += bytes) {
        bytes = strcspn(words, ", ");
        size_t apart = distance(typed, words, bytes);
        if (apart < least) {
            least = apart;
            best = words;
            *length = (int)bytes;
        }
    }
    return best;
}
