/* nvcc runs its steps through a shell, with the values of flags between double quotes, and several
 * of its flags name programs. So a flag from a project's files is kept only if it is in the table
 * below and its value has no character that a shell or nvcc would act on. */
#include "jobs/kernels/flags.h"

#include "formats/kernels/reader.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    SWITCH,
    WORD,
    PATHS,
    MACRO,
    TARGETS,
    PTXAS_FLAGS,
    OPTION_FILES,
    NEEDS_TRUST,  /* has a value, and no effect on device code worth a note */
    DROPPED,      /* steers the output, which is ours to choose */
    DROPPED_VALUE /* the same, with a value */
} flag_kind;

typedef struct {
    const char *brief, *full;
    flag_kind kind;
} known_flag;

static const known_flag KNOWN[] = {
    {"-I", "--include-path", PATHS},
    {"-isystem", "--system-include", PATHS},
    {"-include", "--pre-include", PATHS},
    {"-D", "--define-macro", MACRO},
    {"-U", "--undefine-macro", WORD},
    {"-O", "--optimize", WORD},
    {"-std", "--std", WORD},
    {"-maxrregcount", "--maxrregcount", WORD},
    {"-rdc", "--relocatable-device-code", WORD},
    {"-ftz", "--ftz", WORD},
    {"-fmad", "--fmad", WORD},
    {"-prec-div", "--prec-div", WORD},
    {"-prec-sqrt", "--prec-sqrt", WORD},
    {"-dopt", "--dopt", WORD},
    {"-default-stream", "--default-stream", WORD},
    {"-ftemplate-depth", "--ftemplate-depth", WORD},
    {"-G", "--device-debug", SWITCH},
    {"-use_fast_math", "--use_fast_math", SWITCH},
    {"-restrict", "--restrict", SWITCH},
    {"-extended-lambda", "--extended-lambda", SWITCH},
    {"-expt-extended-lambda", "--expt-extended-lambda", SWITCH},
    {"-expt-relaxed-constexpr", "--expt-relaxed-constexpr", SWITCH},
    {"-extra-device-vectorization", "--extra-device-vectorization", SWITCH},
    {"-allow-unsupported-compiler", "--allow-unsupported-compiler", SWITCH},
    {"-ewp", "--extensible-whole-program", SWITCH},
    {"-dc", "--device-c", SWITCH},
    {"-arch", "--gpu-architecture", TARGETS},
    {"-code", "--gpu-code", TARGETS},
    {"-gencode", "--generate-code", TARGETS},
    {"--cuda-gpu-arch", "--offload-arch", TARGETS},
    {"-Xptxas", "--ptxas-options", PTXAS_FLAGS},
    {"-optf", "--options-file", OPTION_FILES},
    {"-Xcompiler", "--compiler-options", NEEDS_TRUST},
    {"-Xlinker", "--linker-options", DROPPED_VALUE},
    {"-Xfatbin", "--fatbin-options", DROPPED_VALUE},
    {"-Werror", "--Werror", DROPPED_VALUE},
    {"-o", "--output-file", DROPPED_VALUE},
    {"-x", "--x", DROPPED_VALUE},
    {"-t", "--threads", DROPPED_VALUE},
    {"-MF", "--dependency-output", DROPPED_VALUE},
    {"-MT", "--dependency-target-name", DROPPED_VALUE},
    {"-MD", "-MMD", DROPPED},
    {"-c", "--compile", DROPPED},
    {"-cubin", "--cubin", DROPPED},
    {"-fatbin", "--fatbin", DROPPED},
    {"-ptx", "--ptx", DROPPED},
    {"-g", "--debug", DROPPED},
    {"-dlto", "--dlink-time-opt", DROPPED},
    {"-lineinfo", "--generate-line-info", DROPPED},
    {"-res-usage", "--resource-usage", DROPPED},
    {"-forward-unknown-to-host-compiler", "--forward-unknown-to-host-compiler", DROPPED},
};

/* Flags of ptxas that only tune code, each with its value attached if it has one. */
static const char *const KNOWN_TO_PTXAS[] = {"-O",
                                             "--opt-level=",
                                             "-maxrregcount=",
                                             "--maxrregcount=",
                                             "-dlcm=",
                                             "--def-load-cache=",
                                             "-dscm=",
                                             "--def-store-cache=",
                                             "-maxntid=",
                                             "--maxntid=",
                                             "-minnctapersm=",
                                             "--minnctapersm=",
                                             "-regUsageLevel=",
                                             "--register-usage-level=",
                                             "-allow-expensive-optimizations=",
                                             "--allow-expensive-optimizations="};

enum { MOST_OPTION_FILES = 16, OPTION_FILE_BYTES = 1 << 20 };

void wki_flags_free(wki_flags *flags)
{
    wki_strings_free(&flags->arguments);
    wki_strings_free(&flags->macros);
    wki_strings_free(&flags->targets);
    wki_strings_free(&flags->virtual_targets);
    wki_strings_free(&flags->left_out);
}

static bool made_of(const char *text, size_t length, const char *punctuation, bool allow_utf8)
{
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)text[i];
        if (c >= 0x80 ? !allow_utf8 : !isalnum(c) && !strchr(punctuation, c))
            return false;
    }
    return length > 0;
}

/* The flag that word names. *value is what is attached to it, or NULL. */
static const known_flag *identify(const char *word, const char **value)
{
    size_t length = strcspn(word, "=");
    *value = word[length] ? word + length + 1 : NULL;
    for (const known_flag *flag = KNOWN; flag < KNOWN + WKI_COUNT_OF(KNOWN); flag++)
        if ((strncmp(word, flag->brief, length) == 0 && !flag->brief[length]) ||
            (strncmp(word, flag->full, length) == 0 && !flag->full[length]))
            return flag;
    for (const known_flag *flag = KNOWN; flag < KNOWN + WKI_COUNT_OF(KNOWN); flag++) {
        length = strlen(flag->brief);
        bool may_be_joined = flag->kind == PATHS || (length == 2 && strchr("DUO", flag->brief[1]));
        if (may_be_joined && strncmp(word, flag->brief, length) == 0) {
            *value = word + length;
            return flag;
        }
    }
    return NULL;
}

static wk_status leave_out(wki_flags *flags, const char *flag, const char *value, size_t length)
{
    return wki_strings_format(flags->ctx, &flags->left_out, "%.60s%s%.*s", flag, length ? " " : "",
                              (int)wki_min(length, 60), value);
}

static wk_status keep(wki_flags *flags, const char *flag, const char *value, size_t length)
{
    wk_status st = wki_strings_add(flags->ctx, &flags->arguments, flag, strlen(flag));
    return st == WK_OK && value ? wki_strings_add(flags->ctx, &flags->arguments, value, length)
                                : st;
}

static wk_status add_path(wk_context *ctx, wki_strings *list, const char *folder, const char *path,
                          size_t length)
{
    bool relative = path[0] != '/';
    return wki_strings_format(ctx, list, "%s%s%.*s", relative ? folder : "", relative ? "/" : "",
                              (int)wki_min(length, INT32_MAX), path);
}

static wk_status take_path(wki_flags *flags, const char *flag, const char *folder, const char *path,
                           size_t length)
{
    wki_strings whole = {0};
    wk_status st = add_path(flags->ctx, &whole, folder, path, length);
    if (st == WK_OK) {
        const char *text = wki_strings_last(&whole);
        st = text[0] == '/' && made_of(text, strlen(text), "/._-+=@:()[]~# ", true)
                 ? keep(flags, flag, text, strlen(text))
                 : leave_out(flags, flag, path, length);
    }
    wki_strings_free(&whole);
    return st;
}

/* A definition with unusual characters goes through a header, where it is only text. */
static wk_status take_macro(wki_flags *flags, const char *macro)
{
    size_t length = strlen(macro);
    size_t name = strcspn(macro, "=");
    if (!(isalpha((unsigned char)*macro) || *macro == '_') || strpbrk(macro, "\r\n") ||
        macro[length - 1] == '\\')
        return leave_out(flags, "-D", macro, length);
    if (made_of(macro, length, "_=.,", false))
        return keep(flags, "-D", macro, length);
    wk_status st = wki_strings_format(flags->ctx, &flags->macros, "#define %.*s %s", (int)name,
                                      macro, macro[name] ? macro + name + 1 : "1");
    for (char *at = st == WK_OK ? wki_strings_last(&flags->macros) : NULL;
         at && (at = strstr(at, "\\,"));)
        *at = ' ';
    return st;
}

wk_status wki_add_target(wk_context *ctx, wki_strings *targets, wki_arch virtual, wki_arch real)
{
    wk_status st = wki_strings_format(ctx, targets, "-gencode=arch=compute_%d%.1s,code=sm_%d%.1s",
                                      virtual.number, &virtual.suffix, real.number, &real.suffix);
    if (st != WK_OK)
        return st;
    char *added = targets->items[--targets->count];
    if (wki_strings_have(targets, added)) {
        free(added);
        targets->items[targets->count] = NULL;
    } else {
        targets->count++;
    }
    return WK_OK;
}

/* Only numbers are taken from the value, and the flags are written anew. */
static wk_status take_targets(wki_flags *flags, const char *value)
{
    if (strcmp(value, "all") == 0 || strcmp(value, "all-major") == 0)
        return wki_strings_format(flags->ctx, &flags->targets, "-arch=%s", value);
    wki_arch virtual = {0};
    wk_status st = WK_OK;
    for (size_t length; st == WK_OK && *value; value += length + (value[length] != '\0')) {
        length = strcspn(value, "=,[]\"\\ ");
        wki_arch arch;
        if (!wki_parse_arch(value, length, &arch))
            continue;
        if (*value == 'c') {
            virtual = virtual.number ? virtual : arch;
            st = wki_add_target(flags->ctx, &flags->virtual_targets, arch, arch);
        } else {
            st = wki_add_target(flags->ctx, &flags->targets, virtual.number ? virtual : arch, arch);
        }
    }
    return st;
}

static wk_status take_for_ptxas(wki_flags *flags, const char *word, size_t length)
{
    if (strncmp(word, "-v", length) == 0 || strncmp(word, "--verbose", length) == 0)
        return WK_OK;
    for (size_t i = 0; i < WKI_COUNT_OF(KNOWN_TO_PTXAS); i++) {
        size_t known = strlen(KNOWN_TO_PTXAS[i]);
        if (length > known && strncmp(word, KNOWN_TO_PTXAS[i], known) == 0 &&
            made_of(word + known, length - known, "_", false))
            return keep(flags, "-Xptxas", word, length);
    }
    return leave_out(flags, "-Xptxas", word, length);
}

/* CMake's makefiles keep the include paths in such a file. nvcc is never shown it. */
static wk_status take_option_file(wki_flags *flags, const char *folder, const char *path,
                                  size_t length, bool trusted)
{
    wki_strings whole = {0};
    wki_strings words = {0};
    char *text = NULL;
    wk_status st = add_path(flags->ctx, &whole, folder, path, length);
    if (st == WK_OK &&
        (++flags->option_files > MOST_OPTION_FILES ||
         wki_load_text(flags->ctx, wki_strings_last(&whole), OPTION_FILE_BYTES, &text) != WK_OK))
        st = leave_out(flags, "--options-file", path, length);
    else if (st == WK_OK)
        st = wki_split_command(flags->ctx, text, &words);
    if (st == WK_OK)
        st = wki_flags_take(flags, &words, folder, trusted);
    free(text);
    wki_strings_free(&words);
    wki_strings_free(&whole);
    return st;
}

static wk_status take_list(wki_flags *flags, const known_flag *flag, const char *list,
                           const char *folder, bool trusted)
{
    wk_status st = WK_OK;
    for (size_t length; st == WK_OK && *list; list += length + (list[length] != '\0')) {
        length = strcspn(list, flag->kind == PTXAS_FLAGS ? ", " : ",");
        if (flag->kind == PATHS)
            st = take_path(flags, flag->brief, folder, list, length);
        else if (flag->kind == PTXAS_FLAGS)
            st = take_for_ptxas(flags, list, length);
        else
            st = take_option_file(flags, folder, list, length, trusted);
    }
    return st;
}

static wk_status take_known(wki_flags *flags, const known_flag *flag, const char *value,
                            const char *folder, bool trusted)
{
    size_t length = strlen(value);
    if (trusted && (flag->kind == PTXAS_FLAGS || flag->kind == NEEDS_TRUST))
        return keep(flags, flag->brief, value, length);
    switch (flag->kind) {
    case SWITCH:
        return keep(flags, strcmp(flag->brief, "-dc") == 0 ? "-rdc=true" : flag->brief, NULL, 0);
    case WORD:
        return made_of(value, length, "_+-", false) && *value != '-'
                   ? keep(flags, flag->brief, value, length)
                   : leave_out(flags, flag->brief, value, length);
    case MACRO:
        return take_macro(flags, value);
    case TARGETS:
        return take_targets(flags, value);
    case PATHS:
    case PTXAS_FLAGS:
    case OPTION_FILES:
        return take_list(flags, flag, value, folder, trusted);
    default:
        return WK_OK;
    }
}

wk_status wki_flags_take(wki_flags *flags, const wki_strings *words, const char *folder,
                         bool trusted)
{
    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < words->count; i++) {
        const char *word = words->items[i];
        const char *value = NULL;
        const known_flag *flag = word[0] == '-' ? identify(word, &value) : NULL;
        if (flag && !value && flag->kind != SWITCH && flag->kind != DROPPED && i + 1 < words->count)
            value = words->items[++i];
        if (flag)
            st = take_known(flags, flag, value ? value : "", folder, trusted);
        else if (trusted)
            st = keep(flags, word, NULL, 0);
        else if (word[0] == '-' && word[1] != 'W' && word[1] != 'f')
            st = leave_out(flags, word, "", 0);
    }
    return st;
}

wk_status wki_split_command(wk_context *ctx, const char *command, wki_strings *words)
{
    wki_strings scratch = {0};
    wk_status st = wki_strings_add(ctx, &scratch, command, strlen(command));
    for (const char *at = command; st == WK_OK && *(at += strspn(at, " \t\r\n"));) {
        char *word = wki_strings_last(&scratch);
        size_t length = 0;
        for (char quote = '\0'; *at && (quote || !strchr(" \t\r\n", *at)); at++) {
            if (*at == quote)
                quote = '\0';
            else if (!quote && (*at == '"' || *at == '\''))
                quote = *at;
            else if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
                word[length++] = *++at;
            else
                word[length++] = *at;
        }
        st = wki_strings_add(ctx, words, word, length);
    }
    wki_strings_free(&scratch);
    return st;
}
