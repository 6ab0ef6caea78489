/* A cubin is an ELF file. A kernel is a function symbol with a mark; its code section names the
 * symbol in sh_info, and its .nv.info and .nv.shared sections name the code section there. */
#include "formats/kernels/reader.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MARK_OF_KERNEL = 0x10, MARK_OF_SHARED = 0x40, DYNAMIC_ALIGNMENT = 16 };
enum { SYMBOL_BITS = 24, ABI_7_ARCH_SPECIFIC = 0x800 };

/* A record is u8 format, u8 attribute, u16 value. In this format, value counts further bytes. */
enum { FORMAT_SIZED = 4 };
enum {
    ATTRIBUTE_MAX_THREADS = 0x05,
    ATTRIBUTE_REQUIRED_THREADS = 0x10,
    ATTRIBUTE_FRAME_BYTES = 0x11,
    ATTRIBUTE_STACK_BYTES = 0x12,
    ATTRIBUTE_PARAMETER = 0x17,
    ATTRIBUTE_REGISTERS = 0x2f,
    ATTRIBUTE_LARGE_PARAMETER = 0x45, /* where they take over 4 KiB in all */
    ATTRIBUTE_BARRIERS = 0x4c,
    ATTRIBUTE_ANNOTATIONS = 0x55,
    COMPAT_ARCH_SPECIFIC = 0x09,
    ANNOTATION_SPILL = 1
};

typedef struct {
    unsigned attribute, value;
    const unsigned char *payload;
    size_t words;
} record;

typedef struct {
    wki_kernel_reader *reader;
    wki_elf elf;
    wki_arch arch;
    wk_kernel **kernels; /* by symbol; NULL for any other symbol */
    size_t symbol_count;
    bool imports_shared;
    uint64_t budget; /* bytes yet to be visited: parts that overlap must not multiply the work */
} cubin_reader;

static wk_status spend(cubin_reader *c, uint64_t bytes)
{
    if (bytes > c->budget)
        return wki_damaged(c->reader, "the parts of a cubin overlap");
    c->budget -= bytes;
    return WK_OK;
}

static uint32_t word(const record *r, size_t index)
{
    return index < r->words ? (uint32_t)wki_little_endian(r->payload + 4 * index, 4) : 0;
}

static int clamped(uint64_t value)
{
    return (int)wki_min(value, INT32_MAX);
}

typedef void record_visitor(cubin_reader *c, wk_kernel *kernel, const record *r);

static wk_status visit_records(cubin_reader *c, const Elf64_Shdr *section, wk_kernel *kernel,
                               record_visitor *visit)
{
    wki_source_extent content;
    wk_status st = wki_elf_content(c->reader, &c->elf, section, &content);
    if (st == WK_OK)
        st = spend(c, content.size);
    if (st != WK_OK)
        return st;
    const unsigned char *at = content.memory + content.start;
    for (size_t left = content.size; left >= 4;) {
        record r = {at[1], (unsigned)wki_little_endian(at + 2, 2), at + 4, 0};
        size_t payload = at[0] == FORMAT_SIZED ? r.value : 0;
        if (payload > left - 4)
            return wki_damaged(c->reader, "a record of a kernel runs past its section");
        r.words = payload / 4;
        visit(c, kernel, &r);
        at += 4 + payload;
        left -= 4 + payload;
    }
    return WK_OK;
}

static void take_compatibility(cubin_reader *c, wk_kernel *none, const record *r)
{
    (void)none;
    if (r->attribute == COMPAT_ARCH_SPECIFIC && r->value == 1)
        c->arch.suffix = 'a';
}

/* The records of .nv.info are pairs of a symbol and a figure. */
static void take_shared_record(cubin_reader *c, wk_kernel *none, const record *r)
{
    (void)none;
    wk_kernel *kernel =
        r->words >= 2 && word(r, 0) < c->symbol_count ? c->kernels[word(r, 0)] : NULL;
    if (!kernel)
        return;
    bool known = word(r, 1) <= INT32_MAX; /* recursion makes a stack's size -1 */
    if (r->attribute == ATTRIBUTE_REGISTERS)
        kernel->registers = clamped(word(r, 1));
    else if ((r->attribute == ATTRIBUTE_STACK_BYTES || r->attribute == ATTRIBUTE_FRAME_BYTES) &&
             known && (int)word(r, 1) > kernel->stack_bytes)
        kernel->stack_bytes = (int)word(r, 1);
}

static int volume(const record *r)
{
    uint64_t threads = word(r, 0);
    for (size_t i = 1; i < wki_min(r->words, 3); i++)
        threads = (uint64_t)clamped(threads) * word(r, i);
    return clamped(threads);
}

static void take_own_record(cubin_reader *c, wk_kernel *kernel, const record *r)
{
    (void)c;
    if (r->attribute == ATTRIBUTE_MAX_THREADS) {
        kernel->max_threads = volume(r);
    } else if (r->attribute == ATTRIBUTE_REQUIRED_THREADS) {
        kernel->required_threads = volume(r);
    } else if (r->attribute == ATTRIBUTE_PARAMETER || r->attribute == ATTRIBUTE_LARGE_PARAMETER) {
        kernel->parameter_count += kernel->parameter_count < INT32_MAX;
    } else if (r->attribute == ATTRIBUTE_BARRIERS) {
        kernel->barriers = (int)(r->value & 255);
    } else if (r->attribute == ATTRIBUTE_ANNOTATIONS) {
        uint64_t count = kernel->spill_instructions > 0 ? (uint64_t)kernel->spill_instructions : 0;
        for (size_t i = 0; i + 1 < r->words && word(r, i) == ANNOTATION_SPILL; i += 2)
            count++;
        kernel->spill_instructions = clamped(count);
    }
}

static wk_status add_kernel(cubin_reader *c, wki_source_extent names, const Elf64_Sym *symbol)
{
    if (symbol->st_name >= names.size)
        return wki_damaged(c->reader, "a kernel's name is outside its table");
    const char *name = (const char *)names.memory + names.start + symbol->st_name;
    size_t length = strnlen(name, names.size - symbol->st_name);
    wk_kernel *kernel = NULL;
    wk_status st = spend(c, length);
    if (st == WK_OK)
        st = wki_kernels_add(c->reader->ctx, c->reader->kernels, name, length,
                             c->elf.header.e_type == ET_REL ? WKI_FROM_OBJECT : WKI_FROM_LINKER,
                             &kernel);
    if (st == WK_OK) {
        wki_kernel_set_arch(kernel, c->arch);
        kernel->registers = WK_NOT_STATED;
        kernel->parameter_count = 0;
    }
    return st;
}

static bool is_kernel(wki_source_extent symbols, size_t index, Elf64_Sym *symbol)
{
    memcpy(symbol, symbols.memory + symbols.start + index * sizeof *symbol, sizeof *symbol);
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_other & MARK_OF_KERNEL &&
           symbol->st_shndx != SHN_UNDEF;
}

static wk_status find_kernels(cubin_reader *c)
{
    const Elf64_Shdr *table = wki_elf_find(&c->elf, ".symtab");
    if (!table || table->sh_link >= c->elf.section_count)
        return wki_damaged(c->reader, "a cubin has no symbol table");
    wki_source_extent symbols;
    wki_source_extent names;
    wk_status st = wki_elf_content(c->reader, &c->elf, table, &symbols);
    if (st == WK_OK)
        st = wki_elf_content(c->reader, &c->elf, &c->elf.sections[table->sh_link], &names);
    if (st != WK_OK)
        return st;
    c->symbol_count = symbols.size / sizeof(Elf64_Sym);
    st = wki_alloc_array(c->reader->ctx, c->symbol_count, sizeof(void *), (void **)&c->kernels);

    /* The list moves while it grows, so the pointers are taken afterwards. */
    wk_kernels *list = c->reader->kernels;
    size_t next = list->count;
    Elf64_Sym symbol;
    for (size_t i = 0; st == WK_OK && i < c->symbol_count; i++) {
        if (is_kernel(symbols, i, &symbol))
            st = add_kernel(c, names, &symbol);
        c->imports_shared |= symbol.st_shndx == SHN_UNDEF && symbol.st_other & MARK_OF_SHARED;
    }
    for (size_t i = 0; st == WK_OK && i < c->symbol_count; i++)
        c->kernels[i] = is_kernel(symbols, i, &symbol) ? &list->entries[next++].kernel : NULL;
    return st;
}

static bool is_named(const cubin_reader *c, const Elf64_Shdr *section, const char *prefix)
{
    return strncmp(wki_elf_name(&c->elf, section), prefix, strlen(prefix)) == 0;
}

static wk_kernel *kernel_of_code(const cubin_reader *c, size_t index)
{
    if (index >= c->elf.section_count || !is_named(c, &c->elf.sections[index], ".text."))
        return NULL;
    size_t symbol = c->elf.sections[index].sh_info & ((1U << SYMBOL_BITS) - 1);
    return symbol < c->symbol_count ? c->kernels[symbol] : NULL;
}

static wk_status read_figures(cubin_reader *c)
{
    /* Older compilers keep registers and barriers in spare bits of the code section's header. */
    for (size_t i = 0; i < c->elf.section_count; i++) {
        wk_kernel *kernel = kernel_of_code(c, i);
        if (kernel) {
            kernel->registers = (int)(c->elf.sections[i].sh_info >> SYMBOL_BITS);
            kernel->barriers = (int)(c->elf.sections[i].sh_flags >> 20 & 31);
        }
    }
    for (size_t i = 0; i < c->symbol_count; i++)
        if (c->kernels[i] && c->kernels[i]->registers == WK_NOT_STATED)
            return wki_damaged(c->reader, "a kernel has no code");

    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < c->elf.section_count; i++) {
        const Elf64_Shdr *section = &c->elf.sections[i];
        wk_kernel *kernel = kernel_of_code(c, section->sh_info);
        if (strcmp(wki_elf_name(&c->elf, section), ".nv.info") == 0)
            st = visit_records(c, section, NULL, take_shared_record);
        else if (kernel && is_named(c, section, ".nv.info."))
            st = visit_records(c, section, kernel, take_own_record);
        else if (kernel && is_named(c, section, ".nv.shared."))
            kernel->shared_bytes =
                c->elf.header.e_type == ET_REL
                    ? clamped(section->sh_size)
                    : wki_shared_without_reserve(clamped(section->sh_size), c->arch.number);
    }
    return st;
}

static bool was_made_by_ptxas_alone(const cubin_reader *c)
{
    const Elf64_Shdr *note = wki_elf_find(&c->elf, ".note.nv.tkinfo");
    wki_source_extent tools;
    return note && wki_elf_content(c->reader, &c->elf, note, &tools) == WK_OK &&
           !memmem(tools.memory + tools.start, tools.size, "nvlink", strlen("nvlink"));
}

/* No record says that a kernel uses dynamic shared memory. But that begins where the kernel's
 * static section ends, which is padded and aligned for it: by nvlink for each kernel that uses it,
 * and by ptxas for all kernels of a module that declares it. An object imports it by a symbol. */
static wk_status read_code(cubin_reader *c)
{
    bool is_object = c->elf.header.e_type == ET_REL;
    for (size_t i = 0; i < c->elf.section_count && !is_object; i++) {
        const Elf64_Shdr *section = &c->elf.sections[i];
        wk_kernel *kernel = kernel_of_code(c, section->sh_info);
        if (kernel && is_named(c, section, ".nv.shared.") &&
            section->sh_addralign >= DYNAMIC_ALIGNMENT && section->sh_size % DYNAMIC_ALIGNMENT == 0)
            kernel->dynamic_shared = WK_DYNAMIC_POSSIBLE;
    }
    bool all_have_room = true;
    for (size_t i = 0; i < c->symbol_count; i++)
        all_have_room &= !c->kernels[i] || c->kernels[i]->dynamic_shared;
    bool may_declare = is_object ? c->imports_shared : all_have_room || !was_made_by_ptxas_alone(c);

    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < c->elf.section_count; i++) {
        wk_kernel *kernel = kernel_of_code(c, i);
        wki_source_extent code = {0};
        if (kernel)
            st = wki_elf_content(c->reader, &c->elf, &c->elf.sections[i], &code);
        if (st == WK_OK)
            st = spend(c, code.size);
        if (st != WK_OK || !kernel)
            continue;
        wki_shared_access access = wki_read_sass(kernel, code.memory + code.start, code.size);
        if (!may_declare || !access || !(is_object || kernel->dynamic_shared))
            kernel->dynamic_shared = WK_DYNAMIC_NONE;
        else if (access == WKI_REACHES_SHARED && kernel->shared_bytes == 0 && !is_object)
            kernel->dynamic_shared = WK_DYNAMIC_USED;
        else
            kernel->dynamic_shared = WK_DYNAMIC_POSSIBLE;
    }
    return st;
}

static wk_status read_arch(cubin_reader *c)
{
    const Elf64_Ehdr *header = &c->elf.header;
    bool old = header->e_ident[EI_ABIVERSION] <= 7;
    c->arch.number = (int)((old ? header->e_flags : header->e_flags >> 8) & 255);
    if (header->e_machine != EM_CUDA || c->arch.number < 10)
        return wki_damaged(c->reader, "a cubin names no GPU architecture");
    if (old && header->e_flags & ABI_7_ARCH_SPECIFIC)
        c->arch.suffix = 'a';
    const Elf64_Shdr *compatibility = wki_elf_find(&c->elf, ".nv.compat");
    return compatibility ? visit_records(c, compatibility, NULL, take_compatibility) : WK_OK;
}

wk_status wki_read_cubin(wki_kernel_reader *reader, wki_source_extent cubin, char suffix)
{
    cubin_reader c = {.reader = reader, .arch.suffix = suffix, .budget = cubin.size};
    size_t before = reader->kernels->count;
    reader->cubins++;
    wk_status st = wki_elf_open(reader, cubin, &c.elf);
    if (st == WK_OK)
        st = read_arch(&c);
    if (st == WK_OK)
        st = find_kernels(&c);
    if (st == WK_OK)
        st = read_figures(&c);
    if (st == WK_OK)
        st = read_code(&c);
    if (st == WK_OK)
        st = wki_read_lines(reader, &c.elf, c.kernels, c.symbol_count);
    if (st == WK_OK && reader->on_cubin && reader->kernels->count > before)
        reader->on_cubin(reader->user, cubin.memory + cubin.start, cubin.size);
    free(c.kernels);
    wki_elf_close(&c.elf);
    return st;
}
