/* Where each kernel is defined, from the line tables that -lineinfo adds (DWARF 2 to 4, section
 * 6.2). A function's rows form a sequence whose address a relocation ties to its symbol, and the
 * first row is the function's own line. */
#include "formats/kernels/reader.h"

#include "core/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { OP_EXTENDED = 0, OP_COPY = 1, OP_ADVANCE_LINE = 3, OP_SET_FILE = 4, OP_FIXED_ADVANCE = 9 };
enum { EXTENDED_END_SEQUENCE = 1, EXTENDED_SET_ADDRESS = 2 };

/* Reading past the end gives zeros. */
typedef struct {
    const unsigned char *at, *end;
} cursor;

typedef struct {
    uint64_t offset, symbol;
} relocation;

typedef struct {
    const char *text; /* NULL for a folder that is not there */
    uint64_t folder;
    const char *path; /* once a kernel has needed it */
} table_name;

typedef struct {
    table_name *items;
    size_t count, room;
} name_table;

typedef struct {
    wki_kernel_reader *reader;
    wk_kernel *const *kernels;
    const unsigned char *section;
    relocation *relocations; /* those to kernels, by offset */
    size_t relocation_count, relocation_room;
    name_table folders, files;
} line_reader;

static const unsigned char *skip(cursor *c, uint64_t count)
{
    const unsigned char *start = c->at;
    c->at += wki_min(count, (size_t)(c->end - c->at));
    return start;
}

static uint64_t fixed(cursor *c, size_t count)
{
    const unsigned char *start = skip(c, count);
    return wki_little_endian(start, (size_t)(c->at - start));
}

static uint64_t leb128(cursor *c, bool is_signed)
{
    uint64_t value = 0;
    uint64_t byte = 0x80;
    unsigned shift = 0;
    for (; byte & 0x80 && shift < 64; shift += 7) {
        byte = fixed(c, 1);
        value |= (byte & 0x7F) << shift;
    }
    return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

/* NULL for the empty string that ends a table. */
static const char *string(cursor *c)
{
    size_t left = (size_t)(c->end - c->at);
    size_t length = strnlen((const char *)c->at, left);
    const char *text = (const char *)skip(c, length + 1);
    return length && length < left ? text : NULL;
}

static wk_status read_names(line_reader *r, cursor *header, name_table *table, bool are_files)
{
    table->count = 0;
    for (const char *text; (text = string(header));) {
        wk_status st = wki_make_room(r->reader->ctx, (void **)&table->items, table->count,
                                     &table->room, sizeof(table_name));
        if (st != WK_OK)
            return st;
        table->items[table->count++] =
            (table_name){text, are_files ? leb128(header, false) : 0, NULL};
        for (int time_and_size = 0; are_files && time_and_size < 2; time_and_size++)
            leb128(header, false);
    }
    return WK_OK;
}

static bool is_octal_escape(const char *text)
{
    return text[0] == '\\' && (text[1] == '2' || text[1] == '3') &&
           strspn(text + 2, "01234567") >= 2;
}

/* ptxas keeps PTX's escapes in a path, and takes the backslash of the last one for a separator. So
 * where the folder ends inside an escape or a UTF-8 character, the slash after it is a backslash.
 */
static void unescape(char *path, const char *separator)
{
    int owed = 0; /* bytes that the last character still lacks */
    char *to = path;
    for (char *at = path; *at; at++) {
        if (at == separator && owed > 0)
            *at = '\\';
        if (is_octal_escape(at)) {
            int byte = (at[1] - '0') * 64 + (at[2] - '0') * 8 + (at[3] - '0');
            owed = byte < 0xC0 ? owed - 1 : 1 + (byte >= 0xE0) + (byte >= 0xF0);
            *to++ = (char)byte;
            at += 3;
        } else {
            *to++ = *at;
            at += *at == '\\' && (at[1] == '\\' || at + 1 == separator);
        }
    }
    *to = '\0';
}

static wk_status place(line_reader *r, wk_kernel *kernel, uint64_t file_number, uint64_t line)
{
    if (kernel->source || file_number - 1 >= r->files.count || line - 1 >= INT32_MAX)
        return WK_OK;
    table_name *file = &r->files.items[file_number - 1];
    if (!file->path) {
        bool in_folder = file->text[0] != '/' && file->folder - 1 < r->folders.count;
        wki_strings *sources = &r->reader->kernels->sources;
        const char *folder = in_folder ? r->folders.items[file->folder - 1].text : "";
        wk_status st = wki_strings_format(r->reader->ctx, sources, "%.*s%s%.*s", PATH_MAX, folder,
                                          in_folder ? "/" : "", PATH_MAX, file->text);
        if (st != WK_OK)
            return st;
        char *path = wki_strings_last(sources);
        unescape(path, in_folder ? path + strnlen(folder, PATH_MAX) : NULL);
        file->path = path;
    }
    kernel->source = file->path;
    kernel->source_line = (int)line;
    return WK_OK;
}

static int by_offset(const void *left, const void *right)
{
    uint64_t a = ((const relocation *)left)->offset;
    uint64_t b = ((const relocation *)right)->offset;
    return (a > b) - (a < b);
}

static wk_kernel *kernel_at(const line_reader *r, const unsigned char *address)
{
    relocation key = {(uint64_t)(address - r->section), 0};
    const relocation *found =
        bsearch(&key, r->relocations, r->relocation_count, sizeof key, by_offset);
    return found ? r->kernels[found->symbol] : NULL;
}

typedef struct {
    int line_base;
    unsigned line_range, first_special;
    cursor operand_counts;
} line_format;

typedef struct {
    wk_kernel *kernel;
    uint64_t file, line;
} line_state;

/* Runs one instruction; true if it adds a row. */
static bool step(const line_reader *r, const line_format *format, cursor *program,
                 line_state *state)
{
    unsigned op = (unsigned)fixed(program, 1);
    if (op >= format->first_special) {
        state->line +=
            (uint64_t)format->line_base + (op - format->first_special) % format->line_range;
        return true;
    }
    if (op == OP_EXTENDED) {
        cursor body = {.at = skip(program, leb128(program, false))};
        body.end = program->at;
        uint64_t extended = fixed(&body, 1);
        if (extended == EXTENDED_END_SEQUENCE)
            *state = (line_state){NULL, 1, 1};
        else if (extended == EXTENDED_SET_ADDRESS)
            state->kernel = kernel_at(r, body.at);
    } else if (op == OP_ADVANCE_LINE) {
        state->line += leb128(program, true);
    } else if (op == OP_SET_FILE) {
        state->file = leb128(program, false);
    } else if (op == OP_FIXED_ADVANCE) {
        skip(program, 2);
    } else {
        cursor counts = format->operand_counts;
        skip(&counts, op - 1);
        for (uint64_t left = fixed(&counts, 1); left > 0 && program->at < program->end; left--)
            leb128(program, false);
    }
    return op == OP_COPY;
}

static wk_status read_unit(line_reader *r, cursor unit)
{
    uint64_t version = fixed(&unit, 2);
    cursor header = {.at = skip(&unit, fixed(&unit, 4))};
    header.end = unit.at;
    skip(&header, version >= 4 ? 3 : 2);
    line_format format = {.line_base = (int)(fixed(&header, 1) ^ 128) - 128};
    format.line_range = (unsigned)fixed(&header, 1);
    format.first_special = (unsigned)fixed(&header, 1);
    if (version < 2 || version > 4 || !format.line_range || !format.first_special)
        return WK_OK;
    format.operand_counts.at = skip(&header, format.first_special - 1);
    format.operand_counts.end = header.at;

    wk_status st = read_names(r, &header, &r->folders, false);
    if (st == WK_OK)
        st = read_names(r, &header, &r->files, true);
    line_state state = {NULL, 1, 1};
    while (st == WK_OK && unit.at < unit.end)
        if (step(r, &format, &unit, &state) && state.kernel)
            st = place(r, state.kernel, state.file, state.line);
    return st;
}

static wk_status read_relocations(line_reader *r, const wki_elf *cubin, const char *name,
                                  size_t entry_bytes, size_t symbol_count)
{
    const Elf64_Shdr *section = wki_elf_find(cubin, name);
    wki_source_extent content = {0};
    wk_status st = section ? wki_elf_content(r->reader, cubin, section, &content) : WK_OK;
    for (size_t i = 0; st == WK_OK && i < content.size / entry_bytes; i++) {
        Elf64_Rel entry;
        memcpy(&entry, content.memory + content.start + i * entry_bytes, sizeof entry);
        uint64_t symbol = ELF64_R_SYM(entry.r_info);
        if (symbol >= symbol_count || !r->kernels[symbol])
            continue;
        st = wki_make_room(r->reader->ctx, (void **)&r->relocations, r->relocation_count,
                           &r->relocation_room, sizeof(relocation));
        if (st == WK_OK)
            r->relocations[r->relocation_count++] = (relocation){entry.r_offset, symbol};
    }
    return st;
}

wk_status wki_read_lines(wki_kernel_reader *reader, const wki_elf *cubin, wk_kernel *const *kernels,
                         size_t symbol_count)
{
    const Elf64_Shdr *section = wki_elf_find(cubin, ".debug_line");
    if (!section)
        return WK_OK;
    line_reader r = {.reader = reader, .kernels = kernels};
    wki_source_extent content;
    wk_status st = wki_elf_content(reader, cubin, section, &content);
    if (st == WK_OK)
        st = read_relocations(&r, cubin, ".rel.debug_line", sizeof(Elf64_Rel), symbol_count);
    if (st == WK_OK)
        st = read_relocations(&r, cubin, ".rela.debug_line", sizeof(Elf64_Rela), symbol_count);
    if (st == WK_OK && r.relocation_count) {
        qsort(r.relocations, r.relocation_count, sizeof(relocation), by_offset);
        r.section = content.memory + content.start;
        cursor all = {r.section, r.section + content.size};
        while (st == WK_OK && all.at < all.end) {
            cursor unit = {.at = skip(&all, fixed(&all, 4))};
            unit.end = all.at;
            st = read_unit(&r, unit);
        }
    }
    free(r.relocations);
    free(r.folders.items);
    free(r.files.items);
    return st;
}
