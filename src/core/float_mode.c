#include "core/float_mode.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
enum { FLUSHING = 0x8000 | 0x40 }; /* MXCSR's flush-to-zero and denormals-are-zero */
#define read_mode _mm_getcsr
#define write_mode _mm_setcsr
#elif defined(__aarch64__)
enum { FLUSHING = 1 << 24 }; /* FPCR.FZ */

static unsigned read_mode(void)
{
    uint64_t mode = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return (unsigned)mode;
}

static void write_mode(unsigned mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode));
}
#else
enum { FLUSHING = 0 };
#define read_mode() 0U
#define write_mode(mode) (void)(mode)
#endif

/* The bits that the caller had set, and that are clear for now. */
static _Thread_local unsigned suspended;

static unsigned suspend(unsigned bits)
{
    if (bits) {
        write_mode(read_mode() & ~bits);
        suspended ^= bits;
    }
    return bits;
}

static unsigned resume(unsigned bits)
{
    if (bits) {
        write_mode(read_mode() | bits);
        suspended ^= bits;
    }
    return bits;
}

unsigned wki_suspend_flushing(void)
{
    return suspend(read_mode() & FLUSHING);
}

void wki_end_suspension(const unsigned *bits)
{
    resume(*bits);
}

unsigned wki_resume_flushing(void)
{
    return resume(suspended & ~read_mode());
}

void wki_end_resumption(const unsigned *bits)
{
    suspend(*bits);
}
