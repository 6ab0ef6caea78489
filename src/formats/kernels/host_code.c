/* Launches, from the assembly of a source's host code. The host compiler does the evaluating, so
 * macros, templates, constexpr and dim3 mean what they do in the program, and a figure counts only
 * if it is proved constant.
 *
 * nvcc turns k<<<g, b, s>>>(x) into a call of __cudaPushCallConfiguration(g, b, s) and then one of
 * k(x). The probe defines the first as a line of assembly, whose operands are numbers where they
 * are constant. The launch belongs to the first kernel that is called after that mark. */
#include "formats/kernels/launches.h"

#include "core/memory.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define MARK "wki_launch "

const char wki_launch_probe[] =
    "#undef __global__\n"
    "#define __global__ __location__(global) __attribute__((noinline))\n"
    "#define WKI_PROBE extern \"C\" inline __attribute__((always_inline)) __host__ __device__\n"
    "WKI_PROBE unsigned __cudaPushCallConfiguration(dim3 g, dim3 b, size_t s, CUstream_st *) {\n"
    "    asm volatile(\".ascii \\\"" MARK "%0|%1|%2|\\\"\" :: \"g\"((size_t)g.x * g.y * g.z),\n"
    "                 \"g\"((size_t)b.x * b.y * b.z), \"g\"(s));\n"
    "    return 0;\n"
    "}\n"
    "#define WKI_CALL(k, g, b, s) \\\n"
    "    { __cudaPushCallConfiguration(g, b, s, 0); ((void (*)())k)(); return cudaSuccess; }\n"
    "WKI_PROBE cudaError_t cudaLaunchKernel(const void *k, dim3 g, dim3 b, void **, size_t s,\n"
    "                                       cudaStream_t) WKI_CALL(k, g, b, s)\n"
    "WKI_PROBE cudaError_t cudaLaunchCooperativeKernel(const void *k, dim3 g, dim3 b, void **,\n"
    "                                                  size_t s, cudaStream_t) WKI_CALL(k, g, b, "
    "s)\n"
    "#if CUDART_VERSION >= 11080\n"
    "WKI_PROBE cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *c, const void *k, void "
    "**)\n"
    "    WKI_CALL(k, c->gridDim, c->blockDim, c->dynamicSmemBytes)\n"
    "#endif\n";

/* No launch's arguments take as many calls and jumps. */
enum { LONGEST_WALK = 1000, NAME_BYTES = 8192 };

/* The lines that matter, in order. */
typedef struct {
    enum { AT_MARK, AT_KERNEL, AT_JUMP, AT_END } kind;
    const char *text;      /* a mark's operands, or a jump's label */
    const json_t *entries; /* of the kernel: one index for each architecture */
    const char *source;
    int line;
    bool is_marked;
} event;

typedef struct {
    wk_kernels *kernels;
    json_t *entries; /* by readable name, since the host mangles a static kernel's differently */
    json_t *labels;  /* the index of the event that follows each */
    json_t *files;   /* by their numbers in .loc */
    event *events;
    size_t count, room;
    const char *source;
    int line;
    bool failed;
} listing;

static void index_kernels(listing *l)
{
    for (size_t i = 0; i < l->kernels->count; i++) {
        char name[NAME_BYTES];
        wk_kernel_readable_name(l->kernels->entries[i].kernel.name, name, sizeof name);
        if (!json_object_get(l->entries, name))
            json_object_set_new_nocheck(l->entries, name, json_array());
        l->failed |=
            json_array_append_new(json_object_get(l->entries, name), json_integer((json_int_t)i));
    }
}

/* Copies the string at *at to *to, without its quotes and C's escapes. */
static void unquote(const char **at, char **to)
{
    const char *from = *at + 1;
    for (; *from && *from != '"'; from++) {
        if (from[0] == '\\' && strspn(from + 1, "01234567") >= 3) {
            *(*to)++ = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 | (from[3] - '0'));
            from += 3;
        } else {
            from += from[0] == '\\' && from[1];
            *(*to)++ = *from;
        }
    }
    *at = from + (*from != '\0');
}

/* .file NUMBER ["FOLDER"] "NAME". A launch is placed only by a whole path. */
static void read_file_directive(listing *l, char *rest)
{
    const char *number = strsep(&rest, " \t");
    const char *at = rest;
    char *to = rest;
    if (!rest || *at != '"')
        return;
    unquote(&at, &to);
    if (strncmp(at, " \"", 2) == 0) {
        *to++ = '/';
        to = at[2] == '/' ? rest : to;
        at++;
        unquote(&at, &to);
    }
    if (to > rest && *rest == '/')
        l->failed |= json_object_set_new_nocheck(l->files, number,
                                                 json_stringn_nocheck(rest, (size_t)(to - rest)));
}

/* A launch by one of CUDA's functions lies in the probe, and so has no place. */
static void read_place(listing *l, char *rest, const char *probe)
{
    const char *source = json_string_value(json_object_get(l->files, strsep(&rest, " \t")));
    l->source = source && rest && !strstr(source, probe) ? source : NULL;
    l->line = l->source ? (int)wki_min(strtoul(rest, NULL, 10), INT32_MAX) : 0;
}

static bool is_one_of(const char *word, const char *x86, const char *arm, const char *clang)
{
    return strcmp(word, x86) == 0 || strcmp(word, arm) == 0 || strcmp(word, clang) == 0;
}

static wk_status read_line(listing *l, char *line, const char *probe)
{
    char *rest = line + strspn(line, " \t");
    char *word = strsep(&rest, " \t");
    event e = {AT_END, rest, .source = l->source, .line = l->line};
    if (word == line && strchr(word, ':')) {
        *strchr(word, ':') = '\0';
        l->failed |=
            json_object_set_new_nocheck(l->labels, word, json_integer((json_int_t)l->count));
        return WK_OK;
    }
    if (rest && strcmp(word, ".file") == 0)
        read_file_directive(l, rest);
    if (rest && strcmp(word, ".loc") == 0)
        read_place(l, rest, probe);
    if (rest && strcmp(word, ".ascii") == 0 && strncmp(rest, "\"" MARK, 1 + strlen(MARK)) == 0) {
        e.text = rest + 1 + strlen(MARK);
        e.kind = AT_MARK;
    } else if (rest &&
               (is_one_of(word, "call", "bl", "callq") || is_one_of(word, "jmp", "b", "jmpq"))) {
        char name[NAME_BYTES];
        rest[strcspn(rest, "@ \t")] = '\0';
        wk_kernel_readable_name(rest, name, sizeof name);
        e.entries = json_object_get(l->entries, name);
        if (!e.entries && !is_one_of(word, "jmp", "b", "jmpq"))
            return WK_OK;
        e.kind = e.entries ? AT_KERNEL : AT_JUMP;
    } else if (!is_one_of(word, "ret", ".cfi_endproc", "retq")) {
        return WK_OK;
    }
    wk_status st =
        wki_make_room(l->kernels->ctx, (void **)&l->events, l->count, &l->room, sizeof e);
    if (st == WK_OK)
        l->events[l->count++] = e;
    return st;
}

/* Every path from a mark leads to its kernel, so conditional branches need not be taken. */
static event *kernel_after(const listing *l, size_t mark)
{
    size_t at = mark + 1;
    for (int step = 0; step < LONGEST_WALK && at < l->count && l->events[at].kind == AT_JUMP;
         step++) {
        const json_t *target = json_object_get(l->labels, l->events[at].text);
        at = target ? (size_t)json_integer_value(target) : l->count;
    }
    return at < l->count && l->events[at].kind == AT_KERNEL ? &l->events[at] : NULL;
}

/* The next of "$1|%rax|$0|", or -1 unless it is a number up to most. */
static int64_t next_operand(const char **at, int64_t most)
{
    const char *digits = *at + strspn(*at, "$#");
    size_t length = strspn(digits, "0123456789");
    *at += strcspn(*at, "|");
    *at += **at != '\0';
    int64_t value = length && length < 18 && digits[length] == '|' ? strtoll(digits, NULL, 10) : -1;
    return value <= most ? value : -1;
}

static wk_status add_launches(listing *l, const event *call, const char *operands)
{
    int64_t grid = next_operand(&operands, INT64_C(1) << 53);
    int64_t threads = next_operand(&operands, INT32_MAX);
    int64_t shared = next_operand(&operands, INT32_MAX);
    wk_kernel_launch launch = {
        .threads = threads > 0 ? (int)threads : 0,
        .dynamic_shared_bytes = (int)shared,
        .grid = grid > 0 ? grid : 0,
        .threads_from = threads > 0 ? WK_LAUNCH_SOURCE : WK_LAUNCH_UNKNOWN,
        .dynamic_shared_from = shared >= 0 ? WK_LAUNCH_SOURCE : WK_LAUNCH_UNKNOWN,
        .source = call->source,
        .source_line = call->line,
    };
    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < json_array_size(call->entries); i++) {
        json_int_t entry = json_integer_value(json_array_get(call->entries, i));
        st = wki_add_launch(l->kernels, &l->kernels->entries[entry].kernel, &launch);
    }
    return st;
}

wk_status wki_read_host_code(wk_kernels *kernels, char *assembly, const char *probe)
{
    listing l = {kernels, json_object(), json_object(), .files = json_object()};
    wk_status st = WK_OK;
    index_kernels(&l);
    for (char *line; st == WK_OK && (line = strsep(&assembly, "\n"));)
        st = read_line(&l, line, probe);
    if (st == WK_OK && l.failed)
        st = wki_fail(kernels->ctx, WK_OUT_OF_MEMORY, "out of host memory");
    for (size_t i = 0; st == WK_OK && i < l.count; i++) {
        event *call = l.events[i].kind == AT_MARK ? kernel_after(&l, i) : NULL;
        if (call) {
            call->is_marked = true;
            st = add_launches(&l, call, l.events[i].text);
        }
    }
    for (size_t i = 0; st == WK_OK && i < l.count; i++)
        if (l.events[i].kind == AT_KERNEL && !l.events[i].is_marked)
            st = add_launches(&l, &l.events[i], "");
    json_decref(l.entries);
    json_decref(l.labels);
    json_decref(l.files);
    free(l.events);
    return st;
}
