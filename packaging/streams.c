/* Debian compiles its archives for programs, so libpng, zstd and jansson reach stdin and stderr in
 * a way that a shared library cannot. The linker's --wrap sends them to these copies instead. */
#include <stdio.h>

FILE *wki_stdin __asm__("__wrap_stdin");
FILE *wki_stderr __asm__("__wrap_stderr");
extern FILE *wki_real_stdin __asm__("__real_stdin");
extern FILE *wki_real_stderr __asm__("__real_stderr");

__attribute__((constructor(101))) static void copy_streams(void)
{
    wki_stdin = wki_real_stdin;
    wki_stderr = wki_real_stderr;
}
