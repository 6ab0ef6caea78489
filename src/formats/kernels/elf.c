/* Checked access to a run of bytes, and to the sections of a 64-bit little-endian ELF file. */
#include "formats/kernels/reader.h"

#include "core/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

wk_status wki_extent_part(wki_kernel_reader *reader, wki_source_extent whole, uint64_t offset,
                          uint64_t size, const char *what, wki_source_extent *part)
{
    if (offset > whole.size || size > whole.size - offset)
        return wki_fail(reader->ctx, WK_BAD_INPUT,
                        "%s is damaged or cut short: %s runs past the end; build or copy it again",
                        reader->name, what);
    *part = whole;
    part->start += offset;
    part->size = size;
    return WK_OK;
}

wk_status wki_extent_copy(wki_kernel_reader *reader, wki_source_extent whole, uint64_t offset,
                          size_t size, const char *what, void *to)
{
    wki_source_extent part;
    wk_status st = wki_extent_part(reader, whole, offset, size, what, &part);
    if (st != WK_OK)
        return st;
    if (part.memory) {
        memcpy(to, part.memory + part.start, size);
        return WK_OK;
    }
    if (part.spool)
        return wki_spool_outcome(part.spool, wki_spool_read(part.spool, to, size, part.start));
    int error = wki_read_all(part.file, to, size, part.start);
    if (error)
        return wki_fail(reader->ctx, WK_IO_ERROR, "cannot read %s: %s", reader->name,
                        error == ENODATA ? "it shrank while it was read" : strerror(error));
    return WK_OK;
}

wk_status wki_extent_load(wki_kernel_reader *reader, wki_source_extent extent,
                          unsigned char **bytes)
{
    *bytes = NULL;
    wk_status st = wki_resize_array(reader->ctx, extent.size + 1, 1, (void **)bytes);
    if (st != WK_OK)
        return st;
    (*bytes)[extent.size] = '\0';
    return wki_extent_copy(reader, extent, 0, extent.size, "a part", *bytes);
}

static wk_status read_sections(wki_kernel_reader *reader, wki_elf *elf)
{
    static const char TABLE[] = "an ELF section table";
    const Elf64_Ehdr *header = &elf->header;
    if (header->e_shentsize != sizeof(Elf64_Shdr))
        return wki_damaged(reader, "an ELF header gives its sections the wrong size");

    /* Counts that do not fit the header are kept in the first section. */
    Elf64_Shdr first;
    wk_status st = wki_extent_copy(reader, elf->file, header->e_shoff, sizeof first, TABLE, &first);
    if (st != WK_OK)
        return st;
    uint64_t count = header->e_shnum ? header->e_shnum : first.sh_size;
    uint64_t names_index = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;
    if (count > elf->file.size / sizeof first || names_index >= count)
        return wki_damaged(reader, "an ELF header counts sections that are not there");

    st = wki_alloc_array(reader->ctx, count, sizeof first, (void **)&elf->sections);
    if (st == WK_OK)
        st = wki_extent_copy(reader, elf->file, header->e_shoff, count * sizeof first, TABLE,
                             elf->sections);
    wki_source_extent names;
    if (st == WK_OK)
        st = wki_elf_content(reader, elf, &elf->sections[names_index], &names);
    if (st == WK_OK)
        st = wki_extent_load(reader, names, &elf->names);
    if (st == WK_OK) {
        elf->section_count = count;
        elf->names_bytes = names.size;
    }
    return st;
}

wk_status wki_elf_open(wki_kernel_reader *reader, wki_source_extent file, wki_elf *elf)
{
    *elf = (wki_elf){.file = file};
    const unsigned char *ident = elf->header.e_ident;
    wk_status st =
        wki_extent_copy(reader, file, 0, sizeof elf->header, "an ELF header", &elf->header);
    if (st != WK_OK)
        return st;
    if (memcmp(ident, ELFMAG, SELFMAG) != 0)
        return wki_damaged(reader, "a cubin has no ELF header");
    if (ident[EI_CLASS] != ELFCLASS64 || ident[EI_DATA] != ELFDATA2LSB)
        return wki_fail(reader->ctx, WK_BAD_INPUT,
                        "%s has 32-bit or big-endian code, which cannot be read directly: give "
                        "the output of cuobjdump -res-usage instead",
                        reader->name);
    return elf->header.e_shoff ? read_sections(reader, elf) : WK_OK;
}

void wki_elf_close(wki_elf *elf)
{
    free(elf->sections);
    free(elf->names);
}

const char *wki_elf_name(const wki_elf *elf, const Elf64_Shdr *section)
{
    return section->sh_name < elf->names_bytes ? (const char *)elf->names + section->sh_name : "";
}

const Elf64_Shdr *wki_elf_find(const wki_elf *elf, const char *name)
{
    for (size_t i = 0; i < elf->section_count; i++)
        if (strcmp(wki_elf_name(elf, &elf->sections[i]), name) == 0)
            return &elf->sections[i];
    return NULL;
}

wk_status wki_elf_content(wki_kernel_reader *reader, const wki_elf *elf, const Elf64_Shdr *section,
                          wki_source_extent *content)
{
    if (section->sh_type == SHT_NOBITS)
        return wki_extent_part(reader, elf->file, 0, 0, "", content);
    return wki_extent_part(reader, elf->file, section->sh_offset, section->sh_size,
                           "an ELF section", content);
}
