/* "Did you mean": the name that was probably meant by a mistyped one. */
#ifndef WKI_FORMATS_SPELLING_H
#define WKI_FORMATS_SPELLING_H

/* The nearest of the words, which spaces or commas part, by wk_spelling_distance. */
const char *wki_nearest_word(const char *typed, const char *words, int *length);

#endif
