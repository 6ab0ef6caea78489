/* What every OpenCL program begins with: C's names, so that it can read the headers that all back
 * ends share; the way in to a kernel; and what a work-group does together.
 *
 * The host defines GROUP, the work-items of a work-group, and what the device has. A kernel may use
 * 128 bytes of local memory for each work-item, or 8 KiB if that is more. None assumes a warp's
 * width, and no work-group waits for another. */
#pragma OPENCL FP_CONTRACT OFF

#if HAS_DOUBLES
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#else
/* The headers then still compile. The host runs nothing whose result would change by this. */
#define double float
#define WKI_STORED_DOUBLE ulong
#endif

#define WKI_OPENCL_C
#define WKI_GLOBAL global

typedef uchar uint8_t;
typedef ushort uint16_t;
typedef uint uint32_t;
typedef ulong uint64_t;
typedef char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
#define UINT32_MAX UINT_MAX
#define UINT64_MAX ULONG_MAX
#undef NAN
#define NAN as_float(0x7FC00000) /* the host's; OpenCL's own has other bits */
#ifndef NULL
#define NULL 0
#endif

/* The shared headers use it only to read a value's bits as another type's. */
static inline void copy_bits(void *to, const void *from, size_t bytes)
{
#pragma unroll
    for (size_t i = 0; i < bytes; i++)
        ((uchar *)to)[i] = ((const uchar *)from)[i];
}
#define memcpy copy_bits

#define JOIN(a, b, c) JOIN_(a, b, c)
#define JOIN_(a, b, c) a##b##c
#define INLINE static inline __attribute__((always_inline))

/* ---- Kernels ---- */

typedef struct {
    ulong words[JOB_BYTES / 8];
} job_words;

#define KERNEL(name)                                                                               \
    kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void name(job_words given JOB_BUFFERS)

/* Declares job. The build fails if this compiler would lay it out in other bytes than the host. */
#define TAKE_JOB(job)                                                                              \
    union {                                                                                        \
        job_words given;                                                                           \
        JOB_TYPE job;                                                                              \
        char same_layout[sizeof(JOB_TYPE) == JOB_BYTES ? 1 : -1];                                  \
    } both = {given};                                                                              \
    JOB_TYPE job = both.job;                                                                       \
    JOB_POINTERS(job, given.words)

#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)

/* An index into local memory at which a stride of 8, 16 or 32 words meets no bank twice. */
#define PADDED(i) ((i) + (i) / 32)

/* ---- The work-group's scan ----
 *
 * Every work-item must call group_scan, which gives the sum of those before it by item_in_group().
 * It ends with a barrier. */

#if HAS_SUBGROUPS
#if defined(cl_khr_subgroups) && !defined(cl_intel_subgroups)
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

enum { SCAN_WORDS = GROUP };

INLINE uint item_in_group(void)
{
    return get_sub_group_id() * get_max_sub_group_size() + get_sub_group_local_id();
}

INLINE uint group_scan(uint own, local uint *words, uint *total)
{
    uint through = sub_group_scan_inclusive_add(own), before = through - own;
    if (get_sub_group_local_id() == get_sub_group_size() - 1)
        words[get_sub_group_id()] = through;
    SYNC();
    *total = 0;
    for (uint i = 0; i < get_num_sub_groups(); i++) {
        before += i < get_sub_group_id() ? words[i] : 0;
        *total += words[i];
    }
    SYNC();
    return before;
}
#else
/* A raking scan: a few work-items each scan a stretch, and one scans their totals. */
enum { RAKES = GROUP >= 128 ? 16 : 8, RAKED = GROUP / RAKES };
enum { SCAN_WORDS = PADDED(GROUP) + RAKES + 1 };

INLINE uint item_in_group(void)
{
    return get_local_id(0);
}

INLINE uint scan_stretch(local uint *words, int count)
{
    uint terms[16], sum = 0;
#pragma unroll
    for (int i = 0; i < count; i++)
        terms[i] = words[i];
#pragma unroll
    for (int i = 0; i < count; i++) {
        words[i] = sum;
        sum += terms[i];
    }
    return sum;
}

INLINE uint group_scan(uint own, local uint *words, uint *total)
{
    uint item = item_in_group();
    local uint *rakes = words + PADDED(GROUP);
    words[PADDED(item)] = own;
    SYNC();
    if (item < RAKES)
        rakes[item] = scan_stretch(words + PADDED(item * RAKED), RAKED);
    SYNC();
    if (item == 0)
        rakes[RAKES] = scan_stretch(rakes, RAKES);
    SYNC();
    *total = rakes[RAKES];
    uint before = rakes[item / RAKED] + words[PADDED(item)];
    SYNC();
    return before;
}
#endif

/* ---- With 32-bit atomics alone ---- */

/* The total is right once the kernel has ended. */
INLINE void add_to_total(global ulong *total, ulong term)
{
    volatile global uint *halves = (volatile global uint *)total;
    uint low = (uint)term, high = (uint)(term >> 32);
    high += low && atomic_add(halves, low) + low < low;
    if (high)
        atomic_add(halves + 1, high);
}

/* For wki_opencl_least_report. A word stands for 2^31 numbers, and holds the distance from the
 * least of them that was reported to their end. */
INLINE void report_least(global uint *reports, size_t number)
{
    atomic_max(reports + (number >> 31), 0x80000000U - (uint)(number & 0x7FFFFFFF));
}

/* ---- Items of any size and alignment ---- */

INLINE void copy_item(global void *to, const global void *from, size_t bytes)
{
    size_t all = (uintptr_t)to | (uintptr_t)from | bytes;
    if (all % 8 == 0)
        for (size_t i = 0; i < bytes / 8; i++)
            ((global ulong *)to)[i] = ((const global ulong *)from)[i];
    else if (all % 4 == 0)
        for (size_t i = 0; i < bytes / 4; i++)
            ((global uint *)to)[i] = ((const global uint *)from)[i];
    else
        for (size_t i = 0; i < bytes; i++)
            ((global uchar *)to)[i] = ((const global uchar *)from)[i];
}
