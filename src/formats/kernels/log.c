/* The reports of ptxas, nvlink and cuobjdump, anywhere in a build log. Each names a kernel on one
 * line and gives its figures on a later one. Build tools put prefixes and colours around the lines,
 * and forums and editors change their spaces and quotes, so a line is made plain and then searched
 * for its key phrase. */
#include "formats/kernels/reader.h"

#include "core/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Longer lines are cut: no tool writes one that matters. */
enum { LINE_BYTES = 1 << 20 };

/* MSBuild mixes the output of its projects, and marks each line with "3>". */
enum { STREAMS = 64 };

typedef struct {
    wk_kernel kernel; /* its name is owned here, and is NULL while none awaits its figures */
    bool from_ptxas;  /* so it is a kernel for certain, where nvlink's might be a function */
    bool owns_frame;  /* the next stack frame line is its own, and not a device function's */
} pending_kernel;

typedef struct {
    wki_kernel_reader *reader;
    int line;
    pending_kernel streams[STREAMS];
    int abandoned_line; /* of a kernel that another followed before its figures came */
    wki_arch dump_arch;
} log_reader;

/* ---- Pieces of a line ---- */

static const char *after(const char *line, const char *phrase)
{
    const char *found = strstr(line, phrase);
    return found ? found + strlen(phrase) : NULL;
}

static bool begins(const char *text, const char *word)
{
    return strncmp(text, word, strlen(word)) == 0;
}

/* Reads "12" or "8+16"; false if there is no number, or too large a one. */
static bool read_sum(const char **at, int *sum)
{
    int64_t total = 0;
    for (;; ++*at) {
        char *end = NULL;
        if (!isdigit((unsigned char)**at))
            return false;
        total += (int64_t)wki_min(strtoull(*at, &end, 10), UINT32_MAX);
        *at = end;
        if (total > INT32_MAX)
            return false;
        if (**at != '+')
            break;
    }
    *sum = (int)total;
    return true;
}

static bool read_arch(const char *text, wki_arch *arch)
{
    size_t length = 0;
    while (text && (isalnum((unsigned char)text[length]) || text[length] == '_'))
        length++;
    return text && wki_parse_arch(text, length, arch);
}

static wk_status unreadable(log_reader *log, const char *text)
{
    return wki_fail(log->reader->ctx, WK_BAD_INPUT,
                    "%s, line %d: cannot read \"%.60s\"; the line seems cut short or rewrapped, so "
                    "save the compiler's output as it comes",
                    log->reader->name, log->line, text);
}

/* Reads a list such as "8 registers, used 1 barriers, 8+16 bytes smem". */
static wk_status read_figures(log_reader *log, const char *list, wk_kernel *kernel)
{
    const struct {
        const char *unit;
        int *figure;
    } UNITS[] = {
        {"register", &kernel->registers},
        {"barrier", &kernel->barriers},
        {"bytes smem", &kernel->shared_bytes},
        {"bytes stack frame", &kernel->stack_bytes},
        {"bytes cumulative stack", &kernel->stack_bytes},
        {"stack", &kernel->stack_bytes},
        {"bytes spill stores", &kernel->spill_store_bytes},
        {"bytes spill loads", &kernel->spill_load_bytes},
    };
    for (const char *item = list; item; item = after(item, ",")) {
        item += *item == ' ';
        const char *at = begins(item, "used ") ? item + strlen("used ") : item;
        int value = 0;
        if (*at && !isdigit((unsigned char)*at) && !begins("used", at))
            continue;
        if (!read_sum(&at, &value) || *at++ != ' ')
            return unreadable(log, list);
        for (size_t i = 0; i < WKI_COUNT_OF(UNITS); i++) {
            if (begins(at, UNITS[i].unit))
                *UNITS[i].figure = value;
            else if (begins(UNITS[i].unit, at))
                return unreadable(log, list);
        }
    }
    return WK_OK;
}

/* ---- A kernel's name, then its figures ---- */

static void forget(pending_kernel *pending)
{
    free((char *)pending->kernel.name);
    *pending = (pending_kernel){0};
}

static wk_status abandon(log_reader *log, pending_kernel *pending)
{
    wk_status st = WK_OK;
    if (pending->from_ptxas) {
        log->abandoned_line = pending->kernel.log_line;
        st = wki_kernels_note(log->reader->ctx, log->reader->kernels,
                              "%s, line %d: the log has no figures for %.200s; it failed to "
                              "compile, or the log is cut short",
                              log->reader->name, pending->kernel.log_line, pending->kernel.name);
    }
    forget(pending);
    return st;
}

static wk_status expect(log_reader *log, pending_kernel *pending, const char *name, size_t length)
{
    char *copy = NULL;
    wk_status st = abandon(log, pending);
    if (st == WK_OK)
        st = wki_resize_array(log->reader->ctx, length + 1, 1, (void **)&copy);
    if (st != WK_OK)
        return st;
    copy[length] = '\0';
    pending->kernel = wki_blank_kernel(memcpy(copy, name, length));
    pending->kernel.log_line = log->line;
    pending->owns_frame = true;
    return WK_OK;
}

static wk_status complete(log_reader *log, pending_kernel *pending, wki_stage stage,
                          const wki_arch *arch)
{
    wk_kernel *kernel = NULL;
    const char *name = pending->kernel.name;
    wk_status st =
        wki_kernels_add(log->reader->ctx, log->reader->kernels, name, strlen(name), stage, &kernel);
    if (st == WK_OK) {
        name = kernel->name;
        *kernel = pending->kernel;
        kernel->name = name;
        kernel->shared_may_include_reserve = stage == WKI_FROM_LINKER;
        if (arch && arch->number)
            wki_kernel_set_arch(kernel, *arch);
    }
    forget(pending);
    return st;
}

/* "Compiling entry function 'NAME' for 'sm_90'"; the oldest compilers give no architecture. */
static wk_status on_entry(log_reader *log, pending_kernel *pending, const char *rest)
{
    const char *name = rest + (*rest == '\'');
    const char *end = strstr(name, "' for '");
    wki_arch arch = {0};
    if (end ? !read_arch(end + strlen("' for '"), &arch) : !(end = strrchr(name, '\'')))
        return unreadable(log, rest);
    wk_status st = expect(log, pending, name, (size_t)(end - name));
    pending->from_ptxas = st == WK_OK;
    if (arch.number)
        wki_kernel_set_arch(&pending->kernel, arch);
    return st;
}

/* "Function properties for NAME" from ptxas, and "... for 'NAME':" from nvlink. */
static wk_status on_properties(log_reader *log, pending_kernel *pending, const char *rest)
{
    const char *end = strrchr(rest, '\'');
    if (*rest == '\'' && end > rest)
        return expect(log, pending, rest + 1, (size_t)(end - rest - 1));
    if (!pending->from_ptxas)
        return expect(log, pending, rest, strlen(rest));
    pending->owns_frame = strcmp(rest, pending->kernel.name) == 0;
    return WK_OK;
}

static wk_status on_frame(log_reader *log, pending_kernel *pending, const char *line,
                          const char *phrase)
{
    while (phrase > line && isdigit((unsigned char)phrase[-1]))
        phrase--;
    bool owned = pending->owns_frame;
    pending->owns_frame = false;
    return owned ? read_figures(log, phrase, &pending->kernel) : WK_OK;
}

static wk_status on_usage(log_reader *log, pending_kernel *pending, const char *list,
                          wki_stage stage)
{
    static const char NO_NAME[] = "(unnamed)";
    if (!pending->from_ptxas && stage == WKI_FROM_PTXAS && log->abandoned_line)
        return wki_fail(log->reader->ctx, WK_BAD_INPUT,
                        "%s, lines %d to %d: the output of several compilers is mixed, so figures "
                        "cannot be matched to kernels; build with -j1 or make --output-sync, or "
                        "give the binary instead",
                        log->reader->name, log->abandoned_line, log->line);
    wk_status st = pending->kernel.name ? WK_OK : expect(log, pending, NO_NAME, strlen(NO_NAME));
    if (st == WK_OK)
        st = read_figures(log, list, &pending->kernel);
    wki_arch arch = {0};
    const char *target = after(list, "(target: ");
    if (st == WK_OK && target && !read_arch(target, &arch))
        st = unreadable(log, list);
    return st == WK_OK ? complete(log, pending, stage, &arch) : st;
}

/* "REG:24 STACK:8 SHARED:0 ... CONSTANT[0]:472". Only kernels have parameters in CONSTANT[0]. */
static wk_status on_dump(log_reader *log, pending_kernel *pending, const char *list)
{
    wk_kernel *kernel = &pending->kernel;
    const char *registers = after(list, "REG:");
    const char *stack = after(list, "STACK:");
    const char *shared = after(list, "SHARED:");
    if (!shared || !read_sum(&registers, &kernel->registers) ||
        !read_sum(&shared, &kernel->shared_bytes) || *shared != ' ')
        return unreadable(log, list);
    if (stack)
        read_sum(&stack, &kernel->stack_bytes);
    if (strstr(list, "CONSTANT[0]:") || !strstr(list, "TEXTURE:"))
        return complete(log, pending, WKI_FROM_LINKER, &log->dump_arch);
    forget(pending);
    return WK_OK;
}

/* The list after "Used " or "used ", if it begins with a number of registers. */
static const char *usage_list(const char *line, const char *word)
{
    const char *list = after(line, word);
    size_t digits = list ? strspn(list, "0123456789") : 0;
    return digits && begins(list + digits, " register") ? list : NULL;
}

static wk_status read_line(log_reader *log, const char *line, size_t length)
{
    char *end = NULL;
    size_t stream = strtoul(line, &end, 10) % STREAMS;
    pending_kernel *pending = &log->streams[*end == '>' ? stream : 0];
    const char *rest = NULL;
    if ((rest = after(line, "Compiling entry function ")))
        return on_entry(log, pending, rest);
    if ((rest = after(line, "Function properties for ")))
        return on_properties(log, pending, rest);
    if ((rest = usage_list(line, "Used ")))
        return on_usage(log, pending, rest, WKI_FROM_PTXAS);
    if ((rest = usage_list(line, "used ")) && strstr(line, "nvlink"))
        return on_usage(log, pending, rest, WKI_FROM_LINKER);
    if ((rest = strstr(line, " bytes stack frame")))
        return on_frame(log, pending, line, rest);
    if ((rest = strstr(line, "REG:")) && pending->kernel.name && !pending->from_ptxas)
        return on_dump(log, pending, rest);
    if ((rest = after(line, "Function ")) && line[length - 1] == ':' && !pending->from_ptxas)
        return expect(log, pending, rest, (size_t)(line + length - 1 - rest));
    if ((rest = after(line, "arch = ")) && !read_arch(rest, &log->dump_arch))
        log->dump_arch = (wki_arch){0};
    log->reader->ptx_files += strstr(line, "Fatbin ptx code") || begins(line, ".target sm_");
    log->reader->source_lines += strstr(line, "__global__") != NULL;
    return WK_OK;
}

/* ---- Bytes to plain lines ---- */

/* The length of what stands at text for the plain character *plain; 0 there means nothing. */
static size_t plain_form(const char *text, char *plain)
{
    static const struct {
        const char *fancy;
        char plain;
    } FORMS[] = {{"\u00A0", ' '},  {"\u202F", ' '},  {"\u2009", ' '},
                 {"\u2018", '\''}, {"\u2019", '\''}, {"\u201C", '\''},
                 {"\u201D", '\''}, {"\uFEFF", '\0'}, {"\u200B", '\0'}};
    *plain = *text;
    if (text[0] == '\033' && text[1] == '[') {
        size_t length = 2 + strspn(text + 2, "0123456789;?");
        *plain = '\0';
        return length + (text[length] != '\0');
    }
    if (*text == '\t')
        *plain = ' ';
    if ((unsigned char)*text < 0x80)
        return 1;
    for (size_t i = 0; i < WKI_COUNT_OF(FORMS); i++) {
        if (begins(text, FORMS[i].fancy)) {
            *plain = FORMS[i].plain;
            return strlen(FORMS[i].fancy);
        }
    }
    /* Any other UTF-8 stays as it is; a lone byte may be a quote or a space of Windows-1252. */
    if (*text == '\x91' || *text == '\x92')
        *plain = '\'';
    if (*text == '\xA0')
        *plain = ' ';
    return 1;
}

static wk_status end_line(log_reader *log, char *line, size_t length)
{
    line[length] = '\0';
    size_t used = 0;
    for (size_t at = 0; at < length;) {
        char plain = '\0';
        size_t taken = plain_form(line + at, &plain);
        if (plain && (plain != ' ' || (used && line[used - 1] != ' ')))
            line[used++] = plain;
        bool is_lead = taken == 1 && (unsigned char)plain >= 0xC2;
        for (at += taken; is_lead && (line[at] & 0xC0) == 0x80; at++)
            line[used++] = line[at];
    }
    used -= used && line[used - 1] == ' ';
    line[used] = '\0';
    log->line += log->line < INT32_MAX;
    return used ? read_line(log, line, used) : WK_OK;
}

static wk_status read_lines(log_reader *log, wki_source *text, char *line)
{
    const char *chunk = NULL;
    size_t count = 0;
    size_t length = 0;
    char previous = '\0';
    wk_status st = WK_OK;
    while (st == WK_OK && (st = wki_source_peek(text, WKI_CHUNK_BYTES, &chunk, &count)) == WK_OK &&
           count) {
        for (size_t i = 0; st == WK_OK && i < count; i++) {
            char c = chunk[i];
            if (c == '\r' || (c == '\n' && previous != '\r'))
                st = end_line(log, line, length);
            line[length] = c;
            length = c == '\r' || c == '\n' ? 0 : wki_min(length + (c != '\0'), LINE_BYTES);
            previous = c;
        }
        wki_source_skip(text, count);
    }
    return st == WK_OK ? end_line(log, line, length) : st;
}

wk_status wki_read_log(wki_kernel_reader *reader, wki_source *text)
{
    log_reader log = {.reader = reader};
    char *buffer = NULL;
    wk_status st = wki_resize_array(reader->ctx, LINE_BYTES + 1, 1, (void **)&buffer);
    if (st == WK_OK)
        st = read_lines(&log, text, buffer);
    for (size_t i = 0; i < STREAMS; i++) {
        if (st == WK_OK)
            st = abandon(&log, &log.streams[i]);
        forget(&log.streams[i]);
    }
    free(buffer);
    return st;
}
