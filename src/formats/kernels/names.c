/* Readable names, from GCC's demangler. Its callback form is used since it allocates nothing and
 * can be left at any point: a short mangled name can stand for gigabytes of text. */
#include "core/portable.h"
#include "warpkit/kernels.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* The demangler takes about 100 bytes of stack for each character. Template libraries pass its own
 * limit of 1024 characters all the time, and this one rarely. */
enum { LONGEST_MANGLED = 4096 };

typedef struct {
    char *text;
    size_t used, size;
    jmp_buf full;
} sink;

/* False if the piece had to be cut. */
static bool append(sink *out, const char *piece, size_t length)
{
    size_t taken = wki_min(length, out->size - 1 - out->used);
    memcpy(out->text + out->used, piece, taken);
    out->used += taken;
    out->text[out->used] = '\0';
    if (taken < length && out->used >= 3)
        memset(out->text + out->used - 3, '.', 3);
    return taken == length;
}

static void receive(const char *piece, size_t length, void *user)
{
    sink *out = user;
    if (!append(out, piece, length))
        longjmp(out->full, 1);
}

static bool demangle(const char *mangled, sink *out)
{
    if (setjmp(out->full))
        return true;
    return cplus_demangle_v3_callback(
        mangled, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT, receive, out);
}

/* Under -rdc, nvcc renames a static kernel to __nv_static_N_<N characters>_<mangled name>. */
static const char *without_static_prefix(const char *name)
{
    static const char PREFIX[] = "__nv_static_";
    if (strncmp(name, PREFIX, sizeof PREFIX - 1) != 0)
        return name;
    char *end = NULL;
    size_t skipped = strtoul(name + sizeof PREFIX - 1, &end, 10);
    return skipped < strlen(end) && strlen(end) - skipped > 2 ? end + skipped + 2 : name;
}

void wk_kernel_readable_name(const char *name, char *readable, size_t size)
{
    if (!readable || size == 0)
        return;
    readable[0] = '\0';
    if (!name)
        return;
    sink out = {.text = readable, .size = size};
    const char *symbol = without_static_prefix(name);
    size_t length = strlen(symbol);

    /* Markdown eats the underscore of a name that is pasted into a forum. */
    char mangled[LONGEST_MANGLED + 2] = "_";
    if (length <= LONGEST_MANGLED) {
        memcpy(mangled + (symbol[0] == 'Z'), symbol, length + 1);
        if (strncmp(mangled, "_Z", 2) == 0 && demangle(mangled, &out))
            return;
    }
    out.used = 0;
    append(&out, name, strlen(name));
}
