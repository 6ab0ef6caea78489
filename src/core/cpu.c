#include "core/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
static wki_simd widest_simd(void)
{
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("popcnt"))
        return WKI_PORTABLE;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl"))
        return WKI_AVX2;
    return WKI_AVX512;
}
#else
static wki_simd widest_simd(void)
{
    return WKI_PORTABLE;
}
#endif

const char *wki_simd_name(wki_simd simd)
{
    static const char *const names[] = {"portable", "avx2", "avx512"};
    return names[simd];
}

wki_simd wki_cpu_simd(void)
{
    wki_simd widest = widest_simd();
    const char *wanted = getenv("WARPKIT_SIMD");
    for (wki_simd level = WKI_PORTABLE; wanted && level < widest; level++)
        if (strcmp(wanted, wki_simd_name(level)) == 0)
            return level;
    return widest;
}

void wki_cpu_name(char *name, size_t name_bytes)
{
    snprintf(name, name_bytes, "unknown processor");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char line[256];
    while (fgets(line, sizeof line, file)) {
        const char *colon = strstr(line, ": ");
        if (colon && strncmp(line, "model name", 10) == 0) {
            snprintf(name, name_bytes, "%.*s", (int)strcspn(colon + 2, "\n"), colon + 2);
            break;
        }
    }
    fclose(file);
}
