/* Which kernels of a PTX module use dynamic shared memory: those that name an unsized
 * ".extern .shared" array, or name a function or a table of functions that does. */
#include "formats/kernels/reader.h"

#include <jansson.h>
#include <string.h>

typedef struct {
    const char *text;
    size_t length; /* 0 at the end */
} token;

static bool in_name(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$';
}

/* A name, a directive or an opcode with its dots, a register, or else one character. */
static token next_token(const char **at)
{
    const char *text = *at;
    while ((*text > 0 && *text <= ' ') || *text == '"' || (text[0] == '/' && text[1] == '/'))
        text += *text <= ' ' ? 1 : strcspn(text, "\n");
    const char *end = text + (*text != '\0');
    if (in_name(*text) || *text == '.' || *text == '%')
        while (in_name(*end) || *end == '.')
            end++;
    *at = end;
    return (token){text, (size_t)(end - text)};
}

static bool is(token t, const char *text)
{
    return t.length == strlen(text) && memcmp(t.text, text, t.length) == 0;
}

typedef struct {
    json_t *users;   /* as keys: the arrays, and the functions and tables that lead to one */
    json_t *kernels; /* each kernel's name, and whether it uses one */
    bool has_grown;  /* by a function or a table, which something earlier may name */
    bool failed;
} module;

static void set(module *m, json_t *object, token name, bool value)
{
    m->failed |= json_object_setn_new_nocheck(object, name.text, name.length, json_boolean(value));
}

/* Reads to the end of the body that has just been opened; true if it names a user. */
static bool read_body(const module *m, const char **at)
{
    bool uses = false;
    for (size_t depth = 1; depth;) {
        if (uses || json_object_size(m->users) == 0)
            *at += strcspn(*at, "{}\"/");
        token t = next_token(at);
        if (t.length == 0)
            break;
        if (*t.text == '{' || *t.text == '}')
            depth = *t.text == '{' ? depth + 1 : depth - 1;
        else if (!uses && in_name(*t.text) && !memchr(t.text, '.', t.length))
            uses = json_object_getn(m->users, t.text, t.length) != NULL;
    }
    return uses;
}

static void read_module(module *m, const char *at)
{
    token name = {0};
    bool is_shared = false;
    bool is_kernel = false;
    int depth = 0; /* of parentheses, which hold parameters */
    for (token t; (t = next_token(&at)).length;) {
        depth += (*t.text == '(') - (*t.text == ')');
        if (is(t, ".entry") || is(t, ".func") || is(t, ".global") || is(t, ".const") ||
            is(t, ".shared") || is(t, ".section")) {
            if (depth == 0) {
                name = (token){0};
                is_kernel = is(t, ".entry");
                is_shared = is(t, ".shared");
            }
        } else if (depth == 0 && !name.length && in_name(*t.text) &&
                   !(*t.text >= '0' && *t.text <= '9')) {
            name = t;
            if (is_shared && strncmp(at, "[]", 2) == 0)
                set(m, m->users, name, true);
        } else if (*t.text == '{') {
            bool uses = read_body(m, &at);
            m->has_grown |= name.length && uses && !is_kernel &&
                            !json_object_getn(m->users, name.text, name.length);
            if (name.length && (is_kernel || uses))
                set(m, is_kernel ? m->kernels : m->users, name, uses);
            name = (token){0};
        }
    }
}

wk_status wki_read_ptx(wki_kernel_reader *reader, const char *text, size_t first_entry)
{
    /* A function may be defined after its callers. Past this depth of that, nothing is concluded.
     */
    enum { MOST_PASSES = 16 };
    module m = {json_object(), json_object(), false, false};
    bool settled = false;
    for (int pass = 0; m.users && m.kernels && !settled && pass < MOST_PASSES; pass++) {
        m.has_grown = false;
        read_module(&m, text);
        settled = !m.has_grown;
    }
    for (size_t i = first_entry; settled && !m.failed && i < reader->kernels->count; i++) {
        wk_kernel *kernel = &reader->kernels->entries[i].kernel;
        const json_t *uses = json_object_get(m.kernels, kernel->name);
        if (uses && kernel->dynamic_shared != WK_DYNAMIC_USED)
            kernel->dynamic_shared = json_is_true(uses) ? WK_DYNAMIC_USED : WK_DYNAMIC_NONE;
    }
    m.failed |= !m.users || !m.kernels;
    json_decref(m.users);
    json_decref(m.kernels);
    return m.failed ? wki_fail(reader->ctx, WK_OUT_OF_MEMORY, "out of host memory") : WK_OK;
}
