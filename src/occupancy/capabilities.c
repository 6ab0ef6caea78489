/* The limits of each compute capability, as NVIDIA publishes them in its occupancy spreadsheets,
 * programming guide and toolkit. docs/occupancy.md says where those disagree. */
#include "occupancy/model.h"

#include "formats/encoding.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* clang-format off */
#define FIXED(kib) 1, {kib}
#define FERMI      2, {16, 48}
#define KEPLER     3, {16, 32, 48}
#define KEPLER_K80 3, {80, 96, 112}
#define TURING     2, {32, 64}
#define UP_TO_96   6, {0, 8, 16, 32, 64, 96}
#define UP_TO_100  6, {0, 8, 16, 32, 64, 100}
#define UP_TO_164  8, {0, 8, 16, 32, 64, 100, 132, 164}
#define UP_TO_228 10, {0, 8, 16, 32, 64, 100, 132, 164, 196, 228}

/* The fields of wk_capability in order; a name that ends in _k counts in units of 1024. */
#define ROW(major, minor, warps, blocks, threads,                                              \
            regs_sm_k, regs_block_k, regs_thread, reg_unit, warp_unit,                         \
            shared_sm_k, shared_block_k, opt_in_k, shared_unit, reserved_k,                    \
            barriers, cores, carveouts)                                                        \
    {major, minor, warps, blocks, threads,                                                     \
     (regs_sm_k) * 1024, (regs_block_k) * 1024, regs_thread, reg_unit, warp_unit,              \
     (shared_sm_k) * 1024, (shared_block_k) * 1024, (opt_in_k) * 1024, shared_unit,            \
     (reserved_k) * 1024, barriers, cores, carveouts, 0}

static const wk_capability TABLE[] = {
    ROW( 1, 0,  24,  8,  512,    8,  8, 124, 256, 2,   16, 16,  16, 512, 0,   0,   8, FIXED(16)),
    ROW( 1, 1,  24,  8,  512,    8,  8, 124, 256, 2,   16, 16,  16, 512, 0,   0,   8, FIXED(16)),
    ROW( 1, 2,  32,  8,  512,   16, 16, 124, 512, 2,   16, 16,  16, 512, 0,   0,   8, FIXED(16)),
    ROW( 1, 3,  32,  8,  512,   16, 16, 124, 512, 2,   16, 16,  16, 512, 0,   0,   8, FIXED(16)),
    ROW( 2, 0,  48,  8, 1024,   32, 32,  63,  64, 2,   48, 48,  48, 128, 0,   0,  32, FERMI),
    ROW( 2, 1,  48,  8, 1024,   32, 32,  63,  64, 2,   48, 48,  48, 128, 0,   0,  48, FERMI),
    ROW( 3, 0,  64, 16, 1024,   64, 64,  63, 256, 4,   48, 48,  48, 256, 0,   0, 192, KEPLER),
    ROW( 3, 2,  64, 16, 1024,   64, 32, 255, 256, 4,   48, 48,  48, 256, 0,   0, 192, KEPLER),
    ROW( 3, 5,  64, 16, 1024,   64, 64, 255, 256, 4,   48, 48,  48, 256, 0,   0, 192, KEPLER),
    ROW( 3, 7,  64, 16, 1024,  128, 64, 255, 256, 4,  112, 48,  48, 256, 0,   0, 192, KEPLER_K80),
    ROW( 5, 0,  64, 32, 1024,   64, 64, 255, 256, 4,   64, 48,  48, 256, 0,   0, 128, FIXED(64)),
    ROW( 5, 2,  64, 32, 1024,   64, 64, 255, 256, 4,   96, 48,  48, 256, 0,   0, 128, FIXED(96)),
    ROW( 5, 3,  64, 32, 1024,   64, 32, 255, 256, 4,   64, 48,  48, 256, 0,   0, 128, FIXED(64)),
    ROW( 6, 0,  64, 32, 1024,   64, 64, 255, 256, 2,   64, 48,  48, 256, 0,   0,  64, FIXED(64)),
    ROW( 6, 1,  64, 32, 1024,   64, 64, 255, 256, 4,   96, 48,  48, 256, 0,   0, 128, FIXED(96)),
    ROW( 6, 2,  64, 32, 1024,   64, 32, 255, 256, 4,   64, 48,  48, 256, 0,   0, 128, FIXED(64)),
    ROW( 7, 0,  64, 32, 1024,   64, 64, 255, 256, 4,   96, 48,  96, 256, 0,   0,  64, UP_TO_96),
    ROW( 7, 2,  64, 32, 1024,   64, 64, 255, 256, 4,   96, 48,  96, 256, 0,   0,  64, UP_TO_96),
    ROW( 7, 5,  32, 16, 1024,   64, 64, 255, 256, 4,   64, 48,  64, 256, 0,   0,  64, TURING),
    ROW( 8, 0,  64, 32, 1024,   64, 64, 255, 256, 4,  164, 48, 163, 128, 1,   0,  64, UP_TO_164),
    ROW( 8, 6,  48, 16, 1024,   64, 64, 255, 256, 4,  100, 48,  99, 128, 1,   0, 128, UP_TO_100),
    ROW( 8, 7,  48, 16, 1024,   64, 64, 255, 256, 4,  164, 48, 163, 128, 1,   0, 128, UP_TO_164),
    ROW( 8, 8,  48, 16, 1024,   64, 64, 255, 256, 4,  100, 48,  99, 128, 1,   0, 128, UP_TO_100),
    ROW( 8, 9,  48, 24, 1024,   64, 64, 255, 256, 4,  100, 48,  99, 128, 1,   0, 128, UP_TO_100),
    ROW( 9, 0,  64, 32, 1024,   64, 64, 255, 256, 4,  228, 48, 227, 128, 1,  64, 128, UP_TO_228),
    ROW(10, 0,  64, 32, 1024,   64, 64, 255, 256, 4,  228, 48, 227, 128, 1,  64, 128, UP_TO_228),
    ROW(10, 1,  48, 24, 1024,   64, 64, 255, 256, 4,  228, 48, 227, 128, 1,  24, 128, UP_TO_228),
    ROW(10, 3,  64, 32, 1024,   64, 64, 255, 256, 4,  228, 48, 227, 128, 1,  64, 128, UP_TO_228),
    ROW(11, 0,  48, 24, 1024,   64, 64, 255, 256, 4,  228, 48, 227, 128, 1,  24, 128, UP_TO_228),
    ROW(12, 0,  48, 24, 1024,   64, 64, 255, 256, 4,  100, 48,  99, 128, 1,  24, 128, UP_TO_100),
    ROW(12, 1,  48, 24, 1024,   64, 64, 255, 256, 4,  100, 48,  99, 128, 1,  24, 128, UP_TO_100),
};
/* clang-format on */

const wk_capability *wk_occupancy_capability(int index)
{
    return (size_t)index < WKI_COUNT_OF(TABLE) ? &TABLE[index] : NULL;
}

const wk_capability *wki_capability_at_most(int number)
{
    size_t i = WKI_COUNT_OF(TABLE) - 1;
    while (i > 0 && wki_capability_number(&TABLE[i]) > number)
        i--;
    return &TABLE[i];
}

bool wki_parse_arch(const char *text, size_t length, wki_arch *arch)
{
    static const char *const PREFIXES[] = {"sm_", "sm", "compute_", "lto_"};
    const char *end = text + length;
    for (size_t i = 0; i < WKI_COUNT_OF(PREFIXES); i++) {
        size_t prefix = strlen(PREFIXES[i]);
        if (length > prefix && wki_same_letters(text, PREFIXES[i], prefix)) {
            text += prefix;
            break;
        }
    }
    int number = 0;
    int digits = 0;
    for (; text < end && isdigit((unsigned char)*text) && digits < 3; text++, digits++)
        number = 10 * number + (*text - '0');
    if (end - text >= 2 && text[0] == '.' && isdigit((unsigned char)text[1]) && digits > 0 &&
        digits < 3) {
        number = 10 * number + (text[1] - '0');
        text += 2;
    }
    *arch = (wki_arch){number, '\0'};
    if (text < end && (*text == 'a' || *text == 'f'))
        arch->suffix = *text++;
    return text == end && number >= 10;
}

wk_status wk_occupancy_find_capability(wk_context *ctx, const char *name,
                                       const wk_capability **capability)
{
    wk_status st = wki_usable(ctx);
    if (st != WK_OK)
        return st;
    if (!name || !capability)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "%s is NULL", name ? "capability" : "name");
    wki_arch arch;
    if (wki_parse_gpu(name, &arch)) {
        *capability = wki_capability_at_most(arch.number);
        if (wki_capability_number(*capability) == arch.number)
            return WK_OK;
    }
    *capability = NULL;
    char known[8 * WKI_COUNT_OF(TABLE)];
    size_t used = 0;
    for (size_t i = 0; i < WKI_COUNT_OF(TABLE); i++)
        used += (size_t)snprintf(known + used, sizeof known - used, "%s%d.%d", i ? ", " : "",
                                 TABLE[i].major, TABLE[i].minor);
    return wki_fail(ctx, WK_BAD_ARGUMENT,
                    "unknown compute capability '%.40s'; the known ones are %s, and "
                    "cards such as T4, A100, H100 or 'RTX 4090'",
                    name, known);
}
