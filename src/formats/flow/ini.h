/* A case file as sections of keys, and their values as numbers, times and words.
 *
 * The first fault sticks in status, and every later call does nothing and gives false. So a reader
 * asks for one key after another, and looks at the status where it needs the values. */
#ifndef WKI_FORMATS_FLOW_INI_H
#define WKI_FORMATS_FLOW_INI_H

#include "core/string_list.h"
#include "formats/flow/text.h"
#include "formats/spelling.h"

/* A kind of section. A table of them ends with a NULL name. */
typedef struct {
    const char *name;
    const char *keys; /* parted by spaces; NULL allows any */
    bool named;       /* it may come several times, as [kind NAME] */
} wki_ini_kind;

enum { WKI_INI_NAME_BYTES = 48 };

typedef struct {
    char key[WKI_INI_NAME_BYTES];
    wki_buffer value; /* ends with a zero */
    size_t line;
    bool used;
} wki_ini_entry;

typedef struct {
    const wki_ini_kind *kind;
    char name[WKI_INI_NAME_BYTES];
    size_t line;
    wki_ini_entry *entries;
    size_t count, room;
} wki_ini_section;

typedef struct {
    wk_context *ctx;
    const char *name;
    wk_status status;
    bool si; /* numbers may be followed by a unit */
    wki_ini_section *sections;
    size_t count, room;
} wki_ini;

/* Refuses unknown sections and keys, naming the nearest. Free it after a failure too. */
wk_status wki_ini_read(wk_context *ctx, const wki_origin *origin, const wki_ini_kind *kinds,
                       wki_ini *ini);
void wki_ini_free(wki_ini *ini);

/* The first of that kind, or NULL. Every call here takes NULL for a section without keys. */
wki_ini_section *wki_ini_section_of(const wki_ini *ini, const char *kind);

/* Marks the key as used, and gives its value or NULL. */
const char *wki_ini_text(wki_ini *ini, wki_ini_section *section, const char *key);
bool wki_ini_has(const wki_ini_section *section, const char *key);

/* Fails at the key's line, or at the section's if key is NULL or absent. Gives false. */
bool wki_ini_fail(wki_ini *ini, const wki_ini_section *section, const char *key, const char *format,
                  ...) __attribute__((format(printf, 4, 5)));

/* Takes on the result of another call, and puts the line before its message. True for WK_OK. */
bool wki_ini_check(wki_ini *ini, const wki_ini_section *section, const char *key, wk_status status);

/* Fail if the section lacks the key; if it has more than one of the keys, parted by spaces; and if
 * it has a key that was not used, which then does not apply to what. */
bool wki_ini_require(wki_ini *ini, const wki_ini_section *section, const char *key);
void wki_ini_at_most_one(wki_ini *ini, const wki_ini_section *section, const char *keys);
void wki_ini_refuse_unused(wki_ini *ini, const wki_ini_section *section, const char *what);

/* ---- Values; in ini_values.c. Each gives false, and leaves the result, if the key is absent. */

typedef enum {
    WKI_PURE,
    WKI_LENGTH,
    WKI_AREA,
    WKI_TIME,
    WKI_SPEED,
    WKI_ACCELERATION,
    WKI_DENSITY,
    WKI_PRESSURE,
    WKI_VISCOSITY,
    WKI_DYNAMIC_VISCOSITY,
    WKI_SPIN,
    WKI_FLOW_RATE,
    WKI_FLAT_FLOW_RATE,
    WKI_ANGLE
} wki_quantity;

/* The factor of a unit, or 0. */
double wki_unit_factor(wki_span text, wki_quantity quantity);

/* From least to most numbers; gives how many. */
size_t wki_ini_numbers(wki_ini *ini, wki_ini_section *section, const char *key,
                       wki_quantity quantity, size_t least, size_t most, double *values);
bool wki_ini_positive(wki_ini *ini, wki_ini_section *section, const char *key,
                      wki_quantity quantity, double *value);
bool wki_ini_whole(wki_ini *ini, wki_ini_section *section, const char *key, uint64_t least,
                   uint64_t most, uint64_t *value);

/* A time, or a number with "steps" after it, as whole steps of time_step. */
bool wki_ini_steps(wki_ini *ini, wki_ini_section *section, const char *key, double time_step,
                   uint64_t *steps);

/* The index of the value among the choices, which are parted by spaces; and a bit for each. */
bool wki_ini_choice(wki_ini *ini, wki_ini_section *section, const char *key, const char *choices,
                    int *index);
bool wki_ini_choices(wki_ini *ini, wki_ini_section *section, const char *key, const char *choices,
                     unsigned *bits);
bool wki_ini_flag(wki_ini *ini, wki_ini_section *section, const char *key, bool *flag);

#endif
