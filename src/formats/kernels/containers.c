/* What holds cubins: a fatbin holds them, a host ELF file holds fatbins, and an archive holds any
 * of those. One cubin is in memory at a time. */
#include "formats/kernels/reader.h"

#include "core/memory.h"
#include "formats/sniff.h"

#include <ar.h>
#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

static const unsigned char FATBIN_MAGIC[] = {0x50, 0xED, 0x55, 0xBA};

enum { FATBIN_HEADER_BYTES = 16, FATBIN_ALIGNMENT = 8, ENTRY_HEADER_BYTES = 64 };
enum { KIND_PTX = 1, KIND_CUBIN = 2, KIND_LTO = 8 };
enum { PACKED_LZ4 = 0x2000, PACKED_ZSTD = 0x8000, ARCH_SPECIFIC = 1 << 20, ARCH_FAMILY = 1 << 21 };

#define LARGEST_CUBIN_BYTES (1024 * WKI_MIB)

bool wki_begins_as_binary(const unsigned char *head, size_t count)
{
    return wki_begins_with(head, count, ELFMAG, SELFMAG) ||
           wki_begins_with(head, count, ARMAG, SARMAG) ||
           wki_begins_with(head, count, FATBIN_MAGIC, sizeof FATBIN_MAGIC);
}

static wk_status check_size(wki_kernel_reader *reader, uint64_t bytes)
{
    if (bytes > LARGEST_CUBIN_BYTES)
        return wki_fail(reader->ctx, WK_BAD_INPUT,
                        "%s is damaged, or has a cubin above the limit of 1 GiB", reader->name);
    return WK_OK;
}

static wk_status read_plain_cubin(wki_kernel_reader *reader, wki_source_extent cubin, char suffix)
{
    if (cubin.memory)
        return wki_read_cubin(reader, cubin, suffix);
    unsigned char *bytes = NULL;
    wk_status st = check_size(reader, cubin.size);
    if (st == WK_OK)
        st = wki_extent_load(reader, cubin, &bytes);
    if (st == WK_OK)
        st = wki_read_cubin(reader, (wki_source_extent){.memory = bytes, .size = cubin.size},
                            suffix);
    free(bytes);
    return st;
}

/* The bytes, and a zero after them, in memory that the caller frees whatever the status. */
static wk_status unpack(wki_kernel_reader *reader, wki_source_extent packed, bool is_zstd,
                        uint64_t size, unsigned char **to)
{
    unsigned char *from = NULL;
    wk_status st = check_size(reader, wki_max(size, packed.size));
    if (st == WK_OK)
        st = wki_extent_load(reader, packed, &from);
    if (st == WK_OK)
        st = wki_resize_array(reader->ctx, size + 1, 1, (void **)to);
    if (st == WK_OK) {
        size_t got = is_zstd ? ZSTD_decompress(*to, size, from, packed.size)
                             : (size_t)LZ4_decompress_safe((const char *)from, (char *)*to,
                                                           (int)packed.size, (int)size);
        (*to)[size] = '\0';
        if (got != size)
            st = wki_damaged(reader, "a compressed cubin does not unpack");
    }
    free(from);
    return st;
}

/* Reads the entry at *offset if it is of the wanted kind, and moves that past it. PTX is applied to
 * the kernels from first_kernel on. */
static wk_status read_entry(wki_kernel_reader *reader, wki_source_extent entries, uint64_t wanted,
                            size_t first_kernel, uint64_t *offset)
{
    static const char WHAT[] = "an entry of a fatbin";
    unsigned char header[ENTRY_HEADER_BYTES];
    wk_status st = wki_extent_copy(reader, entries, *offset, sizeof header, WHAT, header);
    if (st != WK_OK)
        return st;
    uint64_t kind = wki_little_endian(header, 2);
    uint64_t header_bytes = wki_little_endian(header + 4, 4);
    uint64_t flags = wki_little_endian(header + 40, 8);
    if (header_bytes < sizeof header)
        return wki_damaged(reader, "an entry of a fatbin has too short a header");
    wki_source_extent payload;
    st = wki_extent_part(reader, entries, *offset + header_bytes, wki_little_endian(header + 8, 8),
                         WHAT, &payload);
    if (st != WK_OK)
        return st;
    *offset += header_bytes + payload.size;
    reader->ptx_files += kind == KIND_PTX;
    reader->lto_files += kind == KIND_LTO;
    if (kind != wanted)
        return WK_OK;

    const char *suffix = flags & ARCH_SPECIFIC ? "a" : flags & ARCH_FAMILY ? "f" : "";
    bool is_packed = flags & (PACKED_LZ4 | PACKED_ZSTD);
    if (kind == KIND_CUBIN && !is_packed)
        return read_plain_cubin(reader, payload, *suffix);
    unsigned char *bytes = NULL;
    uint64_t size = is_packed ? wki_little_endian(header + 56, 8) : payload.size;
    st = is_packed ? wki_extent_part(reader, payload, 0, wki_little_endian(header + 16, 4), WHAT,
                                     &payload)
                   : check_size(reader, size);
    if (st == WK_OK)
        st = is_packed ? unpack(reader, payload, flags & PACKED_ZSTD, size, &bytes)
                       : wki_extent_load(reader, payload, &bytes);
    if (st == WK_OK)
        st = kind == KIND_PTX
                 ? wki_read_ptx(reader, (const char *)bytes, first_kernel)
                 : wki_read_cubin(reader, (wki_source_extent){.memory = bytes, .size = size},
                                  *suffix);
    free(bytes);
    return st;
}

/* The PTX is slow to read, and is needed only where the cubins leave a doubt. */
static wk_status read_entries(wki_kernel_reader *reader, wki_source_extent entries)
{
    size_t first = reader->kernels->count;
    wk_status st = WK_OK;
    for (uint64_t offset = 0; st == WK_OK && offset < entries.size;)
        st = read_entry(reader, entries, KIND_CUBIN, first, &offset);
    bool doubt = false;
    for (size_t i = first; i < reader->kernels->count; i++)
        doubt |= reader->kernels->entries[i].kernel.dynamic_shared == WK_DYNAMIC_POSSIBLE;
    for (uint64_t offset = 0; doubt && st == WK_OK && offset < entries.size;)
        st = read_entry(reader, entries, KIND_PTX, first, &offset);
    return st;
}

/* Fatbins one after another, as a linker joins them, with zeros between. */
static wk_status read_fatbins(wki_kernel_reader *reader, wki_source_extent all)
{
    static const char WHAT[] = "a fatbin";
    wk_status st = WK_OK;
    for (uint64_t at = 0; st == WK_OK && at + FATBIN_ALIGNMENT <= all.size;) {
        unsigned char header[FATBIN_HEADER_BYTES] = {0};
        st = wki_extent_copy(reader, all, at, wki_min(sizeof header, all.size - at), WHAT, header);
        if (st != WK_OK || wki_little_endian(header, FATBIN_ALIGNMENT) == 0) {
            at += FATBIN_ALIGNMENT;
            continue;
        }
        uint64_t header_bytes = wki_little_endian(header + 6, 2);
        if (memcmp(header, FATBIN_MAGIC, sizeof FATBIN_MAGIC) != 0 || header_bytes < sizeof header)
            return wki_damaged(reader, "a fatbin has no header");
        wki_source_extent entries = {0};
        st = wki_extent_part(reader, all, at + header_bytes, wki_little_endian(header + 8, 8), WHAT,
                             &entries);
        if (st == WK_OK)
            st = read_entries(reader, entries);
        at = wki_round_up(at + header_bytes + entries.size, FATBIN_ALIGNMENT);
        if (st == WK_OK)
            st = wki_progress(reader->ctx, "read", wki_min(at, all.size), all.size);
    }
    return st;
}

static wk_status read_elf(wki_kernel_reader *reader, wki_source_extent file)
{
    wki_elf elf;
    wk_status st = wki_elf_open(reader, file, &elf);
    if (st == WK_OK && elf.header.e_machine == EM_CUDA) {
        st = read_plain_cubin(reader, file, '\0');
    } else if (st == WK_OK) {
        /* A linked file keeps its relocatable code too, but that is not what runs. */
        const Elf64_Shdr *section = wki_elf_find(&elf, ".nv_fatbin");
        section = section ? section : wki_elf_find(&elf, "__nv_relfatbin");
        wki_source_extent fatbins = {0};
        if (section)
            st = wki_elf_content(reader, &elf, section, &fatbins);
        if (st == WK_OK)
            st = read_fatbins(reader, fatbins);
    }
    wki_elf_close(&elf);
    return st;
}

/* Passes over what is neither ELF nor a fatbin, such as an archive's index. */
static wk_status read_member(wki_kernel_reader *reader, wki_source_extent member)
{
    unsigned char head[SELFMAG] = {0};
    wk_status st =
        wki_extent_copy(reader, member, 0, wki_min(sizeof head, member.size), "a file", head);
    if (st == WK_OK && memcmp(head, ELFMAG, SELFMAG) == 0)
        return read_elf(reader, member);
    if (st == WK_OK && memcmp(head, FATBIN_MAGIC, sizeof FATBIN_MAGIC) == 0)
        return read_fatbins(reader, member);
    return st;
}

static wk_status read_archive(wki_kernel_reader *reader, wki_source_extent archive)
{
    static const char WHAT[] = "a member of the archive";
    wk_status st = WK_OK;
    for (uint64_t at = SARMAG; st == WK_OK && at < archive.size;) {
        struct ar_hdr header;
        st = wki_extent_copy(reader, archive, at, sizeof header, WHAT, &header);
        if (st != WK_OK)
            return st;
        char digits[sizeof header.ar_size + 1] = "";
        memcpy(digits, header.ar_size, sizeof header.ar_size);
        if (memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) != 0)
            return wki_damaged(reader, "a member of the archive has no header");
        wki_source_extent member = {0};
        st = wki_extent_part(reader, archive, at + sizeof header, strtoull(digits, NULL, 10), WHAT,
                             &member);
        if (st == WK_OK)
            st = read_member(reader, member);
        at += sizeof header + wki_round_up(member.size, 2);
    }
    return st;
}

wk_status wki_read_binary(wki_kernel_reader *reader, wki_source_extent binary)
{
    reader->was_binary = true;
    unsigned char head[SARMAG] = {0};
    wk_status st = wki_extent_copy(reader, binary, 0, sizeof head, "its header", head);
    if (st != WK_OK)
        return st;
    return memcmp(head, ARMAG, SARMAG) == 0 ? read_archive(reader, binary)
                                            : read_member(reader, binary);
}
