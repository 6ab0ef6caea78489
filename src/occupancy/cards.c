/* Common cards by compute capability, from NVIDIA's list of CUDA GPUs. */
#include "occupancy/model.h"

#include "formats/encoding.h"

#include <ctype.h>
#include <string.h>

/* In lower case and without spaces. A name also stands for its editions, such as "A100-SXM4-80GB",
 * "L40S" or "RTX 3080 Ti"; the longest that fits counts. */
static const struct {
    int capability;
    const char *names;
} CARDS[] = {
    {35, "k20 k40"},
    {37, "k80"},
    {50, "gtx750"},
    {52, "m40 m60 gtx950 gtx960 gtx970 gtx980"},
    {53, "nano tx1"},
    {60, "p100"},
    {61, "p4 p40 gtx1050 gtx1060 gtx1070 gtx1080 titanxp"},
    {62, "tx2"},
    {70, "v100 titanv"},
    {72, "xavier"},
    {75, "t4 gtx1650 gtx1660 rtx2060 rtx2070 rtx2080 titanrtx quadrortx"},
    {80, "a30 a100 a800"},
    {86, "a2 a10 a16 a40 rtx3050 rtx3060 rtx3070 rtx3080 rtx3090 rtxa2000 rtxa4000 rtxa4500 "
         "rtxa5000 rtxa6000 a2000 a4000 a4500 a5000 a6000"},
    {87, "orin"},
    {89, "l4 l20 l40 rtx4050 rtx4060 rtx4070 rtx4080 rtx4090 rtx2000ada rtx4000ada rtx5000ada "
         "rtx6000ada"},
    {90, "h20 h100 h200 h800 gh200"},
    {100, "b100 b200 gb200"},
    {103, "b300 gb300"},
    {110, "thor"},
    {120, "rtx5050 rtx5060 rtx5070 rtx5080 rtx5090 rtxpro"},
    {121, "gb10 dgxspark"},
};

/* The rest of text, if it begins with the name, case and separators aside, and a number ends there.
 */
static const char *after_name(const char *text, const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        text += strspn(text, " -_");
        if (wki_ascii_lower(*text++) != name[i])
            return NULL;
    }
    return isdigit((unsigned char)name[length - 1]) && isdigit((unsigned char)*text) ? NULL : text;
}

bool wki_parse_gpu(const char *text, wki_arch *arch)
{
    static const char *const BRANDS[] = {"nvidia", "geforce", "tesla", "jetson", "agx"};
    if (wki_parse_arch(text, strlen(text), arch))
        return true;
    for (size_t i = 0; i < WKI_COUNT_OF(BRANDS); i++) {
        const char *rest = after_name(text, BRANDS[i], strlen(BRANDS[i]));
        text = rest ? rest : text;
    }
    size_t longest = 0;
    for (size_t i = 0; i < WKI_COUNT_OF(CARDS); i++) {
        for (const char *name = CARDS[i].names; *name; name += strspn(name, " ")) {
            size_t length = strcspn(name, " ");
            if (length > longest && after_name(text, name, length)) {
                *arch = (wki_arch){CARDS[i].capability, '\0'};
                longest = length;
            }
            name += length;
        }
    }
    return longest > 0;
}
